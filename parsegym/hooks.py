"""Functions that a low layer calls and a high one provides. ``parsegym/__init__.py`` sets them."""

from collections.abc import Callable
from typing import Any

load_encodings: Callable[[Any, Any], Any]
"""From a model's name or folder and a ``Corpus``, the ``Features`` of the option ``encodings``."""
