"""Episodes as lists of moves, for a page to replay."""

from collections.abc import Sequence

import torch

from parsegym.agents.episodes import Step
from parsegym.data.parse import LAYERS, SEM
from parsegym.data.schema import Schema
from parsegym.data.sentence import TOP_LABEL, Move


def list_moves(steps: Sequence[Step], schema: Schema, size: int) -> list[list[Move]]:
    """What changed at each step, for each of a batch's ``size`` sentences."""
    names = schema.tags, schema.syn_labels, schema.sem_labels
    moves: list[list[Move]] = [[] for _ in range(size)]
    for time, step in enumerate(steps):
        made, heads, labels = step.changes()
        where = made.nonzero().unbind(1)
        found = torch.stack(
            [where[0], step.rows[where[1]], where[2], heads[where], labels[where]], 1
        )
        for layer, row, token, head, label in found.tolist():
            name = TOP_LABEL if layer == SEM and not head else names[layer][label - 1]
            moves[row].append(Move(time, LAYERS[layer], token + 1, head, name))
    return moves
