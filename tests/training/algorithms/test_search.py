"""What self-training and search imitate."""

from dataclasses import replace
from itertools import product

import pytest
import torch

from parsegym import Parser, Sentence
from parsegym.data.corpora.sample import sample_corpus
from parsegym.data.corpus import Corpus
from parsegym.data.decode import annotate
from parsegym.training.algorithms import search
from tests.agents.models import POLICIES, algorithm_of, encode, tiny
from tests.rewards import naive

SENTENCES = sorted(sample_corpus("dev"), key=len)[:30]


def never(sentence):
    return False


def algorithm_on_bare_words(model, corpus, name="search", **options):
    bare = Corpus([Sentence(s.words) for s in corpus.sentences], model.schema)
    return algorithm_of(model, bare, name, sources=corpus, **options), bare


def targets(model, corpus, **options):
    algorithm, bare = algorithm_on_bare_words(model, corpus, **options)
    with torch.no_grad():
        target = algorithm.target(*encode(model, bare, range(len(bare))))
    return target, annotate(
        bare.sentences, target.parse.numpy(), model.schema, target.chart.numpy()
    )


@pytest.mark.parametrize("name", POLICIES)
@pytest.mark.parametrize("constituents", ["gold", "own"])
def test_what_is_imitated_obeys_the_rules(name, constituents):
    target, parses = targets(*tiny(SENTENCES, name), constituents=constituents)
    for parse, gold, is_imitated in zip(parses, SENTENCES, target.is_parsed, strict=True):
        spans = {b[:2] for b in (gold if constituents == "gold" else parse).brackets}
        edges = {edge[:2] for edge in parse.edges if edge.head}
        assert not naive.tree_faults(parse.heads) | naive.heads_faults(parse.heads, spans)
        assert not naive.acyclic_faults(edges)
        assert is_imitated == (not naive.command_faults(parse.heads, edges))
    # Given brackets guide the tree, and are not imitated themselves.
    assert target.is_bracketed.any() == (constituents == "own")


def test_the_tree_is_the_best_under_the_given_brackets(monkeypatch):
    sentences = [s for s in SENTENCES if len(s) <= 5][:4]
    seen, decode = [], search.best_headed_tree
    monkeypatch.setattr(search, "best_headed_tree", lambda *a: seen.append(a[1]) or decode(*a))
    _, parses = targets(*tiny(sentences, "fast"))
    assert parses
    for arcs, parse, gold in zip(seen[0].tolist(), parses, sentences, strict=True):
        spans, n = {b[:2] for b in gold.brackets}, len(gold)
        trees = [heads for heads in product(range(n + 1), repeat=n) if fits(heads, spans)]
        assert parse.heads == max(trees, key=lambda t: sum(arcs[w][h] for w, h in enumerate(t)))


def fits(heads, spans):
    """Whether it is a projective tree in which one word has all arcs across each span's border."""
    arcs = [sorted(arc) for arc in enumerate(heads, 1)]
    if naive.tree_faults(heads) or any(a < c < b < d for a, b in arcs for c, d in arcs):
        return False
    ends = ([{w for w in arc if start < w <= end} for arc in arcs] for start, end in spans)
    return all(len({min(inside) for inside in span if len(inside) == 1}) == 1 for span in ends)


def test_a_parse_that_breaks_a_users_rule_teaches_nothing():
    model, corpus = tiny(SENTENCES, "fast")
    algorithm, bare = algorithm_on_bare_words(model, corpus, rules=("tree", f"{__name__}:never"))
    assert algorithm.loss(*encode(model, bare, range(5))).value == 0


def test_self_training_imitates_the_teachers_parse_and_the_teacher_follows():
    model, corpus = tiny(SENTENCES, "fast")
    _, parses = targets(model, corpus, name="self-training")
    assert parses == [replace(s, comments=()) for s in Parser(model)(s.words for s in SENTENCES)]
    algorithm, _ = algorithm_on_bare_words(model, corpus, "self-training")
    before = algorithm.teacher.simple.bias.clone()
    model.network.simple.bias.data += 1
    algorithm.after_update()
    moved = algorithm.teacher.simple.bias - before
    assert ((moved > 0) & (moved < 0.1)).all()
