"""Cutting a long input into windows of sentences, so that memory stays bounded."""

from collections.abc import Iterable, Iterator

from parsegym.data.sentence import Sentence

# Window sizes, in words.
_FIRST_WINDOW, _SMALL_WINDOW, _CPU_WINDOW, _GPU_WINDOW = 1_000, 6_000, 30_000, 300_000


def windows(
    sentences: Iterable[Sentence], is_on_cpu: bool, starts_small: bool = True
) -> Iterator[list[Sentence]]:
    """Consecutive lists of sentences. The parser sorts each by length, to batch it efficiently.

    With ``starts_small``, the first windows are small, so that the first results come soon and
    several cores can share a short input.
    """
    most, window, size, done = _CPU_WINDOW if is_on_cpu else _GPU_WINDOW, [], 0, 0
    for sentence in sentences:
        window.append(sentence)
        size += len(sentence)
        wanted = min(most, max(done // 5, _SMALL_WINDOW)) if done else _FIRST_WINDOW
        if size >= (wanted if starts_small else most):
            yield window
            window, size, done = [], 0, done + size
    if window:
        yield window
