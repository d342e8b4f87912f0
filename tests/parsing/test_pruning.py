"""``layers`` and ``precision``."""

import pickle
from dataclasses import replace
from pathlib import Path

import pytest
import torch

import parsegym
from parsegym import InputError, Parser
from parsegym.agents.modules.bfloat16 import to_bfloat16
from parsegym.agents.modules.layers import BiLSTM
from parsegym.agents.play import play
from parsegym.data.corpora.sample import sample_corpus
from parsegym.data.corpus import Corpus
from parsegym.parsing.batches import encode_batches
from parsegym.parsing.pruning import pruned
from parsegym.storage.finding import find_model
from parsegym.storage.folder import load_model
from tests.agents.models import ACTION_MODES, encode, state_of, tiny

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


def test_no_score_of_the_tree_changes_and_none_of_the_graph_is_made():
    model, corpus = tiny(GOLD[:5], "fast")
    found = []
    for own in (model, pruned(model, ["tag", "syn"], "float32")):
        batch, encoding = encode(own, corpus, range(5))
        found.append(own.network(encoding.memory, state_of(own, batch, batch.gold)))
    torch.testing.assert_close(found[0].syn.heads, found[1].syn.heads)
    assert found[1].sem is None and encoding.spans is None


def test_the_graph_is_the_same_without_the_other_layers(trained):
    whole, graphs = (parsegym.load(trained / "pretrain", layers=x)(WORDS) for x in (None, ["sem"]))
    bare = dict.fromkeys(["upos", "xpos", "lemmas", "heads", "deprels", "brackets"])
    assert graphs == [replace(parse, **bare) for parse in whole]


@torch.no_grad()
def test_bfloat16_rounds_but_changes_no_weight():
    torch.manual_seed(0)
    net = torch.nn.ModuleList([BiLSTM(64, 64, 1), torch.nn.Linear(128, 128)])
    x, lengths, weights = torch.randn(3, 9, 64), torch.tensor([8, 3, 5]), [*net.parameters()]
    exact = net[1](net[0](x, lengths))
    to_bfloat16(net)
    assert 1e-5 < (net[1](net[0](x, lengths)) - exact).abs().max() < 0.02
    assert {weight.dtype for weight in weights} == {torch.float32}


def test_a_released_model_loses_precision_only_when_asked():
    old = Path(__file__).parents[1] / "storage/format-2/sequential"
    released, new = (load_model(find_model(x), torch.device("cpu")) for x in (old, "en-dm"))
    assert pruned(released, None, "auto") is released is not pruned(released, None, "bfloat16")
    assert pruned(new, None, "float32") is new is not pruned(new, None, "auto")
    new.allows_low_precision = released.allows_low_precision
    assert pruned(new, None, "auto") is new
    with pytest.raises(InputError, match="precision must be one of"):
        Parser(new, precision="int4")


@pytest.mark.parametrize(
    ("precision", "has_bfloat16"), [("bfloat16", True), ("int8", True), ("int8", False)]
)
@pytest.mark.parametrize("layers", [None, ["tag", "syn"]])
def test_fewer_bits_change_few_arcs(precision, has_bfloat16, layers, monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: has_bfloat16)
    exact, rounded = (
        parsegym.load("en-dm", "cpu", layers=layers, precision=x)(WORDS)
        for x in ("float32", precision)
    )
    scores = parsegym.score(exact, rounded)
    assert min(scores.get(key, 100) for key in ("las", "sem_lf", "bracket_f", "lemma_acc")) > 97


@pytest.mark.parametrize(("name", "has_instructions"), [("paper", True), ("joint", False)])
def test_other_networks_take_bfloat16_where_the_cpu_has_it(name, has_instructions, monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: has_instructions)
    model = tiny(GOLD[:6], name)[0]
    assert (pruned(model, None, "auto") is not model) == has_instructions
    with pytest.raises(InputError, match="int8 needs a CPU, and a policy of the preset fast"):
        Parser(model, precision="int8")


def test_in_int8_a_revision_that_moves_no_head_is_the_last():
    model = pruned(load_model(find_model("en-dm"), torch.device("cpu")), None, "int8")
    corpus, seen = Corpus(GOLD, model.schema), set()
    for _, encoding in encode_batches(model, corpus):
        _, revision, *later = play(model.policy, encoding, model.space())
        before, after = revision.before.parse, revision.after.parse
        moved = (before.heads != after.heads).any(1)
        revised_again = [revision.rows[moved].tolist()] if moved.any() else []
        assert [step.rows.tolist() for step in later] == revised_again
        seen |= {
            *zip(moved.tolist(), (before.graph != after.graph).any((1, 2)).tolist(), strict=True)
        }
    assert (False, True) in seen


def test_a_parser_in_int8_can_be_sent_to_another_process():
    parser = parsegym.load("en-dm", "cpu", precision="int8")
    parses = parser(WORDS)
    assert pickle.loads(pickle.dumps(parser))(WORDS) == parses
