"""A bad argument in Python is an InputError that names the cause."""

from dataclasses import replace
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import parsegym
from parsegym import InputError, Sentence
from tests.envs.cases import CHASE


@pytest.fixture(scope="module")
def parser(trained):
    return parsegym.load(trained / "pretrain")


@pytest.mark.parametrize(
    "given",
    [b"Dogs bark.", None, 3, Path("a.txt"), CHASE, [None], [b"Dogs"], [[1]], [{"a", "b"}]],
)
def test_the_parser_says_what_it_takes(parser, given):
    with pytest.raises(InputError, match="expected one string, or a list of words"):
        parser(given)


def test_a_sentence_may_be_any_iterable_of_words(parser):
    words = ["Dogs", "bark"]
    assert parser([iter(words), np.array(words), Sentence(tuple(words))]) == parser([words] * 3)


def test_score_takes_paths_and_generators(small_files):
    path = small_files["dev"]
    gold = parsegym.read_corpus(path)
    assert parsegym.score(str(path), path) == parsegym.score(iter(gold), [path])
    assert parsegym.score(path, path) == parsegym.score(gold, gold)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((None, [CHASE]), "gold must be a path"),
        (([CHASE], [["Dogs"]]), "system must be a path"),
        (("no.conllu", [CHASE]), "no.conllu: cannot be read"),
        (([CHASE], [replace(CHASE, heads=(0,))]), "3 words, but 1 heads"),
        (([CHASE], [CHASE], "pos"), "tags must be"),
    ],
)
def test_score_names_a_bad_argument(arguments, message):
    with pytest.raises(InputError, match=message):
        parsegym.score(*arguments)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("epochs", "2"),
        ("seed", 1.5),
        ("sequential", "no"),
        ("out", 3),
        ("train", [3]),
        ("layers", 3),
        ("gamma", [0.5]),
        ("vectors", {}),
        ("threads", 10**6),
        ("batch_tokens", 10**30),
        ("hidden_size", 10**6),
        ("hidden_size", 10**5),
    ],
)
def test_train_names_a_bad_option_and_leaves_no_folder(small_files, tmp_path, name, value):
    with pytest.raises(InputError, match="--" + name.replace("_", "-")):
        parsegym.train(**{"out": tmp_path / "run", "train": small_files["dev"], name: value})
    assert not [*tmp_path.iterdir()]


def test_train_takes_numpys_numbers_and_half_an_epoch(small_files, tmp_path):
    options = {
        "hidden_size": np.int64(8),
        "dropout": np.float32(0.1),
        "layers": np.array(["tag"]),
        "overwrite": 1,
    }
    options |= {"epochs": 0.5, "batch_tokens": 50, "evaluations": 1, "resume": None}
    assert 0.5 <= parsegym.train(train=small_files["dev"], out=tmp_path, **options)["epoch"] < 0.7


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"folder": None}, "expected a file's name"), ({"device": "mps"}, "lacks operations")],
)
def test_load_names_a_bad_argument(trained, arguments, message):
    with pytest.raises(InputError, match=message):
        parsegym.load(**{"folder": trained / "pretrain"} | arguments)


@pytest.mark.parametrize(
    ("options", "message"), [({"sentense": 0}, "no option 'sentense'"), (3, "must be a dict")]
)
def test_reset_refuses_an_option_that_it_does_not_know(options, message):
    views = gymnasium.make, gymnasium.make_vec, lambda _, **own: parsegym.parallel_env(**own)
    for make in views:
        with pytest.raises(InputError, match=message):
            make("parsegym/Parse-v0", corpus=[CHASE]).reset(options=options)


def test_columns_may_be_arrays(tmp_path):
    loose = replace(CHASE, heads=np.array(CHASE.heads), edges={*CHASE.edges})
    assert parsegym.score([loose], [loose])["las"] == 100
    parsegym.write_corpus([loose, replace(CHASE, heads=("2", "0", "2"), id="")], tmp_path / "a")
    assert parsegym.read_corpus(tmp_path / "a") == [CHASE, CHASE]
