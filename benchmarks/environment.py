"""Time the vector environment alone, on Redwoods dev, under random actions."""

import time
from dataclasses import dataclass

import gymnasium
import numpy as np
import torch
import tyro
from harness import data_folder, table

import parsegym
from parsegym.data.corpora import load_corpus

# So episodes end at different times, and after about as many steps as gold takes.
_STOPPING_CHANCE = 1 / 7


@dataclass(frozen=True)
class Options:
    envs: tuple[int, ...] = (16, 256, 1024)
    seconds: float = 3
    threads: int = 2


def words_a_second(sentences: list[parsegym.Sentence], seconds: float, **options: object) -> float:
    """Neither padding counts, nor the step that starts a new episode."""
    env = gymnasium.make_vec("parsegym/Parse-v0", corpus=sentences, **options)
    env.action_space.seed(0)
    stops = np.random.default_rng(0).random((61, env.num_envs, 1)) < _STOPPING_CHANCE
    actions = [env.action_space.sample() * ~stop for stop in stops]
    observation, _ = env.reset(seed=0)
    is_running, words, steps, started = np.ones(env.num_envs, bool), 0, 0, time.perf_counter()
    while time.perf_counter() - started < seconds:
        words += np.count_nonzero(observation["words"][is_running])
        observation, _, terminated, truncated, _ = env.step(actions[steps % len(actions)])
        is_running, steps = ~(terminated | truncated), steps + 1
    return words / (time.perf_counter() - started)


def main(options: Options) -> None:
    torch.set_num_threads(options.threads)
    dev = load_corpus("redwoods", ("dev",), data_folder() / "erg")["dev"]
    settings = {"task rewards": {}, "and the consistency reward": {"consistency": 0.5}}
    rows = [
        [name]
        + [f"{words_a_second(dev, options.seconds, num_envs=n, **own):,.0f}" for n in options.envs]
        for name, own in settings.items()
    ]
    print(table(["token actions a second", *(f"{n} environments" for n in options.envs)], rows))


if __name__ == "__main__":
    main(tyro.cli(Options, description=__doc__))
