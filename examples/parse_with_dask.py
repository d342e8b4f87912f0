"""Parse many files on a Dask cluster. Its machines must all see the model and the files."""

import sys
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import torch
import tyro
from distributed import Client, LocalCluster, as_completed, get_worker

import parsegym


@dataclass(frozen=True)
class Args:
    model: tyro.conf.Positional[Path]
    """en, another shipped model, or a folder."""
    files: tyro.conf.Positional[list[Path]]
    """Raw text, in UTF-8."""
    out: Path = Path("parsed")
    """A folder. A file that has its parse there is skipped, so a second run finishes the first."""
    scheduler: str | None = None
    """The cluster's address. Without one, a cluster starts on this machine."""
    workers: int | None = None
    """Those of that cluster: by default one a core."""


def parser_of(model: Path) -> parsegym.Parser:
    """Each worker loads the model once."""
    parsers = vars(get_worker()).setdefault("parsers", {})
    if model not in parsers:
        torch.set_num_threads(1)
        parsers[model] = parsegym.load(model)
    return parsers[model]


def parse_file(model: Path, source: Path, target: Path) -> None:
    try:
        text = source.read_text("utf-8-sig")
    except UnicodeDecodeError as error:  # which would lose its message on the way to the client
        raise ValueError(str(error)) from None
    parsegym.write_corpus(parser_of(model).documents({source.stem: text}), target)


def main(args: Args) -> int:
    """How many files failed."""
    targets = {args.out.absolute() / f"{file.stem}.conllu": file.absolute() for file in args.files}
    if len(targets) < len(args.files):
        sys.exit("two files have the same name, and one's parse would replace the other's")
    model = args.model.absolute() if args.model.exists() else args.model
    local = {"n_workers": args.workers, "threads_per_worker": 1, "dashboard_address": None}
    with (
        nullcontext(args.scheduler) if args.scheduler else LocalCluster(**local) as cluster,
        Client(cluster) as client,
    ):
        jobs = {
            client.submit(parse_file, model, source, target): source
            for target, source in targets.items()
            if not target.exists()
        }
        failed = [job for job in as_completed(jobs) if job.exception()]
        for job in failed:
            print(f"{jobs[job]}: {job.exception()}", file=sys.stderr)
    return len(failed)


if __name__ == "__main__":
    sys.exit(main(tyro.cli(Args, description=__doc__)) > 0)
