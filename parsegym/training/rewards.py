"""The rewards and rules of a run, for RL and for evaluation alike."""

from collections.abc import Sequence

from torch import Tensor

from parsegym.agents.episodes import Step
from parsegym.data.corpus import Batch, Corpus
from parsegym.rewards import ConsistencyReward, RuleSet, TaskReward
from parsegym.training.options import Options


class Rewards:
    """What episodes on ``corpus`` earn under ``options``."""

    def __init__(self, options: Options, corpus: Corpus) -> None:
        self.corpus, self._own = corpus, options.constituents == "own"
        self.task = TaskReward(corpus.schema, options.reward_weights, corpus.device)
        self.rules = RuleSet(options.rules, corpus.schema.layer_names)
        self.weight = options.consistency if options.phase == "rl" and self.rules else 0.0
        self._consistency = ConsistencyReward(self.rules, self.weight, corpus)

    def by_rule(
        self, batch: Batch, steps: Sequence[Step], own: Tensor | None, has_gaps: bool = False
    ) -> list[Tensor]:
        """For each step, [R, N, rules]: its consistency reward. ``own`` is the model's chart.

        With ``has_gaps``, a step need not start where the one before it ended.
        """
        chart = own if self._own and own is not None else self.corpus.chart(batch)
        terms = self._consistency.terms(batch, chart)
        worth = self._consistency.worth(steps[0].before.parse, terms)
        changes: list[Tensor] = []
        for step in steps:
            held = terms.select(step.rows)
            if has_gaps and changes:
                worth[step.rows] = self._consistency.worth(step.before.parse, held)
            after = self._consistency.worth(step.after.parse, held)
            changes.append(after - worth[step.rows])
            worth[step.rows] = after
        return changes
