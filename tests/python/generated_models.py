"""Models that between them have every kind of step, each with the inputs of a few calls."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from models import declare, model_of
from operator_cases import below, floats, ints

ODD = 'a"b\n*/ /* </script> ??/ \\ @NAME@ {} \u202e é\\'


def model(text, **weights):
    parsed = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 20, "ai.onnx.ml": 3]> {text}')
    parsed.graph.initializer.extend(
        numpy_helper.from_array(np.asarray(x), name) for name, x in weights.items()
    )
    return parsed


def windows():
    text = """g (float[n, 16, h, w] x) => (float[?, ?, ?, ?] y) {
        a = Conv <pads = [1, 1, 1, 1]> (x, full, bias)
        b = Relu(a)
        c = Conv <group = 32, auto_pad = "SAME_UPPER", strides = [2, 2]> (b, each)
        y = MaxPool <kernel_shape = [2, 2]> (c)
    }"""
    built = model(text, full=floats(32, 16, 3, 3), bias=floats(32), each=floats(32, 1, 3, 3))
    return built, [[floats(1, 16, 20, 24)], [floats(2, 16, 7, 5)], [floats(0, 16, 8, 8)]]


def empty_work():
    text = """g (float[a, b, c] x) => (float[?, ?, ?] y, float[?, ?, ?] z) <int64 axis = {0}> {
        e = Exp(x)
        y = Softmax(e)
        z = CumSum(x, axis)
    }"""
    return model(text), [[floats(2, 3, 4)], [np.zeros((2**20, 2**20, 0), np.float32)], [floats(1, 2, 3)]]


def recurrent():
    text = """g (float[steps, n, 5] x) => (float[?, ?, ?, ?] all, float[?, ?, ?] last) {
        all = LSTM <hidden_size = 8, direction = "bidirectional"> (x, w, r)
        "", last = GRU <hidden_size = 8, activations = ["HardSigmoid", "Tanh"]> (x, gw, gr)
    }"""
    built = model(text, w=floats(2, 32, 5), r=floats(2, 32, 8), gw=floats(1, 24, 5), gr=floats(1, 24, 8))
    return built, [[floats(4, 3, 5)], [floats(1, 9, 5)]]


def trees():
    count = 20
    node = helper.make_node(
        "TreeEnsembleRegressor",
        ["x"],
        ["y"],
        domain="ai.onnx.ml",
        n_targets=2,
        nodes_treeids=np.repeat(range(count), 3),
        nodes_nodeids=[0, 1, 2] * count,
        nodes_featureids=below(4, 3 * count),
        nodes_modes=["BRANCH_LEQ", "LEAF", "LEAF", "BRANCH_GT", "LEAF", "LEAF"] * (count // 2),
        nodes_values=floats(3 * count),
        nodes_truenodeids=[1, 0, 0] * count,
        nodes_falsenodeids=[2, 0, 0] * count,
        target_treeids=np.repeat(range(count), 2),
        target_nodeids=[1, 2] * count,
        target_ids=below(2, 2 * count),
        target_weights=floats(2 * count),
    )
    built = model("g (float[n, 4] x) => (float[n, 2] y) {}")
    built.graph.node.append(node)
    return built, [[floats(1, 4)], [floats(70, 4)]]


def integers():
    text = """g (uint8[n, 4, 6, 6] x) => (uint8[?, ?, ?, ?] y, int32[?, ?, ?, ?] sums) {
        y = QLinearConv(x, scale, zero, filters, scale, filter_zero, result_scale, zero)
        sums = MatMulInteger(y, matrix, zero)
    }"""
    built = model(
        text,
        scale=np.float32(0.02),
        result_scale=np.float32(0.3),
        zero=np.uint8(120),
        filter_zero=np.int8(0),
        filters=below(256, 8, 4, 3, 3).astype(np.int8),
        matrix=below(256, 4, 5).astype(np.int8),
    )
    return built, [[below(256, n, 4, 6, 6, dtype=np.uint8)] for n in (1, 3)]


def control_flow():
    text = """g (float[n, 4] x, int64 trips, bool yes) =>
                (float[?, 4] last, float[?, ?, 4] all, int64[2, ?] where) {
        chosen = If (yes) <
            then_branch = a () => (float[?, 4] twice) { twice = Concat <axis = 0> (x, x) },
            else_branch = b () => (float[?, 4] mixed) { mixed = MatMul(x, w) }>
        last, all = Loop (trips, "", chosen) <
            body = c (int64 i, bool go, float[?, 4] h) => (bool on, float[?, 4] next, float[?, 4] seen) {
                on = Identity(go)
                product = MatMul(h, w)
                next = Tanh(product)
                seen = Neg(next)
            }>
        positive = Relu(last)
        where = NonZero(positive)
    }"""
    calls = [
        [floats(n, 4), np.int64(trips), np.bool_(yes)] for n, trips, yes in [(3, 2, 1), (5, 4, 0), (2, 1, 1)]
    ]
    return model(text, w=floats(4, 4)), calls


def indexing():
    text = """g (float[n, m, 8] x, int64[k] at, float16[n, 1, 8] half) =>
                (float[?, ?, 8] sums, int64[?, ?, 3] best, float[?, ?, ?] gram,
                 double[?, ?, 8] total, float16[?, ?, 8] y) {
        picked = Gather <axis = 1> (x, at)
        sums = ReduceSum(picked, one)
        top, best = TopK(x, three)
        turned = Transpose <perm = [0, 2, 1]> (x)
        gram = MatMul(x, turned)
        wide = Cast <to = 11> (x)
        total = CumSum(wide, axis)
        narrow = Cast <to = 10> (x)
        y = Mul(narrow, half)
    }"""
    built = model(text, one=ints(1), three=ints(3), axis=np.int64(1))
    return built, [
        [floats(n, m, 8), below(m, 6), floats(n, 1, 8, dtype=np.float16)] for n, m in [(1, 5), (3, 40)]
    ]


def strings():
    text = """g (string[k] lines, float[k] x) => (string[k, ?] parts, bool[k] matches, float[k] y) {
        digits = Cast <to = 8> (x)
        y = Cast <to = 1> (digits)
        joined = StringConcat(lines, digits)
        upper = StringNormalizer <case_change_action = "UPPER"> (joined)
        parts, counts = StringSplit(upper)
        matches = RegexFullMatch <pattern = "^[a-z ]{2,9}|x"> (lines)
    }"""
    return model(text), [[np.array(["b jet", "", "é τ μ"][:k], object), floats(k)] for k in (1, 3)]


def host_operations():
    text = """g (float[1, n, 4] boxes, float[1, 1, n] scores, string[k] words) =>
                (int64[?, 3] kept, float[1, ?, 2] spectrum, float det, float[?] unique,
                 float[?, 1, 2, 2] bins, string[k] colours, float[2] noise) {
        kept = NonMaxSuppression(boxes, scores, most, overlap)
        signal = Transpose <perm = [0, 2, 1]> (scores)
        spectrum = DFT(signal)
        rows = Squeeze(boxes, zero)
        square = Slice(rows, zero, most)
        det = Det(square)
        unique = Unique(scores)
        bins = RoiAlign <output_height = 2, output_width = 2, spatial_scale = 1.5> (image, square, images)
        colours = ai.onnx.ml.LabelEncoder <keys_strings = ["sky", "grass", ""],
                                           values_strings = ["blue", "green", "é"]> (words)
        noise = RandomNormal <shape = [2], seed = 7.0> ()
    }"""
    built = model(
        text,
        most=ints(4),
        overlap=np.float32([0.3]),
        zero=ints(0),
        image=floats(1, 1, 5, 5),
        images=ints(0, 0, 0, 0),
    )
    words = np.array(["grass", "sea", "", "sky"], object)
    return built, [[np.abs(floats(1, n, 4)), floats(1, 1, n), words] for n in (4, 9)]


def delicate():
    """What a compiler's flags would change: subnormals, signed zeros, infinities, NaNs and contraction."""
    text = """g (float[n, 4] x) =>
                (float[n, 4] scaled, float[n, 4] fused, float[n, 4] bounded, float[n, 4] normal) {
        scaled = Mul(x, tiny)
        square = Mul(x, x)
        fused = Sub(square, x)
        signed = Max(x, minus_zero)
        bounded = Min(signed, infinity)
        normal = LayerNormalization <epsilon = 1e-7> (x, ones)
    }"""
    built = model(
        text, tiny=np.float32(1e-40), minus_zero=np.float32(-0.0), infinity=np.float32("inf"), ones=floats(4)
    )
    return built, [[np.float32([[1e-42, -0.0, np.inf, np.nan], [1.1, -3, 1e-20, 0.7]])], [floats(50, 4)]]


