"""A task's baselines under each payment. All learners have GloVe and the same environment steps.

Each run's scores are kept as it ends, so an interrupted command goes on where it stopped.
"""

import json
import sys
import time
import warnings
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from statistics import mean
from typing import Literal, NamedTuple

import gymnasium
import torch
import tyro
from harness import GLOVE, Metrics, data_folder, spread, table

import parsegym
from parsegym.data.output import write_text
from parsegym.envs import TensorEnv

sys.path.insert(0, str(Path(__file__).parents[1]))
from examples import ppo

FOLDERS = {"RedwoodsShort": "erg", "Redwoods": "erg", "EWTShort": "ewt", "EWT": "ewt"}
COLUMNS = {"return": "return", "tag_acc": "tags", "las": "LAS", "sem_lf": "LF"}
Payment = Literal["own", "team", "sparse"]
Method = Literal["independent", "central", "counterfactual"]
Reference = Literal["random", "oracle", "cloning"]


@dataclass(frozen=True)
class Options:
    task: Literal["RedwoodsShort", "Redwoods", "EWTShort", "EWT"] = "EWTShort"
    payments: tuple[Payment, ...] = ("own", "team", "sparse")
    methods: tuple[Method, ...] = ("independent", "central", "counterfactual")
    references: tuple[Reference, ...] = ("random", "oracle", "cloning")
    """Agents that learn from no reward."""
    steps: int = ppo.Args.steps
    seeds: int = 3
    train: bool = True
    """With --no-train, the tables have only the runs that have ended."""
    out: Path = Path("runs/baselines")


class Cell(NamedTuple):
    payment: str
    """Empty for a reference."""
    agent: str


def ppo_args(options: Options, seed: int, **settings: object) -> ppo.Args:
    return ppo.Args(
        f"parsegym/{options.task}-v0",
        data_dir=str(data_folder() / FOLDERS[options.task]),
        vectors=str(data_folder() / GLOVE),
        steps=options.steps,
        seed=seed,
        **settings,
    )


def whole_split(args: ppo.Args, split: str, **options: object) -> TensorEnv:
    """A split with the task's own step limit, and no vectors."""
    return ppo.shared_env(args.env_id, split=split, data_dir=args.data_dir, **options)


def random(args: ppo.Args) -> Metrics:
    """Any operation, on any target within the sentence."""
    torch.manual_seed(args.seed)
    env = whole_split(args, "test", unseen_only=True)

    def act(observation: ppo.Observation) -> torch.Tensor:
        words = observation["words"]
        operations = torch.randint(len(env.vocabulary.operations), words.shape)
        targets = torch.rand(words.shape) * (words.count_nonzero(1)[:, None] + 1)
        return torch.stack([operations, targets.long()], -1)

    return {"test": parsegym.evaluate_agent(act, env)}


def oracle(args: ppo.Args) -> Metrics:
    """The oracle, within the learners' step limit."""
    options = {"data_dir": args.data_dir, "step_limit": args.step_limit, "info_masks": False}
    env = gymnasium.make_vec(args.env_id, 256, split="test", unseen_only=True, **options)
    env.reset(seed=args.seed)
    return {"test": parsegym.evaluate_agent(lambda _: env.oracle_action(), env)}


def cloning(args: ppo.Args) -> Metrics:
    """PPO's network, trained on the likelihood of the oracle's episodes.

    It plays one episode on a sentence where PPO plays several, and sees about as many sentences.
    """
    env = ppo.make_env(args, "train")
    torch.manual_seed(args.seed)
    agent, played = ppo.Agent(env, args.width), 0
    optimizer = torch.optim.Adam(agent.parameters(), betas=(0.9, 0.98), fused=True)
    for sentences in ppo.batches(env, args.batch_words):
        if (left := 1 - played * args.episodes / args.steps) <= 0:
            break
        optimizer.param_groups[0]["lr"] = args.learning_rate * left
        state, steps = env.init(sentences, int(env.lengths[sentences].max())), []
        encoding = agent.encode(env.observe(state))
        while not state.done.all():
            live, actions = (state.words > 0) & ~state.done[:, None], env.oracle_action(state)
            steps.append((*ppo.Tokens.of(env.observe(state), live, len(live)), actions[live]))
            state, played = env.step(state, actions), played + int(live.any(1).sum())
        *tokens, actions = map(torch.cat, zip(*steps, strict=True))
        operations, targets = actions.unbind(1)
        kinds = torch.bucketize(operations.contiguous(), agent.firsts, right=True) - 1
        choices = torch.stack([kinds, targets, operations - agent.firsts[kinds]], 1)
        optimizer.zero_grad()
        (-agent(encoding, ppo.Tokens(*tokens), choices).log_probs.sum(1).mean()).backward()
        torch.nn.utils.clip_grad_norm_(agent.parameters(), args.max_grad_norm)
        optimizer.step()
    return {"test": ppo.evaluate(agent, ppo.make_env(args, "test"))}


