import safetensors.torch
import torch

from parsegym.storage.array_files import expanded
from parsegym.storage.tensor_files import as_tensors, compacted, write_tensors


def test_the_library_reads_what_was_written(tmp_path):
    matrix = torch.arange(6.0).view(2, 3)
    tensors = {
        "tied": matrix,
        "transposed": matrix.T,
        "half": matrix[0].half(),
        "flags": matrix > 2,
        "count": torch.tensor(7),
        "empty": torch.zeros(0, 3),
    }
    write_tensors(tmp_path / "file", tensors, {"note": "é"})
    torch.testing.assert_close(
        safetensors.torch.load_file(tmp_path / "file"), tensors, atol=0, rtol=0
    )
    with safetensors.safe_open(tmp_path / "file", "pt") as file:
        assert file.metadata()["note"] == "é"


def test_compacted_weights_come_back_within_half_a_step_of_each_row():
    matrix = torch.randn(200, 100) * torch.logspace(-1, 1, 200)[:, None]
    weights = {"matrix": matrix, "zeros": 0 * matrix, "bias": matrix[0], "count": torch.tensor(7)}
    stored = compacted(weights)
    assert (stored["matrix"].dtype, stored["bias"].dtype) == (torch.int8, torch.half)
    found = as_tensors(expanded({name: x.numpy() for name, x in stored.items()}))
    assert found.keys() == weights.keys()
    assert ((found["matrix"] - matrix).abs() <= matrix.abs().amax(1, keepdim=True) / 250).all()
    assert not found["zeros"].any()
    assert found["count"] == 7
