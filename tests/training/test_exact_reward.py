"""RL's exact expected reward and its gold term, against every action tried in turn."""

import math
from dataclasses import replace
from itertools import product

import pytest
import torch

from parsegym.agents.policy import label_log_probs
from parsegym.envs.game import Actions, Game, Kind
from parsegym.envs.oracle import GoldPlan
from parsegym.rewards import balance
from parsegym.training.objectives import Objective
from parsegym.training.objectives.reinforce import Reinforce
from parsegym.training.options import Options
from parsegym.training.rewards import Rewards
from tests.agents.models import encode, policy_in, read, tiny
from tests.envs.cases import CHASE, SLEEP


def each_action(policy, row, token):
    """Each legal action of a token: its operation, its target, and its probability."""
    game, tags = policy.game, len(policy.game.schema.tags)
    heads = range(policy.parse.graph.shape[2])
    moves = [(Kind.NOTHING, 0), (Kind.TOP_PRED, 0), *[(Kind.TAG, 0)] * tags]
    for move, (kind, head) in enumerate([*moves, *product((Kind.SYN, Kind.SEM), heads)]):
        labels = {move - 1 if kind == Kind.TAG else 1: 1.0}
        if kind >= Kind.SYN:
            pair = torch.tensor([[row], [token], [head]])
            labels = dict(enumerate(label_log_probs(policy._pairs[kind], *pair)[0].exp(), 1))
        for label, share in labels.items():
            if chance := float(policy.moves[row, token, move].exp() * share):
                yield game.operation(kind, label), head, chance


@pytest.mark.parametrize("sequential", [False, True])
@torch.no_grad()
def test_one_action_is_worth_what_trying_each_one_gives(sequential):
    model, corpus = tiny([CHASE, SLEEP, replace(CHASE, edges=None)], "fast", sequential)
    batch, memory = read(model, corpus, [0, 1, 2])
    game, start = model.game, model.game.start(batch.lengths, 3, batch.known)
    free, rows, seen = Game(game.schema), torch.arange(3), set()
    for noisy in range(len(game.kinds)):
        # Part of gold, and then each operation in turn, on targets at random.
        steps = torch.full((3,), noisy % 3)
        state = start._replace(parse=GoldPlan(free, batch.gold).parse_at(rows, steps), steps=steps)
        noise = Actions(torch.full((3, 3), noisy), torch.randint(4, (3, 3)))
        state = state._replace(parse=free.step(state, noise).parse)
        policy, before = policy_in(model, memory, state), balance(state.parse, batch.gold)
        likelihoods, changes = policy.against(batch.gold)
        for row, token in product(range(3), range(3)):
            expected, gains, nothing = torch.zeros(3), [], policy.moves[row, token, 0]
            for operation, head, chance in each_action(policy, row, token):
                actions = Actions(*torch.zeros(2, 3, 3, dtype=torch.long))
                actions.operations[row, token], actions.targets[row, token] = operation, head
                after = balance(game.step(state, actions).parse, batch.gold)
                change = (after - before)[row, token]
                expected += chance * change
                gains += [math.log(chance)] * int(change.sum() > 0)
            torch.testing.assert_close(changes[row, token], expected, atol=1e-5, rtol=0)
            mean = sum(gains) / len(gains) if gains else float(nothing)
            assert likelihoods[row, token].item() == pytest.approx(mean, abs=1e-4)
        seen |= {(layer, x) for layer in range(3) for x in before[..., layer].flatten().tolist()}
    assert seen >= {*product(range(3), (-1, 0, 1))}


@pytest.mark.parametrize("kind", ["revising", "fast"])
def test_the_exact_reward_has_the_gradient_that_sampling_has_on_average(kind):
    model, corpus = tiny([CHASE], kind)
    model.game.step_limit = 2
    rewards, gradients = Rewards(Options(phase="rl", consistency=0), corpus), []
    scorers = model.network.simple, *(pairs.label for pairs in model.network.pairs.values())
    for is_exact in (False, True):
        loss, _ = Reinforce(model, rewards, 0.5, is_exact)(*encode(model, corpus, [0] * 20_000))
        gradients.append(torch.cat(torch.autograd.grad(loss.value, [s.bias for s in scorers])))
    assert (gradients[0] - gradients[1]).norm() < 0.1 * gradients[1].norm()


@pytest.mark.parametrize(
    ("kind", "options", "is_exact", "weight"),
    [
        ("revising", {}, True, 0.3),
        ("fast", {}, True, 0.03),
        ("fast", {"gold_weight": 0}, True, 0),
        ("fast", {"reward_loss": "sampled"}, False, 0),
        ("fast", {"gold_loss": "sampled"}, False, 0),
        ("paper", {"preset": "paper"}, False, 0),
        ("paper", {"preset": "paper", "reward_loss": "expected"}, True, 0.03),
    ],
)
def test_the_papers_options_keep_the_papers_loss(kind, options, is_exact, weight):
    model, corpus = tiny([CHASE], kind)
    objective = Objective(Options(phase="rl", **options), model, corpus)
    assert objective.task.is_exact == objective.has_dropout == is_exact
    assert objective.task.gold_weight == pytest.approx(weight / len(CHASE))
    objective(corpus.batch(torch.tensor([0, 0]))).value.backward()
    assert model.network.base.root.grad.isfinite().all()
