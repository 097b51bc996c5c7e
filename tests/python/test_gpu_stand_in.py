"""CUDA without a GPU: NVIDIA's compiler, and kernels that the stand-in for the driver runs on the CPU."""

import ctypes
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import kaon
from diagnostics_support import layers, weights
from flow_support import parse
from gpu_cases import CASES
from gpu_support import STAND_IN, on_stand_in

TOOLKIT = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")) / "lib64"

pytestmark = on_stand_in


def run_python(*arguments, libraries, **variables):
    """A process finds its libraries once, and caches none of these kernels."""
    path = os.pathsep.join(map(str, [STAND_IN / "driver", libraries]))
    environment = os.environ | {"LD_LIBRARY_PATH": path, "KAON_CACHE_DIR": ""} | variables
    result = subprocess.run(
        [sys.executable, *arguments], env=environment, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


@pytest.mark.parametrize("device", ["cuda:0", "cuda:1", "cuda:2"], ids=["sm_90", "sm_80", "sm_75"])
def test_nvrtc_compiles_every_kernel_without_spills(device):
    log = run_python(__file__, "load", device, libraries=TOOLKIT)
    assert log.count("model loaded") == len(CASES)
    assert "remarks" not in log, log
    assert "WARNING" not in log, log


def test_the_cuda_text_of_the_kernels_agrees_with_the_cpu():
    tests = Path(__file__).with_name("test_gpu_kernels.py")
    run_python("-m", "pytest", "-q", tests, libraries=STAND_IN / "nvrtc", KAON_TEST_DEVICE="cuda:3")


def test_dlpack():
    run_python(__file__, "dlpack", libraries=STAND_IN / "nvrtc")


def test_a_lane_runs_a_model_whose_structure_depends_on_its_inputs():
    run_python(__file__, "variants", libraries=STAND_IN / "nvrtc")


def test_the_drop_in_gives_onnxruntimes_results_in_cuda_memory():
    tests = Path(__file__).with_name("test_drop_in.py")
    log = run_python("-m", "pytest", tests, "-k", "gpu_memory and cuda", libraries=STAND_IN / "nvrtc")
    assert "1 passed" in log


def test_a_profile_takes_the_drivers_times():
    run_python(__file__, "profile", libraries=STAND_IN / "nvrtc")


class DeviceArray:
    """A DLPack tensor in the stand-in's memory, which the host can reach."""

    def __init__(self, array):
        driver, address, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_void_p()
        driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
        driver.cuCtxPushCurrent_v2(context)
        driver.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(max(array.nbytes, 1)))  # CUDA refuses 0
        memory = (ctypes.c_char * array.nbytes).from_address(address.value)
        self.array = np.frombuffer(memory, array.dtype).reshape(array.shape)
        self.array[...] = array

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, stream):
        self.stream = stream
        capsule = self.array.__dlpack__()
        pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        tensor = pointer_in(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        ctypes.c_int.from_address(tensor + 8).value = 2  # the kind of device follows the data pointer
        return capsule


def check_dlpack():
    case = CASES["half_model"]
    second = CASES["int8"].load(None, providers=[("CUDAExecutionProvider", {"device_id": 1})])
    assert (second.placement.device.id, second.get_providers()[0]) == ("cuda:1", "CUDAExecutionProvider")
    lane = kaon.Lane(case.load("cuda:0"), stream=77)
    feed, [expected] = {"x": DeviceArray(case.feeds[0]["x"])}, case.expected()[0]
    needs = lane.needs(feed)
    assert needs.output_shapes == [expected.shape]
    output = DeviceArray(np.zeros_like(expected))
    assert lane.enqueue(feed, [output], DeviceArray(np.zeros(needs.scratch_bytes, np.uint8))) == [
        expected.shape
    ]
    lane.wait()
    assert output.stream == 77
    np.testing.assert_allclose(output.array, expected, rtol=1e-2, atol=1e-2)
    with pytest.raises(kaon.Error, match="not this ndarray"):
        lane.enqueue(case.feeds[0], [output])
    with pytest.raises(kaon.Error, match="has type float32, expected float16"):
        lane.enqueue({"x": DeviceArray(np.zeros((1, 22), np.float32))}, [output])


def check_variants():
    x = weights(3, 4)
    feed, output = {"x": DeviceArray(x)}, DeviceArray(np.zeros(12, np.float32))
    model = parse("g (float[a, b] x, int64[1] axes) => (float[] y) { y = ReduceMax<keepdims = 0>(x, axes) }")
    lane = kaon.Lane(kaon.InferenceSession(model, device="cuda"))
    for axis in (0, 1, 0):
        asking = feed | {"axes": DeviceArray(np.array([axis]))}
        [(size,)] = lane.enqueue(asking, [output])
        np.testing.assert_array_equal(output.array[:size], x.max(axis))
    with pytest.raises(kaon.Error, match="known only as it runs"):
        lane.needs(asking)

    unranked = kaon.InferenceSession(parse("g (float[] x) => (float[] y) { y = Neg(x) }"), device="cuda")
    lane = kaon.Lane(unranked)
    assert lane.needs(feed).output_shapes == lane.enqueue(feed, [output]) == [(3, 4)]
    np.testing.assert_array_equal(output.array, -x.ravel())
    assert unranked.placement.waits == 0


def check_profile():
    session = kaon.InferenceSession(layers(), device="cuda:3", profile=True)
    for rows in (3, 5):
        session.run(None, {"x": weights(rows, 8)})
    products = [(step.calls, step.mean) for step in session.profile().steps if step.operation == "Dense"]
    assert products == [(2, pytest.approx(1e-6, rel=0.1))] * 2  # the stand-in's clock counts kernels


if __name__ == "__main__":
    if sys.argv[1] != "load":
        {"dlpack": check_dlpack, "profile": check_profile, "variants": check_variants}[sys.argv[1]]()
    else:
        import logging

        logging.basicConfig(level=logging.INFO)
        for each in CASES.values():
            each.load(sys.argv[2], threads=os.cpu_count())
