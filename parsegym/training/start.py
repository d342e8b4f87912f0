"""The recipe and the model that a run starts with: a new one, a finished one, or its own."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from operator import attrgetter

import psutil
import torch

from parsegym.agents.budget import weight_budget
from parsegym.agents.model import Model
from parsegym.agents.modules.pretrained import fetch_encoder
from parsegym.agents.networks import JOINT, NETWORKS
from parsegym.agents.networks.base import Blueprint
from parsegym.data.collector import without_collection
from parsegym.data.columns import LEMMAS, column_names, learn_columns
from parsegym.data.lexicon import VECTOR, Lexicon
from parsegym.data.schema import Schema
from parsegym.data.sentence import Sentence, layers_in
from parsegym.data.vectors import VectorTable, load_vectors
from parsegym.errors import InputError
from parsegym.storage.folder import (
    CHECKPOINT,
    DESCRIPTION,
    build_model,
    read_blueprint,
    reading_weights,
)
from parsegym.training.algorithms import ALGORITHMS
from parsegym.training.corpora import Corpora
from parsegym.training.inheritance import Request
from parsegym.training.options import Options
from parsegym.training.recipe import Recipe, make_recipe, resumed_recipe

_log = logging.getLogger(__name__)


@without_collection()
def start(
    request: Request, corpora: Corpora, table: VectorTable | None, device: torch.device
) -> tuple[Recipe, Model]:
    """A resumed run's model is still without its weights. ``table`` stands in for the vectors."""
    options, stored, sentences = request.options, request.stored, corpora.train
    tokens = list(chain.from_iterable(map(attrgetter("words"), corpora.bare() or sentences)))
    if stored is None:
        return _new(options, sentences, tokens, table, device)
    if request.resumed:
        path = options.folder / CHECKPOINT
        blueprint = read_blueprint(stored, path)
        recipe = resumed_recipe(options, request.resumed, stored, blueprint, len(tokens))
        return recipe, build_model(stored, path, device, blueprint, recipe.game)

    assert request.source
    path, grows = request.source / DESCRIPTION, options.phase != "rl"
    old, game = read_blueprint(stored, path), stored["game"]
    if not grows and options.sequential != game.sequential:
        _log.warning("The model learned another order of play: --sequential is best pretrained.")
    lexicon = old.lexicon.extended(tokens) if grows or options.adapt else old.lexicon
    schema = old.schema.carried_to(sentences, grows) if sentences else old.schema
    blueprint = replace(old, schema=schema, lexicon=lexicon)
    for layer in ("tags", "syn_labels", "sem_labels"):
        if added := getattr(schema, layer)[len(getattr(old.schema, layer)) :]:
            message = "The model gains %d %s, such as %s: is this corpus annotated as its own was?"
            _log.warning(message, len(added), layer.replace("_", " "), " ".join(added[:5]))
    is_new = bool(request.given & {"train", "data"})
    is_tuning = grows and is_new and blueprint.schema.label_count == old.schema.label_count
    recipe = make_recipe(options, blueprint, len(tokens), game, is_tuning)
    pays = ALGORITHMS[recipe.algorithm].is_rewarded and options.step_cost > 0 and options.foresight
    # A network with one pace waits for its tags, and would never end without them.
    hurries = pays and recipe.actions == "one" and "several" in blueprint.kind.paces
    blueprint = replace(blueprint, foresight=recipe.foresight, hurries=hurries)
    model = build_model(stored, path, device, blueprint, recipe.game)
    with reading_weights(request.source, stored) as weights:
        model.take_weights(weights)
    return recipe, model


def _new(
    options: Options,
    sentences: Sequence[Sentence],
    tokens: Sequence[str],
    table: VectorTable | None,
    device: torch.device,
) -> tuple[Recipe, Model]:
    name = JOINT * (options.phase == "joint") + options.preset
    if name not in NETWORKS:
        raise InputError(f"--preset {options.preset} has no joint parser")
    (kind, sizes), schema = NETWORKS[name], _new_schema(options, sentences)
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
    depth = options.encoder_layers
    if not options.encoder and (depth or options.cache_encoder):
        raise InputError("--encoder-layers and --cache-encoder need --encoder")
    encoder, weights = fetch_encoder(options.encoder, depth) if options.encoder else (None, {})
    blueprint = Blueprint(name, kind, sizes, schema, lexicon, encoder)
    recipe = make_recipe(options, blueprint, len(tokens))
    memory = psutil.virtual_memory().total
    refusal = InputError(
        f"the network is too large to train in {memory / 1e9:.0f} GB of memory: lower --hidden-size"
        + ", or --encoder-layers" * bool(encoder)
    )
    # On the CPU a weight that is trained has a gradient and two moments beside it.
    with weight_budget(memory / (4 if device.type == "cpu" and not encoder else 1), refusal):
        model = Model(blueprint, recipe.game, device, characters=options.characters)
    if vectors:
        model.network.base.set_vectors(vectors.table)
    if pretrained := model.network.base.pretrained:
        pretrained.transformer.load_state_dict(weights)
        if options.cache_encoder:
            pretrained.favour_later_layers()
    return recipe, model


def _new_schema(options: Options, sentences: Sequence[Sentence]) -> Schema:
    is_joint = options.phase == "joint"
    layers = [layer for layer in options.layers if not (is_joint and layer == "sem")]
    has_syntax = {"syn", "bracket"} & {*layers} & layers_in(sentences)
    if (is_joint or options.characters) and not has_syntax:
        asker = "--phase joint" if is_joint else "--characters"
        raise InputError(f"{asker} needs a corpus with dependency trees or brackets to learn")
    schema = Schema.of(sentences, options.tags, layers)
    if not is_joint and not any(schema.layers):
        raise InputError("no action builds brackets: to learn them alone, use --phase joint")
    names = column_names(schema.tag_column, schema.layer_names) if options.columns else []
    # A script edits a word, and not its last character.
    names = [name for name in names if not (options.characters and name == LEMMAS)]
    return replace(schema, columns=learn_columns(sentences, names))
