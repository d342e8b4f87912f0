"""From tokens to sentences."""

from collections.abc import Iterable, Iterator
from itertools import islice

from parsegym.data.formats.blocks import BLANK
from parsegym.data.limits import MAX_WORDS
from parsegym.data.sentence import Origin, Sentence
from parsegym.data.text.conventions import Conventions
from parsegym.data.text.marks import end_key, is_end, mark_of, straight
from parsegym.data.text.spelling import respell
from parsegym.data.text.tokens import Scanner, Token
from parsegym.errors import InputError

NO_SPACE = "SpaceAfter=No"


def is_abbreviation(form: str) -> bool:
    return form[-1] == "." and form[-2:-1].isalpha()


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
        elif _follows_unknown_abbreviation(sentence, token.form):
            stop = sentence.pop()
            sentence[-1] = stop._replace(form=sentence[-1].form + ".")
        last = last if token.closes else len(sentence)
        sentence.append(token)
    if sentence:
        yield sentence


def _ends(sentence: list[Token], last: int, following: str, conventions: Conventions) -> bool:
    form = sentence[last].form
    if is_abbreviation(form):
        first_word = straight(following).partition("'")[0]
        return last > 0 and sentence[-1].space_after and first_word in conventions.starters
    mark = mark_of(form)
    # A mark needs a word before it, and "1." is the number of an item.
    if not mark or not last or (last == 1 and mark == "." and sentence[0].form.isdigit()):
        return False
    if not sentence[-1].space_after and (mark_of(following) or (mark + following[0]).isascii()):
        return False
    if mark_of(following) == mark:
        return False
    return is_end(end_key(mark, last < len(sentence) - 1, following), conventions.ends)


def _follows_unknown_abbreviation(sentence: list[Token], following: str) -> bool:
    """A full stop after which the sentence goes on belongs to its word."""
    if len(sentence) < 2 or sentence[-1].form != "." or sentence[-2].space_after:
        return False
    goes_on = following in (",", ";", ":") or (sentence[-1].space_after and following[0].islower())
    return goes_on and sentence[-2].form.isalpha()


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
