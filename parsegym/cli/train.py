"""``parsegym train``. Its flags and its help are made from the options' declarations."""

import argparse
import shutil
import textwrap
from collections.abc import Sequence
from typing import Any, Literal, NoReturn, get_args, get_origin

from parsegym.cli.comparison import print_before_and_after, print_effect_of_rl
from parsegym.cli.report import print_scores
from parsegym.errors import InputError
from parsegym.training.algorithms import ALGORITHMS
from parsegym.training.algorithms.base import Phase
from parsegym.training.budget import Budget
from parsegym.training.config import RunOptions, all_options
from parsegym.training.corpora import CorpusOptions
from parsegym.training.distributed import is_main_process
from parsegym.training.hardware import Hardware
from parsegym.training.models import ModelOptions
from parsegym.training.options import Option, flag
from parsegym.training.run import run

_EVERYDAY = (
    *("phase", "data", "train", "dev", "vectors", "epochs", "minutes", "out", "init_from"),
    *("resume", "overwrite", "config"),
)
_ABOUT = (
    "Train a parser: first --phase pretrain, then --phase rl. Flags override --config, which "
    "overrides what a starting model hands on. A flag that the run cannot use is an error. "
    "Each switch has an opposite, such as --no-columns. The game and the two phases follow "
    "Bernard's paper, Towards Multiple Tasks Integration with Reinforcement Learning. The joint "
    "parser follows the Consistency paper, Improving Syntactic Parsing with Consistency Learning."
)
_REAL_DATA = """\
That was the generated sample corpus, so these scores mean nothing. To train on real DM:
  python train.py --data redwoods --vectors glove.6B.100d --minutes 10 --out runs/dm
Redwoods is open, and needs the extra "redwoods". --data dm takes SemEval 2015's own graphs."""


def main(args: list[str]) -> None:
    config, metrics = run(parse_flags(args))
    if is_main_process():
        comparison = metrics.get("comparison")
        if comparison and not comparison["held_out"]:
            print(f"The model that was kept is in {config.run.folder}.")
        else:
            print(f"The model that was kept is in {config.run.folder}. Its dev scores:")
            print_scores(metrics["dev"], as_json=False, domains=metrics.get("domains"))
        if comparison:
            print_before_and_after(config, metrics)
        elif config.run.phase == "rl" and not config.corpus.adapt:
            print_effect_of_rl(config, metrics)
        if config.corpus.data == "sample" and not (config.corpus.train or config.corpus.adapt):
            print(_REAL_DATA)


def parse_flags(args: Sequence[str]) -> dict[str, Any]:
    """The flags that were typed, and no others, by their options' names."""
    parser = _Parser(
        "parsegym train",
        "%(prog)s [OPTIONS]",
        _filled(_ABOUT),
        _list_of_algorithms(),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
        add_help=False,
    )
    parser.add_argument("-h", "--help", action="help", help=argparse.SUPPRESS)
    options, groups = all_options(), {}
    for name in dict.fromkeys([*_EVERYDAY, *options]):
        topic = "everyday options" if name in _EVERYDAY else options[name].topic
        if topic not in groups:
            groups[topic] = parser.add_argument_group(topic)
        about = _help(options[name]).replace("%", "%%")
        groups[topic].add_argument(flag(name), help=about, **_syntax(options[name]))
        if options[name].type is bool:
            hidden: dict[str, Any] = {"action": "store_false", "help": argparse.SUPPRESS}
            parser.add_argument(flag(f"no_{name}"), dest=name, **hidden)
    flags, rest = parser.parse_known_args([*map(_with_hyphens, args)])
    if rest and not rest[0].startswith("--"):
        parser.error(f"{rest[0]!r} belongs to no flag")
    # An unknown flag is passed on, to be refused as it would be in Python or in a config file.
    return vars(flags) | {x[2:].partition("=")[0]: True for x in rest if x.startswith("--")}


def _with_hyphens(arg: str) -> str:
    """A flag may be spelt with underscores, as in Python and in a config file."""
    name, equals, value = arg.partition("=")
    return name.replace("_", "-") + equals + value if arg.startswith("--") else arg


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (--help lists the options)")


def _syntax(option: Option) -> dict[str, Any]:
    """How argparse reads the option's values. Whether they are allowed is checked later."""
    if option.type is bool:
        return {"action": "store_true"}
    kind, count = option.type, {}
    if get_origin(kind) is tuple:
        kind, count = get_args(kind)[0], {"nargs": "*" if ... in get_args(kind) else 3}
    if get_origin(kind) is Literal:
        return {"metavar": "|".join(get_args(kind)), **count}
    metavar = option.metavar or {int: "N", float: "X"}.get(kind, "NAME")
    return {"type": number if kind in (int, float) else str, "metavar": metavar, **count}


def number(text: str) -> float:
    """A whole number stays whole. argparse names this function if the text is no number."""
    return int(text) if text.lstrip("+-").isdecimal() else float(text)


def _help(option: Option) -> str:
    """The option's own help, the algorithms that take it, and its default."""
    name, parts = option.name, (RunOptions(), CorpusOptions(), ModelOptions(), Budget(), Hardware())
    by_algorithm = {x: own[name] for x in ALGORITHMS if name in (own := _defaults_of(x))}
    text = option.help
    if not by_algorithm:
        default = next(vars(part)[name] for part in parts if name in vars(part))
        return text if default in (None, ()) else f"{text} Default: {_shown(default)}."
    if len(by_algorithm) <= len(ALGORITHMS) // 2:
        text += f" Only for {', '.join(by_algorithm)}."
    first, default = next(iter(by_algorithm.items()))
    if default is None:
        return text
    where = f" in {first}" if len({*by_algorithm.values()}) > 1 else ""
    return f"{text} Default{where}: {_shown(default)}."


def _list_of_algorithms() -> str:
    """Each algorithm by phase, with its own value of each default that differs between them."""
    defaults = {name: _defaults_of(name) for name in ALGORITHMS}
    values = [(option, value) for own in defaults.values() for option, value in own.items()]
    varying = {option for option, x in values if any(o == option and y != x for o, y in values)}
    lines = []
    for phase in get_args(Phase):
        lines += ["", f"algorithms of --phase {phase}, and their defaults:"]
        for name, (kind, _, summary) in ALGORITHMS.items():
            own = [f"{flag(x)}={_shown(y)}" for x, y in defaults[name].items() if x in varying]
            if kind.phase == phase:
                lines += [_filled(summary, f"  {name:<15}"), _filled(" ".join(own), " " * 17)]
    return "\n".join(lines[1:])


def _defaults_of(algorithm: str) -> dict[str, Any]:
    kind, defaults, _ = ALGORITHMS[algorithm]
    return {"epochs": kind.epochs, **vars(defaults)}


def _shown(value: Any) -> str:
    if isinstance(value, tuple):
        return " ".join(map(_shown, value))
    if isinstance(value, bool):
        return "on" if value else "off"
    if value is None:
        return "(the starting model's)"
    return f"{value:g}" if isinstance(value, float) else str(value)


def _filled(text: str, start: str = "") -> str:
    width = shutil.get_terminal_size().columns - 2
    indents = {"initial_indent": start, "subsequent_indent": " " * len(start)}
    return textwrap.fill(text, width, break_on_hyphens=False, **indents)  # type: ignore[arg-type]
