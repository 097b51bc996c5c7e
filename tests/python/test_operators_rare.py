"""Running totals, Unique, suppression, linear algebra, Fourier transforms, random numbers and old extras."""

import numpy as np
import pytest
from onnx import TensorProto

import kaon
from operator_cases import MICROSOFT, Case, Fixed, below, distinct, each, fixed, floats, ints, reference

X = floats(2, 3, 4)
IMAGE = floats(1, 3, 6, 7)
SIGNAL = floats(2, 37, 2, dtype=np.float64)
BOXES = np.concatenate([corner := abs(floats(2, 300, 2)) * 3, corner + floats(300, 2)], 2)
SCORES = below(50, 2, 3, 300).astype(np.float32)
GRAMS = {
    "pool_int64s": [2, 0, 1, 1, 1, 2, 2, 1, 0, 1, 2, 1, 1, 0],
    "ngram_counts": [0, 2, 8],
    "ngram_indexes": [6, 0, 1, 2, 4, 3, 5],
    "weights": [0.5, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0],
    "min_gram_length": 1,
    "max_gram_length": 3,
    "max_skip_count": 2,
}


def number(value, dtype=np.int64):
    return Fixed(np.array(value, dtype))


@each(
    [
        *(
            Case("CumSum", 14, x, number(axis), reverse=reverse, exclusive=exclusive)
            for x, axis in [(X, 0), (X, -1), (below(9, 5, 3, dtype=np.int32), 1), (floats(2, 0, 3), 1)]
            for reverse, exclusive in [(0, 0), (1, 1)]
        ),
        Case(
            "CumProd",
            26,
            np.full(70, 3, np.uint32),
            number(0),
            oracle=lambda x, _: [x.cumprod(dtype=x.dtype)],
        ),
        Case(
            "LogCumSumExp", 29, np.float32([-np.inf, -np.inf, 1000, 1000, np.inf, np.inf]), oracle=reference
        ),
        *(
            Case("Unique", 11, x, outputs=4, sorted=ordered, **axis)
            for x, axis in [(below(7, 4, 9), {}), (below(2, 2, 40).astype(np.float32), {"axis": 1})]
            for ordered in (0, 1)
        ),
        Case("Unique", 11, np.float32([np.nan, 0.0, 2, np.nan, -0.0]), outputs=4, oracle=reference),
        Case("Unique", 11, floats(0), outputs=4, oracle=reference),
        Case("Unique", 11, np.array([True, False, True]), oracle=reference),
        Case("NonMaxSuppression", 11, BOXES, SCORES, ints(1000), np.float32([0.3])),
        Case("NonMaxSuppression", 11, BOXES, SCORES, fixed(20), np.float32([0]), np.float32([30])),
        Case("NonMaxSuppression", 11, abs(BOXES), SCORES, ints(99), np.float32([0.5]), center_point_box=1),
        Case("NonMaxSuppression", 11, BOXES, SCORES),
        Case("NonMaxSuppression", 11, BOXES[:, :0], SCORES[..., :0], ints(5)),
        Case("Det", 11, floats(3, 2, 5, 5)),
        Case("Det", 11, np.float32([[0, 1, 2], [0, 3, 4], [0, 5, 7]])),
        Case("Inverse", 1, floats(2, 4, 4), domain=MICROSOFT),
        Case("CDist", 1, floats(5, 3), floats(4, 3), domain=MICROSOFT, metric="euclidean"),
        Case("TransposeMatMul", 1, floats(3, 2), floats(3, 4), domain=MICROSOFT, transA=1, alpha=0.5),
        Case(
            "GemmFastGelu",
            1,
            *distinct(2, 3, 3),
            domain=MICROSOFT,
            oracle=lambda a, b: Case("Gelu", 20, a @ b, approximate="tanh").run(),
        ),
        *(
            Case("DFT", 20, SIGNAL, np.int64(length), number(axis), inverse=inverse, oracle=reference)
            for length, axis in [(1, 1), (16, 1), (37, -2), (100, 0)]
            for inverse in (0, 1)
        ),
        *(
            Case("DFT", 17, SIGNAL, np.int64(n), inverse=1, onesided=1, oracle=reference)
            for n in (9, 72, 101)
        ),
        Case("DFT", 17, floats(3, 11, 1), onesided=1),
        Case("STFT", 17, floats(2, 50, 1), np.int64(7), floats(12), oracle=reference),
        Case("STFT", 17, floats(2, 50), number(7), None, number(16)),
        Case("STFT", 17, SIGNAL, np.int64(3), None, np.int64(10), onesided=0, oracle=reference),
        Case(
            "BitCast", 26, floats(5, dtype=np.float16), to=TensorProto.INT16, oracle=lambda x: [x.view("i2")]
        ),
        *(
            Case("TfIdfVectorizer", 9, below(4, *shape), mode=mode, **GRAMS)
            for shape, mode in [((3, 40), "TF"), ((40,), "IDF"), ((2, 2), "TFIDF")]
        ),
        Case("Affine", 7, X, alpha=2.0, beta=0.5),
        Case("Crop", 7, IMAGE, border=[1, 2, 3, 1]),
        Case("Crop", 7, IMAGE, border=[1, 2, 0, 0], scale=[3, 4]),
        Case("DynamicSlice", 9, X, ints(1), ints(3), fixed(2)),
        Case("ImageScaler", 7, IMAGE, scale=0.5, bias=[1.0, 2.0, 3.0]),
        Case("ParametricSoftplus", 7, X, alpha=2.0, beta=0.5),
        Case("ScaledTanh", 7, X, alpha=2.0, beta=0.5),
        Case("Scale", 7, X, scale=0.5),
        Case("MeanVarianceNormalization", 7, floats(2, 3, 4, 5)),
        Case("MeanVarianceNormalization", 7, floats(2, 3, 4, 5), across_channels=1, normalize_variance=0),
        Case("Col2Im", 18, floats(1, 4, 6) > 0, ints(3, 4), ints(2, 2), oracle=reference),
        Case("Dropout", 22, X, np.float32(0.3), Fixed(np.array(True)), outputs=2, seed=7, oracle=reference),
        Case(
            "ExpandDims",
            1,
            X,
            Fixed(np.array(-2, np.int32)),
            domain=MICROSOFT,
            oracle=lambda x, axis: [np.expand_dims(x, -2)],
        ),
        Case("GatherND", 1, X, np.int32([[1, 0]]), domain=MICROSOFT),
        Case("GridSample", 1, IMAGE, floats(len(IMAGE), 2, 3, 2), domain=MICROSOFT, mode="bilinear"),
        Case(
            "MatMulInteger16", 1, np.int16(999 * floats(2, 3)), np.int16(999 * floats(3, 4)), domain=MICROSOFT
        ),
        Case("NhwcMaxPool", 1, np.int8(30 * IMAGE), domain=MICROSOFT, kernel_shape=[2, 2]),
        Case("Range", 1, np.int32(2), np.int32(6), domain=MICROSOFT),
    ]
)
def test_agreement(case):
    case.check()


