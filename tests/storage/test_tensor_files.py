import safetensors.torch
import torch

from parsegym.storage.tensor_files import write_tensors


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
