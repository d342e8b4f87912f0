"""Lemmas, from the names of the grammar's predicates."""

import re
from collections.abc import Sequence

from parsegym.data.redwoods.derivations import Node
from parsegym.data.redwoods.eds import Graph
from parsegym.data.redwoods.tokens import Token, content_words_at
from parsegym.data.sentence import BLANK

# Not a word that the grammar lacks (_jocks/NNS_u_unknown), nor a phrase (_such+as_p).
_SURFACE = re.compile(r"_([^_/+]+)_[a-tv-z](?:_.*)?")
_AUXILIARY = re.compile(r"(be|have|do)(?:\d*_|$)")
_INFLECTED = {"NNS", "VBD", "VBG", "VBN", "VBP", "VBZ", "JJR", "JJS", "RBR", "RBS"}
_IRREGULAR = {"has": "have", "had": "have", "does": "do", "did": "do", "wo": "will", "n’t": "not"}
_IRREGULAR |= {word.lower(): word for word in ("I", "more", "most", "less", "least")}
# Some of these have no predicate, and "ca" may have that of "circa".
_CONTRACTED_MODALS = {"’ll": "will", "’d": "would", "ca": "can", "sha": "shall"}


def derive_lemmas(graph: Graph, derivation: Node, words: Sequence[Token]) -> tuple[str, ...]:
    """An inflected word that the grammar names no stem for is a gap."""
    stems: dict[int, list[str]] = {}
    for predicate in graph.predicates:
        span = content_words_at(words, predicate.start, predicate.end)
        # The clitic of a contraction shares its verb's span.
        is_one_word = len(span) == 1 or (span and words[span[-1]].is_contracted_not)
        if is_one_word and (surface := _SURFACE.fullmatch(predicate.name)):
            stems.setdefault(span[0], []).append(surface[1])
    entries = [*derivation.leaves()]
    return tuple(_lemma(word, stems.get(n, ()), entries) for n, word in enumerate(words))


def _lemma(word: Token, stems: Sequence[str], entries: Sequence[Node]) -> str:
    lower = word.form.lower()
    if word.tag.startswith("NNP"):
        return word.form
    if word.tag == "MD" and lower in _CONTRACTED_MODALS:
        return _CONTRACTED_MODALS[lower]
    if lower in _IRREGULAR:
        return _IRREGULAR[lower]
    # Other predicates name a meaning, as _quick_a does for "quickly" and _percent_n for "%".
    if word.tag not in _INFLECTED and word.tag != "MD":
        return lower
    # A compound has several stems, and so has "rebuilt".
    if len(stems) == 1 and "-" not in lower and "/" not in lower:
        return stems[0]
    # Auxiliaries have no predicate, but their lexical entries are named after them.
    names = (entry.name for entry in entries if entry.start <= word.start < entry.end)
    auxiliary = _AUXILIARY.match(next(names, ""))
    return auxiliary[1] if auxiliary else lower if word.tag == "MD" else BLANK
