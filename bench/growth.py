"""Times loading graphs of several forms at 10,000 and 100,000 nodes, each in a new process."""

import argparse
import multiprocessing
import resource
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

import kaon


class Graph:
    """Its input "x" has rows of 8."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self.random = np.random.default_rng(0)

    def op(self, op_type: str, *inputs: str, **attributes: Any) -> str:
        self.nodes.append(helper.make_node(op_type, inputs, [f"v{len(self.nodes)}"], **attributes))
        return str(self.nodes[-1].output[0])

    def constant(self, values: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(values), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def weights(self, *shape: int) -> str:
        return self.constant(self.random.standard_normal(shape, np.float32) / 4)


def residual_layer(g: Graph, x: str) -> str:
    return g.op("Add", x, g.op("Relu", g.op("Add", g.op("MatMul", x, g.weights(8, 8)), g.weights(8))))


def shape_arithmetic(g: Graph, x: str) -> str:
    rows = g.op("Slice", g.op("Shape", x), g.constant([0]), g.constant([1]))
    split = g.op("Reshape", x, g.op("Concat", rows, g.constant([2, 4]), axis=0))
    return g.op("Reshape", g.op("Softmax", g.op("Transpose", split, perm=[0, 2, 1])), g.constant([-1, 8]))


def selection(g: Graph, x: str) -> str:
    kept = g.op("Greater", g.op("ReduceMax", x, axes=[1], keepdims=0), g.constant(np.float32(-9)))
    return g.op("Compress", g.op("Sin", x), kept, axis=0)


# Each is applied to its own result until there are nodes enough.
FORMS: dict[str, Callable[[Graph, str], str]] = {
    "a chain of elementwise operators": lambda g, x: g.op("Tanh", g.op("Add", x, g.weights(8))),
    "residual layers": residual_layer,
    "one value with many readers": lambda g, x: g.op(
        "Add", x, g.op("Relu", g.op("MatMul", "x", g.weights(8, 8)))
    ),
    "shape arithmetic": shape_arithmetic,
    "a growing Concat": lambda g, x: g.op("Concat", g.op("Neg", x), "x", axis=0),
    "sizes that depend on data": selection,
}


def write_model(form: Callable[[Graph, str], str], nodes: int, path: Path) -> None:
    g, x = Graph(), "x"
    while len(g.nodes) < nodes:
        x = form(g, x)
    given = helper.make_tensor_value_info("x", TensorProto.FLOAT, [None, 8])
    graph = helper.make_graph(
        g.nodes, "growth", [given], [helper.make_empty_tensor_value_info(x)], g.constants
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]), path)


def load(path: Path) -> str:
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.perf_counter()
    kaon.InferenceSession(path)
    seconds, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return f"{seconds:.2f} s, {(after - before) * 1024 / 1e6:.0f} MB"


def main() -> None:
    argparse.ArgumentParser("python -m bench.growth", description=__doc__).parse_args()
    print("| graph | 10,000 nodes | 100,000 nodes |\n| --- | ---: | ---: |")
    with (
        tempfile.TemporaryDirectory() as folder,
        multiprocessing.get_context("forkserver").Pool(1, maxtasksperchild=1) as pool,
    ):
        path = Path(folder, "model.onnx")
        for name, form in FORMS.items():
            cells = []
            for nodes in (10_000, 100_000):
                write_model(form, nodes, path)
                cells.append(pool.apply(load, [path]))
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
