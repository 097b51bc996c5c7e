"""The scalar fallback computes in bfloat16 on any CPU, and AVX-512 does if it has the instruction."""

import numpy as np
import pytest
from onnx import helper

import kaon
import models
from operator_cases import floats

ISAS = ["scalar", None]


def rounded(values):
    return ((values.view(np.uint32) + 0x8000) & 0xFFFF0000).view(np.float32).astype(np.float64)


def run(model, feed, isa):
    """Returns the output, and whether bfloat16 changed it."""
    coarse, fine = (
        kaon.InferenceSession(model, isa=isa, precision=precision).run(None, feed)[0]
        for precision in ("bf16", "fp32")
    )
    differs = not np.array_equal(coarse, fine)
    assert differs or isa is None
    return coarse, differs


@pytest.mark.parametrize("isa", ISAS)
@pytest.mark.parametrize(("rows", "depth", "columns"), [(1, 32, 16), (7, 33, 70), (400, 67, 19)])
@pytest.mark.parametrize("transposed", [False, True])
def test_a_product_rounds_its_operands_and_sums_in_float32(isa, rows, depth, columns, transposed):
    x, weights, bias = floats(rows, depth), floats(depth, columns), floats(columns)
    given = np.ascontiguousarray(x.T) if transposed else x
    model = models.model_of(
        [helper.make_node("Gemm", ["x", "w", "b"], ["y"], transA=transposed)],
        [models.declare("x", "float32", given.shape)],
        [models.declare("y", "float32", None)],
        w=weights,
        b=bias,
    )
    result, coarse = run(model, {"x": given}, isa)
    expected = rounded(x) @ rounded(weights) if coarse else x.astype(np.float64) @ weights
    np.testing.assert_allclose(result, expected + bias, atol=3e-5)


@pytest.mark.parametrize("isa", ISAS)
@pytest.mark.parametrize(("queries", "keys", "size"), [(140, 101, 16), (131, 200, 7)])
def test_attention_stays_within_the_rounding_of_bfloat16(isa, queries, keys, size):
    feed = {"q": floats(queries, size) / 2, "k": floats(size, keys) / 2, "v": floats(keys, size + 2)}
    nodes = [
        helper.make_node("MatMul", ["q", "k"], ["scores"]),
        helper.make_node("Softmax", ["scores"], ["weights"]),
        helper.make_node("MatMul", ["weights", "v"], ["y"]),
    ]
    inputs = [models.declare(name, "float32", value.shape) for name, value in feed.items()]
    result, _ = run(models.model_of(nodes, inputs, [models.declare("y", "float32", None)]), feed, isa)
    weights = np.exp(feed["q"].astype(np.float64) @ feed["k"])
    np.testing.assert_allclose(result, weights / weights.sum(1, keepdims=True) @ feed["v"], atol=1e-2)


def test_an_unknown_precision_is_refused():
    with pytest.raises(kaon.Error, match="precision 'fp8'"):
        kaon.InferenceSession(models.dense(), precision="fp8")
