import json
import logging
from dataclasses import replace

import pytest

import parsegym
from parsegym.data.corpora.sample import sample_corpus
from parsegym.data.sentence import Edge, Sentence
from parsegym.errors import InputError
from parsegym.training import teacher as teacher_module
from parsegym.training.choices import Choices
from parsegym.training.mixing import repeats
from parsegym.training.resolve import resolve
from parsegym.training.teacher import Teacher

TINY = {"hidden_size": 16, "epochs": 0.2, "evaluations": 1, "batch_tokens": 200}


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PARSEGYM_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def parsed(monkeypatch):
    """Each sentence that the teacher is asked about."""
    asked, parse = [], Teacher._parse
    monkeypatch.setattr(Teacher, "_parse", lambda x, words: asked.extend(words) or parse(x, words))
    return asked


@pytest.fixture
def lines():
    return [f"The zorgle saw {number} blickets ." for number in range(25)]


@pytest.fixture
def flags(trained, lines, tmp_path):
    (tmp_path / "text.txt").write_text("\n".join(lines))
    return {
        "teacher": trained / "pretrain",
        "text": tmp_path / "text.txt",
        "input_format": "tokens",
    }


def corpora_of(flags, tmp_path):
    return resolve(Choices(flags), tmp_path / "unused").corpora


def written(sentences, path):
    parsegym.write_corpus(sentences, path)
    return path


def test_an_epoch_has_the_teachers_parses_once_and_its_gold_twice(flags, lines, tmp_path):
    corpora = corpora_of(flags, tmp_path)
    expected = parsegym.load(flags["teacher"])([line.split() for line in lines])
    expected = [replace(parse, comments=()) for parse in expected]
    assert len(corpora.train) == 240
    assert corpora.played() == [*corpora.train, *expected, *corpora.train]


def test_the_student_knows_the_words_of_both_and_rl_goes_on_with_them(flags, tmp_path, parsed):
    parsegym.train(**flags, **TINY, out=tmp_path / "run")
    stored = json.loads((tmp_path / "run/pretrain/model.json").read_text())
    assert {"zorgle", "the", "with"} <= {*stored["lexicon"]["words"]}
    assert stored["config"]["text"] == ["<withheld>"]
    rl = corpora_of({"phase": "rl", "out": tmp_path / "run"}, tmp_path)
    assert len(rl.played()) == 2 * 240 + 25
    assert len(parsed) == 25


def test_another_corpus_is_not_mixed_with_the_starting_models_text(flags, small_files, tmp_path):
    parsegym.train(**flags, **TINY, out=tmp_path / "run")
    further = {"init_from": tmp_path / "run/pretrain", **small_files}
    assert len(corpora_of(further, tmp_path).played()) == 240


def test_parsing_goes_on_where_it_stopped(flags, lines, tmp_path, cache, parsed, monkeypatch):
    monkeypatch.setattr(teacher_module, "_PART", 10)
    whole = corpora_of(flags, tmp_path).played()
    for name in ("1.jsonl", "2.jsonl"):
        next(cache.glob(f"teachers/*/{name}")).unlink()
    parsed.clear()
    assert corpora_of(flags, tmp_path).played() == whole
    assert [*map(" ".join, parsed)] == lines[10:]


def test_changed_text_is_parsed_again(flags, tmp_path):
    corpora_of(flags, tmp_path)
    flags["text"].write_text("A blicket slept .")
    assert corpora_of(flags, tmp_path).mixed[-1].words == ("A", "blicket", "slept", ".")


def test_a_damaged_part_is_named(flags, tmp_path, cache):
    corpora_of(flags, tmp_path)
    part = next(cache.glob("teachers/*/0.jsonl"))
    part.write_text(part.read_text()[:-200])
    with pytest.raises(InputError, match=r"0\.jsonl: is damaged"):
        corpora_of(flags, tmp_path)


