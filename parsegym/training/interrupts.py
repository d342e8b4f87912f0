"""Holding back Ctrl-C and SIGTERM until the run is saved."""

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import NoReturn

_ECHO = 1.0


@dataclass
class Interrupts:
    received: int = 0
    """The signal's number, or 0."""
    first: float = math.inf
    """When the first came."""

    def note(self, number: int, _: object) -> None:
        # Someone who presses Ctrl-C again will not wait. But launchers pass one press on twice.
        if self.received == number == signal.SIGINT and time.monotonic() > self.first + _ECHO:
            raise KeyboardInterrupt
        self.received, self.first = number, min(self.first, time.monotonic())

    def obey(self) -> NoReturn:
        """End as the signal would have. A process that got none ends with the rest of its group."""
        if self.received == signal.SIGINT:
            raise KeyboardInterrupt
        raise SystemExit(128 + signal.SIGTERM)


@contextmanager
def held_interrupts() -> Iterator[Interrupts]:
    interrupts = Interrupts()
    with ExitStack() as stack:
        # Signals reach the main thread only.
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                stack.callback(signal.signal, number, signal.signal(number, interrupts.note))
        yield interrupts
