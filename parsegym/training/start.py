"""The model that a run starts with: a new one, a finished one, or an interrupted run's."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import chain
from operator import attrgetter

import torch

from parsegym.agents.folder import build_model, load_model
from parsegym.agents.model import Model, Variant
from parsegym.agents.network import Blueprint
from parsegym.agents.pretrained import fetch_encoder
from parsegym.agents.sizes import JOINT_PARSERS, POLICIES, REVISING
from parsegym.data.lexicon import VECTOR, Lexicon
from parsegym.data.parse import LAYERS, SEM
from parsegym.data.schema import Schema
from parsegym.data.sentence import Sentence
from parsegym.data.vectors import VectorTable, load_vectors
from parsegym.envs.game import STEP_LIMIT
from parsegym.errors import InputError
from parsegym.rewards.rules import BUILT_IN, RuleSet
from parsegym.training.checkpoint import CHECKPOINT, read_header
from parsegym.training.options import Options

_log = logging.getLogger(__name__)
# Later revisions change little, and a few sentences would swing between two parses for ever.
_REVISIONS = 2


def starting_model(
    options: Options, sentences: Sequence[Sentence], table: VectorTable | None, device: torch.device
) -> Model:
    """The model to train on ``sentences``. ``table`` stands in for ``options.vectors``."""
    if not (source := options.source):
        return _new_model(options, sentences, table, device)
    model, grow = load_model(source, device), options.phase != "rl"
    _warn_of_misfits(options, model)
    variant = _variant(options, model.blueprint.sizes.revises)
    return model.carried_to(sentences, variant, grow, _foreseen(options, model))


def _warn_of_misfits(options: Options, model: Model) -> None:
    blueprint = model.blueprint
    if options.phase == "rl" and options.sequential != model.game.sequential:
        _log.warning("The model learned another order of play: --sequential is best pretrained.")
    if blueprint.sizes.revises and options.gold_loss == "sampled":
        _log.warning("--gold-loss only applies to a model that was built with --actions one.")
    if options.cache_encoder and not blueprint.encoder:
        _log.warning("--cache-encoder only applies to a model that was built with --encoder.")


def interrupted_model(options: Options, device: torch.device) -> Model:
    """The one that the run's checkpoint describes, still without its weights."""
    header = read_header(options.folder)
    header["rules"] = asdict(_variant(options, bool(header["sizes"].get("revises"))))
    return build_model(header, options.folder / CHECKPOINT, device)


def _variant(options: Options, revises: bool) -> Variant:
    drafting = len(LAYERS) if options.sequential else 1
    limit = drafting + _REVISIONS if revises else STEP_LIMIT
    return Variant(options.step_limit or limit, options.sequential)


def _foreseen(options: Options, model: Model) -> list[str]:
    """The rules that a policy is shown: the built-in ones that it is rewarded for."""
    if not (options.phase == "rl" and options.consistency and options.foresight):
        return []
    rules = RuleSet(options.rules, model.schema.layer_names)
    return [name for name in rules.names if name in BUILT_IN]


def _revises(options: Options, schema: Schema) -> bool:
    """Whether a new policy takes several actions a step."""
    # A reviser scores tops among the edges, so it cannot learn graphs that have nothing else.
    has_bare_tops = schema.layers[SEM] and not schema.sem_labels
    needs_one = (options.preset, options.gold_loss) != ("fast", "averaged") or has_bare_tops
    if options.actions == "several" and needs_one:
        causes = "--preset paper, --gold-loss sampled and graphs without edges"
        raise InputError(f"{causes} need --actions one")
    return options.actions == "several" or not (options.actions or needs_one or options.sequential)


def _new_model(
    options: Options,
    sentences: Sequence[Sentence],
    table: VectorTable | None,
    device: torch.device,
) -> Model:
    is_joint = options.phase == "joint"
    layers = [layer for layer in options.layers if not (is_joint and layer == "sem")]
    has_syntax = {"syn", "bracket"} & {*layers} & layers_in(sentences)
    if (is_joint or options.characters) and not has_syntax:
        asker = "--phase joint" if is_joint else "--characters"
        raise InputError(f"{asker} needs a corpus with dependency trees or brackets to learn")
    schema = Schema.of(sentences, options.tags, layers)
    if not is_joint and not any(schema.layers):
        raise InputError("no action builds brackets: to learn them alone, use --phase joint")
    tokens = list(chain.from_iterable(map(attrgetter("words"), sentences)))
    sizes = (JOINT_PARSERS if is_joint else POLICIES)[options.preset]
    if not is_joint and _revises(options, schema):
        sizes = REVISING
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
    name, depth = options.encoder, options.encoder_layers
    if not name and (depth or options.cache_encoder):
        raise InputError("--encoder-layers and --cache-encoder need --encoder")
    encoder, weights = fetch_encoder(name, depth) if name else (None, {})
    blueprint = Blueprint(schema, lexicon, sizes, encoder)
    model = Model(
        blueprint, _variant(options, sizes.revises), device, characters=options.characters
    )
    if vectors:
        model.network.base.set_vectors(vectors.table)
    if pretrained := model.network.base.pretrained:
        pretrained.transformer.load_state_dict(weights)
        if options.cache_encoder:
            pretrained.favour_later_layers()
    return model


def layers_in(sentences: Sequence[Sentence]) -> set[str]:
    """The layers that any of the sentences has."""
    fields = {"upos": "tag", "xpos": "tag", "heads": "syn", "edges": "sem", "brackets": "bracket"}
    return {layer for name, layer in fields.items() if any(map(attrgetter(name), sentences))}
