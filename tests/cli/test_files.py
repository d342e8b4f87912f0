"""The commands that need no model: score, convert and prepare."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from parsegym.cli import main
from parsegym.cli.report import print_scores
from parsegym.data.corpora.sample import sample_corpus
from parsegym.data.formats import read_corpus
from parsegym.data.sentence import Sentence
from parsegym.writing import write_corpus
from tests.data.formats.corpus_files import COMPANION, CONLLU, CONLLX, JSON, MALT, SDP_2015, TREES


@pytest.fixture(autouse=True)
def sentences(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PARSEGYM_CACHE", str(tmp_path / "cache"))
    sentences = sample_corpus("dev")[:5]
    write_corpus([replace(s, brackets=None) for s in sentences], "gold.conllu")
    return sentences


def run(command):
    return main(command.split())


def test_the_table_shows_every_key(capsys):
    print_scores({"las": 85.126, "uas": 90.0, "return": 2.5, "sentences": 2001}, as_json=False)
    assert capsys.readouterr().out.splitlines() == [
        "syntax     UAS  90.00   LAS  85.13",
        "return     2.50",
        "sentences  2,001",
    ]


def test_score_across_formats(sentences, capsys):
    write_corpus([replace(s, edges=s.edges[1:]) for s in sentences], "system.sdp")
    edges = sum(len(s.edges) for s in sentences)
    assert run("score gold.conllu system.sdp --json") == 0
    scores = json.loads(capsys.readouterr().out)
    assert scores["sem_lr"] == pytest.approx(100 * (edges - 5) / edges)
    assert {key for key in scores if not key.startswith("sem_")} == {
        "tag_acc",
        "xpos_acc",
        "lemma_acc",
    }
    assert run("score gold.conllu system.sdp") == 0
    assert capsys.readouterr().out.endswith(f"gold edges    {edges}\nsystem edges  {edges - 5}\n")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("score gold.conllu absent", "absent: cannot be read"),
        ("score gold.conllu reversed.conllu", "reversed.conllu:1: sentence 1 differs"),
        ("score gold.conllu words.conllu", "nothing to score"),
        ("convert gold.conllu -o out.ptb", "gold.conllu:1: sentence 1 has no brackets"),
        ("convert words.conllu -o out.sdp --skip-missing", "has no semantic graph"),
        ("convert gold.conllu words.conllu -o out.sdp", "words.conllu:1: 5 of 10 sentences"),
        ("convert gold.conllu -o ./gold.conllu --format sdp", "one of the input files"),
        ("convert link -o gold.conllu --format sdp", "one of the input files"),
        ("convert -o out.sdp", "at least one file"),
        ("prepare sample -o gold.conllu", "must be a folder"),
        ("prepare ewt --data-dir absent -o out", "absent: --data-dir names nothing"),
        ("prepare ewt --data-dir . -o out", "lacks en_ewt-ud-train.conllu"),
    ],
)
def test_mistakes_exit_with_2_and_change_nothing(sentences, capsys, command, message):
    write_corpus(reversed(sentences), "reversed.conllu")
    write_corpus([Sentence(s.words) for s in sentences], "words.conllu")
    Path("link").symlink_to("gold.conllu")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert run(command) == 2
    output = capsys.readouterr()
    assert message in output.err
    assert not output.out
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CONLLU.replace("\tRB", ""), "bad:5: found 9 tab-separated columns"),
        (CONLLX.replace("\tNNS", ""), "bad:2: found 9 tab-separated columns"),
        (SDP_2015.replace("\tARG2", ""), "bad:5: found 8 tab-separated columns"),
        (JSON.replace("[2, 0]", "[0]"), 'bad:1: "heads" has 1 items'),
        (CONLLU.replace("3\tadvmod", "9\tadvmod"), "bad:5: the head '9'"),
        (MALT.replace("3\tSUB", "4\tSUB"), "bad:2: the head '4'"),
        (COMPANION.replace("2\txcomp", "4\txcomp"), "bad:4: the head '4'"),
        (JSON.replace("[2, 0]", "[3, 0]"), 'bad:1: item 1 of "heads"'),
        (CONLLX.replace("_\t0", "_\t2"), "bad:3: word 3 is its own ancestor"),
        (MALT.replace("0", "2"), "bad:3: word 3 is its own ancestor"),
        (COMPANION.replace("VBP\t0", "VBP\t1"), "bad:2: word 1 is its own ancestor"),
        (JSON.replace("[2, 0]", "[2, 1]"), "bad:1: word 1 is its own ancestor"),
        (TREES + TREES[:-2], "bad:4: unbalanced brackets"),
        (TREES + ")", "bad:4: found ')' outside any tree"),
        (COMPANION.replace("VB\t2\txcomp\n", ""), "bad:1: sentence #20001001 has 2 words here"),
        (TREES, "bad:1: sentence 1 differs"),
        (JSON.encode("latin-1"), "bad:2: this line is not text"),
        (" \n", "bad: there is no sentence"),
        ("Owls hoot.\n", "bad:1: this is in no corpus format"),
    ],
    ids=lambda value: value[:12],
)
def test_a_faulty_file_gets_one_message(capsys, content, message):
    Path("a.sdp").write_text(SDP_2015)
    Path("bad").write_bytes(content.encode() if isinstance(content, str) else content)
    assert run("convert a.sdp bad -o out") == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith(f"parsegym convert: {message}")
    assert not Path("out").exists()


def test_pipes_carry_utf8_in_an_ascii_locale():
    code = "import sys, parsegym.cli as cli; sys.exit(cli.main(sys.argv[1:]))"
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    Path("语料").write_bytes('["雨"]'.encode())
    command = [sys.executable, "-c", code, "convert", "-", "语料", "-o", "-", "--format", "json"]
    given = '["é"]'.encode()
    done = subprocess.run(command, input=given, capture_output=True, env=os.environ | ascii_only)
    assert done.stdout.decode() == '{"words": ["é"]}\n{"words": ["雨"]}\n'


def test_convert_there_and_back(sentences):
    assert run("convert gold.conllu -o graphs --format sdp2014") == 0
    assert run("convert gold.conllu -o trees.cpn.gz") == 0
    assert run("convert graphs trees.cpn.gz -o back.conllu") == 0
    back = read_corpus("back.conllu")
    assert [(s.heads, s.edges) for s in back] == [(s.heads, s.edges) for s in sentences]


def test_convert_counts_what_it_skips(caplog):
    write_corpus([Sentence(("a",))], "words.conllu")
    assert run("convert words.conllu gold.conllu -o out.sdp --skip-missing") == 0
    assert len(read_corpus("out.sdp")) == 5
    assert "left out 1 of 6 sentences" in caplog.text


def test_prepare_writes_all_four_layers():
    assert run("prepare sample -o out") == 0
    assert len(list(Path("out").iterdir())) == 9
    read = read_corpus(["out/dev.conllu", "out/dev.ptb"])
    assert [replace(s, comments=()) for s in read] == sample_corpus("dev")
    assert [s.edges for s in read_corpus("out/dev.sdp")] == [s.edges for s in read]


def test_prepare_keeps_the_files_of_the_user(capsys):
    splits = ("train", "dev", "test")
    for split in splits:
        Path(f"en_ewt-ud-{split}.conllu").symlink_to("gold.conllu")
    command = "prepare ewt --data-dir . -o out"
    assert run(command) == run(command) == 0
    names = {f"{split}.{kind}" for split in splits for kind in ("conllu", "sdp")}
    assert {path.name for path in Path("out").iterdir()} == names

    Path("out/test.sdp").write_text("mine")
    assert run(command) == 2
    assert Path("out/test.sdp").read_text() == "mine"
    assert run(f"{command} --overwrite") == 0
    assert len(read_corpus("out/test.sdp")) == 5

    Path("en_ewt-ud-dev.conllu").unlink()
    Path("en_ewt-ud-dev.conllu").symlink_to("out/dev.conllu")
    assert run(f"{command} --overwrite") == 2
    assert "dev.conllu: this is one of the input files" in capsys.readouterr().err


def test_no_command_here_waits_for_torch():
    modules = ["cli.score", "cli.convert", "cli.prepare"]
    modules += [f"data.corpora.{name}" for name in ("dm", "ewt", "redwoods")]
    imports = ", ".join(f"parsegym.{module}" for module in modules)
    code = f"import sys, {imports}; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
