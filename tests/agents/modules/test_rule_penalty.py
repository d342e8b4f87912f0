import pytest
import torch

from parsegym.agents.modules.rule_penalty import RulePenalty
from parsegym.agents.play import decide
from parsegym.agents.scores import PairScores, Scores
from parsegym.data.corpora.sample import sample_corpus
from parsegym.data.schema import Schema
from parsegym.rules import breaking
from parsegym.rules.structure import dominated
from tests.agents.models import ACTION_MODES, encode, random_state, state_of, tiny
from tests.envs.cases import CHASE

RULES = ["heads", "tree", "acyclic", "command"]


@pytest.mark.parametrize(("name", "mode"), ACTION_MODES)
@torch.no_grad()
def test_the_rule_penalty_keeps_a_policy_from_breaking_the_rules_that_it_is_shown(name, mode):
    model, corpus = tiny(sample_corpus("dev")[:30], name, foresight=RULES)
    batch, encoding = encode(model, corpus, range(30))
    encoding.spans.best, space = corpus.chart(batch).numpy(), model.space(mode)
    state = random_state(space, batch)
    state.parse.heads[:], state.parse.labels[:] = batch.gold.heads, batch.gold.labels
    heads, (_, tree, _, graph) = state.parse.heads, state.parse.numpy()
    arcs = breaking.second_exits(tree, encoding.spans.best != 0)
    arcs = torch.from_numpy(arcs | breaking.tree_breakers(tree, dominated(tree)))
    edges = breaking.cycle_closers(graph) | breaking.uncommanded(tree, dominated(tree))

    def marked_moves():
        torch.manual_seed(0)
        count = 0
        for _ in range(5):
            policy = decide(model.network, encoding, space, state).distribution
            after = space.step(state, policy.sample()).parse
            count += (arcs.gather(2, after.heads.clamp(min=0)[..., None])[..., 0])[
                after.heads != heads
            ].sum()
            count += torch.from_numpy(edges)[(after.graph > 0) & (state.parse.graph == 0)].sum()
        return count

    model.network.foresight.spares_surest.fill_(False)
    assert marked_moves() > 20
    for cost in model.network.foresight.parameters():
        cost.fill_(1000)
    assert marked_moves() == 0


@pytest.mark.parametrize(("spares", "wanted"), [(True, [0, 1, 1]), (False, [1, 1, 1])])
def test_of_two_roots_only_the_less_sure_gives_way(spares, wanted):
    model, corpus = tiny([CHASE], "fast")
    batch, _ = encode(model, corpus, [0])
    state = state_of(model, batch, batch.gold._replace(heads=torch.tensor([[0, 0, 2]])))
    # Word 1 has the root by 2 and word 2 by 1. Word 1's logit for itself is no rival.
    logits = torch.tensor([[[2.0, 9, 0, 0], [5, 4, 0, 0], [0, 0, 9, 0]]])
    module = RulePenalty(["tree"], spares, Schema.of([CHASE]))
    module.costs["tree"].data.fill_(1)
    after = module(
        Scores(torch.zeros(1, 3, 2), PairScores(logits, None), None, None), state, None
    ).syn.heads
    assert (logits - after)[0, :, 0].tolist() == wanted
