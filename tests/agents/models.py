"""Tiny untrained models, with weights large enough that every input matters."""

from dataclasses import replace

import torch

from parsegym.agents.array_model import Game
from parsegym.agents.model import Model
from parsegym.agents.modules.sizes import AttentionSizes, Sizes
from parsegym.agents.networks.base import Blueprint
from parsegym.data.corpus import Corpus
from parsegym.data.layers import MODEL_LAYERS
from parsegym.data.lexicon import Lexicon
from parsegym.data.parse import Parse
from parsegym.data.schema import Schema
from parsegym.rewards.rules import built_in_for
from parsegym.storage.weight_migration import network_class
from parsegym.training.algorithms import ALGORITHMS

ATTENTION = AttentionSizes(1, 16, 2, 8, 16, 3, 4)
POLICIES = ["fast", "paper", "one-action"]
ACTION_MODES = [("fast", "several"), *((name, "one") for name in POLICIES)]


def tiny(sentences, name, sequential=False, foresight=(), step_limit=16, schema=None):
    """A model with the network of that name, or "joint", and its corpus."""
    torch.manual_seed(0)
    is_joint = name == "joint"
    schema = schema or Schema.of(
        sentences, layers={*MODEL_LAYERS} - ({"sem"} if is_joint else set())
    )
    lexicon = Lexicon.of(word for sentence in sentences * 3 for word in sentence.words)
    sizes = Sizes(word=8, spelling=8, hidden=8, state=8, arc=8, label=8, span=8)
    if is_joint:
        name, sizes = "joint-fast", replace(sizes, attention=ATTENTION)
    kind = network_class(name)
    game = Game(
        next(iter(kind.action_modes), "one"),
        dict.fromkeys(kind.action_modes, step_limit),
        sequential,
    )
    blueprint = Blueprint(name, kind, sizes, schema, lexicon, foresight=foresight)
    model = Model(blueprint, game, torch.device("cpu"))
    with torch.no_grad():
        for key, parameter in model.network.named_parameters():
            if not key.startswith("foresight"):
                parameter.normal_(std=0.3)
    return model, Corpus(sentences, schema)


def encode(model, corpus, rows):
    batch = corpus.batch(torch.as_tensor(rows))
    return batch, model.network.encode(model.features(corpus.forms)[batch.words], batch.lengths)


def state_of(model, batch, parse=None, steps=1):
    """The batch's episodes at ``parse``, or else at their start."""
    state = model.space().start(batch.lengths, batch.words.shape[1])
    return state if parse is None else state._replace(parse=parse, steps=state.steps + steps)


def algorithm_of(model, corpus, algorithm=None, sources=None, **options):
    """That algorithm, or else the model's pretraining, with its defaults but for ``options``."""
    modes = model.network.action_modes
    usual = "dagger" if "several" in modes else "cloning" if modes else "joint"
    kind, defaults, _ = ALGORITHMS[algorithm or usual]
    options = replace(defaults, **{"rules": built_in_for(model.schema.layer_names)} | options)
    return kind(options, model, options.task(corpus, sources))


def random_parse(size, width, labels=2):
    """With missing heads, cycles and words that are their own heads."""
    heads = torch.randint(-1, width + 1, (size, width))
    graph = torch.randint(1, labels + 1, (size, width, width + 1), dtype=torch.int16)
    graph[..., 0] = 1
    arcs = torch.randint(1, labels + 1, (size, width)) * (heads >= 0)
    tags = torch.randint(labels + 1, (size, width))
    return Parse(tags, heads, arcs, graph * (torch.rand(graph.shape) < 0.2))


def random_state(space, batch, layers=None):
    """Legal but haphazard parses of the batch's sentences, with a part of gold."""
    state = space.start(batch.lengths, batch.words.shape[1], layers)
    free = type(space)(space.schema, erase=True)
    for _ in range(3):
        choices = torch.tensor(free.choices(state.width))
        noise = (torch.rand(*batch.words.shape, len(choices)) * choices).long()
        right = free.pack(state, free.oracle(state, batch.gold))
        integers = torch.where(torch.rand(*batch.words.shape, 1) < 0.5, right, noise)
        state = state._replace(parse=free.step(state, free.unpack(state, integers)).parse)
    return state._replace(steps=torch.randint_like(state.steps, 1, 4))
