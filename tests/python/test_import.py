"""Graphs as exporters really write them, and graphs that break the rules."""

import ml_dtypes
import numpy as np
import onnx
import pytest
from numpy.testing import assert_array_equal
from onnx import helper, numpy_helper

import kaon
import models
from operator_cases import Case, Fixed, assert_agree, below, floats, onnx_runtime

X = np.float32([-1, 2, -3])


def parse(text, opsets='"": 18, "local": 1'):
    return onnx.parser.parse_model(f"<ir_version: 10, opset_import: [{opsets}]> {text}")


def graph(body, functions=""):
    """A model from x to y."""
    return parse(f"g (float[n] x) => (float[n] y) {{ {body} }} {functions}")


def function(text, opset=18, overload=""):
    return f'<domain: "local", overload: "{overload}", opset_import: ["": {opset}, "local": 1]> {text}\n'


def run(model, **feed):
    return kaon.InferenceSession(model).run(None, feed or {"x": X})


def test_nodes_come_in_any_order():
    model = graph("""
        y = If(yes) <then_branch = t () => (float[n] r) { r = Add(b, a) },
                     else_branch = e () => (float[n] r) { r = Identity(x) }>
        b = Relu(a)
        yes = Constant<value = bool {1}>()
        a = Neg(x)""")
    assert_array_equal(run(model), [[2, -2, 6]])


def test_a_long_chain_in_reverse_order_loads():
    nodes = [helper.make_node("Identity", [f"v{i}"], [f"v{i + 1}"]) for i in reversed(range(50_000))]
    ends = [[models.declare(name, "float32", [3])] for name in ("v0", "v50000")]
    assert_array_equal(run(models.model_of(nodes, *ends), v0=X), [X])


def test_an_initializer_listed_as_an_input_need_not_be_fed():
    model = parse("g (float[3] x, float w) => (float[3] y) <float w = {2}> { y = Mul(x, w) }")
    assert [value.name for value in kaon.InferenceSession(model).get_inputs()] == ["x"]
    assert_array_equal(run(model), [2 * X])


def test_inputs_and_constants_can_be_outputs():
    assert_agree(run(parse("g (float[n] x) => (float[n] x, int64 w) <int64 w = {7}> {}")), [X, np.int64(7)])


@pytest.mark.parametrize(
    ("opsets", "axes"),
    [([], 2), ([("", 11)], (1, 2)), ([("ai.onnx", 11)], (1, 2)), ([("", 13), ("", 11)], 2)],
)
def test_the_highest_imported_opset_counts(opsets, axes):
    model = parse("g (float[2, 3, 4] x) => (float[2, 3, 4] y) { y = Softmax(x) }")
    del model.opset_import[:]
    model.opset_import.extend(helper.make_opsetid(*opset) for opset in opsets)
    x = floats(2, 3, 4)
    assert_agree(run(model, x=x), [np.exp(x) / np.exp(x).sum(axes, keepdims=True)])


def test_declared_sizes_and_their_names_are_hints():
    model = parse(
        "g (float[n] a, float[n] b, float[1] c) => (float[7, 7] y) { y = Concat<axis = 0>(a, b, c) }"
    )
    model.graph.input[2].type.tensor_type.shape.dim[0].dim_value = -1
    assert_array_equal(run(model, a=X, b=X[:1], c=X[:2]), [[*X, X[0], *X[:2]]])


def test_output_shapes_are_reported_as_far_as_they_are_known():
    model = parse(
        "g (float[n, 3] x) => (float[?, m] a, float[k, 3] b) { a = Relu(x) b = Concat<axis = 0>(x, x) }"
    )
    assert [value.shape for value in kaon.InferenceSession(model).get_outputs()] == [["n", 3], ["k", 3]]


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("dtype", [*"?bBhHiIqQefd", ml_dtypes.bfloat16])
def test_every_type_of_initializer_is_read(dtype, raw):
    values = np.array([0, 1, -3, 100]).astype(dtype)
    code = helper.np_dtype_to_tensor_dtype(values.dtype)
    model = models.model_of([], [], [models.declare("w", dtype, [4])])
    model.graph.initializer.append(
        helper.make_tensor("w", code, [4], values.tobytes() if raw else values, raw)
    )
    assert_agree(kaon.InferenceSession(model).run(None, {}), [values], rtol=0, atol=0)


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]])
def test_sparse_initializers_become_dense(indices):
    model = parse("g (float[3] x) => (float[2, 3] y) { y = Mul(x, w) }")
    parts = numpy_helper.from_array(np.float32([2, 3]), "w"), numpy_helper.from_array(np.int64(indices))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(*parts, [2, 3]))
    assert_array_equal(run(model), [[[0, 4, 0], [0, 0, -9]]])


def test_an_unused_initializer_may_have_any_type():
    model = graph("y = Neg(x)")
    model.graph.initializer.append(numpy_helper.from_array(np.complex64([1j]), "unused"))
    assert_array_equal(run(model), [-X])


def test_a_cast_to_half_rounds_and_arithmetic_keeps_the_type():
    model = parse("""g (float[n] x) => (float[n] back, float16[n] twice) {
        half = Cast<to = 10>(x) back = Cast<to = 1>(half) twice = Add(half, half) }""")
    back, twice = run(model, x=np.float32([1.0004, 2049]))
    assert_array_equal(back, np.float32([1, 2048]), strict=True)
    assert_array_equal(twice, np.float16([2, 4096]), strict=True)


