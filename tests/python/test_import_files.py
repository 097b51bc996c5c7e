"""Files that are not models, damaged models, and weights in files of their own."""

import contextlib
import io
import os
import pickle
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from numpy.testing import assert_array_equal

import kaon
import models
from flow_support import fails, parse


def zip_archive():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("model/data.pkl", pickle.dumps({}))
    return buffer.getvalue()


FOREIGN = {
    "empty": b"",
    "truncated": models.dense().SerializeToString()[:60],
    "Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n",
    "zip archive, such as a PyTorch checkpoint": zip_archive(),
    "pickle": pickle.dumps({"weight": [1.0]}, protocol=2),
    "ROOT file": b"root\x00\x00\xf4\x28" + bytes(64),
    "HDF5": b"\x89HDF\r\n\x1a\n" + bytes(64),
    "HTML": b"<!DOCTYPE html><title>Not found</title>",
    "not an ONNX model": b"energy,eta,phi\n1,2,3\n",
}


@pytest.mark.parametrize("kind", FOREIGN)
def test_a_wrong_file_is_told_for_what_it_is(kind):
    with pytest.raises(kaon.Error, match=kind) as caught:
        kaon.InferenceSession(FOREIGN[kind])
    assert caught.value.code == kaon.ErrorCode.INVALID_MODEL


def test_a_damaged_byte_gives_a_session_or_an_error():
    intact = models.dense().SerializeToString()
    loaded = 0
    for position in range(len(intact)):
        for byte in (b"\x00", b"\x0a", b"\x7f", b"\xff"):
            with contextlib.suppress(kaon.Error):
                kaon.InferenceSession(intact[:position] + byte + intact[position + 1 :])
                loaded += 1
    assert 0 < loaded < 4 * len(intact)


def test_nesting_is_limited():
    def field(number, payload):
        length = bytes([len(payload) & 0x7F | 0x80, len(payload) >> 7])
        return bytes([number << 3 | 2]) + length + payload

    graph = b""
    for _ in range(1000):
        graph = field(1, field(5, field(6, graph)))  # a node with an attribute that is a graph
    with pytest.raises(kaon.Error, match="more than 64 deep"):
        kaon.InferenceSession(field(7, graph))


def test_data_shorter_than_its_shape_is_refused():
    model = models.dense()
    model.graph.initializer[0].raw_data = bytes(8)
    with pytest.raises(kaon.Error, match=r"initializer 'w': the data has 2 elements, but the shape \[3, 4\]"):
        kaon.InferenceSession(model)


@pytest.fixture
def external(tmp_path):
    """Saves the dense model with the given description of its weights, which lie at offset 5."""
    folder = tmp_path / "modèle 1"
    (folder / "data").mkdir(parents=True)
    for path in (folder / "data" / "w.bin", tmp_path / "outside.bin"):
        path.write_bytes(bytes(5) + models.WEIGHTS.tobytes())
    (folder / "link.bin").symlink_to(tmp_path / "outside.bin")

    def save(**entries):
        model = models.dense()
        weights = model.graph.initializer[0]
        weights.ClearField("raw_data")
        weights.data_location = onnx.TensorProto.EXTERNAL
        for key, value in ({"location": "data/w.bin", "offset": "5"} | entries).items():
            weights.external_data.add(key=key, value=value.format(tmp=tmp_path))
        (folder / "model.onnx").write_bytes(model.SerializeToString())
        return folder / "model.onnx"

    return save


@pytest.mark.parametrize("entries", [{}, {"length": "48"}, {"location": "./data/../data/w.bin"}])
def test_external_weights_are_read_at_load(external, entries):
    path = external(**entries)
    session = kaon.InferenceSession(path)
    (path.parent / "data" / "w.bin").write_bytes(b"")
    assert_array_equal(session.run(["product"], {"x": np.eye(3, dtype=np.float32)}), [models.WEIGHTS])


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"location": "gone.bin"}, "gone.bin.*No such file"),
        ({"location": "data"}, "cannot read"),
        ({"location": ""}, "no location"),
        ({"location": "../outside.bin"}, "outside the model's folder"),
        ({"location": "{tmp}/outside.bin"}, "outside the model's folder"),
        ({"location": "link.bin"}, "outside the model's folder"),
        ({"offset": "6"}, "too short"),
        ({"offset": str(2**64 - 1)}, "too short"),
        ({"offset": "-1"}, "not a size"),
        ({"length": "44"}, "length 44, expected 48"),
    ],
)
def test_bad_external_data_is_explained(external, entries, message):
    with pytest.raises(kaon.Error, match=f"initializer 'w': .*{message}"):
        kaon.InferenceSession(external(**entries))


def test_a_model_in_memory_has_no_folder_to_look_in(external):
    with pytest.raises(kaon.Error, match="no folder was given"):
        kaon.InferenceSession(external().read_bytes())


