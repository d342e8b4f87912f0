"""Each task's sizes, and its baselines on dev. All learners get the same minutes and GloVe."""

import json
import sys
import time
import warnings
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import gymnasium
import numpy as np
import torch
import tyro
from harness import GLOVE, Metrics, data_folder, spread, table

import parsegym
from parsegym.data.output import write_text
from parsegym.envs import TensorEnv

sys.path.insert(0, str(Path(__file__).parents[1]))
from examples import ppo

TASKS = {"RedwoodsShort": "erg", "Redwoods": "erg", "EWTShort": "ewt", "EWT": "ewt"}
COLUMNS = {"return": "return", "tag_acc": "tags", "las": "LAS", "sem_lf": "LF"}
_ENVS = 64


@dataclass(frozen=True)
class Options:
    tasks: tuple[str, ...] = tuple(TASKS)
    agents: tuple[str, ...] = ("random", "oracle", "cloning", "ppo", "parsegym")
    minutes: float = 1
    seeds: int = 3
    out: Path = Path("runs/baselines")


@dataclass(frozen=True)
class Run:
    task: str
    seed: int
    minutes: float
    folder: Path

    @property
    def id(self) -> str:
        return f"parsegym/{self.task}-v0"

    @property
    def source(self) -> dict[str, str]:
        return {"data_dir": str(data_folder() / TASKS[self.task])}

    @property
    def vectors(self) -> str:
        return str(data_folder() / GLOVE)

    def dev(self) -> gymnasium.vector.VectorEnv:
        env = gymnasium.make_vec(self.id, _ENVS, split="dev", info_masks=False, **self.source)
        env.reset(seed=self.seed)
        return env


def random(run: Run) -> Metrics:
    """Any operation, on any target within the sentence."""
    env, generator = run.dev(), np.random.default_rng(run.seed)

    def act(observation: dict[str, np.ndarray]) -> np.ndarray:
        words = observation["words"]
        operations = generator.integers(len(env.vocabulary.operations), size=words.shape)
        targets = generator.integers(np.count_nonzero(words, 1)[:, None] + 1, size=words.shape)
        return np.stack([operations, targets], -1).reshape(_ENVS, -1)

    return parsegym.evaluate_agent(act, env)


def oracle(run: Run) -> Metrics:
    env = run.dev()
    return parsegym.evaluate_agent(lambda _: env.oracle_action(), env)


def cloning(run: Run) -> Metrics:
    """The PPO example's network, trained on the likelihood of the oracle's episodes."""
    torch.manual_seed(run.seed)
    args, options = ppo.Args(), {"vectors": run.vectors, **run.source}
    env, dev = (TensorEnv(run.id, split=split, **options) for split in ("train", "dev"))
    agent = ppo.Agent(env, args.width)
    optimizer = torch.optim.Adam(agent.parameters(), betas=(0.9, 0.98), fused=True)
    started = time.perf_counter()
    for sentences in ppo.batches(env, args.batch_words):
        if (left := 1 - (time.perf_counter() - started) / 60 / run.minutes) <= 0:
            break
        optimizer.param_groups[0]["lr"] = args.learning_rate * left
        state, steps = env.init(sentences, int(env.lengths[sentences].max())), []
        encoding = agent.encode(env.observe(state))
        while not state.done.all():
            live, actions = (state.words > 0) & ~state.done[:, None], env.oracle_action(state)
            steps.append((*ppo.Tokens.of(env.observe(state), live, len(live)), actions[live]))
            state = env.step(state, actions)
        *tokens, actions = map(torch.cat, zip(*steps, strict=True))
        operations, targets = actions.unbind(1)
        kinds = torch.bucketize(operations.contiguous(), agent.firsts, right=True) - 1
        choices = torch.stack([kinds, targets, operations - agent.firsts[kinds]], 1)
        optimizer.zero_grad()
        (-agent(encoding, ppo.Tokens(*tokens), choices).log_probs.sum(1).mean()).backward()
        torch.nn.utils.clip_grad_norm_(agent.parameters(), args.max_grad_norm)
        optimizer.step()
    return parsegym.evaluate_agent(ppo.greedy(agent.eval()), dev)


def from_rewards(run: Run) -> Metrics:
    settings = {"minutes": run.minutes, "evaluations": 1, "seed": run.seed, "out": run.folder}
    return ppo.train(ppo.Args(run.id, vectors=run.vectors, **run.source, **settings))


def pretrained(run: Run) -> Metrics:
    """The default pretraining, on the task's own sentences. Its last model is its only one."""
    files = {split: run.folder / f"{split}.jsonl" for split in ("train", "dev")}
    for split, size in (("train", None), ("dev", 50)):
        sentences = TensorEnv(run.id, split=split, **run.source).sentences
        parsegym.write_corpus(sentences[:size], files[split])
    settings = {"minutes": run.minutes, "evaluations": 1, "seed": run.seed, "threads": 1}
    parsegym.train(**files, vectors=run.vectors, out=run.folder, overwrite=True, **settings)
    policy = parsegym.load_policy(run.folder / "pretrain")
    env = policy.make_env(run.id, _ENVS, split="dev", info_masks=False, **run.source)
    return parsegym.evaluate_agent(policy.act, env)


AGENTS = {
    "random": ("random", random),
    "oracle": ("oracle", oracle),
    "cloning": ("behaviour cloning", cloning),
    "ppo": ("PPO from nothing", from_rewards),
    "parsegym": ("parsegym's policy", pretrained),
}


def measure(agent: str, run: Run) -> Metrics:
    record = run.folder / "scores.json"
    if not record.exists():
        run.folder.mkdir(parents=True, exist_ok=True)
        write_text(record, [json.dumps(AGENTS[agent][1](run))])
    return json.loads(record.read_text())


def sizes(task: str) -> list[str]:
    run, cells = Run(task, 0, 0, Path()), []
    for split in ("train", "dev", "test"):
        env = TensorEnv(run.id, split=split, **run.source)
        too_long = f" ({len(env.left_out)})" if env.left_out else ""
        cells.append(f"{len(env.sentences) + len(env.left_out):,}{too_long}")
    return [f"`{task}-v0`", *cells, f"{len(env.vocabulary.operations)}"]


def main(options: Options) -> None:
    torch.set_num_threads(1)
    warnings.filterwarnings("ignore", "left out")  # the table of sizes counts them
    rows = []
    for task, agent in product(options.tasks, options.agents):
        folder = options.out / f"{task}-{options.minutes:g}"
        runs = [
            measure(agent, Run(task, seed, options.minutes, folder / f"{agent}-{seed}"))
            for seed in range(1, options.seeds + 1)
        ]
        cells = (spread([scores[key] for scores in runs]) for key in COLUMNS)
        least = min(scores["return"] for scores in runs)
        rows.append([f"`{task}-v0`", AGENTS[agent][0], *cells, f"{least:.2f}"])
    print(table(["task", "train", "dev", "test", "operations"], [*map(sizes, options.tasks)]))
    print(table(["task", "agent", *COLUMNS.values(), "least return"], rows))


if __name__ == "__main__":
    main(tyro.cli(Options, description=__doc__))
