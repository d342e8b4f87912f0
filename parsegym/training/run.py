"""From options to a finished model folder."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from operator import attrgetter
from typing import Any

import torch

from parsegym.agents.folder import DESCRIPTION, WEIGHTS, load_model
from parsegym.agents.model import Model, Rules, find_device
from parsegym.agents.sizes import PRESETS
from parsegym.data.corpora import load_corpus
from parsegym.data.corpus import Corpus
from parsegym.data.formats import read_corpus
from parsegym.data.lexicon import VECTOR, Lexicon
from parsegym.data.schema import Schema
from parsegym.data.sentence import Sentence
from parsegym.data.vectors import VectorTable, load_vectors
from parsegym.errors import InputError
from parsegym.training.loop import METRICS, Loop
from parsegym.training.options import Options, resolve

_log = logging.getLogger(__name__)
_HELD_OUT = 10


def train(**given: Any) -> dict[str, Any]:
    """Run one phase, and return what its ``metrics.json`` holds.

    The keywords are the flags of ``parsegym train``, with underscores. ``vectors`` may also be
    an object with ``stoi`` and ``vectors``, such as torchtext's.
    """
    table = given["vectors"] if hasattr(given.get("vectors"), "stoi") else None
    options = resolve(given if table is None else given | {"vectors": type(table).__name__})
    _check_folder(options)
    device = find_device(options.device)
    train_sentences, dev_sentences = _read_splits(options)
    with _torch_settings(options, device):
        rules = Rules(options.step_limit, options.sequential)
        if options.source:
            model = load_model(options.source, device).carried_to(train_sentences, rules)
        else:
            model = _new_model(options, train_sentences, table, rules, device)
        corpus, dev = (Corpus(s, model.schema, device) for s in (train_sentences, dev_sentences))
        _check_corpora(options, corpus, dev)
        return Loop(options, model, corpus, dev).run()


def _check_folder(options: Options) -> None:
    if options.source and options.source.resolve() == options.folder.resolve():
        raise InputError("a run cannot replace the model that it starts from: change --out")
    is_used = any((options.folder / name).exists() for name in (WEIGHTS, DESCRIPTION, METRICS))
    if is_used and not options.overwrite:
        message = "already holds a run: choose another --out, or pass --overwrite"
        raise InputError(message, options.folder)


def _read_splits(options: Options) -> tuple[list[Sentence], list[Sentence]]:
    dev = read_corpus(options.dev)
    if not options.train:
        if not options.data:
            _log.info("Using the built-in sample corpus, which is only for trying things out.")
        splits = load_corpus(options.data or "sample", ("train", "dev"), options.data_dir)
        return splits["train"], dev or splits["dev"]
    sentences = read_corpus(options.train)
    if dev:
        return sentences, dev
    if len(sentences) < _HELD_OUT:
        _log.warning("No --dev, and too few sentences to spare: scores are on the training set.")
        return sentences, sentences
    _log.warning("No --dev: every tenth training sentence is held out for it.")
    dev = sentences[_HELD_OUT - 1 :: _HELD_OUT]
    del sentences[_HELD_OUT - 1 :: _HELD_OUT]
    return sentences, dev


def _new_model(
    options: Options,
    sentences: Sequence[Sentence],
    table: VectorTable | None,
    rules: Rules,
    device: torch.device,
) -> Model:
    schema = Schema.of(sentences, options.tags, options.layers)
    tokens = list(chain.from_iterable(map(attrgetter("words"), sentences)))
    sizes = PRESETS[options.preset]
    sizes = replace(sizes, hidden=options.hidden_size or sizes.hidden)
    if not options.vectors:
        return Model(schema, Lexicon.of(tokens), sizes, rules, device)
    forms = set(tokens)
    source = options.vectors if table is None else table
    vectors = load_vectors(source, wanted=forms | set(map(str.lower, forms)))
    sizes = replace(sizes, word=vectors.table.shape[1])
    model = Model(schema, Lexicon.of(tokens, vectors.words), sizes, rules, device)
    model.network.base.set_vectors(vectors.table)
    covered = int(model.lexicon.features(list(forms))[:, VECTOR].count_nonzero())
    if not covered:
        raise InputError("has no vector for any word of the training set", options.vectors)
    _log.info(f"The vectors cover {covered:,} of the training set's {len(forms):,} distinct words.")
    return model


def _check_corpora(options: Options, corpus: Corpus, dev: Corpus) -> None:
    if not dev.known.any():
        raise InputError("the dev set has none of the layers that are trained")
    tags, trees, graphs = corpus.known.sum(0).tolist()
    _log.info(
        f"Training on {len(corpus):,} sentences ({tags:,} with tags, {trees:,} with trees, "
        f"{graphs:,} with graphs) on {corpus.words.device}; {len(dev):,} for dev. "
        f"Watch it with: tensorboard --logdir {options.out}"
    )
    if (unreachable := corpus.unreachable()).any():
        first = corpus.sentences[int(unreachable.nonzero()[0])]
        problem = (
            f"{int(unreachable.sum()):,} training annotations, the first in this sentence, have a "
            "label that the model lacks, or link a word to itself"
        )
        # RL only misses their reward. Pretraining would teach the policy to stop short.
        if options.phase == "pretrain":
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
