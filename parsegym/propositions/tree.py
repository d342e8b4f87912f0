"""A Universal Dependencies tree, indexed for reading."""

from functools import lru_cache

from parsegym.data.sentence import BLANK, Sentence
from parsegym.data.spacing import spaces_after
from parsegym.errors import InputError

_RELATIONS = frozenset(
    {"acl", "advcl", "advmod", "amod", "appos", "aux", "case", "cc", "ccomp", "clf", "compound"}
    | {"conj", "cop", "csubj", "dep", "det", "discourse", "dislocated", "expl", "fixed", "flat"}
    | {"goeswith", "iobj", "list", "mark", "nmod", "nsubj", "nummod", "obj", "obl", "orphan"}
    | {"parataxis", "punct", "reparandum", "root", "vocative", "xcomp", BLANK}
)
_ADVICE = "parse with en, en-large or another UD model (not en-dm), with the layers tag and syn"
NOMINAL_TAGS = frozenset({"NOUN", "PROPN", "PRON", "NUM", "DET", "SYM", "X"})


class Tree:
    """Each column is indexed by a word's number, and 0 stands for the root."""

    def __init__(self, sentence: Sentence) -> None:
        if not (sentence.heads and sentence.deprels):
            raise _refusal(sentence, "has no dependency tree")
        self.labels = ("", *sentence.deprels)
        self.relations = ("", *map(_relation, sentence.deprels))
        """The labels without their subtypes."""
        if not _RELATIONS.issuperset(self.relations[1:]):
            label = next(x for x in sentence.deprels if _relation(x) not in _RELATIONS)
            raise _refusal(sentence, f"has the label {label!r}, which is not one of UD's")
        if not sentence.upos:
            raise _refusal(sentence, "has no UPOS tags")
        self._sentence, self.size = sentence, len(sentence)
        self.forms = ("", *sentence.words)
        self.tags = ("", *sentence.upos)
        self.heads = (0, *sentence.heads)
        self.features = ("", *(sentence.feats or (BLANK,) * self.size))
        self._lemmas = ("", *(sentence.lemmas or sentence.words))
        sure = sentence.confidence
        self.probabilities = (1.0, *(sure.arcs if sure and sure.arcs else (1.0,) * self.size))
        """That of each word's arc."""

        self.children: list[list[int]] = [[] for _ in self.heads]
        for word, head in enumerate(sentence.heads, 1):
            if head >= 0:
                self.children[head].append(word)
        self.top_down = [*self.children[0]]
        """Each word after its head. A word that no root reaches is left out."""
        for word in self.top_down:
            self.top_down += self.children[word]
        self.first, self.last = self._spans()
        """The ends of the unbroken run of each word's descendants that has the word in it."""

    def _spans(self) -> tuple[list[int], list[int]]:
        first, last = [*range(self.size + 1)], [*range(self.size + 1)]
        for word in reversed(self.top_down):
            if children := self.children[word]:
                for child in children:
                    if first[child] == last[word] + 1:
                        last[word] = last[child]
                for child in reversed(children):
                    if last[child] == first[word] - 1:
                        first[word] = first[child]
        return first, last

    def lemma(self, word: int) -> str:
        lemma = self._lemmas[word]
        return self.forms[word] if lemma == BLANK else lemma

    def key(self, word: int) -> str:
        """The lemma in lower case, as the word lists have it."""
        return self.lemma(word).lower()

    def dependents(self, word: int) -> dict[str, list[int]]:
        """The children by their relation."""
        found: dict[str, list[int]] = {}
        for child in self.children[word]:
            found.setdefault(self.relations[child], []).append(child)
        return found

    def child(self, word: int, relation: str) -> int:
        """The first child with that relation, or 0."""
        for child in self.children[word]:
            if self.relations[child] == relation:
                return child
        return 0

    def is_sign(self, word: int) -> bool:
        """Whether the word is the minus of "-5", which is tagged as punctuation."""
        is_before_number = self.forms[word] in "-−" and self.tags[word + 1 : word + 2] == ("NUM",)
        return is_before_number and not spaces_after(self._sentence)[word - 1]

    def is_set_off(self, word: int) -> bool:
        """Whether a comma, a dash or a bracket opens the word's phrase."""
        first = self.first[word]
        return any(
            self.tags[place] == "PUNCT" and self.forms[place][:1] in ",;:(—–-"
            for place in (first - 1, first)
        )


@lru_cache(maxsize=1024)
def _relation(label: str) -> str:
    return label.partition(":")[0]


def _refusal(sentence: Sentence, problem: str) -> InputError:
    message = f"propositions need a Universal Dependencies parse, and this one {problem}"
    return InputError(f"{message}: {_ADVICE}", *sentence.origin)
