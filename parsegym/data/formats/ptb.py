"""Penn-style brackets: one tree a line or indented, under an empty or a named root."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import dropwhile
from typing import Any

from parsegym.data.brackets import ROOT_LABELS
from parsegym.data.copied import marks_among
from parsegym.data.files import Line
from parsegym.data.formats.blocks import (
    BLANK,
    SENTENCE_START,
    cells_of,
    no_words_after,
    shared,
    too_long,
    word_limit,
)
from parsegym.data.formats.marks import with_needed_marks
from parsegym.data.limits import MAX_BRACKETS, MAX_DEPTH, MAX_WORDS
from parsegym.data.sentence import Bracket, Origin, Sentence, check_same_words, shared_bracket
from parsegym.errors import InputError

logger = logging.getLogger(__name__)

_ROOTS = ("", *ROOT_LABELS)
_ROOT_STARTS = tuple(f"({label} " for label in ROOT_LABELS)
_UNBALANCED = "; are the brackets unbalanced?"
TRACE = "-NONE-"
_COINDEX = re.compile(r"(?<=.)(?:[-=][0-9]+){1,3}$")
# Between trees: comments, the Chinese Treebank's SGML, and the Penn Treebank's copyright notice.
_MARKUP = ("#", "<", "*x*")
_SGML = re.compile(r"\s*+(?:<[^<>]*+>\s*+)*+")
NESTING = re.compile(r"\(\s*+[^\s()]*+\s*+\(")

# No constituent is empty, or has a label and nothing else, so "(-LRB- ()" and "(NN t(est))" can
# only hold words. Only ASCII white space separates: a no-break space is part of its word.
_TOKEN = re.compile(
    r"(?P<text>(?<=\s)\((?=\))|(?:[^\s()]++|\([^\s()]++\))++)"
    # To save time, an opening bracket takes a plain label with it, and a word and its end too.
    r"|(?P<open>\()(?:(?P<label>[^\s()]++) (?:(?P<word>[^\s()]++)\)|(?=\([^)])))?|\)",
    re.ASCII,
)
_LEAF = re.compile(r"\(([^\s()\\]++) ([^\s()\\]++)\)", re.ASCII)
_BETWEEN_LEAVES = re.compile(r"(\)*+) ?((?:\([^\s()\\]++ )*+)", re.ASCII)
_ESCAPES = {"(": "-LRB-", ")": "-RRB-", " ": "-SPC-"}
_UNESCAPES = {code: sign for sign, code in _ESCAPES.items()}
_UNESCAPES |= {"-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_ESCAPE_TABLE = str.maketrans(_ESCAPES)
_CODE = re.compile("|".join(_UNESCAPES))
_OPTIONAL_CODE = re.compile("-[LR][SC]B-")


def is_between_trees(line: str) -> bool:
    text = line.lstrip()
    # A tree may share its line with SGML tags.
    return not text or (text.startswith(_MARKUP) and not (text[0] == "<" and NESTING.search(text)))


def skip_sgml(line: str, start: int = 0) -> int:
    tags = _SGML.match(line, start)
    return tags.end() if tags else start


def _unescape(word: str) -> str:
    return _CODE.sub(lambda code: _UNESCAPES[code[0]], word)


def _bare(label: str) -> str:
    """Indices go with the traces that they point to."""
    return _COINDEX.sub("", label) if label[-1:].isdigit() else label


@lru_cache(maxsize=2**14)
def _between_leaves(text: str) -> tuple[int, tuple[str, ...]] | None:
    """How many brackets close, and the labels of those that open, if nothing is odd."""
    if match := _BETWEEN_LEAVES.fullmatch(text):
        return len(match[1]), tuple(map(_bare, match[2][1:-1].split(" (") if match[2] else ()))
    return None


def _without_backslashes(line: str, depth: int) -> str:
    r"""NLTK's ``\(`` and ``\)``. The second may also end the word ``\``: the balance tells."""
    line = line.replace("\\(", "-LRB-")
    left_open = depth + line.count("(") - line.count(")")
    if depth == left_open == 0:
        return line
    # In a tree of many lines, it may be only the tag that tells.
    return re.sub(r"\\\)(?=\S)" if left_open < 0 else r"(?<=-RRB- )\\\)", "-RRB-", line)


@dataclass(slots=True)
class _Node:
    """A bracket that is still open."""

    start: int
    slot: int
    text: list[str]
    """The label and then, in a preterminal, the word, in several parts if it has spaces."""
    has_children: bool = False


