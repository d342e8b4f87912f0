"""How much input is taken. Past these, a file is refused before it can use up time or memory."""

MAX_WORDS = 2_000
"""In one sentence. Work and memory grow with the square of this."""
