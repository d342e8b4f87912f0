"""A tag, head or label of _ is not known: it carries no loss, earns nothing and is not scored."""

import json
from dataclasses import replace

import pytest
import torch

import parsegym
from parsegym.agents.play import distribution
from parsegym.cli import main
from parsegym.data.corpus import Corpus
from parsegym.data.schema import Schema
from parsegym.envs.oracle import spread_layers
from parsegym.rewards import balance
from tests.agents.models import ACTION_MODES, algorithm_of, encode, state_of, tiny
from tests.envs.cases import CHASE, SLEEP

# The first word has a head alone, and the last has a tag alone.
GAPS = replace(CHASE, upos=("_", *CHASE.upos[1:]), heads=(2, 0, -1), deprels=("_", "root", "_"))

# The first word's edge has no label, and the last word has nothing in the tree or the graph.
HOLES = replace(GAPS, edges=(CHASE.edges[0]._replace(label="_"), CHASE.edges[1]))


def unlabelled(sentences):
    return [parsegym.Sentence(s.words, heads=s.heads, deprels=("_",) * len(s)) for s in sentences]


def test_a_gap_is_no_label_and_no_annotation():
    schema = Schema.of([GAPS])
    assert (schema.tags, schema.syn_labels) == (["NOUN", "VERB"], ["root"])
    assert schema.units[:2] == [1 / 2, 1 / 2]
    whole = Schema.of([CHASE])
    assert whole.carried_to(unlabelled([CHASE]), grow=True).syn_labels == whole.syn_labels
    assert not Corpus([GAPS], whole).unreachable().any()


def test_only_what_is_known_earns_or_costs():
    batch = Corpus([CHASE, GAPS], Schema.of([CHASE])).batch(torch.arange(2))
    right, gold = (batch.gold.select(torch.tensor([row])) for row in range(2))
    relabelled = right._replace(tags=right.tags % 2 + 1, labels=right.labels % 3 + 1)
    moved = right._replace(heads=torch.tensor([[3, 1, 1]]))
    by_word = [balance(parse, gold)[0, :, :2].T.tolist() for parse in (right, relabelled, moved)]
    assert by_word == [[[0, 1, 1], [1, 1, 0]], [[0, -1, -1], [1, -1, 0]], [[0, 1, 1], [-1, -1, 0]]]


@pytest.mark.parametrize("actions", ["one", "several"])
def test_the_oracle_builds_what_is_known_and_stops(actions):
    model, corpus = tiny([CHASE, GAPS], "fast")
    batch, space = corpus.batch(torch.tensor([1])), model.space(actions)
    state = state_of(model, batch)
    for _ in range(6):
        state = space.step(state, space.oracle(state, batch.gold))
    assert state.terminated.item()
    assert state.parse.heads.tolist() == [[2, 0, -1]]
    assert (state.parse.tags > 0).tolist() == [[False, True, True]]


@pytest.mark.parametrize(("name", "mode"), ACTION_MODES)
def test_no_gradient_reaches_the_logits_of_a_gap(name, mode):
    model, corpus = tiny([CHASE, GAPS], name)
    batch, encoding = encode(model, corpus, [1])
    state = state_of(model, batch)
    scores, labelled = model.network(encoding.memory, state), []

    def labels(rows, tokens, heads):
        logits = scores.syn.labels(rows, tokens, heads).detach().requires_grad_()
        labelled.append((tokens, logits))
        return logits

    simple, heads = (x.detach().requires_grad_() for x in (scores.simple, scores.syn.heads))
    leaves = scores._replace(simple=simple, syn=scores.syn._replace(heads=heads, labels=labels))
    policy = distribution(model.network, leaves, model.space(mode), state)
    policy.gold_log_likelihood(batch.gold, spread_layers(batch.known, 3)[:, None]).sum().backward()
    assert (heads.grad[0].abs().sum(-1) > 1e-5).tolist() == [True, True, False]
    assert (simple.grad[0, :, 2:].abs().sum(-1) > 1e-5).tolist() == [False, True, True]
    assert not any(x.grad[tokens != 1].any() for tokens, x in labelled if x.grad is not None)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("fast", {}),
        ("fast", {"algorithm": "cloning", "cloning_loss": "sampled"}),
        ("fast", {"algorithm": "reinforce"}),
        ("fast", {"algorithm": "reinforce", "actions": "several"}),
        ("paper", {}),
        ("paper", {"algorithm": "reinforce"}),
        ("joint", {}),
    ],
)
def test_each_algorithm_learns_heads_from_unlabelled_trees(name, options):
    model, corpus = tiny([CHASE, SLEEP, HOLES, *unlabelled([CHASE])], name)
    gradients = []
    for rows in ([2] * 40, [3] * 40):
        model.network.zero_grad()
        algorithm_of(model, corpus, **options).loss(*encode(model, corpus, rows)).value.backward()
        gradients.append(torch.cat([p.grad.flatten() for p in model.network.base.parameters()]))
    assert all(gradient.isfinite().all() and gradient.any() for gradient in gradients)


