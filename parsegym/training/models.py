"""The model that a run starts with: a new one, or a trained one that goes on."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

import psutil
import torch

from parsegym.agents.array_model import Game
from parsegym.agents.budget import weight_budget
from parsegym.agents.model import Model
from parsegym.agents.modules.encoder_spec import fetch_encoder
from parsegym.agents.networks import JOINT, NETWORKS
from parsegym.agents.networks.base import Blueprint
from parsegym.data.columns import LEMMAS, column_names, learn_columns
from parsegym.data.layers import MODEL_LAYERS, ModelLayer
from parsegym.data.lexicon import VECTOR, Lexicon
from parsegym.data.schema import Schema
from parsegym.data.sentence import Sentence, TagColumn, layers_in
from parsegym.data.vectors import VectorTable, load_vectors
from parsegym.errors import InputError
from parsegym.storage.description import DESCRIPTION, Description
from parsegym.storage.folder import build_model, reading_weights
from parsegym.training.options import COUNT, Limit, absolute_if_local, option

_log = logging.getLogger(__name__)
CHANGEABLE = frozenset({"freeze_encoder", "cache_encoder"})
"""The options that a run may set otherwise than its starting model had them."""


@dataclass(frozen=True)
class ModelOptions:
    topic: ClassVar[str] = "the model, which a starting model fixes"

    preset: str = option(
        "fast",
        "The network: fast is ours, and paper is that of the paper that the phase follows.",
        Limit("a network, such as fast or paper", lambda x: x in NETWORKS and JOINT not in x),
    )
    hidden_size: int | None = option(
        None, "The width of each direction of the main BiLSTMs. Without it, the preset's.", COUNT
    )
    layers: tuple[ModelLayer, ...] = option(
        MODEL_LAYERS,
        "The layers of annotation to learn, where the corpus has them: part-of-speech tags, the "
        "syntactic dependency tree, the semantic graph, and constituent brackets.",
        Limit("at least one layer", len),
    )
    tags: TagColumn | None = option(
        None, "Which part-of-speech column is the tag layer. Without it, upos if the corpus has it."
    )
    columns: bool = option(
        True, "Also learn lemmas, morphology, the other part-of-speech column and DM's frames."
    )
    characters: bool = option(
        False, "Parse characters instead of words, and so find the words too, as for Chinese."
    )
    sequential: bool = option(
        False, "Build all tags first, then the tree, then the graph, instead of in any order."
    )
    vectors: str | None = option(
        None,
        "Pretrained word vectors: a GloVe or word2vec text file, or a name such as glove.6B.100d.",
        metavar="FILE|NAME",
        clean=absolute_if_local,
    )
    encoder: str | None = option(
        None,
        "A pretrained transformer that reads the words first: a Hugging Face name, or a folder.",
        clean=absolute_if_local,
    )
    encoder_layers: int | None = option(
        None, "Use only this many of the first layers of --encoder.", COUNT
    )
    freeze_encoder: bool = option(
        False, "Do not train the weights of --encoder. A later run may choose anew."
    )
    cache_encoder: bool = option(
        False,
        "Run --encoder only once over the training set, and keep its output in memory. It is then "
        "not trained. A later run may choose anew.",
    )

    def network(self, phase: str) -> str:
        """The name of its row in ``NETWORKS``."""
        name = JOINT + self.preset if phase == "joint" else self.preset
        if name not in NETWORKS:
            raise InputError(f"--preset {self.preset} has no joint parser")
        return name


def new_schema(
    options: ModelOptions, phase: str, sentences: Sequence[Sentence], gold: Sequence[Sentence]
) -> Schema:
    """The layers and labels that a new model learns from ``sentences``, which include ``gold``."""
    is_joint = phase == "joint"
    layers = [layer for layer in options.layers if not (is_joint and layer == "sem")]
    has_syntax = {"syn", "bracket"} & {*layers} & layers_in(sentences)
    if (is_joint or options.characters) and not has_syntax:
        asker = "--phase joint" if is_joint else "--characters"
        raise InputError(f"{asker} needs a corpus with dependency trees or brackets to learn")
    schema = Schema.of(sentences, options.tags, layers, bare_labels=True)
    if not is_joint and not any(schema.layers):
        raise InputError("no action builds brackets: to learn them alone, use --phase joint")
    names = column_names(schema.tag_column, schema.layer_names) if options.columns else []
    # An edit script changes a word, and not its last character.
    names = [name for name in names if not (options.characters and name == LEMMAS)]
    columns = learn_columns(gold, names)
    columns |= learn_columns(sentences, [name for name in names if name not in columns])
    return replace(schema, columns=columns)


def new_model(
    options: ModelOptions,
    phase: str,
    schema: Schema,
    game: Game,
    reads_locks: bool,
    tokens: Sequence[str],
    table: VectorTable | None,
    device: torch.device,
) -> Model:
    """An untrained model for a corpus of ``tokens``. ``table`` stands in for a file of vectors."""
    name = options.network(phase)
    kind, sizes = NETWORKS[name]
    sizes = replace(sizes, hidden=options.hidden_size or sizes.hidden)
    lexicon, vectors = Lexicon.of(tokens), None
    if options.vectors:
        forms = set(tokens)
        source = options.vectors if table is None else table
        vectors = load_vectors(source, wanted=forms | set(map(str.lower, forms)))
        sizes = replace(sizes, word=vectors.table.shape[1])
        lexicon = replace(lexicon, vector_words=vectors.words)
        covered = int((lexicon.features(list(forms))[:, VECTOR] > 0).sum())
        if not covered:
            raise InputError("has no vector for any word of the training set", options.vectors)
        _log.info(f"The vectors cover {covered:,} of {len(forms):,} distinct training words.")
    depth = options.encoder_layers
    encoder, weights = fetch_encoder(options.encoder, depth) if options.encoder else (None, {})
    memory = psutil.virtual_memory().total
    advice = "lower --hidden-size or --encoder-layers" if encoder else "lower --hidden-size"
    refusal = InputError(f"the network is too large to train in {memory / 1e9:.0f} GB: {advice}")
    # On the CPU a weight that is trained has a gradient and two moments beside it.
    with weight_budget(memory / (4 if device.type == "cpu" and not encoder else 1), refusal):
        blueprint = Blueprint(name, kind, sizes, schema, lexicon, encoder, reads_locks=reads_locks)
        model = Model(blueprint, game, device, characters=options.characters)
    if vectors:
        model.network.base.set_vectors(vectors.table)
    if pretrained := model.network.base.pretrained:
        pretrained.transformer.load_state_dict(weights)
        if options.cache_encoder:
            pretrained.favour_later_layers()
    return model


def continued_model(
    source: Path, stored: Description, blueprint: Blueprint, game: Game, device: torch.device
) -> Model:
    """The model in the folder ``source``, grown to ``blueprint``'s words, labels and rules."""
    for layer in ("tags", "syn_labels", "sem_labels"):
        if added := getattr(blueprint.schema, layer)[len(stored["schema"][layer]) :]:
            message = "The model gains %d %s, such as %s: is this corpus annotated as its own was?"
            _log.warning(message, len(added), layer.replace("_", " "), " ".join(added[:5]))
    model = build_model(stored, source / DESCRIPTION, device, blueprint, game)
    with reading_weights(source, stored) as weights:
        model.take_weights(weights)
    return model
