"""The fast action mode: in one step, a token takes as many actions as it likes."""

from collections.abc import Sequence

import torch
from torch import Tensor

from parsegym.data.layers import LAYERS, SEM
from parsegym.data.parse import Parse, has_arc, has_parents, may_attach
from parsegym.envs.game import ActionSpace, Kind, State

# Later revisions change little, and a few sentences would swing between two parses for ever.
_REVISIONS = 2
# A token's integers: a tag, a head and its label, then the top flag and an edge from each word.
_TAG, _HEAD, _LABEL, _TOP = range(4)


class SeveralActions(ActionSpace[Parse]):
    """The actions are given as the parse that they lead to. A tag or label of 0 changes nothing.

    As integers, 0 leaves an edge alone too, and the value after the last label erases it.
    """

    action_mode = "several"

    @staticmethod
    def default_step_limit(sequential: bool) -> int:
        return (len(LAYERS) if sequential else 1) + _REVISIONS

    def play(self, state: State, actions: Parse) -> tuple[State, None]:
        """Where nothing changes, all have chosen NOTHING.

        That ends no episode before every layer has been drafted and looked at again, since an
        empty draft can still be filled.
        """
        tag, syn, sem = self.legal_layers(state).unbind(-1)
        old, reachable = state.parse, may_attach(state.lengths, actions.heads[..., None])[..., 0]
        syn = syn & (actions.labels > 0) & reachable
        writes = sem[..., None] & self.legal_targets(state)
        writes &= actions.graph >= (0 if self.erase else 1)
        parse = Parse(
            tags=torch.where(tag & (actions.tags > 0), actions.tags, old.tags),
            heads=torch.where(syn, actions.heads, old.heads),
            labels=torch.where(syn, actions.labels, old.labels),
            graph=torch.where(writes, actions.graph, old.graph),
        )
        is_drafted = state.steps >= (state.layers.sum(1) if self.sequential else 1)
        return self._after(state, parse, _is_settled(old, parse) & is_drafted), None

    def oracle(self, state: State, gold: Parse, generator: torch.Generator | None = None) -> Parse:
        # Where gold's label is not known, any is right.
        labels = torch.where(gold.labels == 0, state.parse.labels.clamp(min=1), gold.labels)
        graph = torch.where(has_parents(gold)[..., None], gold.graph, state.parse.graph)
        return self.step(state, gold._replace(labels=labels * has_arc(gold), graph=graph)).parse

    def choices(self, width: int) -> list[int]:
        tags, arcs, edges = self.label_counts
        return [tags + 1, width + 1, arcs + 1, 3, *[edges + 2] * width]

    def choice_name(self, index: int) -> str:
        names = "tag", "head", "label", "top flag"
        return names[index] if index <= _TOP else f"edge from word {index - _TOP}"

    def masks(self, state: State) -> Tensor:
        tag, syn, sem = self.legal_layers(state)[..., None].unbind(2)
        cells = (sem & self.legal_targets(state))[..., None]
        tags, arcs, edges = self.label_counts

        def values(is_open: Tensor, labels: int, *erasing: Tensor) -> Tensor:
            return torch.cat([is_open | True, is_open.repeat_interleave(labels, -1), *erasing], -1)

        top, parents = cells[:, :, 0], cells[:, :, 1:]
        parts = [values(tag, tags), self._target_masks(state), values(syn, arcs)]
        parts += values(top, 1, top & self.erase), values(parents, edges, parents & self.erase)
        return torch.cat([part.flatten(2) for part in parts], -1)

    def pack(self, state: State, actions: Parse) -> Tensor:
        old, new = state.parse, self.step(state, actions).parse
        moved = (new.heads != old.heads) | (new.labels != old.labels)
        singles = new.tags * (new.tags != old.tags), new.heads * moved, new.labels * moved
        cells = torch.where(new.graph > 0, new.graph, self._erasers(state.width))
        return torch.cat([torch.stack(singles, -1), cells * (new.graph != old.graph)], -1)

    def unpack(self, state: State, integers: Tensor) -> Parse:
        old, cells = state.parse, integers[..., _TOP:]
        tags, heads, labels = integers[..., :_TOP].unbind(-1)
        graph = torch.where(cells > 0, cells * (cells != self._erasers(state.width)), old.graph)
        return Parse(
            torch.where(tags > 0, tags, old.tags),
            torch.where(labels > 0, heads, old.heads),
            torch.where(labels > 0, labels, old.labels),
            graph.to(old.graph.dtype),
        )

    def pack_token(self, actions: Sequence[tuple[int, int]], width: int) -> list[int]:
        integers = [0] * len(self.choices(width))
        for operation, target in actions:
            kind, label = int(self.kinds[operation]), int(self.labels[operation])
            if kind == Kind.TAG:
                integers[_TAG] = label
            elif kind == Kind.SYN:
                integers[_HEAD], integers[_LABEL] = target, label
            elif kind == Kind.ERASE:
                integers[_TOP + target] = int(self._erasers(width)[target])
            elif kind == Kind.TOP_PRED or (kind == Kind.SEM and target):
                integers[_TOP + target] = label
        return integers

    def _erasers(self, width: int) -> Tensor:
        """[N + 1]: the integer that erases the top flag, and each edge."""
        return self.kinds.new_tensor([2, *[self.label_counts[SEM] + 1] * width])


def _is_settled(before: Parse, after: Parse) -> Tensor:
    """[B]"""
    return torch.stack([x.flatten(1).all(1) for x in map(torch.eq, before, after)]).all(0)
