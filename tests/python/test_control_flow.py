"""If, Loop and Scan."""

import numpy as np
import pytest

import kaon
from flow_support import check, fails, parse, run
from operator_cases import assert_agree, floats


def either(then, otherwise, inputs="bool c, float[n, m] x", before=""):
    return parse(f"""g ({inputs}) => (float[] y) {{ {before}
        y = If(c) <then_branch = t () => (float[] a) {{ {then} }},
                   else_branch = e () => (float[] b) {{ {otherwise} }}> }}""")


BOTH_WAYS = [{"c": c, "x": floats(*shape)} for shape in [(2, 3), (4, 1), (0, 2)] for c in (True, False)]


@pytest.mark.parametrize(
    ("then", "otherwise"),
    [
        ("a = Relu(x)", "b = Identity(x)"),
        ("a = Concat<axis = 0>(x, x)", "b = Transpose(x)"),
        ("i = NonZero(x) a = Cast<to = 1>(i)", "b = Constant<value = float[1, 1] {7}>()"),
        ("a = ReduceSum<keepdims = 0>(x)", "b = Neg(x)"),
        ("a = Reshape<allowzero = 1>(x, shape)", "b = Expand(one, shape)"),
    ],
)
def test_branches(then, otherwise):
    before = "shape = Shape(x) one = Constant<value = float {1}>()"
    check(either(then, otherwise, before=before), *BOTH_WAYS)


def test_a_branch_that_cannot_run_fails_only_when_it_is_taken():
    feed = {"x": floats(2, 3)}
    for then, words in [
        ("a = MatMul(x, x)", "MatMul"),
        (
            """k = Constant<value = int64[2] {9, 9}>() w = Constant<value = float[1, 3] {1, 2, 3}>()
               a = Gather(w, k)""",
            "9",
        ),
    ]:
        session = kaon.InferenceSession(either(then, "b = Neg(x)", "bool c, float[2, 3] x"))
        with pytest.raises(kaon.Error, match=words):
            session.run(None, feed | {"c": np.array(True)})
        assert_agree(session.run(None, feed | {"c": np.array(False)}), [-feed["x"]])


def test_the_sizes_that_a_branch_requires_do_not_bind_the_other():
    check(
        either("a = MatMul(x, x)", "b = Neg(x)"),
        {"c": True, "x": floats(3, 3)},
        {"c": False, "x": floats(2, 5)},
    )


def test_bad_branches_are_refused():
    with fails("INVALID_MODEL", "'nothing' is not defined"):
        kaon.InferenceSession(either("a = Neg(nothing)", "b = Abs(nothing)"))
    with fails("INVALID_MODEL", "both float32 and int64"):
        kaon.InferenceSession(either("a = Neg(x)", "b = Shape(x)"))
    with fails("INVALID_MODEL", "elements in the condition is 2"):
        kaon.InferenceSession(either("a = Neg(x)", "b = Abs(x)", "bool[2] c, float[n] x"))


SQUEEZE_IF_ONE = """
    sizes = Shape<start = 1>(x) one = Constant<value = int64[1] {1}>() is_one = Equal(sizes, one)
    squeezed = If(is_one) <then_branch = t () => (float[] p) { p = Squeeze(x, one) },
                           else_branch = e () => (float[] q) { q = Identity(x) }>"""


def test_squeeze_as_pytorch_exports_it():
    model = parse(f"g (float[n, m] x) => (float[] y) {{ {SQUEEZE_IF_ONE} y = Softmax(squeezed) }}")
    check(model, *({"x": floats(*shape)} for shape in [(3, 1), (3, 2), (1, 1), (5, 1)]))
    check(either(f"{SQUEEZE_IF_ONE} a = Neg(squeezed)", "b = Neg(x)"), *BOTH_WAYS)
    check(loop(f"{SQUEEZE_IF_ONE} row = Neg(squeezed) next = Neg(v)"), *trips(2, shapes=[(3, 1), (3, 2)]))


def loop(body, head="count, yes", condition="more = Identity(go)"):
    """The body has the number `i`, the carried `v` and the outer `x`, and gives `next` and `row`."""
    return parse(f"""g (int64 count, float[n, m] x) => (float[] last, float[] rows) {{
        yes = Constant<value = bool {{1}}>()
        last, rows = Loop({head}, x)
            <body = b (int64 i, bool go, float[] v) => (bool more, float[] next, float[] row)
             {{ {body} {condition} }}> }}""")


def trips(*counts, shapes=((2, 3), (3, 3))):
    return [{"count": count, "x": floats(*shape)} for shape in shapes for count in counts]


@pytest.mark.parametrize(
    "body",
    [
        "f = Cast<to = 1>(i) next = Add(v, f) row = Mul(v, x)",
        "next = Transpose(v) row = ReduceSum<keepdims = 0>(v)",
        "next = Concat<axis = 0>(v, x) row = ReduceMean(v)",
        "next = Concat<axis = 0>(v, v, x) row = ReduceMean(next)",
        "next = Concat<axis = 1>(x, v) row = ReduceMax(v)",
        "next = Identity(v) row = Identity(x)",
        "next = Identity(x) picked = Gather<axis = 1>(v, i) row = Tanh(picked)",
        """next = Loop(i, go, v) <body = c (int64 j, bool on, float[] w) => (bool still, float[] sum)
                                  { still = Identity(on) f = Cast<to = 1>(j) s = Add(w, x) sum = Add(s, f) }>
           row = Neg(next)""",
        """two = Constant<value = int64 {2}>() odd = Mod(i, two) is_odd = Cast<to = 9>(odd)
           next = If(is_odd) <then_branch = t () => (float[] p) { p = Concat<axis = 0>(v, x) },
                              else_branch = e () => (float[] q) { q = Sin(v) }>
           row = ReduceSum(next)""",
    ],
)
def test_loops(body):
    check(loop(body), *trips(3, 1, 2))


