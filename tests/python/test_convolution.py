"""Convolutions and pools against ONNX Runtime, on shapes that reach each algorithm and its edges."""

import numpy as np
import pytest
from onnx import helper

import kaon
import models
from operator_cases import MICROSOFT, Case, Fixed, assert_agree, each, fixed, floats, onnx_runtime, reference

ISAS = ["avx2", "scalar"]


def filters(*shape, dtype=np.float32):
    """Scaled so that a result is of the size of its input."""
    return floats(*shape, dtype=dtype) / max(int(np.prod(shape[1:])), 1) ** 0.5


def conv(image, kernel, pad=0, **attributes):
    if pad:
        attributes["pads"] = [pad] * 2 * (len(image) - 2)
    return Case("Conv", 17, floats(*image), Fixed(filters(*kernel)), Fixed(floats(kernel[0])), **attributes)


def random_window(rng, rank):
    taps = rng.integers(1, 6, rank)
    plain = rng.random() < 0.6
    strides, dilations = (np.ones(rank, int) if plain else rng.integers(1, 4, rank) for _ in range(2))
    sizes = (taps - 1) * dilations + 1 + rng.integers(0, [70, 24, 9][rank - 1], rank)
    pads = rng.integers(0, np.tile(taps, 2))
    window = {"strides": strides.tolist(), "dilations": dilations.tolist(), "pads": pads.tolist()}
    return sizes.tolist(), taps.tolist(), window


