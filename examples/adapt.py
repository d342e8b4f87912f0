"""Adapt a model to lab notes, with no annotation: python -m examples.adapt MODEL [OUT]

The reward says two things that the notes' author knows. Each line is an order, so its first word is
its root. And the two words of a term belong together.
"""

import sys
from pathlib import Path
from statistics import mean

import parsegym
from parsegym import Sentence

NOTES = Path(__file__).with_name("lab_notes.txt")
TERMS = {"test tubes", "glass rod", "hot plate", "water bath", "ice bath", "filter paper"}


def reward(parse: Sentence, source: Sentence) -> float:
    words, heads = parse.words, parse.heads or ()
    total = float(heads[0] == 0) - heads[1:].count(0)
    for i in range(1, len(words)):  # words count from 1, and words[i] is word i + 1
        if f"{words[i - 1]} {words[i]}" in TERMS:
            total += heads[i - 1] == i + 1
    return total


def mean_reward(model: Path) -> float:
    return mean(reward(parse, parse) for parse in parsegym.load(model)(NOTES.read_text("utf-8")))


def main(model: str, out: str = "runs/lab") -> tuple[float, float]:
    """The mean reward of a parse, before and after."""
    parsegym.train(phase="rl", init_from=model, out=out, adapt=NOTES, reward=reward, epochs=30)
    return mean_reward(Path(model)), mean_reward(Path(out) / "rl")


if __name__ == "__main__":
    print("The mean reward of a parse was {:.2f}, and now is {:.2f}.".format(*main(*sys.argv[1:])))
