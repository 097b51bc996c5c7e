"""Small models for the tests."""

import os

import numpy as np
from onnx import helper, numpy_helper

# With spaces, an accent, and a byte that is not UTF-8.
AWKWARD_NAME = os.fsdecode("données du run ".encode() + b"\xff")
WEIGHTS = np.arange(12, dtype=np.float32).reshape(3, 4) - 5


def declare(name, dtype, shape):
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)


def model_of(nodes, inputs, outputs, **weights):
    initializers = [numpy_helper.from_array(value, name) for name, value in weights.items()]
    graph = helper.make_graph(nodes, "test", inputs, outputs, initializers)
    return helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)])


def identity(dtype, shape=("rows", "columns")):
    node = helper.make_node("Identity", ["x"], ["y"])
    return model_of([node], [declare("x", dtype, shape)], [declare("y", dtype, shape)])


def dense():
    """product = x @ WEIGHTS and positive = relu(product)."""
    return model_of(
        [
            helper.make_node("MatMul", ["x", "w"], ["product"]),
            helper.make_node("Relu", ["product"], ["positive"]),
        ],
        [declare("x", "float32", ["rows", 3])],
        [declare("product", "float32", ["rows", 4]), declare("positive", "float32", ["rows", 4])],
        w=WEIGHTS,
    )


def loop():
    """total = sum(range(trips))"""
    body = helper.make_graph(
        [helper.make_node("Identity", ["go"], ["again"]), helper.make_node("Add", ["sum", "i"], ["next"])],
        "body",
        [declare("i", "int64", []), declare("go", "bool", []), declare("sum", "int64", [])],
        [declare("again", "bool", []), declare("next", "int64", [])],
    )
    return model_of(
        [helper.make_node("Loop", ["trips", "", "zero"], ["total"], body=body)],
        [declare("trips", "int64", [])],
        [declare("total", "int64", [])],
        zero=np.int64(0),
    )


def ramp():
    """y = arange(count), so a small input can ask for any amount of memory."""
    node = helper.make_node("Range", ["zero", "count", "one"], ["y"])
    count, y = declare("count", "int64", []), declare("y", "int64", ["n"])
    return model_of([node], [count], [y], zero=np.int64(0), one=np.int64(1))


def rows(count):
    """An input for dense() of small integers, so that its outputs are exact."""
    return np.random.default_rng(count).integers(-9, 10, (count, 3)).astype(np.float32)
