from pathlib import Path

import pytest

import parsegym
from parsegym import InputError
from parsegym.training.inheritance import resolve


def options_of(given):
    return resolve(given).options


def test_rl_inherits_all_but_what_is_given(trained, four_layers):
    options = options_of({"phase": "rl", "out": trained, "gamma": 0.4})
    assert options.train == tuple(map(str, four_layers["train"]))
    assert (options.epochs, options.batch_tokens, options.gamma) == (3, 100, 0.4)


def test_a_new_budget_or_corpus_replaces_the_whole_old_one(trained):
    options = options_of({"phase": "rl", "out": trained, "minutes": 3, "data": "sample"})
    assert (options.epochs, options.minutes, options.train, options.dev) == (None, 3, (), ())
    options = options_of({"phase": "rl", "out": trained, "train": "other.conllu"})
    assert (options.train, options.dev) == ((str(Path.cwd() / "other.conllu"),), ())


def test_a_learning_rate_passes_on_within_its_phase_only(small_files, tmp_path):
    quick = {"hidden_size": 8, "epochs": 1, "evaluations": 1}
    parsegym.train(train=small_files["dev"], dev=None, out=tmp_path, learning_rate=0.1, **quick)
    assert options_of({"phase": "rl", "out": tmp_path}).learning_rate is None
    assert options_of({"init_from": tmp_path / "pretrain"}).learning_rate == 0.1


def test_the_network_cannot_change_between_phases(trained):
    same = {"hidden_size": 32, "tags": "upos", "layers": ("sem", "syn", "tag", "bracket")}
    assert options_of({"phase": "rl", "out": trained, **same}).hidden_size == 32
    assert options_of({"phase": "rl", "out": trained, "layers": ("tag", "syn", "sem")}).epochs == 3
    with pytest.raises(InputError, match="--layers tag syn sem, which cannot change"):
        options_of({"phase": "rl", "out": trained, "layers": ["tag"]})
    with pytest.raises(InputError, match="--preset fast, which cannot change"):
        options_of({"phase": "rl", "out": trained, "preset": "paper"})


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"phase": "rl"}, "no pretrained model"),
        ({"phase": "jointly"}, "--phase must be"),
        ({"epochs": 0}, "--epochs must be above 0"),
        ({"minutes": float("nan")}, "--minutes must be above 0"),
        ({"gamma": 1.5}, "--gamma"),
        ({"dropout": 1}, "--dropout"),
        ({"layers": []}, "--layers"),
        ({"reward_weights": (1, -1, 1)}, "--reward-weights"),
        ({"data": "ewt", "train": "a"}, "not both"),
        ({"data_dir": "."}, "needs --data"),
        ({"rules": [lambda sentence: True]}, "top of a module"),
        ({"alpha": -1}, "--alpha must be"),
        ({"reward": "mine"}, "--reward must be"),
        ({"algorithm": "mine"}, "--algorithm must be"),
        ({"preset": "joint-fast"}, "--preset must be"),
        ({"epoch": 3}, "no option 'epoch'"),
    ],
)
def test_mistakes_are_named(tmp_path, given, message):
    with pytest.raises(InputError, match=message):
        options_of({"out": tmp_path} | given)
