"""The environment as pure functions on batched tensors. The three views wrap it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import torch
from torch import Tensor

from parsegym.data.corpus import Batch, Corpus
from parsegym.data.decode import annotate
from parsegym.data.layers import LAYERS
from parsegym.data.rows import at_places, put_rows
from parsegym.data.sentence import Sentence
from parsegym.devices import find_device, keep_freed_memory
from parsegym.envs.action_spaces import ACTION_SPACES
from parsegym.envs.environment import Environment, Episodes
from parsegym.envs.features import make_features
from parsegym.envs.limits import check_size
from parsegym.envs.options import Options, options_of
from parsegym.envs.payment import pay
from parsegym.envs.sentences import choose_vocabulary, read_sentences, split_by_length
from parsegym.envs.vocabulary import PADDING, number_words, schema_of
from parsegym.errors import InputError
from parsegym.rewards.consistency import ConsistencyReward
from parsegym.rewards.rules import RuleSet
from parsegym.rewards.table import RewardSettings, make_rewards


class TensorState(NamedTuple):
    """B episodes of N tokens. No function changes it, so it can be kept and stepped again."""

    sentence: Tensor
    """[B]: their places in ``sentences``."""
    words: Tensor
    """[B, N]: numbered by the vocabulary."""
    features: tuple[Tensor, ...]
    """Each [B, N, D]: any vectors and encodings."""
    paid: Tensor
    """[B, N, P]: the last step's rewards, by part."""
    earned: Tensor
    """[B, N, P]: the same before they were shared or delayed. An agent must not read this."""
    owed: Tensor
    """[B, P]: what has been earned and not yet paid. An agent must not read this."""
    episodes: Episodes
    """The parses with their gold. An agent must not read this."""
    withheld: Tensor
    """[B]: the sum of the rewards that evaluation has hidden. An agent must not read this."""

    @property
    def rewards(self) -> Tensor:
        """[B, N]: what each token was paid in the last step."""
        return _sum_parts(self.paid)

    @property
    def terminated(self) -> Tensor:
        """[B]"""
        return self.episodes.state.terminated

    @property
    def truncated(self) -> Tensor:
        """[B]"""
        return self.episodes.state.truncated

    @property
    def done(self) -> Tensor:
        """[B]"""
        return self.episodes.state.done


