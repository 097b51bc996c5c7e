"""`kaon check` and `kaon bench` on test-case folders."""

import json
import os
import re

import numpy as np
import pytest

from cli_support import INVALID_MODEL, IO, MISMATCH, USAGE, kaon, pair_case, save_pb


def test_check_finds_nested_cases_despite_a_cycle_of_links(tmp_path):
    pair_case(tmp_path / "suite é" / "one")
    pair_case(tmp_path / "two", data_sets=11)
    (tmp_path / "loop").symlink_to(tmp_path)
    report = kaon("check", tmp_path).stdout
    assert "two (11 data sets, tolerance 0.0001)" in report
    assert report.endswith("2 cases: 2 passed, 0 failed, 0 could not run\n")


def test_check_reports_the_largest_error_per_output(tmp_path):
    case = pair_case(tmp_path / "case", scale=1.001)
    report = kaon("check", case, status=MISMATCH).stdout
    assert re.search(
        r"! +difference +error 9\.99e-04, largest difference 7\.00e-03; .* test_data_set_1\n", report
    )
    assert re.search(r"\n +sum +error 0\.00e\+00", report)
    kaon("check", case, "--tolerance", "2e-3")


def test_any_order_moves_the_rows_of_all_outputs_together(tmp_path):
    case = pair_case(tmp_path / "case")
    save_pb(case / "test_data_set_1" / "output_0.pb", np.float32([[6, 7], [4, 5]]))
    kaon("check", case, "--any-order", status=MISMATCH)
    save_pb(case / "test_data_set_1" / "output_1.pb", np.float32([[8, 9], [6, 7]]))
    kaon("check", case, status=MISMATCH)
    kaon("check", case, "--any-order")


def test_tolerance_follows_the_precision_of_the_model(tmp_path):
    case = pair_case(tmp_path / "case", "f2", scale=1.005)
    assert "tolerance 0.01)" in kaon("check", case).stdout
    kaon("check", case, "--tolerance", "1e-4", status=MISMATCH)


@pytest.mark.parametrize(
    ("dtype", "scale", "message"), [("f4", np.nan, "expected nan"), ("i8", 2, "expected 8")]
)
def test_no_tolerance_excuses(tmp_path, dtype, scale, message):
    case = pair_case(tmp_path / "case", dtype, scale)
    assert f"4 at [0, 0], {message}" in kaon("check", case, "--tolerance", "1e9", status=MISMATCH).stdout


@pytest.mark.parametrize("tolerance", ["nan", "inf", "-1", "tight"])
def test_tolerance_is_a_number(tmp_path, tolerance):
    assert "--tolerance" in kaon("check", tmp_path, f"--tolerance={tolerance}", status=USAGE).stderr


def test_files_match_by_name_else_by_position(tmp_path):
    data = pair_case(tmp_path / "case", data_sets=1) / "test_data_set_0"
    (data / "input_0.pb").rename(data / "input_7.pb")
    (data / "input_1.pb").rename(data / "input_0.pb")
    save_pb(data / "output_0.pb", np.array([[4, 5]], "f4"))
    assert "1 passed" in kaon("check", data.parent).stdout


@pytest.mark.parametrize(("file", "message"), [("input_1.pb", "input 'b'"), ("output_1.pb", "output 'sum'")])
def test_a_missing_file_is_an_error(tmp_path, file, message):
    case = pair_case(tmp_path / "case")
    (case / "test_data_set_1" / file).unlink()
    assert f"test_data_set_1: no file holds the {message}" in kaon("check", case, status=USAGE).stderr


@pytest.mark.parametrize("command", ["check", "bench"])
def test_finding_no_case_is_an_error(tmp_path, command):
    assert "not a test case" in kaon(command, tmp_path, status=IO).stderr
    assert "absent: No such file" in kaon(command, tmp_path / "absent", status=IO).stderr


def test_check_goes_on_after_a_failure(tmp_path):
    pair_case(tmp_path / "a", scale=2)
    (pair_case(tmp_path / "b") / "model.onnx").write_bytes(b"not a model")
    pair_case(tmp_path / "c")
    report = kaon("check", tmp_path, status=INVALID_MODEL).stdout
    assert re.findall(r"^(\w+) .*/(\w)\b", report, re.MULTILINE) == [
        ("FAIL", "a"),
        ("ERROR", "b"),
        ("ok", "c"),
    ]
    assert "1 passed, 1 failed, 1 could not run" in report


def test_bench_table(tmp_path):
    case = pair_case(tmp_path / "case")
    heading, row = kaon("bench", case, "--seconds", 0, "--isa", "scalar").stdout.splitlines()
    assert heading.split()[:2] == ["per", "call"]
    assert re.fullmatch(
        rf"( +[\d.]+ [num]?s){{3}} +3 +[\d.]+ [num]?s +[\d.]+ k?B +scalar +{re.escape(str(case))}", row
    )


def test_bench_json_holds_results_errors_and_any_name(tmp_path):
    (pair_case(tmp_path / "broken") / "model.onnx").write_bytes(b"not a model")
    pair_case(tmp_path / "good", data_sets=3).rename(tmp_path / os.fsdecode('é"\x1b\x7f'.encode() + b"\xff"))
    result = kaon("bench", tmp_path, "--passes", 5, "--json", "--no-rewrite", status=INVALID_MODEL)
    report = json.loads(result.stdout)
    broken, good = report["cases"]
    assert report["rewrite"] is False
    assert set(broken) == {"case", "error"}
    assert good["case"] == str(tmp_path / 'é"\x1b\x7f\ufffd')
    assert (good["data_sets"], good["passes"]) == (3, 5)
    assert good["min_ms"] <= good["median_ms"] <= good["max_ms"]
