"""The committed package, built from a git URL into a wheel, and run outside the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is no git checkout")
def test_an_installed_wheel_trains_and_parses(tmp_path, small_files):
    def run(*command, **options):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        result = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, **options
        )
        assert result.returncode == 0, result.stderr
        return result.stdout

    run(sys.executable, "-m", "pip", "wheel", "--no-deps", f"git+{ROOT.as_uri()}")
    run(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--target",
        "site",
        *tmp_path.glob("*.whl"),
    )
    assert str(tmp_path) in run(sys.executable, "-c", "import parsegym; print(parsegym.__file__)")
    command = tmp_path / "site/bin/parsegym"
    run(command, "train", "--train", small_files["dev"], "--epochs", "1", "--evaluations", "1")
    page = run(command, "parse", "runs/default/pretrain", "--format", "html", input="Dogs bark.")
    assert ">bark<" in page
    assert "\tDogs\tdog\t" in run(command, "parse", input="Dogs bark.")
