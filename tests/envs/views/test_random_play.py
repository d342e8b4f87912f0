import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from parsegym import Edge, Sentence
from tests.envs import naive
from tests.envs.cases import CHASE, SLEEP, SMALL, started

WIDTH = SMALL["max_length"]


@st.composite
def sentences(draw):
    """Any annotation with the small corpus's labels, well formed or not, with any layers."""
    words = range(1, draw(st.integers(1, WIDTH)) + 1)
    pairs = [(j, k) for k in words for j in (0, *words) if j != k and draw(st.booleans())]
    tags, tree, graph = (draw(st.integers(0, 3)) < 3 for _ in range(3))

    def pick(*values):
        return draw(st.sampled_from(values))

    edges = tuple(Edge(j, k, pick("ARG1", "ARG2") if j else "root") for j, k in pairs)
    return Sentence(
        words=tuple(map(str, words)),
        upos=tuple(pick("NOUN", "VERB") for _ in words) if tags else None,
        heads=tuple(pick(0, *(j for j in words if j != k)) for k in words) if tree else None,
        deprels=tuple(pick("nsubj", "obj", "root") for _ in words) if tree else None,
        edges=edges if graph else None,
    )


@settings(max_examples=100)
@given(
    gold=sentences(),
    weights=st.tuples(*[st.sampled_from([1, 0, 0.25, 3])] * 3),
    rules=st.fixed_dictionaries(
        {"step_limit": st.integers(1, 14), "erase": st.booleans(), "sequential": st.booleans()}
    ),
    seed=st.integers(0, 2**32),
)
def test_rewards_sum_to_the_potential_of_the_state(gold, weights, rules, seed):
    corpus = [gold, CHASE, SLEEP]
    env = started(corpus=corpus, reward_weights=weights, **rules)
    reference, units = naive.NaiveGame(gold, **rules), naive.units(corpus, weights)
    env.action_space.seed(seed)
    totals = np.zeros(WIDTH)
    for _ in range(15):
        action = env.action_space.sample()
        observation, _, terminated, truncated, info = env.step(action)
        reference.step([(env.vocabulary.operations[o], j) for o, j in action.reshape(-1, 2)])
        totals += info["token_rewards"]
        assert observation in env.observation_space
        assert (terminated, truncated) == (reference.terminated, reference.truncated)
        assert env.current_parse() == reference.sentence()
        potentials = [reference.potential(word, units) for word in range(1, WIDTH + 1)]
        assert totals.tolist() == approx(potentials, abs=1e-5)
    assert terminated or truncated