def test_a_model_that_compiles_for_each_input_needs_its_files_only_at_load(tmp_path):
    model = parse("""g (float[] x, bool c) => (float[] y) { y = If(c) <
        then_branch = t () => (float[] r) <float[2] w = {1, 2}> { r = Mul(x, w) },
        else_branch = e () => (float[] r) { k = Constant<value = float[2] {3, 4}>() r = Add(x, k) }> }""")
    then, otherwise = (branch.g for branch in model.graph.node[0].attribute)
    for name, tensor in ("w", then.initializer[0]), ("k", otherwise.node[0].attribute[0].t):
        (tmp_path / name).write_bytes(np.float32(tensor.float_data).tobytes())
        tensor.ClearField("float_data")
        tensor.data_location = onnx.TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value=name)
    (tmp_path / "model.onnx").write_bytes(model.SerializeToString())
    session = kaon.InferenceSession(tmp_path / "model.onnx")
    (tmp_path / "w").write_bytes(bytes(8))
    (tmp_path / "k").unlink()
    with fails("IO", "k': No such file"):
        kaon.InferenceSession(tmp_path / "model.onnx")
    (tmp_path / "model.onnx").unlink()
    assert_array_equal(session.run(None, {"x": np.float32([5, 5]), "c": np.array(True)}), [[5, 10]])
    assert_array_equal(session.run(None, {"x": np.float32([[5]]), "c": np.array(False)}), [[[8, 9]]])


@pytest.mark.parametrize(
    "links", [["."], ["model.onnx"], ["model.onnx", "data"], ["model.onnx", "data/w.bin"]]
)
def test_a_linked_model_finds_its_data(external, tmp_path, links):
    real, release = external().parent, tmp_path / "release"
    for name in links:
        (release / name).parent.mkdir(exist_ok=True)
        (release / name).symlink_to(real / name)
    session = kaon.InferenceSession(release / "model.onnx")
    assert_array_equal(session.run(["product"], {"x": np.eye(3, dtype=np.float32)}), [models.WEIGHTS])


def test_a_cache_may_keep_the_files_under_other_names(external, tmp_path):
    path, blobs = external(), tmp_path / "blobs"
    blobs.mkdir()
    for name, file in ("5f1", path), ("c07", path.parent / "data" / "w.bin"):
        file.symlink_to(file.rename(blobs / name))
    session = kaon.InferenceSession(path)
    assert_array_equal(session.run(["product"], {"x": np.eye(3, dtype=np.float32)}), [models.WEIGHTS])
    (blobs / "c07").unlink()
    (blobs / "c07").symlink_to(tmp_path / "outside.bin")
    with fails("INVALID_MODEL", "outside the model's folder"):
        kaon.InferenceSession(path)


@pytest.mark.parametrize(
    ("shape", "message"), [([2**40, 2**40], "too many elements"), ([-3, -4], "negative")]
)
def test_an_impossible_shape_is_refused(shape, message):
    model = models.dense()
    model.graph.initializer[0].dims[:] = shape
    with fails("INVALID_MODEL", f"initializer 'w': .*{message}"):
        kaon.InferenceSession(model)


def large_constants(shape):
    """Data of several sizes, in each of the encodings that a file may have."""
    sizes = (3, 4095, 4096, 9000, 1, 5000)
    parts = [np.arange(size, dtype=np.float32) + size for size in sizes]
    names = [f"w{i}" for i in range(len(parts))]
    model = parse(f"""g (float{shape} x) => (float[] y, int64[] z) {{
        all = Concat<axis=0>({", ".join(names)})  y = Add(x, all)  z = Identity(counts) }}""")
    counts = np.arange(20_000)
    model.graph.initializer.extend(
        onnx.helper.make_tensor(name, onnx.TensorProto.FLOAT, part.shape, part, raw=index < 4)
        for index, (name, part) in enumerate(zip(names, parts, strict=True))
    )
    model.graph.initializer.append(
        onnx.helper.make_tensor("counts", onnx.TensorProto.INT64, [20_000], counts)
    )
    return model.SerializeToString(), [np.concatenate(parts), counts]


@pytest.mark.parametrize("shape", ["[1]", "[]"])
def test_a_session_needs_nothing_of_its_file_once_it_is_loaded(tmp_path, shape):
    content, expected = large_constants(shape)
    path = tmp_path / "model.onnx"
    path.write_bytes(content)
    session = kaon.InferenceSession(path)
    path.write_bytes(bytes(len(content)))
    for found, wanted in zip(session.run(None, {"x": np.zeros(1, np.float32)}), expected, strict=True):
        assert_array_equal(found, wanted)


def test_a_damaged_file_fares_as_its_bytes_do(tmp_path):
    def outcome(model):
        try:
            return [
                y.tobytes() for y in kaon.InferenceSession(model).run(None, {"x": np.zeros(1, np.float32)})
            ]
        except kaon.Error as error:
            return str(error)

    content, _ = large_constants("[1]")
    path = tmp_path / "model.onnx"
    for name in (b"w1", b"w2", b"w3", b"w5"):
        header = content.rindex(b"\x42\x02" + name)
        for at in range(header - 10, header + 10):
            for damaged in (
                content[:at],
                *(content[:at] + byte + content[at + 1 :] for byte in (b"\1", b"\xff")),
            ):
                path.write_bytes(damaged)
                assert outcome(path) == outcome(damaged)


def test_a_model_may_come_through_a_pipe(tmp_path):
    content, (expected, _) = large_constants("[1]")
    path = tmp_path / "pipe"
    os.mkfifo(path)
    with ThreadPoolExecutor() as writer:
        writer.submit(path.write_bytes, content)
        session = kaon.InferenceSession(path)
    assert_array_equal(session.run(None, {"x": np.zeros(1, np.float32)})[0], expected)
