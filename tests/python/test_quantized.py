"""Quantised operators, and whole models in each form that ONNX Runtime's quantiser writes."""

import numpy as np
import onnx
import pytest
from onnx import helper
from onnxruntime import quantization

import kaon
import models
from cli_support import kaon as command
from operator_cases import MICROSOFT, Case, Fixed, below, each, floats, onnx_runtime, reference

U8, I8 = np.uint8, np.int8
PAIRS = [(U8, I8), (U8, U8), (I8, I8), (I8, U8)]


def codes(dtype, *shape):
    limits = np.iinfo(dtype)
    return np.random.default_rng([7, *shape]).integers(limits.min, limits.max + 1, shape).astype(dtype)


def scale(value, *shape):
    return Fixed(np.asarray(value * (1 + 0.2 * np.tanh(floats(*shape))), np.float32))


def zero(dtype, *shape):
    middle = 128 if dtype == U8 else 0
    return Fixed(np.asarray(middle + 3 - below(9, *shape), dtype))


def tensor(dtype, step, *shape):
    """Codes, their scale and their zero."""
    return codes(dtype, *shape), scale(step), zero(dtype)


def weights(dtype, count, *shape):
    return (
        Fixed(codes(dtype, *shape)),
        scale(0.002, count),
        Fixed(np.full(count, 125 if dtype == U8 else 0, dtype)),
    )


def microsoft(op, *inputs, **attributes):
    return Case(op, 1, *inputs, domain=MICROSOFT, **attributes)


def exact_convolution(**attributes):
    """Through float64, since ONNX Runtime lacks some pairs of types."""

    def oracle(x, w, x_zero, w_zero):
        centered = w.astype(float) - w_zero.reshape(-1, *[1] * (w.ndim - 1))
        case = Case("Conv", 17, x.astype(float) - x_zero, centered, **attributes)
        return [reference(case.model(), case.feed)[0].astype(np.int32)]

    return oracle


def convolution(types, x, w, **attributes):
    inputs = codes(types[0], *x), Fixed(codes(types[1], *w)), zero(types[0]).array, zero(types[1], w[0])
    return Case("ConvInteger", 17, *inputs, oracle=exact_convolution(**attributes), **attributes)


def product(x, w, x_zero, w_zero):
    def oracle(x, w, x_zero, w_zero):
        return [(x.astype(np.int32) - x_zero) @ (w.astype(np.int32) - w_zero)]

    return Case("MatMulInteger", 17, x, Fixed(w), x_zero, w_zero, oracle=oracle)


INTEGER_PRODUCTS = [
    *(
        product(codes(a, *rows, k), codes(b, k, n), zero(a).array, zero(b, n))
        for a, b in PAIRS
        for rows, k, n in [((1,), 67, 5), ((2, 53), 12, 130), ((13,), 130, 37)]
    ),
    # Two of these products already overflow 16 bits.
    product(np.full((3, 700), 255, U8), np.full((700, 17), -128, I8), U8(0), Fixed(np.array(0, I8))),
    *(convolution(types, (2, 3, 9, 8), (20, 3, 3, 3), pads=[1, 2, 0, 1], strides=[2, 1]) for types in PAIRS),
    *(convolution(types, (1, 19, 11, 10), (19, 1, 3, 3), pads=[1] * 4, group=19) for types in PAIRS),
    convolution((U8, I8), (2, 12, 20), (18, 4, 3), group=3, dilations=[2]),
    convolution((U8, I8), (1, 24, 5, 5), (40, 12, 1, 1), group=2),
    convolution((I8, I8), (1, 6, 7, 7), (12, 1, 3, 3), group=6),
    convolution((U8, U8), (2, 20, 5, 5), (70, 20, 1, 1), strides=[2, 2]),
    convolution((U8, I8), (1, 2, 4, 5, 6), (9, 2, 2, 3, 2), pads=[1] * 6),
]


def graph_of(model, tmp_path):
    """The rewritten graph, as the command prints it."""
    onnx.save(model, tmp_path / "model.onnx")
    result = command("run", tmp_path / "model.onnx", "-v")
    return result.stdout + result.stderr


