"""What holds on any machine, with or without GPU libraries."""

import pytest

import kaon
import models
from cli_support import kaon as command


@pytest.mark.parametrize("device", ["cuda:99", "vulkan:99"])
def test_an_absent_gpu_is_an_error(device):
    with pytest.raises(kaon.Error, match=f"the device '{device}' is not available \\(.+\\)") as refusal:
        kaon.InferenceSession(models.dense(), device=device)
    assert refusal.value.code == kaon.ErrorCode.DEVICE


@pytest.mark.parametrize("device", ["gpu", "cuda:", "cuda:-1", "cpu:0", "vulkan:one"])
def test_an_unknown_name_is_an_error(device):
    with pytest.raises(kaon.Error, match="unknown device"):
        kaon.InferenceSession(models.dense(), device=device)


def test_auto_says_what_it_took(caplog):
    caplog.set_level("INFO", "kaon")
    device = kaon.InferenceSession(models.dense(), device="auto").placement.device
    assert f"the device 'auto' is {'the CPU' if device.id == 'cpu' else device.id}" in caplog.text


def test_the_command_lists_the_devices():
    listed = [line.split()[0] for line in command("devices").stdout.splitlines()]
    assert listed == ["device", "cpu", *(gpu.id for gpu in kaon.list_devices())]
