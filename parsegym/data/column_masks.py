"""A schema's ``ColumnRules`` as arrays, indexed by the numbers of tags and labels."""

from collections.abc import Callable, Sequence

import numpy as np

from parsegym.data.arrays import Flags
from parsegym.data.column_rules import ColumnRules
from parsegym.data.columns import FEATS, other_tag_column
from parsegym.data.schema import Schema
from parsegym.data.sentence import BLANK


class ColumnMasks:
    """For F values of FEATS. Row 0 stands for no tag or label, and forbids nothing."""

    tag_has_lemma: Flags
    """[1 + tags]"""
    label_has_lemma: Flags
    """[1 + labels]"""
    features_by_tag: Flags
    """[1 + values of the other tag column, F]: which features a word with that tag may have."""
    features_by_label: Flags
    """[1 + labels, F]: likewise, by the label of its arc."""
    features_of_head: Flags
    """[1 + labels, F]: which features the head of such an arc may have."""

    def __init__(self, schema: Schema) -> None:
        rules, labels = ColumnRules(**schema.column_rules), schema.syn_labels
        others = schema.columns.get(other_tag_column(schema.tag_column), ())
        feats = {value: {*value.split("|")} for value in schema.columns.get(FEATS, ())}

        # A further corpus may have brought features, and no such tags.
        untagged = {*feats}.difference(*rules.features_by_tag.values())

        def by_tag(tag: str) -> list[bool]:
            allowed = untagged.union(rules.features_by_tag.get(tag, feats))
            return [value in allowed for value in feats]

        def by_label(label: str) -> list[bool]:
            is_free = label not in rules.labels_without_features
            return [is_free or value == BLANK for value in feats]

        def of_head(label: str) -> list[bool]:
            return [*map({*rules.head_features.get(label, ())}.issubset, feats.values())]

        def table(keys: Sequence[str], row: Callable[[str], list[bool]]) -> Flags:
            return np.array([[True] * len(feats), *map(row, keys)], np.bool_)

        self.tag_has_lemma = np.array(
            [True, *(x not in rules.tags_without_lemma for x in schema.tags)]
        )
        self.label_has_lemma = np.array(
            [True, *(x not in rules.labels_without_lemma for x in labels)]
        )
        self.features_by_tag = table(others, by_tag)
        self.features_by_label = table(labels, by_label)
        self.features_of_head = table(labels, of_head)
