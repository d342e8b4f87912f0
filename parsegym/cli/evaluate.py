"""``parsegym evaluate``"""

from dataclasses import dataclass
from typing import Annotated

import tyro

from parsegym.agents.folder import load_model, read_description
from parsegym.agents.model import find_device
from parsegym.cli.report import print_scores
from parsegym.data.corpus import Corpus
from parsegym.data.files import check_not_input
from parsegym.data.formats import read_corpus, write_corpus
from parsegym.errors import InputError
from parsegym.rewards import TaskReward
from parsegym.training.evaluation import evaluate


@dataclass(frozen=True)
class Evaluate:
    """Parse the words of gold files with a model, and score the result against those files."""

    model: tyro.conf.Positional[str]
    """A model folder, such as runs/default/rl."""
    files: tyro.conf.Positional[list[str]]
    """Gold files. Scores are pooled over them."""
    json: bool = False
    """Print one JSON object instead of a table."""
    output: Annotated[str | None, tyro.conf.arg(aliases=["-o"])] = None
    """Also write the parses to this file."""
    device: str = "auto"
    """cpu, cuda, cuda:1 and so on. auto is a CUDA GPU if there is one."""


def main(args: list[str]) -> None:
    options = tyro.cli(
        Evaluate, prog="parsegym evaluate", args=args, config=(tyro.conf.FlagCreatePairsOff,)
    )
    if not options.files:
        raise InputError("name at least one gold file")
    if options.output:
        check_not_input(options.output, options.files)
    model = load_model(options.model, find_device(options.device))
    gold = Corpus(read_corpus(options.files), model.schema, model.device)
    if not gold.known.any():
        raise InputError("has none of the layers that this model predicts", options.files[0])
    weights = read_description(options.model)["options"].get("reward_weights", (1, 1, 1))
    result = evaluate(model, gold, TaskReward(model.schema, weights, model.device))
    print_scores(result.scores, options.json)
    if options.output:
        write_corpus(result.sentences, options.output)