@each(INTEGER_PRODUCTS)
def test_integer_products_are_exact_on_every_instruction_set(case, tmp_path):
    case.check()
    [expected] = case.run()
    for options in ({"isa": "scalar"}, {"isa": "avx2"}, {"rewrite": False}):
        np.testing.assert_array_equal(
            kaon.InferenceSession(case.model(), **options).run(None, case.feed)[0], expected
        )
    assert "IntegerProduct" in graph_of(case.model(), tmp_path)


X = floats(3, 10, 4)
SPECIAL = np.float32([0.5, 1.5, 2.5, -0.5, -1.5, 1e9, -1e9, np.inf, -np.inf])


@each(
    [
        *(Case("QuantizeLinear", 21, SPECIAL, np.float32(1), t(3)) for t in (U8, I8, np.int16)),
        Case("QuantizeLinear", 21, X, scale(0.01, 10), zero(I8, 10)),
        Case("QuantizeLinear", 21, X, scale(0.01, 3, 3, 4), zero(U8, 3, 3, 4), block_size=4),
        Case("DequantizeLinear", 21, codes(np.uint16, 3, 5), scale(0.01, 5), zero(np.uint16, 5), axis=-1),
        Case("DequantizeLinear", 21, codes(I8, 3, 5), scale(0.01, 2, 5), axis=0, block_size=2),
        *(Case("DynamicQuantizeLinear", 11, x, outputs=3) for x in (X, abs(X), -abs(X), X * 0, X[0, 0, :1])),
        Case("MatMulInteger", 17, codes(U8, 2, 3, 5), codes(U8, 2, 5, 4), U8(7), U8(9)),
        microsoft("DynamicQuantizeMatMul", X, *weights(I8, 40, 4, 40), Fixed(floats(40))),
        microsoft(
            "MatMulIntegerToFloat",
            codes(U8, 5, 9),
            Fixed(codes(I8, 9, 20)),
            np.float32(0.1),
            scale(0.1, 20),
            U8(3),
        ),
        microsoft(
            "QGemm",
            *tensor(U8, 0.1, 9, 5),
            *weights(I8, 20, 20, 9),
            Fixed(codes(I8, 20).astype(np.int32)),
            transA=1,
            transB=1,
            alpha=0.5,
        ),
        microsoft(
            "QAttention",
            codes(U8, 2, 5, 8),
            Fixed(codes(I8, 8, 24)),
            Fixed(floats(24)),
            scale(0.01),
            scale(0.01, 24),
            np.int32([5, 3]),
            zero(U8),
            Fixed(np.zeros(24, I8)),
            num_heads=2,
        ),
        microsoft(
            "QEmbedLayerNormalization",
            below(9, 2, 5, dtype=np.int32),
            below(2, 2, 5, dtype=np.int32),
            *(Fixed(codes(U8, *shape)) for shape in [(9, 8), (6, 8), (2, 8), (8,), (8,)]),
            np.ones((2, 5), np.int32),
            *(scale(0.01 * (1 + i)) for i in range(5)),
            *(Fixed(np.array(120 + i, U8)) for i in range(5)),
            outputs=2,
        ),
        *(
            microsoft(
                "MatMulNBits",
                floats(3, 40),
                Fixed(codes(U8, 6, 3, 2 * bits)),
                scale(0.1, 6, 3),
                zeros,
                K=40,
                N=6,
                bits=bits,
                block_size=16,
            )
            for bits, zeros in [
                (4, None),
                (4, Fixed(codes(U8, 6, 2))),
                (4, scale(7, 6, 3)),
                (8, Fixed(codes(U8, 6, 3))),
            ]
        ),
    ]
)
def test_agrees(case):
    case.check()


def result(dtype, step=0.05):
    return scale(step), zero(dtype)


