"""Learning ``LemmaTables``, from a corpus and from word lists."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

from parsegym.data.columns import LEMMAS, other_tag_column
from parsegym.data.contacts import has_contact, public_label
from parsegym.data.lemma_lists import Entry, lemma_hash, pack_hashes, unpack_hashes
from parsegym.data.lemmas import CURLY, STRAIGHT, is_learnable, straight, with_word_scripts_marked
from parsegym.data.lemmatiser import Lemmatiser
from parsegym.data.schema import Schema
from parsegym.data.sentence import BLANK, Sentence, cells_in

Tables = dict[str, Any]
"""Fields of ``LemmaTables``."""
# A tag goes with a list's tag only if the list has this share of its lemmas there.
_LEAST_COVERAGE = 1 / 3


def learn_from_corpus(schema: Schema, sentences: Sequence[Sentence]) -> Tables:
    """The schema's tables with what ``sentences`` add. Where the two differ, the sentences win."""
    names = "words", schema.tag_column, other_tag_column(schema.tag_column), LEMMAS
    columns: list[Iterable[Any]] = [chain.from_iterable(s.words for s in sentences)]
    columns += (chain.from_iterable(cells_in(sentences, name)) for name in names[1:])
    lemmatiser, written = schema.lemmatiser, []
    words: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    changes: dict[str, Counter[str]] = defaultdict(Counter)
    for (form, tag, other, lemma), count in Counter(zip(*columns, strict=True)).items():
        if not (tag and lemma and _may_keep(form, lemma)):
            continue
        written.append(lemma)
        form, lemma, tag = straight(form), straight(lemma), public_label(tag)
        words[tag][form]["" if lemma == form else lemma] += count
        has_same_ending = lemma.lower() == form.lower()
        script = 0 if has_same_ending else lemmatiser.scripts.choices(form).get(lemma, 0)
        has_other = other and names[2] in schema.columns
        keys = ["", tag, f"{tag}\t{public_label(other)}"] if has_other else ["", tag]
        for change in ("", *lemmatiser.changes(form, lemma, script)):
            changes[change].update(keys)
    old = lemmatiser.tables
    entries = {
        tag: {form: _entry(own[form], old.words.get(tag, {}).get(form)) for form in sorted(own)}
        for tag, own in words.items()
    }
    # The greater of two counts, so that a second run on the same corpus changes nothing.
    counts = {key: dict(own | Counter(old.changes.get(key, {}))) for key, own in changes.items()}
    return {
        **schema.lemma_tables,
        "words": _merged(old.words, entries),
        "vocabulary": [],
        "changes": {**old.changes, **counts},
        "apostrophe": _apostrophe(written, old.apostrophe),
    }


def learn_from_list(schema: Schema, entries: Iterable[Entry]) -> Tables:
    """The schema's tables with a filter of the list's lemmas, and the forms that it leaves open."""
    lemmatiser, old = schema.lemmatiser, schema.lemmatiser.tables
    readings: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for form, tag, lemma in entries:
        if _may_keep(form, lemma):
            readings[public_label(tag), straight(form)][straight(lemma)] = None
    lemmas: dict[str, set[str]] = defaultdict(set)
    for (tag, _), own in readings.items():
        lemmas[tag].update(own)
    list_tags = {**old.list_tags, **_list_tags(lemmatiser, schema.tags, lemmas)}
    used = {*list_tags.values()}
    hashes = {lemma_hash(tag, lemma) for tag in used & {*lemmas} for lemma in lemmas[tag]}
    exceptions: dict[str, dict[str, str]] = defaultdict(dict)
    for (tag, form), own in readings.items():
        if tag not in used or {*own} == {form}:
            continue
        if len(own) > 1 or lemmas[tag].intersection(lemmatiser.scripts.choices(form)) != {*own}:
            exceptions[tag][form] = "\t".join(own)
    return {
        **schema.lemma_tables,
        "list_tags": list_tags,
        "list_filter": pack_hashes(hashes | unpack_hashes(old.list_filter)),
        "exceptions": _merged(old.exceptions, exceptions),
    }


def is_reversed(schema: Schema, entries: Iterable[Entry]) -> bool:
    """Whether the corpus shows that a list has its lemmas first, and its forms last."""
    words = schema.lemmatiser.tables.words.values()
    seen = {pair for forms in words for pair in forms.items() if isinstance(pair[1], str)}
    pairs = {(form, lemma) for form, _, lemma in entries}
    return len(seen & {pair[::-1] for pair in pairs}) > len(seen & pairs)


def with_first_lemma_tables(schema: Mapping[str, Any], words: Sequence[str]) -> dict[str, Any]:
    """A stored schema of format 3, with what the ``words`` of its lexicon say about lemmas."""
    if LEMMAS not in (columns := schema.get("columns", {})):
        return dict(schema)
    vocabulary = [word for word in words if not has_contact(word)]
    tables = {"vocabulary": vocabulary, "apostrophe": _apostrophe(vocabulary, STRAIGHT)}
    scripts = with_word_scripts_marked(columns[LEMMAS], vocabulary)
    return {**schema, "columns": {**columns, LEMMAS: scripts}, "lemma_tables": tables}


def _may_keep(form: str, lemma: str) -> bool:
    return lemma != BLANK and is_learnable(form, lemma) and not has_contact(lemma)


def _entry(counts: Mapping[str, int], old: Any) -> str | Mapping[str, int]:
    """A further corpus that has only some of a form's lemmas does not rule out the others."""
    if isinstance(old, Mapping) and counts.keys() <= old.keys():
        return old
    return next(iter(counts)) if len(counts) == 1 else dict(counts)


def _merged(
    old: Mapping[str, Mapping[str, Any]], new: Mapping[str, Mapping[str, Any]]
) -> dict[str, dict[str, Any]]:
    return {tag: {**old.get(tag, {}), **new.get(tag, {})} for tag in sorted({*old, *new})}


def _apostrophe(lemmas: Iterable[str], default: str) -> str:
    """The one that they have more often."""
    return max((default, STRAIGHT, CURLY), key="".join(lemmas).count)


def _list_tags(
    lemmatiser: Lemmatiser, tags: Collection[str], listed: Mapping[str, set[str]]
) -> dict[str, str]:
    """For each tag, the list's tag of that name, or else the one that has most of its lemmas.

    So a list with universal tags also serves a model of a treebank's own tags.
    """
    found = {tag: tag for tag in tags if tag in listed}
    foreign = {name: lemmas for name, lemmas in listed.items() if name not in tags}
    for tag, own in lemmatiser.corpus_lemmas.items():
        shared = {name: len(own & lemmas) for name, lemmas in foreign.items()}
        if tag not in found and max(shared.values(), default=0) >= _LEAST_COVERAGE * len(own):
            found[tag] = max(shared, key=shared.__getitem__)
    return found
