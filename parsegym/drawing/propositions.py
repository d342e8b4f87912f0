"""A sentence's propositions as a list for the page, one to a line."""

from collections.abc import Iterable

from parsegym.data.explanations import explain
from parsegym.data.proposition import Argument, Proposition
from parsegym.data.sentence import Sentence
from parsegym.drawing.hints import with_meaning
from parsegym.drawing.history import DOUBTFUL
from parsegym.drawing.svg import escape
from parsegym.errors import InputError


def format_propositions(sentence: Sentence) -> str:
    """The list's HTML, or nothing if the sentence has none or its labels are not UD's."""
    try:
        propositions = sentence.propositions()
    except InputError:
        return ""
    items = "\n".join(map(_item, propositions))
    return items and f'<ol class="pg-proposition" aria-label="Propositions">\n{items}\n</ol>'


def _item(proposition: Proposition) -> str:
    subject, relation, *others = proposition.row()
    texts = [subject, *others] if proposition.has_subject else others
    phrases = [*map(_argument, proposition.arguments, texts)]
    place = 1 if proposition.has_subject else 0
    words, lemma = _numbers(proposition.words), escape(proposition.lemma)
    phrases.insert(place, f'<b data-words="{words}" data-hint="{lemma}">{_phrase(relation)}</b>')
    return f'<li dir="auto">{" ".join([*phrases, *_remarks(proposition)])}</li>'


def _argument(argument: Argument, text: str) -> str:
    hint = escape(with_meaning(argument.role, explain(argument.role, "role")))
    return (
        f'<span data-words="{_numbers(argument.words)}" data-hint="{hint}">'
        f"<bdi>{_phrase(text)}</bdi>&nbsp;<small>{argument.role}</small></span>"
    )


def _remarks(proposition: Proposition) -> Iterable[str]:
    if proposition.negated:
        yield "<i>negated</i>"
    if not proposition.asserted:
        context = proposition.context and f": <bdi>{_phrase(proposition.context)} …</bdi>"
        yield f"<i>not given as a fact{context}</i>"
    if (confidence := proposition.confidence) is not None:
        kind = ' class="note"' if confidence < DOUBTFUL else ""
        yield f"<i{kind}>{confidence:.0%}</i>"


def _phrase(text: str) -> str:
    """Escaped, and without the line breaks of the text that it was cut from."""
    return escape(" ".join(text.split()))


def _numbers(words: Iterable[int]) -> str:
    return " ".join(map(str, words))