@each(
    [
        *(
            Case("QLinearMatMul", 21, *tensor(t, 0.01, 2, 7, 30), *weights(I8, 21, 30, 21), *result(t, 0.01))
            for t in (U8, I8)
        ),
        Case(
            "QLinearConv",
            10,
            *tensor(U8, 0.01, 1, 5, 6, 6),
            *weights(U8, 18, 18, 5, 3, 3),
            *result(U8, 0.01),
            Fixed(codes(np.int16, 18).astype(np.int32)),
            pads=[1] * 4,
        ),
        microsoft(
            "QLinearConv",
            *tensor(U8, 0.01, 1, 6, 6, 5),
            *weights(I8, 8, 8, 5, 3, 3),
            *result(U8),
            channels_last=1,
        ),
        microsoft("QGemm", *tensor(U8, 0.1, 5, 9), *weights(I8, 20, 9, 20), None, *result(U8)),
        *(
            microsoft(op, *tensor(t, 0.02, 3, 40), *tensor(t, 0.03, 40), *result(t))
            for op in ("QLinearAdd", "QLinearMul")
            for t in (U8, I8)
        ),
        microsoft("QLinearSigmoid", *tensor(U8, 0.05, 300), scale(1 / 256), None),
        microsoft("QLinearLeakyRelu", *tensor(I8, 0.05, 300), *result(I8), alpha=0.2),
        *(
            microsoft(
                "QLinearSoftmax",
                *tensor(U8, 0.02, 3, 4, 5),
                Fixed(np.array(1 / 256, np.float32)),
                Fixed(np.array(0, U8)),
                axis=1,
                opset=opset,
            )
            for opset in (11, 13)
        ),
        microsoft("QLinearConcat", *result(U8), *tensor(U8, 0.02, 3, 4), *tensor(U8, 0.07, 3, 5), axis=1),
        microsoft(
            "QLinearWhere", floats(3, 4) > 0, *tensor(U8, 0.02, 3, 4), *tensor(U8, 0.07, 4), *result(U8)
        ),
        *(
            microsoft(op, *tensor(U8, 0.05, 2, 5, 6, 7), *result(U8), channels_last=last, **window)
            for op, window in [
                ("QLinearAveragePool", {"kernel_shape": [3, 2], "pads": [1, 0, 1, 1]}),
                ("QLinearGlobalAveragePool", {}),
            ]
            for last in (0, 1)
        ),
    ]
)
def test_codes_agree_but_for_ties(case):
    [expected] = onnx_runtime(case.model(), case.feed)
    for [actual] in (case.run(), case.run(dynamic=True)):
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
        errors = abs(actual.astype(int) - expected)
        assert errors.max() <= 1
        assert errors.mean() < 0.15


@pytest.mark.parametrize("dtype", [U8, I8])
def test_addition_keeps_the_ties_of_two_multiply_adds(dtype):
    """With these scales every odd sum is a tie. It goes to the even code, although the zero is odd."""
    every = np.arange(256).astype(dtype)
    half, one, odd = (
        Fixed(np.array(0.5, np.float32)),
        Fixed(np.array(1, np.float32)),
        Fixed(np.array(3, dtype)),
    )
    microsoft("QLinearAdd", every.repeat(256), half, odd, np.tile(every, 256), half, odd, one, odd).check()


def test_dynamic_lstm_is_within_the_noise_of_its_quantisation():
    w, r = Fixed(codes(I8, 2, 4, 20)), Fixed(codes(I8, 2, 5, 20))
    parameters = scale(0.004, 2, 20), Fixed(np.zeros((2, 20), I8)), scale(0.004, 2), Fixed(np.zeros(2, I8))
    case = microsoft(
        "DynamicQuantizeLSTM",
        X,
        w,
        r,
        *[None] * 5,
        *parameters,
        outputs=3,
        hidden_size=5,
        direction="bidirectional",
    )
    for actual, expected in zip(case.run(), onnx_runtime(case.model(), case.feed), strict=True):
        np.testing.assert_allclose(actual, expected, atol=0.02)


def network():
    node = helper.make_node
    nodes = [
        node("Conv", ["x", "w1", "b1"], ["c1"], pads=[1] * 4),
        node("Relu", ["c1"], ["r1"]),
        node("Conv", ["r1", "w2"], ["c2"], pads=[1] * 4, group=24),
        node("Conv", ["c2", "w3", "b1"], ["c3"]),
        node("Add", ["c3", "r1"], ["sum"]),
        node("MaxPool", ["sum"], ["pooled"], kernel_shape=[2, 2], strides=[2, 2]),
        node("Flatten", ["pooled"], ["flat"]),
        node("Gemm", ["flat", "w4", "b4"], ["hidden"], transB=1),
        node("MatMul", ["hidden", "w5"], ["y"]),
    ]
    shapes = {"w1": (24, 3, 3, 3), "b1": (24,), "w2": (24, 1, 3, 3), "w3": (24, 24, 1, 1)}
    shapes |= {"w4": (30, 24 * 16), "b4": (30,), "w5": (30, 10)}
    x, y = models.declare("x", "float32", ["n", 3, 8, 8]), models.declare("y", "float32", ["n", 10])
    return models.model_of(nodes, [x], [y], **{name: floats(*shape) / 4 for name, shape in shapes.items()})


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, feed):
        self.feeds = iter([feed])

    def get_next(self):
        return next(self.feeds, None)


