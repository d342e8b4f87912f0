"""Whether revising pays, for the model that ``peers.py`` trained."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import torch
import tyro
from harness import table

import parsegym
from parsegym.agents.model import Game
from parsegym.agents.networks.policy import PolicyNetwork
from parsegym.decoding.scores import Scores
from parsegym.envs.game import State
from parsegym.storage.folder import load_model


@dataclass(frozen=True)
class Options:
    model: Path = Path("runs/peers/30/parsegym/pretrain")
    dev: Path = Path("runs/peers/data/dev.conllu")


def draft_scores(network: PolicyNetwork, memory: torch.Tensor, state: State, _: object) -> Scores:
    return network(memory, state._replace(steps=0 * state.steps))


def main(options: Options) -> None:
    """The same weights under each step limit. Every parse is repaired."""
    torch.set_num_threads(1)
    model, rows = load_model(options.model, torch.device("cpu")), []
    gold = parsegym.read_corpus(options.dev)
    for limit in (1, 2, 3, 4):
        cut_short = replace(model, game=Game("several", {"several": limit}))
        network = cut_short.policy
        network.load_state_dict(model.network.state_dict())
        if limit == 1:
            # Or repair would revise the drafts that are no trees.
            network.repair_scores = partial(draft_scores, network)
        scores = parsegym.score(gold, parsegym.Parser(cut_short)(gold))
        rows.append([str(limit), *(f"{scores[key]:.2f}" for key in ("tag_acc", "las", "sem_lf"))])
    print(table(["steps at most", "tags", "LAS", "LF"], rows))


if __name__ == "__main__":
    main(tyro.cli(Options, description=__doc__))
