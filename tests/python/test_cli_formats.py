"""Files as NumPy writes them go through `kaon run` unchanged."""

import io
import zipfile

import ml_dtypes
import numpy as np
import pytest

from cli_support import IO, UNSUPPORTED, USAGE, identity_model, kaon, save_pb
from models import AWKWARD_NAME

TYPES = ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "b1"]


@pytest.fixture(autouse=True)
def in_awkward_folder(tmp_path, monkeypatch):
    folder = tmp_path / AWKWARD_NAME
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


def assert_arrives_as(file, expected):
    kaon("run", identity_model("m.onnx", expected.ndim, expected.dtype), file, "-o", "y.npy", "-o", "y.npz")
    np.testing.assert_array_equal(np.load("y.npy"), expected, strict=True)
    np.testing.assert_array_equal(np.load("y.npz")["y"], expected, strict=True)


def refusal(file, status, dtype=np.float32):
    return kaon("run", identity_model("m.onnx", 1, dtype), file, status=status).stderr


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("code", TYPES)
def test_every_type_in_either_byte_order(code, order):
    array = np.arange(6).reshape(2, 3).astype(code)
    np.save("x.npy", array.astype(order + code))
    assert_arrives_as("x.npy", array)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_format_versions(version, in_awkward_folder):
    array = np.arange(5, dtype="f4")
    path = in_awkward_folder / "é 1.NPY"
    with path.open("wb") as file:
        np.lib.format.write_array(file, array, version=(version, 0))
    assert_arrives_as(path, array)


@pytest.mark.parametrize("save", [np.save, np.savez, np.savez_compressed])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(), (0,), (3, 0, 2), (1,), (37, 1, 29, 41)])
def test_shapes_and_orders_from_big_endian_doubles(shape, order, save):
    array = np.array(np.random.default_rng(0).standard_normal(shape), dtype=">f8", order=order)
    file = "in.npy" if save is np.save else "in.npz"
    save(file, array)
    assert_arrives_as(file, array.astype("f4"))


def test_paths_may_hold_any_bytes(in_awkward_folder):
    model, given, written = (in_awkward_folder / f"{AWKWARD_NAME}.{kind}" for kind in ("onnx", "npz", "npy"))
    np.savez_compressed(given, x=np.arange(3, dtype=">f4"))
    assert "données du run \\xff.npy" in kaon("run", identity_model(model), given, "-o", written).stdout
    assert np.load(written).tolist() == [0, 1, 2]


def test_zip64_directory(monkeypatch):
    array = np.arange(100, dtype="f4")
    with monkeypatch.context() as patch:
        patch.setattr(zipfile, "ZIP64_LIMIT", 16)
        np.savez_compressed("x.npz", labels=array + 1, x=array)
    assert_arrives_as("x.npz", array)


def test_doubles_round_to_float16_as_in_numpy():
    array = np.random.default_rng(0).standard_normal(200_000)
    np.save("x.npy", array)
    assert_arrives_as("x.npy", array.astype("f2"))


def test_bfloat16_is_read_raw_and_written_as_float32():
    array = np.array([1.5, -3, 1e30], ml_dtypes.bfloat16)
    np.save("x.npy", array)
    kaon("run", identity_model("m.onnx", 1, array.dtype), "x.npy", "-o", "y.npy")
    np.testing.assert_array_equal(np.load("y.npy"), array.astype("f4"), strict=True)


def test_integers_convert_when_they_fit(in_awkward_folder):
    array = np.array([-(2**31), 2**31 - 1], "i4")
    np.save("x.npy", array)
    assert_arrives_as("x.npy", array.astype("i8"))
    save_pb(in_awkward_folder / "x.pb", array.astype("i8"))
    assert_arrives_as("x.pb", array)


@pytest.mark.parametrize(
    ("value", "dtype"), [(2**31, "i4"), (-1, "u8"), (0.5, "i8"), (2**24 + 1, "f4"), (2, "b1")]
)
def test_a_conversion_may_not_change_an_integer(value, dtype):
    np.save("x.npy", np.array([0, value]))
    assert f"value {value} cannot be held as {np.dtype(dtype).name}" in refusal("x.npy", USAGE, dtype)


@pytest.mark.parametrize(
    ("array", "kind"),
    [
        (np.array([[1], [1, 2]], object), "object"),
        (np.zeros(2, [("pt", "f4"), ("η", "f4")]), "structured"),
        (np.array([b"jet"]), "byte string"),
        (np.array([1j]), "complex"),
    ],
)
@pytest.mark.filterwarnings("ignore:Stored array in format 3.0")
def test_other_arrays_are_refused_by_name(array, kind):
    np.savez("in.npz", x=array)
    assert f"in.npz['x']: {kind} arrays are not supported" in refusal("in.npz", UNSUPPORTED)


def test_strings_are_refused_for_an_input_of_numbers():
    np.savez("in.npz", x=np.array(["jet"]))
    assert "in.npz['x']: numbers are expected, not strings" in refusal("in.npz", UNSUPPORTED)


@pytest.mark.parametrize("name", ["x.npy", "x.npz", "x.pb"])
@pytest.mark.parametrize("keep", [0, 0.05, 0.5, 0.99])
def test_truncated_files(name, keep, in_awkward_folder):
    path = in_awkward_folder / name
    {".npy": np.save, ".npz": np.savez, ".pb": save_pb}[path.suffix](path, np.arange(200, dtype="f4"))
    whole = path.read_bytes()
    path.write_bytes(whole[: int(len(whole) * keep)])
    assert name in refusal(name, IO)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_a_flipped_bit_in_an_archive_is_noticed(save, in_awkward_folder):
    buffer = io.BytesIO()
    save(buffer, x=np.random.default_rng(0).random(1000, "f4"))
    damaged = bytearray(buffer.getvalue())
    damaged[len(damaged) // 2] ^= 1
    (in_awkward_folder / "x.npz").write_bytes(damaged)
    assert "damaged" in refusal("x.npz", IO)


def test_an_archive_that_overstates_a_size_takes_no_memory():
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<U1", "fortran_order": False, "shape": (2**29,)})
    with zipfile.ZipFile("x.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("x.npy", header.getvalue())
        archive.getinfo("x.npy").file_size += 4 * 2**29
    assert "too short to hold" in refusal("x.npz", IO)


def test_the_best_compression_is_credible():
    zeros = np.zeros(2**22, "f4")
    np.savez_compressed("x.npz", x=zeros)
    assert_arrives_as("x.npz", zeros)
