import pytest
import torch

from parsegym.agents.distributions import DISTRIBUTIONS
from parsegym.agents.modules.rule_penalty import RulePenalty
from parsegym.agents.play import decide
from parsegym.data.decode import annotate
from parsegym.envs.action_spaces import ACTION_SPACES
from parsegym.rules.learned import LEARNED
from tests.agents.models import ACTION_MODES, encode, random_state, tiny
from tests.decoding.test_constraints import BIT_HIM, PLAIN, WRONG, batch_of, scores_for
from tests.rewards import naive
from tests.rewards.treebank import ACTIVE, PASSIVE, RELATIVE, SCHEMA, sentence

SENTENCES = [ACTIVE, PASSIVE, RELATIVE]


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        ("licensed", WRONG[1]),
        ("projective", WRONG[6]),
        ("extends", WRONG[3]),
        ("exclusive", f"{PLAIN} him/PRON/2/obj hard/ADV/2/obj/2/mod"),
    ],
)
def test_a_cost_turns_greedy_play_from_the_fault_to_the_next_best_parse(rule, text):
    wrong, space = batch_of(sentence(text)), ACTION_SPACES["several"](SCHEMA, erase=True)
    state = space.start(wrong.lengths, 4)._replace(parse=wrong.gold)
    scores, penalty = (
        scores_for((3, sentence(text)), (2, BIT_HIM)),
        RulePenalty([rule], True, SCHEMA),
    )

    def played():
        return DISTRIBUTIONS["several"](space, state, penalty(scores, state, None)).mode()

    assert played().labels.equal(wrong.gold.labels) and played().tags.equal(wrong.gold.tags)
    penalty.costs[rule].data.fill_(1.5)
    [parsed] = annotate([BIT_HIM], played().numpy(), SCHEMA)
    assert (parsed.upos, parsed.heads) == (BIT_HIM.upos, BIT_HIM.heads)
    assert not naive.learned_faults(SCHEMA.constraints, parsed)[rule]


@pytest.mark.parametrize(("name", "mode"), ACTION_MODES)
def test_the_costs_start_without_effect_and_get_a_gradient(name, mode):
    plain, corpus = tiny(SENTENCES, name, schema=SCHEMA)
    model, _ = tiny(SENTENCES, name, foresight=[*LEARNED], schema=SCHEMA)
    model.network.load_state_dict(plain.network.state_dict(), strict=False)
    batch, encoding = encode(model, corpus, [0, 1, 2] * 10)
    space = model.space(mode)
    state = random_state(space, batch)
    before, after = (decide(x.network, encoding, space, state).distribution for x in (plain, model))
    actions = before.sample()
    torch.testing.assert_close(after.log_prob(actions), before.log_prob(actions))
    after.log_prob(actions).sum().backward()
    gradients = {rule: cost.grad for rule, cost in model.network.foresight.costs.items()}
    assert all(x.isfinite() for x in gradients.values())
    assert gradients["extends"] != 0 and gradients["licensed"] != 0
