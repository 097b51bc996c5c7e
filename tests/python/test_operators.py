"""What the onnx package's own cases leave out: old opsets, empty tensors, and values at the edges."""

import itertools

import numpy as np
import pytest
from onnx import TensorProto

import kaon
from operator_cases import Case, Fixed, below, distinct, each, fixed, floats, ints, reference

X = floats(2, 3, 4)
IMAGE = floats(2, 4, 3, 3)
EMPTY = floats(2, 0, 4)
SPECIAL = np.array([-np.inf, -100, -1, -0.0, 0, 0.5, 100, np.inf], np.float32)
LARGEST = 2**63 - 1
REDUCTIONS = ["L1", "L2", "LogSumExp", "Max", "Mean", "Min", "Prod", "Sum", "SumSquare"]


def statistics(*shape):
    scale, bias, mean, variance = distinct(4, *shape)
    return scale, bias, mean, abs(variance)


@each(
    [
        Case("Add", 6, X, floats(3), broadcast=1, axis=1, oracle=lambda x, y: [x + y[:, None]]),
        Case("Greater", 6, X, floats(2, 3), broadcast=1, axis=0, oracle=lambda x, y: [x > y[..., None]]),
        Case("Mul", 6, X, floats(4), broadcast=1, oracle=lambda x, y: [x * y]),
        Case("PRelu", 6, X, floats(3), oracle=lambda x, a: [np.where(x < 0, x * a[:, None], x)]),
        Case(
            "Gemm", 6, floats(2, 3), floats(3, 4), floats(4), broadcast=1, oracle=lambda a, b, c: [a @ b + c]
        ),
        Case("Reshape", 4, X, shape=[0, -1], oracle=lambda x: [x.reshape(2, 12)]),
        Case("BatchNormalization", 7, X, *statistics(3, 4), spatial=0),
        Case("BatchNormalization", 9, floats(5), *statistics(1)),
        Case("Clip", 7, X, min=-0.5, max=0.25),
        Case("Clip", 7, SPECIAL, min=0.0),
        Case("Dropout", 7, X, ratio=0.5),
        Case("GroupNormalization", 18, IMAGE, *distinct(2, 2), num_groups=2, oracle=reference),
        Case(
            "OneHot",
            9,
            ints(0, -1, 2),
            Fixed(np.int64(3)),
            floats(2),
            oracle=lambda *x: [x[2][np.diag([1, 0, 1])]],
        ),
        Case("Pad", 7, X, pads=[0, 1, 2, 0, 2, 1], value=1.5),
        Case("Pad", 7, X, pads=[0, 1, 2, 0, 2, 1], mode="reflect"),
        Case("Scatter", 9, X, ints(2, 0).reshape(1, 2, 1), floats(1, 2, 1), axis=1),
        Case("Slice", 9, X, starts=[1, -3], ends=[LARGEST, -1], axes=[1, 2]),
        Case("Split", 11, X, outputs=2, axis=-1, split=[1, 3]),
        Case("Split", 11, X, outputs=3, axis=1),
        Case("Squeeze", 11, floats(1, 3, 1), axes=[-1]),
        Case("TopK", 9, X, outputs=2, k=2, axis=1),
        Case("Unsqueeze", 11, X, axes=[-1, 1]),
        *(Case(op, 11, X) for op in ("Softmax", "LogSoftmax", "Hardmax")),
        *(Case(op, 11, X, axis=0) for op in ("Softmax", "LogSoftmax", "Hardmax")),
        *(Case(f"Reduce{kind}", 11, X, axes=[-1, 0], keepdims=0) for kind in REDUCTIONS),
    ]
)
def test_old_opsets_keep_their_meaning(case):
    case.check()


