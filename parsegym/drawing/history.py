"""What there is to draw, and in which frames of the replay."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from parsegym.data.limits import MAX_DRAWN
from parsegym.data.sentence import BLANK, ERASED, TOP_LABEL, Sentence, TagColumn
from parsegym.errors import InputError

# A layer, a word and, in the graph alone, a head: a place that holds one annotation at a time.
_Slot = tuple[str, int, int]
_LIMITED = {"syn": "arcs", "sem": "edges", "bracket": "brackets"}
DOUBTFUL = 0.8
"""A lower probability is drawn."""
CORRECTED_TO = " → "
"""Joins a wrong label to the one that gold has."""


class Mark(NamedTuple):
    """One thing in the picture, shown from frame ``first`` to frame ``last``."""

    layer: str
    """``number``, ``word``, ``lemma``, ``tag``, ``syn``, ``sem`` or ``bracket``.

    A bracket covers the words from ``word`` to ``head``.
    """
    word: int
    head: int
    label: str
    first: int
    last: int
    verdict: str = ""
    """Beside gold it is ``right``, ``wrong`` or ``missed``."""
    probability: float | None = None

    @property
    def is_doubtful(self) -> bool:
        return self.probability is not None and self.probability < DOUBTFUL


class History(NamedTuple):
    """Frame 0 has bare words, and frame k follows k steps. Repair, if any, adds one more."""

    marks: list[Mark]
    steps: int
    last: int
    """The frame of the finished parse, which is 0 if there is nothing to replay."""


def trace(sentence: Sentence, replay: bool = True) -> History:
    """The sentence's marks, with those that its moves made and later replaced."""
    check_size(sentence, (layer for layer, *_ in _annotations(sentence)))
    moves = sorted(sentence.moves, key=lambda move: move.step) if replay else []
    steps = moves[-1].step + 1 if moves else 0
    shown: dict[_Slot, tuple[int, str, int]] = {}
    marks = []

    def put(frame: int, slot: _Slot, value: tuple[int, str] | None) -> bool:
        old = shown.get(slot)
        if value == (old and old[:2]):
            return False
        if old and old[2] < frame:
            marks.append(Mark(slot[0], slot[1], *old, frame - 1))
        if value:
            shown[slot] = (*value, frame)
        else:
            del shown[slot]
        return True

    finished = dict(_place(*annotation) for annotation in _annotations(sentence))
    # A layer that was copied from the parser's input is there before the first step.
    given = _copied_layers(sentence) - {move.layer for move in moves}
    for slot, value in finished.items():
        if slot[0] in given:
            put(0, slot, value)
    for step, layer, word, head, label in moves:
        slot, value = _place(layer, word, head, label)
        put(step + 1, slot, None if label == ERASED else value)
    repair = steps + 1 if moves else 0
    changes = [put(repair, slot, finished.get(slot)) for slot in shown | finished]
    last = repair if any(changes) else steps

    sure = _probabilities(sentence)
    marks += (Mark(slot[0], slot[1], *x, last, "", sure.get(slot)) for slot, x in shown.items())
    marks += (Mark("word", n, 0, word, 0, last) for n, word in enumerate(sentence.words, 1))
    for start, end, label in sentence.brackets or ():
        marks.append(Mark("bracket", start + 1, end, label, 0, last))
    for mark in marks:
        lowest = mark.word if mark.layer == "bracket" else 0
        if not (1 <= mark.word <= len(sentence) and lowest <= mark.head <= len(sentence)):
            message = f"cannot draw {mark.label!r}: it lies outside the {len(sentence)} words"
            raise InputError(message, *sentence.origin)
    check_size(sentence, (mark.layer for mark in marks))
    return History(marks, steps, last)


def number_marks(sentence: Sentence, last: int) -> list[Mark]:
    """Each word's number, shown up to the frame ``last``."""
    return [Mark("number", word, 0, str(word), 0, last) for word in range(1, len(sentence) + 1)]


def lemma_marks(sentence: Sentence, last: int) -> list[Mark]:
    """Each lemma that is known. No step chooses one, so they come with the ``last`` frame."""
    sure = dict(enumerate(sentence.confidence.lemmas if sentence.confidence else (), 1))
    lemmas = enumerate(sentence.lemmas or (), 1)
    return [Mark("lemma", n, 0, x, last, last, "", sure.get(n)) for n, x in lemmas if x != BLANK]


def check_size(sentence: Sentence, layers: Iterable[str]) -> None:
    """Refuse a picture that is too large to lay out. ``layers`` has the layer of each mark."""
    for layer, count in Counter(layers).items():
        if layer in _LIMITED and count > MAX_DRAWN:
            start = " ".join(sentence.words[:5])
            problem = f"it has {count:,} {_LIMITED[layer]}, and the limit is {MAX_DRAWN:,}"
            message = f"cannot draw the sentence that starts {start!r:.60}: {problem}"
            raise InputError(message, *sentence.origin)


def _copied_layers(sentence: Sentence) -> set[str]:
    layers = {tag_column(sentence): "tag", "tree": "syn", "graph": "sem"}
    return {layers[name] for name in sentence.copied if name in layers}


def _probabilities(sentence: Sentence) -> dict[_Slot, float]:
    tags, arcs, edges = sentence.confidence or ((), (), ())
    return {
        **{("tag", word, 0): p for word, p in enumerate(tags, 1)},
        **{("syn", word, 0): p for word, p in enumerate(arcs, 1)},
        **{("sem", e[1], e[0]): p for e, p in zip(sentence.edges or (), edges, strict=False)},
    }


def _place(layer: str, word: int, head: int, label: str) -> tuple[_Slot, tuple[int, str]]:
    if layer == "sem":
        return (layer, word, head), (head, label if head else TOP_LABEL)
    return (layer, word, 0), (head, label)


def _annotations(sentence: Sentence) -> Iterator[tuple[str, int, int, str]]:
    # An unfinished parse has "_" for a missing tag, and -1 for a missing head.
    for word, tag in enumerate(sentence.tags(tag_column(sentence)) or (), 1):
        if tag != "_":
            yield "tag", word, 0, tag
    for word, head in enumerate(sentence.heads or (), 1):
        if head >= 0:
            yield "syn", word, head, sentence.deprels[word - 1] if sentence.deprels else "_"
    for (head, word), label in sentence.labels_by_pair().items():
        yield "sem", word, head, label


def tag_column(sentence: Sentence) -> TagColumn:
    """The column that the episode played, or else one that was predicted, or else UPOS."""
    played = {(move.word, move.label) for move in sentence.moves if move.layer == "tag"}

    def rank(column: TagColumn) -> tuple[bool, int, bool]:
        tags = sentence.tags(column) or ()
        return bool(tags), len(played & {*enumerate(tags, 1)}), column not in sentence.copied

    return "xpos" if rank("xpos") > rank("upos") else "upos"
