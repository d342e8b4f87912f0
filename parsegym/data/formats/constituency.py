"""Brackets in CoNLL-U: a ``# constituency =`` comment, as Stanza writes it."""

import re
from dataclasses import replace
from itertools import islice

from parsegym.data.formats import ptb
from parsegym.data.formats.blocks import Block
from parsegym.data.sentence import BLANK, Sentence, word_difference
from parsegym.errors import InputError

# Without the bracket, the comment is about something else, such as a speaker's seat.
_COMMENT = re.compile(r"#\s*constituency\s*=\s*+(?=\()")


def with_brackets(sentence: Sentence, block: Block) -> Sentence:
    """``sentence`` with the brackets of its block's comment, which it then no longer has."""
    if not any(map(_COMMENT.match, sentence.comments)):
        return sentence
    sentence = replace(sentence, comments=other_comments(sentence))
    lines = [
        (number, comment[found.end() :])
        for number, comment in zip(block.comment_lines, block.comments, strict=True)
        if (found := _COMMENT.match(comment))
    ]
    with block.annotation():
        tree, *others = islice(ptb.read_sentences(lines, block.origin.path, block.lenient), 2)
        if others:
            raise InputError("this sentence has a constituency tree already", *others[0].origin)
        if difference := word_difference(sentence, tree, ptb.unescaped_spelling):
            raise InputError(
                f"this tree has other words: {difference} in the rows below", *tree.origin
            )
        xpos = sentence.xpos or (None if _shows_upos(tree, sentence) else tree.xpos)
        return replace(sentence, xpos=xpos, brackets=tree.brackets, tree_words=tree.tree_words)
    return sentence


def _shows_upos(tree: Sentence, sentence: Sentence) -> bool:
    """Whether the tree's tags are only the sentence's UPOS, as where there is no XPOS."""
    pairs = zip(tree.xpos or (), sentence.upos or (), strict=False)
    spelling = ptb.unescaped_spelling
    return bool(sentence.upos) and all(a == BLANK or spelling(a) == spelling(b) for a, b in pairs)


def other_comments(sentence: Sentence) -> tuple[str, ...]:
    return tuple(comment for comment in sentence.comments if not _COMMENT.match(comment))


def format_comment(sentence: Sentence) -> str:
    tags = sentence.xpos or sentence.upos
    if tags and ptb.TRACE in tags:  # such a word would be dropped from the tree as it is read
        sentence = replace(sentence, xpos=tuple(BLANK if x == ptb.TRACE else x for x in tags))
    return f"# constituency = {ptb.format_tree(sentence, 'ROOT')}"
