"""Adapt a model to lab notes, with no annotation: python -m examples.adapt [MODEL] [OUT]

The reward says what the notes' author knows: each is an order, and begins with its main verb.
"""

import sys
from pathlib import Path
from typing import Any

import parsegym
from parsegym import Sentence

NOTES = Path(__file__).with_name("lab_notes.txt")
UNSEEN = Path(__file__).with_name("more_lab_notes.txt")


def reward(parse: Sentence, source: Sentence) -> int:
    is_verb, is_root = parse.upos[0] == "VERB", parse.heads[0] == 0
    return is_verb + is_root - parse.heads[1:].count(0)


def share_right(model: str | Path) -> float:
    """Of the unseen notes, those that are parsed as orders."""
    parses = parsegym.load(model)(UNSEEN.read_text("utf-8"))
    return sum(reward(parse, parse) == 2 for parse in parses) / len(parses)


def main(model: str = "en-ud", out: str = "runs/notes", **options: Any) -> tuple[float, float]:
    """``share_right``, before and after."""
    parsegym.train(phase="rl", init_from=model, out=out, adapt=NOTES, reward=reward, **options)
    return share_right(model), share_right(Path(out) / "rl")


if __name__ == "__main__":
    print(
        "Unseen notes that are parsed as orders: {:.0%} before, and {:.0%} after.".format(
            *main(*sys.argv[1:])
        )
    )