COUNT = 40_000
CHANCES = np.float32([0.1, 0, 0.6, 0.3])


@pytest.mark.parametrize(
    ("case", "mean", "deviation"),
    [
        (Case("RandomUniform", 22, shape=[COUNT], low=1.0, high=4.0, seed=1.0), 2.5, 0.866),
        (Case("RandomUniformLike", 22, floats(COUNT, dtype=np.float64), seed=2.0), 0.5, 0.289),
        (Case("RandomNormal", 22, shape=[2, COUNT], mean=3.0, scale=2.0, seed=3.0), 3, 2),
        (Case("RandomNormalLike", 22, Fixed(ints(*range(COUNT))), dtype=TensorProto.DOUBLE, seed=4.0), 0, 1),
        (Case("Bernoulli", 22, np.full(COUNT, 0.2, np.float32), seed=5.0), 0.2, 0.4),
        (
            Case("Dropout", 22, np.ones(COUNT, np.float32), np.float32(0.2), Fixed(np.array(True)), seed=7),
            1,
            0.5,
        ),
        (Case("Multinomial", 22, np.log(CHANCES[None] + 1e-30), sample_size=COUNT, seed=6.0), 2.1, 0.831),
    ],
    ids=str,
)
def test_random_numbers_follow_their_distribution_and_their_seed(case, mean, deviation):
    session = kaon.InferenceSession(case.model(dynamic=True))
    first, second = (session.run(None, case.feed)[0].ravel() for _ in range(2))
    assert (first.mean(), first.std()) == pytest.approx((mean, deviation), abs=0.02 * deviation)
    for other in (second, np.roll(first, 1), np.roll(second, 1), np.roll(second, -1)):
        assert abs(np.corrcoef(first, other)[0, 1]) < 0.02
    again = kaon.InferenceSession(case.model(), isa="scalar").run(None, case.feed)[0]
    np.testing.assert_array_equal(again.ravel(), first)


def test_sessions_without_a_seed_differ():
    case = Case("RandomUniform", 22, shape=[8])
    assert not np.array_equal(case.run(), case.run())


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (Case("Det", 11, X), "square matrix"),
        (Case("DFT", 17, X), "last axis of a signal"),
        (Case("STFT", 17, floats(1, 5, 1), np.int64(1), floats(6)), "frame length"),
        (Case("STFT", 17, floats(1, 5, 1), number(0), floats(2)), "step"),
        (Case("NonMaxSuppression", 11, BOXES[:, :9], SCORES), "axis 1 of the boxes"),
        (Case("BitCast", 26, X, to=TensorProto.INT64), "differ in size"),
    ],
    ids=str,
)
def test_a_misfit_is_named(case, message):
    with pytest.raises(kaon.Error, match=message):
        case.run(dynamic=True)
