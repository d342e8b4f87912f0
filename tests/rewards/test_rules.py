import json
from itertools import combinations, product

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import parsegym
from parsegym import InputError
from parsegym.cli import main
from parsegym.data.corpus import Corpus
from parsegym.data.layers import MODEL_LAYERS
from parsegym.data.parse import Parse
from parsegym.data.schema import Schema
from parsegym.rewards import RuleSet
from parsegym.rewards.rules import Subject
from parsegym.rules import breaking
from parsegym.rules.structure import dominated, headed_spans
from tests.rewards import naive

WIDTH = 7


@st.composite
def drafts(draw):
    """Heads, edges and spans of an unfinished parse, well formed or not."""
    n = draw(st.integers(1, WIDTH))
    words = range(1, n + 1)
    heads = [draw(st.sampled_from([h for h in range(-1, n + 1) if h != w])) for w in words]
    pairs = draw(st.sets(st.tuples(st.sampled_from(words), st.sampled_from(words)), max_size=8))
    spans = draw(st.sets(st.sampled_from([*combinations(range(n + 1), 2)]), max_size=4))
    return heads, {(a, b) for a, b in pairs if a != b}, spans


@settings(max_examples=200)
@given(st.lists(drafts(), min_size=1, max_size=3))
def test_each_rule_equals_its_naive_version(cases):
    parse = Parse.empty(len(cases), WIDTH)
    chart = torch.zeros_like(parse.graph)
    parse.graph[:, 0, 0] = 1  # no rule looks at tops
    for row, (heads, edges, spans) in enumerate(cases):
        parse.heads[row, : len(heads)] = torch.tensor(heads)
        for head, dependent in edges:
            parse.graph[row, dependent - 1, head] = 2
        for span in spans:
            chart[row][span] = 3
    lengths = torch.tensor([len(heads) for heads, _, _ in cases])
    faults = RuleSet(["heads", "tree", "acyclic", "command"], MODEL_LAYERS).faults(
        parse, Subject(None, lengths, chart, chart != 0), None
    )
    for row, (heads, edges, spans) in enumerate(cases):
        assert [{*(column.nonzero()[:, 0] + 1).tolist()} for column in faults[row].T] == [
            naive.heads_faults(heads, spans),
            naive.tree_faults(heads),
            naive.acyclic_faults(edges),
            naive.command_faults(heads, edges),
        ]
        headed = headed_spans(parse.heads.numpy(), lengths.numpy())[row]
        for start, end in combinations(range(len(heads) + 1), 2):
            outside = sum(not start < head <= end for head in heads[start:end])
            assert headed[start, end] == (outside == 1)


@settings(max_examples=100)
@given(drafts())
def test_rule_breaking_marks_what_each_attachment_would_break(case):
    heads, edges, spans = case
    words, parse = range(1, len(heads) + 1), Parse.empty(2, WIDTH)
    chart = torch.zeros_like(parse.graph)
    parse.heads[1, : len(heads)] = torch.tensor(heads)
    for head, dependent in edges:
        parse.graph[1, dependent - 1, head] = 1
    for span in spans:
        chart[1][span] = 1
    parse = parse.numpy()
    marks = (
        breaking.second_exits(parse.heads, chart.numpy() != 0),
        breaking.tree_breakers(parse.heads, dominated(parse.heads)),
        breaking.cycle_closers(parse.graph),
        breaking.uncommanded(parse.heads, dominated(parse.heads)),
    )
    for word, target in product(words, [0, *words]):
        if word == target:
            continue
        moved = [*heads[: word - 1], target, *heads[word:]]
        left = [
            span for span in spans if span[0] < word <= span[1] and not span[0] < target <= span[1]
        ]
        related = target and {word, *naive.ancestors(heads, word)} & {
            target,
            *naive.ancestors(heads, target),
        }
        assert [bool(mark[1, word - 1, target]) for mark in marks] == [
            word in naive.heads_faults(moved, left),
            word in naive.tree_faults(moved),
            (word, target) in naive.paths(edges),
            bool(related and naive.command_faults(heads, [(target, word)])),
        ]


