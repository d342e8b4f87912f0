"""What there is to know about a corpus before hours are spent on it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import torch

from parsegym.data.brackets import plain_label
from parsegym.data.corpus import Corpus
from parsegym.data.layers import SYN
from parsegym.data.schema import Schema
from parsegym.data.sentence import BLANK, NO_HEAD, Sentence, default_tag_column
from parsegym.decoding.search import EXACT_WORDS
from parsegym.envs.action_spaces import OneAction
from parsegym.rewards.constraint_learning import with_constraints
from parsegym.rewards.rules import RuleSet, Subject, built_in_for
from parsegym.scoring.counts import percent

_BATCH_TOKENS = 5_000
_LABELS: dict[str, Callable[[Sentence], Iterable[str] | None]] = {
    "upos": lambda s: s.upos,
    "xpos": lambda s: s.xpos,
    "syn": lambda s: s.deprels,
    "sem": lambda s: None if s.edges is None else [e.label for e in s.edges if e.head],
    "bracket": lambda s: None if s.brackets is None else [plain_label(b.label) for b in s.brackets],
}


def inspect_corpus(
    sentences: Sequence[Sentence], rules: Sequence[str] | None = None
) -> dict[str, Any]:
    """Sizes, lengths, labels, gaps, how often gold obeys each rule, and problems."""
    lengths = np.array([*map(len, sentences)])
    marks = {"min": 0, "median": 50, "p95": 95, "max": 100}
    layers, gaps = {}, {"heads": sum((s.heads or ()).count(NO_HEAD) for s in sentences)}
    for name, get in _LABELS.items():
        if columns := [labels for labels in map(get, sentences) if labels is not None]:
            counts = Counter(label for labels in columns for label in labels)
            gaps["labels" if name == "syn" else name] = counts.pop(BLANK, 0)
            layers[name] = {"sentences": len(columns), "labels": dict(counts.most_common())}
    gaps["sem"] = sum(len(s.graph_gaps()) for s in sentences)
    problems: dict[str, dict[str, Any]] = {}
    for problem, sentence in _problems(sentences):
        first = "{}:{}".format(*sentence.origin)
        problems.setdefault(problem, {"problem": problem, "sentences": 0, "first": first})
        problems[problem]["sentences"] += 1
    has_structure = any({*(s.heads or ())} - {NO_HEAD} or s.edges or s.brackets for s in sentences)
    return {
        "sentences": len(sentences),
        "tokens": int(lengths.sum()),
        "distinct_words": len({word for sentence in sentences for word in sentence.words}),
        "length": {
            name: int(np.percentile(lengths, q, method="nearest")) for name, q in marks.items()
        },
        "layers": layers,
        "gaps": {name: count for name, count in gaps.items() if count},
        "rules": _rule_rates(sentences, rules) if has_structure else {},
        "problems": [*problems.values()],
    }


def _rule_rates(sentences: Sequence[Sentence], names: Sequence[str] | None) -> dict[str, float]:
    """Each rule's percentage, of the sentences that have its layers whole."""
    schema = with_constraints(Schema.of(sentences, bare_labels=True), sentences)
    corpus, layers = Corpus(sentences, schema), schema.layer_names
    rules = RuleSet(built_in_for(layers, schema.forbidden) if names is None else names, layers)
    needs_brackets = torch.tensor(
        ["bracket" in rule.layers for rule in rules.rules], dtype=torch.bool
    )
    tried, held = torch.zeros(2, len(rules), dtype=torch.long)
    for batch in map(corpus.batch, corpus.plan_batches(_BATCH_TOKENS)):
        known = batch.known.clone()
        known[:, SYN] &= (batch.gold.heads != NO_HEAD).sum(1) == batch.lengths
        counts = rules.applicable(known) & (corpus.bracketed[batch.rows, None] | ~needs_brackets)
        tried += counts.sum(0)
        held += (
            rules.holds(batch.gold, Subject.of(batch, corpus.chart(batch)), corpus) & counts
        ).sum(0)
    rates = zip(rules.names, held.tolist(), tried.tolist(), strict=True)
    return {name: percent(part, whole) for name, part, whole in rates if whole}


def _problems(sentences: Sequence[Sentence]) -> Iterator[tuple[str, Sentence]]:
    column, ids = default_tag_column(sentences), set()
    limit = OneAction.default_step_limit(sequential=False)
    for s in sentences:
        parents = Counter(word for _, word in s.labels_by_pair())
        steps = max(parents.values(), default=0) + bool(s.tags(column)) + bool(s.heads)
        checks = {
            "no annotation, so nothing to learn": all(get(s) is None for get in _LABELS.values()),
            "a word is its own semantic parent, which training refuses": any(
                edge.head == edge.dependent for edge in s.edges or ()
            ),
            "the tree has several roots, and parses have one": (s.heads or ()).count(0) > 1,
            "edges of empty nodes are not learned": bool(s.empty_edges),
            f"gold takes more than the default --step-limit {limit}": steps > limit,
            f"over {EXACT_WORDS} words, which is slow: is it one sentence?": len(s) > EXACT_WORDS,
            "the id has been used before": s.id is not None and s.id in ids,
        }
        ids.add(s.id)
        yield from ((problem, s) for problem, is_found in checks.items() if is_found)
