"""From encoded sentences to parses: a policy plays and is repaired, a joint parser searches."""

from typing import Any, NamedTuple, cast

import torch
from torch import Tensor

from parsegym.agents.networks.base import Encoding, Network
from parsegym.agents.networks.joint import JointNetwork
from parsegym.agents.networks.policy import PolicyNetwork
from parsegym.agents.play import play, play_with_scores
from parsegym.agents.rollout import final_parse
from parsegym.data.parse import LAYERS, SYN, Parse
from parsegym.data.rows import select_rows
from parsegym.data.schema import Schema
from parsegym.decoding.locks import Locks
from parsegym.decoding.repair import find_faults, repair
from parsegym.decoding.tree_constraints import obey_constraints
from parsegym.envs.environment import Transition
from parsegym.envs.game import ActionSpace


class Decoded(NamedTuple):
    """The parses of a batch, before and after they were made well formed."""

    episodes: list[Transition]
    """The steps that a policy took. The joint parser takes none."""
    raw: Parse
    """The parse before any repair. For the joint parser, each word's likeliest head."""
    repaired: Tensor
    """[B, 3]: which layers of ``raw`` needed repair."""
    parse: Parse
    chart: Tensor | None
    """[B, N, N + 1]: the best constituents that agree with the tree of ``parse``."""


def guess(network: Network, encoding: Encoding, space: ActionSpace[Any]) -> Parse:
    """The network's greedy parse, which may be badly formed. This is ``Decoded.raw`` alone."""
    if isinstance(network, PolicyNetwork):
        return final_parse(play(network, encoding, space))
    return network(encoding).greedy()


@torch.no_grad()
def decode(
    network: Network, encoding: Encoding, space: ActionSpace[Any], locks: Locks | None = None
) -> Decoded:
    """Parse greedily, and make the result well formed, as far as ``locks`` allow."""
    if isinstance(network, PolicyNetwork):
        return _play_and_repair(network, encoding, space, locks)
    return _search_jointly(cast(JointNetwork, network), encoding, space.schema, locks)


def _play_and_repair(
    network: PolicyNetwork, encoding: Encoding, space: ActionSpace[Any], locks: Locks | None
) -> Decoded:
    (episodes, played), schema = play_with_scores(network, encoding, space, locks), space.schema
    raw = parse = final_parse(episodes)
    end, faults = episodes[0].after._replace(parse=raw), find_faults(raw, encoding.lengths, schema)
    if locks:
        scores = network.repair_scores(encoding.memory, end, space)
        parse = locks.mend(raw, encoding.lengths, scores, schema)
    elif len(rows := faults.any(1).nonzero()[:, 0]):
        faulty = select_rows(end, rows)
        # Constraints send many sentences here, so the first revision's scores are used again. A
        # model without constraints scores anew, and so keeps the parses that it has always given.
        if schema.forbidden and space.action_mode == "several" and not space.sequential:
            scores = played.select(rows)
        else:
            scores = network.repair_scores(encoding.memory[rows], faulty, space)
        parse = raw.put(rows, repair(faulty.parse, faulty.lengths, scores, schema))
    heads = parse.heads if schema.layers[SYN] else None
    chart = encoding.spans.chart(encoding.lengths, heads) if encoding.spans else None
    return Decoded(episodes, raw, faults, parse, chart)


def _search_jointly(
    network: JointNetwork, encoding: Encoding, schema: Schema, locks: Locks | None
) -> Decoded:
    scores, lengths, spans = network(encoding), encoding.lengths, encoding.spans
    parse, chosen = scores.best(spans.scores if spans else None)
    chart = spans.label(chosen) if spans else None
    free = parse
    if locks:
        # The joint search finds only projective trees, and the given arcs may cross.
        parse = locks.mend(parse, lengths, scores.as_scores(), schema)
    elif schema.forbidden and schema.layers[SYN]:
        forbidden = schema.forbidden.to(lengths.device)
        parse = obey_constraints(parse, lengths, scores.as_scores(), forbidden)
    if spans and chart is not None and (moved := (parse.heads != free.heads).any(1)).any():
        chart = torch.where(moved[:, None, None], spans.chart(lengths, parse.heads), chart)
    repaired = lengths.new_zeros(len(lengths), len(LAYERS), dtype=torch.bool)
    return Decoded([], scores.greedy(), repaired, parse, chart)
