"""The team and sparse payments, and the true credit behind them."""

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test, parallel_seed_test
from pytest import approx

import parsegym
from parsegym import InputError, evaluate_agent
from parsegym.data.corpora.sample import sample_corpus
from parsegym.envs import TensorEnv
from tests.envs.cases import ARC, EDGE, ID, SMALL, TAG, play, started

TASKS = "Redwoods", "DM", "EWT"
PAYMENTS = "own", "team", "sparse"


def test_the_team_shares_each_steps_reward_among_the_words():
    env = started(payment="team")
    assert play(env, "TAG-NOUN SYN-0-root SEM-2-ARG1") == approx([(TAG + ARC - EDGE) / 3] * 3 + [0])
    assert env.true_credit().tolist() == approx([TAG, ARC, -EDGE, 0])
    assert play(env, "NOTHING TAG-NOUN") == approx([-TAG / 3] * 3 + [0])
    assert env.true_credit().tolist() == approx([0, -TAG, 0, 0])


@pytest.mark.parametrize(("step_limit", "last", "earned"), [(9, "", 0), (2, "TOP_PRED", -EDGE)])
def test_the_sparse_reward_comes_once_when_the_episode_ends(step_limit, last, earned):
    env = started(payment="sparse", step_limit=step_limit)
    assert play(env, "TAG-NOUN SYN-0-root") == [0] * 4
    assert env.true_credit().tolist() == approx([TAG, ARC, 0, 0])
    assert play(env, last) == approx([(TAG + ARC + earned) / 3] * 3 + [0])
    assert play(env, "TAG-VERB") == [0] * 4


def test_the_named_parts_of_a_sparse_reward_give_nothing_away():
    env = started(payment="sparse", reward=["task", "f1"], step_cost=0.25)
    info = env.step(env.action_from_names(["TAG-NOUN"]))[4]
    assert (info["reward_f1"], info["reward_step_cost"]) == (0, 0)
    _, reward, *_, info = env.step(env.action_from_names([]))
    f1 = 2 / (1 + 3) / 3  # one of three tags, and nothing in the other two layers
    assert (info["reward_f1"], info["reward_step_cost"]) == approx((f1, -0.5))
    assert reward == approx(TAG + f1 - 0.5)


@pytest.mark.parametrize("actions", ["one", "several"])
def test_the_true_credit_is_what_the_team_would_lose_if_the_token_did_nothing(actions):
    options = {"corpus": sample_corpus("dev")[:20], "actions": actions, "erase": True}
    env, generator = TensorEnv(**options, payment="team"), torch.Generator().manual_seed(0)
    state = env.init(torch.arange(20), width := int(env.lengths.max()))
    for _ in range(3):
        right = env.oracle_action(state, generator)
        action = torch.where(
            torch.rand(20, width, 1, generator=generator) < 0.5, right, right.roll(1, 0)
        )
        after = env.step(state, action)
        for token in range(width):
            without = env.step(state, action.index_fill(1, torch.tensor(token), 0))
            lost = after.rewards.sum(1) - without.rewards.sum(1)
            torch.testing.assert_close(env.true_credit(after)[:, token], lost)
        assert env.true_credit(after).min() < 0 < env.true_credit(after).max()
        state = after


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_restarts_neither_lose_nor_carry_over_a_sparse_reward_or_the_credit(mode):
    own, sparse = (
        gymnasium.make_vec(ID, 4, **SMALL, step_limit=3, payment=payment, autoreset_mode=mode)
        for payment in ("own", "sparse")
    )
    own.reset(seed=0), sparse.reset(seed=0), own.action_space.seed(0)
    owed, stops = np.zeros(4), np.random.default_rng(0).random((20, 4, 1)) < 0.2
    for stop in stops:
        action = own.action_space.sample() * ~stop
        _, earned, terminated, truncated, _ = own.step(action)
        owed, over = owed + earned, terminated | truncated
        assert sparse.step(action)[1] == approx(owed * over, abs=1e-6)
        assert sparse.true_credit().sum(1) == approx(earned, abs=1e-6)
        owed[over] = 0
    sparse.reset()
    assert not sparse.true_credit().any()


def test_pettingzoo_has_the_credit_of_the_last_step_too():
    env = parsegym.parallel_env(**SMALL, payment="sparse", step_limit=1, padding_agents=False)
    env.reset(options={"sentence": 1})
    rewards = env.step({"word_2": env.action_from_name("TAG-VERB")})[1]
    assert rewards == approx({"word_1": TAG / 2, "word_2": TAG / 2})
    assert env.true_credit() == approx({"word_1": 0, "word_2": TAG})


@pytest.mark.parametrize("payment", PAYMENTS)
def test_evaluation_hides_the_pay_and_the_credit(payment):
    env, seen = gymnasium.make(ID, **SMALL, payment=payment), []
    env = gymnasium.wrappers.TransformReward(env, lambda reward: seen.append(reward) or reward)

    def act(_):
        seen.extend(env.unwrapped.true_credit())
        return env.unwrapped.oracle_action()

    assert evaluate_agent(act, env)["return"] == approx(3)
    assert {*seen} == {0}


@pytest.mark.parametrize("options", [{"reward": "f1"}, {"consistency": 1}, {"step_cost": 1}])
def test_no_credit_is_made_up_for_a_reward_that_tokens_cause_together(options):
    with pytest.raises(InputError, match="known for the task reward alone"):
        started(**options).true_credit()


def test_a_time_limit_that_would_leave_episodes_unpaid_is_refused():
    with pytest.raises(InputError, match="pass step_limit=3 instead"):
        gymnasium.make_vec(ID, 2, **SMALL, payment="sparse", max_episode_steps=3)


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("version", ["Team", "Sparse"])
def test_an_id_differs_from_the_short_tier_in_its_payment_alone(task, version):
    plain, found = (gymnasium.spec(f"parsegym/{task}Short{x}-v0").kwargs for x in ("", version))
    assert found == plain | {"payment": version.lower()}


def oracle_returns(name, **options):
    """What the oracle is paid for each sentence."""
    envs = gymnasium.make_vec(name, 100, **options, info_masks=False, autoreset_mode="Disabled")
    envs.reset(seed=0, options={"sentence": np.arange(100)})
    return sum(envs.step(envs.oracle_action())[1] for _ in range(16))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("version", ["Team", "Sparse"])
def test_the_ids_pass_the_checkers_and_pay_the_oracle_the_plain_return(version, data_dir):
    name = f"parsegym/EWTShort{version}-v0"
    options = {"data_dir": str(data_dir / "ewt"), "split": "dev"}
    check_env(gymnasium.make(name, **options).unwrapped, skip_render_check=True)
    parallel_api_test(parsegym.parallel_env(name, **options))
    parallel_seed_test(lambda: parsegym.parallel_env(name, **options))
    plain = oracle_returns("parsegym/EWTShort-v0", **options)
    assert plain.min() > 0
    assert oracle_returns(name, **options) == approx(plain, rel=1e-5)
