"""Confidence scores: the probability that each tag, arc, edge and lemma of a parse is right.

A network is overconfident, above all about what it has built already. So the network scores each
annotation twice, once with the finished parse in view and once without. A logistic regression,
fitted on dev data, turns the two log-odds into one probability. A lemma's two are the network's
alone, and the one that follows the final tag.
"""

from collections.abc import Sequence
from itertools import chain, count

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from parsegym.agents.model import Calibration
from parsegym.data.columns import LEMMAS
from parsegym.data.corpus import Batch
from parsegym.data.decode import in_groups
from parsegym.data.parse import (
    LAYERS,
    SEM,
    UNSEEN,
    Parse,
    annotated,
    has_right_arc,
    head_mask,
    token_mask,
)
from parsegym.data.schema import Schema
from parsegym.data.sentence import LABEL_JOINER, TOP_LABEL, Confidence, Sentence, cells_in
from parsegym.decoding.scores import FIRST_TAG, NEVER, Scores

Evidence = dict[str, Tensor]
"""For each layer, the regression's inputs [annotations, 3]: the two log-odds, and a constant 1.

The annotations are ordered by sentence, then by word, and then by head.
"""

LEMMA = "lemma"
"""In evidence and in a calibration, lemmas count as a layer of this name."""
_UNCALIBRATED = (1.0, 0.0, 0.0)
_SUREST = 1e-7
_NEWTON_STEPS = 25


def find_evidence(
    views: Sequence[Scores], parse: Parse, lengths: Tensor, schema: Schema
) -> Evidence:
    """The regression's inputs for ``parse``, from the views of ``Network.confidence_scores``."""
    found = [_log_probs(scores, parse, lengths, schema) for scores in views]
    return {x: as_evidence(torch.stack([own[x] for own in found], 1)) for x in found[0]}


def as_evidence(log_probs: Tensor) -> Tensor:
    """[annotations, 3]: the regression's inputs, from two log-probabilities [annotations, 2]."""
    log_probs = log_probs.nan_to_num(nan=-1.0).clamp(min=-16, max=-_SUREST)
    return functional.pad(log_probs - (-log_probs.expm1()).log(), (0, 1), value=1.0)


def _log_probs(scores: Scores, parse: Parse, lengths: Tensor, schema: Schema) -> dict[str, Tensor]:
    width, found = parse.tags.shape[1], {}
    words = token_mask(lengths, width).nonzero().unbind(1)

    def of(logits: Tensor, chosen: Tensor) -> Tensor:
        return logits.float().log_softmax(-1).gather(1, chosen.long()[:, None])[:, 0]

    if scores.simple.shape[-1] > FIRST_TAG:
        found["tag"] = of(scores.simple[..., FIRST_TAG:][words], parse.tags[words] - 1)
    if syn := scores.syn:
        logits, heads = syn.heads.masked_fill(~head_mask(lengths, width), NEVER), parse.heads[words]
        found["syn"] = of(logits[words], heads) + of(
            syn.labels(words[0], words[1], heads), parse.labels[words] - 1
        )
    if sem := scores.sem:
        edges = parse.graph.nonzero().unbind(1)
        # The tree decides the marker, so labels that differ only in theirs count as one.
        bare = _bare_numbers(schema, lengths.device)
        log_probs = sem.labels(*edges).float().log_softmax(-1)
        is_other = bare[1:-1] != bare[parse.graph[edges].long(), None]
        labels = torch.where(edges[2] > 0, log_probs.masked_fill(is_other, NEVER).logsumexp(-1), 0)
        found["sem"] = functional.logsigmoid(sem.heads[edges].float()) + labels
    return found


def _bare_numbers(schema: Schema, device: torch.device) -> Tensor:
    """Indexed by a tensor's semantic label, the first label that is the same but for its marker."""
    labels, firsts = schema.sem_labels or [TOP_LABEL], dict[str, int]()
    bare = map(schema.markers.bare, labels) if schema.markers else labels
    return torch.tensor([0, *map(firsts.setdefault, bare, count(1)), UNSEEN], device=device)


def judged(evidence: Evidence, parse: Parse, batch: Batch, schema: Schema) -> Evidence:
    """Training rows [annotations, 4]: the evidence wherever gold is known, then 1 if right."""
    gold, words = batch.gold, token_mask(batch.lengths, parse.tags.shape[1])
    known, edges = annotated(gold) & batch.known[:, None], parse.graph.nonzero().unbind(1)
    verdicts = (parse.tags == gold.tags)[words], has_right_arc(parse, gold)[words]
    bare = _bare_numbers(schema, words.device)
    is_right_edge = bare[parse.graph[edges].long()] == bare[gold.graph[edges].long()]
    rights: Evidence = dict(zip(LAYERS, (*verdicts, is_right_edge), strict=True))
    knowns: Evidence = dict(
        zip(LAYERS, (*known[words].unbind(1)[:SEM], known[..., SEM][edges[:2]]), strict=True)
    )
    return {k: torch.cat([x, rights[k][:, None]], 1)[knowns[k]].cpu() for k, x in evidence.items()}


def judged_lemmas(evidence: Tensor, lemmas: np.ndarray, gold: Sequence[Sentence]) -> Tensor:
    """The rows of ``judged`` for the ``lemmas`` [T] that were chosen for the words of ``gold``."""
    wanted = np.fromiter(chain.from_iterable(cells_in(gold, LEMMAS)), object)
    is_right, is_known = map(torch.from_numpy, (lemmas == wanted, wanted.astype(bool)))
    return torch.cat([evidence.cpu(), is_right[:, None]], 1)[is_known]


def calibrate(batches: Sequence[Evidence]) -> dict[str, list[float]]:
    """Fit each layer's regression to the rows from ``judged``. Layers without gold get none."""
    calibration = {}
    for layer in batches[0] if batches else ():
        rows = torch.cat([batch[layer] for batch in batches]).double()
        (x, right), prior = (rows[:, :-1], rows[:, -1]), rows.new_tensor(_UNCALIBRATED)
        weights = torch.zeros_like(prior)
        # Newton's method. The prior keeps a small dev set from making the weights wild.
        for _ in range(_NEWTON_STEPS):
            p = (x @ weights).sigmoid()
            curvature = x.T @ (x * (p * (1 - p))[:, None]) + torch.eye(len(prior))
            weights = weights - torch.linalg.solve(curvature, x.T @ (p - right) + weights - prior)
        if len(rows) and weights.isfinite().all():
            calibration[layer] = weights.round(decimals=6).tolist()
    return calibration


def confidences(
    evidence: Evidence, calibration: Calibration, parse: Parse, lengths: Tensor, schema: Schema
) -> list[Confidence]:
    """The calibrated probabilities of each sentence in a batch."""
    # A joined label is several edges of a sentence.
    parts = [0, *(label.count(LABEL_JOINER) + 1 for label in schema.sem_labels or [""])]
    repeats = lengths.new_tensor(parts)[parse.graph.long()]
    repeats[..., 0] = parse.graph[..., 0]
    layers = []
    sizes = lengths, lengths, repeats.sum((1, 2)), lengths
    for layer, counts in zip((*LAYERS, LEMMA), sizes, strict=True):
        rows = evidence.get(layer, lengths.new_zeros(0, len(_UNCALIBRATED)).float())
        p = (rows @ rows.new_tensor(calibration.get(layer, _UNCALIBRATED))).sigmoid()
        p = p.repeat_interleave(repeats[repeats > 0]) if layer == "sem" else p
        layers.append(in_groups(p.cpu().double().round(decimals=4).tolist(), counts.tolist()))
    return [*map(Confidence, *layers)]