@pytest.mark.parametrize("per_channel", [False, True])
@pytest.mark.parametrize(
    ("form", "kind"), [("QDQ", "QInt8"), ("QDQ", "QUInt8"), ("QOperator", "QUInt8"), (None, "QUInt8")]
)
def test_quantised_networks_run_on_integer_kernels(form, kind, per_channel, tmp_path):
    feed, source, path = {"x": floats(5, 3, 8, 8)}, tmp_path / "float.onnx", tmp_path / "quantised.onnx"
    onnx.save(network(), source)
    kind = quantization.QuantType[kind]
    if form is None:
        quantization.quantize_dynamic(source, path, per_channel=per_channel, weight_type=kind)
    else:
        quantization.quantize_static(
            source,
            path,
            Calibration(feed),
            quantization.QuantFormat[form],
            per_channel=per_channel,
            activation_type=kind,
        )
    model = onnx.load(path)
    graph = graph_of(model, tmp_path)
    assert graph.count("= IntegerProduct") == 5

    [expected] = onnx_runtime(model, feed)
    [actual] = kaon.InferenceSession(model).run(None, feed)
    [plain] = kaon.InferenceSession(model, rewrite=False).run(None, feed)
    for ours in (actual, plain):
        assert np.std(ours - expected) < 0.01 * np.std(expected)
    for isa in ("scalar", "avx2"):
        np.testing.assert_array_equal(kaon.InferenceSession(model, isa=isa).run(None, feed)[0], actual)


@pytest.mark.parametrize(("step", "offset"), [(0.03, 5), (0.06, 5), (0.07, -128), (0.011, 0)])
def test_changes_of_scale_keep_every_code(step, offset):
    node = helper.make_node
    nodes = [
        node("DequantizeLinear", ["x", "old_scale", "old_zero"], ["real"]),
        node("Concat", ["real", "other"], ["both"], axis=0),
        node("QuantizeLinear", ["both", "scale", "zero"], ["y"]),
    ]
    feed = {"x": np.arange(256).astype(I8), "other": floats(9)}
    inputs = [models.declare(name, array.dtype, array.shape) for name, array in feed.items()]
    scales = {"old_scale": np.float32(0.03), "old_zero": I8(5), "scale": np.float32(step), "zero": I8(offset)}
    model = models.model_of(nodes, inputs, [models.declare("y", I8, [265])], **scales)
    np.testing.assert_array_equal(kaon.InferenceSession(model).run(None, feed), onnx_runtime(model, feed))


def test_a_product_that_is_also_read_elsewhere_keeps_its_value():
    node = helper.make_node
    nodes = [
        node("MatMulInteger", ["x", "w"], ["sums"]),
        node("Cast", ["sums"], ["real"], to=onnx.TensorProto.FLOAT),
        node("Relu", ["real"], ["positive"]),
        node("Mul", ["positive", "signs"], ["signed"]),
        node("Add", ["signed", "signs"], ["shifted"]),
    ]
    feed = {"x": codes(U8, 9, 30)}
    for names in (["shifted"], ["shifted", "real"], ["shifted", "sums"]):
        outputs = [helper.make_empty_tensor_value_info(name) for name in names]
        model = models.model_of(
            nodes, [models.declare("x", U8, [9, 30])], outputs, w=codes(I8, 30, 20), signs=floats(20)
        )
        for actual, expected in zip(
            kaon.InferenceSession(model).run(None, feed), reference(model, feed), strict=True
        ):
            np.testing.assert_allclose(actual, expected, rtol=1e-6)
