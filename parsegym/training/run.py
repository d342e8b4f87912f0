"""From options to a finished model folder."""

import logging
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import torch

from parsegym.agents.array_model import Game
from parsegym.agents.model import Model
from parsegym.agents.networks import NETWORKS
from parsegym.agents.networks.base import Network
from parsegym.data.collector import without_collection
from parsegym.data.corpus import Corpus
from parsegym.data.sentence import layers_in
from parsegym.data.vectors import VectorTable
from parsegym.envs.action_spaces import ACTION_SPACES
from parsegym.errors import InputError, enough_memory
from parsegym.storage.checkpoint import read_header
from parsegym.storage.description import CHECKPOINT
from parsegym.storage.finding import find_model
from parsegym.storage.folder import build_model, load_model, read_blueprint
from parsegym.storage.run_folder import open_run, working_folder
from parsegym.text import Tokeniser
from parsegym.training.algorithms.base import PlayOptions
from parsegym.training.choices import Choices
from parsegym.training.config import Config, RunOptions
from parsegym.training.corpora import Encoded
from parsegym.training.distributed import ProcessGroup, join_process_group
from parsegym.training.hardware import Hardware
from parsegym.training.loop import Loop
from parsegym.training.models import continued_model, new_model
from parsegym.training.piece_vectors import start_words_from
from parsegym.training.resolve import Resolved, resolve

_log = logging.getLogger(__name__)
_LESS_MEMORY = (
    "free some and --resume, or start a new run with lower --batch-tokens, --hidden-size or "
    "--encoder-layers, or without --cache-encoder"
)


def train(**options: Any) -> dict[str, Any]:
    """Run one phase, and return what its ``metrics.json`` holds.

    The keywords are the flags of ``parsegym train``, with underscores. ``vectors`` may also be
    an object with ``stoi`` and ``vectors``, such as torchtext's.
    """
    return run(options)[1]


def run(flags: dict[str, Any]) -> tuple[Config, dict[str, Any]]:
    """``train``, which also returns the config that the flags came to."""
    table = flags["vectors"] if hasattr(flags.get("vectors"), "stoi") else None
    choices = Choices(flags if table is None else flags | {"vectors": type(table).__name__})
    place = choices.over(RunOptions())
    if place.resume and place.overwrite:
        raise InputError("give either --resume or --overwrite, not both")
    with ExitStack() as stack:
        group = stack.enter_context(join_process_group(_device(choices, place)))
        if group.is_main:
            folder = stack.enter_context(open_run(place.folder, place.overwrite, place.resume))
        else:
            folder = working_folder(place.folder, place.overwrite, place.resume)
        stack.enter_context(enough_memory(_LESS_MEMORY))
        resolved = resolve(choices, folder)
        config = resolved.config
        # A run against the clock cannot repeat anyway, and exact kernels are slower.
        is_exact = not config.budget.minutes
        stack.enter_context(config.hardware.torch_settings(group.device, config.run.seed, is_exact))
        return config, _train(resolved, table, folder, group)


def _device(choices: Choices, place: RunOptions) -> str:
    """The config's ``device``, which is needed before the rest can be resolved."""
    folder = working_folder(place.folder, place.overwrite, place.resume)
    is_resumed = place.resume and (folder / CHECKPOINT).exists()
    return choices.over(Hardware(), read_header(folder)["config"] if is_resumed else None).device


def _train(
    resolved: Resolved, table: VectorTable | None, folder: Path, group: ProcessGroup
) -> dict[str, Any]:
    config, stored, corpora, _, conversion = resolved
    is_resumed = bool(stored and stored.is_resumed)
    if config.run.resume and not is_resumed:
        _log.warning("%s holds no run to resume, so this one starts from the beginning.", folder)
    model = starting_model(resolved, table, group.device)
    model.allows_low_precision = True  # it will be saved in today's format
    # A model keeps splitting text as its first, and usually largest, corpus did.
    if group.is_main and not (is_resumed or corpora.adapt) and model.tokeniser == Tokeniser():
        model.tokeniser = corpora.tokeniser or Tokeniser.of(corpora.by_word or corpora.train)
    rehearses = bool(config.flat().get("rehearsal"))
    data = corpora.encoded(model.schema, group.device, rehearses, conversion)
    loop = Loop(config, model, data, folder, group)
    if stored and is_resumed:
        loop.resume(stored.description)
    _check_data(config, data)
    _log.info("Watch it with: tensorboard --logdir %s", config.run.out)
    try:
        return loop.run()
    except OSError as error:
        advice = "the best model so far is kept, and --resume continues the run"
        raise OSError(error.errno, f"{error.strerror or error} in {folder}; {advice}") from error


