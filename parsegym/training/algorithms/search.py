"""Learning from the rules: search for the best parse that obeys them, and imitate it."""

from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor

from parsegym.agents.networks.base import Encoding
from parsegym.agents.play import distribution
from parsegym.data.corpus import Batch
from parsegym.data.parse import head_mask
from parsegym.decoding.repair import repair, with_heads
from parsegym.decoding.scores import NEVER, PairScores
from parsegym.decoding.search import best_headed_tree
from parsegym.envs.game import ActionMode
from parsegym.parsing.decode import guess
from parsegym.rewards.rules import Subject
from parsegym.training.algorithms.rl_options import RuleOptions
from parsegym.training.algorithms.self_training import SelfTraining, Target

# A given bracket outweighs any doubt about an arc.
_GIVEN = 100.0


@dataclass(frozen=True)
class SearchOptions(RuleOptions):
    learning_rate: float = 2e-3
    encoder_rate: float = 2e-5
    actions: ActionMode | None = None
    rehearsal: float = 1.0
    constituents: Literal["own", "gold"] = "gold"


class Search(SelfTraining):
    """Self-training, on parses that obey the rules.

    A policy that is sure seldom samples the parse that a rule wants, so sampling learns little
    from rules. Here the joint parser's decoder finds the best tree under the brackets, the teacher
    revises its graph under that tree, and repair mends the graph. A parse that still breaks a rule,
    such as a user's, is not imitated.
    """

    own_criteria = (("consistent",),)

    def target(self, batch: Batch, seen: Encoding) -> Target:
        teacher, space, task, lengths = self.teacher, self.model.space(), self.task, batch.lengths
        state = space.start(lengths, batch.words.shape[1])
        state = state._replace(
            parse=guess(teacher, seen, space), steps=state.steps + space.draft_steps
        )
        scores, (given, is_given) = (
            teacher.repair_scores(seen.memory, state, space),
            task.given(batch),
        )
        chart = None
        if "heads" in task.rules.names and scores.syn:
            gains = _GIVEN * (given != 0)
            own = None if is_given.all() else seen.spans
            if own:
                gains = torch.where(is_given[:, None, None], gains, own.scores)
            chosen, heads = best_headed_tree(gains, _log_probs(scores.syn, lengths), lengths)
            chart = given * chosen
            if own:
                chart = torch.where(is_given[:, None, None], chart, own.label(chosen))
            state = state._replace(parse=with_heads(state.parse, heads, scores.syn))
            if space.action_mode == "several":
                scores = teacher(seen.memory, state)
                graph = distribution(teacher, scores, space, state).mode().graph
                state = state._replace(parse=state.parse._replace(graph=graph))
        parse = repair(state.parse, lengths, scores, self.model.schema)
        if chart is None and seen.spans:
            chart = seen.spans.chart(lengths, parse.heads if scores.syn else None)
        obeys = task.rules.holds(parse, Subject.of(batch, chart), task.corpus).all(1)
        return Target(parse, chart, obeys, obeys & ~is_given)


def _log_probs(arcs: PairScores, lengths: Tensor) -> Tensor:
    """[B, N, N + 1]: of each token's heads."""
    illegal = ~head_mask(lengths, arcs.heads.shape[1])
    return arcs.heads.float().masked_fill(illegal, NEVER).log_softmax(-1)
