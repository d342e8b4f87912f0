"""Time the environment alone, on Redwoods dev, under random actions.

With --release, a checkout of an earlier parsegym is timed beside this one, in turns.
"""

import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import gymnasium
import numpy as np
import torch
import tyro
from turns import in_turns, serve

import parsegym
import parsegym.envs

# So episodes end at different times, and after about as many steps as gold takes.
_STOPPING_CHANCE = 1 / 7
_TURN_SECONDS = 0.15
_CONSISTENCY = {"consistency": 0.5}
_ALL_RULES = ["heads", "tree", "acyclic", "command", "unique"]
ARMS = {
    "the release's vector environment": {},
    "the same, with the consistency reward": _CONSISTENCY,
    "the vector environment": {},
    "with the consistency reward": _CONSISTENCY,
    "with the rule `unique` too": _CONSISTENCY | {"rules": _ALL_RULES},
    "`TensorEnv`": {},
}


@dataclass(frozen=True)
class Options:
    envs: tuple[int, ...] = (16, 256, 1024)
    rounds: int = 30
    threads: int = 1
    release: Path | None = None


def random_actions(env: gymnasium.vector.VectorEnv) -> list[np.ndarray]:
    env.action_space.seed(0)
    stops = np.random.default_rng(0).random((61, env.num_envs, 1)) < _STOPPING_CHANCE
    return [env.action_space.sample() * ~stop for stop in stops]


def vector_steps(corpus: str, size: int, **options: object) -> Iterator[int]:
    """Each step's token actions. Neither padding counts, nor a step that starts an episode."""
    env = gymnasium.make_vec("parsegym/Parse-v0", size, corpus=corpus, **options)
    actions, is_running = random_actions(env), np.ones(size, bool)
    observation, _ = env.reset(seed=0)
    while True:
        for action in actions:
            yield np.count_nonzero(observation["words"][is_running])
            observation, _, terminated, truncated, _ = env.step(action)
            is_running = ~(terminated | truncated)


def tensor_steps(corpus: str, size: int) -> Iterator[int]:
    """The same work: a step, its rewards, new episodes for those that ended, and an observation."""
    actions = random_actions(gymnasium.make_vec("parsegym/Parse-v0", size, corpus=corpus))
    env = parsegym.envs.TensorEnv(corpus=corpus)
    state = env.init(torch.randint(len(env.sentences), (size,)))
    while True:
        for action in map(torch.from_numpy, actions):
            yield int(env.observe(state)["words"].count_nonzero())
            state = env.step(state, action)
            state.rewards.sum(1)
            done = state.done
            state = env.restart(state, done, torch.randint(len(env.sentences), (int(done.sum()),)))


def turns(arm: str, corpus: str, threads: str, size: str) -> Iterator[float]:
    torch.set_num_threads(int(threads))
    steps = (tensor_steps if "Tensor" in arm else vector_steps)(corpus, int(size), **ARMS[arm])
    for _ in range(20):
        next(steps)
    while True:
        words, started = 0, time.perf_counter()
        while time.perf_counter() - started < _TURN_SECONDS:
            words += next(steps)
        yield words / (time.perf_counter() - started)


def speeds(arms: dict[str, Path], corpus: Path, size: int, options: Options) -> list[float]:
    """Of each arm, which runs the parsegym in its folder."""
    flags = corpus, options.threads, size
    return in_turns(
        [(code, [__file__, "serve", arm, *flags]) for arm, code in arms.items()], options.rounds
    )


def main(options: Options) -> None:
    # An earlier release need not have these.
    from harness import data_folder, table

    from parsegym.data.corpora import load_corpus

    here = Path(__file__).parents[1]
    folders = (options.release if index < 2 else here for index in range(len(ARMS)))
    arms = {arm: code for arm, code in zip(ARMS, folders, strict=True) if code}
    with TemporaryDirectory() as folder:
        corpus = Path(folder) / "dev.jsonl"
        parsegym.write_corpus(
            load_corpus("redwoods", ["dev"], data_folder() / "erg")["dev"], corpus
        )
        columns = [speeds(arms, corpus, size, options) for size in options.envs]
    rows = [
        [arm, *(f"{round(x, -3):,.0f}" for x in row)]
        for arm, *row in zip(arms, *columns, strict=True)
    ]
    print(table(["token actions a second", *(f"{n} environments" for n in options.envs)], rows))


if __name__ == "__main__":
    if sys.argv[1:2] == ["serve"]:
        serve(turns(*sys.argv[2:]))
    else:
        main(tyro.cli(Options, description=__doc__))
