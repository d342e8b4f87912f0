"""Whatever a reader is given, it returns sound data or raises InputError with the file's name."""

import gzip
import json
import os
from contextlib import contextmanager

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parsegym.data.corpora.archive import extract
from parsegym.data.formats import read_corpus, stream_corpus
from parsegym.data.redwoods.profiles import read_analyses, read_item_ids
from parsegym.data.sentence import Sentence
from parsegym.data.vectors import load_vectors
from parsegym.errors import InputError
from parsegym.writing import can_write, write_corpus
from tests.data.corpora.archives import tar_bytes
from tests.data.formats.corpus_files import COMPANION, FILES, SDP_2015, every_format
from tests.data.redwoods.test_redwoods import SCHEMA

PIECES = [*'\t\n\r _#()<>|:.-+01279",[]{}\\\0²\u3000\ufeff', "\n\n", "-NONE-", "1e99", "9" * 5000]
PIECES += ["NIL", '""', "\\)", "# global.columns = FORM ID\n", "#20000009\n\n"]
fuzz = settings(max_examples=int(os.environ.get("PARSEGYM_FUZZ_EXAMPLES", "30")))


@st.composite
def damaged(draw, content):
    data = content.encode() if isinstance(content, str) else content
    pieces = st.sampled_from(["", *PIECES]).map(str.encode) | st.binary(max_size=2)
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(data)))
        end = start + draw(st.sampled_from([0, 1, 1, 5, len(data)]))
        data = data[:start] + draw(pieces) + data[end:]
    return data


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


@contextmanager
def holding(path, content):
    path.write_bytes(content)
    try:
        yield path
    except InputError as error:
        assert str(path.parent) in str(error)


def check_corpus(folder, content, *before):
    sentences = []
    with holding(folder / "in", content) as path:
        sentences = list(stream_corpus(path, lambda lines, _: (Sentence(("a",)) for _ in lines)))
    with holding(folder / "in", content) as path:
        sentences += read_corpus([*before, path])
    for format in ("json", "conllu", "sdp", "ptb"):
        if kept := [sentence for sentence in sentences if can_write(sentence, format)]:
            write_corpus(kept, folder / "out", format)
            assert [*map(len, read_corpus(folder / "out"))] == [*map(len, kept)]


@every_format
@fuzz
@given(data=st.data())
def test_damaged_corpora(folder, text, data):
    check_corpus(folder, data.draw(damaged(text)))


@fuzz
@given(damaged(COMPANION))
def test_damaged_companions(folder, content):
    (folder / "graphs").write_text(SDP_2015)
    check_corpus(folder, content, folder / "graphs")


@fuzz
@given(
    st.binary()
    | st.lists(st.sampled_from(PIECES)).map(lambda pieces: "".join(pieces).encode())
    | damaged(gzip.compress(FILES["conllu"].encode(), mtime=0))
    | damaged(FILES["conllu"].encode("utf-16"))
)
def test_any_bytes(folder, content):
    check_corpus(folder, content)
    with holding(folder / "in", content) as path:
        load_vectors(path)


VALUES = st.recursive(
    st.sampled_from([None, True, -1, 0, 1, 2, 3, 1.5, "", " ", "a", "#", "1.1", "\n", {}]),
    lambda values: st.lists(values, max_size=3),
    max_leaves=6,
)


@fuzz
@given(st.sampled_from(Sentence.__slots__), VALUES)
def test_any_value_in_json(folder, key, value):
    check_corpus(folder, json.dumps({"words": ["a", "b"], key: value}).encode())


@fuzz
@given(damaged("a 0.5 -1\n. . 2 3\n") | damaged("2 2\na 0.5 -1\nb 2 3\n"))
def test_damaged_vectors(folder, content):
    with holding(folder / "in", content) as path:
        words, table = load_vectors(path)
        assert len(words) == len(table) and table.isfinite().all()


@fuzz
@given(damaged(gzip.decompress(tar_bytes({"a/b": b"c"}))[:1024]))
def test_damaged_archives(folder, content):
    with holding(folder / "in", content) as path:
        extract(path, {"b"}, folder / "unpacked")


PROFILE = {
    "relations": SCHEMA,
    "item": "1\n2\n",
    "parse": "7@1@a\\sb\n8@2@c\n",
    "result": "7@d@e\n",
}


def write_profile(folder, **tables):
    for name, text in (PROFILE | tables).items():
        (folder / name).write_bytes(text.encode())
    return folder


@fuzz
@given(st.sampled_from([*PROFILE]), st.data())
def test_damaged_profiles(folder, name, data):
    with holding(write_profile(folder) / name, data.draw(damaged(PROFILE[name]))):
        assert read_item_ids(folder) and [*read_analyses(folder)]


def test_untidy_and_faulty_profiles(tmp_path):
    write_profile(tmp_path, item="\ufeff1\r\n \r\n2\r\n\r\n", result="\n7@d@e")
    assert read_item_ids(tmp_path) == ["1", "2"]
    assert [*read_analyses(tmp_path)] == [("1", "a@b", "d", "e")]
    with pytest.raises(InputError, match="parse:2: an earlier parse has the id '7'"):
        next(read_analyses(write_profile(tmp_path, parse="7@1@a\n7@2@c\n")))
    with pytest.raises(InputError, match="result:1: the parse table lacks"):
        next(read_analyses(write_profile(tmp_path, result="9@d@e")))
