"""The only calls from a low layer to a high one. ``parsegym/__init__.py`` fills them in.

Each is a convenience that users expect of a low object: a sentence shows itself in a notebook and
lists its propositions, and an environment takes a model's name. Importing the function would make a
cycle, because drawing and propositions are built on sentences, and models on environments.
"""

from collections.abc import Callable
from typing import Any

draw_html: Callable[[Any], str]
"""A ``Sentence`` as an HTML fragment."""
draw_svg: Callable[[Any], str]
"""A ``Sentence`` as an SVG picture."""
find_propositions: Callable[[Any], Any]
"""The list of a ``Sentence``'s propositions."""
load_encodings: Callable[[Any, Any], Any]
"""From a model's name or folder and a ``Corpus``, the ``Features`` of the option ``encodings``."""
