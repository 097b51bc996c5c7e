"""Graphs that look like what a rewrite takes, but for one thing."""

import numpy as np
import pytest
from onnx import numpy_helper

import kaon
from flow_support import check, parse, run
from operator_cases import floats

CODES = np.arange(-64, 64, dtype=np.int8).reshape(16, 8)
QUANTIZATION = {"s": np.float32(0.05), "z": np.uint8(3), "ws": np.float32(0.02), "wz": np.int8(0)}


def with_constants(text, **constants):
    model = parse(text)
    model.graph.initializer.extend(numpy_helper.from_array(np.asarray(v), k) for k, v in constants.items())
    return model


def test_product_over_parts_whose_widths_vary():
    model = with_constants(
        """g (float[6, a] x, float[20, b] e, int64[20] i) => (float[20, 8] y) {
            s = Gather(x, i)  c = Concat<axis=1>(s, e)  y = MatMul(c, w) }""",
        w=floats(16, 8),
    )
    check(model, *({"x": floats(6, a), "e": floats(20, 16 - a), "i": np.arange(20) % 6} for a in (10, 7)))


def test_large_mean_after_an_exact_scale():
    model = with_constants(
        "g (float[2, 4] x) => (float[2, 4] y) { a = Mul(x, c)  t = Sub(a, m)  y = MatMul(t, w) }",
        c=np.float32(0.5),
        m=np.float32(4e6),
        w=floats(4, 4),
    )
    check(model, {"x": np.arange(8e6, 8e6 + 8, dtype=np.float32).reshape(2, 4)})


def test_quantised_product_with_a_bias_over_zero():
    model = with_constants(
        """g (uint8[5, 16] q, float[1] n) => (float[5, 8] y) {
            d = DequantizeLinear(q, s, z)  W = DequantizeLinear(w, ws, wz)
            p = MatMul(d, W)  t = Add(p, b)  y = Div(t, n) }""",
        w=CODES,
        b=floats(8),
        **QUANTIZATION,
    )
    feed = {"q": np.arange(80, dtype=np.uint8).reshape(5, 16), "n": np.zeros(1, np.float32)}
    assert np.isinf(kaon.InferenceSession(model).run(None, feed)[0]).all()


@pytest.mark.parametrize(
    ("shape", "rest", "weights"),
    [
        ((16, 5), "r = Transpose(d)  y = MatMul(r, W)", CODES),
        ((1, 4, 6, 6), "y = Conv(d, W)", CODES.reshape(8, 4, 2, 2)),
    ],
)
def test_views_of_quantised_values(shape, rest, weights):
    model = with_constants(
        f"""g (float{list(shape)} x) => (float[] y) {{
            q = QuantizeLinear(x, s, z)  d = DequantizeLinear(q, s, z)  W = DequantizeLinear(w, ws, wz)
            {rest} }}""",
        w=weights,
        **QUANTIZATION,
    )
    check(model, {"x": floats(*shape)})


@pytest.mark.parametrize("sizes", [(5, 5, 5, 5), (2, 7, 5, 6)])
@pytest.mark.parametrize("value", [3e38, -3e38, np.inf, np.nan])
def test_one_hot_sum_with_a_group_that_is_not_finite(sizes, value):
    groups = np.repeat(np.eye(4, dtype=np.float32), sizes, axis=1)
    model = with_constants("g (float[20, 8] x) => (float[4, 8] y) { y = MatMul(w, x) }", w=groups)
    x = floats(20, 8)
    x[:2, 3] = value
    with np.errstate(all="ignore"):
        expected = (groups[:, :, None] * x).sum(axis=1)
    assert np.isfinite(expected[1:]).all() == np.isfinite(value)
    np.testing.assert_allclose(run(model, x=x)[0], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("body", "inputs", "weights", "factor"),
    [
        ("a = Mul(x, c)  y = MatMul(a, w)", 1e37, 1e-19, 1e-20),
        ("a = Mul(x, c)  y = MatMul(a, w)", 1e37, 1e-19, [1e-20, 1e-37, 1e-20, 0]),
        ("a = MatMul(x, w)  y = Div(a, c)", 1e37, 1e-19, 1e20),
        ("a = Mul(x, c)  b = Mul(a, c)  y = MatMul(b, w)", 1e37, 1, 1e-20),
        ("a = MatMul(x, w)  b = Mul(a, c)  y = Mul(b, c)", 1e37, 1, 1e-20),
        ("a = MatMul(x, w)  b = Mul(a, c)  d = Mul(b, c)  y = Mul(d, c)", 1e-37, 1, 1e13),
        ("a = MatMul(x, w)  y = Mul(a, c)", 1e-37, 1e25, 1e15),
        ("a = MatMul(x, w)  y = MatMul(a, w)", 1e37, 1e-20, 1),
        ("a = MatMul(x, w)  y = MatMul(a, w)", 1e-37, 1e20, 1),
    ],
)
def test_weights_that_folding_would_take_out_of_range(body, inputs, weights, factor):
    w, x = np.random.default_rng(1).uniform(1, 2, (2, 4, 4)).astype(np.float32)
    model = with_constants(
        f"g (float[4, 4] x) => (float[4, 4] y) {{ {body} }}", w=w * weights, c=np.float32(factor)
    )
    feed = {"x": x * inputs}
    (expected,) = kaon.InferenceSession(model, rewrite=False).run(None, feed)
    assert ((expected > 1e-4) & (expected < 1e6)).all()
    np.testing.assert_allclose(run(model, **feed)[0], expected, rtol=1e-5)


@pytest.mark.parametrize("factor", [0.25, 8, -2, 0, 3])
@pytest.mark.parametrize("outputs", ["y", "y, r", "y, p"])
def test_factor_after_a_rectifier(factor, outputs):
    declared = ", ".join(f"float[5, 8] {name}" for name in outputs.split(", "))
    model = with_constants(
        f"g (float[5, 4] x) => ({declared}) {{ p = Gemm(x, w, b)  r = Relu(p)  y = Mul(r, c) }}",
        w=floats(4, 8),
        b=floats(8),
        c=np.float32(factor),
    )
    check(model, {"x": floats(5, 4)})
