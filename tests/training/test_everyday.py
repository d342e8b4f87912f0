"""Small corpora, fine-tuning, option files and mixed precision."""

from dataclasses import replace

import pytest
import torch

import parsegym
from parsegym import Edge, InputError
from parsegym.cli import main
from parsegym.data.corpora.sample import sample_corpus
from parsegym.data.corpus import Corpus
from parsegym.data.sentence import Bracket
from parsegym.storage.folder import load_model
from parsegym.training.run import starting_model
from tests.agents.models import encode, state_of
from tests.envs.cases import CHASE
from tests.training.test_config import resolved
from tests.training.test_runs import QUICK

NEW = replace(
    CHASE,
    words=("Wugs", "blick", "daxes"),
    upos=("WUG", "VERB", "WUG"),
    deprels=("doer", "root", "obj"),
    edges=(Edge(2, 1, "AGENT"), Edge(0, 2, "root")),
    brackets=(Bracket(0, 3, "CLAUSE"),),
)


@pytest.mark.parametrize("phase", ["pretrain", "joint"])
def test_three_sentences_train_on_default_options(tmp_path, phase):
    parsegym.write_corpus(sample_corpus("dev")[:3], tmp_path / "three")
    assert (
        main(
            ["train", "--phase", phase, "--train", str(tmp_path / "three"), "--out", str(tmp_path)]
        )
        == 0
    )
    assert parsegym.load(tmp_path / phase)("Dogs bark.")[0].heads


def test_fine_tuning_learns_new_labels(trained, tmp_path):
    parsegym.write_corpus([NEW] * 5, tmp_path / "new.json")
    budget = {"epochs": 40, "evaluations": 1, "dropout": 0, "learning_rate": 8e-3, "stay_close": 0}
    parsegym.train(
        init_from=trained / "pretrain", train=tmp_path / "new.json", out=tmp_path, **budget
    )
    (parse,) = parsegym.load(tmp_path / "pretrain")([NEW.words])
    assert replace(parse, lemmas=NEW.lemmas, comments=()) == NEW


def test_graphs_of_tops_alone_are_learned(tmp_path):
    tops = tuple(edge for edge in CHASE.edges if not edge.head)
    parsegym.write_corpus([replace(CHASE, edges=tops)] * 8, tmp_path / "a.json")
    given = {"train": tmp_path / "a.json", "out": tmp_path, "layers": ["sem"], "hidden_size": 8}
    metrics = parsegym.train(**given, epochs=80, evaluations=1)
    assert metrics["dev"]["sem_lf"] == metrics["played"]["sem_lf"] == 100


def test_fine_tuning_keeps_the_tokeniser_and_names_the_layers_that_it_ignores(tmp_path, caplog):
    parsegym.write_corpus(
        [replace(CHASE, words=("Sen.", "Dole", "won"), edges=None)] * 3, tmp_path / "a"
    )
    parsegym.write_corpus([CHASE], tmp_path / "b")
    parsegym.train(train=tmp_path / "a", out=tmp_path, **QUICK)
    parsegym.train(
        train=tmp_path / "b", init_from=tmp_path / "pretrain", out=tmp_path / "tuned", **QUICK
    )
    assert "built without sem" in caplog.text
    assert parsegym.load(tmp_path / "tuned/pretrain")("Ask Sen. Dole")[0].words == (
        "Ask",
        "Sen.",
        "Dole",
    )


def test_growing_a_model_keeps_all_that_it_knew(trained, tmp_path):
    old = load_model(trained / "pretrain", torch.device("cpu"))
    parsegym.write_corpus([NEW] * 5, tmp_path / "new.json")
    given = {"init_from": trained / "pretrain", "train": tmp_path / "new.json"}
    new = starting_model(resolved(**given), None, old.device)
    assert new.schema.tags == [*old.schema.tags, "WUG"]
    assert "blick" in new.blueprint.lexicon.words
    found = []
    for model in (old, new):
        batch, encoding = encode(model, Corpus([NEW], model.schema, gold=False), [0])
        found.append(model.network(encoding.memory, state_of(model, batch, batch.gold)))
    torch.testing.assert_close(found[0].simple, found[1].simple[..., :-1])
    torch.testing.assert_close(found[0].sem.heads, found[1].sem.heads)


@pytest.mark.parametrize(
    ("phases", "preset"),
    [(["pretrain", "rl"], "fast"), (["pretrain", "rl"], "paper"), (["joint"], "fast")],
)
def test_mixed_precision_trains_and_keeps_full_weights(tmp_path, phases, preset):
    parsegym.write_corpus(sample_corpus("dev")[:3], tmp_path / "three.json")
    given = {
        "train": tmp_path / "three.json",
        "out": tmp_path,
        "preset": preset,
        "alpha": 1,
        **QUICK,
    }
    kinds = set()

    def note(module, _, output):
        if isinstance(module, torch.nn.Linear) and output.requires_grad:
            kinds.add(output.dtype)

    with torch.nn.modules.module.register_module_forward_hook(note):
        for phase in phases:
            parsegym.train(
                phase=phase,
                precision="mixed",
                **given,
                **{"consistency": 1} if phase == "rl" else {},
            )
    assert kinds == {torch.bfloat16}
    network = load_model(tmp_path / phases[-1], torch.device("cpu")).network
    assert {p.dtype for p in network.parameters()} == {torch.float32}


def test_a_device_that_is_not_there_is_named(tmp_path):
    with pytest.raises(InputError, match="cannot use the device 'cuda:99'"):
        parsegym.train(out=tmp_path, device="cuda:99")
