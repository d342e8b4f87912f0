"""Runs that teach a trained model a little: their defaults, the anchor, and how they end."""

import json
import logging
import shutil
import signal
from dataclasses import replace

import pytest
import torch
from torch.distributions import Bernoulli, Categorical, kl_divergence

import parsegym
from parsegym.agents.scores import PairScores, Scores
from parsegym.cli import main
from parsegym.data.corpora.sample import sample_corpus
from parsegym.parsing.review import with_only
from parsegym.storage.finding import SHIPPED
from parsegym.storage.folder import load_model
from parsegym.training import corpora
from parsegym.training.anchor import Anchor, divergence
from parsegym.training.general_text import general_text
from tests.training.test_config import TEXT, config_of, resolved
from tests.training.test_resume import outcome, signal_at

SHORT = [s for s in sample_corpus("test") if len(s) <= 10]


def relabelled(sentence):
    """Its first word alone, with a label that no model has."""
    return with_only(replace(sentence, deprels=("first", *sentence.deprels[1:])), {0}, "upos")


@pytest.fixture
def corrections(tmp_path):
    parsegym.write_corpus(map(relabelled, SHORT[:12]), tmp_path / "corrections.conllu")
    return tmp_path / "corrections.conllu"


@pytest.fixture
def tune(trained, corrections, tmp_path):
    def tune(name="run", **options):
        start = {"init_from": trained / "pretrain", "train": corrections, "epochs": 3}
        return parsegym.train(out=tmp_path / name, **start | options)

    return tune


def test_the_divergence_is_that_of_torchs_distributions():
    def scores():
        labels = torch.randn(1, 2, 3, 4)
        syn, sem = (PairScores(3 * torch.randn(1, 2, 3), lambda *at: labels[at]) for _ in "ab")
        return Scores(torch.randn(1, 2, 7), syn, sem, torch.zeros(1, 2)), labels[0]

    def kl(kind, old, new):
        return kl_divergence(kind(logits=old), kind(logits=new)).sum()

    (old, old_labels), (new, new_labels) = scores(), scores()
    wanted = 0.5 * kl(Categorical, old.simple[..., 2:], new.simple[..., 2:])
    for word, heads in enumerate(([0, 2], [0, 1])):
        wanted += kl(Categorical, *(x.syn.heads[0, word, heads] for x in (old, new)))
        wanted += kl(Bernoulli, *(x.sem.heads[0, word, heads] for x in (old, new)))
        chosen = [max(heads, key=old.syn.heads[0, word].__getitem__)]
        chosen += [head for head in heads if old.sem.heads[0, word, head] > 0]
        wanted += kl(Categorical, old_labels[word, chosen], new_labels[word, chosen])
    assert divergence(old, new, torch.tensor([2])) == pytest.approx(wanted.item(), rel=1e-4)


@pytest.mark.parametrize("name", ["dagger", "cloning", "joint", "encoder"])
def test_the_anchor_is_slack_at_the_start_and_pulls_any_network_back(request, name):
    model = load_model(request.path.parents[1] / "storage/format-3" / name, torch.device("cpu"))
    anchor = Anchor(model, weight=1.0, words=100)
    assert anchor.loss().value.item() == pytest.approx(0, abs=1e-4)
    for weight in model.network.parameters():
        weight.data += 0.02 * torch.randn_like(weight)
    anchor.loss().value.backward()
    pairs = zip(model.network.parameters(), anchor.start.parameters(), strict=True)
    assert sum((new.grad * (new - old)).sum() for new, old in pairs if new.grad is not None) > 0


def test_the_text_that_measures_change_is_not_rehearsed(trained):
    text = general_text(load_model(trained / "pretrain", torch.device("cpu")))
    assert len(text.held_out) > 50
    assert not {s.words for s in text.held_out} & {s.words for s in text.rehearsed}


def test_corrections_are_learned_whole_and_staying_close_forgets_less(tune, small_files, tmp_path):
    found = tune("close", epochs=None)["comparison"]
    assert (found["before"]["las"], found["after"]["las"]) == (0, 100)
    tune("free", epochs=None, stay_close=0)
    close, free = (parsegym.load(tmp_path / name / "pretrain") for name in ("close", "free"))
    assert [s.deprels[0] for s in close(SHORT[:12])] == ["first"] * 12
    dev = parsegym.read_corpus(small_files["dev"])
    assert parsegym.score(dev, close(dev))["las"] > parsegym.score(dev, free(dev))["las"] + 20


