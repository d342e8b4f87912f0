"""Parsing with a trained model."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from parsegym.agents.episodes import Step, play
from parsegym.agents.model import Model
from parsegym.agents.repair import repair
from parsegym.data.corpus import Batch, Corpus
from parsegym.data.decode import annotate
from parsegym.data.sentence import Sentence
from parsegym.errors import InputError

_WORD = re.compile(r" *[^\t\n\r ][^\t\n\r]*")
_BATCH_TOKENS = {"cpu": 1_500, "other": 20_000}


class Parsed(NamedTuple):
    sentences: list[Sentence]
    repaired: Tensor
    """[3]: in how many of them each layer needed repair."""


@torch.no_grad()
def parse_corpus(
    model: Model, corpus: Corpus, watch: Callable[[Batch, Step], None] | None = None
) -> Parsed:
    """Play each sentence greedily and repair the result. ``watch`` sees every step."""
    model.network.eval()
    features = model.features(corpus)
    parsed: dict[int, Sentence] = {}
    repaired = torch.zeros(3, dtype=torch.long, device=model.device)
    for rows in corpus.plan_batches(_BATCH_TOKENS.get(model.device.type, _BATCH_TOKENS["other"])):
        batch = corpus.batch(rows)
        memory = model.network.read(features[batch.words], batch.lengths)
        state = model.game.start(batch.lengths, batch.words.shape[1])
        parse = state.parse
        for step in play(model.network, model.game, memory, state, sample=False):
            parse = parse.put(step.rows, step.after.parse)
            if watch:
                watch(batch, step)
        parse, faults = repair(model.network, model.schema, memory, batch.lengths, parse)
        repaired += faults.sum(0)
        places = rows.tolist()
        inputs = list(map(corpus.sentences.__getitem__, places))
        parsed.update(zip(places, annotate(inputs, parse, model.schema), strict=True))
    return Parsed(list(map(parsed.__getitem__, range(len(corpus)))), repaired)


class Parser:
    """What ``parsegym.load`` returns.

    >>> parser = parsegym.load("runs/default/rl")  # doctest: +SKIP
    >>> [sentence] = parser([["Dogs", "bark", "."]])  # doctest: +SKIP
    >>> sentence.heads  # doctest: +SKIP
    (2, 0, 2)
    """

    def __init__(self, model: Model) -> None:
        self._model = model

    def __call__(self, sentences: Iterable[Sequence[str] | Sentence]) -> list[Sentence]:
        """Parse token lists or Sentences, and return Sentences in the same order."""
        corpus = Corpus(list(map(_as_sentence, sentences)), self._model.schema, self._model.device)
        return parse_corpus(self._model, corpus).sentences


def _as_sentence(item: Sequence[str] | Sentence) -> Sentence:
    if isinstance(item, Sentence):
        return item
    if isinstance(item, str) or not all(isinstance(word, str) for word in item):
        raise InputError('expected a list of words for each sentence, as in [["Dogs", "bark"]]')
    if bad := [word for word in item if not _WORD.fullmatch(word)]:
        raise InputError(f"words cannot be blank, or hold a tab or a line break: {bad[0]!r}")
    return Sentence(tuple(item))