class TensorEnv:
    """``init``, ``step`` and ``observe``, with the options of the views, on any ``device``.

    It keeps no episode, and draws no random number but for ``oracle_action``.
    """

    def __init__(self, id: str | None = None, device: Any = "cpu", **keywords: Any) -> None:
        if unknown := keywords.keys() - (known := Options.__annotations__).keys():
            raise TypeError(f"there is no option {min(unknown)!r}; choose from {', '.join(known)}")
        self.options = options = Options(**options_of(id) | keywords)
        self.device, self.max_length = find_device(device), int(options.max_length)
        self.sentences, self.left_out = split_by_length(read_sentences(options), self.max_length)
        self.vocabulary = choose_vocabulary(options, self.sentences)
        schema, game = schema_of(self.vocabulary), ACTION_SPACES[options.actions]
        self.space = game(
            schema, options.step_limit, options.erase, options.sequential, self.device
        )
        self.corpus = corpus = Corpus(self.sentences, schema, self.device)
        self.lengths = corpus.lengths
        self._words = self.lengths.new_tensor(
            [PADDING, *number_words(self.vocabulary, corpus.forms)]
        )
        self.features = make_features(options, corpus)
        # A layer stays in play where a sentence lacks it, so that masks say nothing about gold.
        self._layers = corpus.known.new_tensor([[layer in options.layers for layer in LAYERS]])

        layers, names = {*schema.layer_names} & {*options.layers, "bracket"}, options.rules
        if names is not None:
            layers.add("bracket")  # constituents can come with each start, for any treebank
        rules, weight = RuleSet(names, layers), float(options.consistency)
        rules.check_schema(schema)
        self.has_rules = bool(weight and rules)
        self.constituents: Callable[[Batch], Tensor] = corpus.chart
        """Gives the chart [B, N, N + 1] that a batch's trees are held to by the rule ``heads``."""
        settings = RewardSettings(options.reward_names, options.reward_weights, weight)
        rewards = make_rewards(settings, rules, corpus)
        if isinstance(rewards[-1], ConsistencyReward):
            rewards[-1].judge_corpus(self._layers)
        self._env = Environment(self.space, rewards, float(options.step_cost))
        self._withholds_rewards = False
        keep_freed_memory()

    def init(
        self, sentences: Tensor, width: int | None = None, chart: Tensor | None = None
    ) -> TensorState:
        """Empty parses of the ``sentences`` [B], padded to N = ``width``, or to ``max_length``.

        ``chart`` [B, N, N + 1] marks the constituents for the rule ``heads``, in place of gold's.
        """
        rows, width = self._checked_rows(sentences), int(width or self.max_length)
        if (longest := int(at_places(self.lengths, rows).max())) > width:
            raise InputError(f"a sentence of {longest} words does not fit in a width of {width}")
        self.check_batch_size(len(rows), width)
        batch = self.corpus.batch(rows, width)
        layers = self._layers.expand_as(batch.known)
        if len({*self.options.layers}) < len(LAYERS):
            batch = batch._replace(gold=batch.gold.only(layers), known=batch.known & layers)
        if chart is None and self.has_rules:
            chart = self.constituents(batch)
        features = tuple(feature(batch) for feature in self.features.values())
        paid = torch.zeros(len(rows), width, len(self._env.names), device=self.device)
        earned, owed = torch.zeros_like(paid), torch.zeros_like(paid[:, 0])
        episodes = self._env.reset(batch, chart, layers)
        words, withheld = self._words.take(batch.words), paid.new_zeros(len(rows))
        return TensorState(rows, words, features, paid, earned, owed, episodes, withheld)

    def restart(self, state: TensorState, which: Tensor, sentences: Tensor) -> TensorState:
        """``state``, with its S episodes ``which`` [B] started anew on the ``sentences`` [S]."""
        rows = which.nonzero()[:, 0]
        if which.dtype != torch.bool or which.shape != state.done.shape:
            raise InputError(f"which must be {len(state.done)} booleans, one for each episode")
        if len(rows) != len(sentences):
            raise InputError(f"{len(rows)} episodes restart, but on {len(sentences)} sentences")
        if not len(rows):
            return state
        return put_rows(state, rows, self.init(sentences, state.words.shape[1]))

    def step(self, state: TensorState, actions: Tensor) -> TensorState:
        """Play ``actions`` [B, N, K], or [B, N K]. A finished episode stays, and earns 0."""
        before = state.episodes
        played = self.space.unpack(before.state, self._checked_actions(state, actions))
        after, earned = self._env.step(before, played)
        if self._withholds_rewards:
            state = state._replace(withheld=state.withheld + earned.sum((1, 2)))
            earned = torch.zeros_like(earned)
        paid, owed = pay(self.options.payment, earned, state.owed, after.state)
        return state._replace(paid=paid, earned=earned, owed=owed, episodes=after)

    @contextmanager
    def withholding_rewards(self) -> Iterator[None]:
        """A block in which every reward reads 0, and is added to ``state.withheld`` instead.

        Rewards tell an agent which of its guesses match gold, so evaluation has to hide them.
        Every view takes its rewards from ``step``, so none of them or their wrappers sees one.
        """
        before, self._withholds_rewards = self._withholds_rewards, True
        try:
            yield
        finally:
            self._withholds_rewards = before

    def observe(self, state: TensorState) -> dict[str, Tensor]:
        """The views' observation, with a leading B. Its tensors are the state's own."""
        game = state.episodes.state
        features = dict(zip(self.features, state.features, strict=True))
        return {
            "words": state.words,
            **game.parse._asdict(),
            "step": game.steps[:, None],
        } | features

    def action_masks(self, state: TensorState) -> Tensor:
        """[B, N, M]: the legal values of each of a token's K integers, end to end."""
        self.check_mask_size(*state.words.shape)
        return self.space.masks(state.episodes.state)

    def oracle_action(self, state: TensorState, generator: torch.Generator | None = None) -> Tensor:
        """[B, N, K]: actions that lead towards gold, in an order drawn from ``generator``."""
        game = state.episodes.state
        gold = self.corpus.batch(state.sentence, game.width).gold
        return self.space.pack(game, self.space.oracle(game, gold, generator))

    def reward_parts(self, state: TensorState) -> dict[str, Tensor]:
        """Each [B, N]: the last step's rewards, by layer, rule or name."""
        return self._env.by_name(state.paid)

    def true_credit(self, state: TensorState) -> Tensor:
        """[B, N]: what each token's last action added to the step's reward. It is for analysis.

        It is the team's reward less what that would have been, had the token done NOTHING.
        """
        if others := [name for name in self._env.names if name not in LAYERS]:
            raise InputError(
                f"the true credit is known for the task reward alone, and not for {others[0]!r}"
            )
        return _sum_parts(state.earned)

    def parses(self, state: TensorState) -> list[Sentence]:
        """What has been built, on sentences that keep nothing but their words and id."""
        sentences = map(self.sentences.__getitem__, state.sentence.tolist())
        bare = [Sentence(sentence.words, id=sentence.id) for sentence in sentences]
        return annotate(bare, state.episodes.state.parse.numpy(), self.space.schema)

    def observation_bytes(self, width: int) -> int:
        """The size of one episode's observation of ``width`` tokens."""
        floats = sum(feature.size for feature in self.features.values())
        # Each token has four int64, a row of the graph in int16, and its features in float32.
        return width * (4 * 8 + 2 * (width + 1) + 4 * floats)

    def action_bytes(self, width: int) -> int:
        """The size of one episode's action for ``width`` tokens."""
        return 8 * width * len(self.space.choices(width))

    def check_batch_size(self, episodes: int, width: int) -> None:
        """Refuse a batch past the limits. A GPU needs none: its allocator refuses at once."""
        if self.device.type == "cpu":
            check_size("observations", episodes, width, self.observation_bytes(width))
            check_size("actions", episodes, width, self.action_bytes(width))

    def check_mask_size(self, episodes: int, width: int) -> None:
        """The same for masks, which are only built on request."""
        if self.device.type == "cpu":
            check_size("masks", episodes, width, width * sum(self.space.choices(width)))

    def _checked_rows(self, sentences: Tensor) -> Tensor:
        rows, count = torch.as_tensor(sentences, device=self.device), len(self.sentences)
        is_list = _is_whole(rows) and rows.dim() == 1 and len(rows) > 0
        if not is_list or not 0 <= int(rows.long().min()) <= int(rows.long().max()) < count:
            wanted = f"a list of integers from 0 to {count - 1}"
            raise InputError(f"the sentences must be {wanted}, not {sentences!r:.80}")
        return rows.to(torch.long, copy=True)

    def _checked_actions(self, state: TensorState, actions: Tensor) -> Tensor:
        """[B, N, K]"""
        try:
            actions, (size, width) = torch.as_tensor(actions, device=self.device), state.words.shape
        except (TypeError, ValueError, RuntimeError) as error:
            raise ValueError(
                f"actions must be a tensor of integers, not {actions!r:.60}"
            ) from error
        choices = self.space.choices(width)
        shapes = (size, width, len(choices)), (size, width * len(choices))
        if actions.shape not in shapes or not _is_whole(actions):
            found = f"{actions.dtype} of shape {tuple(actions.shape)}"
            raise ValueError(f"actions must be integers of shape {shapes[0]}, not {found}")
        actions, limits = actions.long().reshape(shapes[0]), self.lengths.new_tensor(choices)
        if actions.min() < 0 or (actions.amax(0) >= limits).any():
            episode, token, part = ((actions < 0) | (actions >= limits)).nonzero()[0].tolist()
            place = f" in environment {episode}" if size > 1 else ""
            raise ValueError(
                f"the {self.space.choice_name(part)} of word {token + 1}{place} must be from 0 to "
                f"{choices[part] - 1}, not {int(actions[episode, token, part])}"
            )
        return actions


def _sum_parts(rewards: Tensor) -> Tensor:
    """From [B, N, P], [B, N]."""
    # A product is several times as fast as a sum over so short a last axis.
    return rewards @ rewards.new_ones(rewards.shape[-1])


def _is_whole(numbers: Tensor) -> bool:
    return not (numbers.is_floating_point() or numbers.is_complex() or numbers.dtype == torch.bool)
