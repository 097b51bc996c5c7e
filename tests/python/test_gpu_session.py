import sys

import numpy as np
import onnx
import pytest

import kaon
from build_support import EXAMPLES, built, run
from cli_support import kaon as command
from flow_support import parse
from gpu_cases import CASES, edges
from gpu_support import DEVICE, on_gpu

pytestmark = on_gpu


def saved(name, folder):
    onnx.save(CASES[name].model(), folder / "model.onnx")
    return folder / "model.onnx"


def test_a_bad_index_is_an_error_and_the_session_goes_on():
    session = CASES["scatter"].load(DEVICE)
    feed = edges(3)
    with pytest.raises(kaon.Error, match="index -8 is out of range for an axis of size 7"):
        session.run(None, feed | {"at": np.array([[0], [-8], [1]])})
    np.testing.assert_array_equal(session.run(None, feed)[0], CASES["scatter"].expected()[0][0])


def test_fallback_can_be_refused():
    with pytest.raises(kaon.Error, match="1 x Eliminate, since it has no GPU kernel") as refusal:
        CASES["fallback"].load(DEVICE, cpu_fallback=False)
    assert refusal.value.code == kaon.ErrorCode.UNSUPPORTED


def test_inspect_reports_the_placement(tmp_path):
    report = command("inspect", saved("fallback", tmp_path), "--device", DEVICE, "--shape", "x=2,4,3").stdout
    assert [line.split()[3:5] for line in report.splitlines() if line.startswith("  on the CPU")] == [
        ["Map", "1"],
        ["Eliminate", "1"],
    ]
    assert "a run copies" in report


def test_inspect_runs_a_model_whose_structure_varies_for_its_placement(tmp_path):
    onnx.save(parse("g (float[] x) => (float[] y) { y = Neg(x) }"), tmp_path / "model.onnx")
    report = command("inspect", tmp_path / "model.onnx", "--device", DEVICE, "--shape", "x=2,3").stdout
    assert ["on", "the", "GPU", "Map", "1"] in map(str.split, report.splitlines())


def test_a_model_whose_structure_varies_reports_its_latest_run():
    model = parse("""g (float[2, 3, 3] x, int64[1] axes) => (float[] y) {
        opposite = Neg(axes) volume = Det(x) wider = Unsqueeze(volume, opposite) y = Exp(wider) }""")
    session = kaon.InferenceSession(model, device=DEVICE)
    assert (session.placement.nodes, session.placement.waits) == (0, 1)
    for axis in (0, 1):
        [y] = session.run(None, {"x": np.zeros((2, 3, 3), np.float32), "axes": np.array([axis])})
        np.testing.assert_array_equal(y, np.expand_dims([1, 1], -axis))
    placement = session.placement
    assert [operations.name for operations in placement.on_cpu] == ["Eliminate"]
    assert placement.nodes == 1 + sum(operations.count for operations in placement.on_gpu) > 2
    assert placement.waits >= 1


def test_auto_takes_only_hardware():
    hardware = [gpu.id for gpu in kaon.list_devices() if gpu.is_hardware]
    assert CASES["int8"].load("auto").placement.device.id == [*hardware, "cpu"][0]


def test_the_cache_saves_compiling_and_may_be_damaged(tmp_path, monkeypatch):
    def compiled(cache):
        monkeypatch.setenv("KAON_CACHE_DIR", str(cache))
        log = command("run", saved("non_zero", tmp_path), "--device", DEVICE, "--verbose").stderr
        return int(log.partition(", of which ")[2].split()[0])

    cache = tmp_path / "cache"
    everything = compiled(cache)
    assert everything > 0
    assert compiled(cache) == 0
    for number, file in enumerate(cache.iterdir()):
        content = file.read_bytes()
        file.write_bytes([content[:9], content[:-9], content[:-9] + b"different"][number % 3])
    assert compiled(cache) == everything
    assert compiled(cache) == 0
    assert compiled(tmp_path / "model.onnx" / "no folder") == everything


@pytest.mark.skipif(not DEVICE.startswith("vulkan"), reason="the host in this example uses Vulkan")
def test_three_lanes_on_the_hosts_device(tmp_path):
    run(sys.executable, EXAMPLES / "cluster_finder/make_network.py", tmp_path / "network.onnx")
    report = run(built("examples/cluster_finder/cluster_finder_vulkan"), tmp_path / "network.onnx", "9")
    assert [line.endswith("with 0 bytes of its own") for line in report.splitlines()] == [True] * 3


@pytest.mark.parametrize(
    "body",
    [
        "d = Det(x)  y = ReduceSum(d)",  # scratch memory of the steps that are left to the CPU
        "y = Relu(x)",
    ],
)
def test_the_hosts_memory_is_limited(body):
    model = parse(f"g (float[n, 2, 2] x) => (float[] y) {{ {body} }}")
    session = kaon.InferenceSession(model, device=DEVICE, memory_limit=100_000)
    with pytest.raises(kaon.Error, match="the limit is 100000") as refusal:
        session.run(None, {"x": np.ones((10_000, 2, 2), np.float32)})
    assert refusal.value.code == kaon.ErrorCode.OUT_OF_MEMORY
    feed = {"x": np.eye(2, dtype=np.float32)[None]}
    np.testing.assert_array_equal(session.run(None, feed), kaon.InferenceSession(model).run(None, feed))
