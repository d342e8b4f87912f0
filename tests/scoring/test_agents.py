"""``evaluate_agent``, on episodes worked out on paper."""

import copy
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import data_equivalence
from pytest import approx

import parsegym
from parsegym import Edge, InputError, evaluate_agent
from parsegym.data.sentence import Bracket
from parsegym.envs import ParseEnv, TensorEnv
from tests.envs.cases import ARC, CHASE, ID, SLEEP, SMALL, TAG

FIRST = ParseEnv(**SMALL).action_from_names(["TAG-NOUN", "SYN-0-root", "TAG-VERB"])


def scripted(observation):
    """One step of ``FIRST``, and then NOTHING."""
    return FIRST * (np.asarray(observation["step"]) == 0)


def by_agent(observations):
    pairs = scripted(observations["word_1"]["observation"]).reshape(4, 2)
    return dict(zip(observations, pairs, strict=True))


@pytest.mark.parametrize(
    ("make", "act"),
    [
        (lambda: gymnasium.make(ID, **SMALL), scripted),
        (lambda: gymnasium.wrappers.TransformReward(gymnasium.make(ID, **SMALL), abs), scripted),
        (lambda: gymnasium.make_vec(ID, 1, **SMALL), scripted),
        (lambda: gymnasium.make_vec(ID, 5, **SMALL, autoreset_mode="SameStep"), scripted),
        (lambda: gymnasium.make_vec(ID, 2, **SMALL, max_episode_steps=1), lambda _: [FIRST] * 2),
        (lambda: parsegym.parallel_env(**SMALL, factored=True), by_agent),
        (lambda: TensorEnv(**SMALL), lambda seen: torch.from_numpy(scripted(seen))),
    ],
)
def test_each_sentence_is_played_once_and_scored_as_it_was_left(make, act):
    scores = evaluate_agent(act, make())
    assert scores.keys() == {*parsegym.score(SMALL["corpus"], SMALL["corpus"]), "return"} - {
        "xpos_acc"
    }
    # Two of five tags, and one of the three arcs, are right. Only "cats" gets a wrong tag.
    assert (scores["tag_acc"], scores["las"], scores["sem_lf"]) == approx((40, 100 / 3, 0))
    assert scores["return"] == approx((2 * TAG - TAG + ARC) / 2)


def test_a_sentence_that_is_too_long_counts_as_missed():
    vocabulary = ParseEnv(**SMALL).vocabulary
    with pytest.warns(UserWarning, match="left out 1 of 2"):
        env = ParseEnv(corpus=[CHASE, SLEEP], max_length=2, vocabulary=vocabulary)
    scores = evaluate_agent(lambda _: env.oracle_action(), env)
    found = [scores[key] for key in ("tag_acc", "las", "sem_lp", "sem_lr", "return")]
    assert found == approx([40, 0, 100, 25, (2 * TAG + 0.5) / 2])


def test_layers_out_of_play_are_not_scored():
    env = ParseEnv(**SMALL, vocabulary=ParseEnv(**SMALL).vocabulary, layers=["tag"])
    assert evaluate_agent(lambda _: env.oracle_action(), env) == approx(
        {"tag_acc": 100, "return": 1}
    )


def test_another_environment_is_refused():
    with pytest.raises(InputError, match="parsegym's own environments, not SyncVectorEnv"):
        evaluate_agent(scripted, gymnasium.make_vec(ID, 2, "sync", **SMALL))


class TriesTagsUntilPaid(gymnasium.Wrapper):
    """An agent that reads no word. It wraps its environment, in order to see the rewards."""

    def reset(self, **keywords):
        self.is_paid = np.zeros(4, bool)
        return super().reset(**keywords)

    def step(self, action):
        *result, info = super().step(action)
        self.is_paid |= info["token_rewards"] > 0
        return *result, info

    def act(self, observation):
        name = ("TAG-NOUN", "TAG-VERB", "NOTHING")[observation["step"].item()]
        return self.unwrapped.action_from_names(np.where(self.is_paid, "NOTHING", name).tolist())


