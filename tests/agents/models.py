"""Tiny untrained models, with weights large enough that every input matters."""

import torch

from parsegym.agents.model import Model, Rules
from parsegym.agents.policy import Policy
from parsegym.agents.sizes import Sizes
from parsegym.data.corpus import Corpus
from parsegym.data.lexicon import Lexicon
from parsegym.data.schema import Schema


def tiny(sentences, preset, sequential=False):
    """A model and a batch of all the sentences."""
    torch.manual_seed(0)
    schema = Schema.of(sentences)
    lexicon = Lexicon.of(word for sentence in sentences * 3 for word in sentence.words)
    sizes = Sizes(preset, word=8, spelling=8, hidden=8, state=8, arc=8, label=8)
    model = Model(schema, lexicon, sizes, Rules(sequential=sequential), torch.device("cpu"))
    with torch.no_grad():
        for parameter in model.network.parameters():
            parameter.normal_(std=0.3)
    return model, Corpus(sentences, schema)


def read(model, corpus, rows):
    batch = corpus.batch(torch.as_tensor(rows))
    return batch, model.network.read(model.features(corpus)[batch.words], batch.lengths)


def policy_in(model, memory, state):
    return Policy(model.game, state, model.network(memory, state.lengths, state.parse))
