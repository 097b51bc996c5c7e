"""Small models that reach every GPU kernel and its ragged edges. The CPU gives their expected outputs."""

from dataclasses import dataclass, field

import numpy as np
import onnx.parser
from onnx import helper, numpy_helper

import kaon
from models import declare
from operator_cases import below, floats, ints

F16 = np.float16


@dataclass
class GpuCase:
    """`nodes` is in ONNX's text syntax, with outputs named y... An axis varies if the feeds differ in it."""

    nodes: str
    feeds: list[dict]
    weights: dict = field(default_factory=dict)
    precision: str = "fp32"
    tolerance: float = 1e-5
    on_matrix_units: int = 0
    on_cpu: tuple = ()

    def model(self):
        nodes = onnx.parser.parse_graph(f"g () => () {{ {self.nodes} }}").node
        inputs = []
        for name, first in self.feeds[0].items():
            sizes = zip(*(feed[name].shape for feed in self.feeds), strict=True)
            inputs.append(
                declare(name, first.dtype, [axis[0] if len(set(axis)) == 1 else None for axis in sizes])
            )
        names = [name for node in nodes for name in node.output if name.startswith("y")]
        weights = [numpy_helper.from_array(np.asarray(value), name) for name, value in self.weights.items()]
        graph = helper.make_graph(
            nodes, "case", inputs, map(helper.make_empty_tensor_value_info, names), weights
        )
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 23)], ir_version=10)

    def load(self, device, **options):
        return kaon.InferenceSession(self.model(), device=device, precision=self.precision, **options)

    def expected(self):
        session = kaon.InferenceSession(self.model())
        return [session.run(None, feed) for feed in self.feeds]


def one(**feed):
    return [feed]


def sized(name, *shapes, dtype=np.float32):
    return [{name: floats(*shape, dtype=dtype)} for shape in shapes]


def scaled(*shape, dtype=np.float32):
    return (floats(*shape) / np.sqrt(np.prod(shape) / max(shape))).astype(dtype)


def heads(queries, keys, size, values, dtype=np.float32):
    return {
        "q": floats(1, 2, queries, size, dtype=dtype),
        "k": floats(2, 1, keys, size, dtype=dtype).reshape(1, 2, keys, size),
        "v": floats(2, keys, values, dtype=dtype)[None],
    }


def masked(queries, keys, size, values):
    mask = below(4, queries, keys) > 0
    mask[1] = False
    return heads(queries, keys, size, values) | {"mask": mask}


def edges(count):
    return {"x": floats(7, 5), "at": below(14, count, 1) - 7, "new": floats(count, 5)}


SPECIAL = np.float32(
    [0, -0.0, 1, -1, 0.3, -0.7, 2.5, -3.5, 1e-20, 12, -40, 88, 3e4, -1e30, np.inf, -np.inf, np.nan]
)
FUNCTIONS = (
    "Exp Log Sqrt Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh Erf Sigmoid Softplus Elu Round"
)
PAIRS = {"a": np.repeat(SPECIAL, len(SPECIAL)), "b": np.tile(SPECIAL, len(SPECIAL))}
INTEGER_NODES = (
    "y0 = Div(a, b) y1 = Mod(a, b) y2 = Mod<fmod=1>(a, b) y3 = Mul(a, b) y4 = Less(a, b) y5 = Abs(a)"
)
ATTENTION = "y = Attention(q, k, v)"
MASKED_ATTENTION = "y = Attention(q, k, v, mask)"
HALF = {"precision": "fp16", "tolerance": 3e-3, "on_matrix_units": 1}
BOXES = np.float32([[1, 2, 9, 11], [-30, -7, 5, 90], [4, 4, 4, 4], [8, 9, 3, 1]])
QUANTISED = {"s": np.float32(0.03125), "z": np.uint8(120), "wz": np.int8(-3), "t": np.float32(4)}