def test_an_agent_cannot_find_gold_by_trying_tags_until_it_is_paid():
    env = TriesTagsUntilPaid(gymnasium.make(ID, **SMALL))
    scores = evaluate_agent(env.act, env)
    # Never paid, it ends on VERB for all five words, of which two are verbs.
    assert (scores["tag_acc"], scores["return"]) == approx((40, (2 * TAG - 3 * TAG) / 2))


ALL_REWARDS = {"reward": ["task", "f1", lambda parse, gold: parse.upos == gold.upos]}
ALL_REWARDS |= {"consistency": 8, "step_cost": 0.1, "erase": True, "info_masks": True}
ALL_REWARDS |= {"max_length": 4, "step_limit": 3}
# The words of CHASE and SLEEP, with other gold, other layers, and other rules broken.
OTHER_GOLD = [
    replace(CHASE, upos=("VERB", "_", "VERB"), heads=(0, 0, 1), brackets=(Bracket(1, 3, "X"),)),
    replace(SLEEP, upos=None, edges=(Edge(1, 2, "ARG2"), Edge(2, 1, "ARG2")), heads=(2, 0)),
]
VIEWS = {
    "single": lambda **options: gymnasium.wrappers.RecordEpisodeStatistics(ParseEnv(**options)),
    "vector": lambda **options: gymnasium.make_vec(ID, 3, autoreset_mode="SameStep", **options),
    "parallel": parsegym.parallel_env,
}


def shown_to_a_random_agent(env):
    """Its scores, and all that ``reset`` and ``step`` return to it."""
    shown = []

    def recorded(method):
        def call(*arguments, **keywords):
            shown.append(result := method(*arguments, **keywords))
            result[-1].get("episode", {}).pop("t", None)  # the wrapper's clock
            return result

        return call

    env.reset, env.step = recorded(env.reset), recorded(env.step)
    is_parallel = isinstance(env, parsegym.envs.ParseParallelEnv)
    space = gymnasium.spaces.Dict(env.action_spaces) if is_parallel else env.action_space
    space.seed(0)
    return evaluate_agent(lambda _: space.sample(), env), tuple(shown)


@pytest.mark.parametrize("actions", ["one", "several"])
@pytest.mark.parametrize("view", VIEWS)
def test_nothing_that_an_agent_is_shown_depends_on_gold(view, actions):
    options = ALL_REWARDS | {"vocabulary": ParseEnv(**SMALL).vocabulary, "actions": actions}
    (scores, shown), (other_scores, other_shown) = (
        shown_to_a_random_agent(VIEWS[view](corpus=4 * gold, **options))
        for gold in (SMALL["corpus"], OTHER_GOLD)
    )
    assert scores["return"] != other_scores["return"]
    assert data_equivalence(shown, other_shown, exact=True)


def test_an_agent_that_looks_ahead_is_paid_nothing_there():
    env, paid = TensorEnv(corpus=[CHASE], **ALL_REWARDS), []
    kept = env.init(torch.tensor([0]))

    def act(observation):
        for simulator in (env, copy.deepcopy(env)):
            state = simulator.step(kept, simulator.oracle_action(kept))
            paid.extend([state.rewards, *simulator.reward_parts(state).values()])
        return torch.zeros(1, 4, 2, dtype=torch.long)

    evaluate_agent(act, env)
    assert not torch.stack(paid).any()


def test_the_return_is_the_sum_of_what_the_same_episodes_pay_outside_evaluation():
    env, paid = ParseEnv(corpus=SMALL["corpus"], **ALL_REWARDS), 0.0
    scores = evaluate_agent(scripted, env)
    for sentence in (0, 1):
        env.reset(options={"sentence": sentence})
        paid += env.step(FIRST)[1] + env.step(0 * FIRST)[1]
    assert scores["return"] == approx(paid / 2, abs=1e-5)


def test_rewards_are_paid_again_after_an_agent_has_failed():
    env = ParseEnv(**SMALL)
    with pytest.raises(ZeroDivisionError):
        evaluate_agent(lambda _: 1 / 0, env)
    env.reset(options={"sentence": 0})
    assert env.step(env.action_from_names(["TAG-NOUN"]))[1] == approx(TAG)
