"""Sizes that no memory holds are errors, and cost no time."""

import numpy as np
import onnx
import pytest

import kaon
from flow_support import parse, run


def test_product_of_operands_that_are_repeated_beyond_counting():
    model = parse("""g (float[1] x, int64[2] s, int64[2] t) => (float[] y) {
        a = Expand(x, s)  b = Expand(x, t)  y = MatMul(a, b) }""")
    with pytest.raises(kaon.Error, match=r"Expand.*the number of elements is \d+, expected at most"):
        run(model, x=np.ones(1, np.float32), s=[1, 2**40], t=[2**40, 2**22])


def test_result_whose_bytes_would_wrap():
    model = parse("""g (float[1, 1, 4, 4] x, float[n, 4] r, int64[n] b) => (float[] y) {
        p = RoiAlign<output_height=1073741824, output_width=536870912>(x, r, b)  y = ReduceMax(p) }""")
    with pytest.raises(kaon.Error, match="too many elements"):
        run(
            model, x=np.ones((1, 1, 4, 4), np.float32), r=np.ones((8, 4), np.float32), b=np.zeros(8, np.int64)
        )


def test_countless_empty_rows():
    x = np.zeros((2**20, 2**20, 0), np.float32)
    assert run(parse("g (float[a, b, c] x) => (float[] y) { y = Softmax(x) }"), x=x)[0].shape == x.shape


@pytest.mark.parametrize(("name", "dtype"), [("float", np.float32), ("double", np.float64)])
def test_work_along_an_endless_axis_of_nothing(name, dtype):
    model = parse(f"""g ({name}[a, b] x) => ({name}[] y, {name}[] z)
        <int64 axis = {{0}}, int64[1] axes = {{0}}> {{
        y = CumSum(x, axis)  z = ReduceMax(x, axes) }}""")
    assert [y.shape for y in run(model, x=np.zeros((2**40, 0), dtype))] == [(2**40, 0), (1, 0)]


@pytest.mark.parametrize(
    ("node", "shape"),
    [
        ("ReduceMax(x, first)", (1, 0)),
        ("Transpose(x)", (0, 2**40)),
        ("Concat<axis=1>(x, x)", (2**40, 0)),
        ("Gather(x, first)", (1, 0)),
        ("Add(x, x)", (2**40, 0)),
    ],
)
def test_an_empty_integer_constant_with_an_endless_axis(node, shape):
    model = parse(f"g () => (int64[] y) <int64[1] first = {{0}}> {{ y = {node} }}")
    model.graph.initializer.add(name="x", data_type=onnx.TensorProto.INT64, dims=[2**40, 0])
    assert run(model)[0].shape == shape


def test_an_empty_step_beside_one_that_has_work():
    model = parse("""g (float[n, a, b] x) => (float[] y)
        <int64 one = {1}, int64[1] long = {1}, int64[1] last = {2}> {
        c = CumSum(x, one)  m = ReduceMax(c, long)  y = ReduceSum(m, last) }""")
    np.testing.assert_array_equal(run(model, x=np.zeros((3, 2**40, 0), np.float32))[0], np.zeros((3, 1, 1)))


def test_split_into_many_sizes_that_only_a_run_knows():
    parts = [f"p{i}" for i in range(300)]
    model = parse(f"""g (float[2, n] x, int64[300] s) => (float[] y) {{
        {", ".join(parts)} = Split<axis=1>(x, s)  y = Concat<axis=1>({", ".join(parts[::-1])}) }}""")
    sizes = np.arange(300) % 4
    x = np.arange(2 * sizes.sum(), dtype=np.float32).reshape(2, -1)
    expected = np.hstack(np.split(x, sizes.cumsum()[:-1], axis=1)[::-1])
    np.testing.assert_array_equal(run(model, x=x, s=sizes)[0], expected)
    with pytest.raises(kaon.Error, match="the sum of the parts is 750, expected 450"):
        run(model, x=x, s=sizes + 1)


def test_memory_limit_does_not_depend_on_earlier_calls():
    def branch(x):
        return f"""{x}_ () => (float o{x}) {{
            p{x} = Softmax<axis=0>({x})  q{x} = Softmax(p{x})  o{x} = ReduceMax<keepdims=0>(q{x}) }}"""

    model = parse(f"""g (bool c, float[m, n] a, float[k, l] b) => (float y) {{
        y = If(c) <then_branch = {branch("a")}, else_branch = {branch("b")}> }}""")
    session, x = kaon.InferenceSession(model, memory_limit=3_500_000), np.ones((500, 500), np.float32)
    for condition in (True, False, True):
        assert session.run(None, {"c": np.array(condition), "a": x, "b": x})[0] == pytest.approx(1 / 500)