@each(
    [
        Case("Add", 14, EMPTY, floats(1, 4)),
        Case("ArgMax", 13, EMPTY, axis=2, oracle=reference),
        Case("Compress", 11, X, np.zeros(3, bool), axis=1),
        Case("Concat", 13, EMPTY, X, EMPTY, axis=1),
        Case("Expand", 13, floats(3, 1), ints(2, 1, 0)),
        Case("Gather", 13, X, below(3, 0, 2), axis=1),
        Case("GatherElements", 13, X, below(4, 2, 0, 2), axis=2),
        Case("GatherND", 13, X, below(2, 0, 2), oracle=lambda x, _: [x[0, :0]]),
        Case("Gemm", 13, floats(3, 0), floats(0, 2), floats(2), oracle=reference),
        Case("LayerNormalization", 17, EMPTY, *distinct(2, 4)),
        Case("MatMul", 13, EMPTY, floats(4, 5)),
        Case("NonZero", 13, EMPTY),
        Case("Pad", 18, EMPTY, ints(0, 1, 0, 0, 1, 0)),
        Case("Range", 11, np.int64(3), np.int64(3), np.int64(1)),
        Case("Range", 11, np.float32(3), np.float32(1), np.float32(0.5)),
        Case("Reshape", 14, EMPTY, ints(4, 0, 7)),
        Case("ScatterElements", 18, X, below(3, 2, 0, 4), EMPTY, axis=1),
        Case("Slice", 13, EMPTY, ints(-1), ints(-LARGEST), fixed(1), fixed(-1)),
        Case("Softmax", 13, EMPTY, axis=1),
        Case("Split", 18, X, ints(0, 3), outputs=2, axis=1),
        Case("Tile", 13, X, ints(2, 0, 1)),
        Case("TopK", 11, X, ints(0), outputs=2),
        Case("Trilu", 14, EMPTY),
        *(Case(f"Reduce{kind}", 18, EMPTY, fixed(1), oracle=reference) for kind in ("Max", "Prod", "Sum")),
    ]
)
def test_empty_tensors(case):
    case.check()


@each(
    [
        *(Case(op, 18, SPECIAL) for op in ("Elu", "HardSigmoid", "LeakyRelu", "Relu", "Selu", "Softplus")),
        Case("ArgMin", 13, below(2, 4, 9, dtype=np.int32), axis=1, select_last_index=1),
        Case("Cast", 13, np.float32([1.0004, 65520, 1e-8]), to=TensorProto.FLOAT16),
        Case("Clip", 13, below(9, 7, dtype=np.int32), np.int32(6), np.int32(2)),
        Case("Div", 14, ints(7, -7, 7, -7), ints(2, 2, -2, -2)),
        Case("Gemm", 13, below(5, 2, 3), below(5, 3, 2), below(5, 2), alpha=2.0, beta=0.5, oracle=reference),
        Case("GlobalLpPool", 17, IMAGE, p=3),
        Case(
            "InstanceNormalization",
            17,
            IMAGE.astype(np.float64) + 1e6,
            *floats(2, 4, dtype=np.float64),
            oracle=reference,
        ),
        Case(
            "LogSoftmax",
            13,
            np.float32([[0, -200, 1000], [0, -np.inf, 0]]),
            oracle=lambda x: [x - np.logaddexp.reduce(x, 1, keepdims=True)],
        ),
        Case("LpNormalization", 17, np.float32([[0, 0], [3, -4]]), p=1),
        Case("Pad", 19, X, ints(0, -1, 2, 0, 1, -1), mode="edge"),
        Case(
            "Pad",
            19,
            X,
            ints(0, 7, 9, 0, 8, 5),
            mode="reflect",
            oracle=lambda x, pads: [np.pad(x, pads.reshape(2, 3).T, "reflect")],
        ),
        Case("Pad", 19, X, ints(7, 8), None, fixed(-2), mode="wrap", oracle=reference),
        Case("Pow", 15, ints(4, 9, 10), np.float32(0.5)),
        Case("Range", 11, np.int32(9), np.int32(-4), np.int32(-3)),
        Case("Range", 11, Fixed(np.float32(0.5)), Fixed(np.float32(2)), Fixed(np.float32(0.25))),
        Case(
            "ReduceLogSumExp",
            18,
            np.float32([[1000, 1000], [-np.inf, -np.inf]]),
            fixed(1),
            oracle=lambda x, _: [np.logaddexp.reduce(x, 1, keepdims=True)],
        ),
        Case("ReduceMean", 18, below(9, 3, 4, dtype=np.int32), fixed(1)),
        Case("Reshape", 14, X, ints(-1, 0, 2)),
        Case("ScatterElements", 18, X, below(2, 2, 5, 3), floats(2, 5, 3), axis=1, reduction="add"),
        Case("ScatterND", 18, X, below(2, 6, 2) - 1, floats(6, 4), reduction="max", oracle=reference),
        Case("Split", 18, floats(7), outputs=3, num_outputs=3),
        Case("TopK", 11, below(3, 2, 20).astype(np.float32), ints(9), outputs=2, largest=0),
        Case("Where", 16, X > 0, floats(4, dtype=np.float16), np.float16(2), oracle=reference),
    ]
)
def test_values_at_the_edges(case):
    case.check()


