"""A trained model goes on with graphs of its own scheme only: DM, or enhanced UD."""

import logging

from parsegym.data.schema import Schema
from parsegym.data.schemes import schemes_of_model, without_other_schemes
from parsegym.data.sentence import Sentence

_log = logging.getLogger(__name__)


def without_other_graphs(sentences: list[Sentence], start: Schema | None) -> list[Sentence]:
    """``sentences`` without graphs of another scheme than the starting model's, if there is one."""
    if start is None:
        return sentences
    kept, mismatches = without_other_schemes(sentences, {"graph": schemes_of_model(start)["graph"]})
    for _, found, wanted, count, path in mismatches:
        _log.warning(
            f"{path or 'corpus'}: the graphs of {count:,} sentences are left out, since they are "
            f"{found} and the model's are {wanted}. Their other layers are used."
        )
    return kept