def test_the_defaults_of_fine_tuning_go_by_annotated_words(trained, corrections, monkeypatch):
    flags = {"init_from": trained / "pretrain", "train": corrections}
    monkeypatch.setattr(corpora, "_LITTLE_DATA", 13)
    little = resolved(**flags)
    assert (len(little.corpora.train), little.corpora.dev) == (12, [])
    assert (little.config.learning.stay_close, little.config.learning.learning_rate) == (1, 32e-4)
    assert len(resolved(**flags, hold_out=True).corpora.dev) == 1
    monkeypatch.setattr(corpora, "_LITTLE_DATA", 10)
    much = resolved(**flags)
    assert (len(much.corpora.train), len(much.corpora.dev)) == (11, 1)
    assert (much.config.learning.stay_close, much.config.learning.learning_rate) == (0, 8e-3)


@pytest.mark.parametrize("phase", ["pretrain", "rl"])
def test_going_on_with_a_models_own_corpus_is_no_fine_tuning(trained, tmp_path, phase):
    config = config_of(phase=phase, init_from=trained / "pretrain", out=tmp_path)
    assert (config["stay_close"], config["hold_out"], config["evaluations"]) == (0, True, 10)


@pytest.mark.parametrize("model", SHIPPED[:2])
def test_a_shipped_model_needs_none_of_its_corpus(model, corrections, monkeypatch):
    monkeypatch.setattr(corpora, "load_corpus", lambda *_: pytest.fail("a corpus was loaded"))
    for flags in ({"train": corrections}, {"phase": "rl", "adapt": TEXT}):
        config = config_of(init_from=model, **flags)
        assert config["stay_close"] == 1 and not config.get("rehearsal")


def test_a_corpus_that_the_user_has_is_rehearsed(trained, small_files, tmp_path):
    own = resolved(phase="rl", init_from=trained / "pretrain", adapt=TEXT, out=tmp_path)
    assert len(own.corpora.train) == 240 and own.config.learning.rehearsal
    named = resolved(phase="rl", init_from="en-ud", adapt=TEXT, train=small_files["dev"])
    assert len(named.corpora.train) == 60 and named.config.learning.rehearsal


def test_confidence_is_not_calibrated_on_what_was_learned(tune, trained, tmp_path):
    tune()
    old, new = (
        json.loads((x / "pretrain/model.json").read_text()) for x in (trained, tmp_path / "run")
    )
    assert new["calibration"] == old["calibration"] != {}


def test_a_run_resumes_to_the_same_weights_without_its_starting_model(
    tune, trained, tmp_path, monkeypatch, caplog
):
    start = shutil.copytree(trained / "pretrain", tmp_path / "start")
    tune("alone")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        signal_at(patch, 1, signal.SIGINT)
        tune(init_from=start)
    shutil.rmtree(start)
    parsegym.train(out=tmp_path / "run", resume=True)
    assert outcome(tmp_path / "run/pretrain") == outcome(tmp_path / "alone/pretrain")
    assert "no before and after" in caplog.text


def test_a_run_that_gets_worse_keeps_the_starting_model_and_says_so(trained, tmp_path, caplog):
    parsegym.write_corpus(SHORT[:12], tmp_path / "own.conllu")
    flags = {"train": tmp_path / "own.conllu", "learning_rate": 0.5, "epochs": 2}
    with caplog.at_level(logging.INFO):
        metrics = parsegym.train(init_from=trained / "pretrain", out=tmp_path, **flags)
    assert "The starting model was kept" in caplog.text and "your own sentences" in caplog.text
    assert metrics["comparison"]["changed"]["own"] == 0
    assert metrics["history"][-1]["dev"]["las"] < metrics["dev"]["las"]


def test_the_console_ends_with_before_and_after(
    trained, corrections, small_files, tmp_path, capsys
):
    flags = f"--train {corrections} --dev {small_files['dev']} --select last --evaluations 1"
    flags += f" --init-from {trained / 'pretrain'} --out {tmp_path} --epochs 5"
    assert main(["train", *flags.split()]) == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    parsers = [parsegym.load(out / "pretrain") for out in (trained, tmp_path)]
    for place, path in (("what you trained on", corrections), ("dev", small_files["dev"])):
        gold = parsegym.read_corpus(path)
        before, after = (parsegym.score(gold, x(s.words for s in gold))["las"] for x in parsers)
        assert f"LAS on {place} {before:.2f} {after:.2f}" in lines
    before, after = (
        [
            (*cells, {edge for edge in s.edges if edge.dependent == word})
            for s in parser(x.words for x in SHORT[:12])
            for word, cells in enumerate(zip(s.upos, s.arcs(), strict=True), 1)
        ]
        for parser in parsers
    )
    changed = 100 * sum(a != b for a, b in zip(before, after, strict=True)) / len(before)
    assert (
        lines[-1]
        == f"Words that are now parsed differently: {changed:.1f}% in what you trained on."
    )
