"""Sequences and optionals inside a model."""

import numpy as np
import pytest

import kaon
from flow_support import check, fails, parse, run
from operator_cases import assert_agree, floats

# Each makes the sequence `s` from `x`, with at least two tensors.
SOURCES = {
    "listed": "twice = Concat<axis = 1>(x, x) s = SequenceConstruct(x, twice, x)",
    "columns": "s = SplitToSequence<axis = 1>(x)",
    "pairs": "two = Constant<value = int64 {2}>() s = SplitToSequence<axis = -1>(x, two)",
    "parts": "s = SplitToSequence<axis = 1>(x, parts)",
    "grown": """none = SequenceEmpty() count = Size(parts) yes = Constant<value = bool {1}>()
        s, unused = Loop(count, yes, none, x)
            <body = b (int64 i, bool go, seq(float[]) so_far, float[] v)
                   => (bool more, seq(float[]) longer, float[] w)
            { more = Identity(go) longer = SequenceInsert(so_far, v) w = Concat<axis = 1>(v, x) }>""",
    "chosen": """zero = Constant<value = int64 {0}>() c = Less(k, zero)
        s = If(c) <then_branch = t () => (seq(float[]) a) { minus = Neg(x) a = SequenceConstruct(x, minus) },
                   else_branch = e () => (seq(float[]) b) { b = SplitToSequence<axis = 1>(x, parts) }>""",
}
JOIN = "y = ConcatFromSequence<axis = 1>(r)"
USES = {
    "join": f"r = Identity(s) {JOIN}",
    "at": "y = SequenceAt(s, k)",
    "last": "end = Constant<value = int64 {-1}>() y = SequenceAt(s, end)",
    "length": "length = SequenceLength(s) y = Cast<to = 1>(length)",
    "append": f"sine = Sin(x) r = SequenceInsert(s, sine) {JOIN}",
    "insert": f"sine = Sin(x) r = SequenceInsert(s, sine, k) {JOIN}",
    "pop": f"r = SequenceErase(s) {JOIN}",
    "erase": f"r = SequenceErase(s, k) {JOIN}",
    "map": f"""r = SequenceMap(s, s, x) <body = m (float[] e1, float[] e2, float[] all) => (float[] e3)
        {{ total = ReduceSum(all) square = Mul(e1, e2) e3 = Add(square, total) }}> {JOIN}""",
}


def model(body):
    return parse(f"g (float[n, m] x, int64[p] parts, int64 k) => (float[] y) {{ {body} }}")


FEEDS = [
    {"x": floats(2, 5), "parts": [1, 0, 4], "k": 1},
    {"x": floats(3, 4), "parts": [2, 2], "k": -2},
    {"x": floats(1, 7), "parts": [3, 1, 1, 2], "k": 0},
]


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("source", SOURCES)
def test_sequence(source, use):
    check(model(f"{SOURCES[source]} {USES[use]}"), *FEEDS)


@pytest.mark.parametrize("axis", [0, 1, -1])
@pytest.mark.parametrize("rows", ["n", "2"])
def test_stacking(rows, axis):
    body = f"s = SplitToSequence<keepdims = 0>(x) y = ConcatFromSequence<axis = {axis}, new_axis = 1>(s)"
    check(parse(f"g (float[{rows}, m] x) => (float[] y) {{ {body} }}"), {"x": floats(2, 3)})


def test_a_known_list_may_mix_ranks():
    body = "total = ReduceSum<keepdims = 0>(x) s = SequenceConstruct(x, total) y = SequenceAt(s, k)"
    check(model(body), *FEEDS)


def test_a_loop_picks_from_an_outer_list():
    body = """s = SplitToSequence(x) count = SequenceLength(s)
        y = Loop(count, "") <body = b (int64 i, bool go) => (bool more, float[] row)
                             { more = Identity(go) item = SequenceAt(s, i) row = Neg(item) }>"""
    for rows in ("n", "3"):
        check(parse(f"g (float[{rows}, m] x) => (float[] y) {{ {body} }}"), {"x": floats(3, 2)})


