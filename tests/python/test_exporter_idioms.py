"""What exporters write, and what they leave out of a file."""

import numpy as np
import onnx.parser
import pytest

import kaon
from operator_cases import assert_agree, floats, ints, onnx_runtime


def check(graph, *feeds, opset=17):
    """One session serves all the feeds, and answers as ONNX Runtime does."""
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : {opset}]> {graph}')
    for rewrite in (False, True):
        session = kaon.InferenceSession(model, rewrite=rewrite)
        for feed in feeds:
            assert_agree(session.run(None, feed), onnx_runtime(model, feed))


def test_squeeze_without_axes_drops_a_dynamic_axis_that_is_1():
    shapes = [(3, 1, 2), (1, 1, 2), (1, 1, 1), (0, 1, 1), (3, 1, 2)]
    check(
        "g (float[b, 1, n] x) => (float[] y) { y = Squeeze(x) }", *({"x": floats(*shape)} for shape in shapes)
    )


def test_an_input_may_declare_no_shape():
    graph = "g (float[] x) => (float[] y) { total = ReduceSum(x) y = Mul(x, total) }"
    check(graph, *({"x": floats(*shape)} for shape in [(4,), (2, 3), (), (5,)]))


def test_tensors_of_rank_0_go_in_and_come_out():
    graph = """g (float a, int64 i, float[n] x) => (float y, bool z) {
        picked = Gather(x, i)  y = Add(picked, a)  z = Less(y, a) }"""
    check(graph, {"a": np.array(2, np.float32), "i": np.array(-1), "x": floats(3)})


@pytest.mark.parametrize("declared", ["float[1, 2]", "float[7]", "float[]"])
def test_wrong_shapes_of_outputs_and_inner_values_are_passed_over(declared):
    graph = f"g (float[n, 2] x) => ({declared} y) <{declared} inner> {{ inner = Relu(x) y = Neg(inner) }}"
    x = floats(5, 2)
    [y] = kaon.InferenceSession(onnx.parser.parse_model(f'<opset_import: ["" : 17]> {graph}')).run(
        None, {"x": x}
    )
    np.testing.assert_array_equal(y, -np.maximum(x, 0))


def test_repeat_interleave_loops_over_parts_of_length_1():
    graph = """g (float[n] x, int64[n] counts) => (float[m] y) {
        shape = Shape(counts)
        length = Size(counts)
        ones = ConstantOfShape<value = int64[1] {1}>(shape)
        values = SplitToSequence(x, ones)
        repeats = SplitToSequence(counts, ones)
        empty = SequenceEmpty()
        parts = Loop(length, "", empty) <body = step (int64 i, bool going, seq(float[?]) before)
                                                  => (bool still, seq(float[?]) after) {
            value = SequenceAt(values, i)
            count = SequenceAt(repeats, i)
            part = Expand(value, count)
            after = SequenceInsert(before, part)
            still = Identity(going)
        }>
        y = ConcatFromSequence<axis = 0>(parts) }"""
    check(graph, {"x": floats(3), "counts": ints(2, 0, 3)}, {"x": floats(1), "counts": ints(4)})


def test_embedding_bag_slices_between_offsets_in_a_loop():
    graph = """g (float[n] x, int64[m] offsets) => (float[k] y) <int64 one = {1}, int64[1] step = {1}> {
        length = Size(offsets)
        bags = Sub(length, one)
        y = Loop(bags, "") <body = bag (int64 i, bool going) => (bool still, float total) {
            here = Reshape(i, step)
            next = Add(here, step)
            after = Add(next, step)
            start = Slice(offsets, here, next)
            end = Slice(offsets, next, after)
            members = Slice(x, start, end)
            total = ReduceSum<keepdims = 0>(members)
            still = Identity(going)
        }> }"""
    check(graph, {"x": floats(7), "offsets": ints(0, 2, 2, 7)})


def test_a_layer_on_a_repeated_constant_is_folded():
    weights = ", ".join(map(str, floats(16)))
    graph = f"""g (float[n, 8] x) => (float[n, 2] y) <float[8, 2] w = {{{weights}}}, float[2] s = {{2, 3}}> {{
        shape = Shape(x)
        ones = ConstantOfShape<value = float[1] {{1}}>(shape)
        product = MatMul(ones, w)
        y = Mul(product, s) }}"""
    check(graph, {"x": floats(5, 8)})
