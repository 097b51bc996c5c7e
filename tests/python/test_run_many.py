import pickle

import awkward as ak
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from onnx.helper import make_node

import drop_in_models
import kaon
import models

SIZES = [5, 1, 40, 0, 17, 3] * 20


def jet(size):
    """Features by particles, as ParticleNet takes them."""
    return np.random.default_rng(size).standard_normal((3, size), np.float32)


def ragged(arrays):
    return ak.Array([array.tolist() for array in arrays])


@pytest.fixture(scope="module", params=[1, 3])
def tagger(request):
    return kaon.InferenceSession(drop_in_models.tagger(), threads=request.param)


@pytest.fixture(scope="module")
def dense():
    return kaon.InferenceSession(models.dense(), threads=2)


def feed(size):
    return {"points": jet(size)[None], "mask": np.ones((1, 1, size))}


def test_each_feed_gets_the_bits_of_a_single_call(tagger):
    results = tagger.run_many(feed(size) for size in SIZES)
    for size, outputs in zip(SIZES, results, strict=True):
        for many, single in zip(outputs, tagger.run(None, feed(size)), strict=True):
            assert (many.shape, many.tobytes()) == (single.shape, single.tobytes())
    assert_array_equal(tagger.run_many([feed(4)], ["pooled"])[0], tagger.run(["pooled"], feed(4)))
    assert tagger.run_many([]) == []


@pytest.mark.parametrize("container", [dict, ak.Array])
def test_a_jet_of_a_column_is_a_batch_of_one(tagger, container):
    points = ragged(map(jet, SIZES))
    columns = {"mask": ak.ones_like(points[:, :1]), "points": points, "weight": np.ones(len(SIZES))}
    [scores] = tagger.run_many(container(columns), ["scores"])
    assert str(scores.type) == f"{len(SIZES)} * 4 * float32"
    singly = np.concatenate([tagger.run(["scores"], feed(size))[0] for size in SIZES])
    assert ak.to_numpy(scores).tobytes() == singly.tobytes()


def test_ragged_outputs_are_nested_like_the_inputs_which_may_be_cut(dense):
    rows = ak.unflatten(models.rows(9), [2, 0, 4, 3])[[3, 1, 0]][:, 1:]
    product, _ = dense.run_many(rows)
    assert str(product.type) == "3 * var * 4 * float32"
    assert product.tolist() == [(ak.to_numpy(event) @ models.WEIGHTS).tolist() for event in rows]
    assert str(dense.run_many(rows[:0])[0].type) == "0 * var * 4 * float32"
    assert dense.run_many(ak.Array([[], [[1, 0, 0]]]))[0].tolist() == [[], [models.WEIGHTS[0].tolist()]]


def test_a_column_may_be_an_array_of_arrays(dense):
    column = np.array([models.rows(2), models.rows(5)], object)
    assert dense.run_many({"x": column})[0].tolist() == [(rows @ models.WEIGHTS).tolist() for rows in column]


def test_scalars_and_sizes_that_depend_on_the_data():
    nodes = [make_node("Greater", ["x", "cut"], ["pass"]), make_node("NonZero", ["pass"], ["where"])]
    inputs = [models.declare("x", "float32", ["n"]), models.declare("cut", "float32", [])]
    session = kaon.InferenceSession(
        models.model_of(nodes, inputs, [models.declare("where", "int64", [1, "k"])])
    )
    [where] = session.run_many({"x": ak.Array([[1, 5, 7], [], [2]]), "cut": np.array([2, 0, 1], ">f8")})
    assert where.tolist() == [[[1, 2]], [[]], [[0]]]


def test_a_classifier_gives_labels_and_a_column_for_each_class():
    session = kaon.InferenceSession(drop_in_models.classifier(["pion", "muon", "kaon"]))
    features = models.rows(4)
    labels, maps = session.run(None, {"features": features})
    many_labels, probabilities = session.run_many({"features": features})
    assert many_labels.tolist() == labels.tolist()
    assert probabilities.tolist() == [[row[key] for key in ("pion", "muon", "kaon")] for row in maps]


@pytest.mark.parametrize(
    ("events", "message"),
    [
        ([{"x": np.ones((2, 3))}] * 7 + [{"x": np.ones((2, 4))}] * 90, "event 7: .*'x'"),
        ([{"x": np.ones((2, 3))}, {"x": "text"}], "event 1: input 'x' takes float32"),
        ([{}], "event 0: missing input 'x'"),
        (3, "must be a list of feeds"),
        (ak.Array([[[1, 2, 3]], [], [[1, 2, 3], [1, 2]]]), "'x': event 2 is not rectangular"),
        (ak.Array([[[1, 2, 3]], [[1, 2]]]), "event 1: .*'x'"),
        (ak.Array([[[1, None, 3]]]), "input 'x'"),
        (ak.Array([[[1, 2, 3]], None]), "input 'x'"),
        (ak.Array([[[2**24 + 1, 2, 3]]]), "would change"),
        ({"x": ak.Array([[{"pt": 1.0}]])}, "stack the fields"),
        ({"x": 3}, "needs an axis of events"),
        ({"x": np.array(3)}, "needs an axis of events"),
        ({"y": np.ones((2, 3))}, "missing input 'x'"),
    ],
)
def test_an_error_names_the_first_bad_event(dense, events, message):
    with pytest.raises(kaon.Error, match=message):
        dense.run_many(events)


def test_columns_must_be_equally_long(tagger):
    with pytest.raises(kaon.Error, match="differ in length"):
        tagger.run_many({"points": np.ones((2, 3, 1)), "mask": np.ones((3, 1, 1))})


def test_a_process_builds_a_pickled_session_once(dense):
    copy = pickle.loads(pickle.dumps(dense))
    assert copy is pickle.loads(pickle.dumps(dense)) is pickle.loads(pickle.dumps(copy))
    assert copy is not pickle.loads(pickle.dumps(kaon.InferenceSession(models.dense(), threads=2)))
