"""Whether two systems differ by more than the choice of test sentences explains."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from parsegym.scoring.counts import Score

SAMPLES = 10_000
_CELLS_AT_ONCE = 2**21


class Comparison(NamedTuple):
    """One score of two systems, in percent."""

    system: float
    other: float
    low: float
    high: float
    """The ends of the 95% interval of ``system - other``."""
    p: float
    """How often equal systems would differ by as much, in either direction."""


def compare_scores(
    system: Mapping[str, Score], other: Mapping[str, Score]
) -> dict[str, Comparison]:
    """Each score that both have. Which sentences a score rests on depends on gold alone."""
    found: dict[str, Comparison] = {}
    shared = [key for key in system if key in other]
    # Scores over as many sentences can share their samples.
    for size in {len(system[key].counts) for key in shared}:
        keys = [key for key in shared if len(system[key].counts) == size]
        ours, theirs = (
            np.stack([side[key].terms() for key in keys], 1) for side in (system, other)
        )
        for key, figures in zip(keys, paired_bootstrap(ours, theirs).T.tolist(), strict=True):
            found[key] = Comparison(system[key].value, other[key].value, *figures)
    return {key: found[key] for key in shared}


def paired_bootstrap(
    system: NDArray[np.int64], other: NDArray[np.int64], samples: int = SAMPLES
) -> NDArray[np.float64]:
    """[3, K]: the interval and p of K scores, from each side's ``Score.terms`` [sentences, K, 2].

    Both systems are scored on the same resamples of the sentences. Their differences scatter
    around the observed one as, for equal systems, they would around 0.
    """
    terms, size, random = np.stack([system, other], 1), len(system), np.random.default_rng(0)
    flat = terms.reshape(size, -1).astype(np.float64)

    def differences(times: NDArray[np.int64]) -> NDArray[np.float64]:
        """[S, K], from how many ``times`` [S, sentences] each sentence was drawn."""
        sums = (times @ flat).reshape(-1, *terms.shape[1:])
        scores = 100 * sums[..., 0] / np.maximum(sums[..., 1], 1)
        return scores[:, 0] - scores[:, 1]

    drawn, at_once = [], max(_CELLS_AT_ONCE // size, 1)
    for done in range(0, samples, at_once):
        count = min(at_once, samples - done)
        picks = random.integers(size, size=(count, size)) + size * np.arange(count)[:, None]
        drawn.append(
            differences(np.bincount(picks.ravel(), minlength=picks.size).reshape(count, -1))
        )
    resampled, observed = np.concatenate(drawn), differences(np.ones((1, size), np.int64))
    as_large = (np.abs(resampled - observed) >= np.abs(observed) - 1e-9).sum(0)
    return np.stack([*np.percentile(resampled, [2.5, 97.5], 0), (as_large + 1) / (samples + 1)])
