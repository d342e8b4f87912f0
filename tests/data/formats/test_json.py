import json

import pytest

from parsegym.data.corpora.sample import sample_corpus
from parsegym.data.formats import read_corpus
from parsegym.data.sentence import Sentence
from parsegym.errors import InputError
from parsegym.writing import format_corpus, write_corpus
from tests.data.formats.corpus_files import JSON, every_format


def test_objects_and_bare_lists(file):
    first, second = read_corpus(file(JSON))
    assert first == Sentence(
        ("Owls", "hoot"), heads=(2, 0), deprels=("_", "_"), edges=((2, 1, "A"),), id="7"
    )
    assert second == Sentence(("é",))
    assert "".join(format_corpus([second], "json")) == '{"words": ["é"]}\n'


@every_format
def test_nothing_is_lost_on_the_way_through(file, tmp_path, text):
    sentences = read_corpus(file(text)) + sample_corpus("dev")[:9]
    write_corpus(sentences, tmp_path / "out.json")
    assert read_corpus(tmp_path / "out.json") == sentences


def test_edges_and_brackets_are_put_in_order(file):
    record = {
        "words": ["a", "b"],
        "upos": None,
        "edges": [[1, 2, "B"], [0, 1, "root"], [1, 2, "B"]],
        "brackets": [[1, 2, "C"], [0, 2, "B"], [0, 2, "A"]],
    }
    (sentence,) = read_corpus(file(json.dumps(record)))
    assert sentence.edges == ((0, 1, "root"), (1, 2, "B"))
    assert [bracket.label for bracket in sentence.brackets] == ["B", "A", "C"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('["a", "b"', "not JSON Lines .*column 10"),
        pytest.param("[" * 100_000, "not JSON Lines", id="deep"),
        ('{"words": ["a"], "words": ["b"]}', "given twice"),
        ('{"text": "a b"}', "expected words"),
        ('[["a"], ["b"]]', "each line must be one sentence"),
        ("[]", "expected words"),
        ('["a\\tb"]', "expected words"),
        ('["\\ud800"]', "expected words"),
        ({"head": [0, 1, 1]}, "no key 'head'"),
        ({"upos": "XYZ"}, "must be a list"),
        ({"upos": ["X", "", "Z"]}, 'item 2 of "upos"'),
        ({"heads": [0, True, 1]}, 'item 2 of "heads"'),
        ({"heads": [0, -2, 1]}, 'item 2 of "heads"'),
        ({"edges": [[1, 0, "A"]]}, 'item 1 of "edges"'),
        ({"brackets": [[1, 1, "A"]]}, 'item 1 of "brackets"'),
        ({"brackets": [[1, 3, "A"], [0, 2, "B"]]}, "crosses another"),
        ({"comments": ["# a\n1\tb"]}, 'item 1 of "comments"'),
        ({"extra_rows": [[0, "1" + "\t_" * 9]]}, 'item 1 of "extra_rows"'),
        ({"empty_edges": [["x", 1, "A"]]}, 'item 1 of "empty_edges"'),
        ({"id": "a\nb"}, '"id" must be'),
    ],
)
def test_faults(file, line, message):
    line = line if isinstance(line, str) else json.dumps({"words": ["a", "b", "c"], **line})
    with pytest.raises(InputError, match=f"in:3: .*{message}"):
        read_corpus(file(JSON + line))
