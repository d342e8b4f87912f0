"""The consistency reward, through the three views."""

import pickle
from dataclasses import replace
from itertools import product

import gymnasium
import numpy as np
import pytest

import parsegym
from parsegym import Edge, InputError, Sentence
from parsegym.data.corpora.sample import sample_corpus
from parsegym.data.sentence import Bracket
from parsegym.envs import ParseEnv
from tests.envs.cases import CHASE, ID, SLEEP, play, started
from tests.rewards import naive

BRACKETED = replace(CHASE, brackets=(Bracket(0, 3, "S"), Bracket(1, 3, "VP")))
# With 3 words and 5 rules, a token at fault under one rule costs 1.
ALONE = {"corpus": [BRACKETED, SLEEP], "consistency": 15, "reward_weights": (0, 0, 0)}


def test_an_episode_worked_out_on_paper():
    env = started(**ALONE)
    # Two words leave the VP.
    assert play(env, "SYN-2-nsubj SYN-0-root SYN-1-obj") == [0, -1, -1, 0]
    # A cycle in the graph, on which each end does command the other.
    assert play(env, "SEM-2-ARG1 SEM-1-ARG1") == [-1, -1, 0, 0]
    # The third word's action also clears the second of its fault.
    *_, info = env.step(env.action_from_names(["NOTHING", "NOTHING", "SYN-2-obj"]))
    assert info["token_rewards"].tolist() == [0, 1, 1, 0]
    rules = "heads", "tree", "acyclic", "command", "unique"
    assert [info[f"reward_{rule}"] for rule in rules] == [2, 0, 0, 0, 0]


def test_a_repeated_core_label_is_a_fault_by_default():
    env = started(**ALONE | {"corpus": [BRACKETED] * 200})  # enough to make ARG1 a core label
    assert play(env, "SYN-2-nsubj SYN-0-root SYN-2-obj") == [0, 0, 0, 0]
    assert play(env, "SEM-2-ARG1 NOTHING SEM-2-ARG1") == [-1, 0, -1, 0]


def test_what_gold_breaks_is_off():
    cyclic = (Edge(2, 1, "ARG1"), Edge(1, 2, "ARG1"))
    broken = replace(CHASE, heads=(0, 1, 1), edges=cyclic, brackets=BRACKETED.brackets)
    env = started(**ALONE | {"corpus": [broken]})
    assert play(env, "SYN-0-nsubj SYN-1-root SYN-1-obj") == [0, 0, 0, 0]
    assert play(env, "SEM-2-ARG1 SEM-1-ARG1") == [0, 0, 0, 0]


def test_a_layer_that_a_sentence_lacks_keeps_its_rules_on():
    env = started(1, **ALONE)
    assert play(env, "SYN-0-nsubj SYN-0-root") == [-1.5, -1.5, 0, 0]
    assert play(env, "SYN-2-nsubj") == [1.5, 1.5, 0, 0]
    assert play(env, "SEM-2-ARG1 SEM-1-ARG1") == [-1.5, -1.5, 0, 0]


def test_constituents_are_an_input_to_reset():
    env = ParseEnv(
        corpus=[CHASE], max_length=3, consistency=3, reward_weights=(0, 0, 0), rules="heads"
    )
    for spans, wanted in [
        ([], [0, 0, 0]),
        ([(1, 3)], [0, -1, -1]),
        ([Bracket(0, 2, "X")], [0, 0, 0]),
    ]:
        env.reset(options={"constituents": spans})
        assert play(env, "SYN-2-nsubj SYN-0-root SYN-1-obj") == wanted
    for spans in ([(2, 2)], [(0, 4)], [3], [(0.5, 2)]):
        with pytest.raises(ValueError, match="'constituents' must be"):
            env.reset(options={"constituents": spans})


def test_a_users_rule_puts_all_tokens_at_fault_or_none():
    rules = ["examples.rules:one_subject", lambda sentence: sentence.brackets == BRACKETED.brackets]
    env = started(**ALONE | {"rules": rules, "consistency": 6})
    assert play(env, "SYN-2-nsubj SYN-0-root") == [0, 0, 0, 0]
    assert play(env, "NOTHING NOTHING SYN-2-nsubj") == [-1, -1, -1, 0]
    assert play(env, "NOTHING NOTHING SYN-2-obj") == [1, 1, 1, 0]


@pytest.mark.parametrize(
    ("rule", "message"), [(lambda s: 1 / 0, "ZeroDivision"), (lambda s: None, "not None")]
)
def test_a_users_faulty_rule_is_named(rule, message):
    with pytest.raises(InputError, match=f"the rule .*lambda.*{message}"):
        started(**ALONE | {"rules": [rule]})


