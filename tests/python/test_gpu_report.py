"""The folder of `make gpu-report`, run from elsewhere on the stand-in, with a mock compute-sanitizer."""

import json
import os
import shutil
import subprocess
import sys

import onnx
import pytest
from onnx import numpy_helper

from build_support import ROOT, run
from cli_support import KAON
from gpu_cases import GpuCase, one, scaled
from gpu_support import STAND_IN, on_stand_in
from operator_cases import floats

pytestmark = on_stand_in

NETWORK = GpuCase("h = MatMul(x, w) y = Relu(h)", one(x=floats(2, 200)), {"w": scaled(200, 100)})
SANITIZER = """#!/bin/sh
echo "$1 $2 $3 $4 ${5##*/} $6" >> "$0.log"
[ "$2" = memcheck ]
"""


@pytest.fixture
def folder(tmp_path):
    data = tmp_path / "network/test_data_set_0"
    data.mkdir(parents=True)
    onnx.save(NETWORK.model(), data.parent / "model.onnx")
    onnx.save_tensor(numpy_helper.from_array(NETWORK.feeds[0]["x"]), data / "input_0.pb")
    run(sys.executable, ROOT / "tools/gpu_report/pack.py", tmp_path / "packed", KAON, data.parent)
    moved = (tmp_path / "packed").rename(tmp_path / "moved elsewhere")
    assert sum(file.stat().st_size for file in moved.glob("tests/**/*")) < 5e6
    for case in moved.glob("tests/*/*"):
        if case.name != "non_zero":
            shutil.rmtree(case)
    (moved / "tests/fp16").rmdir()
    return moved


def test_each_step_runs_and_a_failure_is_the_reports(folder, tmp_path):
    sanitizer = tmp_path / "cuda/bin/compute-sanitizer"
    sanitizer.parent.mkdir(parents=True)
    sanitizer.write_text(SANITIZER)
    sanitizer.chmod(0o755)
    (tmp_path / "cuda/lib64").symlink_to(STAND_IN / "nvrtc")
    libraries = os.pathsep.join([str(STAND_IN / "driver"), os.environ.get("LD_LIBRARY_PATH", "")])
    environment = {"CUDA_HOME": str(tmp_path / "cuda"), "LD_LIBRARY_PATH": libraries, "KAON_CACHE_DIR": ""}
    done = subprocess.run(
        [sys.executable, folder / "report.py"],
        env=os.environ | environment,
        cwd="/",
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1, done.stderr
    outcomes = [line for line in done.stdout.splitlines() if line.endswith((": passed", ": FAILED"))]
    assert [line for line in outcomes if "PyTorch" not in line] == [
        "kernel tests, fp32: passed",
        "network, fp32: passed",
        "network, fp16: passed",
        "memcheck, fp32: passed",
        "racecheck, fp32: FAILED",
    ]
    assert sanitizer.with_suffix(".log").read_text().splitlines() == [
        f"--tool {tool} --error-exitcode 9 kaon check" for tool in ("memcheck", "racecheck")
    ]
    layers = json.loads((folder / "benchmarks/network/layers.json").read_text())
    assert layers == {"rows": 2, "layers": [["linear", 200, 100], ["Relu"]]}
