"""Words and headed phrases, from which all layers of a sentence are read off together."""

from dataclasses import dataclass

from parsegym.data.sentence import TOP_LABEL, Bracket, Edge, Sentence


class Word:
    """A token with its incoming arcs. It has no position until its sentence is complete."""

    def __init__(self, form: str, upos: str, xpos: str, lemma: str | None = None) -> None:
        self.form, self.upos, self.xpos, self.lemma = form, upos, xpos, lemma or form
        self.governor: Word | None = None
        self.deprel = "root"
        self.parents: list[tuple[Word, str]] = []

    def takes(self, label: str, argument: "Word") -> "Word":
        """Add a semantic edge from this word, and return this word."""
        argument.parents.append((self, label))
        return self

    def under(self, governor: "Word", deprel: str) -> "Word":
        """Give this word its syntactic head, and return this word."""
        self.governor, self.deprel = governor, deprel
        return self


@dataclass(slots=True)
class Phrase:
    words: list[Word]
    brackets: list[tuple[int, int, str]]
    head: Word
    top: Word
    """What a semantic edge to the phrase points at: its head, unless a word such as "not" is."""


def phrase(label: str, *parts: Word | Phrase | tuple[str, Word | Phrase]) -> Phrase:
    """A constituent whose first bare part is its head, and whose pairs are (deprel, dependent).

    Later bare parts have been attached already.
    """
    main = next(part for part in parts if not isinstance(part, tuple))
    head, top = (main, main) if isinstance(main, Word) else (main.head, main.top)
    words: list[Word] = []
    brackets: list[tuple[int, int, str]] = []
    for part in parts:
        if isinstance(part, tuple):
            deprel, part = part
            (part if isinstance(part, Word) else part.head).under(head, deprel)
        if isinstance(part, Word):
            words.append(part)
        else:
            shift = len(words)
            brackets += [(start + shift, end + shift, name) for start, end, name in part.brackets]
            words += part.words
    return Phrase(words, [(0, len(words), label), *brackets], head, top)


def to_sentence(tree: Phrase, sentence_id: str) -> Sentence:
    words = tree.words
    position = {word: index for index, word in enumerate(words, 1)}
    edges = [Edge(0, position[tree.top], TOP_LABEL)]
    for word in words:
        edges += [Edge(position[parent], position[word], label) for parent, label in word.parents]
    return Sentence(
        words=_spell([word.form for word in words]),
        lemmas=tuple(word.lemma for word in words),
        upos=tuple(word.upos for word in words),
        xpos=tuple(word.xpos for word in words),
        heads=tuple(position[word.governor] if word.governor else 0 for word in words),
        deprels=tuple(word.deprel for word in words),
        edges=tuple(sorted(edges, key=lambda edge: (edge.dependent, edge.head))),
        brackets=tuple(map(Bracket._make, tree.brackets)),
        id=sentence_id,
    )


def _spell(forms: list[str]) -> tuple[str, ...]:
    # The first letter decides, since the lexicon has no word like "hour" or "user".
    first, *rest = (
        "an" if form == "a" and forms[index + 1][0] in "aeiou" else form
        for index, form in enumerate(forms)
    )
    return (first[0].upper() + first[1:], *rest)