def test_all_views_pay_the_same_and_weight_0_pays_nothing():
    names, wanted = ["SYN-2-nsubj", "SYN-0-root", "SYN-1-obj"], [0, -1, -1]
    zoo = parsegym.parallel_env(**ALONE, max_length=3)
    zoo.reset(options={"sentence": 0})
    _, rewards, *_, infos = zoo.step(
        dict(zip(zoo.agents, map(zoo.action_from_name, names), strict=True))
    )
    assert [*rewards.values()] == wanted
    assert [info["reward_heads"] for info in infos.values()] == wanted
    envs = gymnasium.make_vec(ID, 2, **ALONE, max_length=3)
    envs.reset(options={"sentence": 0, "constituents": [[(1, 3)], []]})
    *_, info = envs.step(np.stack([envs.action_from_names(names)] * 2))
    assert info["token_rewards"].tolist() == [wanted, [0, 0, 0]]
    off = started(**ALONE | {"consistency": 0})
    assert off.step(off.action_from_names(names))[1] == 0


def test_an_environment_with_rules_can_be_sent_to_another_process():
    env = started(**ALONE | {"rules": ["tree", "examples.rules:one_subject"], "consistency": 6})
    assert play(pickle.loads(pickle.dumps(env)), "SYN-0-root " * 3) == [-1, -1, -1, 0]


def faults(parse, gold):
    """Under four rules, which the sample corpus's gold must obey."""
    edges = {edge[:2] for edge in parse.edges if edge.head}
    found = (
        naive.heads_faults(parse.heads, [bracket[:2] for bracket in gold.brackets]),
        naive.tree_faults(parse.heads),
        naive.acyclic_faults(edges),
        naive.command_faults(parse.heads, edges),
    )
    return sum(map(len, found))


def test_a_random_episodes_total_depends_only_on_its_final_parse():
    corpus = [s for s in sample_corpus("dev") if len(s) <= 7 and not faults(s, s)]
    options = {"corpus": corpus, "max_length": 7, "reward_weights": (0, 0, 0), "erase": True}
    options["rules"] = ["heads", "tree", "acyclic", "command"]
    envs = gymnasium.make_vec(ID, 16, **options, consistency=1, step_limit=12)
    envs.action_space.seed(0)
    envs.reset(seed=0)
    totals, random, seen = np.zeros(16), np.random.default_rng(0), set()
    for _ in range(60):
        # Some stop early, so that episodes restart at different times.
        actions = envs.action_space.sample() * (random.random((16, 1)) > 0.05)
        _, rewards, terminated, truncated, info = envs.step(actions)
        totals += rewards
        for slot in np.flatnonzero(terminated | truncated):
            gold = corpus[info["sentence"][slot]]
            left = faults(envs.current_parses()[slot], gold)
            assert totals[slot] == pytest.approx(-left / (4 * len(gold)), abs=1e-5)
            totals[slot] = 0
            seen.add(left)
    assert len(seen) > 8


@pytest.mark.parametrize("weight", [1, 100])
@pytest.mark.parametrize(
    "gold",
    [
        Sentence(("a", "b", "c"), heads=(2, 0, 2), edges=(Edge(2, 1, "x"),)),
        # These break `heads` and `acyclic`, and `tree` and `command`.
        Sentence(("a", "b", "c"), heads=(0, 1, 1), edges=(Edge(2, 1, "x"), Edge(1, 2, "x"))),
        Sentence(("a", "b", "c"), heads=(0, 0, 2), edges=(Edge(2, 1, "x"),)),
    ],
)
def test_no_parse_earns_more_than_gold(gold, weight):
    gold = replace(gold, deprels=("d",) * 3, brackets=BRACKETED.brackets)
    # Every parse of three words, the empty one too: a head or none, and any parents, for each.
    plays = []
    for word in (1, 2, 3):
        others = [other for other in (1, 2, 3) if other != word]
        heads = ["NOTHING", *(f"SYN-{head}-d" for head in (0, *others))]
        plays.append([*product(heads, *(["NOTHING", f"SEM-{other}-x"] for other in others))])
    episodes = [*product(*plays)]
    envs = gymnasium.make_vec(
        ID, len(episodes), corpus=[gold], max_length=3, consistency=weight, step_limit=3
    )
    envs.reset()
    totals = 0
    for step in range(3):
        # A step of all NOTHING would end the episode, so a top is played instead.
        names = [[word[step] for word in episode] for episode in episodes]
        actions = np.stack([envs.action_from_names(row) for row in names])
        idle = ~actions.any(1)
        actions[idle] = envs.action_from_names(["TOP_PRED"])
        totals += envs.step(actions)[1]
    parses = envs.current_parses()
    # The keep-alive top is wrong, so its price is given back.
    totals += np.array([Edge(0, 1, "root") in p.edges for p in parses]) * envs.vocabulary.units[2]
    shapes = [(p.heads, tuple(edge for edge in p.edges if edge.head)) for p in parses]
    assert len({*shapes}) == 16**3
    best = shapes.index((gold.heads, gold.edges))
    assert (np.delete(totals, best) < totals[best] - 0.3).all()
