"""Tree ensembles, on random forests whose thresholds the inputs often meet exactly."""

import numpy as np
import pytest
from onnx import numpy_helper

import kaon
from operator_cases import Case, each, reference

ML = "ai.onnx.ml"
MODES = ["BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", "BRANCH_EQ", "BRANCH_NEQ"]
TRANSFORMS = ["NONE", "LOGISTIC", "SOFTMAX", "SOFTMAX_ZERO"]
VALUES = [-np.inf, -1.5, -0.0, 0.0, 0.25, 1.0, 2.0, np.inf]
FEATURES = 5


def events(rows, dtype=np.float32, features=FEATURES):
    return np.random.default_rng(rows).choice([*VALUES, np.nan, 0.1, -3], (rows, features)).astype(dtype)


def forest(prefix, targets_of, trees=7, splits=12, modes=MODES, features=FEATURES, least=-1.0, most=1.0):
    """The attributes of ragged trees. `targets_of(tree)` lists those that its leaves have weights for."""
    random = np.random.default_rng([trees, splits])
    nodes, weights = [], []
    for tree in range(trees):
        branches, leaves = {}, [0]
        for _ in range(random.integers(splits // 2, splits + 1) if tree != 3 else 0):
            pair = [2 * len(branches) + 1, 2 * len(branches) + 2]
            branches[leaves.pop(random.choice([-1, random.integers(len(leaves))]))] = pair
            leaves += pair
        for node in range(2 * len(branches) + 1):
            mode = str(random.choice(modes)) if node in branches else "LEAF"
            test = int(random.integers(features)), float(random.choice(VALUES)), int(random.integers(2))
            nodes.append((tree, node, mode, *test, *branches.get(node, [0, 0])))
        weights += [(tree, leaf, t, random.uniform(least, most)) for leaf in leaves for t in targets_of(tree)]
    columns = "treeids nodeids modes featureids values missing_value_tracks_true truenodeids falsenodeids"
    names = [f"nodes_{name}" for name in columns.split()]
    names += [f"{prefix}_{name}" for name in ("treeids", "nodeids", "ids", "weights")]
    return dict(zip(names, map(list, [*zip(*nodes, strict=True), *zip(*weights, strict=True)]), strict=True))


def regressor(x, targets_of=lambda _: [0], shape=None, **attributes):
    attributes = {"n_targets": 1} | forest("target", targets_of, **(shape or {})) | attributes
    return Case("TreeEnsembleRegressor", 3, x, domain=ML, **attributes)


def classifier(targets_of, labels, least=-1.0, most=1.0, **attributes):
    kind = "classlabels_strings" if isinstance(labels[0], str) else "classlabels_int64s"
    attributes |= forest("class", targets_of, least=least, most=most) | {kind: labels}
    return Case("TreeEnsembleClassifier", 3, events(70), outputs=2, domain=ML, **attributes)


def ensemble(dtype=np.float32, **changes):
    """Two trees over three nodes, one of which they share."""
    attributes = {
        "n_targets": 2,
        "tree_roots": [0, 2],
        "nodes_modes": numpy_helper.from_array(np.array([0, 6, 6], np.uint8)),
        "nodes_splits": numpy_helper.from_array(np.array([0.25, 0, 0], dtype)),
        "membership_values": numpy_helper.from_array(np.array([2, -3, 1, np.nan, 0, np.nan], dtype)),
        "nodes_featureids": [0, 1, 4],
        "nodes_missing_value_tracks_true": [1, 1, 0],
        "nodes_truenodeids": [1, 0, 1],
        "nodes_trueleafs": [0, 1, 0],
        "nodes_falsenodeids": [2, 1, 3],
        "nodes_falseleafs": [1, 1, 1],
        "leaf_targetids": [0, 1, 0, 1],
        "leaf_weights": numpy_helper.from_array(np.array([1, 2, 4, 8], dtype)),
    }
    return Case("TreeEnsemble", 5, events(90, dtype), domain=ML, **attributes | changes)


DEEP = {"trees": 40, "splits": 90}
CASES = [
    *(regressor(events(200), shape={"modes": [mode]}) for mode in MODES),
    *(regressor(events(rows), shape=DEEP) for rows in (1, 3, 301)),
    regressor(events(2), shape={"trees": 1100, "splits": 2}),
    regressor(events(150, np.float64), shape=DEEP),
    regressor(np.arange(-10, 20).reshape(6, 5) % 4, oracle=lambda x: regressor(x.astype(np.float32)).run()),
    regressor(events(40, features=900), shape=DEEP | {"features": 900}),
    regressor(events(40), shape={"least": 0, "most": 0.14}, post_transform="PROBIT"),
    *(
        regressor(events(40), targets, n_targets=4, aggregate_function=how, base_values=[1.0, 0.0, 3.0, 0.0])
        for how in ("SUM", "AVERAGE", "MIN", "MAX")
        for targets in (lambda tree: [tree % 3], lambda _: [0, 2])
    ),
    # ONNX Runtime drops the base value of a target that no leaf names.
    regressor(events(9), shape={"modes": MODES[:1]}, n_targets=2, base_values=[1.0, 2.0], oracle=reference),
    *(classifier(lambda _: [0], [5, 7], post_transform=t, base_values=[0.3]) for t in TRANSFORMS),
    *(classifier(lambda _: [0], ["no", "yes"], 0, 0.14, post_transform=t) for t in TRANSFORMS),
    *(classifier(lambda _: [1], [5, 7], post_transform=t) for t in TRANSFORMS),
    *(classifier(lambda tree: [tree % 3], [4, 1, 9, 3], 0, post_transform=t) for t in TRANSFORMS),
    classifier(lambda _: [0, 1, 2], ["e", "μ", "τ"], base_values=[0.5, 0.0, -0.5]),
    *(ensemble(dtype, aggregate_function=how) for dtype in (np.float32, np.float64) for how in (0, 1)),
]


@each(CASES)
def test_agrees(case):
    case.check()


@each(CASES[6:11])
def test_bits_depend_on_neither_instruction_set_nor_batch(case):
    [expected] = case.run()
    for isa in ("scalar", "avx2"):
        session = kaon.InferenceSession(case.model(dynamic=True), isa=isa)
        np.testing.assert_array_equal(session.run(None, case.feed)[0], expected)
        np.testing.assert_array_equal(session.run(None, {"in0": case.feed["in0"][-1:]})[0], expected[-1:])


def test_double_thresholds_are_not_rounded():
    thresholds = numpy_helper.from_array(np.array([0.1, 0, 0]))
    stump = {"shape": {"trees": 1, "splits": 1}, "nodes_treeids": [0] * 3, "nodes_nodeids": [0, 1, 2]}
    stump |= {
        "nodes_modes": ["BRANCH_LEQ", "LEAF", "LEAF"],
        "nodes_featureids": [0] * 3,
        "nodes_values": None,
    }
    stump |= {"nodes_truenodeids": [1, 0, 0], "nodes_falsenodeids": [2, 0, 0], "target_ids": [0, 0]}
    stump |= {"target_treeids": [0, 0], "target_nodeids": [1, 2], "target_weights": [1.0, 2.0]}
    stump |= {"nodes_missing_value_tracks_true": None, "nodes_values_as_tensor": thresholds}
    x = np.array([[0.1], [np.nextafter(0.1, 1)]])
    assert regressor(x, **stump).run()[0].tolist() == [[1], [2]]
    assert regressor(x.astype(np.float32), **stump).run()[0].tolist() == [[2], [2]]


def test_two_named_classes_go_by_the_better_score():
    labels, scores = classifier(lambda _: [0, 1], [5, 7], 0).run()
    np.testing.assert_array_equal(labels, np.array([5, 7])[scores.argmax(1)])


def altered(name, value):
    return regressor(events(2), **{name: [value, *forest("target", lambda _: [0])[name][1:]]})


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (altered("nodes_truenodeids", 0), "cycle"),
        (altered("nodes_falsenodeids", 999), "tree 0 has no node 999"),
        (altered("nodes_nodeids", 1), "node 1 twice"),
        (altered("nodes_featureids", -1), "feature -1"),
        (altered("nodes_featureids", FEATURES), "features"),
        (altered("nodes_modes", "BRANCH"), "unknown mode"),
        (altered("target_ids", 1), "target 1"),
        (altered("target_treeids", 99), "tree 99 has no node"),
        (regressor(events(2), nodes_values=[1.0]), "'nodes_values' has 1 values"),
        (ensemble(nodes_truenodeids=[1, 2, 0], nodes_trueleafs=[0, 0, 0]), "cycle"),
        (ensemble(nodes_falsenodeids=[2, 4, 3]), "no leaf 4"),
        (ensemble(tree_roots=[3]), "no node 3"),
        (ensemble(membership_values=None), "too few sets"),
    ],
)
def test_bad_trees_are_refused(case, message):
    with pytest.raises(kaon.Error, match=message) as raised:
        kaon.InferenceSession(case.model())
    assert raised.value.code == kaon.ErrorCode.INVALID_MODEL


def test_too_few_features_are_refused_in_a_run():
    session = kaon.InferenceSession(regressor(events(2)).model(dynamic=True))
    with pytest.raises(kaon.Error, match="features"):
        session.run(None, {"in0": events(2)[:, :2]})
