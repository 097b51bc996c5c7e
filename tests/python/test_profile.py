"""The profiler's counts and formats. How long anything takes is not tested."""

import json
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import cli_support as cli
import kaon
from diagnostics_support import HOSTILE, LOOP, hostile_layers, layers, names_by_step, save_case, weights
from flow_support import fails, parse


def profiled(model, *feeds, **options):
    session = kaon.InferenceSession(model, profile=True, **options)
    for feed in feeds:
        session.run(None, feed)
    return session


def step_from(profile, name):
    (step,) = (step for step in profile.steps if name in [node.name for node in step.nodes])
    return step


def test_a_step_names_every_node_that_it_came_from():
    assert names_by_step(profiled(layers(), {"x": weights(4, 8)}).profile().steps) == [
        ("Dense", ["first", "bias", "relu"]),
        ("Dense", ["second"]),
        ("Map", ["tanh", "square"]),
        ("Reduce", ["sums"]),
        ("Map", ["total"]),
    ]


def test_work_is_the_mean_over_calls_of_different_sizes():
    profile = profiled(layers(), *({"x": weights(rows, 8)} for rows in (10, 10, 40))).profile()
    first = step_from(profile, "first")
    assert (profile.call.calls, first.calls) == (3, 3)
    assert first.flops == 2 * 20 * 8 * 32
    assert first.bytes == 4 * (20 * 8 + 8 * 32 + 32 + 20 * 32)
    assert step_from(profile, "tanh").flops == 2 * 20 * 16


def test_the_parts_add_up_and_the_slowest_come_first():
    profile = profiled(layers(), *[{"x": weights(300, 8)}] * 3).profile()
    for entries in (profile.steps, profile.operators):
        shares = [entry.share for entry in entries]
        assert shares == sorted(shares, reverse=True) and sum(shares) == pytest.approx(1)
    assert sum(step.mean for step in profile.steps) == pytest.approx(profile.step_seconds)
    assert 0 < profile.step_seconds <= profile.call.mean
    types = {total.op_types for total in profile.operators}
    assert types == {"MatMul+Add+Relu", "MatMul", "Tanh+Mul", "ReduceSum", "Add"}
    assert "MatMul 'first', Add 'bias', Relu 'relu'" in str(profile)


@pytest.mark.parametrize("threads", [1, 2])
def test_threads_are_summed_and_no_bit_changes(threads):
    feed = {"x": weights(6000, 8)}
    (expected,) = kaon.InferenceSession(layers()).run(None, feed)
    session = profiled(layers(), threads=threads)
    with ThreadPoolExecutor(4) as pool:
        for (actual,) in pool.map(lambda _: session.run(None, feed), range(12)):
            assert actual.tobytes() == expected.tobytes()
    profile = session.profile()
    assert {step.calls for step in profile.steps} == {profile.call.calls} == {12}


def test_a_reset_forgets_and_a_failed_call_does_not_count():
    model = parse("g (float[n] x, int64[k] i) => (float[k] y) { [e] p = Exp(x) y = Gather(p, i) }")
    session = profiled(model, {"x": weights(5), "i": [0]})
    session.reset_profile()
    assert (session.profile().steps, str(session.profile())) == ([], "no calls\n")
    with fails("INVALID_ARGUMENT", "index"):
        session.run(None, {"x": weights(7), "i": [9]})
    session.run(None, {"x": weights(7), "i": [0]})
    step = step_from(session.profile(), "e")
    assert (step.calls, step.flops, step.error) == (1, 7, 0)


def test_a_session_without_the_option_has_no_profile():
    with fails("INVALID_ARGUMENT", "without the option 'profile'"):
        kaon.InferenceSession(layers()).profile()


def test_a_body_has_a_call_for_each_iteration_and_is_not_counted_twice():
    feed = {"x": np.full(1000, 2, np.float32), "count": np.array(50)}
    profile = profiled(LOOP, feed, feed).profile()
    assert step_from(profile, "root").calls == 100
    assert [step.calls for step in profile.steps if step.operation == "Loop"] == [2]
    assert profile.step_seconds <= profile.call.mean