def tiny():
    """Maps of so few elements that they are computed in place, next to products that flush subnormals."""
    text = """g (float[1, 4] x, int64[2] counts, bool[2] flags, string[1] word) =>
                (float[1, 4] scaled, float[1, 3] y, int64[2] chosen, float[2] ones,
                 string[2] words, float[4, 2] pairs) {
        first = MatMul(x, w)
        scaled = Mul(x, tiny)
        square = Mul(first, first)
        fused = Sub(square, first)
        third = Div(fused, three)
        signed = Max(third, minus_zero)
        y = Min(signed, infinity)
        wrapped = Mul(counts, huge)
        small = Less(wrapped, lowest)
        either = Or(small, flags)
        chosen = Where(either, wrapped, lowest)
        ones = Cast <to = 1> (either)
        words = Concat <axis = 0> (word, word)
        both = Concat <axis = 0> (x, scaled)
        pairs = Transpose(both)
    }"""
    built = model(
        text,
        w=floats(4, 3),
        tiny=np.float32(1e-40),
        three=np.float32(3),
        minus_zero=np.float32(-0.0),
        infinity=np.float32("inf"),
        huge=np.int64(2**62 + 1),
        lowest=np.int64(-(2**63)),
    )
    others = [ints(3, -7), np.array([True, False]), np.array(["é"], object)]
    return built, [[x, *others] for x in (np.float32([[1e-42, -0.0, 1e-20, 0.7]]), *floats(3, 1, 4))]


