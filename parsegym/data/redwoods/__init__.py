"""Tags, trees, brackets and DM graphs, derived from the Redwoods treebank of HPSG analyses."""

from parsegym.data.redwoods.corpus import Conversion, convert_sections, source_files
from parsegym.data.redwoods.semantics import VERSION

SPLITS: dict[str, range] = {"train": range(20), "dev": range(20, 21), "test": range(21, 22)}
# Some of the release's remaining profiles hold sentences of SemEval's out-of-domain test set.
OTHER_SPLITS: dict[str, tuple[str, ...]] = {
    "train": (
        *(f"ws2{number:02d}" for number in (*range(1, 13), 14)),
        *("vm6", "vm13", "vm31", "ecoc", "ecos", "ecpa", "tg", "ps", "jhk", "jhu", "hike"),
        *("wlb03", "wnb03", "rtc000", "rtc001", "ntucle", "trec", "petet", "fracas"),
    ),
    "dev": ("ws213", "vm32", "ecpr", "cb"),
    "test": (),
}
"""The profiles of the domains other than WSJ."""

__all__ = ["OTHER_SPLITS", "SPLITS", "VERSION", "Conversion", "convert_sections", "source_files"]
