"""How much input is taken. Past these, a file is refused before it can use up time or memory."""

MAX_WORDS = 2_000
"""In one sentence. Work and memory grow with the square of this."""

MAX_UNPARSED_WORDS = 100_000
"""In one sentence that ``parse`` only passes on. This stops a file with no blank lines."""

MAX_LINE = 10_000_000
"""Characters in one line, which in raw text may be a whole document."""

MAX_GAP_LINES = 100_000
"""Lines in a row that hold no word: blank lines, comments and markup."""

MAX_GAP_CHARACTERS = 1_000_000
"""Characters in such a run of lines."""

MAX_DEPTH = 5_000
"""Brackets open at once. The longest sentence may branch to one side all the way."""

MAX_BRACKETS = 50_000
"""In one tree, those of words and traces included."""

MAX_MISALIGNED = 500
"""Words of one side in a stretch whose multiword tokens all overlap the other side's.

Aligning them takes time with the square of this. In real text a stretch has a handful.
"""

MAX_DRAWN = 5_000
"""Arcs, edges or brackets in one sentence's picture. Layout takes time with the square of this."""

MAX_EXPANSION = 100
"""How many times its size packed data may unpack to. Treebanks and vectors reach 3 to 20."""

FREE_EXPANSION = 16_000_000
"""Bytes that any packed file may unpack to, since a small one can be very regular."""
