"""Models whose structure depends on their inputs."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from onnx import helper

import kaon
from flow_support import check, fails, parse
from operator_cases import assert_agree, floats, ints

X = floats(2, 3, 4)
REDUCE = parse("g (float[a, b, c] x, int64[k] axes) => (float[] y) { y = ReduceSum<keepdims = 0>(x, axes) }")


def test_axes_come_from_an_input():
    check(REDUCE, *({"x": X, "axes": ints(*axes)} for axes in [(0,), (1,), (0, -1), ()]))


def test_text_outlives_the_variant_that_held_it():
    words = [f"label {i} {'x' * 40}" for i in range(200)]
    model = parse("""g (int64[1] step) => (string[n] y) <int64[1] zero = {0}, int64[1] end = {200}> {
        y = Slice(words, zero, end, zero, step) }""")
    model.graph.initializer.append(helper.make_tensor("words", 8, [200], words))
    steps = range(1, 100)
    results = kaon.InferenceSession(model).run_many([{"step": ints(step)} for step in steps])
    assert [list(y) for (y,) in results] == [words[::step] for step in steps]


def test_one_answer_leads_to_another_question():
    model = parse("""g (float[a, b, c] x, int64[1] axes, int64[k] shape) => (float[] y) {
        opposite = Neg(axes) wider = Unsqueeze(x, opposite)
        moved = CumSum(wider, axes) y = Reshape(moved, shape) }""")
    check(model, *({"x": X, "axes": [axis], "shape": shape} for axis in (1, 2) for shape in ([24], [4, -1])))


def test_a_body_asks_for_an_outer_value():
    model = parse("""g (float[a, b, c] x, int64[1] axes, bool c) => (float[] y, float[] z) {
        two = Constant<value = int64 {2}>()
        y = Loop(two, "") <body = b (int64 i, bool go) => (bool more, float[] row)
                           { more = Identity(go) row = ReduceMax(x, axes) }>
        z = If(c) <then_branch = t () => (float[] p) { opposite = Neg(axes) p = ReduceMin(x, opposite) },
                   else_branch = e () => (float[] q) { q = Abs(x) }> }""")
    check(model, *({"x": X, "axes": [axis], "c": c} for axis in (1, 2) for c in (True, False)))


def test_axes_that_a_loop_computes_are_refused():
    model = parse("""g (float[a, b] x, int64 count) => (float[] y) {
        y = Loop(count, "") <body = b (int64 i, bool go) => (bool more, float[] row)
                             { more = Identity(go) row = CumSum(x, i) }> }""")
    with fails("UNSUPPORTED", "the axis must not be computed inside a loop"):
        kaon.InferenceSession(model)


def test_inputs_of_unknown_rank():
    model = parse("g (float[] x, float[4] w, float[] z) => (float[] y) { p = Mul(x, w) y = Add(p, z) }")
    assert not model.graph.input[0].type.tensor_type.HasField("shape")
    pairs = [(X, floats()), (floats(4), X), (floats(), floats(1, 1))]
    check(model, *({"x": x, "w": floats(4), "z": z} for x, z in pairs))


def test_a_bad_answer_leaves_the_session_usable():
    session = kaon.InferenceSession(REDUCE)
    with fails("INVALID_ARGUMENT", "axis 3 is out of range"):
        session.run(None, {"x": X, "axes": ints(3)})
    assert_agree(session.run(None, {"x": X, "axes": ints(2)}), [X.sum(2)])


def test_outputs_must_be_declared_truly():
    model = parse("g (float[n] x, int64[1] axes) => (int32[] y) { y = ReduceSum(x, axes) }")
    with fails("INVALID_ARGUMENT", "output 'y' is float32, but the model declares int32"):
        kaon.InferenceSession(model).run(None, {"x": floats(3), "axes": ints(0)})
    model.graph.output[0].CopyFrom(helper.make_empty_tensor_value_info("y"))
    with fails("UNSUPPORTED", "output 'y' must declare its type"):
        kaon.InferenceSession(model)


def test_threads_share_more_variants_than_are_kept():
    session = kaon.InferenceSession(
        parse(
            """g (float[n] x, int64[1] a, int64[1] b, int64[1] c, int64[1] step) => (float[] y)
            { y = Slice(x, a, b, c, step) }"""
        )
    )
    x = floats(300)

    def sliced(step):
        return session.run(None, {"x": x, "a": ints(0), "b": ints(300), "c": ints(0), "step": ints(step)})[0]

    steps = [*range(1, 150)] * 2
    with ThreadPoolExecutor(2) as pool:
        assert_agree(list(pool.map(sliced, steps)), [x[::step] for step in steps], 0, 0)


def test_variants_continue_one_seeded_series():
    def session(shape):
        return kaon.InferenceSession(
            parse(f"""g (float{shape} x) => (float[4] y, float[4] z) {{
                y = RandomUniform<shape=[4], seed=3.0>()  z = RandomNormal<shape=[4], seed=3.0>() }}""")
        )

    any_rank, one_rank = session("[]"), session("[1]")
    for rank in (1, 2, 1, 3):
        expected = one_rank.run(None, {"x": np.ones(1, np.float32)})
        np.testing.assert_array_equal(any_rank.run(None, {"x": np.ones([1] * rank, np.float32)}), expected)


def test_branches_with_the_same_names_keep_their_own_seeds():
    model = parse("""g (bool c) => (float[] y) { y = If(c) <
        then_branch = a () => (float[3] r) { r = RandomUniform<shape=[3], seed=1.0>() },
        else_branch = b () => (float[1, 3] r) { r = RandomUniform<shape=[1, 3], seed=2.0>() }> }""")
    session = kaon.InferenceSession(model)
    session.run(None, {"c": np.array(True)})
    second = {"c": np.array(False)}
    np.testing.assert_array_equal(session.run(None, second), kaon.InferenceSession(model).run(None, second))


def test_a_random_structure_is_refused():
    model = parse("""g (float[1] t) => (float[] y) {
        u = RandomUniform<shape=[1]>()  c = Less(u, t)  y = If(c) <
        then_branch = a () => (float[1] r) { r = Identity(u) },
        else_branch = b () => (float[1, 1] q) { z = Constant<value_ints=[0]>()  q = Unsqueeze(u, z) }> }""")
    with pytest.raises(kaon.Error, match="structure depends on random numbers"):
        kaon.InferenceSession(model)
