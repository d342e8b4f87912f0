"""DM and enhanced UD share a column of CoNLL-U, but are never scored, kept or learned as one."""

import json
from dataclasses import replace

import pytest

import parsegym
from parsegym import Edge, Sentence
from parsegym.cli import main
from parsegym.data.corpora.sample import sample_corpus
from parsegym.data.schemes import without_other_schemes
from parsegym.data.sentence import Bracket, Origin
from parsegym.training.choices import Choices
from parsegym.training.resolve import resolve
from tests.cli.test_models import run
from tests.parsing.test_passing import GAPPING

MARK = "# graph_scheme = DM"


def dogs_bark(arc, edge, path=""):
    return Sentence(
        ("Dogs", "bark"),
        xpos=("NNS", "VBP"),
        heads=(2, 0),
        deprels=(arc, "root"),
        edges=(Edge(2, 1, edge), Edge(0, 2, "root")),
        brackets=(Bracket(0, 2, "S"),),
        origin=Origin(path, 1),
    )


@pytest.fixture
def treebank(tmp_path):
    (tmp_path / "en_ewt-ud-dev.conllu").write_text(GAPPING)
    return tmp_path / "en_ewt-ud-dev.conllu"


@pytest.mark.parametrize(
    ("gold", "system", "scored"),
    [
        (("nsubj", "nsubj:xsubj"), ("nsubj", "ARG1"), {"las", "bracket_f"}),
        (("nsubj", "ARG1"), ("nsubj", "obl:to"), {"las", "bracket_f"}),
        (("sb-hd", "ARG1"), ("nsubj", "ARG1"), {"sem_lf"}),
        (("nsubj", "nsubj"), ("sb-hd", "ARG1"), set()),
        # Wrong labels, and those of unknown schemes, are scored.
        (("nsubj", "ARG1"), ("amod", "BV"), {"las", "bracket_f", "sem_lf"}),
        (("SBJ", "ACT-arg"), ("nsubj", "ARG1"), {"las", "bracket_f", "sem_lf"}),
    ],
)
def test_only_layers_of_one_scheme_are_scored(gold, system, scored, caplog):
    scores = parsegym.score([dogs_bark(*gold)], [dogs_bark(*system)])
    assert scores.keys() & {"las", "bracket_f", "sem_lf"} == scored
    assert scores["tag_acc"] == 100
    assert ("of different kinds" in caplog.text) == (len(scored) < 3)


def test_a_graph_with_no_telling_label_goes_by_its_mark_or_its_file():
    sentences = [
        dogs_bark("nsubj", "nsubj", "ud"),
        dogs_bark("nsubj", "nsubj", "ud"),
        dogs_bark("nsubj", "compound", "ud"),
        replace(dogs_bark("nsubj", "compound", "ud"), comments=(MARK,)),
        dogs_bark("nsubj", "compound", "other"),
    ]
    kept, _ = without_other_schemes(sentences, {"graph": "dm"})
    assert [s.edges is not None for s in kept] == [False, False, False, True, True]


def test_the_mark_survives_conversion_and_goes_with_its_graph(trained, treebank, tmp_path, capfd):
    first, second, third = (tmp_path / name for name in ("a.conllu", "b.json", "c.conllu"))
    run(capfd, "parse", trained / "pretrain", treebank, "-o", first)
    run(capfd, "convert", first, "-o", second)
    run(capfd, "convert", second, "-o", third)
    assert MARK in json.loads(second.read_text())["comments"]
    assert third.read_text().splitlines().count(MARK) == 1
    parses = parsegym.read_corpus(third)
    assert parsegym.load(trained / "pretrain")(parses)[0].comments.count(MARK) == 1
    assert MARK not in parsegym.load("en-ud")(parses)[0].comments
    assert MARK in parsegym.load("en-ud", layers=["tag"])(parses)[0].comments


def test_evaluate_on_a_named_corpus_of_another_scheme(trained, treebank, capfd, caplog):
    command = "evaluate", trained / "pretrain", "--data", "ewt", "--data-dir", treebank.parent
    scores = json.loads(run(capfd, *command, "--json"))
    assert {"tag_acc", "las"} <= scores.keys() and "sem_lf" not in scores
    assert "different kinds, enhanced UD in gold and DM from the system" in caplog.text
    before = treebank.read_text()
    for more in (["-o", treebank], ["--split", "test"]):
        assert main([*map(str, (*command, *more))]) != 0
    assert main(["evaluate", "en-ud", str(treebank), "--split", "dev"]) != 0
    assert treebank.read_text() == before


def test_keep_replaces_a_graph_of_another_scheme(trained, treebank, caplog):
    [gold], model = parsegym.read_corpus(treebank), trained / "pretrain"
    [parse] = parsegym.load(model)([gold], keep=True)
    [without_graph] = parsegym.load(model)([replace(gold, edges=None, empty_edges=())], keep=True)
    assert (parse.edges, parse.empty_edges) == (without_graph.edges, ())
    assert parse.deprels == gold.deprels and "tree" in parse.copied
    assert "graph" not in parse.copied and MARK in parse.comments
    assert not any("2:conj:and" in row for _, row in parse.extra_rows)
    assert "The input's graphs are enhanced UD" in caplog.text

    [parse] = parsegym.load(model, layers=["tag", "syn"])([gold], keep=True)
    assert (parse.edges, parse.extra_rows) == (gold.edges, gold.extra_rows)
    assert MARK not in parse.comments


def test_a_dm_model_learns_no_enhanced_ud_edge(trained, treebank, tmp_path, caplog):
    def labels(run):
        schema = json.loads((run / "pretrain/model.json").read_text())["schema"]
        return schema["syn_labels"], schema["sem_labels"]

    out = tmp_path / "run"
    metrics = parsegym.train(
        init_from=trained / "pretrain", train=treebank, dev=treebank, out=out, epochs=1
    )
    assert "orphan" in labels(out)[0] and labels(out)[1] == labels(trained)[1]
    assert "las" in metrics["dev"] and "sem_lf" not in metrics["dev"]
    assert "they are enhanced UD and the model's are DM" in caplog.text
    assert parsegym.train(out=out, resume=True, epochs=2)["history"][-1]["epoch"] == 2


def test_a_teacher_of_dm_adds_no_graph_to_a_model_of_enhanced_ud(trained, tmp_path, monkeypatch):
    monkeypatch.setenv("PARSEGYM_CACHE", str(tmp_path / "cache"))
    parsegym.write_corpus(sample_corpus("dev")[:5], gold := tmp_path / "dm.conllu")
    flags = {"init_from": "en-ud", "teacher": trained / "pretrain", "train": gold, "dev": gold}
    resolved = resolve(Choices(flags), tmp_path / "unused")
    assert [sentence.edges for sentence in resolved.corpora.played()] == [None] * 5
    assert "ARG1" not in resolved.schema.sem_labels
