"""Runs the kaon command, and writes small models and test cases for it."""

import os
import subprocess
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from models import declare, model_of

KAON = Path(os.environ.get("KAON_CLI", Path(__file__).parents[2] / "build" / "cli" / "kaon")).absolute()
MISMATCH, USAGE, IO, INVALID_MODEL, UNSUPPORTED, OUT_OF_MEMORY = range(1, 7)


def kaon(*arguments, status=0, **options):
    """Runs the command and requires an exit status. Its output must be UTF-8."""
    result = subprocess.run(
        [KAON, *map(str, arguments)], capture_output=True, encoding="utf-8", check=False, **options
    )
    assert result.returncode == status, result.stdout + result.stderr
    return result


def save_model(path, nodes, inputs, outputs):
    onnx.save(model_of(nodes, inputs, outputs), path)
    return path


def identity_model(path, rank=1, dtype=np.float32, outputs=("y",)):
    """Copies its input x to each output."""
    shape = [f"d{axis}" for axis in range(rank)]
    nodes = [helper.make_node("Identity", ["x"], [name]) for name in outputs]
    return save_model(
        path, nodes, [declare("x", dtype, shape)], [declare(name, dtype, shape) for name in outputs]
    )


def pair_model(path, dtype=np.float32):
    """Gives a - b and a + b."""
    nodes = [
        helper.make_node("Sub", ["a", "b"], ["difference"]),
        helper.make_node("Add", ["a", "b"], ["sum"]),
    ]
    a, b, difference, total = (declare(name, dtype, ["n", 2]) for name in ("a", "b", "difference", "sum"))
    return save_model(path, nodes, [a, b], [difference, total])


def save_pb(path, array, name=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save_tensor(numpy_helper.from_array(array, name), path)


def pair_case(folder, dtype=np.float32, scale=1, data_sets=2):
    """A test case for pair_model. The last expected difference is multiplied by `scale`."""
    folder.mkdir(parents=True)
    pair_model(folder / "model.onnx", dtype)
    for index in range(data_sets):
        a = np.arange(2 * index + 2, dtype=dtype).reshape(-1, 2) + 5
        b = np.ones_like(a)
        data = folder / f"test_data_set_{index}"
        save_pb(data / "input_0.pb", a, "a")
        save_pb(data / "input_1.pb", b, "b")
        save_pb(
            data / "output_0.pb",
            ((a - b) * (scale if index == data_sets - 1 else 1)).astype(dtype),
            "difference",
        )
        save_pb(data / "output_1.pb", a + b, "sum")
    return folder
