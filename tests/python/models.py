"""Small models for the tests."""

import numpy as np
from onnx import helper, numpy_helper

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


def rows(count):
    """An input for dense() of small integers, so that its outputs are exact."""
    return np.random.default_rng(count).integers(-9, 10, (count, 3)).astype(np.float32)
