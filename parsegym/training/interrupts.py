"""Holding back Ctrl-C and SIGTERM until the run is saved."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import NoReturn


@dataclass
class Interrupts:
    received: int = 0
    """The signal's number, or 0."""

    def note(self, number: int, _: object) -> None:
        # Someone who presses Ctrl-C twice will not wait.
        if self.received == number == signal.SIGINT:
            raise KeyboardInterrupt
        self.received = number

    def obey(self) -> NoReturn:
        """End as the signal would have. A process that got none ends with the rest of its team."""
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
