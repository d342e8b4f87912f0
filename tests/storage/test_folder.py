import json
import os
import shutil
from itertools import count
from pathlib import Path

import pytest

import parsegym
from parsegym import InputError


def edited(**changes):
    return lambda data: json.dumps(json.loads(data) | changes).encode()


def inside(part, **changes):
    return lambda data: edited(**{part: json.loads(data)[part] | changes})(data)


def sized(**changes):
    return inside("sizes", **changes)


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("model.json", edited(format=5), "has format 5.*upgrade"),
        ("model.json", edited(schema={}), "model.json: is damaged"),
        ("model.json", edited(network="paper"), "not this model's weights"),
        ("model.json", edited(network="other"), "model.json: is damaged"),
        ("model.json", edited(config=3), "model.json: is damaged"),
        ("model.json", inside("config", rules=5), "is damaged.*rules cannot be 5"),
        ("model.json", inside("config", reward_weights=[1]), "is damaged.*reward_weights"),
        ("model.json", inside("config", hidden_size=[[1]]), "is damaged.*hidden_size"),
        ("model.json", inside("schema", tag_column="x"), "is damaged.*tag_column"),
        ("model.json", inside("schema", lemma_tables={"words": 5}), "is damaged.*words"),
        ("model.json", inside("schema", column_rules={"settled": 5}), "is damaged.*settled"),
        ("model.json", edited(game={"actions": "two"}), "model.json: is damaged"),
        ("model.json", lambda data: data[:100], "model.json:1: is damaged"),
        ("model.safetensors", lambda data: data[:-9], "model.safetensors: is damaged"),
        ("model.safetensors", lambda data: data[:-4000] + 4000 * b"\xff", "checksum"),
        ("model.safetensors", lambda data: data[:-4] + b"1234", "checksum"),
        ("model.json", edited(weights="0"), "is of another model.json"),
        *(
            ("model.json", sized(**size), "model.json: is damaged: its sizes.*too large")
            for size in ({"hidden": 20_000}, {"hidden": 10**6}, {"arc": 10**30}, {"word": 10**9})
        ),
    ],
)
def test_a_damaged_or_newer_folder_is_named(trained, tmp_path, name, damage, message):
    folder = shutil.copytree(trained / "pretrain", tmp_path / "model")
    (folder / name).write_bytes(damage((folder / name).read_bytes()))
    with pytest.raises(InputError, match=message):
        parsegym.load(folder)


def test_the_folder_above_a_model_gets_a_hint(trained):
    with pytest.raises(InputError, match=r"try .*pretrain"):
        parsegym.load(trained)


def test_countless_small_layers_are_refused(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("format-2") / "paper", tmp_path / "model")
    (folder / "model.json").write_bytes(sized(depth=10**6)((folder / "model.json").read_bytes()))
    with pytest.raises(InputError, match="is damaged: its sizes"):
        parsegym.load(folder)


def test_damaged_weights_without_a_checksum_are_named(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("format-2") / "paper", tmp_path / "model")
    weights = folder / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-4000] + 4000 * b"\xff")
    with pytest.raises(InputError, match=r"model\.safetensors: is damaged.*not finite"):
        parsegym.load(folder)


def test_a_model_that_is_overwritten_opens_whole_at_every_moment(
    small_files, tmp_path, monkeypatch
):
    old = Path(__file__).with_name("format-2") / "paper"
    folder, replace, numbers = shutil.copytree(old, tmp_path / "pretrain"), os.replace, count()

    def watched(source, target):
        replace(source, target)
        shutil.copytree(folder, tmp_path / f"moment-{next(numbers):02}")

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", watched)
        options = {"hidden_size": 8, "epochs": 1, "evaluations": 1}
        parsegym.train(train=small_files["dev"], out=tmp_path, overwrite=True, **options)
    places = old, folder, *sorted(tmp_path.glob("moment-*"))
    before, after, *moments = (parsegym.load(place)("The old dog barks.") for place in places)
    assert before != after
    assert moments == [before] * moments.count(before) + [after] * moments.count(after)
    assert moments[0] == before and moments[-1] == after
