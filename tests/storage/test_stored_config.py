"""What is published of a run holds no path, and the run still finds its corpus."""

import shutil
import subprocess

import pytest

import parsegym
from parsegym import InputError
from parsegym.storage.stored_config import without_paths
from tests.training.test_config import CORPUS, config_of
from tests.training.test_runs import QUICK

SECRET = "secret-client"


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """Each option that can name a file has named one, by a relative path."""
    home = tmp_path_factory.mktemp("home")
    shutil.copytree(CORPUS, home / SECRET)
    (home / SECRET / "vectors.txt").write_text("the 0.1 0.2\na 0.3 0.4\n")
    files = {name: f"{SECRET}/{name}.jsonl" for name in ("train", "dev")}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(home)
        parsegym.train(**files, **QUICK, vectors=f"{SECRET}/vectors.txt", out=f"{SECRET}/runs")
        start = {"init_from": f"{SECRET}/runs/pretrain", "adapt": f"{SECRET}/new.jsonl"}
        parsegym.train(phase="rl", **start, **QUICK, out=f"{SECRET}/runs")
    return home / SECRET / "runs"


@pytest.mark.parametrize("phase", ["pretrain", "rl"])
def test_only_the_file_that_git_ignores_names_a_path(out, tmp_path, phase):
    folder = shutil.copytree(out / phase, tmp_path / "model")
    naming = [
        x.name for x in folder.rglob("*") if x.is_file() and SECRET.encode() in x.read_bytes()
    ]
    assert naming == ["config.toml"]
    subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
    command = ["git", "ls-files", "--others", "--exclude-standard"]
    listed = subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout.split()
    assert "model.json" in listed and "config.toml" not in listed


def test_a_later_phase_and_a_resumed_run_find_the_corpus_from_any_folder(out, tmp_path):
    shutil.copytree(out / "pretrain", tmp_path / "pretrain")
    assert config_of(phase="rl", out=tmp_path)["train"] == (str(out.parent / "train.jsonl"),)
    assert parsegym.train(out=tmp_path, resume=True, epochs=2)["history"][-1]["epoch"] == 2


def test_a_published_model_asks_for_its_corpus_and_takes_it_from_anywhere(out, tmp_path):
    (shutil.copytree(out / "pretrain", tmp_path / "pretrain") / "config.toml").unlink()
    for flags in ({"phase": "rl"}, {"resume": True}):
        with pytest.raises(InputError, match="does not say where its files are: pass --"):
            parsegym.train(out=tmp_path, **flags)
    moved = {name: CORPUS / f"{name}.jsonl" for name in ("train", "dev")}
    assert parsegym.train(out=tmp_path, resume=True, epochs=2, **moved)["finished"]
    assert parsegym.train(phase="rl", out=tmp_path, **QUICK, **moved)["finished"]


def test_a_repeated_flag_whose_file_is_gone_is_not_published(out, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for phase in ("pretrain", "rl"):
        toml = shutil.copytree(out / phase, tmp_path / phase) / "config.toml"
        toml.write_text(toml.read_text().replace("vectors.txt", "gone").replace("/runs/", "/gone/"))
    gone = {"vectors": f"{SECRET}/gone", "init_from": f"{SECRET}/gone/pretrain"}
    resumed = config_of(phase="rl", out=tmp_path, resume=True, **gone)
    started = config_of(phase="rl", out=tmp_path, vectors=gone["vectors"])
    assert SECRET not in str([without_paths(resumed), without_paths(started)])


def test_a_path_from_any_system_is_withheld_and_no_name_is():
    paths = ["/home/jo/glove.txt", r"C:\Users\jo\bert", "D:/jo/bert", r"\\host\jo\bert"]
    names = ["glove.6B.100d", "google-bert/bert-base-cased", "m:reward", "cuda:1"]
    assert without_paths({"x": paths + names}) == {"x": ["<withheld>"] * 4 + names}
