"""What users' reward functions have said of parses, kept on disk so that none is asked twice."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from parsegym.data.sentence import Origin, Sentence

Value = float | list[float]
"""One number for the parse, or one for each word."""


class Judgements:
    """A file with a line of JSON for each judgement. It holds no text, only a digest of it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._update: int | None = None
        self._paid: set[str] = set()
        self._known: dict[tuple[str, str], tuple[Value, int | None]] = {}
        for line in path.read_bytes().splitlines() if path.exists() else ():
            with suppress(ValueError, TypeError):  # a kill may have cut the line short
                reward, key, value, update = json.loads(line)
                self._known[reward, key] = value, update

    @contextmanager
    def asking(self, update: int) -> Iterator[set[str]]:
        """Gather the keys of the parses that this update is the first to ask about.

        A resumed run repeats its last updates for free, and has to count the same parses again.
        """
        self._update, self._paid = update, set()
        yield self._paid
        self._update, self._paid = None, set()

    def get(self, reward: str, key: str) -> Value | None:
        value, update = self._known.get((reward, key), (None, -1))
        if update == self._update:
            self._paid.add(key)
        return value

    def put(self, reward: str, values: dict[str, Value]) -> None:
        """Store what ``reward`` has said, by ``key_of``."""
        self._known |= {(reward, key): (value, self._update) for key, value in values.items()}
        self._paid.update(values)
        with self.path.open("a", encoding="ascii") as file:
            file.writelines(f"\n{json.dumps([reward, *x, self._update])}" for x in values.items())


def key_of(parse: Sentence, source: Sentence) -> str:
    """A digest of all that a function is shown, but for where the sentence's file is."""
    shown = repr((parse, replace(source, origin=Origin())))
    return hashlib.blake2b(shown.encode(errors="backslashreplace"), digest_size=12).hexdigest()
