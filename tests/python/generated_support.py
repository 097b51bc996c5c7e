"""Compiles generated models against the build tree, and runs them."""

import io
import os
import struct
import subprocess
from pathlib import Path

import numpy as np
from onnx import helper

from build_support import ROOT, built, run

DRIVER = Path(__file__).with_name("generated_driver.inc")
STRICT = ["-Wall", "-Wextra", "-Wshadow", "-Wpedantic", "-Wno-overlength-strings", "-Werror"]


def compile_program(source, *flags):
    program = source.with_suffix("")
    folders = ["-isystem", ROOT / "include", "-isystem", ROOT / "src"]
    library = built("lib/libkaon_kernels.a")
    run(os.environ.get("CXX", "c++"), "-std=c++20", *flags, *folders, source, library, "-o", program)
    return program


def compile_driver(folder, names, *flags, stem="driver"):
    """One program for all the models, which takes a model's name and the file of its weights."""
    lines = [f'#include "{name}.cc"' for name in names]
    lines += [f'#include "{DRIVER}"', "int main(int, char** argv) {"]
    for name in names:
        weights = "argv[2]" if (folder / f"{name}.safetensors").exists() else ""
        lines.append(
            f'  if (argv[1] == std::string("{name}")) return driver::serve<{name}::Session>({weights});'
        )
    source = folder / f"{stem}.cc"
    source.write_text("\n".join([*lines, "  return 2;", "}", ""]))
    return compile_program(source, *flags)


def as_bytes(array):
    if array.dtype == object:
        return b"".join(text.encode() + b"\0" for text in array.flat)
    return array.tobytes()


def describe(array):
    """Equal for arrays of the same bits."""
    return helper.np_dtype_to_tensor_dtype(array.dtype), array.shape, as_bytes(array)


def encode(arrays):
    parts = [struct.pack("q", len(arrays))]
    for kind, shape, data in map(describe, arrays):
        parts += [struct.pack(f"{len(shape) + 3}q", kind, len(shape), *shape, len(data)), data]
    return b"".join(parts)


def decode(data, count):
    """For each call, its outputs as `describe` has them, or its error."""
    stream = io.BytesIO(data)

    def number():
        return struct.unpack("q", stream.read(8))[0]

    def call():
        if (outputs := number()) < 0:
            return stream.read(number()).decode(errors="replace")
        return [
            (number(), tuple(number() for _ in range(number())), stream.read(number()))
            for _ in range(outputs)
        ]

    return [call() for _ in range(count)]


def start(driver, name, calls=(), weights=None, isa=""):
    return subprocess.run(
        [driver, name, weights or driver.parent / f"{name}.safetensors"],
        input=b"".join(encode([np.asarray(array) for array in call]) for call in calls),
        env=os.environ | {"KAON_ISA": isa},
        capture_output=True,
        check=False,
    )


def serve(driver, name, calls, isa=""):
    result = start(driver, name, calls, isa=isa)
    assert result.returncode == 0, result.stderr
    return decode(result.stdout, len(calls))


def feeds(session, calls):
    names = [given.name for given in session.get_inputs()]
    return [dict(zip(names, call, strict=True)) for call in calls]


def on_runtime(session, calls):
    return [list(map(describe, session.run(None, feed))) for feed in feeds(session, calls)]
