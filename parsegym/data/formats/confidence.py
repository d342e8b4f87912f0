"""A parse's probabilities in CoNLL-U's MISC."""

from dataclasses import replace

from parsegym.data.sentence import BLANK, Column, Sentence

_KEYS = ("TagProb=", "ArcProb=", "EdgeProb=", "LemmaProb=")


def misc_with_confidence(sentence: Sentence) -> Column | None:
    if sentence.confidence is None:
        return sentence.misc
    tags, arcs, edges = sentence.confidence
    lemmas = sentence.confidence.lemmas
    parents: list[dict[int, str]] = [{} for _ in sentence.words]
    for (head, dependent, _), p in zip(sentence.edges or (), edges, strict=False):
        parents[dependent - 1][head] = f"{head}:{p:.3f}"
    cells = []
    for place, cell in enumerate(sentence.misc or (BLANK,) * len(sentence)):
        values = [f"{own[place]:.3f}" if own else "" for own in (tags, arcs)]
        values.append(",".join(parents[place].values()))
        values.append(f"{lemmas[place]:.3f}" if lemmas else "")
        added = [key + value for key, value in zip(_KEYS, values, strict=True) if value]
        cells.append("|".join([*_others(cell), *added]) or BLANK)
    return tuple(cells)


def without_old_confidence(sentence: Sentence) -> Sentence:
    """An earlier parse's probabilities say nothing about a new one."""
    if not sentence.misc or "Prob=" not in "".join(sentence.misc):
        return sentence
    cells = tuple("|".join(_others(cell)) or BLANK for cell in sentence.misc)
    return replace(sentence, misc=cells if {*cells} != {BLANK} else None)


def _others(cell: str) -> list[str]:
    return [item for item in cell.split("|") if item != BLANK and not item.startswith(_KEYS)]
