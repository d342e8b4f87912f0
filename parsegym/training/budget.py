"""How long a run trains."""

import math
from dataclasses import dataclass
from typing import ClassVar

from parsegym.training.options import COUNT, POSITIVE, option

LIMITS = frozenset({"epochs", "minutes", "judgements"})
"""The options that end a run. Giving any of them replaces all that were set before."""
# A policy that grows sure samples ever fewer distinct parses, and might never use up a budget.
_MOST_JUDGED_EPOCHS = 100


@dataclass(frozen=True)
class Budget:
    topic: ClassVar[str] = "the budget, which --resume may change"

    epochs: float | None = option(
        None,
        "Stop after this many passes over the training set, or over the --adapt files. Fractions "
        "work. With --minutes or --judgements, there is no limit on epochs unless you give one. "
        "A new model on the sample corpus gets 4.",
        POSITIVE,
    )
    minutes: float | None = option(
        None,
        "Stop after this much time. Scoring the dev set counts, and loading does not.",
        POSITIVE,
    )
    judgements: int | None = option(
        None,
        "Stop once the rewards have scored this many sampled parses, for when each call of your "
        "reward function is costly. Only for ppo and rloo.",
        COUNT,
    )
    evaluations: int = option(
        10,
        "How many times to score the dev set, evenly spread over the run. With no --dev, it is "
        "1 in fine-tuning on little data and with --judgements, unless you set it.",
        COUNT,
    )
    patience: int = option(
        4,
        "Stop early after this many evaluations in a row without a better dev score. Only for "
        "--phase pretrain and joint.",
        COUNT,
    )

    def spent(self, epochs: float, seconds: float, judgements: int) -> float:
        """The share of the budget that is gone, by whichever limit is nearest."""
        most_epochs = self.epochs or (math.inf if self.minutes else _MOST_JUDGED_EPOCHS)
        return max(
            epochs / most_epochs,
            seconds / (60 * (self.minutes or math.inf)),
            judgements / (self.judgements or math.inf),
        )
