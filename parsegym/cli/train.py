"""``parsegym train``"""

from dataclasses import dataclass, fields

import tyro

from parsegym.cli.report import print_scores
from parsegym.training.distributed import is_main_process
from parsegym.training.inheritance import resolve
from parsegym.training.options import Options
from parsegym.training.run import run

_REAL_DATA = """\
That was the generated sample corpus, so these scores mean nothing. To train on real DM:
  python train.py --data redwoods --vectors glove.6B.100d --minutes 10 --out runs/dm
Redwoods is open, and needs the extra "redwoods". --data dm takes SemEval 2015's own graphs."""


@dataclass(frozen=True)
class _Flags(Options):
    __doc__ = Options.__doc__

    def __post_init__(self) -> None:
        """Options are checked once the inherited ones have joined them."""


def main(args: list[str]) -> None:
    flags = tyro.cli(_Flags, prog="parsegym train", args=args)
    # Only the flags that were typed override what a run inherits, even if they equal a default.
    typed = {arg[2:].partition("=")[0].replace("-", "_") for arg in args if arg.startswith("--")}
    names = [field.name for field in fields(flags) if {field.name, f"no_{field.name}"} & typed]
    request = resolve({name: getattr(flags, name) for name in names})
    metrics, options = run(request), request.options
    if is_main_process():
        print(f"The model that was kept is in {options.folder}. Its dev scores:")
        print_scores(metrics["dev"], as_json=False, domains=metrics.get("domains"))
        if not (options.train or options.adapt) and options.data in (None, "sample"):
            print(_REAL_DATA)