@pytest.mark.parametrize("use", ["at", "insert", "erase"])
@pytest.mark.parametrize("source", ["listed", "parts", "columns"])
@pytest.mark.parametrize("k", [6, -6, 2**62])
def test_a_position_out_of_range_fails_the_run(source, use, k):
    with fails("INVALID_ARGUMENT", "Sequence"):
        run(model(f"{SOURCES[source]} {USES[use]}"), **FEEDS[0] | {"k": k})


@pytest.mark.parametrize("parts", [[1, 1], [7, -2], [-1, 6]])
def test_parts_that_do_not_fit_fail_the_run(parts):
    with fails("INVALID_ARGUMENT", "SplitToSequence"):
        run(model(f"{SOURCES['parts']} {USES['join']}"), **FEEDS[0] | {"parts": parts})


def test_an_empty_sequence():
    feed = FEEDS[0] | {"x": floats(2, 0)}
    assert_agree(run(model(f"{SOURCES['columns']} {USES['length']}"), **feed), [np.float32(0)])
    for use in ("join", "pop", "last"):
        with fails("INVALID_ARGUMENT", "Sequence"):
            run(model(f"{SOURCES['columns']} {USES[use]}"), **feed)
        with fails("INVALID_MODEL", "Sequence"):
            run(model(f"s = SequenceEmpty() {USES[use]}"), **feed)


MAYBE = """o = If(c) <then_branch = t () => (optional(float[]) a) { a = Optional(x) },
                      else_branch = e () => (optional(float[]) b) { b = Optional<type = float[n]>() }>"""


def test_an_optional_comes_out_of_a_branch():
    guarded = parse(f"""g (bool c, float[n] x) => (float[] y) {{ {MAYBE} has = OptionalHasElement(o)
        y = If(has) <then_branch = u () => (float[] p) {{ p = OptionalGetElement(o) }},
                     else_branch = v () => (float[] q) {{ q = Concat<axis = 0>(x, x) }}> }}""")
    check(guarded, {"c": True, "x": floats(3)}, {"c": False, "x": floats(2)})
    unguarded = parse(f"g (bool c, float[n] x) => (float[] y) {{ {MAYBE} y = OptionalGetElement(o) }}")
    with fails("INVALID_ARGUMENT", "elements in the optional is 0"):
        run(unguarded, c=False, x=floats(3))


def test_a_loop_fills_an_optional():
    filled = parse("""g (int64 count, float[n] x) => (float[] y) { none = Optional<type = float[n]>()
        o = Loop(count, "", none)
          <body = b (int64 i, bool go, optional(float[]) old) => (bool more, optional(float[]) new) {
            more = Identity(go) has = OptionalHasElement(old)
            sum = If(has) <then_branch = t () => (float[] p) { got = OptionalGetElement(old)
                                                               p = Add(got, x) },
                           else_branch = e () => (float[] q) { q = Neg(x) }>
            new = Optional(sum) }>
        y = OptionalGetElement(o) }""")
    check(filled, {"count": 1, "x": floats(3)}, {"count": 4, "x": floats(2)})


def test_sequences_at_the_boundary_are_refused_by_name():
    with fails("UNSUPPORTED", "input 's': only tensors"):
        kaon.InferenceSession(parse("g (seq(float[n]) s) => (int64 y) { y = SequenceLength(s) }"))
    with fails("UNSUPPORTED", "output 's': only tensors"):
        kaon.InferenceSession(parse("g (float[n] x) => (seq(float[n]) s) { s = SequenceConstruct(x) }"))


def test_a_long_chain_of_insertions():
    steps = " ".join(f"v{i + 1} = Neg(v{i}) s{i + 1} = SequenceInsert(s{i}, v{i + 1})" for i in range(1100))
    text = f"""g (float[n] v0) => (float[] y) {{
        s0 = SequenceEmpty() {steps} y = ConcatFromSequence<axis = 0>(s1100) }}"""
    assert_agree(run(parse(text), v0=np.float32([1, 2])), [np.tile(np.float32([-1, -2, 1, 2]), 550)])
