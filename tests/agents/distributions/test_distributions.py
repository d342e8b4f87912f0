"""Both distributions, under every network, against each possible action tried in turn."""

from collections import Counter
from dataclasses import replace
from itertools import product

import pytest
import torch

from parsegym.agents.play import decide
from parsegym.data.rows import select_rows
from parsegym.envs.oracle import spread_layers
from tests.agents.models import ACTION_MODES, encode, random_state, state_of, tiny
from tests.envs.cases import CHASE, SLEEP

modes = pytest.mark.parametrize(("name", "mode"), ACTION_MODES)
GAPS = replace(
    CHASE,
    upos=("_", *CHASE.upos[1:]),
    heads=(2, 0, -1),
    deprels=("_", "root", "_"),
    edges=CHASE.edges[:2],
)
SENTENCES = [CHASE, SLEEP, replace(CHASE, edges=None), GAPS]


@torch.no_grad()
def outcomes(model, encoding, space, state, row, token):
    """Each distinct thing that a token can do: its probability, and the parse that follows."""
    width = state.width
    masks = space.masks(state)[row, token].split(space.choices(width))
    options = torch.tensor([*product(*(mask.nonzero()[:, 0].tolist() for mask in masks))])
    rows = torch.full((len(options),), row)
    state = select_rows(state, rows)
    integers = torch.zeros(len(options), width, options.shape[1], dtype=torch.long)
    integers[:, token] = options
    actions = space.unpack(state, integers)
    after = space.step(state, actions).parse
    policy = decide(model.network, encoding, space, state, rows).distribution
    chances = policy.log_prob(actions)[:, token].exp()
    if space.action_mode == "one":  # a target that is not read is written as 0
        is_own = (options[:, 1] == 0) | (space.kinds[options[:, 0]] > 3) | (options[:, 0] == 2)
    else:  # nor can a tag or a head be left out, or be written again
        is_own = (space.pack(state, actions)[:, token] == options).all(1)
        acts = space.legal_layers(state)[:, token]
        is_own &= ((after.tags[:, token] > 0) | ~acts[:, 0]) & (
            (after.labels[:, token] > 0) | ~acts[:, 1]
        )
    return options[is_own], chances[is_own], after.select(is_own)


@modes
@pytest.mark.parametrize("sequential", [False, True])
@torch.no_grad()
def test_the_probabilities_of_all_actions_add_up_to_one(name, mode, sequential):
    model, corpus = tiny(SENTENCES, name, sequential)
    batch, encoding = encode(model, corpus, [0, 1, 2, 3] * 3)
    space = model.space(mode)
    state = random_state(space, batch, batch.known)
    for row, token in product(range(12), range(3)):
        _, chances, _ = outcomes(model, encoding, space, state, row, token)
        assert chances.sum().item() == pytest.approx(1, abs=1e-4)


@modes
@pytest.mark.parametrize("is_empty", [True, False])
@torch.no_grad()
def test_actions_are_drawn_as_often_as_their_probability_says(name, mode, is_empty):
    model, corpus = tiny([CHASE, SLEEP], name)
    batch, encoding = encode(model, corpus, [1, 0])
    space, rows = model.space(mode), torch.zeros(10_000, dtype=torch.long)
    state = state_of(model, batch) if is_empty else random_state(space, batch)
    options, chances, _ = outcomes(model, encoding, space, state, 0, 0)
    state = select_rows(state, rows)
    policy = decide(model.network, encoding, space, state, rows).distribution
    actions = policy.sample()
    integers = space.pack(state, actions)
    drawn = Counter(map(tuple, integers[:, 0].tolist()))
    shares = torch.tensor([drawn[tuple(option)] / len(rows) for option in options.tolist()])
    assert shares.sum().item() == pytest.approx(1)  # nothing else was drawn
    torch.testing.assert_close(shares, chances, atol=0.02, rtol=0)
    assert not integers[:, 2].any()
    assert not policy.log_prob(actions)[:, 2].any()
    assert not policy.entropy()[:, 2].any()


@pytest.mark.parametrize("mode", ["one", "several"])
def test_without_labels_to_choose_the_entropy_is_that_of_the_actions(mode):
    plain = replace(
        CHASE, deprels=("d",) * 3, edges=tuple(e._replace(label="x") for e in CHASE.edges)
    )
    model, corpus = tiny([plain], "fast")
    batch, encoding = encode(model, corpus, [0])
    space = model.space(mode)
    state = random_state(space, batch)
    _, chances, _ = outcomes(model, encoding, space, state, 0, 1)
    entropy = decide(model.network, encoding, space, state).distribution.entropy()
    assert entropy[0, 1].item() == pytest.approx(torch.special.entr(chances).sum().item(), abs=1e-4)


@modes
@pytest.mark.parametrize("sequential", [False, True])
@torch.no_grad()
def test_golds_likelihood_is_the_mean_log_probability_of_the_oracles_actions(
    name, mode, sequential
):
    model, corpus = tiny([CHASE], name, sequential)
    batch, encoding = encode(model, corpus, [0] * 4000)
    space, state = model.space(mode), state_of(model, batch)
    for _ in range(4):
        policy = decide(model.network, encoding, space, state).distribution
        actions = space.oracle(state, batch.gold)
        likelihood = policy.gold_log_likelihood(batch.gold, spread_layers(batch.known, 3)[:, None])
        sampled = policy.log_prob(actions)
        assert sampled.isfinite().all()
        gaps = sampled - likelihood
        error = gaps.std(0) / len(gaps) ** 0.5
        assert (gaps.mean(0).abs() < 4 * error + 1e-4).all()
        state = space.step(state, actions)
