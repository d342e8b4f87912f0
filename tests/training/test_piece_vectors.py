from itertools import product

import numpy as np
import torch

import parsegym
from parsegym.storage.folder import load_model
from parsegym.training.piece_vectors import principal_components


def test_the_components_are_those_of_a_singular_value_decomposition():
    vectors = torch.randn(300, 6) * torch.arange(1, 7) + 5
    centred = (vectors - vectors.mean(0)).numpy()
    left, values, _ = np.linalg.svd(centred / np.linalg.norm(centred, axis=1, keepdims=True))
    wanted = left[:, :3] * np.sqrt(values[:3])
    found = principal_components(vectors, 3).numpy()[:, ::-1]
    assert np.allclose(abs(found), abs(wanted) / np.sqrt(np.mean(wanted**2)), atol=1e-3)


def test_a_student_starts_with_the_same_vector_for_the_same_pieces(
    bert, small_files, tmp_path, monkeypatch
):
    """That encoder's pieces are letters, so "abc" and "acb" have the same pieces."""
    monkeypatch.setenv("PARSEGYM_CACHE", str(tmp_path / "cache"))
    words = ["".join(letters) for letters in product("abcde", repeat=3)]
    (tmp_path / "text").write_text("\n".join(f"{word} {word}" for word in words))
    tiny = {"hidden_size": 8, "epochs": 0.01, "evaluations": 1, "learning_rate": 1e-9}
    gold = {"train": small_files["dev"], "dev": small_files["dev"], **tiny}
    parsegym.train(out=tmp_path / "teacher", encoder=bert, freeze_encoder=True, **gold)
    taught = {"teacher": tmp_path / "teacher/pretrain", "text": tmp_path / "text"}
    parsegym.train(out=tmp_path / "student", input_format="tokens", **taught, **gold)

    student = load_model(tmp_path / "student/pretrain", torch.device("cpu"))
    table = student.network.base.words.weight[1:, :8]
    vectors = dict(zip(student.blueprint.lexicon.words, table, strict=True))
    assert torch.dist(vectors["abc"], vectors["acb"]) < 1e-3
    assert torch.dist(vectors["abc"], vectors["abd"]) > 0.1
