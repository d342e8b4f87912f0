"""From options to a finished model folder."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import torch

from parsegym.data.corpus import Corpus
from parsegym.data.output import remove_drafts
from parsegym.data.sentence import layers_in
from parsegym.data.vectors import VectorTable
from parsegym.errors import InputError, enough_memory
from parsegym.storage.folder import CHECKPOINT, finish_saving, model_files
from parsegym.storage.lock import claim
from parsegym.text import Tokeniser
from parsegym.training.adaptation import Adaptation, announce, with_algorithm, with_dev
from parsegym.training.corpora import read_corpora
from parsegym.training.distributed import join_process_group
from parsegym.training.inheritance import Request, resolve
from parsegym.training.logs import PLOTS
from parsegym.training.loop import METRICS, Loop
from parsegym.training.options import Options
from parsegym.training.recipe import warn_of_unused
from parsegym.training.start import start

_log = logging.getLogger(__name__)
_LESS_MEMORY = (
    "lower --batch-tokens, or in a new run --hidden-size or --encoder-layers, or do without "
    "--cache-encoder; --resume continues from the last checkpoint"
)


def train(**given: Any) -> dict[str, Any]:
    """Run one phase, and return what its ``metrics.json`` holds.

    The keywords are the flags of ``parsegym train``, with underscores. ``vectors`` may also be
    an object with ``stoi`` and ``vectors``, such as torchtext's.
    """
    table = given["vectors"] if hasattr(given.get("vectors"), "stoi") else None
    if table is not None:
        given["vectors"] = type(table).__name__
    return run(resolve(given), table)


def run(request: Request, table: VectorTable | None = None) -> dict[str, Any]:
    """``train``, for options that are already resolved."""
    options = request.options
    with (
        join_process_group(options.device) as group,
        claim(options.folder) if group.is_main else nullcontext(),
        _torch_settings(options, group.device),
        enough_memory(_LESS_MEMORY),
    ):
        if group.is_main:
            _tidy(options.folder)
        if not request.resumed:
            _check_folder(options, request.source)
        as_read = read_corpora(request)
        request = with_algorithm(request, as_read)
        options, device = request.options, group.device
        corpora = as_read.by_character() if options.characters else as_read
        recipe, model = start(request, corpora, table, device)
        model.is_lowerable = True  # it will be saved in today's format
        recipe = replace(recipe, conversion=corpora.conversion, encodings=corpora.encodings)
        warn_of_unused(request.given, options, recipe, model.blueprint)
        # A model keeps splitting text as its first, and usually largest, corpus did.
        is_first = not (request.resumed or options.adapt) and model.tokeniser == Tokeniser()
        if group.is_main and is_first:
            model.tokeniser = Tokeniser.of(as_read.train)
        encode = partial(Corpus, schema=model.schema, device=device)
        corpus, dev, adaptation = encode(corpora.bare() or corpora.train), encode(corpora.dev), None
        if options.adapt:
            rehearsed = encode(corpora.train) if corpora.train and recipe.gold_weight else None
            adaptation = Adaptation(encode(corpora.adapt), rehearsed)
            recipe = recipe if request.resumed else with_dev(request, recipe, dev)
        loop = Loop(options, recipe, model, corpus, dev, group, adaptation)
        if request.resumed and request.stored:
            loop.resume(request.stored)
        if adaptation:
            announce(recipe, adaptation)
        else:
            _check_corpora(options, corpus, dev)
        for annotated in filter(None, adaptation or [corpus]):
            _check_labels(options, annotated)
        _log.info("Watch it with: tensorboard --logdir %s", options.out)
        try:
            return loop.run()
        except OSError as error:
            advice = "the best model so far is kept, and --resume continues the run"
            problem = f"{error.strerror or error} in {options.folder}"
            raise OSError(error.errno, f"{problem}; {advice}") from error


def _tidy(folder: Path) -> None:
    """Clear up after a run that was killed."""
    finish_saving(folder)
    remove_drafts(folder)
    remove_drafts(folder / PLOTS)


def _check_folder(options: Options, source: Path | None) -> None:
    folder = options.folder
    if source and source.resolve() == folder.resolve():
        raise InputError("a run cannot replace the model that it starts from: change --out")
    is_used = any(path.exists() for path in (*model_files(folder), folder / METRICS))
    if is_used and options.resume:
        raise InputError(
            f"has no {CHECKPOINT} to resume: --init-from starts a new run from it", folder
        )
    if is_used and not options.overwrite:
        message = "already holds a run: choose another --out, or pass --resume or --overwrite"
        raise InputError(message, folder)
    if options.resume:
        _log.warning("%s holds no run to resume, so this one starts from the beginning.", folder)


def _check_corpora(options: Options, corpus: Corpus, dev: Corpus) -> None:
    brackets = int(corpus.bracketed.sum()) * bool(corpus.schema.span_labels)
    if not dev.has_gold:
        raise InputError("the dev set has none of the layers that are trained")
    tags, trees, graphs = corpus.known.sum(0).tolist()
    _log.info(
        f"Training on {len(corpus):,} sentences ({tags:,} with tags, {trees:,} with trees, "
        f"{graphs:,} with graphs, {brackets:,} with brackets) "
        f"on {corpus.words.device}; {len(dev):,} for dev."
    )
    wanted = {*options.layers} - ({"sem"} if options.phase == "joint" else set())
    if ignored := (wanted & layers_in(corpus.sentences)) - {*corpus.schema.layer_names}:
        _log.warning(
            "The model was built without %s, and cannot gain a layer.",
            " and ".join(sorted(ignored)),
        )


def _check_labels(options: Options, corpus: Corpus) -> None:
    if (unreachable := corpus.unreachable()).any():
        first = corpus.sentences[int(unreachable.nonzero()[0])]
        problem = (
            f"{int(unreachable.sum()):,} training annotations, the first in this sentence, have a "
            "label that the model lacks, or link a word to itself"
        )
        # RL only misses their reward. Pretraining would teach the policy to stop short.
        if options.phase != "rl":
            raise InputError(problem, *first.origin)
        _log.warning("%s:%d: %s", *first.origin, problem)


@contextmanager
def _torch_settings(options: Options, device: torch.device) -> Iterator[None]:
    """Seed and configure torch for the run, and give the caller's settings back afterwards."""
    threads, was_exact = torch.get_num_threads(), torch.are_deterministic_algorithms_enabled()
    # A run against the clock cannot repeat anyway, and exact kernels are slower.
    is_exact = was_exact or not options.minutes
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    try:
        torch.set_num_threads(options.threads or threads)
        torch.use_deterministic_algorithms(is_exact)
        with torch.random.fork_rng([device] if device.type == "cuda" else []):
            torch.manual_seed(options.seed)
            yield
    finally:
        torch.set_num_threads(threads)
        torch.use_deterministic_algorithms(was_exact)
