"""A trained policy that acts in the Gymnasium views, for outside algorithms."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, Literal, Self

import gymnasium
import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor, nn
from torch.nn import functional

from parsegym.agents.distributions import Distribution
from parsegym.agents.model import Model
from parsegym.agents.play import decide
from parsegym.agents.readers import PredictedConstituents
from parsegym.data.characters import is_by_character, to_characters
from parsegym.data.layers import LAYERS, ActionMode
from parsegym.data.parse import Parse
from parsegym.envs import ParseEnv, ParseVectorEnv
from parsegym.envs.action_spaces import ACTION_SPACES
from parsegym.envs.options import Options, options_of
from parsegym.envs.sentences import choose_vocabulary, read_sentences
from parsegym.envs.views.base import episodes_of
from parsegym.envs.vocabulary import RESERVED_WORDS, Vocabulary, schema_of
from parsegym.errors import InputError
from parsegym.rewards.rules import BUILT_IN


class ActionDistribution:
    """Actions are laid out as the environment takes them, and the rest is by token: [..., N]."""

    def __init__(self, inner: Distribution[Any], shape: torch.Size) -> None:
        """``inner`` is over the longest sentence's tokens, and ``shape`` is that of the words."""
        self._inner, self._space, self._state, self._shape = inner, inner.space, inner.state, shape

    def sample(self) -> Tensor:
        return self._pack(self._inner.sample())

    def mode(self) -> Tensor:
        return self._pack(self._inner.mode())

    def log_prob(self, actions: ArrayLike | Tensor) -> Tensor:
        lengths, width = self._state.lengths, self._state.width
        integers = torch.as_tensor(actions).to(lengths).reshape(len(lengths), self._shape[-1], -1)
        integers = integers[:, :width, : len(self._space.choices(width))]
        return self.by_token(self._inner.log_prob(self._space.unpack(self._state, integers)))

    def entropy(self) -> Tensor:
        """Without the labels of arcs and edges."""
        return self.by_token(self._inner.entropy())

    def by_token(self, values: Tensor) -> Tensor:
        return functional.pad(values, (0, self._shape[-1] - values.shape[1])).view(self._shape)

    def _pack(self, actions: Any) -> Tensor:
        integers, width = self._space.pack(self._state, actions), self._shape[-1]
        more = len(self._space.choices(width)) - integers.shape[2], width - integers.shape[1]
        return functional.pad(integers, (0, more[0], 0, more[1])).view(*self._shape[:-1], -1)


