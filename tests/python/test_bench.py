import json
import math
import re
import subprocess
import sys

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import models
from bench.cases import read_case, relative_error, with_rows_matched
from bench.engines import Kaon
from bench.results import Result, Row, Summary, summarize
from bench.timing import time_case
from build_support import BUILD, ROOT, built


def write_case(folder, offset=0):
    for event in range(2):
        data_set = folder / f"test_data_set_{event}"
        data_set.mkdir(parents=True)
        x = models.rows(event + 2)
        product = x @ models.WEIGHTS
        arrays = {"input_0": x, "output_0": product + offset, "output_1": np.maximum(product, 0)}
        for name, array in arrays.items():
            onnx.save_tensor(numpy_helper.from_array(array), data_set / f"{name}.pb")
    onnx.save(models.dense(), folder / "model.onnx")
    return folder


@pytest.fixture
def bench(pytestconfig, tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "bench", "--rounds=2", "--json", tmp_path / "out.json", *arguments]
        done = subprocess.run(
            command, cwd=pytestconfig.rootpath, stdout=subprocess.PIPE, text=True, check=False
        )
        return done, json.loads((tmp_path / "out.json").read_text())

    return run


def test_runs_the_three_engines(bench, tmp_path):
    done, document = bench(write_case(tmp_path / "dense.small"), "--memory")
    assert done.returncode == 0
    assert "| case | Kaon | ONNX Runtime | OpenVINO | ratio |" in done.stdout
    [row] = document["rows"]
    assert list(row["results"]) == ["kaon", "onnxruntime", "openvino"]
    for result in row["results"].values():
        assert result["agrees"]
        assert result["memory_bytes"] > 0
    assert document["summary"]["worst_case"] == "dense.small"


def test_a_wrong_answer_fails_unless_the_case_has_a_wider_tolerance(bench, tmp_path):
    (tmp_path / "tolerances.json").write_text('{"coarse": {"tolerance": 0.5}}')
    cases = [write_case(tmp_path / name, offset=1) for name in ("fine.small", "coarse.small")]
    done, document = bench(*cases, "--skip=openvino", "--tolerances", tmp_path / "tolerances.json")
    assert done.returncode == 1
    assert "fine.small, Kaon: relative error" in done.stdout
    assert [row["ratio"] is not None for row in document["rows"]] == [False, True]


def bench_cpp(*arguments):
    built("bench/native/kaon_bench")
    command = [sys.executable, "-m", "bench.cpp", "--build", BUILD, "--seconds=0", *arguments]
    return subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=False)


def test_the_cpp_mode_gives_ratios_to_right_answers_only(tmp_path):
    done = bench_cpp(write_case(tmp_path / "right"), write_case(tmp_path / "wrong", offset=1))
    assert done.returncode == 1
    assert re.search(r"^\| right( \| [\d.]+){7} \|$", done.stdout, re.MULTILINE)
    assert re.search(r"^\| wrong( \| [\d.]+ \(differs\)){4}( \| ){3} \|$", done.stdout, re.MULTILINE)


def test_the_cpp_mode_measures_a_process_with_several_models(tmp_path):
    done = bench_cpp("--memory=3", write_case(tmp_path / "first"), write_case(tmp_path / "second"))
    assert done.returncode == 0
    engines = re.findall(r"^\| ([^|]+)(?: \| [\d.]+){6} \|$", done.stdout, re.MULTILINE)
    assert engines == ["ONNX Runtime", "Kaon, Session", "drop-in"]


def test_a_peer_that_cannot_load_sits_out(tmp_path):
    class Failing(Kaon):
        def load(self, model):
            raise MemoryError

    row = time_case(read_case(write_case(tmp_path)), {"kaon": Kaon(False), "peer": Failing(False)}, 0, 0, 9)
    assert row.results["peer"] == Result(failure="MemoryError")
    assert (row.results["kaon"].agrees, row.rounds, row.ratio) == (True, 1, None)


def test_the_summary_compares_with_the_faster_peer():
    def row(case, ours, *peers):
        results = {str(index): Result(seconds) for index, seconds in enumerate(peers)}
        return Row(case, {"kaon": Result(ours, agrees=True), **results})

    rows = [row("a", 1, 8, 9), row("b", 2, None, 4), row("c", 1, None, None)]
    assert summarize(rows) == Summary(2, pytest.approx(4), "b", 2)


@pytest.mark.parametrize(
    ("actual", "expected", "error"),
    [
        ([2.5, -1.5], [2.0, -2.0], 0.25),
        ([0.001], [0.0], 0.1),
        ([np.nan, np.inf, 1.0], [np.nan, np.inf, 1.0], 0),
        ([np.nan], [1.0], math.inf),
        ([10**9 + 1], [10**9], math.inf),
        ([1], [1.0], math.inf),
        ([[1.0]], [1.0], math.inf),
        ([], [], 0),
    ],
)
def test_relative_error(actual, expected, error):
    assert relative_error([np.array(actual)], [np.array(expected)]) == pytest.approx(error)


def test_rows_are_matched_as_whole_records():
    expected = [np.float32([[0, 0], [5, 5], [5, 5]]), np.array([1, 2, 3]), np.float32([7, 8])]
    actual = [np.float32([[5, 5], [0, 0], [5, 5]]), np.array([3, 1, 2]), np.float32([7, 8])]
    assert relative_error(with_rows_matched(actual, expected), expected) == 0
    actual[1] = np.array([1, 3, 2])
    assert relative_error(with_rows_matched(actual, expected), expected) > 0