class _Tree:
    """One tree as far as it has been read."""

    def __init__(self, origin: Origin, lenient: bool) -> None:
        self.origin = origin
        self.lenient = lenient
        # A longer sentence needs more brackets.
        self.scale = word_limit(lenient) // MAX_WORDS
        self.open_nodes: list[_Node] = []
        self.words: list[str] = []
        self.tags: list[str] = []
        self.traces = 0
        # A slot is taken when a bracket opens, which puts parents before their children.
        self.slots: list[Bracket | None] = []

    def take_line(self, line: str) -> bool:
        """Read a whole tree in its commonest layout, thrice as fast. If it is odd, do nothing."""
        if line.count("(") > MAX_WORDS or TRACE in line:
            return False
        parts, slots, stack = _LEAF.split(line), list[Bracket | None](), list[Any]()
        for place, between in enumerate(map(_between_leaves, parts[::3])):
            if between is None:
                return False
            closings, labels = between
            # Only the line's end may close the outermost bracket.
            if place and closings >= len(stack) + (3 * place == len(parts) - 1):
                return False
            for _ in range(closings if place else 0):
                slot, start, label = stack.pop()
                slots[slot] = shared_bracket(start, place, label)
            for label in labels:
                stack.append((len(slots), place, label))
                slots.append(None)
        if stack or not slots or not line.startswith("("):
            return False
        self.tags, self.words, self.slots = parts[1::3], parts[2::3], slots
        return True

    def unclosed(self, where: str) -> InputError:
        message = f"unbalanced brackets: the tree that starts here is still open {where}"
        return InputError(message, *self.origin)

    def open(self, line: int, label: str | None, word: str | None) -> None:
        """With a ``word``, the bracket closes again."""
        if self.open_nodes:
            parent = self.open_nodes[-1]
            if len(parent.text) > 1:
                raise self._loose_word(parent.text[1], line)
            if not parent.text and len(self.open_nodes) > 1:
                raise self.unclosed(f"at line {line}, where a bracket has no label")
            parent.has_children = True
        self.slots.append(None)
        if len(self.open_nodes) >= MAX_DEPTH * self.scale:
            raise self._past_limit(f"is more than {MAX_DEPTH * self.scale:,} brackets deep")
        if len(self.slots) > MAX_BRACKETS * self.scale:
            raise self._past_limit(f"has more than {MAX_BRACKETS * self.scale:,} brackets")
        if label and word:
            self._add_word(label, word)
        else:
            self.open_nodes.append(
                _Node(len(self.words), len(self.slots) - 1, [label] if label else [])
            )

    def add_text(self, text: str, line: int) -> None:
        node = self.open_nodes[-1]
        if node.has_children:
            raise self._loose_word(text, line)
        node.text.append(text)
        if len(node.text) > MAX_WORDS:
            raise self.unclosed(f"at line {line}, after {MAX_WORDS:,} words with no bracket")

    def lacks_word(self) -> bool:
        return len(self.open_nodes[-1].text) == 1 and not self.open_nodes[-1].has_children

    def close(self, line: int) -> None:
        node = self.open_nodes.pop()
        label, *parts = node.text or [""]
        if node.has_children:
            if node.start < len(self.words):
                self.slots[node.slot] = shared_bracket(node.start, len(self.words), _bare(label))
        elif not parts:
            raise InputError("expected (TAG word), found an empty bracket", self.origin.path, line)
        else:
            self._add_word(label, " ".join(parts))

    def _add_word(self, tag: str, word: str) -> None:
        if tag == TRACE:
            self.traces += 1
        else:
            self.tags.append(tag)
            self.words.append(word)
            if len(self.words) > MAX_WORDS * self.scale:
                raise too_long(self.origin, self.lenient, _UNBALANCED)

    def sentence(self, comments: list[str]) -> Sentence:
        if not self.words:
            raise InputError("this tree has no words, only traces", *self.origin)
        roots = {shared_bracket(0, len(self.words), label) for label in _ROOTS}
        text = " ".join(self.words)
        return Sentence(
            words=shared([*map(_unescape, self.words)] if _CODE.search(text) else self.words),
            tree_words=tuple(self.words) if _OPTIONAL_CODE.search(text) else None,
            xpos=None if {*self.tags} == {BLANK} else shared(self.tags),
            brackets=tuple(dropwhile(roots.__contains__, filter(None, self.slots))),
            comments=marks_among(comments),
            origin=self.origin,
        )

    def _past_limit(self, problem: str) -> InputError:
        return InputError(f"this tree {problem}, which is the limit{_UNBALANCED}", *self.origin)

    def _loose_word(self, word: str, line: int) -> InputError:
        message = f"expected (TAG word), found {word!r} beside a bracket; is a bracket missing?"
        return InputError(message, self.origin.path, line)


