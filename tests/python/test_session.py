import gc
import pickle
import sys
import threading
import types
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest
from numpy.testing import assert_array_equal
from onnx import helper

import kaon
import models


@pytest.fixture(scope="module")
def session():
    return kaon.InferenceSession(models.dense())


@pytest.fixture
def path(tmp_path):
    onnx.save(models.dense(), tmp_path / "dense.onnx")
    return tmp_path / "dense.onnx"


def check_dense(session, count=5):
    x = models.rows(count)
    product, positive = session.run(None, {"x": x})
    assert_array_equal(product, x @ models.WEIGHTS, strict=True)
    assert_array_equal(positive, np.maximum(x @ models.WEIGHTS, 0), strict=True)


def test_loads_from_every_kind_of_source(path):
    content = path.read_bytes()
    for source in (path, str(path), content, bytearray(content), memoryview(content), onnx.load(path)):
        check_dense(kaon.InferenceSession(source))


@pytest.mark.parametrize("count", [0, 1, 17, 1000])
def test_one_session_serves_every_size(session, count):
    check_dense(session, count)


def test_selects_outputs_in_the_order_asked(session):
    feed = {"x": models.rows(2)}
    product, positive = session.run(None, feed)
    assert_array_equal(session.run(["positive", "product", "positive"], feed), [positive, product, positive])
    assert_array_equal(session.run(("positive",), feed), [positive])
    assert_array_equal(session.run([], types.MappingProxyType(feed)), [product, positive])
    assert_array_equal(session.run(output_names=["product"], input_feed=feed, run_options=None), [product])


def test_outputs_are_writable_and_outlive_later_runs_and_the_session():
    session = kaon.InferenceSession(models.dense())
    [product] = session.run(["product"], {"x": models.rows(3)})
    session.run(None, {"x": -models.rows(3)})
    del session
    gc.collect()
    product += 1
    assert_array_equal(product, models.rows(3) @ models.WEIGHTS + 1)


def test_runs_leave_no_references_behind(session):
    x = models.rows(2)
    watched = (x, x.dtype)
    before = [sys.getrefcount(value) for value in watched]
    for _ in range(100):
        session.run(None, {"x": x})
    assert [sys.getrefcount(value) for value in watched] == before


def test_many_inputs_and_outputs():
    names = range(100)
    session = kaon.InferenceSession(
        models.model_of(
            [helper.make_node("Neg", [f"x{i}"], [f"y{i}"]) for i in names],
            [models.declare(f"x{i}", "float32", []) for i in names],
            [models.declare(f"y{i}", "float32", []) for i in names],
        )
    )
    assert session.run(None, {f"x{i}": i for i in reversed(names)}) == [-i for i in names]


def test_threads_share_a_session(session):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda count: check_dense(session, count), range(400)))


def test_run_releases_the_gil(session):
    """With switching all but off, the other thread gets a turn only when `run` lets go."""
    feed = {"x": models.rows(100_000)}
    gate, passed = threading.Lock(), []
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        gate.acquire()
        other = threading.Thread(target=lambda: passed.append(gate.acquire()))
        other.start()
        gate.release()
        for _ in range(10_000):
            session.run(None, feed)
            if passed:
                break
        assert passed
    finally:
        sys.setswitchinterval(interval)
    other.join()


@pytest.mark.parametrize("options", [{"isa": "scalar"}, {"rewrite": False}, {"threads": 2}])
def test_options_keep_the_result(options):
    check_dense(kaon.InferenceSession(models.dense(), **options))


@pytest.mark.parametrize(
    ("names", "feed", "message"),
    [
        (None, {}, "'x'"),
        (None, {"x": models.rows(1), "typo": models.rows(1)}, "typo"),
        (None, {"x": np.zeros((2, 7), np.float32)}, r"\[2, 7\]"),
        (None, {"x": np.zeros((1,) * 20, np.float32)}, "20"),
        (None, {1: models.rows(1)}, "must be a str, not int"),
        (None, [models.rows(1)], "must map input names to arrays, not list"),
        (["typo"], {"x": models.rows(1)}, "unknown output 'typo'; the model has 'product' 'positive'"),
        ("product", {"x": models.rows(1)}, "list of names or None, not str"),
    ],
)
def test_a_bad_call_names_its_fault_and_leaves_the_session_usable(session, names, feed, message):
    with pytest.raises(kaon.Error, match=message) as raised:
        session.run(names, feed)
    assert raised.value.code == kaon.ErrorCode.INVALID_ARGUMENT
    check_dense(session)