def test_the_condition_ends_a_loop():
    body = "next = Add(v, v) row = Abs(v)"
    condition = (
        "top = ReduceMax<keepdims = 0>(row) limit = Constant<value = float {40}>() more = Less(top, limit)"
    )
    check(loop(body, '"", yes', condition), *trips(0))
    check(loop(body, 'count, ""', condition), *trips(2, 100))


@pytest.mark.parametrize("count", [0, -3])
def test_no_iteration(count):
    x = floats(2, 3)
    assert_agree(run(loop("next = Neg(v) row = Transpose(x)"), count=count, x=x), [x, floats(0, 3, 2)])
    assert_agree(run(loop("next = Neg(v) row = MatMul(v, x)"), count=count, x=x)[:1], [x])


def test_bad_loops_are_refused():
    with fails("INVALID_ARGUMENT", r"\[1, 4, 3\], which does not continue \[1, 2, 3\]"):
        run(loop("next = Concat<axis = 0>(v, x) row = Neg(v)"), count=2, x=floats(2, 3))
    with fails("INVALID_ARGUMENT", "Loop node for 'last': Gather node for 'row': index 2 is out of range"):
        run(loop("next = Neg(v) row = Gather(v, i)"), count=3, x=floats(2, 3))
    with fails("UNSUPPORTED", "carried value 0 must have one rank"):
        kaon.InferenceSession(loop("next = ReduceSum<keepdims = 0>(v) row = Neg(x)"))
    with fails("INVALID_MODEL", "the condition is float32"):
        kaon.InferenceSession(loop("next = Neg(v) row = Neg(x)", condition="more = Neg(x)"))


def nested(depth):
    body = f"y{depth} = Neg(x)"
    for level in reversed(range(depth)):
        body = f"""y{level} = If(c) <then_branch = t () => (float[] y{level + 1}) {{ {body} }},
                                     else_branch = e () => (float[] z{level}) {{ z{level} = Abs(x) }}>"""
    return parse(f"g (bool c, float[n] x) => (float[n] y0) {{ {body} }}")


def test_deep_nesting():
    assert_agree(run(nested(24), c=True, x=floats(3)), [-floats(3)])


def nested_loops(depth):
    """Adds x to itself 2 ** depth times."""
    body = f"out{depth} = Add(v{depth}, x)"
    for k in range(depth, 0, -1):
        body = f"""out{k - 1} = Loop(two, "", v{k - 1})
            <body = b (int64 i{k}, bool go{k}, float[] v{k}) => (bool go{k}, float[] out{k}) {{ {body} }}>"""
    return parse(f"g (int64 two, float[n] x) => (float[n] out0) {{ v0 = Identity(x) {body} }}")


def test_loops_nest_to_a_limit():
    assert_agree(run(nested_loops(8), two=2, x=np.float32([1, -2])), [np.float32([257, -514])])
    with fails("UNSUPPORTED", "nested more than 8 deep"):
        kaon.InferenceSession(nested_loops(9))


SCAN_BODY = """body = b (float[] s, float[] p, float[] q) => (float[] next, float[] both, float[] total)
    { product = Mul(p, q) next = Add(s, product) both = Concat<axis = 0>(next, s)
      total = ReduceSum<keepdims = 0>(p) }"""


@pytest.mark.parametrize(
    ("attributes", "flip"),
    [
        ("", False),
        ("scan_input_directions = [1, 0], scan_output_directions = [0, 1],", False),
        ("scan_input_axes = [0, -1], scan_output_axes = [1, 0], scan_output_directions = [1, 0],", True),
    ],
)
def test_scan(attributes, flip):
    model = parse(f"""g (float[k] start, float[t, k] u, float[r, c] v) => (float[] end, float[] y, float[] z)
        {{ end, y, z = Scan(start, u, v) <num_scan_inputs = 2, {attributes} {SCAN_BODY}> }}""")

    def feed(length, width):
        v = np.sin(floats(length, width))
        return {"start": floats(width), "u": floats(length, width), "v": v.T if flip else v}

    check(model, feed(4, 3), feed(1, 5), feed(2, 2))
    assert_agree(run(model, **feed(0, 3)), [floats(3), floats(6, 0) if flip else floats(0, 6), floats(0)])
    with fails("INVALID_ARGUMENT", "the length of scanned input 1"):
        run(model, **feed(4, 3) | {"u": floats(5, 3)})


def test_scan_with_a_batch_axis():
    text = """g (int64[b] lengths, float[b, 3] start, float[b, 4, 3] u, float[b, 4, 3] v)
        => (float[b, 3] end, float[b, 4, 3] y) {
        end, y = Scan(lengths, start, u, v) <num_scan_inputs = 2, directions = [0, 1],
            body = b (float[3] s, float[3] p, float[3] q) => (float[3] next, float[3] row)
            { product = Mul(p, q) next = Add(s, product) row = Sub(next, q) }> }"""
    feed = {"start": floats(2, 3), "u": floats(2, 4, 3), "v": np.sin(floats(2, 4, 3))}
    check(parse(text, 8), feed | {"lengths": [4, 4]}, feed | {"lengths": [2, 3]})
    with fails("INVALID_ARGUMENT", "length is 5, expected at most 4"):
        run(parse(text, 8), lengths=[4, 5], **feed)
