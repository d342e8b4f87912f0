import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import parsegym
from parsegym import Edge, InputError, Parser, Sentence
from parsegym.data.corpora.sample import sample_corpus
from parsegym.data.sentence import Confidence
from parsegym.parsing.confidence import calibrate
from tests.agents.models import ACTION_MODES, tiny
from tests.cli.test_models import run

SURE = Sentence(
    ("Dogs", "bark"),
    upos=("NOUN", "VERB"),
    heads=(2, 0),
    deprels=("nsubj", "root"),
    edges=(Edge(2, 1, "ARG1"), Edge(0, 2, "root"), Edge(1, 2, "x")),
    misc=("ArcProb=0.1|Note=a", "_"),
    confidence=Confidence((0.9, 1.0), (0.5, 0.75), (0.6, 0.99, 0.25)),
)


def test_the_fit_finds_the_weights_that_made_the_data():
    generator = torch.manual_seed(0)
    x = torch.cat([4 * torch.randn(20_000, 2, generator=generator), torch.ones(20_000, 1)], 1)
    right = torch.rand(20_000, generator=generator) < (x @ torch.tensor([0.5, 0.2, -1])).sigmoid()
    rows = torch.cat([x, right[:, None]], 1)
    found = calibrate([{"syn": x, "sem": x[:0]} for x in np.array_split(rows.numpy(), 21)])
    assert found == {"syn": pytest.approx([0.5, 0.2, -1], abs=0.04)}
    flawless = np.array([[9.0, 9, 1, 1]] * 5)
    assert np.isfinite(calibrate([{"tag": flawless}])["tag"]).all()


def test_probabilities_match_how_often_parses_of_dev_are_right(trained, small_files):
    gold = parsegym.read_corpus(small_files["dev"])
    parses = parsegym.load(trained / "pretrain")((s.words for s in gold), confidence=True)
    arcs, edges = [], []
    for wanted, parse in zip(gold, parses, strict=True):
        arcs += zip(
            parse.confidence.arcs, map(tuple.__eq__, wanted.arcs(), parse.arcs()), strict=True
        )
        edges += zip(
            parse.confidence.edges, map(wanted.edges.__contains__, parse.edges), strict=True
        )
    for found in (arcs, edges):
        unsure, sure = np.array_split(np.array(sorted(found, key=lambda row: row[0])), 2)
        assert unsure[:, 1].mean() < sure[:, 1].mean()
        assert np.mean(found, 0)[0] == pytest.approx(np.mean(found, 0)[1], abs=0.005)
        assert sure[:, 0].mean() == pytest.approx(sure[:, 1].mean(), abs=0.05)


@pytest.mark.parametrize(("name", "mode"), [*ACTION_MODES, ("joint", None)])
def test_every_network_has_one_for_each_annotation_whatever_the_batch(name, mode, caplog):
    gold = [
        replace(s, edges=(*s.edges, s.edges[-1]._replace(label="z")))
        for s in sample_corpus("dev")[:8]
    ]
    parser = Parser(tiny(gold, name, step_limit=4)[0], mode)
    parses = parser(gold, confidence=True)
    assert parses == parser(gold) and "not calibrated" in caplog.text
    for parse in parses:
        edges = 0 if "graph" in parse.copied else len(parse.edges)
        assert [*map(len, parse.confidence)] == [len(parse), len(parse), edges]
    [alone] = parser(gold[:1], confidence=True)
    assert sum(alone.confidence, ()) == pytest.approx(sum(parses[0].confidence, ()), abs=1e-3)


def test_the_least_sure_words_come_first():
    assert SURE.least_sure() == [(0.25, 2), (0.5, 1)]
    with pytest.raises(InputError, match="confidence=True"):
        Sentence(("a",)).least_sure()


def test_files_hold_them(tmp_path):
    for name in ("a.conllu", "a.json"):
        parsegym.write_corpus([SURE], tmp_path / name)
    assert parsegym.read_corpus(tmp_path / "a.conllu")[0].misc == (
        "Note=a|TagProb=0.900|ArcProb=0.500|EdgeProb=2:0.600",
        "TagProb=1.000|ArcProb=0.750|EdgeProb=0:0.990,1:0.250",
    )
    record = json.loads((tmp_path / "a.json").read_text())
    for edges in (record["edges"], record["confidence"]["edges"]):
        edges.reverse()
    (tmp_path / "b.json").write_text(json.dumps(record))
    assert parsegym.read_corpus(tmp_path / "b.json")[0].confidence == SURE.confidence
    with pytest.raises(InputError, match="edges must be 1 numbers from 0 to 1"):
        parsegym.write_corpus([replace(SURE, edges=SURE.edges[:1])], tmp_path / "c.conllu")


def test_the_command_writes_them_where_asked_and_never_old_ones(trained, tmp_path, capfd):
    parsegym.write_corpus([SURE], path := tmp_path / "in.conllu")
    model, released = trained / "pretrain", Path(__file__).parents[1] / "storage/format-1/fast"
    assert "Prob" not in run(capfd, "parse", model, path)
    assert run(capfd, "parse", model, path, "--confidence").count("ArcProb") == 2
    assert "confidence" in json.loads(run(capfd, "parse", model, path, "--format", "json"))
    assert "confidence" not in json.loads(run(capfd, "parse", released, path, "--format", "json"))