def test_the_teacher_adds_only_the_layers_that_a_sentence_lacks(trained, small_files, tmp_path):
    gold = parsegym.read_corpus(small_files["train"])
    partly = [replace(x, edges=None) for x in gold[:9]] + [Sentence(gold[9].words, edges=())]
    files = {"train": written(partly, tmp_path / "partly.jsonl"), "dev": small_files["dev"]}
    mixed = corpora_of(files | {"teacher": trained / "pretrain"}, tmp_path).played()
    parses = parsegym.load(trained / "pretrain")([x.words for x in partly])
    assert [x.heads for x in mixed] == [x.heads for x in (*gold[:9], parses[9])]
    assert [x.edges for x in mixed] == [*(x.edges for x in parses[:9]), ()]
    assert [x.brackets for x in mixed] == [x.brackets for x in parses]


def test_a_layer_that_gold_labels_otherwise_is_not_learned(flags, small_files, tmp_path):
    def relabelled(sentence):
        edges = (Edge(h, d, f"other-{x}" if h else x) for h, d, x in sentence.edges)
        return replace(sentence, edges=tuple(edges))

    gold = [*map(relabelled, parsegym.read_corpus(small_files["train"]))]
    files = {"train": written(gold, tmp_path / "other.jsonl"), "dev": small_files["dev"]}
    text = corpora_of(flags | files, tmp_path).mixed[240:]
    assert len(text) == 25
    assert all(sentence.heads and sentence.edges is None for sentence in text)


def test_dev_sentences_in_the_text_are_not_learned(flags, small_files, tmp_path):
    corpora = corpora_of(
        flags | {"input_format": None, "text": (flags["text"], small_files["dev"])}, tmp_path
    )
    assert not {x.words for x in corpora.mixed[240:]} & {x.words for x in corpora.dev}
    assert corpora.mixed[240:]


def test_a_published_teacher_teaches_alone(flags, tmp_path, caplog):
    with caplog.at_level(logging.WARNING):
        corpora = corpora_of(flags | {"teacher": "en-ud"}, tmp_path)
    assert (len(corpora.played()), len(corpora.dev)) == (22, 3)
    assert not {x.words for x in corpora.played()} & {x.words for x in sample_corpus("train")}
    assert "agrees with its teacher" in caplog.text


def test_a_run_resumes_without_the_cache(flags, tmp_path, monkeypatch):
    first = parsegym.train(**flags, **TINY, out=tmp_path / "run")
    monkeypatch.setenv("PARSEGYM_CACHE", str(tmp_path / "elsewhere"))
    assert (
        parsegym.train(out=tmp_path / "run", resume=True, epochs=0.4)["history"][-1]["epoch"]
        > first["epoch"]
    )
    flags["text"].write_text("A blicket slept .")
    with pytest.raises(InputError, match="corpus has changed"):
        parsegym.train(out=tmp_path / "run", resume=True, epochs=0.6)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"teacher": None}, "--text: it needs --teacher"),
        ({"text": None, "input_format": None}, "--teacher needs --text"),
        ({"text": "missing.txt"}, "missing.txt"),
        ({"teacher": "no-such-model"}, "no-such-model"),
    ],
)
def test_mistakes_are_named(flags, tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        corpora_of(flags | change, tmp_path)


def test_empty_text_is_refused(flags, tmp_path):
    flags["text"].write_text("\n")
    with pytest.raises(InputError, match="no sentence in this file"):
        corpora_of(flags, tmp_path)


def test_a_scarce_layer_is_repeated_up_to_its_share():
    tree = Sentence(("a", "b"), heads=(0, 1), deprels=("root", "dep"))
    graph = Sentence(("c", "d"), edges=())
    gold = [tree, *[graph] * 9]
    # Of 20 words, the share asks for 8 with a tree, which is four times the one sentence.
    assert repeats(gold, gold, 0.4, least=1) == [tree] * 3
    assert repeats(gold, gold, 0.0, least=1) == []
    assert repeats([*gold, *[graph] * 990], gold, 0.2, least=2).count(tree) == 9