def random_case(seed):
    rng = np.random.default_rng(seed)
    sizes, taps, window = random_window(rng, 1 + seed % 3)
    groups, channels, count = (
        int(rng.choice(some)) for some in ([1, 1, 1, 2, 5], [1, 3, 8, 21], [1, 3, 8, 35])
    )
    image = (int(rng.integers(1, 4)), groups * channels, *sizes)
    if seed % 5 == 0:
        window["output_padding"] = rng.integers(0, window["strides"]).tolist()
        window["pads"] = [pad // 2 for pad in window["pads"]]
        weights, bias = filters(image[1], count, *taps) / 4, floats(groups * count)
        return Case("ConvTranspose", 17, floats(*image), Fixed(weights), Fixed(bias), group=groups, **window)
    if seed % 5 == 1:
        window["ceil_mode"] = int(rng.integers(2))
        if seed % 2:
            return Case("MaxPool", 19, floats(*image), kernel_shape=taps, **window)
        window["count_include_pad"] = int(rng.integers(2))
        return Case("AveragePool", 19, floats(*image), kernel_shape=taps, **window)
    return conv(image, (groups * count, channels, *taps), group=groups, **window)


def assert_close(actual, expected):
    """Winograd's errors go with the size of a result's neighbours."""
    assert_agree(actual, expected, atol=5e-5 * max(np.abs(expected[0]).max(initial=0), 1))


def check(case):
    expected = case.oracle(case.model(), case.feed)
    assert_close(case.run(), expected)
    assert_close(case.run(dynamic=True), expected)


SHAPES = [
    conv((2, 32, 22, 19), (48, 32, 3, 3), 1),
    conv((1, 80, 9, 9), (70, 80, 3, 3)),
    conv((1, 24, 19, 21), (32, 24, 5, 5), 2),
    conv((2, 32, 17, 17), (32, 32, 1, 7), pads=[0, 3, 0, 3]),
    conv((2, 32, 17, 17), (32, 32, 7, 1), pads=[3, 0, 3, 0]),
    conv((3, 64, 50, 1), (64, 64, 3, 1), pads=[1, 0, 1, 0]),
    conv((1, 64, 14, 14), (64, 32, 3, 3), 1, group=2),
    conv((2, 8, 11, 12, 13), (8, 8, 5, 5, 5), 1),
    conv((2, 3, 20, 10), (3, 3, 3, 3), 1),
    conv((2, 1, 70, 300), (1, 1, 5, 5), 2),
    conv((2, 4, 33, 37), (4, 1, 3, 3), group=4),
    conv((1, 2, 9000), (2, 2, 9), 4),
    conv((1, 8, 9, 1300), (4, 8, 3, 3), 1),
    conv((1, 3, 31, 33), (24, 3, 7, 7), 3, strides=[2, 2]),
    conv((2, 90, 13, 14), (90, 1, 3, 3), 1, group=90),
    *(
        conv((2, 52, 9, 35), (52, 1, n, n), n // 2, group=52, strides=[s, s])
        for n in (3, 5, 7)
        for s in (1, 2)
    ),
    conv((1, 16, 12, 12), (16, 16, 3, 3), 9),
]


@each(SHAPES + [random_case(seed) for seed in range(150)])
def test_agrees(case):
    check(case)


@each(SHAPES)
def test_bits_depend_on_neither_the_instruction_set_nor_the_batch(case, monkeypatch):
    (expected,) = case.run(dynamic=True)
    alone = kaon.InferenceSession(case.model(dynamic=True)).run(None, {"in0": case.feed["in0"][-1:]})
    assert alone[0].tobytes() == expected[-1:].tobytes()
    for isa in ISAS:
        monkeypatch.setenv("KAON_ISA", isa)
        assert case.run(dynamic=True)[0].tobytes() == expected.tobytes()


@each(SHAPES)
def test_values_that_are_not_finite_reach_only_their_own_outputs(case):
    image = case.feed["in0"].copy()
    image.flat[np.random.default_rng(0).integers(image.size, size=5)] = [np.nan, *[np.inf, -np.inf] * 2]
    image.flat[[0, -1]] = np.inf
    (expected,) = case.oracle(case.model(), {"in0": image})
    (actual,) = kaon.InferenceSession(case.model(), threads=2).run(None, {"in0": image})
    np.testing.assert_allclose(actual, expected, rtol=0, atol=3e-4)


@each(SHAPES)
def test_empty_batch(case):
    (result,) = kaon.InferenceSession(case.model(dynamic=True)).run(None, {"in0": case.feed["in0"][:0]})
    assert result.shape == (0, *case.run()[0].shape[1:])


IMAGE = floats(2, 4, 7, 6)
DOUBLES = floats(2, 4, 7, 6, dtype=np.float64)
BYTES = (IMAGE * 60).clip(-128, 127).astype(np.int8)
PADS = ["SAME_UPPER", "SAME_LOWER", "VALID"]


@each(
    [
        *(conv(IMAGE.shape, (5, 4, 4, 3), auto_pad=pad, strides=[2, 3]) for pad in PADS),
        *(Case("MaxPool", 12, IMAGE, kernel_shape=[3, 2], auto_pad=pad, strides=[2, 2]) for pad in PADS),
        *(
            Case("ConvTranspose", 11, IMAGE, Fixed(filters(4, 3, 3, 4)), auto_pad=pad, strides=[2, 3])
            for pad in PADS
        ),
        conv(IMAGE.shape, (6, 4, 1, 1), strides=[2, 2]),
        conv(IMAGE.shape, (6, 4, 1, 1), 1),
        conv(IMAGE.shape, (12, 1, 3, 3), group=4),
        conv((1, 2, 4, 3, 4, 3), (3, 2, 2, 2, 2, 2), 1),
        Case("Conv", 17, IMAGE, filters(6, 2, 3, 2), floats(6), group=2, pads=[1, 0, 2, 1]),
        Case("Conv", 17, IMAGE, Fixed(filters(6, 4, 3, 2)), floats(6)),
        Case("Conv", 17, DOUBLES, Fixed(filters(6, 4, 3, 2, dtype=np.float64)), oracle=reference),
        Case("ConvTranspose", 17, IMAGE, filters(4, 3, 3, 2), floats(6), group=2, strides=[2, 2]),
        Case("ConvTranspose", 17, IMAGE, Fixed(filters(4, 3, 3, 3)), strides=[2, 2], output_shape=[14, 12]),
        Case("ConvTranspose", 17, IMAGE, Fixed(filters(4, 3, 2, 2)), strides=[2, 2]),
        Case("MaxPool", 12, DOUBLES, kernel_shape=[3, 2], pads=[1, 1, 1, 1]),
        Case("MaxPool", 12, BYTES, kernel_shape=[3, 2], pads=[1, 1, 1, 1]),
        Case("MaxPool", 12, IMAGE.round(), kernel_shape=[3, 2], pads=[1, 1, 1, 1], outputs=2),
        Case("MaxPool", 12, IMAGE, kernel_shape=[2, 2], strides=[2, 2], storage_order=1, outputs=2),
        Case("MaxPool", 12, IMAGE, kernel_shape=[1, 1], strides=[2, 2]),
        Case("LpPool", 18, IMAGE, kernel_shape=[3, 2], p=3, pads=[1, 0, 1, 0]),
        Case("LRN", 13, IMAGE, size=3, alpha=0.5),
        Case("LRN", 13, IMAGE, size=4, alpha=0.5, beta=0.6, bias=2.0, oracle=reference),
        Case("Col2Im", 18, floats(2, 12, 20), fixed(4, 5), fixed(2, 3), pads=[1, 0, 0, 2]),
        Case(
            "FusedConv",
            1,
            IMAGE,
            Fixed(filters(4, 4, 3, 3)),
            Fixed(floats(4)),
            IMAGE,
            domain=MICROSOFT,
            pads=[1] * 4,
            activation="Clip",
            activation_params=[-0.5, 1.0],
        ),
    ]
)
def test_forms(case):
    check(case)


def network():
    """Residuals, branches that end in one tensor, and the neighbours that a window takes in or passes."""
    node, same = helper.make_node, {"pads": [1, 1, 1, 1]}
    nodes = [
        node("Conv", ["x", "first"], ["a"], **same),
        node("BatchNormalization", ["a", "scale", "shift", "mean", "variance"], ["b"]),
        node("Relu", ["b"], ["c"]),
        node("Conv", ["c", "square"], ["d"], **same),
        node("Add", ["d", "c"], ["e"]),
        node("Relu", ["e"], ["f"]),
        node("Conv", ["f", "depthwise"], ["g"], group=32, **same),
        node("Add", ["g", "f"], ["h"]),
        node("Conv", ["f", "narrow"], ["i"], **same),
        node("AveragePool", ["f"], ["j"], kernel_shape=[3, 3], count_include_pad=1, **same),
        node("Conv", ["j", "pointwise", "shift"], ["k"]),
        node("Concat", ["f", "h", "i", "k"], ["l"], axis=1),
        node("AveragePool", ["l"], ["m"], kernel_shape=[3, 3], count_include_pad=1, **same),
        node("Conv", ["m", "narrowing", "shift"], ["n"]),
        node("Pad", ["n", "pads"], ["o"]),
        node("Conv", ["o", "square"], ["p"], strides=[2, 2]),
        node("Relu", ["p"], ["q"]),
        node("Conv", ["q", "pointwise", "shift"], ["r"]),
        node("AveragePool", ["r"], ["s"], kernel_shape=[2, 1], strides=[2, 1]),
        node("Conv", ["x", "few"], ["t"], **same),
        node("Add", ["t", "x"], ["u"]),
        node("Relu", ["u"], ["z"]),
        node("MaxPool", ["s"], ["y"], kernel_shape=[2, 2], strides=[2, 2]),
    ]
    scale, shift, mean, variance = floats(4, 32)
    return models.model_of(
        nodes,
        [models.declare("x", "float32", [None, 3, None, None])],
        [models.declare(name, "float32", [None] * 4) for name in "yz"],
        narrowing=filters(32, 101, 1, 1),
        few=filters(3, 3, 3, 3),
        pads=np.array([0, 0, 2, 0, 0, 0, 1, 1]),
        first=filters(32, 3, 3, 3),
        square=filters(32, 32, 3, 3),
        depthwise=filters(32, 1, 3, 3),
        narrow=filters(5, 32, 3, 3),
        pointwise=filters(32, 32, 1, 1),
        scale=scale,
        shift=shift,
        mean=mean,
        variance=abs(variance),
    )


def test_network_at_changing_sizes():
    session = kaon.InferenceSession(network())
    for shape in [(1, 3, 30, 41), (3, 3, 6, 4), (2, 3, 9, 5)]:
        feed = {"x": floats(*shape)}
        assert_close(session.run(None, feed), onnx_runtime(network(), feed))


def test_threads_give_the_same_bits():
    feed, options = {"x": floats(3, 3, 70, 91)}, kaon.SessionOptions()
    options.intra_op_num_threads = 3
    shared = kaon.InferenceSession(network(), options).run(None, feed)
    alone = kaon.InferenceSession(network()).run(None, feed)
    assert [result.tobytes() for result in shared] == [result.tobytes() for result in alone]


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (conv(IMAGE.shape, (5, 3, 3, 3)), "channels"),
        (conv(IMAGE.shape, (5, 2, 3, 3), group=2), "group"),
        (conv(IMAGE.shape, (5, 4, 3, 3), strides=[0, 1]), "strides"),
        (conv(IMAGE.shape, (5, 4, 3, 3), pads=[1, 1]), "pads"),
        (conv(IMAGE.shape, (5, 4, 3, 3), kernel_shape=[3, 2]), "kernel"),
        (conv(IMAGE.shape, (5, 4, 11, 3)), "too short"),
        (Case("MaxPool", 12, IMAGE, kernel_shape=[2]), "kernel"),
        (Case("MaxUnpool", 11, IMAGE, np.full(IMAGE.shape, 10**6), kernel_shape=[2, 2]), "index"),
    ],
    ids=str,
)
@pytest.mark.parametrize("dynamic", [False, True])
def test_misfit_is_named(case, message, dynamic):
    with pytest.raises(kaon.Error, match=message):
        case.run(dynamic)
