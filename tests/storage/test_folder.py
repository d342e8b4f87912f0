import json
import shutil

import pytest

import parsegym
from parsegym import InputError


def edited(**changes):
    return lambda data: json.dumps(json.loads(data) | changes).encode()


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("model.json", edited(format=4), "has format 4.*upgrade"),
        ("model.json", edited(schema={}), "model.json: is damaged"),
        ("model.json", edited(network="paper"), "not this model's weights"),
        ("model.json", edited(network="other"), "model.json: is damaged"),
        ("model.json", edited(recipe={}), "model.json: is damaged"),
        ("model.json", edited(game={"actions": "two"}), "model.json: is damaged"),
        ("model.json", lambda data: data[:100], "model.json:1: is damaged"),
        ("model.safetensors", lambda data: data[:-9], "model.safetensors: is damaged"),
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
