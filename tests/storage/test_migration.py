"""Tiny models of the sample corpus. They stand for users' folders: never regenerate them."""

import json
import shutil
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

import parsegym
from parsegym.storage.checkpoint import open_checkpoint, read_header
from parsegym.storage.description import CHECKPOINT, FORMAT, WEIGHTS, read_description
from parsegym.training.algorithms import ALGORITHMS
from parsegym.training.loop import Loop
from tests.storage.pin import distance

STORED = Path(__file__).parent
FOLDERS = sorted(
    path.parent.relative_to(STORED).as_posix() for path in STORED.glob("*/*/model.json")
)


RUNS = [name for name in FOLDERS if (STORED / name / "checkpoint.safetensors").exists()]
# What a resumed run says, where it cannot go on just as it began.
NOTICES = {
    "format-1/interrupted": "first consistency reward is gone",
    "format-2/interrupted": "--algorithm expected is gone",
    "format-3/dagger": "Dropout no longer fades",
    "format-3/expected": "--algorithm expected is gone: reinforce takes over",
    "format-3/immediate": "--algorithm immediate is gone: reinforce takes over",
    "format-3/step-cost": "loses the one weight",
}


def test_every_format_is_pinned_with_a_run_and_so_is_every_algorithm():
    headers = [read_header(STORED / name) for name in RUNS]
    assert {header["format"] for header in headers} == {*range(1, FORMAT + 1)}
    assert [name.partition("/")[0] for name in RUNS] == [f"format-{x['format']}" for x in headers]
    assert {x["config"]["algorithm"] for x in headers if x["format"] >= 3} == {*ALGORITHMS}


@pytest.mark.parametrize("name", FOLDERS)
def test_a_stored_folder_still_parses_as_it_did(name):
    expected = parsegym.read_corpus(STORED.glob(f"{name}/expected.*"))
    parser = parsegym.load(STORED / name, "cpu")
    parses = parser(sentence.words for sentence in expected)
    # Only the comment that marks a DM graph is newer than some of the stored parses.
    assert [replace(s, comments=()) for s in parses] == [replace(s, comments=()) for s in expected]
    assert expected
    assert parser("Dogs bark.")[0].words == ("Dogs", "bark", ".")


@pytest.mark.parametrize("name", RUNS)
@pytest.mark.usefixtures("todays_sample")
def test_a_stored_interrupted_run_goes_on_as_it_began(tmp_path, monkeypatch, caplog, name):
    header = read_header(STORED / name)
    config, history = header["config"], header["progress"]["metrics"]["history"]
    folder = shutil.copytree(STORED / name, tmp_path / config["phase"])
    with open_checkpoint(folder, header) as (_, stored):
        taken_up, run = {}, Loop.run

    def watched(loop):
        states = {"network": loop.model.network.state_dict(), "optimiser": loop.optimiser.state()}
        taken_up.update(deepcopy(states))
        return run(loop)

    monkeypatch.setattr(Loop, "run", watched)
    files = {"train": "train", "dev": "dev", "adapt": "new"}
    flags = {x: STORED / f"corpus/{file}.jsonl" for x, file in files.items() if config.get(x)}
    # That run was interrupted just after its last update, so it is given more to do.
    flags |= {"epochs": 1.2} if name == "format-1/interrupted" else {}
    metrics = parsegym.train(phase=config["phase"], out=tmp_path, resume=True, **flags)

    for part, state in taken_up.items():
        assert all(torch.equal(state[key], tensor) for key, tensor in stored[part].items())
    *before, last = metrics["history"]
    assert before == history and metrics["finished"]
    assert last["update"] > stored["optimiser"]["steps"]
    assert NOTICES[name] in caplog.text if name in NOTICES else not header.get("notices")
    assert read_header(folder)["format"] == read_description(folder)["format"] == FORMAT
    if (path := folder / "resumed.json").exists() and name not in NOTICES:
        # What the release that wrote it came to, and how far its weights moved on the way.
        wanted = json.loads(path.read_text())
        moved = distance(*(load_file(x / CHECKPOINT) for x in (STORED / name, folder)))
        assert last["update"] == wanted["update"]
        assert moved == pytest.approx(wanted["moved"], rel=0.05)
        assert last["dev"]["las"] == pytest.approx(wanted["las"], abs=2)


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("format-1/interrupted", {"algorithm": "sampled", "gold_weight": 0, "learning_rate": 5e-4}),
        ("format-1/interrupted", {"rules": ["heads", "tree", "acyclic", "command"]}),
        ("format-2/interrupted", {"actions": "several", "gold_weight": 0.3, "consistency": 0.5}),
        ("format-2/interrupted-pretraining", {"algorithm": "correction", "learning_rate": 0.02}),
        ("format-3/cloning", {"cloning_loss": "sampled", "preset": "paper"}),
        ("format-3/immediate", {"algorithm": "reinforce", "gamma": 0}),
        ("format-3/rloo", {"rehearsal": 0.4, "samples": 4, "select": "best", "reward": ["f1"]}),
        ("format-3/search", {"rehearsal": 1, "constituents": "gold", "select": "last"}),
        ("format-3/step-cost", {"step_cost": 0.1}),
    ],
)
def test_an_older_run_keeps_its_options(name, wanted):
    header = read_header(STORED / name)
    assert {option: header["config"][option] for option in wanted} == wanted
    # None of them was trained on Redwoods, so this is the version of the sample that they had.
    assert header["progress"]["conversion"] == 1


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
    metrics = parsegym.train(phase="rl", out=tmp_path, evaluations=1, **start)
    config = json.loads((tmp_path / "rl/model.json").read_text())["config"]
    assert (config["algorithm"], config["actions"], config["consistency"]) == (
        "reinforce",
        "one",
        8,
    )
    assert metrics["played"]["steps"] > 3
    assert "consistent_unique" in metrics["dev"]


def test_resuming_takes_the_paths_out_of_a_model_that_stays_the_best(tmp_path):
    old = STORED / "format-3/sampled"
    folder = shutil.copytree(old, tmp_path / "rl")
    files = {name: STORED / f"corpus/{name}.jsonl" for name in ("train", "dev")}
    assert "/home/user" in (folder / "model.json").read_text()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Loop, "_score", lambda *_: -1e9)
        parsegym.train(phase="rl", out=tmp_path, resume=True, epochs=0.01, **files)
    assert "/home/user" not in (folder / "model.json").read_text()
    before, after = (load_file(x / WEIGHTS) for x in (old, folder))
    assert before.keys() == after.keys()
    assert all(torch.equal(before[name], after[name]) for name in before)
