"""Tiny models of the sample corpus. They stand for users' folders: never regenerate them."""

import json
import shutil
from pathlib import Path

import pytest
from safetensors.torch import load_file

import parsegym
from parsegym.storage.checkpoint import open_checkpoint, read_header
from parsegym.training.algorithms.reinforce import Reinforce

STORED = Path(__file__).parent
FOLDERS = sorted(
    path.parent.relative_to(STORED).as_posix() for path in STORED.glob("*/*/model.json")
)


def test_every_format_is_pinned():
    assert {name.split("/")[0] for name in FOLDERS} == {"format-1", "format-2", "format-3"}


@pytest.mark.parametrize("name", FOLDERS)
def test_a_stored_folder_still_parses_as_it_did(name):
    expected = parsegym.read_corpus(STORED.glob(f"{name}/expected.*"))
    parser = parsegym.load(STORED / name, "cpu")
    assert parser(sentence.words for sentence in expected) == expected != []
    assert parser("Dogs bark.")[0].words == ("Dogs", "bark", ".")


@pytest.mark.parametrize(
    ("name", "phase", "algorithm", "actions", "gold_weight"),
    [
        ("format-1/interrupted", "rl", "sampled", "one", 0),
        ("format-2/interrupted", "rl", "expected", "several", 0.3),
        ("format-2/interrupted-pretraining", "pretrain", "correction", "several", 0),
        ("format-3/interrupted", "rl", "reinforce", "one", 0.03),
    ],
)
def test_a_stored_interrupted_run_goes_on_as_it_began(
    tmp_path, name, phase, algorithm, actions, gold_weight
):
    folder = shutil.copytree(STORED / name, tmp_path / phase)
    old = read_header(folder)["progress"]["metrics"]["history"]
    # The first was interrupted just after its last update, so it is given more to do.
    more = {"epochs": 2} if name == "format-1/interrupted" else {}
    metrics = parsegym.train(phase=phase, out=tmp_path, resume=True, **more)
    *before, last = metrics["history"]
    assert before == old
    assert metrics["finished"]
    assert last["update"] > old[-1]["update"]
    assert last["dev"]["las"] == pytest.approx(old[-1]["dev"]["las"], abs=5)
    recipe = read_header(folder)["recipe"]
    assert (recipe["algorithm"], recipe["actions"]) == (algorithm, actions)
    assert recipe["gold_weight"] == gold_weight
    if not name.startswith("format-3"):
        assert recipe["conversion"] == 1
        assert "consistent_unique" not in last["dev"]


def test_foresights_costs_and_their_moments_are_rescaled():
    folder = STORED / "format-2/interrupted"
    old, name = load_file(folder / "checkpoint.safetensors"), "foresight.costs.heads"
    with open_checkpoint(folder, read_header(folder)) as (_, states):
        assert states["network"][name] == 1000 * old[f"network.{name}"] != 0
        for moment, scale in (("exp_avg", 1e3), ("exp_avg_sq", 1e6)):
            key = f"network.{name}/{moment}"
            was = old[f"optimiser.{key}"].item()
            assert scale * states["optimiser"][key].item() == pytest.approx(was, 1e-5, 0)
        assert "network.graph_encoder.feed_forward.0.weight/basis" in states["optimiser"]


@pytest.mark.parametrize("name", ["interrupted-pretraining", "one-action"])
def test_a_released_model_takes_todays_default_rl(tmp_path, small_files, name):
    start = {"init_from": STORED / "format-2" / name, "train": small_files["dev"], "epochs": 1}
    metrics = parsegym.train(phase="rl", out=tmp_path, **start)
    recipe = json.loads((tmp_path / "rl/model.json").read_text())["recipe"]
    assert (recipe["algorithm"], recipe["actions"]) == ("reinforce", "one")
    assert recipe["rewards"]["consistency"] == Reinforce.consistency
    assert metrics["played"]["steps"] > 3
    assert "consistent_unique" in metrics["dev"]
