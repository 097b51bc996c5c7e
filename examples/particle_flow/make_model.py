"""Writes a small particle-flow transformer as an ONNX file.

It maps each detector element (a track or a calorimeter cluster) to a particle class and a momentum, with
attention between all elements of the event. The weights are seeded random numbers: the model has the cost
of a real one and none of its physics. Attention is spelled as exporters spell it: MatMul, Softmax, MatMul.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper

FEATURES = 17
WIDTH = 128
HEADS = 8
LAYERS = 3
CLASSES = 6  # none, charged hadron, neutral hadron, photon, electron, muon
MOMENTUM_COMPONENTS = 5  # pt, eta, sin phi, cos phi, energy


class GraphWriter:
    """Each method adds nodes and returns the name of their result."""

    def __init__(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[TensorProto] = []

    def op(self, kind: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = output or f"{kind.lower()}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def constant(self, values: ArrayLike, dtype: str = "float32") -> str:
        name = f"constant_{len(self.weights)}"
        self.weights.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def linear(self, x: str, inputs: int, outputs: int, output: str = "") -> str:
        weight = self.constant(self.rng.normal(0, inputs**-0.5, (inputs, outputs)))
        bias = self.constant(self.rng.normal(0, 0.1, outputs))
        return self.op("Add", self.op("MatMul", x, weight), bias, output=output)

    def perceptron(self, x: str, inputs: int, hidden: int, outputs: int, output: str = "") -> str:
        return self.linear(self.op("Relu", self.linear(x, inputs, hidden)), hidden, outputs, output)

    def normalize(self, x: str) -> str:
        scale, bias = self.rng.normal(1, 0.1, WIDTH), self.rng.normal(0, 0.1, WIDTH)
        return self.op("LayerNormalization", x, self.constant(scale), self.constant(bias))

    def reshape(self, x: str, *shape: int) -> str:
        return self.op("Reshape", x, self.constant(shape, "int64"))

    def attention(self, x: str) -> str:
        head_size = WIDTH // HEADS

        def project(order: list[int]) -> str:
            heads = self.reshape(self.linear(x, WIDTH, WIDTH), 0, HEADS, head_size)
            return self.op("Transpose", heads, perm=order)

        queries, keys, values = project([1, 0, 2]), project([1, 2, 0]), project([1, 0, 2])
        scores = self.op("Mul", self.op("MatMul", queries, keys), self.constant(head_size**-0.5))
        mixed = self.op("MatMul", self.op("Softmax", scores, axis=-1), values)
        joined = self.reshape(self.op("Transpose", mixed, perm=[1, 0, 2]), 0, WIDTH)
        return self.linear(joined, WIDTH, WIDTH)


def make_model(seed: int = 0) -> onnx.ModelProto:
    writer = GraphWriter(seed)
    x = writer.perceptron("elements", FEATURES, WIDTH, WIDTH)
    for _ in range(LAYERS):
        x = writer.op("Add", x, writer.attention(writer.normalize(x)))
        x = writer.op("Add", x, writer.perceptron(writer.normalize(x), WIDTH, 2 * WIDTH, WIDTH))
    x = writer.normalize(x)
    writer.op("Softmax", writer.perceptron(x, WIDTH, WIDTH, CLASSES), axis=-1, output="classes")
    writer.perceptron(x, WIDTH, WIDTH, MOMENTUM_COMPONENTS, output="momenta")

    def per_element(name: str, size: int) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["element_count", size])

    graph = helper.make_graph(
        writer.nodes,
        "particle_flow",
        [per_element("elements", FEATURES)],
        [per_element("classes", CLASSES), per_element("momenta", MOMENTUM_COMPONENTS)],
        writer.weights,
    )
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)])
    helper.set_model_props(model, {"heads": str(HEADS)})
    return model


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    onnx.save(make_model(), parser.parse_args().output)
