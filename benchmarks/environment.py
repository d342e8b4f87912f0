"""Time the environment alone, on Redwoods dev, under random actions."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import gymnasium
import numpy as np
import torch
import tyro
from harness import data_folder, in_turns, table

from parsegym import Sentence
from parsegym.data.corpora import load_corpus
from parsegym.envs import TensorEnv

# So episodes end at different times, and after about as many steps as gold takes.
_STOPPING_CHANCE = 1 / 7


@dataclass(frozen=True)
class Options:
    envs: tuple[int, ...] = (16, 256, 1024)
    rounds: int = 30
    turn_seconds: float = 0.15
    threads: int = 1


def random_actions(env: gymnasium.vector.VectorEnv) -> list[np.ndarray]:
    env.action_space.seed(0)
    stops = np.random.default_rng(0).random((61, env.num_envs, 1)) < _STOPPING_CHANCE
    return [env.action_space.sample() * ~stop for stop in stops]


def vector_steps(corpus: list[Sentence], size: int, **options: object) -> Iterator[int]:
    """Each step's token actions. Neither padding counts, nor a step that starts an episode."""
    env = gymnasium.make_vec("parsegym/Parse-v0", size, corpus=corpus, **options)
    actions, is_running = random_actions(env), np.ones(size, bool)
    observation, _ = env.reset(seed=0)
    while True:
        for action in actions:
            yield np.count_nonzero(observation["words"][is_running])
            observation, _, terminated, truncated, _ = env.step(action)
            is_running = ~(terminated | truncated)


def tensor_steps(corpus: list[Sentence], size: int) -> Iterator[int]:
    """The same work: a step, its rewards, new episodes for those that ended, and an observation."""
    actions = random_actions(gymnasium.make_vec("parsegym/Parse-v0", size, corpus=corpus))
    env = TensorEnv(corpus=corpus)
    state = env.init(torch.randint(len(env.sentences), (size,)))
    while True:
        for action in map(torch.from_numpy, actions):
            yield int(env.observe(state)["words"].count_nonzero())
            state = env.step(state, action)
            state.rewards.sum(1)
            done = state.done
            state = env.restart(state, done, torch.randint(len(env.sentences), (int(done.sum()),)))


def speeds(steps: Iterator[int], seconds: float) -> Iterator[float]:
    """Token actions a second, in each turn of so many seconds."""
    while True:
        actions, started = 0, time.perf_counter()
        while time.perf_counter() - started < seconds:
            actions += next(steps)
        yield actions / (time.perf_counter() - started)


def main(options: Options) -> None:
    torch.set_num_threads(options.threads)
    dev, rows = load_corpus("redwoods", ["dev"], data_folder() / "erg")["dev"], []
    for size in options.envs:
        arms = {
            "`TensorEnv`": tensor_steps(dev, size),
            "the vector environment": vector_steps(dev, size),
            "with the consistency reward": vector_steps(dev, size, consistency=0.5),
        }
        turns = {name: speeds(steps, options.turn_seconds) for name, steps in arms.items()}
        found = in_turns(turns, options.rounds).values()
        rows.append([f"{size} environments", *(f"{round(x, -3):,.0f}" for x in found)])
    print(table(["token actions a second", *arms], rows))


if __name__ == "__main__":
    main(tyro.cli(Options, description=__doc__))
