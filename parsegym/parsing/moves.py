"""Episodes as lists of moves, for a page to replay."""

from collections.abc import Sequence

from parsegym.data.arrays import ParseArrays
from parsegym.data.layers import LAYERS, SEM
from parsegym.data.schema import Schema
from parsegym.data.sentence import ERASED, TOP_LABEL, Move
from parsegym.decoding.decoded import Step


def list_moves(steps: Sequence[Step], schema: Schema, size: int) -> list[list[Move]]:
    """What changed at each step, for each of a batch's ``size`` sentences."""
    names = schema.tags, schema.syn_labels, schema.sem_labels
    moves: list[list[Move]] = [[] for _ in range(size)]
    for time, step in enumerate(steps):
        if not time:  # whatever a start state has is drawn with the first step
            step = step._replace(before=ParseArrays.empty(len(step.rows), step.before.width))
        changes = step.changes()
        changes[:, 1] = step.rows[changes[:, 1]]
        for layer, row, token, head, label in changes.tolist():
            is_top = layer == SEM and not head
            name = ERASED if not label else TOP_LABEL if is_top else names[layer][label - 1]
            moves[row].append(Move(time, LAYERS[layer], token + 1, head, name))
    return moves