def test_scores_leave_gaps_out():
    wrong = replace(CHASE, upos=("X", "X", "NOUN"), heads=(2, 0, 1), deprels=("x", "x", "x"))
    scores = parsegym.score([GAPS], [wrong])
    assert [scores[key] for key in ("tag_acc", "uas", "las", "ucm", "lcm")] == [50, 100, 0, 100, 0]
    assert {*parsegym.score(unlabelled([CHASE]), [CHASE])} == {
        f"{key}{suffix}" for key in ("uas", "ucm") for suffix in ("", "_nopunct")
    }


def test_inspect_counts_gaps(tmp_path, capsys):
    parsegym.write_corpus([GAPS, CHASE], tmp_path / "gaps.conllu")
    assert main(["inspect", str(tmp_path / "gaps.conllu"), "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["gaps"] == {"heads": 1, "upos": 1, "labels": 2}
    assert "_" not in report["layers"]["syn"]["labels"]
    assert (report["rules"]["tree"], report["problems"]) == (100, [])


def test_fine_tuning_on_unlabelled_trees_keeps_the_labels(trained, small_files, tmp_path):
    dev = parsegym.read_corpus(small_files["dev"])
    trees = unlabelled(parsegym.read_corpus(small_files["train"])[:50])
    parsegym.write_corpus(trees, tmp_path / "trees.conllu")
    options = {"train": tmp_path / "trees.conllu", "epochs": 20, "select": "last"}
    metrics = parsegym.train(init_from=trained / "pretrain", out=tmp_path, **options)
    assert "las" not in metrics["dev"]
    before, after = (parsegym.load(out / "pretrain")(dev) for out in (trained, tmp_path))
    assert not any("_" in sentence.deprels for sentence in after)
    # Seeds and processors move LAS by a point or two. Learning one label for every gap costs 30.
    assert parsegym.score(dev, after)["las"] > parsegym.score(dev, before)["las"] - 5


def test_a_treebank_with_no_labels_at_all_gives_unlabelled_trees(small_files, tmp_path):
    trees = unlabelled(parsegym.read_corpus(small_files["train"]))
    parsegym.write_corpus(trees, tmp_path / "trees.conllu")
    options = {"hidden_size": 16, "batch_tokens": 100, "epochs": 3, "evaluations": 1}
    metrics = parsegym.train(train=tmp_path / "trees.conllu", out=tmp_path, **options)
    assert metrics["dev"]["uas"] > 60
    assert parsegym.load(tmp_path / "pretrain")("Dogs bark.")[0].deprels == ("_",) * 3


def test_a_word_with_no_parent_is_a_gap_only_where_the_others_have_one():
    assert HOLES.graph_gaps() == {1, 3}
    assert replace(GAPS, edges=CHASE.edges[1:2]).graph_gaps() == set()
    assert Schema.of([HOLES, CHASE]).connected
    assert Schema.of([HOLES, CHASE]).sem_labels == ["ARG1", "ARG2"]


def test_gaps_in_the_graph_are_neither_scored_nor_paid():
    assert parsegym.score([HOLES], [CHASE])["sem_lf"] == 100
    corpus = Corpus([CHASE, HOLES], Schema.of([CHASE]))
    whole, holes = (corpus.batch(torch.tensor([row])).gold for row in range(2))
    assert balance(whole, holes)[0, :, 2].tolist() == [0, 1, 0]
    assert not corpus.unreachable().any()


@pytest.mark.parametrize(("name", "mode"), ACTION_MODES)
def test_gaps_in_the_graph_carry_no_loss(name, mode):
    model, corpus = tiny([CHASE, HOLES], name)
    batch, encoding = encode(model, corpus, [1])
    state = state_of(model, batch)
    scores = model.network(encoding.memory, state)
    edges = scores.sem.heads.detach().requires_grad_()
    scores = scores._replace(sem=scores.sem._replace(heads=edges))
    policy = distribution(model.network, scores, model.space(mode), state)
    policy.gold_log_likelihood(batch.gold, spread_layers(batch.known, 3)[:, None]).sum().backward()
    assert (edges.grad[0].abs().sum(-1) > 1e-5).tolist() == [False, True, False]
