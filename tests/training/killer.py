"""Runs that are killed again and again: python killer.py OPTIONS_AS_JSON.

Each attempt is a fork, so that torch is imported once. Prints how each one ended.
"""

import json
import os
import random
import signal
import sys
import time
from itertools import count

import parsegym


def kill_while_saving(after):
    """Die with a file half written, or between two files."""
    fsync, calls = os.fsync, count(1)

    def fatal(descriptor):
        if next(calls) == after:
            os.ftruncate(descriptor, 100)
            os.kill(os.getpid(), signal.SIGKILL)
        fsync(descriptor)

    os.fsync = fatal


def attempt(options, seconds=None, save=None):
    if not (child := os.fork()):
        kill_while_saving(save)
        parsegym.train(**options)
        os._exit(0)
    if seconds is not None:
        time.sleep(seconds)
        os.kill(child, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def main(options):
    alone = options | {"out": options["out"] + "-alone"}
    # The first run pays for what is imported late.
    parsegym.train(**alone)
    started = time.monotonic()
    parsegym.train(**alone, overwrite=True)
    seconds, endings = time.monotonic() - started, []
    random.seed(0)
    for save in (1, 2, 3, 4, 5, 6):
        endings.append(attempt(options | {"resume": True}, save=save))
        if save % 2:
            endings.append(attempt(options | {"resume": True}, random.uniform(0, seconds / 4)))
    # By now the run's own options are on record.
    endings.append(attempt({"phase": options["phase"], "out": options["out"], "resume": True}))
    print(json.dumps(endings))


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
