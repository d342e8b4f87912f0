"""``f1``, users' functions and the step cost, on episodes worked out on paper."""

import numpy as np
import pytest
import torch

from parsegym import InputError
from parsegym.envs import ParseEnv, ParseVectorEnv
from parsegym.rewards import batched
from tests.envs.cases import CHASE, SMALL, play, started


def tagged(parse, source):
    assert source is CHASE
    return [made == wanted for made, wanted in zip(parse.upos, source.upos, strict=True)]


def test_f1_is_the_mean_over_the_layers_that_have_gold():
    env = started(reward="f1")
    # Tags: 1 right of 2 made and 3 wanted. Semantics: 1 right of 1 made and 3 wanted.
    assert play(env, "TAG-NOUN TAG-NOUN SEM-2-ARG2") == pytest.approx([(0.4 + 0.5) / 9] * 3 + [0])
    assert sum(play(env, "SYN-2-nsubj TAG-VERB NOTHING")) == pytest.approx((0.4 + 0.5) / 3)
    no_tree = started(1, reward="f1")
    assert sum(play(no_tree, "SEM-2-ARG1 SYN-0-root")) == pytest.approx(1 / 2)


def test_a_function_is_paid_by_the_change_word_by_word():
    env = started(reward=tagged)
    assert play(env, "TAG-NOUN TAG-NOUN NOTHING") == [1, 0, 0, 0]
    *_, info = env.step(env.action_from_names(["TAG-VERB", "TAG-VERB", "TAG-NOUN"]))
    assert info["token_rewards"].tolist() == [-1, 1, 1, 0]
    assert info[f"reward_{__name__}:tagged"] == 1


@pytest.mark.parametrize("wrap", [int, np.float64, torch.tensor])
def test_one_number_is_shared_by_the_words(wrap):
    env = started(reward=lambda parse, source: wrap(-6 * parse.heads.count(-1)))
    assert play(env, "SYN-2-nsubj NOTHING NOTHING") == [2, 2, 2, 0]


def test_a_function_goes_by_its_name_and_sees_no_gold_in_the_parse():
    seen = []
    env = ParseVectorEnv(
        2,
        **SMALL | {"corpus": [CHASE]},
        reward=[f"{__name__}:tagged", lambda p, _: seen.append(p) or 0],
    )
    env.reset(seed=0)
    assert {(p.upos, p.xpos, p.heads, p.edges) for p in seen} == {(("_",) * 3, None, (-1,) * 3, ())}


@pytest.mark.parametrize(
    ("value", "problem"),
    [
        (float("nan"), "returned nan"),
        ([0, float("inf"), 0], "returned inf"),
        (1e300, "returned inf"),
        ([1, 2], "returned 2 numbers, and not one, or one for each of its 3 words"),
        ([[1], [2], [3]], "returned 3 by 1 numbers"),
        (None, "returned None"),
        ("1", "returned '1'"),
        ([1, [2], 3], "and not numbers"),
        (1j, "and not numbers"),
        (KeyError("x"), "raised KeyError"),
    ],
    ids=str,
)
def test_a_bad_function_is_named_with_the_sentence(value, problem):
    def bad(parse, source):
        if isinstance(value, Exception):
            raise value
        return value

    with pytest.raises(InputError, match=f"reward .*bad .*{problem}.*Dogs chase cats"):
        started(reward=bad)


def test_a_batched_function_judges_all_episodes_in_one_call():
    sizes = []

    @batched
    def heads(parses, sources):
        sizes.append((len(parses), len(sources)))
        return [1.0] * len(parses)

    ParseVectorEnv(3, **SMALL | {"corpus": [CHASE]}, reward=heads).reset(seed=0)
    assert {*sizes} == {(3, 3)}


@pytest.mark.parametrize(
    ("value", "problem"), [([1, 2], "returned 2 values"), (1, "TypeError"), ([None], "None")]
)
def test_a_bad_batch_is_named_with_a_sentence(value, problem):
    with pytest.raises(InputError, match=f"{problem}.*Dogs chase cats"):
        started(reward=batched(lambda parses, sources: value))


def test_those_who_act_share_a_steps_cost_and_all_share_the_last():
    env = started(step_cost=0.6, reward_weights=(0, 0, 0))
    assert play(env, "TAG-NOUN NOTHING TAG-VERB") == pytest.approx([-0.3, 0, -0.3, 0])
    assert play(env, "NOTHING TOP_PRED NOTHING") == pytest.approx([0, -0.6, 0, 0])
    assert play(env, "NOTHING NOTHING NOTHING") == pytest.approx([-0.2, -0.2, -0.2, 0])
    with pytest.raises(InputError, match="step_cost must be"):
        ParseEnv(step_cost=-1)
