"""Which backend parses, and that the choice changes nothing; ``layers`` and ``precision``."""

import json
import pickle
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import parsegym
from parsegym import InputError, Parser, Sentence
from parsegym.agents.exported.runtime import Builder
from parsegym.data.corpora.sample import sample_corpus
from parsegym.data.numbering import NumberedWords
from parsegym.errors import enough_memory
from parsegym.parsing.backends import Backends
from parsegym.parsing.exported_backend import ExportedBackend
from parsegym.parsing.precision import chosen_precision
from parsegym.parsing.torch_backend import TorchBackend
from parsegym.rewards.rules import BUILT_IN
from parsegym.storage.finding import find_model
from parsegym.storage.folder import load_model
from parsegym.storage.opening import open_model
from tests.agents.models import ACTION_MODES, tiny
from tests.rewards.treebank import ACTIVE, PASSIVE, RELATIVE, SCHEMA

STORED = Path(__file__).parents[1] / "storage"
GOLD = sample_corpus("dev")[:60]
WORDS = [sentence.words for sentence in GOLD]
FIELDS = {"tag": "upos", "syn": "heads", "sem": "edges", "bracket": "brackets"}


@pytest.mark.parametrize(("name", "mode"), [*ACTION_MODES, ("joint", None)])
@pytest.mark.parametrize("layers", [["tag"], ["tag", "syn"], ["sem"], ["bracket"]])
def test_only_the_layers_that_were_asked_for_come_back(name, mode, layers):
    model = tiny(GOLD[:6], name, step_limit=3)[0]
    if name == "joint" and "sem" in layers:
        with pytest.raises(InputError, match="no layer 'sem': it has tag, syn, bracket"):
            Parser(model, layers=layers)
        return
    whole = Parser(model, mode)(WORDS[:6])
    for parse in Parser(model, mode, layers=layers)(WORDS[:6], moves=True, confidence=True):
        assert [k for k, field in FIELDS.items() if getattr(parse, field) is not None] == layers
        assert {move.layer for move in parse.moves} <= {*layers}
        assert bool(parse.confidence.arcs) == ("syn" in layers)
    assert Parser(model, mode)(WORDS[:6]) == whole


def in_both_backends(model, words, monkeypatch, layers=None):
    exported = Parser(model, layers=layers, precision="float32")
    assert isinstance(exported._backends.choose(None), ExportedBackend)
    found = exported(words, moves=True, confidence=True)
    monkeypatch.setattr("parsegym.parsing.backends.can_export", lambda *_: False)
    in_torch = Parser(model, layers=layers, precision="float32")
    assert isinstance(in_torch._backends.choose(None), TorchBackend)
    for parse, wanted in zip(found, in_torch(words, moves=True, confidence=True), strict=True):
        assert (parse, parse.moves) == (wanted, wanted.moves)
        for name, own in parse.confidence._asdict().items():
            assert own == pytest.approx(getattr(wanted.confidence, name), abs=2e-3)


@pytest.mark.parametrize("layers", [None, ["tag"], ["tag", "syn"], ["bracket"]])
@pytest.mark.parametrize("step_limit", [1, 3])
def test_both_backends_give_the_same_parses(layers, step_limit, monkeypatch):
    model = tiny(GOLD[:20], "fast", foresight=["heads", "tree"], step_limit=step_limit)[0]
    for cost in model.network.foresight.parameters():
        cost.data.fill_(0.5)
    in_both_backends(model, WORDS[:20], monkeypatch, layers)


def test_both_backends_weigh_the_learned_rules_alike(monkeypatch):
    gold = [ACTIVE, PASSIVE, RELATIVE]
    model = tiny(gold, "fast", foresight=[*BUILT_IN], step_limit=3, schema=SCHEMA)[0]
    for cost in model.network.foresight.parameters():
        cost.data.fill_(0.5)
    in_both_backends(model, [sentence.words for sentence in gold], monkeypatch)


@pytest.mark.parametrize("name", ["en", "en-ud", "en-dm"])
def test_both_backends_parse_alike_with_a_shipped_model(name, monkeypatch):
    text = (Path(__file__).parents[2] / "parsegym/training/general.txt").read_text("utf-8")
    words = [line.split() for line in text.splitlines()[::5] if line.strip()]
    in_both_backends(open_model(find_model(name), "cpu"), words, monkeypatch)


def test_parsing_imports_no_torch_and_no_environment():
    code = (
        "import sys; from parsegym.cli import main; main(['parse','--confidence','--device=cpu']);"
        "print(*{'torch', 'pettingzoo', 'numba', 'onnx'} & {*sys.modules}, file=sys.stderr)"
    )
    done = subprocess.run([sys.executable, "-c", code], input=b"Dogs bark.", capture_output=True)
    assert (done.stdout.count(b"ArcProb"), done.stderr.strip()) == (3, b"")


