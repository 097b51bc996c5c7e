"""Builds the folder from which report.py runs, on a machine with no network and without the onnx package.

    pack.py FOLDER KAON [CASE...]

It takes the installed command, the kernel tests as ONNX test cases, and the cases to time. Their large
tensors are left out, and report.py draws values like them, since the time does not depend on the values.
"""

import importlib
import json
import shutil
import sys
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper

TESTS = Path(__file__).parents[2] / "tests/python"
LARGE = 1 << 16


def write_tests(folder: Path) -> None:
    sys.path.append(str(TESTS))
    for name, case in importlib.import_module("gpu_cases").CASES.items():
        home = folder / case.precision / name
        for number, (feed, outputs) in enumerate(zip(case.feeds, case.expected(), strict=True)):
            data = home / f"test_data_set_{number}"
            data.mkdir(parents=True)
            for role, arrays in (("input", feed.values()), ("output", outputs)):
                for index, array in enumerate(arrays):
                    onnx.save_tensor(numpy_helper.from_array(array), data / f"{role}_{index}.pb")
        onnx.save(case.model(), home / "model.onnx")


def hollow(source: Path, tensors: Iterable[onnx.TensorProto], target: Path) -> None:
    """Writes a file with its large float tensors zeroed and compressed, beside a list of them."""
    content, holes = bytearray(source.read_bytes()), []
    for tensor in tensors:
        values, size = numpy_helper.to_array(tensor), len(tensor.raw_data)
        if size < LARGE or values.dtype.kind != "f":
            continue
        offset = content.index(tensor.raw_data)
        content[offset : offset + size] = bytes(size)
        holes.append(
            [offset, values.size, values.dtype.str, values.mean(dtype=float), values.std(dtype=float)]
        )
    target.parent.mkdir(parents=True, exist_ok=True)
    Path(f"{target}.hollow").write_bytes(zlib.compress(content))
    Path(f"{target}.holes").write_text(json.dumps(holes))


def layers_of(model: onnx.ModelProto, first_input: onnx.TensorProto) -> dict[str, Any] | None:
    """The heavy layers of a network that works row by row, for PyTorch. None for any other network."""
    shapes = {tensor.name: list(tensor.dims) for tensor in model.graph.initializer}
    functions = {function.name: function.node for function in model.functions}
    layers: list[list[Any]] = []
    for node in (inner for outer in model.graph.node for inner in functions.get(outer.op_type, [outer])):
        attributes = {attribute.name: attribute.i for attribute in node.attribute}
        if node.op_type in ("Gemm", "MatMul") and node.input[1] in shapes:
            layers.append(["linear", *shapes[node.input[1]][:: -1 if attributes.get("transB") else 1]])
        elif node.op_type in ("Relu", "LayerNormalization"):
            layers.append([node.op_type])
        elif node.op_type == "MultiHeadAttention":
            layers.append(["attention", attributes["num_heads"]])
        elif node.op_type in ("Conv", "MatMul", "TopK"):
            return None
    return {"rows": int(np.prod(first_input.dims[:-1])), "layers": layers}


def write_benchmark(case: Path, folder: Path) -> None:
    model = onnx.load(case / "model.onnx")
    hollow(case / "model.onnx", model.graph.initializer, folder / "model.onnx")
    for file in (case / "test_data_set_0").glob("input_*.pb"):
        hollow(file, [onnx.load_tensor(file)], folder / "test_data_set_0" / file.name)
    first_input = onnx.load_tensor(case / "test_data_set_0/input_0.pb")
    (folder / "layers.json").write_text(json.dumps(layers_of(model, first_input)))


def main(folder: Path, command: Path, *cases: Path) -> None:
    (folder / "bin").mkdir(parents=True)
    shutil.copy(command, folder / "bin")
    for library in (command.parents[1] / "lib/kaon").glob("libminiz*"):
        (folder / "lib/kaon").mkdir(parents=True, exist_ok=True)
        shutil.copy(library, folder / "lib/kaon")
    for script in ("report.py", "pytorch_layers.py"):
        shutil.copy(Path(__file__).with_name(script), folder)
    write_tests(folder / "tests")
    for case in cases:
        write_benchmark(case, folder / "benchmarks" / case.name)
    megabytes = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6
    print(f"{folder} holds {megabytes:.1f} MB")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
