"""A user's own reward: a Python function of a parse and of its sentence."""

from collections.abc import Callable
from itertools import chain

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

UserFunction = Callable[[Sentence, Sentence], object]


class UserReward(Reward):
    """The potential that a user's function gives: a number for each word, or one for the parse.

    A word's number is credited to that word, and the whole parse's to every word.
    """

    is_local, is_expensive = (True, False), True

    def __init__(self, function: str | UserFunction, corpus: Corpus) -> None:
        self.name, self.corpus = name_of(function), corpus
        self.names = self.name, self.name
        self.function = function if callable(function) else import_function(function, "reward")

    def terms(self, batch: Batch, chart: Tensor | None) -> tuple[Tensor, Tensor]:
        return batch.rows, batch.lengths

    def potential(self, parse: Parse, terms: tuple[Tensor, Tensor], finished: Tensor) -> Tensor:
        rows, lengths = terms
        sources = [*map(self.corpus.sentences.__getitem__, rows.tolist())]
        bare = [Sentence(source.words, id=source.id) for source in sources]
        parts = map(self._call_function, annotate(bare, parse, self.corpus.schema), sources)
        by_token = np.concatenate([*chain(parts, [np.zeros((0, 2), np.float32)])])
        potential = torch.zeros(*parse.tags.shape, 2, device=rows.device)
        words = token_mask(lengths, parse.tags.shape[1])
        potential[words] = torch.from_numpy(by_token).to(rows.device)
        return potential

    def _call_function(self, parse: Sentence, source: Sentence) -> NDArray[np.float32]:
        """[words, 2]: the function's number for each word, or else equal shares of its only one."""
        try:
            value = self.function(parse, source)
        except Exception as error:
            raise self._refusal(f"raised {error!r}", source) from error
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
        potential = np.zeros((len(source), 2), np.float32)
        potential[:, int(not numbers.shape)] = numbers if numbers.shape else numbers / len(source)
        return potential

    def _refusal(self, problem: str, source: Sentence) -> InputError:
        text = " ".join(source.words)
        shown = text if len(text) <= 200 else f"{text[:200]} ..."
        return InputError(
            f"the reward {self.name} {problem} on a parse of: {shown}", *source.origin
        )
