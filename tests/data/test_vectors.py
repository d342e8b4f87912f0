import gzip
import os
import ssl
import zipfile

import pytest
import torch
from safetensors.torch import load_file

import parsegym
from parsegym import InputError
from parsegym.data import vectors
from parsegym.data.lexicon import VECTOR, Lexicon
from parsegym.data.vectors import load_vectors

GLOVE = "the 0.5 -1\n. . . 2 3\ncafé 1e-1 4\n"
EXPECTED = {"the": [0.5, -1], ". . .": [2, 3], "café": [pytest.approx(0.1), 4]}


def loaded(source, wanted=()):
    words, table = load_vectors(source, wanted)
    return dict(zip(words, table.tolist(), strict=True))


@pytest.mark.parametrize(
    "content",
    [
        GLOVE.encode(),
        gzip.compress(GLOVE.encode(), mtime=0),
        GLOVE.replace("\n", "\r\n").encode("utf-16"),
        ("3 2\n" + GLOVE.replace("\n", " \n")).encode(),
        ("\ufeff3 2\n" + GLOVE + " \n").encode() * 2,
        (". . . 2 3\n" + GLOVE).rstrip().encode(),
        GLOVE.replace("café", " café").encode(),
        'the \t0.5\t -1\t\n". . ."\t"2"\t"3"\ncafé\t1E-01\t4\n'.encode(),
    ],
    ids=[
        "glove",
        "gzip",
        "utf-16",
        "word2vec",
        "cat",
        "spaces in the first word",
        "indented",
        "sheet",
    ],
)
def test_text_formats(tmp_path, content):
    (tmp_path / "vectors").write_bytes(content)
    assert loaded(tmp_path / "vectors") == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "expected a word"),
        (b"a 1 2\nb 1\n", ":2: expected a word and 2"),
        (b"a 1 2\nb 0.1 0.2 0.3\n", ":2: expected a word and 2"),
        (b"a 1 2\nb 1 2 3\n", ":2: expected a word and 2"),
        (b"a 1 2\nb 1e-05 2 3\n", ":2: expected a word and 2"),
        (b"a 1 2\nb  2 3\n", ":2: expected a word and 2"),
        (b"\t1\t2\n", ":1: expected a word and 2"),
        (b"a 1 2\nb 1 nan\n", ":2: expected a word and 2 finite"),
        (b"3 2\na 1 2\n", ":1: has 1 vectors"),
        (b"1 2\na \x00\x00\x80\x3f\x00\x00\x80\xbf\n", ":2: .*binary"),
        (gzip.compress(b"1 2\na \x00\x00\x80\x3f\x00\x00\x80\xbf\n", mtime=0), ":2: .*binary"),
        (b"1 1\na \xcd\xcc\xcc\x3d\n", ":2: .*binary"),
        (b"a 1 2\nb 1 1e50\n", ":2: expected a word and 2 finite"),
        (b"a 1 2\n\xe9 1 2\n", ":2: this line is not text"),
        (b"PK\x03\x04 and so on", "unzip"),
        (b"a\t0,5\t1\n", ":1: .* but found '0,5'"),
        (b"0 a 1 2\n1 b 3 4\n", ":1: every line starts with a number or a quote"),
        (b"0.1\t0.2\n-0.3\t0.4\n", ":1: every line starts with a number or a quote"),
        (b'"a" 1 2\n"b" 3 4\n', ":1: every line starts with a number or a quote"),
    ],
)
def test_bad_files_are_named_with_their_line(tmp_path, content, message):
    (tmp_path / "vectors").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_vectors(tmp_path / "vectors")


def test_a_spreadsheets_quotes(file):
    path = file('café\t1\n""""\t2\n","\t3\n'.encode())
    assert load_vectors(path).words == ["café", '"', ","]


def test_neither_a_name_nor_a_table():
    with pytest.raises(InputError, match="expected a file's name"):
        load_vectors({"a": [1.0]})


def test_rare_rows_are_kept_only_if_wanted(tmp_path, monkeypatch):
    monkeypatch.setattr(vectors, "KEPT_ROWS", 1)
    (tmp_path / "vectors").write_text(GLOVE, encoding="utf-8")
    assert loaded(tmp_path / "vectors", {"café"}).keys() == {"the", "café"}
    assert loaded(tmp_path / "vectors", {". . ."}).keys() == {"the", ". . ."}


def test_a_name_is_fetched_from_the_hub(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "glove.6B.zip", "w") as archive:
        archive.writestr("glove.6B.50d.txt", GLOVE)

    def download(repository, name):
        if (repository, name) != ("stanfordnlp/glove", "glove.6B.zip"):
            raise ConnectionError
        return tmp_path / name

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    assert loaded("glove.6B.50d") == EXPECTED
    with pytest.raises(InputError, match=r"could not download glove.42B.300d.zip"):
        load_vectors("glove.42B.300d")
    with pytest.raises(InputError, match="none of these names"):
        load_vectors("glove.7B")


@pytest.fixture
def torchtext_vectors(tmp_path, monkeypatch):
    from torchtext.vocab import Vectors

    # Building one turns off TLS verification for the whole process; this puts it back.
    monkeypatch.setattr(ssl, "_create_default_https_context", ssl._create_default_https_context)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "glove.6B.50d.txt").write_text("the 3 -3 3\nteacher 3 3 3\n")
    return Vectors(str(tmp_path / "glove.6B.50d.txt"))


def test_torchtext_object_cache_file_and_cached_name(torchtext_vectors):
    for source in (torchtext_vectors, ".vector_cache/glove.6B.50d.txt.pt", "glove.6B.50d"):
        assert loaded(source) == {"the": [3, -3, 3], "teacher": [3, 3, 3]}


def test_a_model_keeps_its_vectors(torchtext_vectors, small_files, tmp_path):
    quick = {"hidden_size": 8, "epochs": 1, "evaluations": 1}
    parsegym.train(train=small_files["dev"], vectors=torchtext_vectors, out=tmp_path, **quick)
    parsegym.train(phase="rl", out=tmp_path, epochs=1, evaluations=1)
    stored = load_file(tmp_path / "rl/model.safetensors")["base.vectors"]
    assert stored.tolist() == [[0, 0, 0], [1, -1, 1], [1, 1, 1]]


def test_a_pickle_that_would_run_code_is_refused(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save(MakesAFolder(), tmp_path / "vectors.pt")
    with pytest.raises(InputError, match="plain tensors"):
        load_vectors(tmp_path / "vectors.pt")
    assert not (tmp_path / "ran").exists()


def test_a_word_takes_its_own_vector_and_else_its_lower_cases():
    features = Lexicon([], ["us", "US", "the"], []).features(["US", "Us", "The", "new"])
    assert features[:, VECTOR].tolist() == [0, 2, 1, 3, 0]