@pytest.mark.parametrize("step", [1, 2, -1, -3, LARGEST, -LARGEST])
def test_slice_clamps_its_bounds(step):
    bounds = [-LARGEST - 1, -6, -5, -1, 0, 2, 5, 6, LARGEST]
    for start, end in itertools.product(bounds, bounds):
        # Unlike NumPy, ONNX brings a start before the axis to its first element when it steps backwards.
        def expected(x, *_, start=start, end=end):
            return [x[max(start, -5) : end : step]]

        for given in (ints, fixed):
            Case(
                "Slice", 13, floats(5), given(start), given(end), fixed(0), fixed(step), oracle=expected
            ).check()


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("ij,jk", [(2, 3), (3, 4)]),
        ("ba", [(2, 3)]),
        ("iji->j", [(3, 2, 3)]),
        ("iii", [(3, 3, 3)]),
        ("i,j->ji", [(2,), (3,)]),
        (",i->i", [(), (3,)]),
        ("bhqd, bhkd -> bhqk", [(2, 3, 4, 5), (2, 3, 6, 5)]),
        ("ab,bc,cd,ax->d", [(2, 3), (3, 4), (4, 5), (2, 2)]),
        ("...ij,...jk", [(5, 1, 2, 3), (4, 3, 2)]),
        ("a...b,Bb", [(2, 3, 4), (5, 4)]),
        ("ij,ij->i", [(2, 1), (2, 3)]),
        ("ij,jk->ik", [(2, 0), (0, 3)]),
    ],
)
def test_einsum(equation, shapes):
    operands = [floats(*shape) for shape in shapes]
    Case("Einsum", 12, *operands, equation=equation, oracle=lambda *x: [np.einsum(equation, *x)]).check()


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (Case("Add", 14, X, floats(5)), "Add node .*is 5"),
        (Case("Add", 14, X, ints(1)), "int64, expected float32"),
        (Case("Add", 14, X), "input 1 is missing"),
        (Case("Concat", 13, X, X), "attribute 'axis' is missing"),
        (Case("Concat", 13, X, X, axis=1.0), "'axis' has type float, expected integer"),
        (Case("Concat", 13, X, X, axis=3), "axis 3 is out of range for 3 axes"),
        (Case("Einsum", 12, X, equation="ij->i"), "'ij' does not fit an input with 3 axes"),
        (Case("Einsum", 12, X, equation="ijk->l"), "label 'l'"),
        (Case("Gather", 13, X, ints(2)), "Gather node .*index 2"),
        (Case("GatherElements", 13, X, ints(4).reshape(1, 1, 1), axis=2), "index 4"),
        (Case("GatherND", 13, X, ints(0, 3).reshape(1, 2)), "index 3"),
        (Case("Gemm", 13, floats(1, 3), floats(3, 4), floats(2, 4)), "the sum with input 2"),
        (Case("Pad", 19, X, ints(0, -4, 0, 0, 0, 0)), "cropped from axis 1"),
        (Case("Pad", 19, X, fixed(0, 0, 0, 0, 0, 0), mode="mirror"), "unknown value 'mirror'"),
        (Case("Reshape", 14, X, ints(5, -1)), "element count"),
        (Case("Reshape", 14, X, fixed(-1, -1)), "sizes that are -1"),
        (Case("ScatterND", 18, X, ints(0, -4).reshape(1, 2), floats(1, 4)), "index -4"),
        (Case("Split", 18, X, ints(1, 1), outputs=2, axis=1), "the sum of the parts"),
        (Case("Squeeze", 13, X, fixed(1)), "axis 1"),
        (Case("TopK", 11, X, ints(5), outputs=2), "elements to pick"),
        (Case("Transpose", 13, X, perm=[0, 0, 1]), "axis 0 is given twice"),
    ],
    ids=str,
)
@pytest.mark.parametrize("dynamic", [False, True])
def test_a_misfit_is_named(case, message, dynamic):
    with pytest.raises(kaon.Error, match=message):
        case.run(dynamic)
