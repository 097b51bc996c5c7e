"""Times a large float32 matrix product in turns with the core's peak. It needs a C++ compiler."""

import argparse
import ctypes
import os
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from onnx import TensorProto, helper, numpy_helper

import kaon
from bench.timing import median_seconds


def compile_peak(folder: str) -> ctypes.CDLL:
    library = Path(folder, "peak.so")
    flags = ["-O2", "-march=native", "-ffp-contract=fast", "-shared", "-fPIC"]
    subprocess.run(["c++", *flags, Path(__file__).with_name("peak.cc"), "-o", library], check=True)
    return ctypes.CDLL(str(library))


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.product", description=__doc__)
    parser.add_argument("--size", type=int, default=1536, help="of the square matrices (default 1536)")
    size = parser.parse_args().size
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    x, weights = np.random.default_rng(0).standard_normal((2, size, size), np.float32)
    x_info, y_info = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, size]) for name in "xy")
    node = helper.make_node("MatMul", ["x", "w"], ["y"])
    graph = helper.make_graph([node], "product", [x_info], [y_info], [numpy_helper.from_array(weights, "w")])
    session = kaon.InferenceSession(helper.make_model(graph))
    with tempfile.TemporaryDirectory() as folder:
        peak = compile_peak(folder)
    peak.spin.restype = ctypes.c_int64
    spin = partial(peak.spin, ctypes.c_int64(10**7), (ctypes.c_float * 48)(*[0.5] * 48))

    product_seconds, spin_seconds = median_seconds([partial(session.run, None, {"x": x}), spin], 3)
    rate, limit = 2e-9 * size**3 / product_seconds, 1e-9 * spin() / spin_seconds
    print(f"{rate:.0f} GFLOP/s, {rate / limit:.0%} of the peak of {limit:.0f} GFLOP/s")


if __name__ == "__main__":
    main()
