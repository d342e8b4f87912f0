"""The table of before and after, with which RL, fine-tuning and adapting end."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from parsegym.scoring import HEADLINES
from parsegym.storage.description import PLOTS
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
    _print_rows(rows)
    texts = {"own": own, "general": "general text"}
    shares = (f"{share:.1f}% in {texts[name]}" for name, share in found["changed"].items())
    print(f"Words that are now parsed differently: {', and '.join(shares)}.")


def print_effect_of_rl(config: Config, metrics: Mapping[str, Any]) -> None:
    """RL's first evaluation, which is of its starting model, beside that of the kept one."""
    first, names = metrics["history"][0], HEADLINES | {"consistent": "% consistent"}
    steps = {
        f"{key}_{length}": f"mean step of {layer} of length {length}"
        for key, layer in (("syn", "syntax"), ("sem", "semantics"))
        for length in range(1, 5)
    }
    rows = [*_rows(names, "dev", first["dev"], metrics["dev"])]
    rows += _rows(steps, "dev", first.get("mean_step", {}), metrics.get("mean_step", {}))
    _print_rows(rows)
    plots = config.run.folder / PLOTS
    for kind in ("dependencies_by_step", "layers_by_step"):
        before, after = plots / f"{kind}_{0:06}.png", plots / f"{kind}.png"
        if before.exists() and after.exists():
            print(f"The order in which parses are built is plotted in {plots}:")
            print(f"{before.name} is from before RL, and {after.name} from after it.")
            return


def _print_rows(rows: Sequence[tuple[str, float, float]]) -> None:
    width = max((len(title) for title, _, _ in rows), default=0)
    print(f"{'':<{width}}   before    after")
    for title, before, after in rows:
        print(f"{title:<{width}} {before:8.2f} {after:8.2f}")


def _rows(
    names: Mapping[str, str], place: str, before: Mapping[str, float], after: Mapping[str, float]
) -> Iterator[tuple[str, float, float]]:
    for key, name in names.items():
        if key in before and key in after:
            yield f"{name} on {place}", before[key], after[key]
