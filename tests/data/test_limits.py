import bz2
import gzip
import io
import json
import lzma
import random
import sys
import tarfile
import zipfile
from types import SimpleNamespace

import pytest

from parsegym.data.corpora.archive import extract
from parsegym.data.files import read_chunks, read_lines
from parsegym.data.formats import read_corpus, stream_corpus
from parsegym.data.limits import FREE_EXPANSION, MAX_DEPTH, MAX_LINE, MAX_WORDS
from parsegym.data.sentence import Sentence
from parsegym.data.vectors import load_vectors
from parsegym.errors import InputError
from parsegym.text import Tokeniser

ROW = "{}\ta" + "\t_" * 8 + "\n"


@pytest.mark.parametrize(
    "sentence",
    [
        lambda words: "".join(ROW.format(word + 1) for word in range(words)),
        lambda words: "".join(f"{word + 1}\ta\t_\t_\t-\t-\n" for word in range(words)),
        lambda words: "a\tX\t0\tP\n" * words,
        lambda words: "(S (X a) " * words + ")" * words,
        lambda words: json.dumps(["a"] * words),
    ],
)
def test_words_in_a_sentence(file, sentence):
    assert len(read_corpus(file(sentence(MAX_WORDS)))[0]) == MAX_WORDS
    with pytest.raises(InputError, match="in:2: this sentence has more than 2,000 words"):
        read_corpus(file("\n" + sentence(MAX_WORDS + 1)))
    assert [*map(len, stream_corpus(file(sentence(6001)), None))] == [6001]


def test_what_is_only_passed_on_has_a_larger_limit(file):
    def read_text(lines, name):
        return (Sentence(tuple(text.split())) for _, text in lines)

    assert [*map(len, stream_corpus(file("a " * 100_000), read_text))] == [100_000]
    with pytest.raises(InputError, match="more than 100,000 words"):
        next(stream_corpus(file("a " * 100_001), read_text))


def test_the_longest_line(file):
    assert [len(text) for _, text in read_lines(file("a" * MAX_LINE + "\r\nb"))] == [MAX_LINE, 1]


@pytest.mark.parametrize(
    ("start", "piece", "message"),
    [
        ("\n", "a" * 999, ":2: this line has more than 10,000,000 characters"),
        ("", ROW.format(1), "more than 2,000 words"),
        (
            "# sent_id = 1\n",
            "# " + "a" * 99 + "\n",
            ":1: from here, more than 1,000,000 characters",
        ),
        ("", "(S ", f"more than {MAX_DEPTH:,} brackets deep"),
        ("(S\n", "(-NONE- *)", "more than 50,000 brackets"),
        ("(S (X\n", "a ", "2,000 words with no bracket"),
    ],
    ids=["line", "rows", "comments", "depth", "brackets", "word"],
)
def test_endless_input_is_refused(monkeypatch, start, piece, message):
    chunk = piece * 50 + ("\n" if len(piece) < 20 else "")
    pieces = iter([(start + chunk).encode()])
    buffer = SimpleNamespace(read1=lambda size: next(pieces, chunk.encode()))
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=buffer))
    with pytest.raises(InputError, match=message):
        read_corpus("-")


TREE, RECORD = "(S (N a) (V b))\n", '["a"]\n'


@pytest.mark.parametrize(
    ("start", "line"),
    [
        *((start, "\n") for start in ("", ROW.format(1), TREE, "(S (N a)\n", RECORD)),
        *((start, " " * 999 + "\n") for start in ("", TREE)),
        *((start, "#\n") for start in ("", ROW.format(1), TREE)),
        (ROW.format(1), '""\n'),
        (TREE, "<P>\n"),
    ],
    ids=lambda text: repr(text[:9]),
)
def test_endless_lines_with_no_word_in_a_corpus(file, start, line):
    path = file(gzip.compress((start + line * (4_000_000 // len(line))).encode(), 1))
    with pytest.raises(InputError, match=f"in:{1 + bool(start)}: from here, more than .* blank"):
        read_corpus(path)


def test_endless_ids_in_a_companion(file):
    with pytest.raises(InputError, match="cpn:1: from here, more than 100,000 lines"):
        read_corpus([file(ROW.format(1)), file("#20000001\n\n" * 60_000, "cpn")])


@pytest.mark.parametrize(
    ("start", "line"), [("", "\r\n"), ("Hush.\n", "> \u200b\n"), ("Hush.\n", "\t" * 999 + "\n")]
)
def test_endless_lines_with_no_word_in_raw_text(file, start, line):
    path = file(start + line * (2_000_000 // len(line)))
    with pytest.raises(InputError, match=f"in:{1 + bool(start)}: from here, more than .* blank"):
        list(stream_corpus(path, *Tokeniser().reader("auto", by_character=False)))


def test_the_longest_run_of_blank_lines(file):
    assert len(read_corpus(file((ROW.format(1) + "\n" * 100_000) * 2))) == 2
    with pytest.raises(InputError, match="in:2: from here, more than 100,000 lines are blank"):
        load_vectors(file("a 1 2\n" + "\n" * 100_001))


@pytest.mark.parametrize(
    "pack", [gzip.compress, bz2.compress, lambda d: lzma.compress(d, preset=0)]
)
def test_a_bomb_of_many_small_parts(file, pack):
    with pytest.raises(InputError, match="in: this unpacks to more than 100 times its size"):
        sum(map(len, read_chunks(file(pack(bytes(1 << 20)) * 999))))


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_a_second_stream_is_never_dropped(file, pack):
    """The standard library's file classes fail this, but for gzip's."""
    first, second = pack(b"a\n"), pack(b"b\n")
    assert b"".join(read_chunks(file(first + bytes(4) + second))) == b"a\nb\n"
    with pytest.raises(InputError, match="damaged"):
        list(read_chunks(file(first + b"x" + second[1:])))


def test_a_bomb_is_refused_before_its_first_line(file):
    with pytest.raises(InputError, match="unpacks to more than"):
        next(read_lines(file(gzip.compress(b"\n" * (FREE_EXPANSION + 1)))))


def test_a_large_file_of_the_usual_density_is_no_bomb(file):
    part = random.Random(0).randbytes(10_000) * 20
    assert sum(map(len, read_chunks(file(gzip.compress(part) * 200)))) == 40_000_000


@pytest.mark.parametrize("kind", [tarfile.REGTYPE, tarfile.GNUTYPE_LONGNAME])
def test_a_bomb_in_an_archive(file, tmp_path, kind):
    member = tarfile.TarInfo("wanted")
    member.type, member.size = kind, 999 << 20
    archive = file(gzip.compress(member.tobuf()) + gzip.compress(bytes(1 << 20)) * 1000)
    with pytest.raises(InputError, match="unpacks to more than"):
        extract(archive, {"wanted"}, tmp_path / "out")


def test_a_bomb_as_a_cache_of_vectors(file):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a/data.pkl", bytes(FREE_EXPANSION + 1))
    with pytest.raises(InputError, match="unpacks to more than"):
        load_vectors(file(packed.getvalue()))
