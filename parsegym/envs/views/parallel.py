"""The game as a PettingZoo parallel environment, in which each token is an agent."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict, Space
from gymnasium.utils import seeding
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from parsegym.data.sentence import Sentence
from parsegym.envs.limits import check_size
from parsegym.envs.options import check_flags, options_of
from parsegym.envs.views import spaces
from parsegym.envs.views.agent_actions import agent_actions
from parsegym.envs.views.arrays import for_one_episode
from parsegym.envs.views.base import View
from parsegym.envs.views.single import ParseEnv

Records = dict[str, dict[str, Any]]


class ParseParallelEnv(View, ParallelEnv):
    """Agents ``word_1`` to ``word_N``, all live to the end. On padding they do NOTHING.

    Without ``padding_agents``, only the sentence's words are agents. A ``factored`` action is an
    operation and a target. A ``flat`` observation is one vector, and its mask is in ``info``.
    """

    metadata = ParseEnv.metadata | {"name": "parse_v0", "is_parallelizable": True}

    def __init__(
        self,
        id: str | None = None,
        *,
        padding_agents: bool = True,
        factored: bool = False,
        flat: bool = False,
        **options: Any,
    ) -> None:
        check_flags(padding_agents=padding_agents, factored=factored, flat=flat)
        # A task puts masks in ``info`` for Gymnasium, whose observations have no place for them.
        super().__init__(options_of(id) | {"info_masks": flat} | options)
        if id is not None:
            name = id.removeprefix("parsegym/").replace("-", "_").lower()
            self.metadata = self.metadata | {"name": name}
        width = self._episodes.width
        self.possible_agents = [f"word_{number}" for number in range(1, width + 1)]
        self.agents: list[str] = []
        self._tokens = {agent: token for token, agent in enumerate(self.possible_agents)}
        self._has_padding, self._is_flat = padding_agents, flat
        self._random, _ = seeding.np_random()

        self._actions = agent_actions(self._episodes, factored)
        # Each agent gets a copy of the whole observation, which is twice as large in float32.
        each = self._episodes.core.observation_bytes(width) * (2 if flat else 1)
        check_size(
            "observations", width if padding_agents else self._longest, width, each, "agents"
        )
        check_size("masks", width, width, self._actions.mask_size, "agents")
        self._shared = spaces.observation_space(self._episodes)
        position, mask = (
            Box(0, width, (1,), np.int64),
            Box(0, 1, (self._actions.mask_size,), np.int8),
        )
        own = Dict({**self._shared.spaces, "position": position})
        space: Space[Any] = Dict({"observation": own, self._actions.mask_key: mask})
        self.state_space = _joined(*self._shared.values())
        space = _joined(self.state_space, position) if flat else space
        self.observation_spaces = dict.fromkeys(self.possible_agents, space)
        self.action_spaces = {agent: self._actions.space() for agent in self.possible_agents}

    def observation_space(self, agent: str) -> Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], Records]:
        """Start on a random sentence, or on number ``options["sentence"]``."""
        if seed is not None:
            self._random, _ = seeding.np_random(seed)
        self._episodes.seed(seed)
        self._episodes.reset(self._random, for_one_episode(options))
        self.agents = self._starting_agents()
        return self._report()

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[dict[str, Any], dict[str, float], dict[str, bool], dict[str, bool], Records]:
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
            dict(zip(agents, rewards.tolist(), strict=False)),
            dict.fromkeys(agents, terminated),
            dict.fromkeys(agents, truncated),
            infos,
        )

    def state(self) -> NDArray[np.float32]:
        """What all agents see, as one vector, for a centralised critic."""
        shared = self._episodes.observe()
        return np.concatenate([shared[key].ravel() for key in self._shared], dtype=np.float32)

    def oracle_action(self) -> dict[str, Any]:
        """For each agent, an action that leads towards gold, from any state."""
        actions = map(self._actions.from_integers, self._episodes.oracle_action()[0])
        return dict(zip(self.agents, actions, strict=False))

    def true_credit(self) -> dict[str, float]:
        """What each agent's last action added to the step's reward. It is for analysis."""
        credit = self._episodes.true_credit()[0].tolist()
        return dict(zip(self._starting_agents(), credit, strict=False))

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

    def _starting_agents(self) -> list[str]:
        """The agents of the present episode, even if it has ended."""
        length = len(self.sentences[self._episodes.rows().item()])
        return self.possible_agents[: None if self._has_padding else length]

    def _split(self, actions: Mapping[str, Any]) -> NDArray[np.int64]:
        """[1, N, K]: each token's integers."""
        width = self._episodes.width
        integers = np.zeros((1, width, len(self._actions.choices)), np.int64)
        for agent, action in actions.items():
            if agent not in self._tokens:
                raise ValueError(f"there is no agent {agent!r}: they are word_1 to word_{width}")
            integers[0, self._tokens[agent]] = self._actions.to_integers(agent, action)
        return integers

    def _report(self) -> tuple[dict[str, Any], Records]:
        self._show()
        sentence, parts = self._episodes.rows().item(), self._episodes.reward_parts()
        masks = self._actions.masks(self._episodes.masks()[0]).view(np.int8)
        infos = {
            agent: {"sentence": sentence}
            | {key: float(x[0, token]) for key, x in parts.items()}
            | ({self._actions.mask_key: masks[token].flatten()} if self._has_masks else {})
            for token, agent in enumerate(self.agents)
        }
        return dict(zip(self.agents, self._observations(masks), strict=False)), infos

    def _observations(self, masks: NDArray[np.int8]) -> Iterator[Any]:
        """Each token's in turn, given their ``masks`` [N, ...]."""
        if self._is_flat:
            state = self.state()
            return (np.append(state, np.float32(token + 1)) for token in range(len(masks)))
        shared = self._episodes.observe()
        return (
            {
                "observation": {name: array[0].copy() for name, array in shared.items()}
                | {"position": np.array([token + 1], np.int64)},
                self._actions.mask_key: mask.flatten(),
            }
            for token, mask in enumerate(masks)
        )


def _joined(*boxes: Any) -> Box:
    """One float32 vector of ``boxes``, end to end."""
    low, high = (
        np.concatenate([getattr(box, end).ravel() for box in boxes], dtype=np.float32)
        for end in ("low", "high")
    )
    return Box(low, high)


def parallel_env(id: str | None = None, **options: Any) -> ParseParallelEnv:
    """The PettingZoo environment of a Gymnasium ``id``, by default ``parsegym/Parse-v0``."""
    return ParseParallelEnv(id, **options)
