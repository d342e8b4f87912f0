"""Learning from the rules: search for the best parse that obeys them, and imitate it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from parsegym.agents.decode import guess
from parsegym.agents.networks.base import Encoding
from parsegym.agents.play import distribution
from parsegym.data.arrays import Flags, Grids, Ints, legal_heads
from parsegym.data.corpus import Batch
from parsegym.data.layers import ActionMode
from parsegym.data.parse import Parse
from parsegym.data.rows import to_numpy
from parsegym.decoding.logits import NEVER, PairLogits, log_softmax
from parsegym.decoding.repair import repair, with_heads
from parsegym.decoding.search import best_headed_tree
from parsegym.decoding.spans import SpanScores
from parsegym.rewards.rules import Subject
from parsegym.training.algorithms.rl_options import RuleOptions
from parsegym.training.algorithms.self_training import SelfTraining, Target, on_device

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
        teacher, space, task = self.teacher, self.model.space(), self.task
        lengths, device = to_numpy(batch.lengths), batch.lengths.device
        state = space.start(batch.lengths, batch.words.shape[1])
        state = state._replace(
            parse=guess(teacher, seen, space), steps=state.steps + space.draft_steps
        )
        logits = teacher.repair_scores(seen.memory, state, space).numpy()
        parse, chart, (given, is_given) = state.parse.numpy(), None, task.given(batch)
        if "heads" in task.rules.names and logits.syn:
            own = None if is_given.all() else seen.spans
            chart, heads = _best_tree(logits.syn, own, to_numpy(given), to_numpy(is_given), lengths)
            parse = with_heads(parse, heads, logits.syn)
            if space.action_mode == "several":
                state = state._replace(parse=Parse.of(parse, device))
                scores = teacher(seen.memory, state)
                graph = distribution(teacher, scores, space, state).mode().graph
                parse, logits = parse._replace(graph=to_numpy(graph)), scores.numpy()
        parse = repair(parse, lengths, logits, self.model.schema)
        if chart is None and seen.spans:
            chart = seen.spans.best_under(parse.heads) if logits.syn else seen.spans.best
        target, brackets = on_device(parse, chart, device)
        obeys = task.rules.holds(target, Subject.of(batch, brackets), task.corpus).all(1)
        return Target(target, brackets, obeys, obeys & ~is_given)


def _best_tree(
    arcs: PairLogits, own: SpanScores | None, given: Grids, is_given: Flags, lengths: Ints
) -> tuple[Grids, Ints]:
    """The chart [B, N, N + 1] and the heads [B, N] that are best together.

    The sentences ``is_given`` [B] are held to the ``given`` chart, and others to the model's own.
    """
    gains, is_given = np.float32(_GIVEN) * (given != 0), is_given[:, None, None]
    if own:
        gains = np.where(is_given, gains, own.scores)
    log_probs = log_softmax(np.where(legal_heads(lengths, given.shape[1]), arcs.heads, NEVER))
    chosen, heads = best_headed_tree(gains, log_probs, lengths)
    chart = given * chosen
    return np.where(is_given, chart, own.labelled(chosen)) if own else chart, heads
