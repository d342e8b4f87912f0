"""What a run learns about lemmas and features by counting, before its first update."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from parsegym.data.collector import without_collection
from parsegym.data.column_rules import learn_column_rules
from parsegym.data.columns import LEMMAS
from parsegym.data.lemma_learning import (
    is_reversed,
    learn_from_corpus,
    learn_from_list,
)
from parsegym.data.lemma_lists import read_lemma_list
from parsegym.data.lexicon import is_too_small
from parsegym.data.schema import Schema
from parsegym.data.sentence import Sentence
from parsegym.errors import InputError
from parsegym.training.corpora import CorpusOptions

_log = logging.getLogger(__name__)


@without_collection()
def with_column_tables(
    schema: Schema, sentences: Sequence[Sentence], options: CorpusOptions
) -> Schema:
    """``schema`` with what the ``sentences`` and the lists of ``--lemmas`` add to its tables."""
    paths, encoding = options.files("lemmas")
    if paths and LEMMAS not in schema.columns:
        raise InputError(
            "this model learns no lemmas, and cannot use --lemmas: it needs tags and lemmas in its "
            "first corpus, and neither --no-columns nor --characters"
        )
    # Only a model of format 3, which has no tables yet, lists its vocabulary there.
    if not is_too_small(sentences, schema.lemma_tables.get("vocabulary", ())):
        schema = replace(schema, column_rules=learn_column_rules(schema, sentences))
        if LEMMAS in schema.columns:
            schema = replace(schema, lemma_tables=learn_from_corpus(schema, sentences))
    for path in paths:
        entries = read_lemma_list(path, encoding)
        if is_reversed(schema, entries):
            raise InputError("has its lemmas first: the columns must be form, tag and lemma", path)
        schema = replace(schema, lemma_tables=learn_from_list(schema, entries))
        tags = {entry.tag for entry in entries}
        unused = sorted(tags - {*schema.lemma_tables["list_tags"].values()})
        if len(unused) == len(tags):
            problem = f"none of its tags, such as {unused[0]!r}, matches a tag of the model"
            raise InputError(f"{problem}: are its columns form, tag and lemma?", path)
        if unused:
            _log.warning("%s: no tag of the model matches %s", path, " ".join(unused[:10]))
    return schema
