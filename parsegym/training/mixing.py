"""What an epoch holds beside the gold as it was read: a teacher's annotation, and repeats."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, repeat
from operator import attrgetter

import numpy as np

from parsegym.data.decode import with_fields
from parsegym.data.layers import ModelLayer
from parsegym.data.sentence import Sentence, layers_in
from parsegym.errors import InputError
from parsegym.training.teacher import Teacher, Text

_log = logging.getLogger(__name__)
_FIELDS: dict[ModelLayer, tuple[str, ...]] = {
    "tag": ("upos", "xpos", "lemmas", "feats"),
    "syn": ("heads", "deprels"),
    "sem": ("edges", "frames"),
    "bracket": ("brackets",),
}
# More repeats of a small corpus would only have it learned by heart.
_MOST_REPEATS = 10
# So many sentences are enough to tell one scheme of labels from another.
_COMPARED = 2000
_HELD_OUT, _MOST_HELD_OUT = 10, 2000


def taught(
    teacher: Teacher, gold: Sequence[Sentence], dev: list[Sentence], text: Text
) -> tuple[list[Sentence], list[Sentence]]:
    """``gold`` with the layers that it lacks, followed by the parsed ``text``, and the dev set.

    If ``dev`` is empty, it is taken from the text. None of its sentences is learned as text.
    """
    layers = teacher.schema.layer_names
    places = [n for n, sentence in enumerate(gold) if not all(_has(sentence, x) for x in layers)]
    if not (places or text.paths):
        raise InputError("the corpus has all the teacher's layers, so --teacher needs --text")
    lacking = [gold[place] for place in places]
    of_gold, of_text = teacher.parses(lacking, text)
    if not dev:
        _log.warning("There is no gold: the scores say how far the model agrees with its teacher.")
        dev = of_text[:: max(_HELD_OUT, len(of_text) // _MOST_HELD_OUT)]
    fields, held_out = _fields_to_learn(of_text or of_gold, gold), {x.words for x in dev}
    of_text = _only([sentence for sentence in of_text if sentence.words not in held_out], fields)
    if text.paths and not layers_in(of_text):
        cause = "the teacher has other labels than the corpus" if of_text else "all of it is in dev"
        raise InputError(f"there is nothing to learn from --text: {cause}")
    _log.info(f"The teacher completes {len(places):,} sentences, and adds {len(of_text):,}.")
    whole = dict(zip(places, _completed(lacking, of_gold, fields), strict=True))
    return [*map(whole.get, range(len(gold)), gold), *of_text], dev


def repeats(
    sentences: Sequence[Sentence], gold: Sequence[Sentence], share: float, least: int
) -> list[Sentence]:
    """What to add to ``sentences``, so that each layer has gold for ``share`` of their words.

    They start with the sentences that were read as ``gold``, which count ``least`` times or more.
    """
    times, wanted = np.full(len(gold), least), share * sum(map(len, sentences))
    lengths = np.fromiter(map(len, gold), np.int64)
    for layer in _FIELDS:
        has = np.fromiter((_has(sentence, layer) for sentence in gold), bool)
        needed = min(round(wanted / max(lengths[has].sum(), 1)), _MOST_REPEATS)
        times = np.maximum(times, needed * has)
    return [sentences[place] for place in np.repeat(np.arange(len(gold)), times - 1).tolist()]


def _fields_to_learn(parses: Sequence[Sentence], gold: Sequence[Sentence]) -> list[str]:
    """The fields of a teacher's ``parses``, without those that ``gold`` annotates otherwise.

    So a teacher of DM graphs can teach its trees to a student whose gold has enhanced UD graphs.
    """
    fields = [*chain.from_iterable(_FIELDS.values())]
    for name in ("upos", "xpos", "feats", "deprels", "edges", "brackets"):
        known = {*_labels(gold, name)}
        counts = Counter(_labels(parses[:_COMPARED], name))
        if known and 2 * sum(counts[label] for label in known) < counts.total():
            _log.info("The teacher's %s are not learned: the corpus has other labels.", name)
            dropped = next((own for own in (_FIELDS["syn"], _FIELDS["sem"]) if name in own), [name])
            fields = [field for field in fields if field not in dropped]
    return fields


def _completed(
    sentences: Sequence[Sentence], parses: Sequence[Sentence], fields: Sequence[str]
) -> list[Sentence]:
    """``sentences``, with those ``fields`` of their ``parses`` that they do not have."""

    def column(name: str) -> list[object]:
        pairs = zip(sentences, parses, strict=True)
        return [
            getattr(own if getattr(own, name) is not None or own.words != x.words else x, name)
            for own, x in pairs
        ]

    return with_fields(sentences, {name: column(name) for name in fields})


def _only(parses: Sequence[Sentence], fields: Sequence[str]) -> list[Sentence]:
    """``parses`` with no annotation but ``fields``."""
    others = {*chain.from_iterable(_FIELDS.values())} - {*fields}
    return with_fields(parses, dict.fromkeys(others, repeat(None))) if others else [*parses]


def _has(sentence: Sentence, layer: ModelLayer) -> bool:
    names = ("upos", "xpos") if layer == "tag" else _FIELDS[layer][:1]
    return any(getattr(sentence, name) is not None for name in names)


def _labels(sentences: Iterable[Sentence], name: str) -> Iterable[str]:
    cells = chain.from_iterable(filter(None, map(attrgetter(name), sentences)))
    return map(attrgetter("label"), cells) if name in ("edges", "brackets") else cells