def unknown_operator():
    model = models.identity("float32")
    model.graph.node[0].op_type = "Hadronize"
    return model


@pytest.mark.parametrize(
    ("source", "options", "code", "message"),
    [
        ("absent.onnx", {}, kaon.ErrorCode.IO, "absent.onnx"),
        (b"not a model", {}, kaon.ErrorCode.INVALID_MODEL, "ONNX"),
        (unknown_operator(), {}, kaon.ErrorCode.UNSUPPORTED, "Hadronize"),
        (42, {}, kaon.ErrorCode.INVALID_ARGUMENT, "not int"),
        (models.dense(), {"isa": "mmx"}, kaon.ErrorCode.INVALID_ARGUMENT, "mmx"),
        (models.dense(), {"threads": 0}, kaon.ErrorCode.INVALID_ARGUMENT, "thread"),
        (models.dense(), {"threads": "2"}, kaon.ErrorCode.INVALID_ARGUMENT, "threads must be .* not '2'"),
        (models.dense(), {"memory_limit": -1}, kaon.ErrorCode.INVALID_ARGUMENT, "memory_limit must be"),
        ("a\0b.onnx", {}, kaon.ErrorCode.INVALID_ARGUMENT, "no file can have the name"),
        (models.dense(), {"sess_options": "cpu"}, kaon.ErrorCode.INVALID_ARGUMENT, "sess_options"),
    ],
)
def test_a_bad_load_names_its_fault_in_an_error_that_pickles(source, options, code, message):
    with pytest.raises(kaon.Error, match=message) as raised:
        kaon.InferenceSession(source, **options)
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (type(copy), str(copy), copy.code) == (kaon.Error, str(raised.value), code)


def test_a_call_over_the_memory_limit_fails_and_the_next_runs():
    session = pickle.loads(pickle.dumps(kaon.InferenceSession(models.ramp(), memory_limit=10**6)))
    for call in (lambda feed: session.run(None, feed), lambda feed: session.run_many([feed])):
        with pytest.raises(kaon.Error, match="limit") as raised:
            call({"count": 200_000})
        assert raised.value.code == kaon.ErrorCode.OUT_OF_MEMORY
    assert_array_equal(session.run(None, {"count": 100_000}), [np.arange(100_000)])


def test_an_input_too_large_to_convert_is_out_of_memory(session):
    with pytest.raises(kaon.Error, match="input 'x'") as raised:
        session.run(None, {"x": np.broadcast_to(np.float32(1), (2**58, 3))})
    assert raised.value.code == kaon.ErrorCode.OUT_OF_MEMORY


def test_paths_may_hold_any_bytes(tmp_path):
    onnx.save(models.dense(), tmp_path / "dense.onnx", save_as_external_data=True, size_threshold=0)
    files = list(tmp_path.iterdir())
    folder = tmp_path / models.AWKWARD_NAME
    folder.mkdir()
    for file in files:
        file.rename(folder / file.name)
    options = kaon.SessionOptions(
        enable_profiling=True, profile_file_prefix=str(folder / models.AWKWARD_NAME)
    )
    session = kaon.InferenceSession(str(folder / "dense.onnx"), options)
    check_dense(pickle.loads(pickle.dumps(session)))
    assert Path(session.end_profiling()) in list(folder.glob(f"{models.AWKWARD_NAME}_*.json"))
    assert all(file.is_file() for file in kaon.generate(folder / "dense.onnx", folder))
    with pytest.raises(kaon.Error, match=r"données du run.*absent"):
        kaon.InferenceSession(folder / "absent.onnx")


def test_a_pickle_carries_the_model_and_the_options(path):
    pickles = [
        pickle.dumps(kaon.InferenceSession(model, isa="scalar")) for model in (path, path.read_bytes())
    ]
    path.unlink()
    for copy in map(pickle.loads, pickles):
        assert copy.isa == "scalar"
        check_dense(copy)


def test_a_session_whose_file_changed_does_not_pickle(path):
    session = kaon.InferenceSession(path)
    onnx.save(models.identity("float32"), path)
    with pytest.raises(kaon.Error, match="changed after it was loaded"):
        pickle.dumps(session)


def test_external_data_is_found_by_path_by_folder_and_after_pickling(tmp_path):
    path = tmp_path / "dense.onnx"
    onnx.save(models.dense(), path, save_as_external_data=True, size_threshold=0)
    check_dense(kaon.InferenceSession(path.read_bytes(), external_data_folder=tmp_path))
    check_dense(pickle.loads(pickle.dumps(kaon.InferenceSession(path))))
