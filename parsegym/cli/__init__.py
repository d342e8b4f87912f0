"""The ``parsegym`` command. Each subcommand is a module with ``main(args)``."""

import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from parsegym.errors import InputError, enough_memory

__all__ = ["main"]

_COMMANDS = {
    "train": "pretrain a policy, improve it by reinforcement learning, or train the joint parser",
    "parse": "parse raw text or a corpus file",
    "evaluate": "parse gold files with a model, and score the result",
    "score": "score a system's file against a gold file",
    "convert": "write corpus files in another format",
    "inspect": "look over a corpus before training on it",
    "prepare": "fetch a named corpus, and write its splits in every format",
}
_USAGE = "usage: parsegym COMMAND [--help]\n\n" + "\n".join(
    f"  {name:<10}{summary}" for name, summary in _COMMANDS.items()
)


def main(args: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    command, *rest = (sys.argv[1:] if args is None else args) or [""]
    if command in ("-h", "--help"):
        print(_USAGE)
        return 0
    if command not in _COMMANDS:
        print(f"parsegym: no command {command!r}\n{_USAGE}" if command else _USAGE, file=sys.stderr)
        return 2
    logging.basicConfig(format="%(message)s")
    logging.getLogger("parsegym").setLevel(logging.INFO)
    try:
        # Imported late, so that commands with no model do not wait for torch.
        with enough_memory("free some, or split the input into smaller files"):
            import_module(f"parsegym.cli.{command}").main(rest)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, OSError) as error:
        print(f"parsegym {command}: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(f"parsegym {command}: interrupted", file=sys.stderr)
        return 130
    return 0
