"""Confidence scores: the probability that each tag, arc, edge and lemma of a parse is right.

A network is overconfident, above all about what it has built already. So the network scores each
annotation twice, once with the finished parse in view and once without. A logistic regression,
fitted on dev data, turns the two log-odds into one probability. A lemma's two are the network's
alone, and the one that follows the final tag.
"""

from collections.abc import Sequence
from itertools import chain, count

import numpy as np

from parsegym.agents.array_model import Calibration
from parsegym.data.arrays import Flags, Floats, Ints, ParseArrays, cells, legal_heads, real_tokens
from parsegym.data.columns import LEMMAS
from parsegym.data.decode import in_groups
from parsegym.data.layers import LAYERS, SEM, SYN, TAG, UNSEEN
from parsegym.data.schema import Schema
from parsegym.data.sentence import LABEL_JOINER, NO_HEAD, TOP_LABEL, Confidence, Sentence, cells_in
from parsegym.decoding.logits import NEVER, Logits, log_softmax

Evidence = dict[str, Floats]
"""For each layer, the regression's inputs [annotations, 3]: the two log-odds, and a constant 1.

The annotations are ordered by sentence, then by word, and then by head.
"""

LEMMA = "lemma"
"""In evidence and in a calibration, lemmas count as a layer of this name."""
_UNCALIBRATED = (1.0, 0.0, 0.0)
_SUREST = 1e-7
_NEWTON_STEPS = 25


def find_evidence(
    views: Sequence[Logits], parse: ParseArrays, lengths: Ints, schema: Schema
) -> Evidence:
    """The regression's inputs for ``parse``, from ``Reading.views``."""
    found = [_log_probs(logits, parse, lengths, schema) for logits in views]
    return {x: as_evidence(np.stack([own[x] for own in found], 1)) for x in found[0]}


def as_evidence(log_probs: Floats) -> Floats:
    """[annotations, 3]: the regression's inputs, from two log-probabilities [annotations, 2]."""
    log_probs = np.nan_to_num(log_probs, nan=-1.0).clip(-16, -_SUREST)
    return np.insert(log_probs - np.log(-np.expm1(log_probs)), 2, 1.0, 1)


def _log_probs(logits: Logits, parse: ParseArrays, lengths: Ints, schema: Schema) -> Evidence:
    words, found = cells(real_tokens(lengths, parse.width)), {}

    def of(options: Floats, chosen: Ints) -> Floats:
        return log_softmax(options)[np.arange(len(chosen)), chosen]

    if logits.tags.shape[2]:
        found["tag"] = of(logits.tags[words], parse.tags[words] - 1)
    if syn := logits.syn:
        options = np.where(legal_heads(lengths, parse.width), syn.heads, NEVER)[words]
        heads = parse.heads[words]
        found["syn"] = of(options, heads) + of(
            syn.labels(words[0], words[1], heads), parse.labels[words] - 1
        )
    if sem := logits.sem:
        edges = cells(parse.graph != 0)
        # The tree decides the marker, so labels that differ only in theirs count as one.
        bare = _bare_numbers(schema)
        is_other = bare[1:-1] != bare[parse.graph[edges], None]
        own = np.where(is_other, NEVER, log_softmax(sem.labels(*edges)))
        labels = own.max(1) - log_softmax(own).max(1)  # the log of their total probability
        found["sem"] = np.where(edges[2] > 0, labels, 0) - np.logaddexp(0, -sem.heads[edges])
    return found


def _bare_numbers(schema: Schema) -> Ints:
    """Indexed by a parse's semantic label, the first label that is the same but for its marker."""
    labels, firsts = schema.sem_labels or [TOP_LABEL], dict[str, int]()
    bare = map(schema.markers.bare, labels) if schema.markers else labels
    return np.array([0, *map(firsts.setdefault, bare, count(1)), UNSEEN])


def judged(
    evidence: Evidence,
    parse: ParseArrays,
    gold: ParseArrays,
    known: Flags,
    lengths: Ints,
    schema: Schema,
) -> Evidence:
    """Training rows [annotations, 4]: the evidence wherever gold is known, then 1 if right.

    ``known`` [B, 3] has the layers of ``gold``, which may have gaps too.
    """
    words, edges = real_tokens(lengths, parse.width), cells(parse.graph != 0)
    has_label, bare = (parse.labels == gold.labels) | (gold.labels == 0), _bare_numbers(schema)
    is_right = {
        "tag": (parse.tags == gold.tags)[words],
        "syn": ((parse.heads == gold.heads) & has_label)[words],
        "sem": bare[parse.graph[edges]] == bare[gold.graph[edges]],
    }
    is_known = {
        "tag": ((gold.tags != 0) & known[:, TAG, None])[words],
        "syn": ((gold.heads != NO_HEAD) & known[:, SYN, None])[words],
        "sem": ((gold.graph[..., 0] != UNSEEN) & known[:, SEM, None])[edges[:2]],
    }
    return {k: np.column_stack([x, is_right[k]])[is_known[k]] for k, x in evidence.items()}


def judged_lemmas(evidence: Floats, lemmas: np.ndarray, gold: Sequence[Sentence]) -> Floats:
    """The rows of ``judged`` for the ``lemmas`` [T] that were chosen for the words of ``gold``."""
    wanted = np.fromiter(chain.from_iterable(cells_in(gold, LEMMAS)), object)
    return np.column_stack([evidence, lemmas == wanted])[wanted.astype(bool)]


def calibrate(batches: Sequence[Evidence]) -> dict[str, list[float]]:
    """Fit each layer's regression to the rows from ``judged``. Layers without gold get none."""
    calibration = {}
    for layer in batches[0] if batches else ():
        rows = np.concatenate([batch[layer] for batch in batches], dtype=np.float64)
        x, right, prior = rows[:, :-1], rows[:, -1], np.array(_UNCALIBRATED)
        weights = np.zeros_like(prior)
        # Newton's method. The prior keeps a small dev set from making the weights wild.
        for _ in range(_NEWTON_STEPS):
            p = _sigmoid(x @ weights)
            curvature = x.T @ (x * (p * (1 - p))[:, None]) + np.eye(len(prior))
            weights = weights - np.linalg.solve(curvature, x.T @ (p - right) + weights - prior)
        if len(rows) and np.isfinite(weights).all():
            calibration[layer] = weights.round(6).tolist()
    return calibration


def confidences(
    evidence: Evidence, calibration: Calibration, parse: ParseArrays, lengths: Ints, schema: Schema
) -> list[Confidence]:
    """The calibrated probabilities of each sentence in a batch."""
    # A joined label is several edges of a sentence.
    parts = np.array([0, *(label.count(LABEL_JOINER) + 1 for label in schema.sem_labels or [""])])
    rows, _, heads = edges = cells(parse.graph != 0)
    repeats = np.where(heads > 0, parts[parse.graph[edges]], 1)
    sizes = lengths, lengths, np.bincount(rows.repeat(repeats), minlength=len(lengths)), lengths
    layers = []
    for layer, counts in zip((*LAYERS, LEMMA), sizes, strict=True):
        inputs = evidence.get(layer, np.zeros((0, len(_UNCALIBRATED))))
        p = _sigmoid((inputs * calibration.get(layer, _UNCALIBRATED)).sum(1))
        p = p.repeat(repeats) if layer == "sem" else p
        layers.append(in_groups(p.round(4).tolist(), counts.tolist()))
    return [*map(Confidence, *layers)]


def _sigmoid(x: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -x))
