"""A sentence's tokens as CoNLL-U has them: forms as typed, the spaces in MISC, and comments."""

from itertools import accumulate, pairwise

import regex

from parsegym.data.limits import MAX_WORDS
from parsegym.data.sentence import BLANK, Origin, Sentence
from parsegym.text.conventions import Conventions
from parsegym.text.marks import is_abbreviation
from parsegym.text.spelling import respell
from parsegym.text.tokens import Token
from parsegym.text.typed import Places

NO_SPACE = "SpaceAfter=No"
_ESCAPES = {" ": r"\s", "\t": r"\t", "\r": r"\r", "\n": r"\n"}
# UD names four escapes, but its validator lets no white space of any kind end a column.
_WHITE = regex.compile(r"[\s\x1c-\x1f]")


def make_sentence(
    tokens: list[Token], name: str, path: str, conventions: Conventions | None
) -> Sentence:
    """Without conventions, the tokens are the words."""
    text = ""
    words: list[str] = []
    spelt: list[str] = []
    misc: list[str] = []
    offsets: list[tuple[int, int]] = []
    rows = []
    for token in _with_final_stop(tokens, conventions) if conventions else tokens:
        is_bare = len(token.words) == 1 and token.words[0].isalpha() and not token.is_multiword
        if is_bare and token.space == " " and not token.before:
            # Most tokens are one word with one space after it, and need none of the work below.
            text += token.typed + " "
            words.append(token.typed)
            misc.append(BLANK)
            offsets.append((token.offset, token.offset + len(token.typed)))
            if conventions:
                spelt.append(conventions.spellings.get(token.words[0], token.words[0]))
            continue
        parts, spans = _typed_words(token, conventions)
        offsets += ((token.offset + start, token.offset + end) for start, end in spans)
        # Something invisible may lie between two words of a token.
        spaces = [
            *(token.typed[left[1] : right[0]] for left, right in pairwise(spans)),
            token.space,
        ]
        cells, shown = [*map(_space_after, spaces)], token.typed
        # UD lets no multiword token hold a space, as "10 000's" may.
        if token.is_multiword and len(token.typed.split()) == 1:
            span = f"{len(words) + 1}-{len(words) + len(parts)}"
            cell = _with_space_before(cells[-1], token.before)
            rows.append((len(words), "\t".join([span, token.typed, *[BLANK] * 7, cell])))
            cells = [BLANK] * len(parts)
        else:
            cells[0] = _with_space_before(cells[0], token.before)
            if any(spaces[:-1]):
                shown = "".join(
                    x + " " * bool(y) for x, y in zip(parts, spaces, strict=True)
                ).rstrip()
        text += shown + " " * bool(token.space)
        words += parts
        misc += cells
        if conventions:
            spelt += [respell(word, token.closes, conventions) for word in token.words]
    comments = (f"# sent_id = {name}", f"# text = {text.rstrip()}")
    return Sentence(
        words=tuple(words),
        id=name,
        misc=tuple(misc) if misc.count(BLANK) < len(misc) else None,
        comments=("# newpar", *comments) if tokens[0].starts_paragraph else comments,
        extra_rows=tuple(rows),
        origin=Origin(path, tokens[0].line),
        spelt=tuple(spelt) if spelt and spelt != words else None,
        text="".join(token.typed + token.space for token in tokens[:-1]) + tokens[-1].typed,
        offsets=tuple(offsets),
    )


def _typed_words(
    token: Token, conventions: Conventions | None
) -> tuple[list[str], list[tuple[int, int]]]:
    """Its words, and their places in it."""
    whole = 0, len(token.typed)
    if len(token.words) == 1 or conventions is None:
        return [token.typed], [whole]
    # The words of "du" were never typed.
    if "".join(token.words) != token.form:
        return token.words, [whole] * len(token.words)
    if token.typed == token.form:
        return token.words, [*pairwise(accumulate(map(len, token.words), initial=0))]
    places = Places(token.typed, conventions)
    spans = [places.take(word) for word in token.words]
    return [
        token.typed[a:b] or word for (a, b), word in zip(spans, token.words, strict=True)
    ], spans


def _escaped(space: str) -> str:
    return _WHITE.sub(lambda white: _ESCAPES.get(white[0], f"\\u{ord(white[0]):04X}"), space)


def _space_after(space: str) -> str:
    return BLANK if space == " " else f"SpacesAfter={_escaped(space)}" if space else NO_SPACE


def _with_space_before(cell: str, space: str) -> str:
    return f"{cell}|SpacesBefore={_escaped(space)}".removeprefix("_|") if space else cell


def _with_final_stop(tokens: list[Token], conventions: Conventions) -> list[Token]:
    """Give a sentence that ends in an abbreviation a full stop, if the corpus does."""
    last = max((place for place, token in enumerate(tokens) if not token.closes), default=0)
    token, style = tokens[last], conventions.final_stop
    if not is_abbreviation(token.form) or len(token.words) > 1 or token.typed[-1] != ".":
        return tokens
    if len(token.form) == 2 and token.form.isupper():
        style = "split"  # No name ends in an initial: this is "plan B."
    if style == "kept" or sum(len(each.words) for each in tokens) == MAX_WORDS:
        return tokens
    # One stop was typed, so it is only the network that sees two.
    form = token.form if style == "doubled" else token.form[:-1]
    word = Token(form, token.typed[:-1], token.line, token.start, [form], before=token.before)
    stop = Token(".", ".", token.line, token.start + len(word.typed), ["."], space=token.space)
    word.offset, stop.offset = token.offset, token.offset + len(word.typed)
    return [*tokens[:last], word, stop, *tokens[last + 1 :]]
