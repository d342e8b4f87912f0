"""From encoded sentences to parses: a policy plays and is repaired, a joint parser searches."""

from typing import Any, cast

import numpy as np
import torch

from parsegym.agents.locks import Locks
from parsegym.agents.networks.base import Encoding, Network
from parsegym.agents.networks.joint import JointNetwork
from parsegym.agents.networks.policy import PolicyNetwork
from parsegym.agents.play import play, play_with_scores
from parsegym.agents.rollout import final_parse
from parsegym.data.arrays import Ints, ParseArrays
from parsegym.data.layers import LAYERS, SYN
from parsegym.data.parse import Parse
from parsegym.data.rows import select_rows, to_numpy
from parsegym.data.schema import Schema
from parsegym.decoding.decoded import Decoded, Step, finish, reuses_logits
from parsegym.decoding.logits import Logits
from parsegym.decoding.tree_constraints import obey_constraints
from parsegym.envs.environment import Transition
from parsegym.envs.game import ActionSpace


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


def as_step(transition: Transition) -> Step:
    rows, before, after = transition.rows, transition.before, transition.after
    return Step(
        to_numpy(rows), before.parse.numpy(), after.parse.numpy(), to_numpy(after.terminated)
    )


def _play_and_repair(
    network: PolicyNetwork, encoding: Encoding, space: ActionSpace[Any], locks: Locks | None
) -> Decoded:
    (episodes, played), schema = play_with_scores(network, encoding, space, locks), space.schema
    is_revised = space.action_mode == "several" and not space.sequential

    def logits_of(rows: Ints, faulty: ParseArrays) -> Logits:
        if is_revised and reuses_logits(schema) and not locks:
            return played.numpy().select(rows)
        own = torch.as_tensor(rows, device=encoding.lengths.device)
        end = select_rows(episodes[0].after, own)._replace(parse=Parse.of(faulty, own.device))
        scores = network.repair_scores(encoding.memory[own], end, space)
        return (locks.narrow(scores, rates_what_is=True) if locks else scores).numpy()

    steps, spans = [*map(as_step, episodes)], encoding.spans if schema.span_labels else None
    given = locks.numpy() if locks else None
    return finish(steps, to_numpy(encoding.lengths), schema, logits_of, spans, given)


def _search_jointly(
    network: JointNetwork, encoding: Encoding, schema: Schema, locks: Locks | None
) -> Decoded:
    scores, lengths = network(encoding), to_numpy(encoding.lengths)
    spans = encoding.spans if schema.span_labels else None
    best, chosen = scores.best(spans.scores if spans else None)
    parse = free = best.numpy()
    if locks:
        # The joint search finds only projective trees, and the given arcs may cross.
        logits = locks.narrow(scores.as_scores(), rates_what_is=True).numpy()
        parse = locks.numpy().mend(parse, lengths, logits, schema)
    elif schema.forbidden and schema.layers[SYN]:
        parse = obey_constraints(parse, lengths, scores.as_scores().numpy(), schema.forbidden)
    chart = spans.labelled(chosen) if spans else None
    if spans and chart is not None and (moved := (parse.heads != free.heads).any(1)).any():
        chart = np.where(moved[:, None, None], spans.best_under(parse.heads), chart)
    unrepaired = np.zeros((len(lengths), len(LAYERS)), np.bool_)
    return Decoded([], scores.greedy().numpy(), unrepaired, parse, chart)
