import json
from dataclasses import replace

import parsegym
from parsegym import Edge, Sentence
from parsegym.data.sentence import Bracket
from tests.cli.test_models import run
from tests.envs.cases import CHASE, SLEEP


def test_a_corpus_worked_out_on_paper(tmp_path, capfd):
    faulty = replace(
        CHASE,
        upos=("_", "VERB", "NOUN"),
        heads=(0, 0, 2),
        edges=(Edge(1, 1, "x"),),
        brackets=(Bracket(0, 2, "NP-SBJ"),),
    )
    parsegym.write_corpus([CHASE, SLEEP, faulty, Sentence(("Hi",))], tmp_path / "a.json")
    report = json.loads(run(capfd, "inspect", tmp_path / "a.json", "--json"))
    assert (report["sentences"], report["tokens"], report["distinct_words"]) == (4, 9, 6)
    assert (report["length"]["min"], report["length"]["max"]) == (1, 3)
    assert report["layers"]["sem"] == {"sentences": 3, "labels": {"ARG1": 2, "ARG2": 1, "x": 1}}
    assert report["layers"]["bracket"] == {"sentences": 1, "labels": {"NP": 1}}
    rates = {"heads": 0, "tree": 50, "acyclic": 200 / 3, "command": 100, "unique": 100}
    assert report["rules"] == rates
    places = [problem["first"].rpartition(":")[2] for problem in report["problems"]]
    assert places == ["3", "3", "4"]
    table = run(capfd, "inspect", tmp_path / "a.json", "--rules", "examples.rules:one_subject")
    assert "several roots" in table


def test_bare_words_can_be_inspected(tmp_path, capfd):
    parsegym.write_corpus([Sentence(("Hi",))], tmp_path / "a")
    assert "nothing to learn" in run(capfd, "inspect", tmp_path / "a")
