"""ai.onnx.ml other than trees, and the strings and maps that it brings."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import numpy_helper

import kaon
from cli_support import MISMATCH, save_pb
from cli_support import kaon as command
from operator_cases import Case, Fixed, below, each, fixed, floats, ints, onnx_runtime

X = floats(9, 4)
WORDS = np.array([["μ", "jet", ""], ["τ⁺", "jet", "🔭"]], object)
KERNELS = ["LINEAR", "POLY", "RBF", "SIGMOID"]


def ml(op, *inputs, opset=1, **attributes):
    return Case(op, opset, *inputs, domain="ai.onnx.ml", **attributes)


def numbers(count):
    return floats(count).tolist()


def linear(scores, labels, transform):
    weights = {"coefficients": numbers(4 * scores), "intercepts": numbers(scores)}
    return ml("LinearClassifier", X, outputs=2, classlabels_ints=labels, post_transform=transform, **weights)


def svm(counts, kernel="RBF", probabilities=False, **changes):
    classes, total = len(counts), sum(counts)
    pairs = classes * (classes - 1) // 2
    attributes = {
        "classlabels_strings": list("abcd")[:classes],
        "vectors_per_class": counts,
        "support_vectors": numbers(4 * total),
        "coefficients": numbers((classes - 1) * total),
        "rho": numbers(pairs),
        "kernel_type": kernel,
        "kernel_params": [0.3, 0.5, 3.0],
    }
    if probabilities:
        attributes |= {"prob_a": [-2.0] * pairs, "prob_b": numbers(pairs)}
    return ml("SVMClassifier", X, outputs=2, **attributes | changes)


def machine(x, vectors, kernel, **attributes):
    attributes |= {
        "support_vectors": vectors.ravel().tolist(),
        "coefficients": numbers(len(vectors)),
        "rho": [0.2],
    }
    return ml(
        "SVMRegressor",
        x,
        n_supports=len(vectors),
        kernel_type=kernel,
        kernel_params=[0.3, 0.5, 2.0],
        **attributes,
    )


@each(
    [
        *(linear(3, [4, 2, 7], transform) for transform in ("NONE", "LOGISTIC", "SOFTMAX", "SOFTMAX_ZERO")),
        *(linear(1, [4, 2], transform) for transform in ("NONE", "LOGISTIC")),
        ml("LinearRegressor", X, coefficients=numbers(4)),
        ml("LinearRegressor", X, coefficients=numbers(8), intercepts=[1.0, 2.0], targets=2),
        *(svm(counts, kernel) for counts in ([3, 5], [2, 3, 1, 4]) for kernel in KERNELS),
        *(svm(counts, probabilities=True) for counts in ([3, 5], [2, 3, 1, 4])),
        svm([2, 0, 3]),
        svm([3, 5], post_transform="LOGISTIC"),
        svm([1, 1, 1], vectors_per_class=None, coefficients=numbers(12)),
        *(machine(X, floats(6, 4), kernel) for kernel in KERNELS),
        machine(X, floats(6, 4), "RBF", one_class=1),
        machine(X + 1000, floats(6, 4) + 1000, "RBF"),
        machine(X * 500 + 0.5, X * 500, "RBF"),
        ml("SVMRegressor", X, coefficients=numbers(4), rho=[0.5], kernel_params=[0.0] * 3),
        ml("Scaler", X, offset=numbers(4), scale=[1.0, 2.0, 3.0, 4.0]),
        ml("Scaler", below(9, 3, 2), offset=[1.5], scale=[2.0]),
        *(ml("Normalizer", np.vstack([X, X[:1] * 0]), norm=norm) for norm in ("MAX", "L1", "L2")),
        ml(
            "Imputer",
            np.where(X > 0, X, np.nan),
            replaced_value_float=np.nan,
            imputed_value_floats=numbers(4),
        ),
        ml("Imputer", below(3, 4, 2), replaced_value_int64=2, imputed_value_int64s=[-1]),
        ml("Binarizer", X, threshold=0.25),
        ml("ArrayFeatureExtractor", X, fixed(3, 0, 0)),
        ml("ArrayFeatureExtractor", Fixed(WORDS[1]), below(3, 5, 1)),
        ml("FeatureVectorizer", X, floats(9, 2), inputdimensions=[3, 4]),
        ml("OneHotEncoder", below(5, 4, 2), cats_int64s=[3, 0, 1]),
        ml("OneHotEncoder", np.float32([1.5, 2, 7]), cats_int64s=[1, 2]),
        ml("OneHotEncoder", WORDS, cats_strings=["jet", "μ", "e"]),
        ml("CategoryMapper", WORDS, cats_strings=["μ", "jet"], cats_int64s=[13, 1], default_int64=-7),
        ml(
            "CategoryMapper",
            ints(1, 2, 13),
            cats_strings=["μ", "jet"],
            cats_int64s=[13, 1],
            default_string="?",
        ),
        ml("LabelEncoder", WORDS, classes_strings=["μ", "jet"]),
        ml("LabelEncoder", ints(1, 2, 0), classes_strings=["μ", "jet"]),
        ml("LabelEncoder", WORDS, opset=2, keys_strings=["", "μ"], values_floats=[1.0, 2.0]),
        ml(
            "LabelEncoder",
            np.float32([1, np.nan, 2]),
            opset=4,
            keys_floats=[np.nan, 2.0],
            values_strings=["a", "b"],
        ),
        Case("Identity", 17, WORDS),
        Case("Concat", 17, WORDS, Fixed(WORDS[::-1]), axis=1),
        Case("Transpose", 17, WORDS),
        Case("Transpose", 17, Fixed(WORDS)),
        Case("Where", 17, WORDS == "jet", Fixed(np.array("q", object)), WORDS),
    ]
)
def test_agrees(case):
    case.check()


@pytest.mark.parametrize(
    "keys", [{"classlabels_int64s": [7, 1, 3, 2]}, {"classlabels_strings": list("abμd")}]
)
@pytest.mark.parametrize("x", [X, X[0]])
def test_zip_map_gives_a_list_of_dicts(keys, x):
    case = ml("ZipMap", x, **keys)
    session = kaon.InferenceSession(case.model())
    assert session.run(None, case.feed) == onnx_runtime(case.model(), case.feed)
    [theirs] = onnxruntime.InferenceSession(case.model().SerializeToString()).get_outputs()
    assert (session.get_outputs()[0].type, session.get_outputs()[0].shape) == (theirs.type, theirs.shape)


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (ml("OneHotEncoder", WORDS, cats_strings=["μ", "jet", ""], zeros=0), "'τ⁺' is not a known category"),
        (ml("OneHotEncoder", WORDS, cats_int64s=[1]), "the input is string"),
        (ml("ZipMap", X, classlabels_int64s=[1]), "number of scores"),
        (ml("LinearRegressor", X, coefficients=numbers(7), targets=2), "do not make 2 rows"),
        (svm([3, 5], vectors_per_class=[9, -1]), "does not add up"),
        (svm([3, 5], rho=[1.0, 2.0]), "'rho' has 2 values"),
        (Case("Pad", 17, WORDS, fixed(1, 1, 1, 1)), "not supported on strings"),
        (Case("BitCast", 26, np.ones(2), to=onnx.TensorProto.STRING), "cast from float64 to string"),
        (Case("Identity", 17, np.array(["a\0b"], object)), "NUL"),
    ],
)
def test_refused(case, message):
    with pytest.raises(kaon.Error, match=message):
        case.run()


def test_strings_come_in_any_form():
    session = kaon.InferenceSession(Case("Identity", 17, WORDS).model())
    for given in (
        WORDS.tolist(),
        WORDS.astype(str),
        np.asfortranarray(WORDS),
        np.char.encode(WORDS.astype(str)),
    ):
        np.testing.assert_array_equal(session.run(None, {"in0": given})[0], WORDS)
    with pytest.raises(kaon.Error, match="array of str, got the element 1"):
        session.run(None, {"in0": np.ones((2, 3), int)})


def test_the_command_reads_writes_and_checks_strings(tmp_path):
    model, data = tmp_path / "model.onnx", tmp_path / "test_data_set_0"
    onnx.save(Case("Transpose", 17, WORDS).model(), model)
    np.save(tmp_path / "x.npy", np.asfortranarray(WORDS.astype(">U3")))
    assert "'τ⁺'" in command("run", model, tmp_path / "x.npy", "-o", tmp_path / "y.npy").stdout
    np.testing.assert_array_equal(np.load(tmp_path / "y.npy"), WORDS.T)

    save_pb(data / "input_0.pb", WORDS)
    command("run", model, data, "-o", data / "output_0.pb")
    np.testing.assert_array_equal(numpy_helper.to_array(onnx.load_tensor(data / "output_0.pb")), WORDS.T)
    command("check", tmp_path)
    save_pb(data / "output_0.pb", WORDS.T[::-1])
    assert "'μ' at [0, 0], expected ''" in command("check", tmp_path, status=MISMATCH).stdout
