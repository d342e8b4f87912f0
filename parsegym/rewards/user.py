"""A user's own reward: a Python function of a parse and of its sentence, or of lists of them."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from parsegym.data.corpus import Batch, Corpus
from parsegym.data.decode import annotate
from parsegym.data.parse import Parse, token_mask
from parsegym.data.sentence import Sentence
from parsegym.errors import InputError
from parsegym.rewards.base import Reward
from parsegym.rewards.functions import import_function, name_of
from parsegym.rewards.judgements import Judgements, Value, key_of

UserFunction = Callable[[Any, Any], Any]


def batched(function: UserFunction) -> UserFunction:
    """Mark a reward that takes a list of parses and one of their sources, and returns a list."""

    @wraps(function)
    def marked(parses: list[Sentence], sources: list[Sentence]) -> Any:
        return function(parses, sources)

    marked.is_batched = True  # type: ignore[attr-defined]
    return marked


class UserReward(Reward):
    """The potential that a user's function gives: a number for each word, or one for the parse.

    A word's number is credited to that word, and the whole parse's to every word.
    """

    is_local, is_expensive = (True, False), True

    def __init__(
        self, function: str | UserFunction, corpus: Corpus, judgements: Judgements | None = None
    ) -> None:
        """What is among the ``judgements`` is not asked again, and what is new is added to them."""
        self.name, self.corpus, self.judgements = name_of(function), corpus, judgements
        self.names = self.name, self.name
        self.function = function if callable(function) else import_function(function, "reward")
        self.is_batched = getattr(self.function, "is_batched", False)

    def terms(self, batch: Batch, chart: Tensor | None) -> tuple[Tensor, Tensor]:
        return batch.rows, batch.lengths

    def potential(self, parse: Parse, terms: tuple[Tensor, Tensor], finished: Tensor) -> Tensor:
        rows, lengths = terms
        sources = [*map(self.corpus.sentences.__getitem__, rows.tolist())]
        bare = [Sentence(source.words, id=source.id) for source in sources]
        values = self._values(annotate(bare, parse.numpy(), self.corpus.schema), sources)
        by_token = np.concatenate([*map(_by_word, values, sources), np.zeros((0, 2), np.float32)])
        potential = torch.zeros(*parse.tags.shape, 2, device=rows.device)
        words = token_mask(lengths, parse.tags.shape[1])
        potential[words] = torch.from_numpy(by_token).to(rows.device)
        return potential

    def _values(self, parses: list[Sentence], sources: list[Sentence]) -> list[Value]:
        store = self.judgements
        keys: Sequence[Any] = [*map(key_of, parses, sources)] if store else range(len(parses))
        found: dict[Any, Any] = {key: store.get(self.name, key) for key in keys} if store else {}
        new = [*{key: at for at, key in enumerate(keys) if found.get(key) is None}.values()]
        # Each answer is stored as soon as it is given, since the next call may fail.
        for places in [new] if self.is_batched and new else ([place] for place in new):
            answers = self._ask([parses[x] for x in places], [sources[x] for x in places])
            judged = {keys[x]: answer for x, answer in zip(places, answers, strict=True)}
            found |= judged
            if store:
                store.put(self.name, judged)
        return [found[key] for key in keys]

    def _ask(self, parses: list[Sentence], sources: list[Sentence]) -> list[Value]:
        """One call of the function. Unless it ``is_batched``, there is one parse."""
        among = f" in a batch of {len(parses)}, which begins" if self.is_batched else ""
        try:
            if self.is_batched:
                answers = [*self.function([*parses], [*sources])]
            else:
                answers = [self.function(parses[0], sources[0])]
        except Exception as error:
            raise self._refusal(f"raised {error!r}{among}", sources[0]) from error
        if len(answers) != len(parses):
            raise self._refusal(f"returned {len(answers)} values{among}", sources[0])
        return [*map(self._checked, answers, sources)]

    def _checked(self, value: object, source: Sentence) -> Value:
        try:
            numbers = np.asarray(value.tolist() if isinstance(value, Tensor) else value)
            with np.errstate(over="ignore"):
                numbers = numbers.astype(np.float32, casting="same_kind")
        except (TypeError, ValueError) as error:
            raise self._refusal(f"returned {value!r:.60}, and not numbers,", source) from error
        if numbers.shape not in ((), (len(source),)):
            shape = " by ".join(map(str, numbers.shape))
            wanted = f"and not one, or one for each of its {len(source)} words"
            raise self._refusal(f"returned {shape} numbers, {wanted},", source)
        if not np.isfinite(numbers).all():
            bad = numbers[~np.isfinite(numbers)][0]
            raise self._refusal(f"returned {bad}, which is not a finite number,", source)
        return numbers.tolist()

    def _refusal(self, problem: str, source: Sentence) -> InputError:
        text = " ".join(source.words)
        shown = text if len(text) <= 200 else f"{text[:200]} ..."
        return InputError(
            f"the reward {self.name} {problem} on a parse of: {shown}", *source.origin
        )


def _by_word(value: Value, source: Sentence) -> NDArray[np.float32]:
    """[words, 2]: the number for each word, or else equal shares of the only one."""
    numbers, potential = np.asarray(value, np.float32), np.zeros((len(source), 2), np.float32)
    potential[:, int(not numbers.shape)] = numbers if numbers.shape else numbers / len(source)
    return potential