def read_sentences(lines: Iterable[Line], path: str, lenient: bool = False) -> Iterator[Sentence]:
    """Traces go, with the constituents that held nothing else. Function tags stay."""
    tree, id_line, comments = None, 0, []
    traces = 0
    for number, line in lines:
        if tree is None and is_between_trees(line):
            if SENTENCE_START.match(line.lstrip()):
                id_line = number
            comments.append(line.strip())
            continue
        # Caught here, a missing bracket cannot be cancelled by a spare one in a later tree.
        if tree and len(tree.slots) > 1 and line.startswith(_ROOT_STARTS):
            raise tree.unclosed(f"at line {number}, where the next one starts")
        id_line = 0
        if tree is None and (whole := _Tree(Origin(path, number), lenient)).take_line(line):
            yield whole.sentence(comments)
            comments = []
            continue
        if "\\" in line:
            line = _without_backslashes(line, len(tree.open_nodes) if tree else 0)
        for token in _TOKEN.finditer(line, 0 if tree else skip_sgml(line)):
            text, opens, label, word = token.groups()
            if opens:
                tree = tree or _Tree(Origin(path, number), lenient)
                tree.open(number, label, word)
            elif tree is None:
                if skip_sgml(line, token.start()) == len(line):
                    break
                message = f"found {token[0][:40]!r} outside any tree{_UNBALANCED}"
                raise InputError(message, path, number)
            elif text or (tree.lacks_word() and line.startswith(" ))", token.start() - 1)):
                tree.add_text(token[0], number)
            else:
                tree.close(number)
            if not tree.open_nodes:
                yield tree.sentence(comments)
                traces += tree.traces
                tree, comments = None, []
    if tree:
        raise tree.unclosed("at the end of the file")
    if id_line:
        raise no_words_after(Origin(path, id_line))
    if traces:
        logger.warning(
            "%s: left out traces (%s), with the indices that bind them", path, f"{traces:,}"
        )


def add_brackets(sentences: Sequence[Sentence], trees: Sequence[Sentence]) -> list[Sentence]:
    """Give each sentence the brackets of the tree in the same place, which must have its words."""
    check_same_words(sentences, trees, spelling=unescaped_spelling)
    return [
        replace(
            sentence,
            xpos=sentence.xpos or tree.xpos,
            brackets=tree.brackets,
            tree_words=tree.tree_words,
            comments=sentence.comments + tree.comments,
        )
        for sentence, tree in zip(sentences, trees, strict=True)
    ]


def unescaped_spelling(word: str) -> str:
    """A word or a tag as it is compared with its copy in a tree."""
    # Files converted from a treebank keep some of its escapes, or none.
    return "".join(_unescape(word).split()).replace("\\/", "/").replace("\\*", "*")


def format_sentences(sentences: Iterable[Sentence], losses: Counter[str]) -> Iterator[str]:
    for sentence in with_needed_marks(sentences, losses, "brackets"):
        yield "\n".join([*sentence.comments, format_tree(sentence, "TOP"), ""])


def format_tree(sentence: Sentence, root: str) -> str:
    """One line, with no break, whose outermost bracket has the label ``root``."""
    length = len(sentence)
    openings: list[list[str]] = [[] for _ in sentence.words]
    closings = [0] * length
    for start, end, label in sorted(sentence.brackets or (), key=lambda span: -span[1]):
        openings[start].append(f"({label.translate(_ESCAPE_TABLE)}")
        closings[end - 1] += 1
    tags = cells_of(sentence.xpos or sentence.upos, length)
    # EVALB drops a sentence whose words are spelt in another way than gold's.
    words = sentence.tree_words or ()
    if tuple(map(_unescape, words)) != sentence.words:
        words = sentence.words
    parts = [f"({root}"]
    for opened, tag, word, closed in zip(openings, tags, words, closings, strict=True):
        leaf = f"({tag.translate(_ESCAPE_TABLE)} {word.translate(_ESCAPE_TABLE)})"
        parts += [*opened, leaf + ")" * closed]
    return " ".join(parts) + ")"
