"""Named corpora from local copies."""

import gzip
import logging
import shutil

import pytest

from parsegym.data import redwoods
from parsegym.data.corpora import load_corpus
from parsegym.data.corpora.redwoods_blobs import BLOB_IDS
from parsegym.data.corpora.sample import sample_corpus
from parsegym.data.formats import read_corpus
from parsegym.errors import InputError
from parsegym.writing import write_corpus
from tests.data.corpora.archives import build_open_sdp, open_sdp_members, tar_bytes

SPLITS = ("train", "dev", "test")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("PARSEGYM_CACHE", str(tmp_path / "cache"))
    caplog.set_level(logging.INFO, "parsegym")
    return tmp_path / "cache"


def write_files(folder, members):
    for name, content in members.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def files_in(folder):
    return sorted(p.name for p in folder.rglob("*") if not p.is_dir() and p.suffix != ".lock")


@pytest.mark.parametrize(
    ("name", "split", "message"),
    [
        ("ptb", "dev", "no corpus named 'ptb'"),
        ("ewt", "valid", "no split named 'valid'"),
        ("sample", "dev", "the sample corpus is built in"),
        ("ewt", "dev", "lacks en_ewt-ud-dev.conllu"),
        ("dm", "dev", "there is no en.dm.sdp"),
        ("redwoods", "dev", "rules.hds"),
    ],
)
def test_mistakes(tmp_path, name, split, message):
    with pytest.raises(InputError, match=message):
        load_corpus(name, [split], tmp_path)


def test_arguments_of_the_wrong_type():
    with pytest.raises(InputError, match="splits must be a list"):
        load_corpus("sample", "dev")
    with pytest.raises(InputError, match="expected a file's name"):
        load_corpus("ewt", ["dev"], 3)


def test_ewt_plain_or_gzipped(tmp_path, caplog):
    write_corpus(sample_corpus("dev")[:2], tmp_path / "en_ewt-ud-dev.conllu")
    write_corpus(sample_corpus("dev")[:3], tmp_path / "en_ewt-ud-test.conllu.gz")
    corpus = load_corpus("ewt", ["dev", "test"], tmp_path)
    assert {split: len(part) for split, part in corpus.items()} == {"dev": 2, "test": 3}
    assert "CC BY-SA" in caplog.text


def test_dm_from_an_archive_of_the_trial_graphs(data_dir, tmp_path, cache):
    archive = build_open_sdp(data_dir, tmp_path)
    corpus = load_corpus("dm", SPLITS, archive)
    assert [len(part) for part in corpus.values()] == [152, 20, 20]
    trial = read_corpus(data_dir / "sdp/trial.dm.sdp")
    assert [s.edges for part in corpus.values() for s in part] == [s.edges for s in trial]
    assert corpus["train"][0].heads is None
    assert files_in(cache) == ["en.dm.sdp", "en.id.dm.sdp"]


def test_dm_folder_with_companions_and_an_older_edition(tmp_path, caplog):
    sentences = sample_corpus("dev")[:10]
    members = {"sdp/2014/en.dm.sdp": b"old", **open_sdp_members(sentences, held_out=2)}
    members["sdp/2015/companion/en.sb.bn.cpn"] = b"predicted"
    corpus = load_corpus("dm", SPLITS, write_files(tmp_path / "copy", members))
    assert [s.heads for part in corpus.values() for s in part] == [s.heads for s in sentences]
    assert "en.sb.ptb.cpn (gold)" in caplog.text
    write_files(tmp_path / "packed", {"osdp-12.tgz": tar_bytes(members)})
    assert load_corpus("dm", SPLITS, tmp_path / "packed") == corpus


def test_dm_without_section_20(tmp_path):
    write_corpus(sample_corpus("dev")[:2], tmp_path / "en.dm.sdp")
    with pytest.raises(InputError, match="dev would be empty"):
        load_corpus("dm", ["train", "dev"], tmp_path)


@pytest.fixture
def conversions(monkeypatch):
    """Stands in for the converter, and lists the sections of each call."""
    calls = []

    def convert(erg_dir, sections, workers, version, ud_words):
        calls.append(list(sections))
        return redwoods.Conversion(sample_corpus("dev")[:5], [13, 16], {"no analysis": 1234})

    monkeypatch.setattr(redwoods, "convert_sections", convert)
    return calls


def test_redwoods_converts_once_and_reports_each_time(tmp_path, conversions, caplog):
    for _ in range(2):
        caplog.clear()
        assert load_corpus("redwoods", ["train"], tmp_path) == {"train": sample_corpus("dev")[:5]}
        assert "left out: 1,234 (no analysis)" in caplog.text
        assert "13, 16" in caplog.text
    assert conversions == [list(range(20))]


def test_redwoods_key_follows_content_and_version(tmp_path, conversions, monkeypatch):
    def conversions_after(members, folder="erg"):
        load_corpus("redwoods", ["dev"], write_files(tmp_path / folder, members))
        return len(conversions)

    sources = dict.fromkeys(redwoods.source_files([20]), b"a")
    assert conversions_after(sources) == 1
    assert conversions_after(sources, "moved") == 1
    assert conversions_after({"tsdb/gold/wsj00/result.gz": b"b"}) == 1
    assert conversions_after({"tsdb/gold/wsj20/result.gz": b"b"}) == 2
    assert conversions_after({"etc/dm.cfg": b"b"}) == 3
    monkeypatch.setattr(redwoods, "VERSION", redwoods.VERSION + 1)
    assert conversions_after({}) == 4


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-9],
        lambda data: b"".join(data.splitlines(keepends=True)[:-1]),
        lambda data: b"\xff" + data,
    ],
)
def test_a_damaged_conversion_is_made_again(tmp_path, cache, conversions, damage):
    first = load_corpus("redwoods", ["dev"], tmp_path)
    (path,) = cache.rglob("*.jsonl")
    path.write_bytes(damage(path.read_bytes()))
    assert load_corpus("redwoods", ["dev"], tmp_path) == first
    assert len(conversions) == 2


def test_a_cache_that_cannot_be_written_loses_nothing(tmp_path, cache, conversions, caplog):
    cache.write_text("not a folder")
    assert len(load_corpus("redwoods", ["dev"], tmp_path)["dev"]) == 5
    assert "cannot keep the conversion" in caplog.text


def test_real_analyses_survive_the_cache(data_dir, tmp_path, monkeypatch):
    erg = tmp_path / "erg"
    for name in redwoods.source_files([20]):
        (erg / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(data_dir / "erg" / name, erg / name)
    with gzip.open(data_dir / "erg/tsdb/gold/wsj20/result.gz") as results:
        rows = b"".join(results.readline() for _ in range(20))
    (erg / "tsdb/gold/wsj20/result.gz").write_bytes(gzip.compress(rows))
    fresh = load_corpus("redwoods", ["dev"], erg)["dev"]
    assert len(fresh) == 20
    assert all(s.xpos and s.heads and s.edges and s.brackets for s in fresh)
    monkeypatch.delattr(redwoods, "convert_sections")
    cached = load_corpus("redwoods", ["dev"], erg)["dev"]
    assert cached == fresh
    assert cached[0].edges[0].label == fresh[0].edges[0].label


def test_every_redwoods_source_has_a_checksum():
    others = [name for names in redwoods.OTHER_SPLITS.values() for name in names]
    assert {*BLOB_IDS} == {"LICENSE", *redwoods.source_files([*range(22), *others])}