def test_a_parser_turns_to_torch_for_what_is_rare_and_leaves_the_seed_alone():
    parser, seed = parsegym.load("en-dm", "cpu"), torch.get_rng_state()
    [kept] = parser([Sentence(("Dogs", "bark"), xpos=("NNS", "VBP"))], keep=True)
    assert kept.heads == (2, 0)
    assert torch.equal(seed, torch.get_rng_state())


def test_the_graph_is_the_same_without_the_other_layers(trained):
    whole, graphs = (parsegym.load(trained / "pretrain", layers=x)(WORDS) for x in (None, ["sem"]))
    bare = dict.fromkeys(["upos", "xpos", "lemmas", "heads", "deprels", "brackets"])
    assert graphs == [replace(parse, **bare) for parse in whole]


def test_a_released_model_loses_precision_only_when_asked():
    old = Path(__file__).parents[1] / "storage/format-2/sequential"
    released, new = (load_model(find_model(x), torch.device("cpu")) for x in (old, "en-dm"))
    assert [chosen_precision(new, x) for x in ("auto", "float32")] == ["int8", "float32"]
    new.allows_low_precision = released.allows_low_precision
    assert [chosen_precision(new, x) for x in ("auto", "int8")] == ["auto", "int8"]
    with pytest.raises(InputError, match="precision must be one of"):
        Parser(new, precision="int4")


@pytest.mark.parametrize("precision", ["bfloat16", "int8"])
@pytest.mark.parametrize("layers", [None, ["tag", "syn"]])
def test_fewer_bits_change_few_arcs(precision, layers):
    exact, rounded = (
        parsegym.load("en-dm", "cpu", layers=layers, precision=x)(WORDS)
        for x in ("float32", precision)
    )
    scores = parsegym.score(exact, rounded)
    assert min(scores.get(key, 100) for key in ("las", "sem_lf", "bracket_f", "lemma_acc")) > 97


@pytest.mark.parametrize("name", ["paper", "joint"])
def test_other_networks_refuse_int8(name):
    model = tiny(GOLD[:6], name)[0]
    with pytest.raises(InputError, match="int8 needs a CPU, and a policy of the preset fast"):
        Parser(model, precision="int8")


def test_in_int8_a_revision_that_moves_no_head_is_the_last():
    backend = Backends(open_model(find_model("en-dm"), "cpu"), None, "int8").choose(None)
    seen = set()
    for reading in backend.read(NumberedWords(GOLD)):
        _, (rows, before, after, _), *later = reading.decode(None).steps
        moved = (before.heads != after.heads).any(1)
        revised_again = [rows[moved].tolist()] if moved.any() else []
        assert [step.rows.tolist() for step in later] == revised_again
        seen |= {*zip(moved, np.any(before.graph != after.graph, (1, 2)), strict=True)}
    assert (False, True) in seen


def test_a_parser_in_int8_can_be_sent_to_another_process():
    parser = parsegym.load("en-dm", "cpu", precision="int8")
    parses = parser(WORDS)
    assert pickle.loads(pickle.dumps(parser))(WORDS) == parses


@pytest.mark.parametrize("folder", sorted(STORED.glob("format-[34]/*/")), ids=lambda x: x.name)
def test_each_stored_model_opens_in_torch_too(folder):
    [parse] = parsegym.load(folder, "cpu", precision="bfloat16")([["Dogs", "bark"]])
    assert parse.words


@pytest.mark.parametrize(
    "edit",
    [
        lambda x: x["foresight"].pop(),
        lambda x: x["schema"].update(span_labels=[]),
        lambda x: x["schema"].update(columns={}),
        lambda x: x["sizes"].update(state=128.0),
        lambda x: x["sizes"].update(depth=1),
        lambda x: x.update(reads_locks=not x["reads_locks"]),
    ],
)
def test_a_description_that_leaves_out_weights_is_refused(edit, tmp_path):
    folder = shutil.copytree(find_model("en-dm"), tmp_path / "copy")
    edit(description := json.loads((folder / "model.json").read_bytes()))
    (folder / "model.json").write_text(json.dumps(description))
    with pytest.raises(InputError, match="is damaged"):
        parsegym.load(folder, "cpu")


def test_the_runtime_says_that_it_is_out_of_memory(capfd):
    op = Builder()
    graph = op.finish(op("Expand", op.input(), [2**50]))
    with pytest.raises(InputError, match="out of memory"), enough_memory("free some"):
        graph(np.ones(1, np.float32))
    assert not capfd.readouterr().err
