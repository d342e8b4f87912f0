"""Tags, trees, brackets and DM graphs, derived from the Redwoods treebank of HPSG analyses."""

from parsegym.data.redwoods.corpus import Conversion, convert_sections, source_files

SPLITS: dict[str, range] = {"train": range(20), "dev": range(20, 21), "test": range(21, 22)}
VERSION = 1
"""Raise it whenever the output changes, so that cached conversions are made afresh."""

__all__ = ["SPLITS", "VERSION", "Conversion", "convert_sections", "source_files"]
