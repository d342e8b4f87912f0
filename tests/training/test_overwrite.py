"""``--overwrite`` loses no run to one that fails."""

import shutil
import signal

import pytest

import parsegym
from parsegym import InputError
from tests.training import judges
from tests.training.test_config import CORPUS, FILES
from tests.training.test_resume import outcome, signal_at
from tests.training.test_runs import QUICK, stored_config

NEW = {"phase": "rl", "overwrite": True, "seed": 2, "batch_tokens": 80, "epochs": 1}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    out = tmp_path_factory.mktemp("finished")
    parsegym.train(**FILES, **QUICK, out=out)
    parsegym.train(phase="rl", out=out, **QUICK)
    (out / "rl/notes.txt").write_text("mine")
    return out


@pytest.fixture
def out(finished, tmp_path):
    judges.calls.clear()
    return shutil.copytree(finished, tmp_path / "out")


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"overwrite": False}, "already holds a run"),
        ({"train": "missing"}, "cannot be read.*still whole in .*rl, and the new one left nothing"),
        ({"reward": "tests.training.judges:shrot_arcs"}, "cannot import.*still whole"),
        ({"reward": "math:sqrt"}, "math:sqrt.*still whole"),
        ({"learning_rate": 1e30}, "not finite.*still whole"),
    ],
    ids=["unasked", "corpus", "typo", "raises", "diverges"],
)
def test_a_run_that_fails_leaves_the_old_one_as_it_was(out, flags, message):
    before = contents(out / "rl")
    with pytest.raises(InputError, match=f"(?s){message}"):
        parsegym.train(**NEW | flags, out=out, evaluations=1)
    assert contents(out / "rl") == before


def test_a_run_cannot_replace_its_starting_model(out):
    with pytest.raises(InputError, match="starts from"):
        parsegym.train(out=out, init_from=out / "pretrain", overwrite=True)


def test_a_finished_run_takes_the_old_ones_place_and_leaves_the_users_files(out, tmp_path):
    parsegym.train(**NEW, out=out, evaluations=1)
    parsegym.train(**NEW, out=tmp_path / "alone", init_from=out / "pretrain", evaluations=1)
    assert outcome(out / "rl") == outcome(tmp_path / "alone/rl")
    names = [
        {name.partition("tfevents")[0] for name in contents(x / "rl")}
        for x in (out, tmp_path / "alone")
    ]
    assert names[0] == names[1] | {"notes.txt"}
    assert len([*out.glob("rl/events*")]) == 1


def test_a_run_that_fails_late_waits_beside_the_old_one_and_resumes(out, monkeypatch):
    before = contents(out / "rl")
    flags = {"adapt": CORPUS / "new.jsonl", "reward": judges.tiring, "samples": 4, "epochs": 3}
    with pytest.raises(InputError, match=r"the new one is in .*unfinished-overwrite: --resume"):
        parsegym.train(**NEW | flags, out=out, evaluations=6)
    assert before.items() < contents(out / "rl").items()
    monkeypatch.setattr(judges, "tiring", judges.short_arcs)
    assert parsegym.train(phase="rl", out=out, resume=True)["finished"]
    assert stored_config(out / "rl")["algorithm"] == "ppo"
    assert not (out / "rl/unfinished-overwrite").exists()


@pytest.mark.parametrize(("update", "replaces"), [(0, False), (2, True)])
def test_a_stopped_run_replaces_the_old_one_once_it_has_a_trained_model(
    out, monkeypatch, update, replaces
):
    with monkeypatch.context() as patch:
        signal_at(patch, update, signal.SIGINT)
        with pytest.raises(KeyboardInterrupt):
            parsegym.train(**NEW, out=out, evaluations=2, select="last")
    assert stored_config(out / "rl")["seed"] == (2 if replaces else 1)
    assert parsegym.train(phase="rl", out=out, resume=True)["finished"]
    assert stored_config(out / "rl")["seed"] == 2


def test_an_unfinished_replacement_outlives_a_run_that_fails_at_once(out):
    waiting = shutil.copytree(out / "rl", out / "rl/unfinished-overwrite")
    before = contents(out / "rl")
    for flags, message in [
        ({"reward": "no:such"}, "import"),
        ({"init_from": waiting}, "starts from"),
    ]:
        with pytest.raises(InputError, match=f"(?s){message}.*so is the unfinished one"):
            parsegym.train(**NEW | flags, out=out)
        assert contents(out / "rl") == before
    parsegym.train(**NEW, out=out, evaluations=1)
    assert [path.name for path in (out / "rl").iterdir() if path.is_dir()] == ["plots"]
