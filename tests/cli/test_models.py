import json
import subprocess
import sys
from dataclasses import replace

import pytest

import parsegym
from parsegym import Edge
from parsegym.cli import main


def run(capfd, *args):
    assert main(list(map(str, args))) == 0
    return capfd.readouterr().out


def test_evaluate_equals_parse_then_score_and_the_runs_own_figures(
    trained, small_files, tmp_path, capfd
):
    model, gold = trained / "pretrain", small_files["dev"]
    evaluated = json.loads(run(capfd, "evaluate", model, gold, "--json", "-o", tmp_path / "out"))
    assert evaluated.items() <= json.loads((model / "metrics.json").read_text())["dev"].items()
    assert run(capfd, "parse", model, gold) == (tmp_path / "out").read_text()
    scored = json.loads(run(capfd, "score", gold, tmp_path / "out", "--json"))
    assert {"tag_acc", "las", "sem_lf"} <= scored.keys()
    assert scored.items() <= evaluated.items()


def test_labels_never_seen_in_training_count_as_wrong(trained, small_files, tmp_path, capfd):
    renamed = [
        replace(
            sentence,
            upos=("NEW",) * len(sentence),
            deprels=("new",) * len(sentence),
            edges=tuple(Edge(head, word, "new") for head, word, _ in sentence.edges if head),
        )
        for sentence in parsegym.read_corpus(small_files["dev"])
    ]
    parsegym.write_corpus(renamed, tmp_path / "gold")
    scores = json.loads(run(capfd, "evaluate", trained / "pretrain", tmp_path / "gold", "--json"))
    assert (scores["tag_acc"], scores["las"], scores["sem_lf"]) == (0, 0, 0)
    assert scores["uas"] > 0 < scores["sem_uf"]
    assert scores["return"] < 0


def test_train_takes_a_fraction_of_an_epoch(trained, tmp_path, capfd):
    start = ["--init-from", trained / "pretrain", "--out", tmp_path, "--evaluations", 1]
    printed = run(capfd, "train", "--phase", "rl", *start, "--epochs=0.4", "--batch-tokens", 100)
    assert "LAS" in printed
    metrics = json.loads((tmp_path / "rl/metrics.json").read_text())
    assert 0.4 <= metrics["history"][-1]["epoch"] < 0.5


def test_rl_ends_with_before_and_after(trained, tmp_path, capfd):
    start = ["--init-from", trained / "pretrain", "--out", tmp_path, "--evaluations", 1]
    budget = ["--epochs=0.1", "--batch-tokens", 100, "--learning-rate", 0.01, "--select", "last"]
    printed = run(capfd, "train", "--phase", "rl", *start, *budget)
    history = json.loads((tmp_path / "rl/metrics.json").read_text())["history"]
    rows = [" ".join(line.split()) for line in printed.splitlines()]
    for name, part, key in (
        ("LAS on dev", "dev", "las"),
        ("% consistent on dev", "dev", "consistent"),
        ("mean step of syntax of length 1 on dev", "mean_step", "syn_1"),
    ):
        assert f"{name} {history[0][part][key]:.2f} {history[-1][part][key]:.2f}" in rows
    plots = [word for word in printed.split() if word.endswith(".png")]
    assert len(plots) == 2
    assert all((tmp_path / "rl/plots" / name).exists() for name in plots)


@pytest.mark.parametrize("command", ["parse", "evaluate"])
def test_the_input_is_never_overwritten(trained, small_files, capfd, command):
    gold = str(small_files["dev"])
    assert main([command, str(trained / "pretrain"), gold, "-o", gold]) == 2
    assert "one of the input files" in capfd.readouterr().err


def test_train_py_reports_a_mistake_in_one_line(tmp_path):
    command = [sys.executable, "train.py", "--phase", "rl", "--out", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.count("\n") == 1
    assert "no pretrained model" in result.stderr


def test_the_example_prints_a_parse(trained):
    command = [sys.executable, "examples/parse.py", trained / "pretrain", "Dogs", "bark"]
    rows = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split("\n")
    assert [row.split("\t")[1] for row in rows if "\t" in row] == ["Dogs", "bark"]
