import subprocess
import sys
from pathlib import Path

import parsegym

EXAMPLE = Path(__file__).parents[1] / "examples/parse_with_dask.py"


def test_a_local_cluster_parses_each_file_once_and_names_those_that_fail(trained, tmp_path):
    texts = {"a": "The cook smiles. Dogs bark.", "b": "The teacher waits.", "done": "Skipped."}
    for name, text in texts.items():
        (tmp_path / f"{name}.txt").write_text(text)
    (tmp_path / "bad.txt").write_bytes(b"caf\xe9")
    (tmp_path / "done.conllu").write_text("earlier")
    files, model = sorted(tmp_path.glob("*.txt")), trained / "pretrain"
    command = [sys.executable, EXAMPLE, model, *files, "--out", tmp_path, "--workers", "2"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1 and "bad.txt: 'utf-8' codec" in done.stderr
    for name in "ab":
        wanted = [*parsegym.load(model).documents({name: texts[name]})]
        assert [s.heads for s in parsegym.read_corpus(tmp_path / f"{name}.conllu")] == [
            s.heads for s in wanted
        ]
    assert (tmp_path / "done.conllu").read_text() == "earlier"
