"""A sentence's tokens as CoNLL-U has them: forms as typed, the spaces in MISC, and comments."""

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
    text = "".join(token.typed + " " * bool(token.space) for token in tokens).rstrip()
    words: list[str] = []
    spelt: list[str] = []
    misc: list[str] = []
    rows = []
    for token in _with_final_stop(tokens, conventions) if conventions else tokens:
        parts = _typed_words(token, conventions) if conventions else [token.typed]
        cells = [NO_SPACE] * (len(parts) - 1) + [_space_after(token.space)]
        # UD lets no multiword token hold a space, as "10 000's" may.
        if token.is_multiword and len(token.typed.split()) == 1:
            span = f"{len(words) + 1}-{len(words) + len(parts)}"
            cell = _with_space_before(cells[-1], token.before)
            rows.append((len(words), "\t".join([span, token.typed, *[BLANK] * 7, cell])))
            cells = [BLANK] * len(parts)
        else:
            cells[0] = _with_space_before(cells[0], token.before)
        words += parts
        misc += cells
        if conventions:
            spelt += [respell(word, token.closes, conventions) for word in token.words]
    comments = (f"# sent_id = {name}", f"# text = {text}")
    return Sentence(
        words=tuple(words),
        id=name,
        misc=tuple(misc) if misc.count(BLANK) < len(misc) else None,
        comments=("# newpar", *comments) if tokens[0].starts_paragraph else comments,
        extra_rows=tuple(rows),
        origin=Origin(path, tokens[0].line),
        spelt=tuple(spelt) if spelt and spelt != words else None,
    )


def _typed_words(token: Token, conventions: Conventions) -> list[str]:
    if len(token.words) == 1:
        return [token.typed]
    # The words of "du" were never typed.
    if token.typed == token.form or "".join(token.words) != token.form:
        return token.words
    places = Places(token.typed, conventions)
    spans = [places.take(word) for word in token.words]
    return [token.typed[a:b] or word for (a, b), word in zip(spans, token.words, strict=True)]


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
    return [*tokens[:last], word, stop, *tokens[last + 1 :]]
