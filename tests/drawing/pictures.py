"""Sentences to draw: an episode worked out on paper, and one made of markup."""

from parsegym.data.sentence import Bracket, Edge, Move, Sentence

PLAYED = Sentence(
    words=("Dogs", "chase", "cats"),
    upos=("NOUN", "VERB", "NOUN"),
    heads=(2, 0, 2),
    deprels=("nsubj", "root", "obj"),
    edges=(Edge(2, 1, "ARG1"), Edge(0, 2, "root"), Edge(2, 3, "ARG2")),
    moves=(
        Move(0, "syn", 1, 3, "amod"),
        Move(0, "tag", 2, 0, "NOUN"),
        Move(0, "sem", 3, 2, "ARG1"),
        Move(1, "syn", 1, 2, "nsubj"),
        Move(1, "sem", 2, 0, "root"),
        Move(1, "sem", 3, 2, "ARG2"),
        Move(2, "sem", 1, 2, "ARG1"),
        Move(2, "tag", 2, 0, "VERB"),
        Move(2, "syn", 3, 2, "obj"),
        Move(3, "syn", 1, 2, "nsubj"),  # changes nothing
        Move(3, "sem", 2, 1, "loop"),
        Move(3, "tag", 3, 0, "NOUN"),
    ),
)
_KEPT = {"syn 2>1 nsubj", "sem 0>2 top", "sem 2>3 ARG2"}
_LATER = _KEPT | {"sem 2>1 ARG1", "tag 0>2 VERB", "syn 2>3 obj"}
FRAMES = [
    set(),
    {"syn 3>1 amod", "tag 0>2 NOUN", "sem 2>3 ARG1"},
    _KEPT | {"tag 0>2 NOUN"},
    _LATER,
    _LATER | {"tag 0>3 NOUN", "sem 1>2 loop"},
    _LATER | {"tag 0>3 NOUN", "tag 0>1 NOUN", "syn 0>2 root"},  # repair
]

MARKUP = (
    "<script>document.title='taken'</script>",
    "</svg></figure>",
    '"><img src=x onerror=alert(1)>',
    "&lt;<!--",
    "]]>$a$'",
)
HOSTILE = Sentence(
    words=MARKUP,
    upos=MARKUP,
    heads=(0, 1, 2, 3, 4),
    deprels=MARKUP,
    edges=tuple(Edge(word % 5 + 1, word, label) for word, label in enumerate(MARKUP, 1)),
    brackets=tuple(Bracket(start, 5, label) for start, label in enumerate(MARKUP)),
    id="".join(MARKUP),
    comments=MARKUP,
    moves=tuple(Move(0, "tag", word, 0, label) for word, label in enumerate(MARKUP, 1)),
)
