"""Writes the first inputs of the fuzz targets, all made from the project's own tests.

Usage: seeds.py FOLDER [TARGET...]
"""

import functools
import hashlib
import io
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from onnx import numpy_helper

PYTHON_TESTS = Path(__file__).parents[1] / "python"
sys.path.insert(0, str(PYTHON_TESTS))

import generated_models  # noqa: E402
import kaon  # noqa: E402

MODEL_TESTS = [
    "operators*",
    "import",
    "*control_flow",
    "random_graphs",
    "convolution",
    "exporter_idioms",
    "quantized",
    "recurrent",
    "resampling",
    "scatter_whole_axes",
    "sequences",
    "strings",
    "block_quantization",
    "non_finite",
    "extreme_sizes",
    "rewrite_preconditions",
    "trees",
    "variants",
]
MODEL_BYTES = 6000
EXAMPLE_BYTES = 128


def arrays() -> Iterator[np.ndarray]:
    for code in ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "?", "U3"]:
        for order in "<>":
            array = np.arange(24).astype(order + code).reshape(2, 3, 4)
            yield from (array, np.asfortranarray(array), array[0, 0, :1].reshape(()), array[:0])


def npy_files() -> Iterator[bytes]:
    for index, array in enumerate(arrays()):
        file = io.BytesIO()
        np.lib.format.write_array(file, array, version=(1 + index % 3, 0))
        yield file.getvalue()


def npz_files() -> Iterator[bytes]:
    members = list(npy_files())
    for index in range(0, len(members), 5):
        file = io.BytesIO()
        method = zipfile.ZIP_DEFLATED if index % 2 else zipfile.ZIP_STORED
        with zipfile.ZipFile(file, "w", method) as archive:
            for number, content in enumerate(members[index : index + 1 + index % 3]):
                with archive.open(f"arr_{number}.npy", "w", force_zip64=index % 4 < 2) as member:
                    member.write(content)
        yield file.getvalue()


def weight_files() -> Iterator[bytes]:
    for make in generated_models.MODELS.values():
        with tempfile.TemporaryDirectory() as folder:
            kaon.generate(make()[0], folder, name="model", embed_weights=False)
            yield Path(folder, "model.safetensors").read_bytes()


def with_examples(model, feed, choice: int) -> bytes:
    """Adds the two fields that targets/message.h describes, numbers 1000 and 1001."""
    parts = [model, b"\xc8\x3e", varint(choice)]
    for name, value in feed.items():
        example = numpy_helper.from_array(np.asarray(value), name)
        example.raw_data = example.raw_data[:EXAMPLE_BYTES]
        del example.string_data[:]
        parts += [b"\xc2\x3e", varint(example.ByteSize()), example.SerializeToString()]
    return b"".join(parts)


def varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value % 128 + 128]) + varint(value // 128)


@functools.cache
def model_files() -> list[bytes]:
    """Each small model that the tests run, with its first inputs."""
    files = {}

    class Recorder(kaon.InferenceSession):
        def run(self, names, feed, *more):
            outputs = super().run(names, feed, *more)
            if (
                isinstance(self._source, bytes)
                and len(self._source) < MODEL_BYTES
                and self._source not in files
            ):
                files[self._source] = with_examples(self._source, feed, len(files) % 32)
            return outputs

    with mock.patch.object(kaon, "InferenceSession", Recorder):
        pytest.main(
            ["--quiet", *(str(path) for name in MODEL_TESTS for path in PYTHON_TESTS.glob(f"test_{name}.py"))]
        )
    return list(files.values())


def onnx_files() -> Iterator[bytes]:
    yield from model_files()
    for array in arrays():
        if array.dtype.isnative:
            yield numpy_helper.from_array(array).SerializeToString()


SEEDS = {"npy": npy_files, "npz": npz_files, "weights": weight_files, "onnx": onnx_files, "run": model_files}

if __name__ == "__main__":
    for target in sys.argv[2:] or SEEDS:
        corpus = Path(sys.argv[1], target)
        corpus.mkdir(parents=True, exist_ok=True)
        for seed in SEEDS[target]():
            (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
