"""Lemmas, features, the other tag column and frames, from training to the output."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

import parsegym
from parsegym import InputError, Sentence
from parsegym.data.corpora.sample import sample_corpus
from tests.cli.test_models import run

TINY = {"hidden_size": 32, "batch_tokens": 100, "evaluations": 1}
RELEASED = Path(__file__).parents[1] / "storage/format-2/sequential"


def with_features(sentence):
    number = {"NN": "Number=Sing", "NNS": "Number=Plur"}
    return replace(sentence, feats=tuple(number.get(tag, "_") for tag in sentence.xpos))


@pytest.fixture(scope="module")
def corpus(tmp_path_factory, small_files):
    folder = tmp_path_factory.mktemp("columns")
    for split, path in small_files.items():
        parsegym.write_corpus(map(with_features, parsegym.read_corpus(path)), folder / split)
    files = {split: folder / split for split in small_files}
    return files, folder, parsegym.train(**files, **TINY, out=folder, epochs=6)


def test_they_are_learned_and_agree_with_the_tags(corpus):
    files, folder, metrics = corpus
    assert min(metrics["dev"][key] for key in ("lemma_acc", "feats_acc", "xpos_acc")) > 88
    seen = {
        triple
        for s in parsegym.read_corpus(files["train"])
        for triple in zip(s.upos, s.xpos, strict=True)
    }
    parses = parsegym.load(folder / "pretrain")([["The", "zorbs", "glimmed", "."], ["q"] * 9])
    assert parses[0].lemmas[:2] == ("the", "zorb")
    assert parses[0].feats[:2] == ("_", "Number=Plur")
    assert {pair for s in parses for pair in zip(s.upos, s.xpos, strict=True)} <= seen


def test_fine_tuning_adds_values_and_rl_keeps_them(corpus, tmp_path):
    _, folder, _ = corpus
    new = Sentence(("geese", "fly"), ("NOUN", "VERB"), lemmas=("goose", "fly"), feats=("N=2", "_"))
    parsegym.write_corpus([new] * 50, tmp_path / "new")
    sources = {"train": tmp_path / "new", "dev": tmp_path / "new"}
    parsegym.train(
        **sources,
        init_from=folder / "pretrain",
        out=tmp_path,
        epochs=3,
        batch_tokens=10,
        learning_rate=0.01,
    )
    parsegym.train(phase="rl", out=tmp_path, epochs=0.2, evaluations=1)
    [parse] = parsegym.load(tmp_path / "rl")([new.words])
    assert (parse.lemmas, parse.feats) == (new.lemmas, new.feats)
    with pytest.raises(InputError, match="built with --columns, which cannot change"):
        parsegym.train(phase="rl", out=tmp_path, overwrite=True, columns=False)


def test_a_model_without_them_passes_the_inputs_on_and_is_not_scored(
    corpus, tmp_path, capfd, caplog
):
    files, *_ = corpus
    parsegym.train(**files, **TINY, out=tmp_path, epochs=0.2, columns=False)
    gold = [with_features(sentence) for sentence in sample_corpus("dev")[:5]]
    for model in (tmp_path / "pretrain", RELEASED):
        caplog.clear()
        parser = parsegym.load(model)
        for parse, given in zip(parser(gold) + parser(gold), gold * 2, strict=True):
            assert (parse.lemmas, parse.feats) == (given.lemmas, given.feats)
            assert {"lemmas", "features", "xpos"} <= {*parse.copied}
        assert caplog.text.count("copied from the input") == 1
        scores = json.loads(run(capfd, "evaluate", model, files["dev"], "--json"))
        assert "las" in scores and not {"lemma_acc", "feats_acc", "xpos_acc"} & {*scores}


def test_frames_are_fitted(data_dir, tmp_path):
    gold = sorted(parsegym.read_corpus(data_dir / "sdp/trial.dm.sdp"), key=len)[10:22]
    parsegym.write_corpus(gold, path := tmp_path / "gold.sdp")
    parsegym.train(train=path, dev=path, out=tmp_path, **TINY, epochs=60, dropout=0)
    parses = parsegym.load(tmp_path / "pretrain")(sentence.words for sentence in gold)
    parsegym.write_corpus(parses, tmp_path / "system.sdp")
    assert [s.frames for s in parsegym.read_corpus(tmp_path / "system.sdp")] == [
        s.frames for s in gold
    ]
    assert {"sem_pf", "sem_ff", "sem_sf"} < {*parsegym.score(path, tmp_path / "system.sdp")}
