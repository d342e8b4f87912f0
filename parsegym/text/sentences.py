"""From tokens to sentences."""

from collections.abc import Iterable, Iterator
from itertools import islice

from parsegym.data.formats.blocks import BLANK
from parsegym.data.limits import MAX_WORDS
from parsegym.data.sentence import Origin, Sentence
from parsegym.errors import InputError
from parsegym.text.conventions import Conventions
from parsegym.text.marks import end_key, is_abbreviation, is_end, mark_of, straight
from parsegym.text.spelling import respell
from parsegym.text.tokens import Scanner, Token

NO_SPACE = "SpaceAfter=No"


def split_sentences(tokens: Iterable[Token], conventions: Conventions) -> Iterator[list[Token]]:
    """Group a paragraph's tokens. A group that passes the limit is handed on at once."""
    sentence: list[Token] = []
    last = -1  # The place of the last token that does not close something.
    for token in tokens:
        if len(sentence) > MAX_WORDS or (
            last >= 0 and not token.closes and _ends(sentence, last, token.form, conventions)
        ):
            yield sentence
            sentence, last = [], -1
        elif token.form in (",", ";") and _has_loose_stop(sentence):
            # The sentence goes on, so this was an abbreviation that the corpus lacks.
            stop = sentence.pop()
            sentence[-1] = stop._replace(form=sentence[-1].form + ".")
        last = last if token.closes else len(sentence)
        sentence.append(token)
    if sentence:
        yield sentence


def _ends(sentence: list[Token], last: int, following: str, conventions: Conventions) -> bool:
    mark, first = mark_of(sentence[last].form), sentence[0].form
    # A mark needs a word before it, and "1." is the number of an item.
    if not mark or not last or (last == 1 and mark == "." and first.isdigit()):
        return False
    next_mark = None if is_abbreviation(following) else mark_of(following)
    # Only scripts with marks of their own do without a space.
    needs_space = next_mark or (mark.isascii() and following[0].isascii())
    if (needs_space and not sentence[-1].space_after) or next_mark in (mark, "…"):
        return False
    closed = last < len(sentence) - 1
    if is_abbreviation(mark):
        if straight(following).partition("'")[0] in conventions.starters:
            return True
    elif first.islower() and following.islower() and not closed:
        # Whoever starts one sentence without a capital starts the next so too.
        following = "A"
    return is_end(end_key(straight(mark), closed, following), conventions.ends)


def _has_loose_stop(sentence: list[Token]) -> bool:
    if len(sentence) < 2 or sentence[-1].form != "." or sentence[-1].space_after:
        return False
    return sentence[-2].form.isalpha() and not sentence[-2].space_after


def make_sentence(source: Iterable[Token], path: str, scanner: Scanner | None) -> Sentence:
    """Without a scanner, the tokens are the words."""
    tokens = list(islice(source, MAX_WORDS + 1))
    origin = Origin(path, tokens[0].line)
    text = "".join(token.form + " " * token.space_after for token in tokens).rstrip()
    words: list[str] = []
    misc: list[str] = []
    rows = []
    for token in _with_final_stop(tokens, scanner.conventions) if scanner else tokens:
        parts, is_multiword = [token.form], False
        if scanner:
            parts, is_multiword = scanner.words(token.form)
            parts = [respell(part, token.closes, scanner.conventions) for part in parts]
        spacing = BLANK if token.space_after else NO_SPACE
        if is_multiword:
            span = f"{len(words) + 1}-{len(words) + len(parts)}"
            rows.append((len(words), "\t".join([span, token.form, *[BLANK] * 7, spacing])))
        misc += [BLANK] * len(parts) if is_multiword else [NO_SPACE] * (len(parts) - 1) + [spacing]
        words += parts
    if len(words) > MAX_WORDS:
        raise InputError(
            f"the sentence that starts here has over {MAX_WORDS:,} words; "
            "end sentences with full stops or blank lines, or give one a line",
            *origin,
        )
    return Sentence(
        words=tuple(words),
        misc=tuple(misc) if NO_SPACE in misc else None,
        comments=(f"# text = {text}",),
        extra_rows=tuple(rows),
        origin=origin,
    )


def _with_final_stop(tokens: list[Token], conventions: Conventions) -> list[Token]:
    last = max((place for place, token in enumerate(tokens) if not token.closes), default=0)
    token = tokens[last]
    if conventions.final_stop == "kept" or not is_abbreviation(token.form):
        return tokens
    word = token.form[:-1] if conventions.final_stop == "split" else token.form
    pair = [token._replace(form=word, space_after=False), token._replace(form=".")]
    return [*tokens[:last], *pair, *tokens[last + 1 :]]
