"""Propositions as tab-separated text and as a DataFrame."""

import csv
from dataclasses import replace

import pandas
import pytest

import parsegym
from parsegym import InputError
from parsegym.cli import main
from tests.propositions.gold import gold

REPORT = gold("Ann/2/nsubj said/0/root Bob/5/nsubj never/5/advmod sold/2/ccomp it/5/obj")


def read(path):
    with path.open(encoding="utf-8", newline="") as file:
        return [*csv.DictReader(file, dialect="excel-tab")]


def test_a_file_has_a_row_for_each_proposition_and_counts_the_sentences_with_none(tmp_path):
    sentences = [gold("Hi/0/root/INTJ"), replace(REPORT, document="a.txt")]
    losses = parsegym.write_corpus(sentences, path := tmp_path / "out.tsv")
    assert losses == {"sentences with no proposition": 1}
    said, sold = read(path)
    assert (said["rest"], said["asserted"], said["embedded_in"]) == (
        "Bob never sold it",
        "True",
        "",
    )
    assert sold == {
        **{"document": "a.txt", "sent_id": "2", "subject": "Bob", "relation": "never sold"},
        **{"rest": "it", "lemma": "sell", "ARG1": "Bob", "ARG2": "it", "ARG3": ""},
        **{"negated": "True", "asserted": "False", "context": "Ann said", "confidence": ""},
        **{"predicate": "5", "embedded_in": "2", "start": "", "end": ""},
        "text": "Ann said Bob never sold it",
    }


@pytest.mark.parametrize("word", ["=1+1", "+1", "-2+3", "@SUM(A1)", "＝1", " =1", "\x1b[1m=1"])
def test_a_cell_that_starts_like_a_formula_stays_text(word, tmp_path):
    sentence = replace(gold("x/2/nsubj x/0/root x/2/obj"), words=(word,) * 3, lemmas=None)
    parsegym.write_corpus([replace(sentence, id="=A1", document="\t=B1")], tmp_path / "out.tsv")
    [row] = read(tmp_path / "out.tsv")
    names = ["document", "sent_id", "subject", "relation", "rest", "lemma", "ARG1", "ARG2", "text"]
    assert {row[name][0] for name in names} == {"'"}
    assert word.endswith(row["subject"][1:])


def test_a_quote_cannot_hide_a_formula_or_open_a_cell(tmp_path):
    sentence = replace(gold("x/2/nsubj x/0/root x/2/obj"), words=('"=1"', "is", '"'))
    parsegym.write_corpus([sentence, REPORT], tmp_path / "out.tsv")
    assert [row["subject"] for row in read(tmp_path / "out.tsv")] == ['"=1"', "Ann", "Bob"]


def test_a_data_frame_has_the_same_rows_with_their_types_and_no_apostrophe():
    sentence = replace(REPORT, words=("@ann", *REPORT.words[1:]))
    table = parsegym.to_pandas(sentence, rows="propositions")
    assert [*table[table.asserted].subject] == ["@ann"] and [*table.negated] == [False, True]
    assert table.embedded_in[1] == 2 and table.embedded_in[0] is pandas.NA
    empty = parsegym.to_pandas([], rows="propositions")
    assert len(empty[empty.asserted]) == 0 and [*empty] == [*table]
    with pytest.raises(InputError, match="'words' or 'propositions'"):
        parsegym.to_pandas(sentence, rows="arcs")


def test_parse_writes_the_table_with_confidence_and_offsets(tmp_path):
    text = "The dog barked.\r\n\r\nThe teacher opened the\r\nold door."
    (source := tmp_path / "in.txt").write_bytes(text.encode())
    assert main(["parse", "en-ud", str(source), "-o", str(tmp_path / "out.tsv")]) == 0
    first, second = read(tmp_path / "out.tsv")
    assert (first["subject"], second["ARG2"]) == ("The dog", "the old door")
    assert text[int(second["start"]) : int(second["end"])] == text.split("\r\n\r\n")[1]
    assert 0.5 < float(second["confidence"]) <= 1


def test_parse_refuses_labels_that_are_not_uds_and_writes_nothing(tmp_path, capsys):
    (source := tmp_path / "in.txt").write_text("The dog barked.")
    assert main(["parse", "en-dm", str(source), "--format", "tsv"]) == 2
    printed = capsys.readouterr()
    assert not printed.out and "not one of UD's: parse with en" in printed.err
