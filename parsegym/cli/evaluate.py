"""``parsegym evaluate``"""

from dataclasses import dataclass
from typing import Annotated

import tyro

from parsegym.agents.task import Task
from parsegym.cli.report import print_scores
from parsegym.data.characters import is_by_character, to_characters, to_words
from parsegym.data.corpora import CorpusName, Split, load_corpus
from parsegym.data.corpus import Corpus
from parsegym.data.formats import read_corpus
from parsegym.data.layers import ActionMode
from parsegym.data.output import check_not_input
from parsegym.data.schemes import schemes_of_model
from parsegym.data.sentence import Sentence
from parsegym.devices import find_device
from parsegym.errors import InputError
from parsegym.parsing.passing import pass_on
from parsegym.parsing.precision import Precision
from parsegym.scoring import comparable
from parsegym.scoring.evaluation import evaluate, scores_by_domain
from parsegym.storage.description import model_files, read_description
from parsegym.storage.finding import find_model
from parsegym.storage.folder import load_model
from parsegym.storage.stored_task import stored_rewards, stored_rules
from parsegym.writing import write_corpus


@dataclass(frozen=True)
class Evaluate:
    """Parse the words of gold files with a model, and score the result against those files."""

    model: tyro.conf.Positional[str]
    """en, en-large, en-ud, en-dm, a folder such as runs/default/rl, or a Hugging Face name."""
    files: tyro.conf.Positional[tuple[str, ...]] = ()
    """Gold files. Scores are pooled over them."""
    data: CorpusName | None = None
    """A named corpus to score on instead. Without --data-dir it is downloaded, once."""
    data_dir: str | None = None
    """A local copy of that corpus's source."""
    split: Split | None = None
    """The part of that corpus. By default dev."""
    json: bool = False
    """Print one JSON object instead of a table."""
    output: Annotated[str | None, tyro.conf.arg(aliases=["-o"])] = None
    """Also write the parses to this file."""
    encoding: str | None = None
    """That of the files, such as cp1252, if it is not UTF-8."""
    rules: tuple[str, ...] | None = None
    """The consistency rules. By default the built-in ones that the model was trained with."""
    reward: tuple[str, ...] | None = None
    """The rewards in the return. By default the built-in ones that the model was trained with."""
    actions: ActionMode | None = None
    """A token's actions a step. By default the model's fastest action mode."""
    precision: Precision = "auto"
    """That of the larger matrix products. auto is the fastest that suits the model and the CPU."""
    device: str = "auto"
    """cpu, cuda, cuda:1 and so on. auto is a CUDA GPU if there is one."""


def main(args: list[str]) -> None:
    options = tyro.cli(
        Evaluate, prog="parsegym evaluate", args=args, config=(tyro.conf.FlagCreatePairsOff,)
    )
    if bool(options.files) == bool(options.data):
        raise InputError("name at least one gold file, or else a corpus with --data")
    if options.files and (options.data_dir or options.split):
        raise InputError("--data-dir and --split go with --data, and not with gold files")
    if options.data and options.encoding:
        raise InputError("--encoding goes with gold files, and not with --data")
    folder = find_model(options.model)
    check_not_input(options.output, [*options.files, *model_files(folder)])
    description = read_description(folder)
    model = load_model(folder, find_device(options.device), description)
    sentences = _read_gold(options)
    check_not_input(options.output, {sentence.origin.path for sentence in sentences})
    converts = model.characters and not is_by_character(sentences)
    tokens = [*map(to_characters, sentences)] if converts else sentences
    gold = Corpus(comparable(tokens, schemes_of_model(model.schema)), model.schema, model.device)
    if not gold.has_gold:
        source = options.data or options.files[0]
        raise InputError("has none of the layers that this model predicts", source)
    config = description["config"]
    rules = stored_rules(config) if options.rules is None else options.rules
    rewards = stored_rewards(config, options.reward)
    task = Task(gold, rewards, rules, config.get("constituents", "own"))
    [result] = evaluate(model, task, [options.actions], precision=options.precision)
    print_scores(result.scores, options.json, scores_by_domain(result, gold))
    if options.output:
        parses = [*map(to_words, result.sentences)] if converts else result.sentences
        write_corpus(pass_on(sentences, parses, model.schema), options.output)


def _read_gold(options: Evaluate) -> list[Sentence]:
    if options.data is None:
        return read_corpus(options.files, options.encoding)
    split = options.split or "dev"
    return load_corpus(options.data, [split], options.data_dir)[split]
