"""Timing several programs side by side. They take short turns, as a machine's speed drifts."""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from statistics import median


def serve(speeds: Iterator[float]) -> None:
    """Take a turn to warm up, and then one for each line of input, and print its speed."""
    print(next(speeds), flush=True)
    for _, speed in zip(sys.stdin, speeds, strict=False):
        print(speed, flush=True)


def in_turns(programs: Sequence[tuple[Path, Sequence[object]]], rounds: int) -> list[float]:
    """The median speed of each program: a folder to import from, and a script that ``serve``s."""
    with ExitStack() as stack:
        servers = []
        for code, arguments in programs:
            paths = {"PYTHONPATH": os.pathsep.join([str(code), os.environ.get("PYTHONPATH", "")])}
            command = [sys.executable, *map(str, arguments)]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            servers.append(
                stack.enter_context(subprocess.Popen(command, env=os.environ | paths, **pipes))
            )
            servers[-1].stdout.readline()

        def turn(server: subprocess.Popen) -> float:
            print(file=server.stdin, flush=True)
            return float(server.stdout.readline())

        found = [[*map(turn, servers)] for _ in range(rounds)]
    return [*map(median, zip(*found, strict=True))]
