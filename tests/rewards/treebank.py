"""A made-up treebank whose graphs extend its trees, and whose constraints are known."""

from parsegym.data.schema import Schema
from parsegym.data.sentence import Edge, Sentence
from parsegym.rewards.constraint_learning import with_constraints


def sentence(text):
    """Each word is form/TAG/head/label. Its edge is its arc, unless /head/label follows."""
    rows = [word.split("/") for word in text.split()]
    words, tags, heads, labels = zip(*(row[:4] for row in rows), strict=True)
    edges = tuple(Edge(int(row[-2]), n, row[-1]) for n, row in enumerate(rows, 1))
    return Sentence(words, tags, heads=tuple(map(int, heads)), deprels=labels, edges=edges)


ACTIVE = sentence(
    "the/DET/2/det dog/NOUN/3/nsubj bit/VERB/0/root him/PRON/3/obj "
    "hard/ADV/3/mod twice/ADV/3/mod ./PUNCT/3/punct"
)
PASSIVE = sentence("he/PRON/2/patient fell/VERB/0/root me/PRON/2/obj ./PUNCT/2/punct")
BARE = sentence("dogs/NOUN/2/nsubj came/VERB/0/root")
RELATIVE = sentence(
    "dogs/NOUN/2/nsubj came/VERB/0/root that/PRON/4/nsubj/1/ref bit/VERB/1/rel ./PUNCT/2/punct"
)
TRAIN = [ACTIVE, PASSIVE, RELATIVE, BARE] * 500
SCHEMA = with_constraints(Schema.of(TRAIN), TRAIN)
