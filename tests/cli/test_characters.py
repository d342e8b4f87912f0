"""``convert --to``, and the scores of brackets and characters as the commands print them."""

import json
from pathlib import Path

import pytest

from parsegym.cli import main
from parsegym.cli.report import print_scores
from parsegym.data.corpora.sample import sample_corpus
from parsegym.data.formats import read_corpus
from parsegym.writing import write_corpus

TREE = "(TOP (S (NP (N 小貓)) (V 睡)))\n"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("words.ptb").write_text(TREE, "utf-8")


def run(command):
    return main(command.split())


def test_brackets_there_and_back():
    run("convert words.ptb --to characters -o characters.ptb")
    expected = "(TOP (S (NP (N (N 小) (N 貓))) (V (V 睡))))\n"
    assert Path("characters.ptb").read_text("utf-8") == expected
    run("convert characters.ptb --to words -o back.ptb")
    assert Path("back.ptb").read_text("utf-8") == TREE


@pytest.mark.parametrize("kind", ["conllu", "json"])
def test_brackets_alone_record_the_words_in_any_format_that_holds_them(kind):
    run(f"convert words.ptb --to characters -o characters.{kind}")
    run(f"convert characters.{kind} --to words -o back.ptb")
    assert Path("back.ptb").read_text("utf-8") == TREE


def test_a_pair_of_files_there_and_back():
    for kind in ("conllu", "ptb"):
        write_corpus(sample_corpus("dev")[:5], f"a.{kind}")
        run(f"convert a.{kind} --to characters -o b.{kind}")
    assert len(read_corpus("b.conllu")[0]) == len("".join(read_corpus("a.conllu")[0].words))
    for kind in ("conllu", "ptb"):
        run(f"convert b.conllu b.ptb --to words -o c.{kind}")
        assert Path(f"c.{kind}").read_bytes() == Path(f"a.{kind}").read_bytes()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("convert words.ptb --to words -o out.ptb", "words.ptb:1: --to words needs a token for"),
        ("convert done.ptb --to characters -o out.ptb", "done.ptb: is by character already"),
        ("convert words.ptb --to characters -o out.sdp", "words.ptb:1: sdp would keep no"),
    ],
)
def test_a_conversion_that_would_lose_the_words_is_refused(command, message, capsys):
    run("convert words.ptb --to characters -o done.ptb")
    assert run(command) == 2
    assert message in capsys.readouterr().err
    assert not list(Path().glob("out.*"))


def test_only_the_table_names_the_convention(capsys):
    run("score words.ptb words.ptb")
    assert capsys.readouterr().out.count("COLLINS.prm") == 1
    run("score words.ptb words.ptb --json")
    scores = json.loads(capsys.readouterr().out)
    assert scores == dict.fromkeys(
        ["tag_acc", "xpos_acc", "bracket_p", "bracket_r", "bracket_f"], 100
    )


def test_rows_for_words_and_rules(capsys):
    scores = {"consistent_my_rules:short": 50.0, "consistent_tree": 75.0, "consistent": 25.0}
    print_scores(scores | {"word_las": 70.0, "segmented": 60.0, "las": 80.0}, as_json=False)
    assert capsys.readouterr().out.splitlines() == [
        "syntax        LAS  80.00",
        "by word       sentences segmented rightly  60.00",
        "  syntax      LAS  70.00",
        "% consistent  all  25.00   my_rules:short  50.00   tree  75.00",
    ]
