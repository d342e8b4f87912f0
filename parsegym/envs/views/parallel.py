"""The game as a PettingZoo parallel environment, in which each token is an agent."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict, Space
from gymnasium.utils import seeding
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from parsegym.data.sentence import Sentence
from parsegym.envs.views import spaces
from parsegym.envs.views.agent_actions import AGENT_ACTIONS
from parsegym.envs.views.arrays import for_one_episode
from parsegym.envs.views.base import View
from parsegym.envs.views.options import Options
from parsegym.envs.views.single import ParseEnv

Records = dict[str, dict[str, Any]]


class ParseParallelEnv(View, ParallelEnv):
    """Agents ``word_1`` to ``word_N``, all live to the end. On padding they do NOTHING."""

    metadata = ParseEnv.metadata | {"name": "parse_v0", "is_parallelizable": True}

    def __init__(self, **options: Any) -> None:
        super().__init__(Options(**options))
        width = self._episodes.width
        self.possible_agents = [f"word_{number}" for number in range(1, width + 1)]
        self.agents: list[str] = []
        self._tokens = {agent: token for token, agent in enumerate(self.possible_agents)}
        self._random, _ = seeding.np_random()

        self._actions = AGENT_ACTIONS[self._episodes.space.pace](self._episodes)
        shared = spaces.observation_space(self._episodes).spaces
        observation = Dict({**shared, "position": Box(0, width, (1,), np.int64)})
        mask = Box(0, 1, (self._actions.mask_size,), np.int8)
        space = Dict({"observation": observation, self._actions.mask_key: mask})
        self.observation_spaces = dict.fromkeys(self.possible_agents, space)
        self.action_spaces = {agent: self._actions.space() for agent in self.possible_agents}

    def observation_space(self, agent: str) -> Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Records, Records]:
        """Start on a random sentence, or on number ``options["sentence"]``."""
        if seed is not None:
            self._random, _ = seeding.np_random(seed)
        self._episodes.reset(self._random, for_one_episode(options))
        self.agents = self.possible_agents.copy()
        return self._report()

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Records, dict[str, float], dict[str, bool], dict[str, bool], Records]:
        """Play all ``actions`` at once. An agent that is left out does NOTHING."""
        (rewards,) = self._episodes.step(self._split(actions))
        agents = self.agents
        if not agents:
            return {}, {}, {}, {}, {}
        observations, infos = self._report()
        terminated, truncated = (flags.item() for flags in self._episodes.endings())
        if terminated or truncated:
            self.agents = []
        return (
            observations,
            dict(zip(agents, rewards.tolist(), strict=True)),
            dict.fromkeys(agents, terminated),
            dict.fromkeys(agents, truncated),
            infos,
        )

    def action_from_name(self, name: spaces.Names) -> Any:
        """One agent's action, from a name such as ``TAG-DET`` or ``SYN-3-nsubj``."""
        return self._actions.from_integers(spaces.name_action(self._episodes, name))

    def current_parse(self) -> Sentence:
        """The words, with what has been built on them so far."""
        return self._episodes.parses()[0]

    def render(self) -> Any:
        """The parse as a string in ``ansi`` mode, or as pixels in ``rgb_array`` mode."""
        frames = self._frames()
        return frames[0] if frames else None

    def _split(self, actions: Mapping[str, Any]) -> NDArray[np.int64]:
        """[1, N, K]: each token's integers."""
        width = self._episodes.width
        integers = np.zeros((1, width, len(self._actions.choices)), np.int64)
        for agent, action in actions.items():
            if agent not in self._tokens:
                raise ValueError(f"there is no agent {agent!r}: they are word_1 to word_{width}")
            integers[0, self._tokens[agent]] = self._actions.to_integers(agent, action)
        return integers

    def _report(self) -> tuple[Records, Records]:
        self._show()
        shared, sentence = self._episodes.observe(), self._episodes.rows().item()
        masks = self._actions.masks(self._episodes.masks()[0]).view(np.int8)
        observations = {
            agent: {
                "observation": {name: array[0].copy() for name, array in shared.items()}
                | {"position": np.array([token + 1], np.int64)},
                self._actions.mask_key: masks[token].flatten(),
            }
            for agent, token in self._tokens.items()
        }
        parts = self._episodes.reward_parts()
        infos = {
            agent: {"sentence": sentence} | {key: float(x[0, token]) for key, x in parts.items()}
            for agent, token in self._tokens.items()
        }
        return observations, infos


def parallel_env(**options: Any) -> ParseParallelEnv:
    """The PettingZoo environment, with the options of ``gymnasium.make("parsegym/Parse-v0")``."""
    return ParseParallelEnv(**options)
