import tracemalloc

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import kaon
import models

BFLOAT16 = ml_dtypes.bfloat16
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
TYPES = ["bool", *INTEGERS, "float16", BFLOAT16, "float32", "float64"]
VALUES = np.arange(12, dtype=np.float32).reshape(3, 4)


def through(dtype, value, shape=("rows", "columns")):
    """`value` as a model with an input of `dtype` sees it."""
    return kaon.InferenceSession(models.identity(dtype, shape)).run(None, {"x": value})[0]


def read_only(array):
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)


def misaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


def record_field(array):
    records = np.zeros(array.shape, [("charge", "i1"), ("pt", array.dtype)])
    records["pt"] = array
    return records["pt"]


@pytest.mark.parametrize("target", TYPES)
def test_every_type_takes_every_other_while_the_values_fit(target):
    bits = np.array([[0, 1, 1], [1, 0, 1]])
    for source in TYPES:
        result = through(target, bits.astype(source))
        assert (result.dtype, result.tolist()) == (np.dtype(target), bits.tolist())


@pytest.mark.parametrize(
    "value",
    [
        pytest.param(VALUES.astype(">f4"), id="big-endian"),
        pytest.param(VALUES.astype(">f8"), id="big-endian double"),
        pytest.param(np.repeat(VALUES, 2, axis=1)[:, ::2], id="strided"),
        pytest.param(VALUES[::-1].copy()[::-1], id="reversed"),
        pytest.param(np.asfortranarray(VALUES), id="Fortran order"),
        pytest.param(np.asfortranarray(VALUES, "float64"), id="Fortran order double"),
        pytest.param(read_only(VALUES), id="read-only"),
        pytest.param(misaligned(VALUES), id="misaligned"),
        pytest.param(record_field(VALUES), id="field of records"),
        pytest.param(np.ma.masked_less(VALUES, 0), id="nothing masked"),
        pytest.param(memoryview(VALUES), id="buffer"),
        pytest.param(VALUES.tolist(), id="list"),
    ],
)
def test_any_layout_gives_the_same_result(value):
    assert_array_equal(through("float32", value), VALUES, strict=True)


def test_pytorch_tensors():
    torch = pytest.importorskip("torch")
    tensor = torch.tensor(VALUES, requires_grad=True)
    for value in (tensor, tensor.double(), tensor.bfloat16(), tensor.T.contiguous().T):
        assert_array_equal(through("float32", value), VALUES, strict=True)


@pytest.mark.parametrize("value", [2.5, np.float32(2.5), np.array(2.5), np.array(2.5, np.float32)])
def test_scalars_keep_their_rank(value):
    assert_array_equal(through("float32", value, []), np.array(2.5, np.float32), strict=True)


def test_floats_are_rounded_and_keep_their_special_values():
    values = np.array([[0.1, np.nan, np.inf, -np.inf, 1e-300]])
    assert_array_equal(through("float32", values), values.astype(np.float32), strict=True)


@pytest.mark.parametrize(
    ("dtype", "value"),
    [
        ("int32", np.int64(2**31)),
        ("uint8", np.int8(-1)),
        ("uint64", np.int64(-1)),
        ("int64", np.uint64(2**63)),
        ("bool", np.int64(2)),
        ("bool", np.float32(0.5)),
        ("int64", np.float64(1.5)),
        ("int64", np.float64(2.0**63)),
        ("int32", np.float32("nan")),
        ("float32", np.int32(2**24 + 1)),
        ("float64", np.int64(2**53 + 1)),
        ("float16", np.int64(70000)),
        (BFLOAT16, np.int64(257)),
        ("float32", np.float64(1e300)),
        ("float16", BFLOAT16(1e30)),
    ],
)
def test_a_conversion_that_changes_a_value_is_refused(dtype, value):
    with pytest.raises(kaon.Error, match=f"input 'x' takes {np.dtype(dtype).name}: .* would change"):
        through(dtype, np.full((1, 1), value))


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (None, "got NoneType"),
        ("12", "got str"),
        (VALUES.astype(np.complex64), "got complex64"),
        (np.ma.masked_less(VALUES, 1), "masked entries"),
        ([[1.0], [1.0, 2.0]], "inhomogeneous"),
    ],
)
def test_what_is_not_an_array_of_numbers_is_refused(value, message):
    with pytest.raises(kaon.Error, match=f"input 'x' takes float32: .*{message}"):
        through("float32", value)


def test_a_dense_array_is_not_copied(tmp_path):
    session = kaon.InferenceSession(models.identity("float32"))
    dense = np.ones((1000, 1000), np.float32)

    def numpy_bytes(value):
        tracemalloc.start()
        session.run(None, {"x": value})
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return peak

    np.save(tmp_path / "dense.npy", dense)
    for value in (dense, read_only(dense), np.load(tmp_path / "dense.npy", mmap_mode="r")):
        assert numpy_bytes(value) < dense.nbytes / 2
    assert numpy_bytes(dense.T) >= dense.nbytes
