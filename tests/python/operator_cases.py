"""One-node models, and their comparison with ONNX Runtime or with the onnx package's reference."""

from dataclasses import dataclass

import numpy as np
import onnxruntime
import pytest
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

import kaon
import models

MICROSOFT = "com.microsoft"


@dataclass
class Fixed:
    """An input that the model holds as an initializer."""

    array: np.ndarray


def floats(*shape, dtype=np.float32):
    return np.random.default_rng([len(shape), *shape]).standard_normal(shape).astype(dtype)


def distinct(count, *shape):
    """Several different arrays of one shape."""
    return list(floats(count, *shape))


def below(limit, *shape, dtype=np.int64):
    return np.random.default_rng([limit, *shape]).integers(0, limit, shape).astype(dtype)


def ints(*values):
    return np.array(values, np.int64)


def fixed(*values):
    return Fixed(ints(*values))


def onnx_runtime(model, feed):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feed)


def reference(model, feed):
    return ReferenceEvaluator(model).run(None, feed)


def assert_agree(actual, expected, rtol=1e-4, atol=1e-5):
    assert len(actual) == len(expected)
    for got, wanted in zip(actual, map(np.asarray, expected), strict=True):
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
        if wanted.dtype.kind in "biuOU":
            np.testing.assert_array_equal(got, wanted)
            continue
        # Kaon computes 16-bit floats in float32, and so rounds less often than the oracles.
        coarse = {"float16": 2**-9, "bfloat16": 2**-6}.get(wanted.dtype.name, 0)
        np.testing.assert_allclose(
            got.astype(np.float64), wanted.astype(np.float64), max(rtol, coarse), max(atol, coarse)
        )


class Case:
    """`oracle` is one of the two above, or a function of the input arrays that returns the outputs."""

    def __init__(self, op, opset, /, *inputs, outputs=1, domain="", oracle=onnx_runtime, **attributes):
        names = ["" if value is None else f"in{index}" for index, value in enumerate(inputs)]
        results = [f"out{index}" for index in range(outputs)] if isinstance(outputs, int) else outputs
        self.node = helper.make_node(op, names, results, domain=domain, **attributes)
        self.opset = opset
        self.oracle = oracle
        given = {name: value for name, value in zip(names, inputs, strict=True) if name}
        self.weights = {name: value.array for name, value in given.items() if isinstance(value, Fixed)}
        self.feed = {name: np.asarray(value) for name, value in given.items() if name not in self.weights}

    def __str__(self):
        return f"{self.node.op_type}-{self.opset}"

    def model(self, dynamic=False):
        """With `dynamic`, only vectors of int64, which mostly list sizes, keep their length."""

        def declare(name, array):
            is_list = array.dtype == np.int64 and array.ndim == 1
            is_tuples = self.node.op_type.endswith("ND") and name == "in1"
            shape = [None] * array.ndim if dynamic and not is_list else list(array.shape)
            return models.declare(name, array.dtype, [*shape[:-1], array.shape[-1]] if is_tuples else shape)

        graph = helper.make_graph(
            [self.node],
            "case",
            [declare(name, array) for name, array in self.feed.items()],
            [helper.make_empty_tensor_value_info(name) for name in self.node.output if name],
            [numpy_helper.from_array(array, name) for name, array in self.weights.items()],
        )
        opsets = {"": 17, self.node.domain: self.opset}
        imports = [helper.make_opsetid(*opset) for opset in opsets.items()]
        return helper.make_model(graph, opset_imports=imports, ir_version=10)

    def run(self, dynamic=False):
        return kaon.InferenceSession(self.model(dynamic)).run(None, self.feed)

    def check(self):
        if self.oracle in (onnx_runtime, reference):
            expected = self.oracle(self.model(), self.feed)
        else:
            arrays = self.feed | self.weights
            expected = self.oracle(*(arrays[name] for name in self.node.input if name))
        assert_agree(self.run(), expected)
        assert_agree(self.run(dynamic=True), expected)


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=str)
