"""Initializers that a model also lists as inputs."""

import numpy as np
import pytest
from onnx import numpy_helper

import kaon
from flow_support import check, fails, parse
from operator_cases import assert_agree, floats, ints, onnx_runtime

X = floats(2, 3)


def scaled(x="float[n, 3] x"):
    return parse(f"""g (float w, {x}, int64[k] axes) => (float[] y)
        <float w = {{2}}, int64[1] axes = {{1}}, float b = {{1}}>
        {{ p = Mul(x, w) s = Add(p, b) y = ReduceSum(s, axes) }}""")


def test_they_are_listed_apart_from_the_inputs():
    session = kaon.InferenceSession(scaled())
    assert [value.name for value in session.get_inputs()] == ["x"]
    assert session.get_overridable_initializers() == [
        kaon.NodeArg("w", "tensor(float)", []),
        kaon.NodeArg("axes", "tensor(int64)", ["k"]),
    ]


@pytest.mark.parametrize("x", ["float[n, 3] x", "float[] x"])
def test_any_of_them_can_be_fed(x):
    w = {"w": np.float32(-3)}
    check(scaled(x), {"x": X}, w | {"x": X}, {"x": X, "axes": ints(0)}, {"axes": ints(0, 1), "x": X} | w)


@pytest.mark.parametrize(
    ("feed", "message"),
    [
        ({"w": np.float32(1)}, "missing input 'x'"),
        ({"x": X, "b": np.float32(1)}, "unknown input 'b'"),
        ({"x": X, "w": X}, "input 'w'"),
    ],
)
def test_a_bad_feed_is_named(feed, message):
    with fails("INVALID_ARGUMENT", message):
        kaon.InferenceSession(scaled()).run(None, feed)


def test_before_version_4_they_are_constants():
    model = scaled()
    model.ir_version = 3
    assert kaon.InferenceSession(model).get_overridable_initializers() == []


def test_a_large_model_is_kept_only_on_request(tmp_path):
    model = parse("g (float[n, 600] x, float[600, 600] w) => (float[n, 600] y) { y = MatMul(x, w) }")
    model.graph.initializer.append(numpy_helper.from_array(floats(600, 600), "w"))
    path = tmp_path / "model.onnx"
    path.write_bytes(model.SerializeToString())
    plain, kept = (kaon.InferenceSession(path, overridable_initializers=keeps) for keeps in (False, True))
    path.unlink()
    feed = {"x": floats(2, 600), "w": np.eye(600, dtype=np.float32)}
    assert_agree(kept.run(None, feed), onnx_runtime(model, feed))
    with fails("INVALID_ARGUMENT", "with the option 'overridable_initializers'"):
        plain.run(None, feed)
