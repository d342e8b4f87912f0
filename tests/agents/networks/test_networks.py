import pytest
import torch

from parsegym.agents.networks import paper
from parsegym.agents.play import decide
from parsegym.data.corpora.sample import sample_corpus
from parsegym.data.parse import Parse
from parsegym.envs.oracle import ShuffledActions
from tests.agents.models import POLICIES, encode, random_parse, state_of, tiny
from tests.envs.cases import CHASE, SLEEP

networks = pytest.mark.parametrize("name", POLICIES)


def scores_at(model, corpus, rows, change=lambda gold: gold):
    batch, encoding = encode(model, corpus, rows)
    return model.network(encoding.memory, state_of(model, batch, change(batch.gold)))


@networks
def test_scores_do_not_depend_on_padding_or_neighbours(name):
    model, corpus = tiny(sorted(sample_corpus("dev")[:6], key=len), name)
    together, alone = (scores_at(model, corpus, rows) for rows in (range(6), [0]))
    n = len(corpus.sentences[0])
    assert n < together.values.shape[1]
    torch.testing.assert_close(together.simple[:1, :n], alone.simple)
    torch.testing.assert_close(together.values[:1, :n], alone.values)
    torch.testing.assert_close(together.syn.heads[:1, :n, : n + 1], alone.syn.heads)
    torch.testing.assert_close(together.sem.heads[:1, :n, : n + 1], alone.sem.heads)


@networks
@pytest.mark.parametrize("field", ["tags", "labels", "graph"])
def test_each_layer_of_the_state_reaches_other_tokens(name, field):
    def cleared(gold):
        getattr(gold, field)[0, 0] = 0
        return gold

    model, corpus = tiny([CHASE], name)
    full, partial = scores_at(model, corpus, [0]), scores_at(model, corpus, [0], cleared)
    assert not torch.equal(full.simple[0, 1], partial.simple[0, 1])


def test_a_first_step_is_scored_alike_beside_later_ones():
    model, corpus = tiny([CHASE], "fast")
    batch, encoding = encode(model, corpus, [0, 0])
    start = state_of(model, batch)
    first, later, mixed = (
        model.network(encoding.memory, start._replace(steps=torch.tensor(steps))).syn.heads
        for steps in ([0, 0], [1, 1], [0, 1])
    )
    assert not torch.allclose(first, later)
    torch.testing.assert_close(mixed, torch.stack([first[0], later[1]]))


@pytest.mark.parametrize("sequential", [False, True])
@torch.no_grad()
def test_a_tree_is_repaired_from_the_state_that_its_scores_were_learned_in(sequential):
    model, corpus = tiny([CHASE], "fast", sequential)
    batch, encoding = encode(model, corpus, [0] * 50)
    headless = Parse.empty(50, 3)._replace(tags=batch.gold.tags, graph=random_parse(50, 3).graph)
    state = state_of(model, batch, headless)
    heads = model.network.repair_scores(encoding.memory, state, model.space()).syn.heads
    # In sequential play the tree comes before the graph, which therefore has no say in it.
    assert torch.allclose(heads, heads[:1], atol=1e-5) == sequential


def test_paper_network_scores_alike_a_word_at_a_time(monkeypatch):
    model, corpus = tiny([CHASE, SLEEP], "paper")
    found = []
    for chunk in (10**6, 1):
        monkeypatch.setitem(paper._CHUNK, "cpu", chunk)
        heads = scores_at(model, corpus, [0, 1]).sem.heads
        found.append([heads, *torch.autograd.grad(heads.sum(), model.network.sem.parameters())])
    torch.testing.assert_close(*found)


def test_paper_network_samples_pairs_for_its_gradient_without_bias():
    model, corpus = tiny([CHASE, SLEEP], "paper")
    pairs = scores_at(model, corpus, [0, 1]).sem
    every = torch.ones_like(pairs.heads).nonzero().unbind(1)
    plain = pairs.labels(*every).logsumexp(-1).view_as(pairs.heads)
    # One pair is certain to be drawn, and the others have a chance of a third.
    weights = torch.full_like(plain, 0.01)
    weights[0, 0, 2] = -1
    layers = [*model.network.sem.parameters(), *model.network.final.parameters()]

    def gradient(logits):
        parts = torch.autograd.grad(logits, layers, weights, retain_graph=True)
        return torch.cat([part.flatten() for part in parts])

    errors = torch.stack([gradient(pairs.heads) for _ in range(100)]) - gradient(plain)
    assert errors.mean(0).norm() < 0.25 * errors.norm(dim=1).mean() < 0.05 * gradient(plain).norm()


def test_paper_network_is_one_softmax_over_all_actions():
    model, corpus = tiny([CHASE], "paper")
    batch, encoding = encode(model, corpus, [0])
    halfway = ShuffledActions(batch.gold).prefix(torch.tensor([0]), torch.tensor([2]))
    space, state = model.space(), state_of(model, batch, halfway)
    policy, scores = decide(model.network, encoding, space, state)
    zeros = torch.zeros(3, dtype=torch.long)
    syn = scores.syn.labels(zeros, zeros, torch.tensor([0, 2, 3]))
    sem = scores.sem.labels(zeros[:2], zeros[:2], torch.tensor([2, 3]))
    total = torch.cat([scores.simple[0, 0], syn.flatten(), sem.flatten()]).logsumexp(0)
    # The arc of "Dogs": nsubj, the first label, from word 2.
    actions = space.unpack(state, torch.tensor([[[5, 2], [0, 0], [0, 0]]]))
    torch.testing.assert_close(policy.log_prob(actions)[0, 0], syn[1, 0] - total)