class Policy(nn.Module):
    """What ``parsegym.load_policy`` returns. It plays by the rules of its latest ``make_env``."""

    def __init__(
        self, model: Model, actions: ActionMode = "one", rules: Sequence[str] | None = None
    ):
        super().__init__()
        self._model, self._rules, self._space = model, rules, model.space(actions)
        self.network = model.policy
        # Words are only ever added, so that an earlier environment's numbers stay true.
        self._forms = dict.fromkeys(model.blueprint.lexicon.words)
        self._features, self._layers = torch.empty(0), [True] * len(LAYERS)
        self.eval()

    def train(self, mode: bool = True) -> Self:
        """As ``nn.Module.train``, but the LSTMs always stay in training mode.

        In eval mode cuDNN refuses their backward pass. They have no dropout, so they compute the
        same in both.
        """
        super().train(mode)
        for module in self.modules():
            if isinstance(module, nn.LSTM):
                module.train()
        return self

    def make_env(
        self,
        corpus: Any = None,
        num_envs: int | None = None,
        *,
        constituents: Literal["own", "gold"] | None = None,
        **options: Any,
    ) -> ParseEnv | ParseVectorEnv:
        """An environment with this model's words, labels and rules; with ``num_envs``, a vector.

        On a corpus, it pays what training does. So the rule ``heads`` holds trees to the model's
        ``own`` constituents, or with ``constituents="gold"`` to the corpus's where it has them.

        ``corpus`` may be a task's id. The units, rules and constituents are then the task's.
        """
        if constituents not in (None, "own", "gold"):
            raise InputError(f"constituents must be 'own' or 'gold', not {constituents!r}")
        if "vocabulary" in options:
            raise InputError("make_env takes no vocabulary: it makes the model's own")
        is_id = isinstance(corpus, str) and corpus in gymnasium.registry
        options = (options_of(corpus) if is_id else {"corpus": corpus}) | options
        model, schema, given = self._model, self._model.schema, Options(**options)
        sentences = read_sentences(given)
        if given.task:
            if model.characters:
                raise InputError("this model parses characters, and a task is played on words")
            units = zip(schema_of(choose_vocabulary(given, ())).units, schema.units, strict=True)
            schema = replace(schema, units=[own and (unit or own) for unit, own in units])
        elif model.characters and not is_by_character(sentences):
            options["corpus"] = sentences = tuple(map(to_characters, sentences))
        else:
            options["corpus"] = sentences
        self._forms |= dict.fromkeys(chain.from_iterable(s.words for s in sentences))
        own = model.space(options.get("actions", self._space.action_mode))
        defaults: dict[str, Any] = {
            "vocabulary": Vocabulary((*RESERVED_WORDS, *self._forms), schema),
            "max_length": max(map(len, sentences)),
            "actions": own.action_mode,
            "step_limit": own.step_limit,
            "erase": own.erase,
            "sequential": own.sequential,
        }
        options = defaults | options
        if self._rules is not None and "rules" not in options and not given.task:
            layers = {*Options(**options).layers, "bracket"}
            options["rules"] = [rule for rule in self._rules if {*BUILT_IN[rule].layers} <= layers]
        env = ParseEnv(**options) if num_envs is None else ParseVectorEnv(num_envs, **options)
        core = episodes_of(env).core
        if core.has_rules and model.network.spans and (constituents or not given.task):
            core.constituents = PredictedConstituents(model, core.corpus, constituents == "gold")
        chosen = core.options
        self._space = ACTION_SPACES[own.action_mode](
            model.schema, chosen.step_limit, chosen.erase, chosen.sequential, self._device
        )
        self._layers = [layer in chosen.layers for layer in LAYERS]
        # The reserved unknown word has the features of padding: none.
        features = model.features([*self._forms])
        self._features = torch.cat([features[:1], features])
        return env

    def forward(self, observation: Mapping[str, Any]) -> tuple[ActionDistribution, Tensor]:
        """The distribution, and each token's value [..., N], for one observation or a batch."""
        device, shape = self._device, torch.as_tensor(observation["words"]).shape

        def read(key: str, axes: int = 1) -> Tensor:
            field = torch.as_tensor(observation[key], device=device).long()
            return field.reshape(-1, *field.shape[-axes:])

        words = read("words")
        if words.max() >= len(self._features):
            raise InputError("the observation must come from this policy's make_env")
        lengths = words.count_nonzero(1)
        width = int(lengths.max())
        tags, heads, labels = (read(key)[:, :width] for key in ("tags", "heads", "labels"))
        parse = Parse(tags, heads, labels, read("graph", 2)[:, :width, : width + 1].short())
        space = self._space
        if space.kinds.device != device:  # the module has been moved
            rules = space.step_limit, space.erase, space.sequential
            space = self._space = ACTION_SPACES[space.action_mode](space.schema, *rules, device)
        state = space.start(lengths, width, torch.tensor(self._layers, device=device))
        state = state._replace(parse=parse, steps=read("step")[:, 0])
        self._features = self._features.to(device)
        encoding = self.network.encode(self._features[words[:, :width]], lengths)
        decision = decide(self.network, encoding, space, state)
        distribution = ActionDistribution(decision.distribution, shape)
        values = decision.scores.values.float() * (words[:, :width] > 0)
        return distribution, distribution.by_token(values)

    @torch.no_grad()
    def act(self, observation: Mapping[str, Any], sample: bool = False) -> NDArray[np.int64]:
        """The greedy action, or a sampled one, for one observation or a batch."""
        distribution, _ = self(observation)
        return (distribution.sample() if sample else distribution.mode()).cpu().numpy()

    @property
    def _device(self) -> torch.device:
        return self.network.base.root.device
