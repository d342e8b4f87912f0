"""The table with which a run that fine-tunes or adapts ends."""

from collections.abc import Iterator, Mapping
from typing import Any

from parsegym.scoring import HEADLINES
from parsegym.training.algorithms.rl_options import RewardOptions
from parsegym.training.config import Config


def print_before_and_after(config: Config, metrics: Mapping[str, Any]) -> None:
    """The starting model beside the one that was kept."""
    found, own = (
        metrics["comparison"],
        "your text" if config.corpus.adapt else "what you trained on",
    )
    names = dict(HEADLINES)
    if config.corpus.adapt and isinstance(config.learning, RewardOptions):
        names["return"] = "mean reward"
    elif config.corpus.adapt:
        names["consistent"] = "% consistent"
    rows = [*_rows(names, own, found["before"], found["after"])]
    if found["held_out"]:
        rows += _rows(HEADLINES, "dev", metrics["history"][0]["dev"], metrics["dev"])
    width = max((len(title) for title, _, _ in rows), default=0)
    print(f"{'':<{width}}   before    after")
    for title, before, after in rows:
        print(f"{title:<{width}} {before:8.2f} {after:8.2f}")
    texts = {"own": own, "general": "general text"}
    shares = (f"{share:.1f}% in {texts[name]}" for name, share in found["changed"].items())
    print(f"Words that are now parsed otherwise: {', and '.join(shares)}.")


def _rows(
    names: Mapping[str, str], place: str, before: Mapping[str, float], after: Mapping[str, float]
) -> Iterator[tuple[str, float, float]]:
    for key, name in names.items():
        if key in before and key in after:
            yield f"{name} on {place}", before[key], after[key]