@pytest.mark.parametrize("width", [63, 64, 65, 131])
def test_the_rules_equal_their_naive_versions_past_one_integer_of_bits(width):
    torch.manual_seed(width)
    parse, lengths = Parse.empty(3, width), torch.tensor([width, 20, 6])
    for row, n in enumerate(lengths.tolist()):
        parse.heads[row, :n] = (torch.arange(1, n + 1) + torch.randint(1, 6, (n,))) % (n + 1)
        parse.graph[row, :n, 1 : n + 1] = (torch.rand(n, n) < 1.8 / n) & ~torch.eye(n).bool()
    rules = RuleSet(["acyclic", "command"], MODEL_LAYERS)
    faults = rules.faults(parse, Subject(None, lengths, None, None), None)
    assert faults[0].any(0).all() and not faults[0].all(0).any()
    for row, n in enumerate(lengths.tolist()):
        edges = {(head, token + 1) for token, head in parse.graph[row].nonzero().tolist()}
        assert [{*(column.nonzero()[:, 0] + 1).tolist()} for column in faults[row].T] == [
            naive.acyclic_faults(edges),
            naive.command_faults(parse.heads[row, :n].tolist(), edges),
        ]


def test_command_follows_a_long_chain():
    parse = Parse.empty(1, 64)._replace(heads=torch.arange(64)[None])
    parse.graph[0, 0, 64] = 1
    subject = Subject(None, torch.tensor([64]), None, None)
    assert RuleSet(["command"], MODEL_LAYERS).holds(parse, subject, None).item()


def rates(capfd, *files):
    assert main(["inspect", *map(str, files), "--json"]) == 0
    return {rule: round(x) for rule, x in json.loads(capfd.readouterr().out)["rules"].items()}


def test_gold_rates_on_real_corpora(data_dir, capfd):
    assert rates(capfd, data_dir / "sdp/en.id.dm.sdp") == {"acyclic": 100, "unique": 100}
    ewt = rates(capfd, data_dir / "ewt/en_ewt-ud-dev.conllu.gz")
    learned = {"extends": 99, "exclusive": 100, "projective": 100, "licensed": 100}
    assert ewt == {"tree": 100, "acyclic": 90, "command": 100, "unique": 100} | learned
    files = data_dir / "gum/dev.conllu.gz", data_dir / "gum/dev.ptb.gz"
    assert rates(capfd, *files)["heads"] == 77


def test_the_share_of_gums_spans_that_have_one_head(data_dir):
    sentences = parsegym.read_corpus([data_dir / "gum/dev.conllu.gz", data_dir / "gum/dev.ptb.gz"])
    corpus = Corpus(sentences, Schema.of(sentences))
    batch = corpus.batch(torch.arange(len(corpus)))
    headed = headed_spans(batch.gold.heads.numpy(), batch.lengths.numpy())
    assert headed[corpus.chart(batch).numpy() != 0].mean() == pytest.approx(0.96, abs=0.01)


def test_the_default_rules_are_those_that_the_layers_allow():
    assert RuleSet(None, ["tag"]).names == []
    assert RuleSet(None, ["sem", "bracket"]).names == ["acyclic", "unique"]
    assert RuleSet(None, ["syn", "bracket"]).names == ["heads", "tree"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("trees", "no rule 'trees'"),
        ("command", "command needs the layer sem"),
        ("no_such_module:rule", "cannot import.*no_such_module"),
        ("examples.rules:missing", "cannot import.*missing"),
        ("examples.rules:parsegym", "not a function"),
    ],
)
def test_a_wrong_rule_is_named(name, message):
    with pytest.raises(InputError, match=message):
        RuleSet([name], ["syn"])