def from_rewards(args: ppo.Args) -> Metrics:
    agent, curve = ppo.train(args)
    return {"curve": curve, "test": ppo.evaluate(agent, ppo.make_env(args, "test"))}


REFERENCES = {"random": random, "oracle": oracle, "cloning": cloning}


def measure(options: Options, cell: Cell, seed: int) -> Metrics | None:
    """A run's scores, from its record if it has one."""
    if cell == ("own", "counterfactual"):
        cell = Cell("own", "central")  # with nothing to subtract, they are one algorithm
    name = "-".join([*filter(None, cell), str(seed)])
    record = options.out / f"{options.task}-{options.steps}" / f"{name}.json"
    if options.train and not record.exists():
        print(name, file=sys.stderr, flush=True)
        record.parent.mkdir(parents=True, exist_ok=True)
        started = time.process_time()
        if cell.payment:
            settings = {"payment": cell.payment, "method": cell.agent, "out": record.parent}
            scores = from_rewards(ppo_args(options, seed, **settings))
        else:
            scores = REFERENCES[cell.agent](ppo_args(options, seed))
        write_text(record, [json.dumps(scores | {"cpu_seconds": time.process_time() - started})])
    return json.loads(record.read_text()) if record.exists() else None


def sizes(options: Options) -> str:
    """The task's sentences, with those over its width in brackets."""
    args, cells = ppo_args(options, 0), []
    envs = {split: whole_split(args, split) for split in ("train", "dev", "test")}
    envs |= {f"unseen {x}": whole_split(args, x, unseen_only=True) for x in ("dev", "test")}
    for env in envs.values():
        too_long = f" ({len(env.left_out)})" if env.left_out else ""
        cells.append(f"{len(env.sentences) + len(env.left_out):,}{too_long}")
    row = [f"`{options.task}-v0`", *cells, f"{len(envs['train'].vocabulary.operations)}"]
    return table(["task", *envs, "operations"], [row])


def scores_on_test(results: dict[Cell, list[Metrics]]) -> str:
    rows = []
    for cell, runs in results.items():
        scores = (spread([run["test"][key] for run in runs]) for key in COLUMNS)
        least = min(run["test"]["las"] for run in runs)
        rows.append([*cell, f"{len(runs)}", *scores, f"{least:.2f}"])
    return table(["payment", "agent", "seeds", *COLUMNS.values(), "least LAS"], rows)


def curves_on_dev(results: dict[Cell, list[Metrics]], steps: int) -> str:
    """Mean LAS at each evaluation, and the credit score of the last stretch of training."""
    rows, count = [], ppo.Args.evaluations
    for cell, runs in results.items():
        if cell.payment:
            curves = [run["curve"] for run in runs]
            marks = (steps * (n + 1) / count for n in range(count))
            las = (mean(first_past(curve, mark)["las"] for curve in curves) for mark in marks)
            credit = spread([curve[-1]["within_step"] for curve in curves])
            seconds = mean(run["cpu_seconds"] for run in runs)
            rows.append([*cell, *(f"{x:.1f}" for x in las), credit, f"{seconds:.0f}"])
    header = [f"{steps * (n + 1) // count:,}" for n in range(count)]
    return table(["payment", "agent", *header, "`within_step`", "CPU seconds"], rows)


def first_past(curve: list[Metrics], steps: float) -> Metrics:
    return next(point for point in curve if point["steps"] >= steps)


def main(options: Options) -> None:
    torch.set_num_threads(1)
    warnings.filterwarnings("ignore", "left out")  # the table of sizes counts them
    cells = [Cell(*names) for names in product(options.payments, options.methods)]
    cells += [Cell("", name) for name in options.references]
    results: dict[Cell, list[Metrics]] = {}
    # Every cell has a first seed before any has a second.
    for seed, cell in product(range(1, options.seeds + 1), cells):
        if run := measure(options, cell, seed):
            results.setdefault(cell, []).append(run)
    print(sizes(options), scores_on_test(results), curves_on_dev(results, options.steps), sep="\n")


if __name__ == "__main__":
    main(tyro.cli(Options, description=__doc__))
