"""Writes a float16 network of the shape of a TPC cluster finder's, with random weights."""

import sys
from itertools import pairwise

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

WIDTHS = [246, 128, 128, 64, 32, 7]


def make_model() -> onnx.ModelProto:
    rng = np.random.default_rng(0)
    nodes, weights, value = [], [], "charges"
    for layer, (inputs, outputs) in enumerate(pairwise(WIDTHS)):
        for name, shape in ((f"w{layer}", (inputs, outputs)), (f"b{layer}", (outputs,))):
            weights.append(
                numpy_helper.from_array(rng.normal(0, inputs**-0.5, shape).astype(np.float16), name)
            )
        is_last = layer == len(WIDTHS) - 2
        product = "scores" if is_last else f"sum{layer}"
        nodes.append(helper.make_node("Gemm", [value, f"w{layer}", f"b{layer}"], [product]))
        if not is_last:
            value = f"layer{layer}"
            nodes.append(helper.make_node("Relu", [product], [value]))
    graph = helper.make_graph(
        nodes,
        "cluster_finder",
        [helper.make_tensor_value_info("charges", TensorProto.FLOAT16, ["clusters", WIDTHS[0]])],
        [helper.make_tensor_value_info("scores", TensorProto.FLOAT16, ["clusters", WIDTHS[-1]])],
        weights,
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


if __name__ == "__main__":
    onnx.save(make_model(), sys.argv[1])
