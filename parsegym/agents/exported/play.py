"""Greedy play with several actions a step, on the exported network's logits."""

import numpy as np

from parsegym.agents.exported.network import ExportedEncoding
from parsegym.data.arrays import Flags, Ints, ParseArrays, cells, legal_heads, real_tokens
from parsegym.data.schema import Schema
from parsegym.decoding.decoded import Decoded, Step, finish, reuses_logits
from parsegym.decoding.logits import NEVER, Logits
from parsegym.decoding.penalties import Penalties


def decode(
    encoding: ExportedEncoding, penalties: Penalties, step_limit: int, only_heads: bool
) -> Decoded:
    """Draft each sentence, revise it until a revision changes nothing, and repair it.

    With ``only_heads``, a revision that changes no head is the last.
    """
    schema, lengths, spans = penalties.schema, encoding.lengths, encoding.spans
    rows, first = np.arange(len(lengths)), encoding.draft
    parse, empty = greedy(first, lengths, schema), ParseArrays.empty(len(rows), encoding.width)
    steps = [Step(rows, empty, parse, np.zeros(len(rows), np.bool_))]
    while len(rows) and len(steps) < step_limit:
        logits = encoding.revise(rows, parse)
        first = logits if len(steps) == 1 else first
        chart = spans.best[rows] if spans and "heads" in penalties.costs else None
        revised = greedy(penalties(logits, parse, lengths[rows], chart)[0], lengths[rows], schema)
        is_settled = _is_settled(parse, revised, only_heads)
        steps.append(Step(rows, parse, revised, is_settled))
        rows, parse = rows[~is_settled], revised.select(~is_settled)

    def logits_of(rows: Ints, faulty: ParseArrays) -> Logits:
        return first.select(rows) if reuses_logits(schema) else encoding.revise(rows, faulty)

    return finish(steps, lengths, schema, logits_of, spans)


def greedy(logits: Logits, lengths: Ints, schema: Schema) -> ParseArrays:
    """Each word's likeliest tag and arc, and every edge that is likelier than not."""
    size, width, tags = logits.tags.shape
    parse, words = ParseArrays.empty(size, width), real_tokens(lengths, width)
    legal = legal_heads(lengths, width)
    if tags:
        parse.tags[:] = (logits.tags.argmax(2) + 1) * words
    if logits.syn:
        parse.heads[words] = heads = np.where(legal, logits.syn.heads, NEVER).argmax(2)[words]
        rows, tokens = cells(words)
        parse.labels[words] = logits.syn.best_labels(rows, tokens, heads)
    if logits.sem:
        exists = (logits.sem.heads > 0) & legal & words[..., None]
        if schema.sem_labels:
            edges = cells(exists)
            parse.graph[edges] = logits.sem.best_labels(*edges)
        parse.graph[..., 0] = exists[..., 0]
    return parse


def _is_settled(before: ParseArrays, after: ParseArrays, only_heads: bool) -> Flags:
    changed = before.heads != after.heads
    if not only_heads:
        changed |= (before.tags != after.tags) | (before.labels != after.labels)
        changed |= (before.graph != after.graph).any(2)
    return ~changed.any(1)
