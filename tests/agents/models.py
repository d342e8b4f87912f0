"""Tiny untrained models, with weights large enough that every input matters."""

from dataclasses import replace

import torch

from parsegym.agents.model import Model, Variant
from parsegym.agents.network import Blueprint
from parsegym.agents.policy import Policy
from parsegym.agents.sizes import AttentionSizes, Sizes
from parsegym.data.corpus import Corpus
from parsegym.data.lexicon import Lexicon
from parsegym.data.parse import MODEL_LAYERS
from parsegym.data.schema import Schema

ATTENTION = AttentionSizes(1, 16, 2, 8, 16, 3, 4)


def tiny(sentences, preset, sequential=False):
    """A model and its corpus. The presets "joint" and "revising" are two more kinds of "fast"."""
    torch.manual_seed(0)
    is_joint = preset == "joint"
    schema = Schema.of(sentences, layers={*MODEL_LAYERS} - ({"sem"} if is_joint else set()))
    lexicon = Lexicon.of(word for sentence in sentences * 3 for word in sentence.words)
    sizes = Sizes(preset, word=8, spelling=8, hidden=8, state=8, arc=8, label=8, span=8)
    if is_joint:
        sizes = replace(sizes, preset="fast", attention=ATTENTION)
    if preset == "revising":
        sizes = replace(sizes, preset="fast", revises=True)
    model = Model(
        Blueprint(schema, lexicon, sizes), Variant(sequential=sequential), torch.device("cpu")
    )
    with torch.no_grad():
        for parameter in model.network.parameters():
            parameter.normal_(std=0.3)
    return model, Corpus(sentences, schema)


def encode(model, corpus, rows):
    batch = corpus.batch(torch.as_tensor(rows))
    return batch, model.network.encode(model.features(corpus)[batch.words], batch.lengths)


def read(model, corpus, rows):
    batch, shared = encode(model, corpus, rows)
    return batch, model.network.prepare(shared)


def policy_in(model, memory, state):
    return Policy(model.game, state, model.network(memory, state.lengths, state.parse))
