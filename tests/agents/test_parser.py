import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from udtools import udeval

import parsegym
from parsegym import InputError, Parser, Sentence
from parsegym.data.sample import sample_corpus
from parsegym.training.checkpoint import read_header
from tests.agents.models import tiny
from tests.agents.test_repair import has_cycle, naive_is_tree


@pytest.fixture(scope="module")
def parser(trained):
    return parsegym.load(trained / "pretrain")


def test_a_sentence_parses_alike_alone_and_in_a_padded_batch(parser):
    words = [sentence.words for sentence in sample_corpus("test")[:40]]
    together = parser(words)
    assert [sentence.words for sentence in together] == words
    assert together == [parser([sentence])[0] for sentence in words]
    assert len({sentence.heads for sentence in together}) > 20


def test_gold_in_the_input_is_neither_used_nor_passed_on(parser):
    gold = sample_corpus("test")[:20]
    for given, bare in zip(parser(gold), parser(s.words for s in gold), strict=True):
        assert replace(given, id=None, lemmas=None) == bare


@pytest.mark.parametrize("preset", ["revising", "fast", "paper"])
def test_even_an_untrained_model_gives_well_formed_parses(preset):
    sentences = sample_corpus("dev")[:30]
    for parsed in Parser(tiny(sentences, preset)[0])([*sentences, ["One"]]):
        assert naive_is_tree(parsed.heads)
        assert [label == "root" for label in parsed.deprels] == [h == 0 for h in parsed.heads]
        assert "_" not in parsed.upos
        parents = {w: [e.head for e in parsed.edges if e.dependent == w] for w in range(1, 30)}
        assert not has_cycle(parents)


def test_udtools_accepts_and_agrees_on_parses_of_ewt(parser, data_dir, tmp_path):
    gold = parsegym.read_corpus(data_dir / "ewt/en_ewt-ud-dev.conllu.gz")[:500]
    parsegym.write_corpus(gold, tmp_path / "gold.conllu")
    parsegym.write_corpus(parser(gold), tmp_path / "system.conllu")
    files = [udeval.load_conllu_file(str(tmp_path / f"{n}.conllu")) for n in ("gold", "system")]
    theirs = udeval.evaluate(*files)
    ours = parsegym.score(gold, parsegym.read_corpus(tmp_path / "system.conllu"))
    for our_name, their_name in {"tag_acc": "UPOS", "uas": "UAS", "las": "LAS"}.items():
        assert 0 < ours[our_name] == pytest.approx(100 * theirs[their_name].f1)


def test_no_sentences_give_no_parses(parser):
    assert parser([]) == []


@pytest.mark.parametrize("bad", [["Dogs", "bark"], [[]], [["a", ""]], [["a\tb"]], [Sentence(())]])
def test_anything_but_text_or_lists_of_words_is_refused(parser, bad):
    with pytest.raises(InputError, match="words"):
        parser(bad)


def edited(**changes):
    return lambda data: json.dumps(json.loads(data) | changes).encode()


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("model.json", edited(format=3), "has format 3.*upgrade"),
        ("model.json", edited(schema={}), "model.json: is damaged"),
        ("model.json", edited(sizes={"preset": "paper"}), "not this model's weights"),
        ("model.json", lambda data: data[:100], "model.json:1: is damaged"),
        ("model.safetensors", lambda data: data[:-9], "model.safetensors: is damaged"),
    ],
)
def test_a_damaged_or_newer_folder_is_named(trained, tmp_path, name, damage, message):
    folder = shutil.copytree(trained / "pretrain", tmp_path / "model")
    (folder / name).write_bytes(damage((folder / name).read_bytes()))
    with pytest.raises(InputError, match=message):
        parsegym.load(folder)


def test_the_folder_above_a_model_gets_a_hint(trained):
    with pytest.raises(InputError, match=r"try .*pretrain"):
        parsegym.load(trained)


# Tiny models of the sample corpus. They stand for users' folders: never regenerate them.
STORED = Path(__file__).parent
INTERRUPTED = ["format-1/interrupted", "format-2/interrupted"]


@pytest.mark.parametrize(
    "name", [*(f"format-1/{kind}" for kind in ("fast", "paper", "joint", "encoder")), *INTERRUPTED]
)
def test_a_stored_folder_still_parses_as_it_did(name):
    expected = parsegym.read_corpus(STORED.glob(f"{name}/expected.*"))
    parser = parsegym.load(STORED / name, "cpu")
    assert parser(sentence.words for sentence in expected) == expected != []
    assert parser("Dogs bark.")[0].words == ("Dogs", "bark", ".")


@pytest.mark.parametrize("name", INTERRUPTED)
def test_a_stored_interrupted_run_still_resumes(tmp_path, name):
    shutil.copytree(STORED / name, tmp_path / "rl")
    *before, last = parsegym.train(phase="rl", out=tmp_path, resume=True)["history"]
    assert [point["epoch"] for point in (*before, last)] == pytest.approx([0, 0.5, 1], abs=0.15)
    assert last["dev"]["las"] == pytest.approx(before[-1]["dev"]["las"], abs=5)
    loss = read_header(tmp_path / "rl")["options"]["reward_loss"]
    assert loss == ("sampled" if "format-1" in name else "expected")
