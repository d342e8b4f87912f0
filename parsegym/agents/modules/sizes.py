"""How large a network is, and the constants that its exported graphs share with it."""

from dataclasses import dataclass

SLOPE = 0.1
"""The slope of each leaky ReLU below 0."""
MAX_DISTANCE = MAX_SPAN_LENGTH = 16
"""Two words that are further apart, or a span that is longer, count as if it were so many."""
ARC_SCALE = 0.3
EDGE_BIAS = -3.0
"""Most pairs have no semantic edge, so their logits start low."""
IN_TREE, CROSSINGS, IN_GRAPH = 8, 3, 7
"""The ways in which two words can be related in the tree, by crossing arcs, and in the graph."""
RELATIONS = IN_TREE + CROSSINGS + IN_GRAPH


@dataclass(frozen=True)
class AttentionSizes:
    layers: int
    width: int
    """Content and position together."""
    heads: int
    key: int
    feed_forward: int
    label_heads: int
    label_size: int


@dataclass(frozen=True)
class Sizes:
    word: int = 100
    """A word's embedding, and its pretrained vector if there are any."""
    spelling: int = 64
    hidden: int = 128
    """Each direction of the main BiLSTMs."""
    depth: int = 3
    """Their layers."""
    state: int = 96
    """What a token is told about the parse so far."""
    arc: int = 96
    """A word as a head or as a dependent; in the paper's policy, every MLP's hidden layers."""
    label: int = 48
    """A word as one end of an edge to be labelled; in the paper's policy, a label."""
    span: int = 64
    """The span scorer's hidden layer."""
    attention: AttentionSizes | None = None
    """Only the joint parser has these."""


# The Consistency paper takes its sizes from Mrini et al. (2020).
MRINI = AttentionSizes(3, 1024, 8, 64, 2048, label_heads=112, label_size=128)
_SMALL_DISCRIMINATOR = AttentionSizes(1, 64, 2, 32, 64, 4, 16)


def discriminator_sizes(sizes: Sizes) -> AttentionSizes:
    """The paper's for its own parser. Beside any other network, that one would be a giant."""
    return MRINI if sizes.attention == MRINI else _SMALL_DISCRIMINATOR
