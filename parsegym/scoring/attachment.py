"""Tag accuracy and attachment scores, as Universal Dependencies' scorer has them.

Gold's gaps are not scored, and a score that would rest on no word is left out.
"""

from collections.abc import Iterable, Sequence
from itertools import product

from parsegym.data.sentence import BLANK, NO_HEAD, Sentence, TagColumn
from parsegym.scoring.counts import Counts

PENN_PUNCTUATION = frozenset({"``", "''", ",", ".", ":"})
# With Universal Dependencies' tag and the Chinese Treebank's.
PUNCTUATION_TAGS = PENN_PUNCTUATION | {"PUNCT", "PU"}


def tag_scores(pairs: Iterable[tuple[Sentence, Sentence]], column: TagColumn) -> dict[str, float]:
    counts = Counts()
    for gold, system in pairs:
        wanted = {item for item in enumerate(gold.tags(column) or ()) if item[1] != BLANK}
        counts.add(wanted, {*enumerate(system.tags(column) or ())})
    return {"tag_acc": counts.recall} if counts.gold else {}


def attachment_scores(pairs: Sequence[tuple[Sentence, Sentence]]) -> dict[str, float]:
    tallies = {key: Counts() for key in product(("", "_nopunct"), "ul")}
    for gold, system in pairs:
        wanted, found, punctuation = _arcs(gold), _arcs(system), _punctuation(gold)
        headed = {word for word, (head, _) in wanted.items() if head != NO_HEAD}
        labelled = {word for word in headed if wanted[word][1] != BLANK}
        right = {word for word in headed if word in found and found[word][0] == wanted[word][0]}
        whole = {word for word in right if found[word] == wanted[word]}
        for kind, known, hits in (("u", headed, right), ("l", labelled, whole)):
            if known:
                tallies["", kind].add(known, known & hits)
                tallies["_nopunct", kind].add(known - punctuation, (known & hits) - punctuation)
    scores: dict[str, float] = {}
    for suffix in ("", "_nopunct"):
        scored = {kind: tallies[suffix, kind] for kind in "ul" if tallies[suffix, kind].sentences}
        scores |= {f"{kind}as{suffix}": counts.recall for kind, counts in scored.items()}
        scores |= {f"{kind}cm{suffix}": counts.match for kind, counts in scored.items()}
    return scores


def _punctuation(gold: Sentence) -> set[int]:
    tags = gold.upos or gold.xpos or ()
    return {word for word, tag in enumerate(tags) if tag in PUNCTUATION_TAGS}


def _arcs(sentence: Sentence) -> dict[int, tuple[int, str]]:
    # A label's subtype, after the colon, does not count.
    return {i: (head, label.partition(":")[0]) for i, (head, label) in enumerate(sentence.arcs())}
