"""Attachment scores, as Universal Dependencies' scorer has them.

Gold's gaps are not scored, and a score that would rest on no word is left out.
"""

from collections.abc import Sequence
from itertools import product

from parsegym.data.sentence import BLANK, NO_HEAD, Sentence
from parsegym.scoring.alignment import Pair
from parsegym.scoring.counts import Counts, Score

PENN_PUNCTUATION = frozenset({"``", "''", ",", ".", ":"})
# With Universal Dependencies' tag and the Chinese Treebank's.
PUNCTUATION_TAGS = PENN_PUNCTUATION | {"PUNCT", "PU"}


def attachment_scores(pairs: Sequence[Pair]) -> dict[str, Score]:
    tallies = {key: Counts() for key in product(("", "_nopunct"), "ul")}
    for pair in pairs:
        gold, system = pair[:2]
        wanted, found, punctuation = arcs_of(gold), arcs_of(system), _punctuation(gold)
        headed = {word for word, (head, _) in wanted.items() if head != NO_HEAD}
        labelled = {word for word in headed if wanted[word][1] != BLANK}
        right = {word for word in headed if word in found and found[word][0] == wanted[word][0]}
        whole = {word for word in right if found[word] == wanted[word]}
        for kind, known, hits in (("u", headed, right), ("l", labelled, whole)):
            for suffix, words in (("", known), ("_nopunct", known - punctuation)) if known else ():
                tallies[suffix, kind].append(
                    (len(words), pair.system_words(words), len(words & hits))
                )
    scores: dict[str, Score] = {}
    for suffix in ("", "_nopunct"):
        scored = {kind: tallies[suffix, kind] for kind in "ul" if tallies[suffix, kind]}
        scores |= {f"{kind}as{suffix}": Score(counts) for kind, counts in scored.items()}
        scores |= {f"{kind}cm{suffix}": Score(counts, "match") for kind, counts in scored.items()}
    return scores


def _punctuation(gold: Sentence) -> set[int]:
    tags = gold.upos or gold.xpos or ()
    return {word for word, tag in enumerate(tags) if tag in PUNCTUATION_TAGS}


def arcs_of(sentence: Sentence) -> dict[int, tuple[int, str]]:
    """By each word's place, from 0. A label's subtype, after the colon, does not count."""
    return {i: (head, label.partition(":")[0]) for i, (head, label) in enumerate(sentence.arcs())}
