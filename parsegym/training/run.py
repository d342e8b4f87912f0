"""From options to a finished model folder."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from itertools import chain
from operator import attrgetter
from typing import Any

import torch

from parsegym.agents.folder import DESCRIPTION, WEIGHTS, build_model, load_model
from parsegym.agents.model import Model, Variant
from parsegym.agents.network import Blueprint
from parsegym.agents.pretrained import fetch_encoder
from parsegym.agents.sizes import JOINT_PARSERS, POLICIES
from parsegym.data.characters import to_characters
from parsegym.data.corpora import load_corpus
from parsegym.data.corpus import Corpus
from parsegym.data.formats import read_corpus
from parsegym.data.lexicon import VECTOR, Lexicon
from parsegym.data.schema import Schema
from parsegym.data.sentence import Sentence
from parsegym.data.text import Tokeniser
from parsegym.data.vectors import VectorTable, load_vectors
from parsegym.errors import InputError
from parsegym.rewards.rules import BUILT_IN, RuleSet
from parsegym.training.checkpoint import CHECKPOINT, read_header
from parsegym.training.inheritance import resolve
from parsegym.training.loop import METRICS, Loop
from parsegym.training.options import Options
from parsegym.training.team import join_team

_log = logging.getLogger(__name__)
_HELD_OUT = 10


def train(**given: Any) -> dict[str, Any]:
    """Run one phase, and return what its ``metrics.json`` holds.

    The keywords are the flags of ``parsegym train``, with underscores. ``vectors`` may also be
    an object with ``stoi`` and ``vectors``, such as torchtext's.
    """
    table = given["vectors"] if hasattr(given.get("vectors"), "stoi") else None
    return run(
        resolve(given if table is None else given | {"vectors": type(table).__name__}), table
    )


def run(options: Options, table: VectorTable | None = None) -> dict[str, Any]:
    """``train``, for options that are already resolved."""
    resumes = options.resume and (options.folder / CHECKPOINT).exists()
    with join_team(options.device) as team, _torch_settings(options, team.device):
        if not resumes:
            _check_folder(options)
        as_read, dev_sentences = _read_splits(options)
        sentences, device = as_read, team.device
        if options.characters:
            sentences, dev_sentences = ([*map(to_characters, s)] for s in (as_read, dev_sentences))
        variant = Variant(options.step_limit, options.sequential)
        if resumes:
            header = read_header(options.folder) | {"rules": asdict(variant)}
            model = build_model(header, options.folder / CHECKPOINT, device)
        elif source := options.source:
            model = load_model(source, device)
            model = model.carried_to(
                sentences, variant, options.phase != "rl", _foreseen(options, model)
            )
        else:
            model = _new_model(options, sentences, table, variant, device)
        # A model keeps splitting text as its first, and usually largest, corpus did.
        if not resumes and model.tokeniser == Tokeniser():
            model.tokeniser = Tokeniser.of(as_read)
        corpus, dev = (Corpus(s, model.schema, device) for s in (sentences, dev_sentences))
        loop = Loop(options, model, corpus, dev, team)
        if resumes:
            loop.resume()
        _check_corpora(options, corpus, dev)
        try:
            return loop.run()
        except OSError as error:
            advice = "the best model so far is kept, and --resume continues the run"
            raise OSError(
                error.errno, f"{error.strerror or error} in {options.folder}; {advice}"
            ) from error


def _foreseen(options: Options, model: Model) -> list[str]:
    """The rules that a policy is shown: the built-in ones that it is rewarded for."""
    if not (options.phase == "rl" and options.consistency and options.foresight):
        return []
    return [
        name for name in RuleSet(options.rules, model.schema.layer_names).names if name in BUILT_IN
    ]


def _check_folder(options: Options) -> None:
    folder = options.folder
    if options.source and options.source.resolve() == folder.resolve():
        raise InputError("a run cannot replace the model that it starts from: change --out")
    is_used = any((folder / name).exists() for name in (WEIGHTS, DESCRIPTION, METRICS, CHECKPOINT))
    if is_used and options.resume:
        raise InputError(
            f"has no {CHECKPOINT} to resume: --init-from starts a new run from it", folder
        )
    if is_used and not options.overwrite:
        message = "already holds a run: choose another --out, or pass --resume or --overwrite"
        raise InputError(message, folder)
    if options.resume:
        _log.warning("%s holds no run to resume, so this one starts from the beginning.", folder)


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
    variant: Variant,
    device: torch.device,
) -> Model:
    is_joint = options.phase == "joint"
    layers = [layer for layer in options.layers if not (is_joint and layer == "sem")]
    if (is_joint or options.characters) and not {*layers} & {"syn", "bracket"} & _layers_in(
        sentences
    ):
        asker = "--phase joint" if is_joint else "--characters"
        raise InputError(
            f"{asker} needs a corpus with dependency trees or brackets, and in --layers"
        )
    schema = Schema.of(sentences, options.tags, layers)
    if not is_joint and not any(schema.layers):
        raise InputError("no action builds brackets: to learn them alone, use --phase joint")
    tokens = list(chain.from_iterable(map(attrgetter("words"), sentences)))
    sizes = (JOINT_PARSERS if is_joint else POLICIES)[options.preset]
    sizes = replace(sizes, hidden=options.hidden_size or sizes.hidden)
    lexicon, vectors = Lexicon.of(tokens), None
    if options.vectors:
        forms = set(tokens)
        source = options.vectors if table is None else table
        vectors = load_vectors(source, wanted=forms | set(map(str.lower, forms)))
        sizes = replace(sizes, word=vectors.table.shape[1])
        lexicon = replace(lexicon, vector_words=vectors.words)
        covered = int(lexicon.features(list(forms))[:, VECTOR].count_nonzero())
        if not covered:
            raise InputError("has no vector for any word of the training set", options.vectors)
        _log.info(
            f"The vectors cover {covered:,} of the training set's {len(forms):,} distinct words."
        )
    encoder, weights = fetch_encoder(options.encoder) if options.encoder else (None, {})
    model = Model(
        Blueprint(schema, lexicon, sizes, encoder), variant, device, characters=options.characters
    )
    if vectors:
        model.network.base.set_vectors(vectors.table)
    if pretrained := model.network.base.pretrained:
        pretrained.transformer.load_state_dict(weights)
    return model


def _layers_in(sentences: Sequence[Sentence]) -> set[str]:
    fields = {
        "tag": ("upos", "xpos"),
        "syn": ("heads",),
        "sem": ("edges",),
        "bracket": ("brackets",),
    }
    return {
        layer
        for layer, names in fields.items()
        if any(any(map(attrgetter(n), sentences)) for n in names)
    }


def _check_corpora(options: Options, corpus: Corpus, dev: Corpus) -> None:
    brackets, dev_brackets = (
        int(c.bracketed.sum()) * bool(c.schema.span_labels) for c in (corpus, dev)
    )
    if not (dev.known.any() or dev_brackets):
        raise InputError("the dev set has none of the layers that are trained")
    tags, trees, graphs = corpus.known.sum(0).tolist()
    _log.info(
        f"Training on {len(corpus):,} sentences ({tags:,} with tags, {trees:,} with trees, "
        f"{graphs:,} with graphs, {brackets:,} with brackets) "
        f"on {corpus.words.device}; {len(dev):,} for dev. "
        f"Watch it with: tensorboard --logdir {options.out}"
    )
    wanted = {*options.layers} - ({"sem"} if options.phase == "joint" else set())
    if ignored := (wanted & _layers_in(corpus.sentences)) - {*corpus.schema.layer_names}:
        _log.warning(
            "The model was built without %s, and cannot gain a layer.",
            " and ".join(sorted(ignored)),
        )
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
