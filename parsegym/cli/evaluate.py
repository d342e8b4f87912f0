"""``parsegym evaluate``"""

from dataclasses import dataclass
from typing import Annotated

import tyro

from parsegym.agents.folder import find_model, load_model, read_description
from parsegym.agents.model import find_device
from parsegym.cli.report import print_scores
from parsegym.data.characters import is_by_character, to_characters, to_words
from parsegym.data.corpus import Corpus
from parsegym.data.files import check_not_input
from parsegym.data.formats import read_corpus, write_corpus
from parsegym.errors import InputError
from parsegym.training.evaluation import evaluate
from parsegym.training.inheritance import built_in_only
from parsegym.training.options import Options
from parsegym.training.rewards import Rewards

# The options of training that a model's return depends on.
_OF_REWARDS = ("phase", "reward_weights", "consistency", "constituents")


@dataclass(frozen=True)
class Evaluate:
    """Parse the words of gold files with a model, and score the result against those files."""

    model: tyro.conf.Positional[str]
    """A model folder, such as runs/default/rl, or a name on the Hugging Face Hub."""
    files: tyro.conf.Positional[list[str]]
    """Gold files. Scores are pooled over them."""
    json: bool = False
    """Print one JSON object instead of a table."""
    output: Annotated[str | None, tyro.conf.arg(aliases=["-o"])] = None
    """Also write the parses to this file."""
    rules: tuple[str, ...] | None = None
    """The consistency rules. By default the built-in ones that the model was trained with."""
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
    folder = find_model(options.model)
    model, sentences = load_model(folder, find_device(options.device)), read_corpus(options.files)
    converts = model.characters and not is_by_character(sentences)
    gold = Corpus(
        [*map(to_characters, sentences)] if converts else sentences, model.schema, model.device
    )
    if not (gold.known.any() or (model.schema.span_labels and gold.bracketed.any())):
        raise InputError("has none of the layers that this model predicts", options.files[0])
    # A folder that names no consistency weight was trained without one.
    stored = {"consistency": 0.0} | read_description(folder)["options"]
    rules = built_in_only(stored.get("rules")) if options.rules is None else options.rules
    trained = Options(**{name: stored[name] for name in _OF_REWARDS if name in stored}, rules=rules)
    result = evaluate(model, Rewards(trained, gold))
    print_scores(result.scores, options.json)
    if options.output:
        write_corpus(
            map(to_words, result.sentences) if converts else result.sentences, options.output
        )
