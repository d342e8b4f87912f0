import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from matplotlib.colors import to_rgb

import parsegym
from parsegym import Edge, Sentence
from parsegym.drawing.layout import COLOURS
from parsegym.envs import ParseEnv
from tests.envs.cases import CHASE, ID, SMALL, play, started

PIXELS = SMALL | {"render_mode": "rgb_array"}


def inked(frame, layer):
    """The rows and columns of the pixels in a layer's colour."""
    distances = np.abs(frame - 255 * np.array(to_rgb(COLOURS[layer]))).max(-1)
    return np.nonzero(distances < 25)


def test_each_layer_appears_when_and_where_it_is_played():
    env = started(render_mode="rgb_array")
    bare = env.render()
    assert [len(inked(bare, layer)[0]) for layer in ("tag", "syn", "sem")] == [0, 0, 0]
    words, across = inked(bare, "word")
    first_third, last_third = np.linspace(across.min(), across.max(), 4)[1:3]

    play(env, "SYN-2-nsubj TAG-VERB SEM-2-ARG2")
    frame = env.render()
    (tree, left), (tags, middle), (graph, right) = (inked(frame, k) for k in ("syn", "tag", "sem"))
    assert tree.max() < words.min() < words.max() < tags.min() < tags.max() < graph.min()
    assert left.min() < first_third < middle.min() < middle.max() < last_third < right.max()
    assert left.max() < last_third and first_third < right.min()


def test_the_three_views_draw_the_same_frame():
    env = gymnasium.make(ID, **PIXELS)
    envs = gymnasium.make_vec(ID, 2, **PIXELS)
    zoo = parsegym.parallel_env(**PIXELS)
    env.reset(options={"sentence": 0})
    envs.reset(options={"sentence": [0, 1]})
    zoo.reset(options={"sentence": 0})
    first, second = envs.render()
    assert (first.dtype, first.shape) == (np.uint8, (416, 640, 3))
    assert np.array_equal(env.render(), first) and np.array_equal(zoo.render(), first)
    assert second.shape == first.shape and not np.array_equal(first, second)


@pytest.mark.filterwarnings("ignore:Glyph .* missing")
def test_random_play_keeps_one_shape_and_stays_inside_the_frame():
    odd = Sentence(("$\\frac{$", "\x00", " ", "W" * 80) * 5, edges=(Edge(1, 2, "$_$"),))
    env = ParseEnv(corpus=[CHASE, odd], max_length=20, step_limit=4, render_mode="rgb_array")
    env.action_space.seed(0)
    for sentence in (0, 1):
        env.reset(options={"sentence": sentence})
        for _ in range(4):
            env.step(env.action_space.sample())
            frame = env.render()
            assert frame.shape == (656, 1600, 3)
            assert (frame[[0, -1]] == 255).all() and (frame[:, [0, -1]] == 255).all()


@pytest.mark.filterwarnings("error")
def test_gymnasium_accepts_the_frames():
    check_env(gymnasium.make(ID, **PIXELS).unwrapped)
    env = gymnasium.make(ID, **SMALL, render_mode="rgb_array_list")
    env.reset(seed=0)
    env.step(env.unwrapped.action_from_names(["TAG-NOUN"]))
    before, after = env.render()
    assert not np.array_equal(before, after)
