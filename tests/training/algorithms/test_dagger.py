"""The default pretraining, and the states that it learns in."""

from dataclasses import replace

import pytest
import torch

from parsegym.agents.modules.lock_embedding import LockEmbedding
from parsegym.agents.play import decide
from parsegym.data.corpora.sample import sample_corpus
from parsegym.envs.oracle import by_slot, differing_slots
from parsegym.training.objective import Objective
from tests.agents.models import algorithm_of, encode, state_of, tiny
from tests.envs.cases import CHASE


@pytest.mark.parametrize("sequential", [False, True])
@torch.no_grad()
def test_by_default_it_learns_along_shuffled_gold_and_along_its_own_drafts(sequential):
    [sentence] = [s for s in sample_corpus("dev") if len(s) == 9][:1]
    model, corpus = tiny([sentence], "fast", sequential)
    model.network.pairs["sem"].distance.bias += 4  # so that it drafts several edges a word
    batch, encoding = encode(model, corpus, [0] * 1000)
    space, draft, seen = model.space("several"), state_of(model, batch), []
    for _ in range(space.draft_steps):
        draft = space.step(draft, decide(model.network, encoding, space, draft).distribution.mode())
    model.network.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[1].parse))
    algorithm_of(model, corpus).loss(batch, encoding)

    filled = by_slot(seen[-1]) > 0
    is_gold, is_own = (
        ~(filled & differing_slots(seen[-1], whole)).any((1, 2))
        for whole in (batch.gold, draft.parse)
    )
    is_whole = ~differing_slots(seen[-1], draft.parse).any((1, 2))
    assert (is_gold ^ is_own).all()
    assert is_gold.float().mean().item() == pytest.approx(0.125, abs=0.04)
    assert (is_own & ~is_whole).float().mean().item() == pytest.approx(0.125, abs=0.04)
    assert min(is_gold.sum(), (is_own & ~is_whole).sum()) > 50
    if not sequential:
        # After t steps of a sequence, each token has taken t of its actions, or all.
        taken, needed = filled[is_gold].sum(-1), (by_slot(batch.gold)[0] > 0).sum(-1)
        assert torch.equal(taken, torch.minimum(taken.amax(1, keepdim=True), needed))
        assert len(filled[is_gold].unique(dim=0)) > 50
        assert {1, 2} <= {*taken.amax(1).tolist()}


def test_what_gold_has_filled_carries_no_loss():
    model, corpus = tiny([CHASE], "fast")
    batch, _ = encode(model, corpus, [0] * 200)
    wrong = batch.gold._replace(tags=3 - batch.gold.tags, labels=batch.gold.labels % 3 + 1)
    draft = state_of(model, batch, wrong._replace(graph=0 * wrong.graph))
    state, weights = algorithm_of(model, corpus).state_to_revise(
        batch, draft, torch.ones(200, 1, 6)
    )
    is_right = (by_slot(state.parse) > 0) & ~differing_slots(state.parse, batch.gold)
    assert is_right.any()
    assert torch.equal(weights == 0, is_right)


@pytest.mark.parametrize("mode", ["several", "one"])
@pytest.mark.parametrize("phase", ["pretrain", "rl"])
@pytest.mark.parametrize("sequential", [False, True])
def test_a_layer_without_gold_is_built_and_read_but_not_taught(mode, phase, sequential):
    trees, graphs = replace(CHASE, edges=None), replace(CHASE, heads=None, deprels=None)
    model, corpus = tiny([trees, graphs], "fast", sequential)
    seen = []
    model.network.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[1].parse))
    name, own = ("reinforce", {"consistency": 0}) if phase == "rl" else ("dagger", {})
    algorithm = algorithm_of(model, corpus, name, actions=mode, **own)
    algorithm.loss(*encode(model, corpus, [1] * 20)).value.backward()
    assert any(parse.labels.all(1).any() for parse in seen)
    assert not model.network.pairs["syn"].query.weight.grad.any()
    assert model.network.pairs["sem"].query.weight.grad.any()
    if phase == "rl":  # the rules do teach it
        algorithm = algorithm_of(model, corpus, name, actions=mode)
        algorithm.loss(*encode(model, corpus, [1] * 20)).value.backward()
        assert model.network.pairs["syn"].query.weight.grad.any()


def test_a_share_of_the_batches_is_given_a_part_of_its_gold():
    model, corpus = tiny([CHASE], "fast")
    batch = corpus.batch(torch.zeros(8000).long())
    locked, gold = algorithm_of(model, corpus, locked_share=1).locked(batch), batch.gold
    has_tag, has_arc = locked.tags > 0, locked.heads >= 0
    assert torch.equal(locked.tags, gold.tags * has_tag)
    assert torch.equal(locked.labels, gold.labels * has_arc)
    assert torch.equal(locked.heads[has_arc], gold.heads[has_arc])
    # A sentence has three quarters of its words locked, on average.
    shares = [x.float().mean().item() for x in (has_tag, has_arc, has_tag & has_arc)]
    assert shares == pytest.approx([0.75 * x for x in (0.75, 0.5, 0.25)], abs=0.02)
    algorithm, small = algorithm_of(model, corpus), corpus.batch(torch.zeros(1).long())
    assert sum(bool(algorithm.locked(small)) for _ in range(1000)) == pytest.approx(100, abs=30)


def test_the_loss_with_locks_moves_their_vectors_and_nothing_else():
    model, corpus = tiny(sample_corpus("dev")[:8], "fast")
    model.network.locks = LockEmbedding(model.schema, model.network.base.size)
    gradients = []
    for share in (0, 1):
        torch.manual_seed(0)
        model.network.zero_grad()
        objective = Objective(algorithm_of(model, corpus, locked_share=share))
        objective(corpus.batch(torch.arange(8))).value.backward()
        weights = model.network.named_parameters()
        gradients.append({name: x.grad for name, x in weights if x.grad is not None})
    without, found = gradients
    assert {name.split(".")[0] for name in found.keys() - without.keys()} == {"locks"}
    assert found["locks.tags.weight"].any() and found["locks.distances.weight"].any()
    torch.testing.assert_close({name: found[name] for name in without}, without)