def integer_pairs(dtype):
    limits = np.iinfo(dtype)
    values = np.array([0, 1, 7, limits.max, limits.min, limits.min // 3, -1 if limits.min else 2], dtype)
    return one(a=np.repeat(values, len(values)), b=np.tile(values, len(values)))


def codes(*shape, dtype=np.uint8):
    return below(256, *shape).astype(dtype)


def recurrent(op, gates, attributes):
    return GpuCase(
        f"y0, y1 = {op}<hidden_size=9{attributes}>(x, w, r, b, lengths)",
        one(x=floats(4, 3, 5), lengths=np.int32([4, 1, 3])),
        {"w": scaled(1, gates * 9, 5), "r": scaled(1, gates * 9, 9), "b": floats(1, gates * 18)},
    )


CASES = {
    "functions": GpuCase(
        " ".join(f"y{name} = {name}(x)" for name in [*FUNCTIONS.split(), "Gelu"]), one(x=SPECIAL)
    ),
    "pairs": GpuCase(
        "y0 = Pow(a, b) y1 = Mod<fmod=1>(a, b) y2 = Max(a, b) y3 = Equal(a, b) y4 = Less(a, b)", [PAIRS]
    ),
    "casts": GpuCase(
        " ".join(f"y{to} = Cast<to={to}>(x)" for to in (2, 3, 6, 7, 9, 10, 11, 13, 16)), one(x=SPECIAL)
    ),
    "int8": GpuCase(INTEGER_NODES, integer_pairs(np.int8)),
    "int64": GpuCase(INTEGER_NODES, integer_pairs(np.int64)),
    "views": GpuCase(
        "t = Transpose<perm=[2, 0, 1]>(x) s = Slice(t, last, end, zero, last) "
        "y0 = Concat<axis=1>(s, t) y1 = Shape(s)",
        sized("x", (3, 5, 70), (0, 5, 2), (2, 5, 1)),
        {"last": ints(-1), "end": ints(-99), "zero": ints(0)},
    ),
    "reductions": GpuCase(
        "e = Abs(x) y0 = ReduceSum(e, last) m = ReduceMax(x, first) "
        "y1 = Neg(m) y2 = CumSum(x, last) y3 = CumSum(x, first)",
        sized("x", (1, 700), (70, 3), (40, 40), (0, 2)),
        {"last": ints(-1), "first": ints(0)},
    ),
    "norms": GpuCase(
        "y0 = Softmax(x) n = LayerNormalization(x, scale, shift) y1 = Tanh(n)",
        sized("x", (11, 50), (1, 50)),
        {"scale": floats(50), "shift": floats(1, 50)[0]},
    ),
    "top_k": GpuCase(
        "r = Round(x) y0, y1 = TopK(r, k) d = Cast<to=7>(r) y2 = ArgMin<axis=1>(d)",
        sized("x", (3, 9), (2, 2100)),
        {"k": ints(5)},
    ),
    "scatter": GpuCase(
        'y0 = ScatterND<reduction="add">(x, at, new) y1 = ScatterND(x, at, new) y2 = Gather(x, at)',
        [edges(3), edges(2100), edges(0)],
        tolerance=0,
    ),
    "non_zero": GpuCase("r = Relu(x) y = NonZero(r)", sized("x", (2, 400), (3, 1))),
    "dense": GpuCase(
        "p = Gemm(x, w, b) y = Sigmoid(p)",
        sized("x", (3, 37), (128, 37), (250, 37)),
        {"w": scaled(37, 59), "b": floats(59)},
    ),
    "matmul": GpuCase(
        "t = Transpose<perm=[0, 2, 1]>(a) y0 = MatMul(t, b) "
        "i = Cast<to=6>(a) j = Cast<to=6>(t) y1 = MatMul(i, j)",
        one(a=3 * floats(2, 19, 21), b=floats(2, 19, 13)),
    ),
    "convolution": GpuCase(
        "c = Conv<pads=[1, 0, 2, 1], strides=[2, 1], group=2>(x, w, b) r = Relu(c) "
        "d = Conv<group=12, dilations=[1, 2]>(r, narrow) "
        "y = MaxPool<kernel_shape=[2, 2], pads=[1, 1, 0, 0]>(d)",
        one(x=floats(2, 10, 9, 8)),
        {"w": scaled(12, 5, 3, 2), "b": floats(12), "narrow": scaled(12, 1, 2, 2)},
    ),
    "quantised": GpuCase(
        "y0 = QLinearConv<pads=[1, 1, 1, 1]>(x, s, z, w, s, wz, t, z) "
        "y1 = ConvInteger<group=6>(x, narrow, z, wz)",
        one(x=codes(1, 6, 5, 4)),
        QUANTISED | {"w": codes(7, 6, 3, 3, dtype=np.int8), "narrow": codes(6, 1, 2, 2, dtype=np.int8)},
    ),
    "scaled_sums_to_the_bit": GpuCase(
        "p = MatMulInteger(x, w) f = Cast<to=1>(p) m = Mul(f, scales) y0 = Add(m, shifts)",
        one(x=codes(9, 20)),
        {"w": codes(20, 12, dtype=np.int8), "scales": floats(12), "shifts": 1000 * floats(2, 12)[1]},
        tolerance=0,
    ),
    "regions": GpuCase(
        "r = RoiAlign<output_height=2, output_width=3, spatial_scale=0.5>(x, boxes, images) y0 = Neg(r) "
        'y1 = RoiAlign<mode="max", sampling_ratio=2, output_height=2>(x, boxes, images)',
        [{"x": floats(2, 3, 7, 6), "boxes": BOXES[:count], "images": below(2, count)} for count in (4, 0)],
    ),
    "attention": GpuCase(ATTENTION, [heads(150, 70, 16, 16), heads(3, 9, 16, 16)]),
    "attention_masked": GpuCase(MASKED_ATTENTION, [masked(9, 40, 22, 70)]),
    "attention_any_size": GpuCase(ATTENTION, [heads(4, 5, 6, 3), heads(4, 5, 9, 20)]),
    "half_model": GpuCase(
        "p = Gemm(x, w, b) r = Relu(p) y = MatMul(r, last)",
        sized("x", (5, 22), (250, 22), dtype=F16),
        {"w": scaled(22, 100, dtype=F16), "b": floats(100, dtype=F16), "last": scaled(100, 7, dtype=F16)},
        tolerance=3e-3,
        on_matrix_units=2,
    ),
    "half_chain": GpuCase(
        "p = Gemm(x, w, b) r = Relu(p) q = MatMul(r, second) s = Relu(q) t = MatMul(s, third) u = Add(t, x) "
        "y = Tanh(u)",
        one(x=floats(141, 75)),
        {"w": scaled(75, 128) / 2, "b": floats(128), "second": scaled(128, 41) / 2, "third": scaled(41, 75)},
        **HALF | {"on_matrix_units": 3},
    ),
    "half_small_weights": GpuCase(
        "p = MatMul(x, w) r = Relu(p) y0 = MatMul(r, second) y1 = MatMul(x, alone)",
        one(x=1e4 * floats(20, 24)),
        {"w": scaled(24, 32) / 1e7, "second": scaled(32, 9) / 1e9, "alone": scaled(24, 5) / 1e8},
        **HALF | {"on_matrix_units": 3},
    ),
    "half_convolution": GpuCase(
        "y = Conv<pads=[1, 1]>(x, w)", one(x=floats(2, 11, 9)), {"w": scaled(20, 11, 3)}, **HALF
    ),
    "half_attention": GpuCase(ATTENTION, [heads(130, 70, 16, 16, F16), heads(3, 9, 16, 16, F16)], **HALF),
    "half_attention_masked": GpuCase(MASKED_ATTENTION, [masked(9, 40, 64, 64)], **HALF),
    "lstm": recurrent("LSTM", 4, ', direction="reverse"'),
    "gru": recurrent("GRU", 3, ""),
    "linear_gru": recurrent("GRU", 3, ", linear_before_reset=1"),
    "rnn": recurrent("RNN", 1, ""),
    "loop": GpuCase(
        """y0, y1 = Loop(trips, yes, x) <body = body (int64 i, bool go, float[3] sum)
                => (bool on, float[3] next, float[3] seen) {
            on = Identity(go)
            late = Greater(i, two)
            next = If(late) <then_branch = a () => (float[3] added) { added = Add(sum, x) },
                             else_branch = b () => (float[3] flipped) { flipped = Neg(sum) }>
            seen = Mul(next, x)
        }>""",
        [{"x": floats(3), "trips": np.array(trips)} for trips in (6, 0, 1)],
        {"yes": True, "two": np.int64(2)},
    ),
    "fallback": GpuCase(
        "d = Cast<to=11>(x) e = Exp(d) c = Concat<axis=1>(d, e) y0 = Softsign(c) "
        "r = MatMul(w, x) y1 = Det(r)",
        sized("x", (2, 4, 3), (1, 4, 3)),
        {"w": floats(3, 4)},
        on_cpu=("Eliminate", "Map"),
    ),
}