def variants():
    """Its structure depends on a rank, on sizes and on values."""
    text = """g (float[] x, int64[1] axes) => (float[] y) {
        product = MatMul(x, w)
        sums = ReduceSum(product, axes)
        y = Squeeze(sums)
    }"""
    calls = [((1, 4), 0), ((5, 4), 1), ((1, 4), 1), ((2, 3, 4), 1), ((7, 4), 1)]
    return model(text, w=floats(4, 6)), [[floats(*shape), ints(axis)] for shape, axis in calls]


def odd_names():
    names = [ODD, "class", "workspace", "x.1", "x_1", "__", "9", "errno"]
    nodes = [
        helper.make_node("Sum", names[1:], [ODD + "sum"], name=ODD),
        helper.make_node("Gather", [ODD + "sum", ODD], ["int"], name=ODD + "\r"),
    ]
    inputs = [declare(ODD, "int64", [None])] + [declare(name, "float32", [ODD]) for name in names[1:]]
    built = model_of(
        nodes, inputs, [declare(ODD + "sum", "float32", [ODD]), declare("int", "float32", ["x.1"])]
    )
    return built, [[ints(2, 0), *floats(7, 3)]]


def constant():
    return model("g () => (int64[2] y) { y = Identity(c) }", c=ints(-(2**63), 5)), [[]]


MODELS = {
    make.__name__: make
    for make in (
        windows,
        empty_work,
        recurrent,
        trees,
        integers,
        control_flow,
        indexing,
        host_operations,
        strings,
        delicate,
        tiny,
        variants,
        odd_names,
        constant,
    )
}
