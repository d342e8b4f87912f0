"""What flags, files and a starting model resolve to."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import parsegym
from parsegym import InputError
from parsegym.cli import main
from parsegym.cli.train import parse_flags
from parsegym.devices import find_device
from parsegym.storage.checkpoint import read_header
from parsegym.storage.stored_config import write_config
from parsegym.training.algorithms import ALGORITHMS
from parsegym.training.choices import Choices
from parsegym.training.config import RunOptions, all_options
from parsegym.training.options import flag
from parsegym.training.resolve import resolve
from tests.training.test_runs import QUICK, stored_config

CORPUS = Path(__file__).parents[1] / "storage" / "corpus"
FILES = {"train": CORPUS / "train.jsonl", "dev": CORPUS / "dev.jsonl"}
TEXT = Path(__file__).parents[2] / "examples" / "lab_notes.txt"


def resolved(**flags):
    choices = Choices(flags)
    return resolve(choices, choices.over(RunOptions()).folder)


def config_of(**flags):
    return resolved(**flags).config.flat()


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """It holds a finished run of each phase, pretrained with options that are not the defaults."""
    out = tmp_path_factory.mktemp("runs")
    own = {"batch_tokens": 90, "learning_rate": 0.01, "rules": ["tree"], "seed": 5, "threads": 1}
    parsegym.train(**FILES, **QUICK, **own, out=out)
    parsegym.train(phase="rl", out=out, epochs=0.1, evaluations=1)
    return out


@pytest.mark.parametrize(
    ("flags", "algorithm"),
    [
        ({}, "dagger"),
        ({"actions": "several", "step_limit": 2}, "dagger"),
        ({"preset": "paper"}, "cloning"),
        ({"phase": "joint"}, "joint"),
        ({"phase": "joint", "preset": "paper"}, "joint-paper"),
        ({"phase": "rl"}, "reinforce"),
        ({"phase": "rl", "actions": "several"}, "reinforce"),
        ({"phase": "rl", "init_from": CORPUS.parent / "format-3/cloning"}, "sampled"),
        ({"phase": "rl", "adapt": CORPUS / "new.jsonl"}, "ppo"),
        ({"phase": "rl", "adapt": CORPUS / "new.jsonl", "step_cost": 0.1}, "rloo"),
        ({"phase": "rl", "adapt": CORPUS / "new.jsonl", "actions": "one"}, "rloo"),
        ({"phase": "rl", "adapt": TEXT, "reward": "tests.training.judges:short_arcs"}, "ppo"),
        ({"phase": "rl", "adapt": TEXT}, "search"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_default_algorithm(out, flags, algorithm):
    assert config_of(**FILES, out=out, **flags)["algorithm"] == algorithm


@pytest.mark.parametrize(
    "choice", [{"step_limit": 2}, {"consistency": 1}, {"learning_rate": 1}, {"gold_weight": 0}]
)
def test_a_flag_changes_its_own_option_alone(out, choice):
    assert config_of(phase="rl", out=out, **choice) == config_of(phase="rl", out=out) | choice


def test_a_model_hands_on_its_network_and_its_corpus_and_nothing_else(out):
    config = config_of(phase="rl", out=out)
    assert (config["hidden_size"], config["train"]) == (16, (str(FILES["train"]),))
    assert (config["epochs"], config["batch_tokens"], config["seed"]) == (2, 1000, 1)
    assert (config["learning_rate"], len(config["rules"])) == (2e-4, 5)
    assert "threads" not in config
    other = config_of(phase="rl", out=out, train=CORPUS / "new.jsonl")
    assert (other["train"], other["dev"]) == ((str(CORPUS / "new.jsonl"),), ())


def test_the_network_cannot_change_between_phases(out):
    same = {"hidden_size": 16, "tags": "upos", "layers": ("sem", "syn", "tag", "bracket")}
    assert config_of(phase="rl", out=out, **same)["hidden_size"] == 16
    for change, was in (
        ({"layers": ["tag"]}, "with --layers tag syn sem bracket"),
        ({"preset": "paper"}, "with --preset fast"),
        ({"sequential": True}, "without --sequential"),
    ):
        with pytest.raises(InputError, match=f"was built {was}, which cannot change"):
            config_of(phase="rl", out=out, **change)


def test_flags_override_a_phases_table_which_overrides_the_top_of_the_file(out, tmp_path):
    (path := tmp_path / "run.toml").write_text(
        "epochs = 3\nbatch-tokens = 7\nseed = 2\n[pretrain]\nshuffled_share = 1\n"
        '[rl]\ngamma = 1\nseed = 3\nrules = ["tree"]\n',
        "utf-8-sig",
    )
    config = config_of(config=path, phase="rl", out=out, minutes=2, gamma=0)
    assert (config["minutes"], config["gamma"], config["seed"]) == (2, 0, 3)
    assert (config["batch_tokens"], config["rules"], "epochs" in config) == (7, ("tree",), False)
    config = config_of(config=path, **FILES)
    assert (config["epochs"], config["seed"], config["shuffled_share"]) == (3, 2, 1)


def test_both_papers_are_recipes(tmp_path):
    parsegym.train(config="bernard", vectors="", **FILES, **QUICK, out=tmp_path)
    config = stored_config(tmp_path / "pretrain")
    assert (config["preset"], config["cloning_loss"]) == ("paper", "sampled")
    assert config["layers"] == ["tag", "syn", "sem"]
    config = config_of(config="bernard", phase="rl", out=tmp_path)
    assert (config["consistency"], config["gold_weight"], config["actions"]) == (0, 0, "one")
    config = config_of(config="consistency", **FILES)
    assert (config["phase"], config["preset"], config["rules"]) == ("joint", "paper", ("heads",))
    assert (config["alpha"], config["encoder_rate"]) == (0.1, 5e-5)


CHOICES = {
    "algorithm": [*ALGORITHMS],
    "adapt": [TEXT, CORPUS / "new.jsonl"],
    "train": [CORPUS / "new.jsonl"],
    "dev": [CORPUS / "new.jsonl"],
    "encoding": ["cp1252"],
    "encoder": ["some/encoder"],
    "freeze_encoder": [True],
    "layers": [["tag"], ["syn", "sem"]],
    "preset": ["paper"],
    "sequential": [True],
    "actions": ["one", "several"],
    "step_limit": [2],
    "rules": [[], ["tree"]],
    "reward": ["f1"],
    "consistency": [0, 2.5],
    "foresight": [False],
    "rehearsal": [0],
    "stay_close": [0, 2],
    "hold_out": [False, True],
    "learning_rate": [0.1],
    "epochs": [0.5],
    "minutes": [3],
    "judgements": [100],
    "select": ["best", "last"],
    "precision": ["mixed"],
}


@settings(max_examples=80)
@given(data=st.data())
def test_a_stored_config_resolves_to_itself(out, data):
    start = {"init_from": out / "pretrain"}
    kinds = [FILES, FILES | {"phase": "joint"}, start, *[start | {"phase": "rl"}] * 3]
    flags = data.draw(st.sampled_from(kinds)) | {"out": out / "new"}
    for name in data.draw(st.lists(st.sampled_from([*CHOICES]), max_size=3, unique=True)):
        flags[name] = data.draw(st.sampled_from(CHOICES[name]))
    try:
        config = resolved(**flags).config
    except InputError:
        assume(False)
    write_config(out / "stored", config.flat())
    assert resolved(config=out / "stored/config.toml", out=out / "new").config == config


def test_a_runs_own_config_file_is_the_config_that_it_ran(out):
    again = config_of(config=out / "rl/config.toml", out=out / "new")
    assert json.loads(json.dumps(again)) == stored_config(out / "rl")


@pytest.mark.parametrize(
    "change",
    [
        {"algorithm": "sampled"},
        {"samples": 4},
        {"sequential": True},
        {"actions": "several"},
        {"learning_rate": 0.1},
        {"seed": 2},
        {"foresight": False},
        {"init_from": CORPUS.parent / "format-3/dagger"},
    ],
    ids=str,
)
def test_resuming_changes_only_the_budget_and_the_hardware(out, change):
    resume, (name,) = {"phase": "rl", "out": out, "resume": True}, change
    with pytest.raises(InputError, match=f"{flag(name)} cannot change on --resume"):
        parsegym.train(**resume, **change)
    more = {"minutes": 3, "evaluations": 2, "threads": 1}
    before, after = config_of(**resume), config_of(**resume, **more, consistency=8)
    assert before.pop("epochs") == 0.1
    assert after == before | more


def test_a_resumed_run_keeps_its_config_when_the_defaults_change(out, tmp_path, monkeypatch):
    folder, row = shutil.copytree(out / "rl", tmp_path / "rl"), ALGORITHMS["reinforce"]
    changed = row._replace(defaults=replace(row.defaults, gamma=1.0))
    monkeypatch.setitem(ALGORITHMS, "reinforce", changed)
    parsegym.train(phase="rl", out=tmp_path, resume=True, epochs=2)
    config = read_header(folder)["config"]
    assert (config["gamma"], config["epochs"]) == (0.5, 2)


def test_a_model_parses_in_the_mode_that_it_learned_and_each_mode_keeps_its_limit(tmp_path):
    def game(name, **flags):
        parsegym.train(**FILES, **QUICK, out=tmp_path / name, **flags)
        folder = tmp_path / name / flags.get("phase", "pretrain")
        found = json.loads((folder / "model.json").read_text())["game"]
        return found["actions"], found["step_limits"]

    assert game("a", algorithm="cloning", step_limit=12) == ("one", {"several": 3, "one": 12})
    assert game("a", phase="rl", actions="several", step_limit=2)[1] == {"several": 2, "one": 12}
    assert game("b", algorithm="correction", step_limit=2) == ("several", {"several": 2, "one": 16})
    assert game("b", phase="rl") == ("several", {"several": 2, "one": 16})


RL = {"phase": "rl"}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (RL | {"out": "nowhere"}, "no pretrained model"),
        ({"phase": "jointly"}, "--phase must be pretrain or rl or joint"),
        ({"epochs": 0}, "--epochs must be above 0"),
        ({"minutes": float("nan")}, "--minutes must be above 0"),
        ({"dropout": 1}, "--dropout must be"),
        ({"layers": []}, "--layers must be"),
        ({"layers": ["tag", "tree"]}, "--layers must be"),
        ({"rules": [lambda sentence: True]}, "top of a module"),
        ({"alpha": -1}, "--alpha must be"),
        ({"algorithm": "mine"}, "--algorithm must be"),
        ({"preset": "joint-fast"}, "--preset must be"),
        ({"epoch": 3}, "no option --epoch; did you mean --epochs"),
        ({"config": "bernhard"}, "no recipe of the package: bernard, consistency"),
        (RL | {"gamma": 1.5}, "--gamma must be"),
        (RL | {"reward_weights": (1, -1, 1)}, "--reward-weights must be"),
        (RL | {"reward": "mine"}, "--reward must be"),
        ({"algorithm": "reinforce"}, "is for --phase rl"),
        ({"algorithm": "cloning", "actions": "several"}, "--actions must be one"),
        (FILES | {"preset": "paper", "algorithm": "dagger"}, "cannot learn by --algorithm dagger"),
        ({"gamma": 0.5}, "cannot use --gamma: it is for --algorithm reinforce or sampled"),
        (RL | {"samples": 4}, "cannot use --samples: it is for --algorithm ppo or rloo"),
        ({"phase": "joint", "actions": "one"}, "cannot use --actions"),
        ({"phase": "joint", "sequential": True}, "cannot use --sequential"),
        ({"data": "ewt", "train": "a"}, "cannot use --data: --train names the corpus"),
        ({"data_dir": "."}, "cannot use --data-dir: it needs --data"),
        ({"encoder_rate": 0.1}, "cannot use --encoder-rate: it needs --encoder"),
        ({"encoding": "cp1252"}, "cannot use --encoding"),
        (RL | {"patience": 2}, "cannot use --patience"),
        (RL | {"rehearsal": 1}, "cannot use --rehearsal: it needs --adapt"),
        (RL | {"rules": [], "consistency": 1}, "cannot use --consistency: the run has no rules"),
        (RL | {"rules": ["tree"], "constituents": "gold"}, "cannot use --constituents"),
        (RL | {"reward": "f1", "reward_weights": (1, 1, 2)}, "cannot use --reward-weights"),
        (FILES | {"layers": ["tag"], "alpha": 1}, "cannot use --alpha: the run has no rules"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_mistakes_are_named(out, tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    start = {"init_from": out / "pretrain"} if flags.get("phase") == "rl" else {}
    with pytest.raises(InputError, match=message):
        parsegym.train(**flags, **{} if "out" in flags else start)
    assert not [*tmp_path.iterdir()]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("epoch = 3", "toml:2: there is no option --epoch"),
        ("[model]", r"toml:2: a table is \[pretrain\]"),
        ('epochs = "3"', "toml:2: --epochs must be a number, not '3'"),
        ("epochs = 0", "toml:2: .*above 0"),
        ("train = 3", "toml:2: --train must be a list"),
        ('phase = "RL"', "toml:2: --phase must be"),
        ("gamma = 1", "toml:2: this run cannot use --gamma"),
        ("[rl]\nseed = 2\n[pretrain]\nseed = -1", "toml:5: --seed must be"),
        ("epochs 3", "not TOML.*line 2"),
    ],
)
def test_a_mistake_in_a_config_file_is_named_with_its_line(tmp_path, line, message):
    (tmp_path / "run.toml").write_text(f"seed = 1\n{line}\n")
    with pytest.raises(InputError, match=message):
        resolved(config=tmp_path / "run.toml")


def test_the_command_line_gives_the_typed_flags_alone():
    typed = "--epochs 10.4 --no-columns --sequential --rules --reward-weights 1 0 .5 --seed=1"
    assert parse_flags(typed.split()) == {
        **{"epochs": 10.4, "columns": False, "sequential": True},
        **{"rules": [], "reward_weights": [1, 0, 0.5], "seed": 1},
    }


def test_help_has_every_option_once_with_at_most_one_default(capsys):
    with pytest.raises(SystemExit):
        main(["train", "--help"])
    text = capsys.readouterr().out.partition("algorithms of --phase")[0]
    _, *entries = re.split(r"\n  (?=--)", text)
    assert sorted(entry.split()[0] for entry in entries) == sorted(map(flag, all_options()))
    assert max(entry.count("Default") for entry in entries) == 1
    assert entries[0].startswith("--phase") and "None" not in text


def test_an_unknown_flag_gets_a_suggestion(capsys):
    assert main(["train", "--gama", "1"]) == 2
    assert "there is no option --gama; did you mean --gamma?" in capsys.readouterr().err


def test_a_flag_with_underscores_keeps_its_value():
    flags = parse_flags(["--learning_rate", "0.001", "--init_from=my_run", "--no_columns"])
    assert flags == {"learning_rate": 0.001, "init_from": "my_run", "columns": False}


def test_true_is_no_number():
    with pytest.raises(InputError, match="--learning-rate must be a number, not True"):
        config_of(**FILES, learning_rate=True)


def test_a_resumed_run_stays_on_its_device_unless_another_is_named(tmp_path, monkeypatch):
    parsegym.train(**FILES, **QUICK, device="cpu", out=tmp_path)
    asked = []
    monkeypatch.setattr(
        "parsegym.training.distributed.find_device",
        lambda name: asked.append(name) or find_device("cpu"),
    )
    for flags in ({}, {"device": "auto"}):
        parsegym.train(out=tmp_path, resume=True, **flags)
    assert asked == ["cpu", "auto"]


def test_a_resumed_run_takes_no_word_list_that_it_would_not_read(out):
    with pytest.raises(InputError, match="--lemmas cannot change on --resume"):
        config_of(out=out, resume=True, lemmas=TEXT)


def test_the_config_of_a_run_that_samples_for_the_rules_alone_is_taken_back(out, tmp_path):
    config = config_of(phase="rl", out=out, adapt=TEXT, algorithm="rloo")
    write_config(tmp_path, config)
    assert config_of(config=tmp_path / "config.toml", out=tmp_path) == config
