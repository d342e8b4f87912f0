from dataclasses import replace

import pytest
from gymnasium.utils.env_checker import data_equivalence
from pytest import approx

from parsegym import Edge, Sentence
from tests.envs.cases import ARC, CHASE, EDGE, TAG, play, started


def test_an_episode_worked_out_on_paper():
    env = started(erase=True)
    assert env.vocabulary.units == approx((TAG, ARC, EDGE))
    script = [
        # Creating: right, right, wrong.
        ("TAG-NOUN TOP_PRED SYN-1-obj", [TAG, EDGE, -ARC]),
        # A wrong tag over a right one, a repeat, and the right arc over a wrong one.
        ("TAG-VERB TOP_PRED SYN-2-obj", [-2 * TAG, 0, 2 * ARC]),
        # The right head with a wrong label is wrong. NOTHING does not retire a token.
        ("SYN-2-obj NOTHING SEM-2-ARG1", [-ARC, 0, -EDGE]),
        # Wrong over wrong pays 0. A label replaces the one on the same pair.
        ("SYN-3-nsubj SYN-0-root SEM-2-ARG2", [0, ARC, 2 * EDGE]),
        # Another pair adds a parent. Erasing the right top takes its reward back.
        ("SYN-2-nsubj ERASE-0 SEM-1-ARG1", [2 * ARC, -EDGE, -EDGE]),
        # Erasing where there is no edge pays 0, and erasing a wrong edge refunds it.
        ("TOP_PRED ERASE-3 ERASE-1", [-EDGE, 0, EDGE]),
        ("ERASE-0 TOP_PRED TAG-NOUN", [EDGE, EDGE, TAG]),
        ("TAG-NOUN TAG-VERB NOTHING", [2 * TAG, TAG, 0]),
        ("SEM-2-ARG1 NOTHING NOTHING", [EDGE, 0, 0]),
    ]
    total = 0
    for names, wanted in script:
        _, reward, terminated, truncated, info = env.step(env.action_from_names(names.split()))
        assert info["token_rewards"].tolist() == approx([*wanted, 0]), names
        assert reward == approx(sum(wanted), abs=1e-6)
        assert not terminated and not truncated
        total += reward

    observation, reward, terminated, truncated, _ = env.step(env.action_from_names([]))
    assert (reward, terminated, truncated) == (0, True, False)
    assert total == approx(3 * (TAG + ARC + EDGE))
    assert env.current_parse() == replace(CHASE, xpos=None)
    assert {name: array.tolist() for name, array in observation.items()} == {
        "words": [3, 5, 4, 0],
        "tags": [1, 2, 1, 0],
        "heads": [2, 0, 2, -1],
        "labels": [1, 3, 2, 0],
        "graph": [[0, 0, 1, 0, 0], [1, 0, 0, 0, 0], [0, 0, 2, 0, 0], [0, 0, 0, 0, 0]],
        "step": [10],
    }


@pytest.mark.parametrize(
    ("names", "options"),
    [
        ("SYN-1-nsubj", {}),
        ("SEM-1-ARG1", {}),
        ("SEM-0-ARG1", {}),
        ("SYN-4-nsubj", {}),
        ("SEM-4-ARG1", {}),
        ("ERASE-2", {}),
        ("ERASE-1", {"erase": True}),
        ("NOTHING NOTHING NOTHING TAG-NOUN", {}),
    ],
)
def test_an_illegal_action_is_nothing(names, options):
    env = started(**options)
    play(env, "SEM-2-ARG1")
    before = env.current_parse()
    observation, reward, terminated, _, _ = env.step(env.action_from_names(names.split()))
    assert env.current_parse() == before
    assert not observation["tags"].any()
    assert (reward, terminated) == (0, True)


def test_operations_without_a_target_ignore_it():
    env = started()
    action = env.action_from_names(["TAG-NOUN", "TOP_PRED"])
    action[1::2] = [1, 4, 2, 3]
    assert env.step(action)[1] == approx(TAG + EDGE)
    assert env.current_parse().edges == (Edge(0, 2, "root"),)


@pytest.mark.parametrize(
    ("last", "reward", "ending"),
    [("TOP_PRED", -EDGE, (False, True)), ("NOTHING", 0, (True, False))],
)
def test_the_last_step_ends_the_episode_one_way_and_it_stays_so(last, reward, ending):
    env = started(step_limit=2)
    assert env.step(env.action_from_names(["TAG-NOUN"]))[2:4] == (False, False)
    final = env.step(env.action_from_names([last]))
    assert final[1] == approx(reward)
    assert final[2:4] == ending
    for names in (["TAG-VERB", "TAG-VERB"], []):
        observation, *outcome, _ = env.step(env.action_from_names(names))
        assert data_equivalence(observation, final[0])
        assert outcome == [0, *ending]


def test_the_default_step_limit_is_sixteen():
    env = started()
    action = env.action_from_names(["TAG-NOUN"])
    assert [env.step(action)[3] for _ in range(16)] == [False] * 15 + [True]


def test_weights_scale_each_layer():
    env = started(reward_weights=(0, 0.5, 3))
    assert play(env, "TAG-NOUN SYN-0-root TOP_PRED") == approx([0, ARC / 2, -3 * EDGE, 0])


def test_a_layer_that_the_sentence_lacks_is_built_but_pays_nothing():
    env = started(sentence=1)
    assert play(env, "SYN-2-nsubj TAG-VERB") == approx([0, TAG, 0, 0])
    assert env.current_parse().heads == (2, -1)


def test_an_empty_graph_is_a_known_layer():
    env = started(corpus=[replace(CHASE, edges=())], vocabulary=started().vocabulary)
    assert play(env, "SEM-2-ARG1") == approx([-EDGE, 0, 0, 0])


def test_nothing_matches_a_gold_label_that_training_never_saw():
    dev = Sentence(
        words=("Big", "cats"),
        upos=("ADJ", "NOUN"),
        heads=(2, 0),
        deprels=("amod", "root"),
        edges=(Edge(2, 1, "mod"),),
    )
    vocabulary = started().vocabulary
    env = started(corpus=[dev], vocabulary=vocabulary)
    units = {"TAG": TAG, "SYN": ARC, "SEM": EDGE}
    for operation in vocabulary.operations[3:]:
        kind, label = operation.split("-")
        env.reset()
        name = operation if kind == "TAG" else f"{kind}-2-{label}"
        assert play(env, f"{name} TAG-NOUN") == approx([-units[kind], TAG, 0, 0]), name


@pytest.mark.parametrize(
    ("layers", "turns"),
    [
        (["tag", "syn", "sem"], [[TAG, 0, 0], [0, ARC, 0], [0, 0, EDGE]]),
        (["syn", "sem"], [[0, ARC, 0], [0, 0, EDGE], [0, 0, 0]]),
        (["tag", "syn"], [[TAG, 0, 0], [0, ARC, 0], [0, 0, 0]]),
    ],
)
def test_sequential_mode_opens_one_layer_at_a_time(layers, turns):
    env = started(sequential=True, layers=layers, vocabulary=started().vocabulary)
    for wanted in turns:
        assert play(env, "TAG-NOUN SYN-0-root SEM-2-ARG2") == approx([*wanted, 0])


def test_in_sequential_mode_the_last_layer_has_all_remaining_steps():
    env = started(sequential=True)
    for names in ("TAG-NOUN", "SYN-2-nsubj", "SEM-2-ARG1", "TOP_PRED"):
        play(env, names)
    assert play(env, "TAG-VERB TOP_PRED SYN-2-obj") == approx([0, EDGE, 0, 0])
