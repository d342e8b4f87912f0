"""The game as a PettingZoo parallel environment, in which each token is an agent."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete
from gymnasium.utils import seeding
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from parsegym.data.sentence import Sentence
from parsegym.envs import spaces
from parsegym.envs.game import Kind
from parsegym.envs.options import Options
from parsegym.envs.single import ParseEnv
from parsegym.envs.view import View
from parsegym.envs.vocabulary import read_action

Records = dict[str, dict[str, Any]]


class ParseParallelEnv(View, ParallelEnv):
    """Agents ``word_1`` to ``word_N``, all live to the end; those on padding can only do NOTHING.

    An action is ``operation * (N + 1) + target``, as PettingZoo's masks need a Discrete space.
    """

    metadata = ParseEnv.metadata | {"name": "parse_v0", "is_parallelizable": True}

    def __init__(self, **options: Any) -> None:
        super().__init__(Options(**options))
        width = self._episodes.width
        self.possible_agents = [f"word_{number}" for number in range(1, width + 1)]
        self.agents: list[str] = []
        self._tokens = {agent: token for token, agent in enumerate(self.possible_agents)}
        self._random, _ = seeding.np_random()

        # [O, N + 1]: SEM cannot take the root, and an operation with no target is offered once.
        kinds, at_root = self._episodes.game.kinds.numpy()[:, None], np.arange(width + 1) == 0
        targeted = np.isin(kinds, [Kind.ERASE, Kind.SYN, Kind.SEM])
        self._pairs = np.where(at_root, kinds != Kind.SEM, targeted)

        shared = spaces.observation_space(self._episodes).spaces
        observation = Dict({**shared, "position": Box(0, width, (1,), np.int64)})
        mask = Box(0, 1, (self._pairs.size,), np.int8)
        space = Dict({"observation": observation, "action_mask": mask})
        self.observation_spaces = dict.fromkeys(self.possible_agents, space)
        self.action_spaces = {agent: Discrete(self._pairs.size) for agent in self.possible_agents}

    def observation_space(self, agent: str) -> Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Discrete:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Records, Records]:
        """Start on a random sentence, or on number ``options["sentence"]``."""
        if seed is not None:
            self._random, _ = seeding.np_random(seed)
        self._episodes.reset(self._random, options, alone=True)
        self.agents = self.possible_agents.copy()
        return self._report()

    def step(
        self, actions: Mapping[str, int]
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

    def action_from_name(self, name: str) -> int:
        """One agent's action, from a name such as ``TAG-DET`` or ``SYN-3-nsubj``."""
        width = self._episodes.width
        operation, target = read_action(self.vocabulary, name, width)
        return operation * (width + 1) + target

    def current_parse(self) -> Sentence:
        """The words, with what has been built on them so far."""
        return self._episodes.parses()[0]

    def render(self) -> Any:
        """The parse as a string in ``ansi`` mode, or as pixels in ``rgb_array`` mode."""
        frames = self._frames()
        return frames[0] if frames else None

    def _split(self, actions: Mapping[str, int]) -> NDArray[np.int64]:
        """[1, N, 2]: each token's operation and target."""
        width, count = self._episodes.width, self._pairs.size
        pairs = np.zeros((1, width, 2), np.int64)
        for agent, action in actions.items():
            if agent not in self._tokens:
                raise ValueError(f"there is no agent {agent!r}: they are word_1 to word_{width}")
            number = np.asarray(action)
            if number.shape or number.dtype.kind not in "iu" or not 0 <= int(number) < count:
                raise ValueError(
                    f"the action of {agent} must be an integer from 0 to {count - 1}, "
                    f"not {action!r}"
                )
            pairs[0, self._tokens[agent]] = divmod(int(number), width + 1)
        return pairs

    def _report(self) -> tuple[Records, Records]:
        self._show()
        shared, sentence = self._episodes.observe(), self._episodes.rows().item()
        (operations,), (targets,) = self._episodes.masks()
        masks = (operations[:, :, None] & targets[:, None] & self._pairs).view(np.int8)
        observations = {
            agent: {
                "observation": {name: array[0].copy() for name, array in shared.items()}
                | {"position": np.array([token + 1], np.int64)},
                "action_mask": masks[token].flatten(),
            }
            for agent, token in self._tokens.items()
        }
        by_rule = self._episodes.consistency.report(by_token=True)
        infos = {
            agent: {"sentence": sentence} | {key: float(x[0, token]) for key, x in by_rule.items()}
            for agent, token in self._tokens.items()
        }
        return observations, infos


def parallel_env(**options: Any) -> ParseParallelEnv:
    """The PettingZoo environment, with the options of ``gymnasium.make("parsegym/Parse-v0")``."""
    return ParseParallelEnv(**options)
