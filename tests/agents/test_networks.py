from collections import Counter

import pytest
import torch
from torch import nn

from parsegym.agents import paper
from parsegym.agents.layers import BiLSTM
from parsegym.data.sample import sample_corpus
from parsegym.envs.game import Actions, Kind
from parsegym.envs.oracle import GoldPlan
from tests.agents.models import policy_in, read, tiny
from tests.envs.cases import CHASE, SLEEP

presets = pytest.mark.parametrize("preset", ["fast", "paper"])
networks = pytest.mark.parametrize("preset", ["revising", "fast", "paper"])


def test_bilstm_equals_torchs_on_packed_sequences():
    torch.manual_seed(0)
    ours, theirs = BiLSTM(3, 4, 2), nn.LSTM(3, 4, 2, bidirectional=True, batch_first=True)
    for name, parameter in theirs.named_parameters():
        kind, _, place = name.partition("_l")
        side = ours.leftward if place.endswith("reverse") else ours.rightward
        parameter.data = getattr(side[int(place[0])], f"{kind}_l0").data
    x, words = torch.randn(3, 6, 3), torch.tensor([2, 5, 1])
    packed = nn.utils.rnn.pack_padded_sequence(x, words + 1, True, enforce_sorted=False)
    expected, _ = nn.utils.rnn.pad_packed_sequence(theirs(packed)[0], batch_first=True)
    real = torch.arange(6) <= words[:, None]
    torch.testing.assert_close(ours(x, words)[real], expected[real])


def halfway(model, batch):
    state = model.game.start(batch.lengths, batch.words.shape[1])
    rows = torch.arange(len(batch.rows))
    return state._replace(parse=GoldPlan(model.game, batch.gold).parse_at(rows, rows * 0 + 2))


@networks
def test_scores_do_not_depend_on_padding_or_neighbours(preset):
    model, corpus = tiny(sorted(sample_corpus("dev")[:6], key=len), preset)
    batch, memory = read(model, corpus, range(6))
    together = model.network(memory, batch.lengths, batch.gold)
    batch, memory = read(model, corpus, [0])
    alone, n = model.network(memory, batch.lengths, batch.gold), len(corpus.sentences[0])
    assert n < together.values.shape[1]
    torch.testing.assert_close(together.simple[:1, :n], alone.simple)
    torch.testing.assert_close(together.values[:1, :n], alone.values)
    torch.testing.assert_close(together.syn.heads[:1, :n, : n + 1], alone.syn.heads)
    torch.testing.assert_close(together.sem.heads[:1, :n, : n + 1], alone.sem.heads)


@networks
@pytest.mark.parametrize("field", ["tags", "labels", "graph"])
def test_each_layer_of_the_state_reaches_other_tokens(preset, field):
    model, corpus = tiny([CHASE], preset)
    batch, memory = read(model, corpus, [0])
    cleared = getattr(batch.gold, field).clone()
    cleared[0, 0] = 0
    parses = batch.gold, batch.gold._replace(**{field: cleared})
    full, partial = (model.network(memory, batch.lengths, parse) for parse in parses)
    assert not torch.equal(full.simple[0, 1], partial.simple[0, 1])


def test_paper_network_scores_alike_a_word_at_a_time(monkeypatch):
    model, corpus = tiny([CHASE, SLEEP], "paper")
    found = []
    for chunk in (10**6, 1):
        monkeypatch.setattr(paper, "_CHUNK", chunk)
        batch, memory = read(model, corpus, [0, 1])
        heads = model.network(memory, batch.lengths, batch.gold).sem.heads
        found.append([heads, *torch.autograd.grad(heads.sum(), model.network.sem.parameters())])
    torch.testing.assert_close(*found)


def test_paper_network_is_one_softmax_over_all_actions():
    model, corpus = tiny([CHASE], "paper")
    batch, memory = read(model, corpus, [0])
    state = halfway(model, batch)
    scores = model.network(memory, state.lengths, state.parse)
    zeros = torch.zeros(3, dtype=torch.long)
    syn = scores.syn.labels(zeros, zeros, torch.tensor([0, 2, 3]))
    sem = scores.sem.labels(zeros[:2], zeros[:2], torch.tensor([2, 3]))
    total = torch.cat([scores.simple[0, 0], syn.flatten(), sem.flatten()]).logsumexp(0)
    slots = torch.zeros(1, 3, 6, dtype=torch.bool)
    slots[0, 0, 1] = True  # the arc of "Dogs": nsubj, the first label, from word 2
    found = policy_in(model, memory, state).log_likelihood(batch.gold, slots)
    torch.testing.assert_close(found[0, 0], syn[1, 0] - total)


@presets
def test_actions_are_legal_and_drawn_as_often_as_their_probability_says(preset):
    model, corpus = tiny([CHASE, SLEEP], preset)
    batch, memory = read(model, corpus, [1] * 8000 + [0])
    state = model.game.start(batch.lengths, 3)
    with torch.no_grad():
        (operations, targets), log_probs, *_ = policy_in(model, memory, state).choose(sample=True)
    drawn = list(zip(operations[:-1, 0].tolist(), targets[:-1, 0].tolist(), strict=True))
    probabilities = dict(zip(drawn, log_probs[:-1, 0].exp().tolist(), strict=True))
    # NOTHING, TOP_PRED, 2 tags, root from 0, and from word 2: nsubj, obj, ARG1, ARG2.
    assert len(probabilities) == 9
    assert sum(probabilities.values()) == pytest.approx(1, abs=1e-4)
    for action, count in Counter(drawn).items():
        assert count / 8000 == pytest.approx(probabilities[action], abs=0.02)
    assert (operations[:-1, 2] == Kind.NOTHING).all()
    assert (log_probs[:-1, 2] == 0).all()
    # From the empty parse, every legal action but NOTHING changes something.
    after = model.game.step(state, Actions(operations, targets)).parse
    changed = (after.tags > 0) | (after.labels > 0) | after.graph.any(-1)
    assert torch.equal(changed, operations != Kind.NOTHING)


@presets
@pytest.mark.parametrize("sequential", [False, True])
def test_averaged_likelihood_is_the_mean_over_shuffles(preset, sequential):
    model, corpus = tiny([CHASE], preset, sequential)
    batch, memory = read(model, corpus, [0] * 4000)
    plan, rows = GoldPlan(model.game, batch.gold), torch.arange(4000)
    with torch.no_grad():
        policy = policy_in(model, memory, model.game.start(batch.lengths, 3))
        sampled = policy.log_likelihood(batch.gold, plan.due(rows, rows * 0))
        averaged = policy.log_likelihood(batch.gold, plan.possible(rows, rows * 0))
    assert sampled.isfinite().all()
    torch.testing.assert_close(sampled.mean(0), averaged[0], atol=0.1, rtol=0)
