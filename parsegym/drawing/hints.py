"""What pointing at a mark says: its label's meaning, and how sure the parser is."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from parsegym.data.explanations import Scheme, explain, explain_in, likeliest_schemes
from parsegym.data.sentence import BLANK, LABEL_JOINER, Sentence
from parsegym.drawing.history import CORRECTED_TO, Mark, tag_column

Hints = dict[Mark, list[str]]
"""The lines to show for each mark."""

_SCHEMES: dict[str, list[Scheme]] = {
    "tag": ["upos", "xpos"],
    "syn": ["ud", "hpsg"],
    "sem": ["ud", "dm"],
    "bracket": ["bracket"],
}


def label_hints(marks: Iterable[Mark]) -> Hints:
    """Each label's meaning, in the scheme that its layer seems to have, and its probability."""
    layers = defaultdict(list)
    for mark in marks:
        layers[mark.layer].append(mark)
    hints: Hints = {}
    for layer, own in layers.items():
        # Any graph may have a top, so that says nothing about its scheme.
        labels = {label for mark in own if not _is_top(mark) for label in _labels(mark)}
        schemes = likeliest_schemes(labels, _SCHEMES.get(layer, []))
        for mark in own:
            if _is_top(mark):
                lines = [str(explain("root", "dm"))]
            else:
                meanings = {label: explain_in(label, schemes) for label in _labels(mark)}
                lines = [with_meaning(x, line) for x, line in meanings.items() if line]
            if mark.probability is not None:
                lines.append(f"{mark.probability:.1%} sure")
            hints[mark] = lines
    return hints


def word_hints(sentence: Sentence, marks: Iterable[Mark]) -> Hints:
    """For each word, what is not drawn: its tag in the other column, and its features."""
    other: Scheme = "xpos" if tag_column(sentence) == "upos" else "upos"
    tags = getattr(sentence, other) or (BLANK,) * len(sentence)
    features = sentence.feats or (BLANK,) * len(sentence)
    schemes = likeliest_schemes({*tags} - {BLANK}, [other])

    def lines(place: int) -> Iterator[str]:
        if (tag := tags[place]) != BLANK:
            yield with_meaning(tag, explain_in(tag, schemes))
        if features[place] != BLANK:
            for feature in features[place].split(LABEL_JOINER):
                yield with_meaning(feature, explain(feature, "feature"))

    return {mark: [*lines(mark.word - 1)] for mark in marks if mark.layer == "word"}


def with_meaning(label: str, meaning: str | None) -> str:
    return f"{label} – {meaning}" if meaning else label


def _is_top(mark: Mark) -> bool:
    return mark.layer == "sem" and not mark.head


def _labels(mark: Mark) -> list[str]:
    return mark.label.split(CORRECTED_TO) if mark.verdict == "wrong" else [mark.label]
