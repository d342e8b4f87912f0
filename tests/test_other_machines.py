"""What CUDA and MPS refuse, imitated with mocks on a machine that has neither."""

import numpy as np
import pytest
import torch
from torch.overrides import TorchFunctionMode

import parsegym
from parsegym.devices import find_device
from parsegym.envs import TensorEnv
from parsegym.envs.oracle import draw_slots
from parsegym.training.algorithms.rloo import advantages
from tests.envs.cases import SMALL

NO_KERNEL = "CUDA error: no kernel image is available for execution on the device"


class GpuWithoutKernels(TorchFunctionMode):
    """Memory on ``cuda`` can be had, as a meta tensor, but nothing can be computed with it."""

    def __torch_function__(self, function, types, arguments=(), keywords=None):
        if function is torch.Tensor.add and arguments[0].is_meta:
            raise RuntimeError(f"{NO_KERNEL}\nAdvice on debugging")
        return function(*arguments, **keywords or {})


@pytest.fixture
def listed_gpu(monkeypatch):
    """torch lists a GPU, whose tensors are meta tensors."""
    zeros = torch.zeros
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(
        torch, "zeros", lambda size, device: zeros(size, device=device.replace("cuda", "meta"))
    )


def test_auto_takes_a_gpu_that_works(listed_gpu, caplog):
    assert find_device("auto") == torch.device("meta")
    assert not caplog.messages


def test_auto_says_why_it_leaves_a_gpu_without_kernels_for_the_cpu(listed_gpu, caplog):
    with GpuWithoutKernels():
        assert find_device("auto") == torch.device("cpu")
        with pytest.raises(parsegym.InputError, match=NO_KERNEL):
            find_device("cuda")
    [message] = caplog.messages
    assert message.startswith("Running on the CPU") and message.endswith(NO_KERNEL)


class WithoutFloat64(TorchFunctionMode):
    """As on MPS, no operation gives float64, but on tensors that are new or from ``cpu()``."""

    def __init__(self):
        super().__init__()
        self.on_cpu = {}

    def __torch_function__(self, function, types, arguments=(), keywords=None):
        result = function(*arguments, **keywords or {})
        if not isinstance(result, torch.Tensor):
            return result
        if function is torch.Tensor.cpu:
            result = result.clone()
        stays = function is not torch.Tensor.to and any(id(x) in self.on_cpu for x in arguments)
        if stays or function in (torch.Tensor.cpu, torch.tensor):
            self.on_cpu[id(result)] = result
        elif result.dtype == torch.float64:
            raise TypeError("this device has no float64")
        return result


def test_an_agent_is_evaluated_without_float64():
    with WithoutFloat64():
        env = TensorEnv(**SMALL, reward_weights=np.ones(3), consistency=1, step_cost=0.5)
        scores = parsegym.evaluate_agent(lambda _: torch.zeros(2, 4, 2, dtype=torch.long), env)
    # One step, and then every word lacks a head, which breaks one of four rules.
    assert scores["return"] == pytest.approx(-0.5 - 1 / 4)


def test_advantages_are_computed_without_float64_on_the_device():
    rewards, is_local = torch.tensor([1.0, 3.0]).clone(), torch.tensor([True])
    with WithoutFloat64():
        assert advantages(rewards.view(1, 2, 1, 1), is_local).flatten().tolist() == [-1, 1]


def test_the_oracle_draws_on_its_generators_device(monkeypatch):
    rand = torch.rand

    def checked_rand(shape, generator, device):
        if generator.device != device:
            raise RuntimeError(f"Expected a '{device}' device type for generator")
        return rand(shape, generator=generator, device=device)

    monkeypatch.setattr(torch, "rand", checked_rand)
    slots = torch.ones(2, 3, 6, dtype=torch.bool, device="meta")
    drawn = draw_slots(slots, torch.Generator())
    assert (drawn.device, drawn.shape) == (slots.device, (2, 3))
