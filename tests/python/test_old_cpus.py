"""The portable binary, on emulated CPUs that lack what its faster kernels need."""

import platform
import shutil

import numpy as np
import onnx
import pytest

from build_support import run
from cli_support import KAON
from generated_models import MODELS

QEMU = shutil.which("qemu-x86_64")
pytestmark = pytest.mark.skipif(
    platform.machine() != "x86_64" or not QEMU, reason="needs x86-64 and qemu-x86_64"
)


# In turn: no SSE4, no AVX, no AVX2 or FMA, no AVX-512.
@pytest.mark.parametrize("cpu", ["qemu64", "Nehalem", "SandyBridge", "Haswell"])
@pytest.mark.parametrize("name", ["windows", "recurrent", "trees", "integers", "indexing", "delicate"])
def test_same_bits_as_here(tmp_path, cpu, name):
    model, events = MODELS[name]()
    onnx.save(model, tmp_path / "model.onnx")
    np.savez(tmp_path / "event.npz", *events[0])

    def outputs(*emulator):
        run(*emulator, KAON, "run", "model.onnx", "event.npz", "-o", "outputs.npz", cwd=tmp_path)
        with np.load(tmp_path / "outputs.npz") as arrays:
            return {name: array.tobytes() for name, array in arrays.items()}

    expected = outputs()
    assert expected
    assert outputs(QEMU, "-cpu", cpu) == expected