@without_collection()
def starting_model(resolved: Resolved, table: VectorTable | None, device: torch.device) -> Model:
    """A resumed run's model is still without its weights. ``table`` stands in for the vectors."""
    config, stored, corpora, schema, _ = resolved
    if stored and stored.is_resumed:
        return build_model(stored.description, stored.path, device)
    tokens = list(chain.from_iterable(sentence.words for sentence in corpora.distinct()))
    if not stored:
        game = _game(config, NETWORKS[config.model.network(config.run.phase)].kind, None)
        phase, locks = config.run.phase, config.learning.teaches_locks
        model = new_model(config.model, phase, schema, game, locks, tokens, table, device)
        if config.corpus.teacher and not (config.model.vectors or config.model.encoder):
            teacher = load_model(find_model(config.corpus.teacher), torch.device("cpu"))
            if encoder := teacher.network.base.pretrained:
                start_words_from(encoder, model, tokens)
        return model
    old = read_blueprint(stored.description, stored.path)
    learns_words = config.run.phase != "rl" or corpora.adapt
    blueprint = replace(
        old,
        schema=schema,
        lexicon=old.lexicon.extended(tokens) if learns_words else old.lexicon,
        foresight=tuple(config.learning.penalised_rules(old.foresight)),
        reads_locks=old.reads_locks or config.learning.teaches_locks,
    )
    game = _game(config, old.kind, stored.description["game"])
    return continued_model(stored.path.parent, stored.description, blueprint, game, device)


def _game(config: Config, network: type[Network], before: Game | None) -> Game:
    """The game that the trained model will play. ``before`` is its starting model's."""
    options, sequential = config.learning, config.model.sequential
    if not isinstance(options, PlayOptions):
        return Game("one", {})
    assert options.actions and options.step_limit
    if options.actions not in network.action_modes:
        raise InputError("this model's network needs --actions one")
    if config.algorithm.teaches not in (None, *network.action_modes):
        raise InputError(f"this model's network cannot learn by --algorithm {config.run.algorithm}")
    limits = {
        mode: ACTION_SPACES[mode].default_step_limit(sequential) for mode in network.action_modes
    }
    limits |= {**(before.step_limits if before else {}), options.actions: options.step_limit}
    # A model parses in the fastest mode that it has been taught.
    kept = before.actions if before and options.actions == "one" else options.actions
    return Game(config.algorithm.teaches or kept, limits, sequential)


def _check_data(config: Config, data: Encoded) -> None:
    """Say what the run learns from, and refuse what it cannot."""
    corpus, by = data.train, f"by {config.run.algorithm}"
    if data.sources:
        beside = f", and rehearsing {len(data.rehearsed):,} with gold" if data.rehearsed else ""
        _log.info(f"Adapting to {len(corpus):,} sentences {by}{beside}.")
    elif not data.dev.has_gold:
        raise InputError("the dev set has none of the layers that are trained")
    else:
        tags, trees, graphs = corpus.known.sum(0).tolist()
        brackets = int(corpus.bracketed.sum()) if corpus.schema.span_labels else 0
        _log.info(
            f"Training {by} on {len(corpus):,} sentences ({tags:,} with tags, {trees:,} with "
            f"trees, {graphs:,} with graphs, {brackets:,} with brackets) on "
            f"{corpus.words.device}; {len(data.dev):,} for dev."
        )
    ignored = layers_in(corpus.sentences) - {*corpus.schema.layer_names}
    if ignored and config.run.init_from and config.run.phase == "pretrain":
        names = " and ".join(sorted(ignored))
        _log.warning("The model was built without %s, and cannot gain a layer.", names)
    for annotated in filter(None, [data.sources or corpus, data.rehearsed]):
        _check_labels(annotated, config.run.phase)


def _check_labels(corpus: Corpus, phase: str) -> None:
    if (unreachable := corpus.unreachable()).any():
        first = corpus.sentences[int(unreachable.nonzero()[0])]
        problem = (
            f"{int(unreachable.sum()):,} training annotations, the first in this sentence, have a "
            "label that the model lacks, or link a word to itself"
        )
        # RL only misses their reward. Pretraining would teach the policy to stop short.
        if phase != "rl":
            raise InputError(problem, *first.origin)
        _log.warning("%s:%d: %s", *first.origin, problem)