@pytest.mark.parametrize(
    ("data", "indices", "shape", "axis"),
    [
        ((5, 3), (7, 1), (7, 3), 0),
        ((2, 5, 3), (1, 7, 1), (2, 7, 3), 1),
        ((2, 5, 3), (2, 7, 1), (2, 7, 3), 1),
        ((2, 5, 3), (1, 7, 1), (1, 7, 2), 1),
        ((2, 5, 3), (2, 1, 1), (2, 4, 3), 1),
    ],
)
def test_expanded_indices_move_whole_rows(data, indices, shape, axis):
    def declared(sizes):
        return ", ".join("1" if size == 1 else "?" for size in sizes)

    sizes = ", ".join(map(str, data))
    model = parse(f"""g (float[{sizes}] x, int64[{declared(indices)}] i) => (float[] got, float[] put)
        <int64[{len(shape)}] shape = {{{", ".join(map(str, shape))}}}> {{
            wide = Expand(i, shape)
            got = GatherElements<axis = {axis}>(x, wide)
            put = ScatterElements<axis = {axis}, reduction = "add">(x, wide, got) }}""")
    feed = {"x": floats(*data), "i": below(10, *indices) - 5}
    assert_agree(run(model, **feed), onnx_runtime(model, feed))


def test_functions_take_attributes_defaults_and_omitted_inputs():
    functions = function("Inner <slope: float = 0.5> (v) => (r) { r = LeakyRelu<alpha: float = @slope>(v) }")
    functions += function(
        "Outer <s> (x, top) => (y) { t = local.Inner<slope: float = @s>(x) y = Clip(t, , top) }"
    )
    model = graph(
        """one = Constant<value_float = 1.0>()
           a = local.Outer(x) b = local.Outer<s = 2.0>(x, one) y = Add(a, b)""",
        functions,
    )
    assert_array_equal(run(model), [[-2.5, 3, -7.5]])


def test_functions_have_overloads_and_opsets_of_their_own():
    functions = function("F (v) => (r) { r = Clip<min = 0.0>(v) }", opset=6, overload="low")
    functions += function("F (v) => (r) { r = Neg(v) }")
    assert_array_equal(run(graph("a = local.F(x) y = local.F:low(a)", functions)), [[1, 0, 3]])


def test_all_unsupported_operators_are_named_at_once():
    model = graph(
        """a = Frobnicate(x) b = local.F(a) c = Gelu(b)
           y = If(c) <then_branch = t () => (float r) { r = acme.Warp(c) },
                      else_branch = e () => (float r) { r = Frobnicate(c) }>""",
        function("F (v) => (r) { r = Twiddle(v) }") + function("Unused (v) => (r) { r = Unheard(v) }"),
    )
    with pytest.raises(kaon.Error) as caught:
        kaon.InferenceSession(model)
    assert caught.value.code == kaon.ErrorCode.UNSUPPORTED
    assert str(caught.value).endswith("operators: Frobnicate, Gelu in opset 18, Twiddle, acme.Warp")


def calls(depth, width):
    """Functions that each call the next `width` times."""
    names = ["v", *(f"t{i}" for i in range(width - 1)), "r"]
    functions = function(f"F{depth} (v) => (r) {{ r = Neg(v) }}")
    for level in range(depth):
        body = " ".join(f"{names[i + 1]} = local.F{level + 1}({names[i]})" for i in range(width))
        functions += function(f"F{level} (v) => (r) {{ {body} }}")
    return graph("y = local.F0(x)", functions)


BROKEN = {
    "cycle: (Add|Neg) node": graph("a = Add(x, y) y = Neg(a)"),
    "Add node 'sum': 'ghost' is not defined": graph("[sum] y = Add(x, ghost)"),
    "'y' is not defined": graph("z = Neg(x)"),
    "'y' is defined twice": graph("y = Neg(x) y = Abs(x)"),
    "F node 'call': Neg node 'inner': 'x' is not defined": graph(
        "[call] y = local.F(x)", function("F (v) => (r) { [inner] r = Neg(x) }")
    ),
    "the call has 2 and 1": graph("y = local.F(x, x)", function("F (v) => (r) { r = Neg(v) }")),
    "'F' calls itself": graph("y = local.F(x)", function("F (v) => (r) { r = local.F(v) }")),
    "more than 128 deep": calls(depth=200, width=1),
    "input 'x': the element type complex64": parse("g (complex64[1] x) => (float[1] y) { y = Abs(x) }"),
    "'axis' has type float, expected integer": graph("y = Softmax<axis = 0.0>(x)"),
    "'perm' has type string, expected integer": graph('y = Transpose<perm = ["0"]>(x)'),
    "output 1 of Relu node": graph("a, y = Relu(x)"),
}


@pytest.mark.parametrize("message", BROKEN)
def test_a_broken_graph_is_explained(message):
    with pytest.raises(kaon.Error, match=message):
        kaon.InferenceSession(BROKEN[message])


@pytest.mark.parametrize("index", [3, -4, 2**63 - 1, -(2**63)])
@pytest.mark.parametrize("is_constant", [False, True])
@pytest.mark.parametrize("op", ["Gather", "GatherElements", "GatherND", "ScatterElements", "ScatterND"])
def test_an_index_out_of_range_is_named(op, is_constant, index):
    indices = np.int64([[0, index]])
    updates = [floats(1) if op == "ScatterND" else floats(1, 2)] if op.startswith("Scatter") else []
    case = Case(op, 18, floats(3, 3), Fixed(indices) if is_constant else indices, *updates)
    with pytest.raises(kaon.Error, match=f"{op} node.*index {index} is out of range"):
        case.run()