def test_a_variant_that_is_compiled_again_keeps_its_steps():
    model = parse("g (float[a, b] x, int64[1] axes) => (float[] y) { [sum] y = ReduceSum(x, axes) }")
    profile = profiled(model, *({"x": weights(2, 3), "axes": [axis]} for axis in (0, 1, -1))).profile()
    assert sorted(step.calls for step in profile.steps if step.operation == "Reduce") == [1, 2]


def test_the_memory_plan_is_that_of_the_largest_call():
    profile = profiled(layers(), *({"x": weights(rows, 8)} for rows in (5, 100, 7))).profile()
    squares, sums = profile.memory.buffers
    last = step_from(profile, "total").number
    assert (squares.bytes, squares.first_step, squares.last_step) == (
        6400,
        step_from(profile, "tanh").number,
        last,
    )
    assert (sums.bytes, sums.offset, profile.memory.arena_bytes) == (64, 6400, 6464)


def test_the_timeline_has_each_tile_within_its_call_and_is_bounded():
    profile = profiled(layers(), {"x": weights(2000, 8)}, profile_spans=10_000).profile()
    call, *tiles = profile.timeline
    assert call.step is None and len(tiles) > 2 * len(profile.steps)
    assert all(0 <= span.start <= span.start + span.duration <= call.duration for span in tiles)
    assert sum(span.duration for span in tiles) == pytest.approx(profile.step_seconds)
    assert len(profiled(layers(), {"x": weights(2000, 8)}, profile_spans=7).profile().timeline) == 7


def test_onnxruntimes_profiling_option_writes_a_trace(tmp_path):
    options = kaon.SessionOptions(enable_profiling=True, profile_file_prefix=str(tmp_path / "p"))
    session = kaon.InferenceSession(layers(), options)
    session.run(None, {"x": weights(3, 8)})
    path = Path(session.end_profiling())
    assert list(tmp_path.iterdir()) == [path]
    assert "Dense first" in [event["name"] for event in json.loads(path.read_text())["traceEvents"]]
    assert kaon.InferenceSession(layers()).end_profiling() == ""


def test_the_command_profiles_each_data_set_after_a_warm_up(tmp_path):
    case = save_case(tmp_path, layers(), weights(3, 8), weights(5, 8))
    assert cli.kaon("profile", case, "--passes", 2).stdout.startswith("4 calls of ")
    result = cli.kaon("profile", case / "model.onnx", "--size", "rows=9", "--passes", 3, "--json")
    assert {(s["calls"], s["flops"]) for s in json.loads(result.stdout)["steps"]} >= {(3, 2 * 9 * 8 * 32)}


def test_names_stay_text(tmp_path):
    case = save_case(tmp_path / "case", hostile_layers(), weights(3, 8))
    trace = tmp_path / "new folder" / "é.json"
    report = json.loads(cli.kaon("profile", case, "--passes", 1, "--json", "--trace", trace).stdout)
    assert HOSTILE + "0" in [node["name"] for step in report["steps"] for node in step["nodes"]]
    assert f"Dense {HOSTILE}0" in [event["name"] for event in json.loads(trace.read_text())["traceEvents"]]
    assert "*/\\x0a]; é0" in cli.kaon("profile", case, "--passes", 1).stdout


def test_a_name_that_is_not_utf8_is_replaced():
    model = layers().SerializeToString().replace(b"first", b"fir\xff\xc0")
    profile = profiled(model, {"x": weights(3, 8)}).profile()
    assert step_from(profile, "bias").nodes[0].name == "fir\ufffd\ufffd"


def test_no_file_is_left_unless_all_are_written(tmp_path):
    case = save_case(tmp_path / "case", layers(), weights(3, 8))
    cli.kaon("profile", case, "--passes", 1, "--trace", tmp_path / "t.json", "--html", case, status=cli.IO)
    cli.kaon("profile", case, "--trace", tmp_path / "t", "--html", tmp_path / "t", status=cli.USAGE)
    command = [cli.KAON, "profile", case, "--seconds", "600", "-v", "--trace", tmp_path / "t.json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "model loaded" in line)
        process.terminate()
        assert (process.wait(), process.stdout.read()) == (-signal.SIGTERM, "")
    assert list(tmp_path.iterdir()) == [case]
