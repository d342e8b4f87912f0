"""What flags come to, and which of them are named as unused."""

import json
import re
import shutil

import pytest

import parsegym
from parsegym import InputError
from parsegym.data.corpora.sample import sample_corpus
from parsegym.storage.checkpoint import read_header
from parsegym.training.algorithms import ALGORITHMS
from parsegym.training.options import Options, flag
from parsegym.training.recipe import make_recipe, warn_of_unused
from tests.agents.models import recipe_of, tiny

RL = {"phase": "rl"}
SENTENCES = sample_corpus("dev")[:3]


@pytest.mark.parametrize(
    ("name", "options", "algorithm", "pace", "gold_weight", "has_dropout"),
    [
        ("fast", {}, "dagger", "one", 0, True),
        ("fast", {"actions": "one"}, "dagger", "one", 0, True),
        ("fast", {"actions": "several"}, "correction", "several", 0, True),
        ("fast", {"step_limit": 2}, "correction", "several", 0, True),
        ("fast", {"step_limit": 2, "sequential": True}, "dagger", "one", 0, True),
        ("fast", {"gold_loss": "sampled"}, "cloning", "one", 0, True),
        ("paper", {"preset": "paper"}, "cloning", "one", 0, True),
        ("fast", RL, "reinforce", "one", 0.03, False),
        ("fast", RL | {"dropout": 0.1}, "reinforce", "one", 0.03, True),
        ("fast", RL | {"reward_loss": "sampled", "dropout": 0.1}, "sampled", "one", 0, False),
        ("fast", RL | {"gold_loss": "sampled"}, "sampled", "one", 0, False),
        ("fast", RL | {"actions": "several"}, "expected", "several", 0.3, True),
        ("fast", RL | {"step_limit": 2}, "expected", "several", 0.3, True),
        ("fast", RL | {"reward_loss": "expected"}, "expected", "several", 0.3, True),
        (
            "fast",
            RL | {"reward_loss": "immediate", "actions": "one"},
            "immediate",
            "one",
            0.07,
            True,
        ),
        ("paper", RL | {"preset": "paper"}, "sampled", "one", 0, False),
        (
            "paper",
            RL | {"preset": "paper", "reward_loss": "expected"},
            "expected",
            "one",
            0.03,
            True,
        ),
    ],
)
def test_what_the_flags_come_to(name, options, algorithm, pace, gold_weight, has_dropout):
    recipe = recipe_of(*tiny(SENTENCES, name), **options)
    assert (recipe.algorithm, recipe.actions, recipe.gold_weight) == (algorithm, pace, gold_weight)
    assert bool(recipe.dropout) == has_dropout
    assert bool(recipe.rewards.consistency) == bool(recipe.foresight) == ("phase" in options)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("paper", {"actions": "several"}, "paper network needs --actions one"),
        ("paper", {"algorithm": "dagger"}, "cannot learn by --algorithm dagger"),
        ("fast", {"algorithm": "reinforce"}, "is for --phase rl"),
    ],
)
def test_what_does_not_go_together_is_refused(name, options, message):
    with pytest.raises(InputError, match=message):
        recipe_of(*tiny(SENTENCES, name), **options)


@pytest.mark.parametrize(
    ("name", "given", "unused"),
    [
        ("fast", {"gamma": 0.1, "consistency": 1, "patience": 2}, "consistency gamma"),
        ("fast", {"gold_weight": 1, "reward_loss": "expected"}, "gold_weight reward_loss"),
        ("fast", {"gold_loss": "sampled", "reward_weights": (1, 1, 2)}, ""),
        ("fast", {"gold_loss": "sampled", "actions": "several"}, "gold_loss"),
        ("fast", {"encoder_rate": 0.1, "freeze_encoder": True}, "encoder_rate freeze_encoder"),
        ("fast", RL | {"gold_loss": "sampled", "gamma": 0.1, "gold_weight": 1}, ""),
        ("one-action", RL | {"gold_loss": "sampled"}, ""),
        ("fast", RL | {"gold_loss": "sampled", "reward_loss": "sampled"}, "gold_loss"),
        ("fast", RL | {"reward_loss": "immediate", "gamma": 0.1, "patience": 2}, "gamma patience"),
        ("fast", RL | {"reward_loss": "sampled", "dropout": 0.1}, "dropout"),
        ("fast", RL | {"fade_dropout": True, "cache_encoder": True}, "cache_encoder fade_dropout"),
        ("fast", RL | {"fade_dropout": True, "dropout": 0.1}, ""),
        ("fast", RL | {"constituents": "gold", "foresight": False}, ""),
        ("fast", RL | {"constituents": "gold", "rules": ("tree",)}, "constituents"),
        ("fast", RL | {"consistency": 0, "foresight": False}, "foresight"),
        ("fast", RL | {"consistency": 1, "rules": ()}, "consistency"),
        ("joint", {"phase": "joint", "actions": "one", "alpha": 1, "gamma": 1}, "actions gamma"),
    ],
)
def test_unused_flags_are_named_and_no_others(caplog, name, given, unused):
    blueprint, options = tiny(SENTENCES, name)[0].blueprint, Options(**given)
    warn_of_unused(given, options, make_recipe(options, blueprint, 100), blueprint)
    assert re.findall(r"--[\w-]+", caplog.text) == [*map(flag, unused.split())]


def stored(folder):
    return json.loads((folder / "model.json").read_text())


def test_a_model_goes_on_at_the_other_pace_and_each_keeps_its_limit(small_files, tmp_path, caplog):
    quick = {"out": tmp_path, "epochs": 1, "evaluations": 1, "overwrite": True}
    metrics = parsegym.train(
        train=small_files["dev"], hidden_size=8, step_limit=2, gamma=1, **quick
    )
    assert metrics["played"]["steps"] == metrics["dev"]["steps"] == 2
    assert "does not use --gamma" in caplog.text
    caplog.clear()
    metrics = parsegym.train(phase="rl", actions="one", **quick)
    assert metrics["played"]["steps"] != metrics["dev"]["steps"] == 2
    assert stored(tmp_path / "rl")["game"]["step_limits"] == {"several": 2, "one": 16}
    parsegym.train(init_from=tmp_path / "rl", actions="several", **quick)
    assert stored(tmp_path / "pretrain")["recipe"]["algorithm"] == "correction"
    assert "does not use" not in caplog.text  # what is inherited is not named


def test_a_resumed_run_keeps_its_recipe_when_the_defaults_change(trained, tmp_path, monkeypatch):
    folder = shutil.copytree(trained / "pretrain", tmp_path / "pretrain")
    monkeypatch.setattr(ALGORITHMS["dagger"], "learning_rate", 1.0)
    parsegym.train(out=tmp_path, resume=True, epochs=4, dropout=0.05, patience=99)
    recipe = read_header(folder)["recipe"]
    assert (recipe["learning_rate"], recipe["epochs"], recipe["dropout"]) == (8e-3, 4, 0.05)
    with pytest.raises(InputError, match="--actions cannot change"):
        parsegym.train(out=tmp_path, resume=True, actions="several")
