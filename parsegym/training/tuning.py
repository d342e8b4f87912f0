"""The defaults of a run that teaches a trained model a little: fine-tuning, and ``--adapt``."""

import math
from collections.abc import Sequence
from typing import Any

from parsegym.data.sentence import Sentence
from parsegym.training.algorithms import ALGORITHMS
from parsegym.training.corpora import Corpora

# However little there is to learn from, it takes about this many updates to learn it.
_UPDATES_ON_GOLD, _UPDATES_ON_REWARDS = 240, 120
_RATE_SHARE, _BATCH_TOKENS, _DROPOUT, _LEAST_EPOCHS = 0.4, 300, 0.1, 10
# A small budget of judgements takes small batches.
_JUDGEMENTS_A_TOKEN, _LEAST_BATCH_TOKENS = 10, 100
# It goes to close calls, and to less close ones only if the text has too few.
_CLOSE_ODDS, _CLOSE_CALLS_A_WORD = 0.2, 0.15


def fine_tuning_defaults(algorithm: str, corpora: Corpora) -> dict[str, Any]:
    """For a run on a little gold. An algorithm's own defaults are for a whole corpus."""
    kind, options, _ = ALGORITHMS[algorithm]
    found: dict[str, Any] = {"stay_close": 1.0} | ({} if corpora.dev else {"evaluations": 1})
    if kind.phase == "rl":
        return found
    return found | {
        "learning_rate": _RATE_SHARE * options.learning_rate,
        "encoder_rate": _RATE_SHARE * options.encoder_rate,
        "batch_tokens": _BATCH_TOKENS,
        "dropout": _DROPOUT,
        "locked_share": 0.0,
        "epochs": max(_epochs(corpora.train, _BATCH_TOKENS, _UPDATES_ON_GOLD), _LEAST_EPOCHS),
    }


def adapting_defaults(algorithm: str, corpora: Corpora, judgements: int | None) -> dict[str, Any]:
    kind, options, _ = ALGORITHMS[algorithm]
    found: dict[str, Any] = {"stay_close": 1.0}
    if judgements:
        tokens = max(judgements // _JUDGEMENTS_A_TOKEN, _LEAST_BATCH_TOKENS)
        found["batch_tokens"] = min(tokens, options.batch_tokens)
        close_calls = _CLOSE_CALLS_A_WORD * sum(map(len, corpora.adapt))
        found["least_odds"] = _CLOSE_ODDS ** max(judgements / close_calls, 1)
        # Each evaluation on the run's own text costs judgements too.
        found |= {} if corpora.dev else {"evaluations": 1}
    elif kind.counts_judgements:
        batches = _UPDATES_ON_REWARDS // getattr(options, "reuse", 1)
        found["epochs"] = max(_epochs(corpora.adapt, options.batch_tokens, batches), kind.epochs)
    return found


def _epochs(sentences: Sequence[Sentence], batch_tokens: int, batches: int) -> int:
    """How many epochs have about that many batches."""
    return round(batches / math.ceil(sum(map(len, sentences)) / batch_tokens))
