"""Propositions, read off a Universal Dependencies tree and any DM or enhanced graph beside it.

The core knows no label set, so the rules live here. ``extraction.py`` has the steps in order.
"""

from parsegym.propositions.extraction import find_propositions

__all__ = ["find_propositions"]
