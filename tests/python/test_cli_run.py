"""`kaon run`: where inputs come from and outputs go."""

import os
import re
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest

from cli_support import (
    INVALID_MODEL,
    IO,
    KAON,
    OUT_OF_MEMORY,
    UNSUPPORTED,
    USAGE,
    identity_model,
    kaon,
    pair_model,
    save_model,
    save_pb,
)
from models import declare

A = np.array([[5, 7], [9, 11]], "f4")
B = np.array([[1, 2], [3, 4]], "f4")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pair_model("pair.onnx")
    for name, array in {"a": A, "b": B, "first": A, "second": B, "run=7": B}.items():
        np.save(name, array)
    np.savez("named.npz", b=B, a=A, labels=np.array(["jet"]))
    np.savez("ordered.npz", A, B)
    np.savez("stale.npz", a=A, b=A)
    save_pb(tmp_path / "by_name/input_0.pb", B, "b")
    save_pb(tmp_path / "by_name/input_1.pb", A, "a")
    save_pb(tmp_path / "by_position/input_0.pb", A)
    save_pb(tmp_path / "by_position/input_1.pb", B, "other")


def outputs_of(*arguments):
    kaon("run", *arguments, "-o", "out.npz")
    return dict(np.load("out.npz"))


def listing():
    return sorted(map(str, Path().rglob("*")))


@pytest.mark.parametrize(
    "inputs",
    [
        "b=second.npy a=first.npy",
        "b.npy a.npy",
        "second.npy a=first.npy",
        "a.npy run=7.npy",
        "a.npy b=run=7.npy",
        "named.npz",
        "a=named.npz b=named.npz",
        "ordered.npz",
        "stale.npz b=second.npy",
        "by_name",
        "by_position",
        "by_position a=first.npy",
        "by_position/input_1.pb by_position/input_0.pb",
    ],
)
def test_ways_to_give_inputs(inputs):
    np.testing.assert_array_equal(outputs_of("pair.onnx", *inputs.split())["difference"], A - B)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("pair.onnx first.npy second.npy", USAGE, "cannot tell which input"),
        ("pair.onnx first.npy", USAGE, "cannot tell which input"),
        ("pair.onnx a.npy", USAGE, "no file gives 'b'"),
        ("pair.onnx c=a.npy", USAGE, "no input 'c' (it has 'a', 'b')"),
        ("pair.onnx a=", USAGE, "nothing follows 'a='"),
        ("pair.onnx a=a.npy a=b.npy", USAGE, "given twice"),
        ("pair.onnx a=ordered.npz", USAGE, "holds no 'a' (it holds 'arr_0', 'arr_1')"),
        ("pair.onnx pair.onnx", USAGE, "expected a .npy, .npz or .pb file"),
        ("pair.onnx absent.npy", IO, "absent.npy: No such file"),
        ("pair.onnx --size m=3", USAGE, "no axis 'm' (it has 'n')"),
        ("pair.onnx --size n=-1", USAGE, "'-1' is not a size"),
        ("pair.onnx --size 3", USAGE, "should be NAME=VALUE"),
        ("pair.onnx --shape a=2,,2", USAGE, "is not a size"),
        ("pair.onnx --shape a=2,3", USAGE, "[2, 3]"),
        ("pair.onnx a.npy --shape a=2,2", USAGE, "comes from a file"),
        ("pair.onnx --range a=2:1", USAGE, "LOW:HIGH"),
        ("pair.onnx --seed -1", USAGE, "--seed"),
        ("pair.onnx --threads 0", USAGE, "--threads"),
        ("pair.onnx --memory-limit -1", USAGE, "--memory-limit"),
        ("pair.onnx --memory-limit plenty", USAGE, "--memory-limit"),
        ("pair.onnx --size n=200000 --memory-limit 1MB", OUT_OF_MEMORY, "limit"),
        ("pair.onnx --isa mmx", USAGE, "mmx"),
        ("pair.onnx -o one.npy", USAGE, "can hold one output"),
        ("pair.onnx -o out.csv", USAGE, "expected a .npz, .npy or .pb file"),
        ("pair.onnx -o total=t.npy", USAGE, "no output 'total'"),
        ("pair.onnx -o sum=t.npy -o difference=./t.npy", USAGE, "written twice"),
        ("pair.onnx -o new/ -o a.npy/out.npz", IO, "cannot write 'a.npy/out.npz'"),
        ("absent.onnx", IO, "absent.onnx"),
        ("a.npy", INVALID_MODEL, "error"),
    ],
)
def test_mistakes_are_named_and_write_nothing(arguments, status, message):
    before = listing()
    result = kaon("run", "-o", "out.npz", *arguments.split(), status=status)
    assert message in result.stderr
    assert not result.stdout
    assert listing() == before


def test_unsupported_operator():
    save_model(
        "odd.onnx",
        [onnx.helper.make_node("Levitate", ["x"], ["y"])],
        [declare("x", "f4", [1])],
        [declare("y", "f4", [1])],
    )
    assert "Levitate" in kaon("run", "odd.onnx", status=UNSUPPORTED).stderr


def test_summary():
    result = kaon("run", "pair.onnx", "named.npz", "--isa", "scalar")
    assert re.search(r"output +difference +float32 +\[2, 2\] +4 to 7 +4 5 6 7\n", result.stdout)
    assert re.search(r"load .*, run .* \(scalar\), .*peak memory [\d.]+ MB\n", result.stdout)
    assert "named.npz['labels'] is not an input" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "rows"),
    [
        ("", 1),
        ("--size n=7", 7),
        ("--size n=0", 0),
        ("--shape a=5x2", 5),
        ("--shape b=[3,2]", 3),
        ("a.npy --random", 2),
    ],
)
def test_random_sizes(arguments, rows):
    assert outputs_of("pair.onnx", *arguments.split())["sum"].shape == (rows, 2)


def test_random_values_follow_the_seed():
    first, again, other = (
        outputs_of("pair.onnx", "--size", "n=9", "--seed", seed) for seed in (1, 1, 2**32 + 1)
    )
    np.testing.assert_array_equal(first["sum"], again["sum"])
    assert (first["sum"] != other["sum"]).all()
    assert first["difference"].all()


@pytest.mark.parametrize(
    ("dtype", "options", "values"),
    [
        ("i8", [], {0, 1}),
        ("b1", [], {0, 1}),
        ("i1", ["--range", "x=-2:2"], {-2, -1, 0, 1}),
        ("f2", ["--range", "x=1.5"], {1.5}),
    ],
)
def test_random_ranges(dtype, options, values):
    assert (
        set(outputs_of(identity_model("m.onnx", 1, dtype), "--size", "d0=500", *options)["y"].tolist())
        == values
    )


def test_outputs_to_a_folder_and_by_name():
    kaon("run", "pair.onnx", "named.npz", "-o", "new/résultats", "-o", "sum=total.pb")
    np.testing.assert_array_equal(np.load("new/résultats/difference.npy"), A - B)
    total = onnx.load_tensor("total.pb")
    assert total.name == "sum"
    np.testing.assert_array_equal(onnx.numpy_helper.to_array(total), A + B)


def test_pb_outputs_complete_a_test_case():
    data = Path("by_name").rename("test_data_set_0")
    kaon("run", "pair.onnx", data, "-o", data, "--format", "pb")
    assert "1 passed" in kaon("check", ".", "--tolerance", 0).stdout


def test_output_names_stay_in_the_folder_and_stay_text():
    names = ["../up", "/head/out", "dense/Add:0", "dense_Add:0", "énergie", "red\x1b[31m\n", "n" * 400]
    identity_model("m.onnx", outputs=names)
    before = listing()
    result = kaon("run", "m.onnx", "-o", "out/deep/", "-o", "out/all.npz")
    written = [path.name for path in Path("out/deep").iterdir() if path.is_file()]
    assert len(written) == len(names)
    assert listing() == sorted(
        [*before, "out", "out/all.npz", "out/deep", *(f"out/deep/{name}" for name in written)]
    )
    assert np.load("out/all.npz").files == [".._up", "_head_out", *names[2:5], "red_x1b[31m_x0a", names[6]]
    assert "red\\x1b[31m\\x0a" in result.stdout
    assert "\x1b" not in result.stdout


@pytest.mark.parametrize("file", ["a.npy", "named.npz"])
def test_a_write_that_fails_keeps_the_old_file(file):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    identity_model("m.onnx")
    before, old = listing(), Path(file).read_bytes()
    result = kaon("run", "m.onnx", "--size", "d0=10000", "-o", file, status=IO, preexec_fn=limit_file_size)
    assert f"cannot write '{file}': File too large" in result.stderr
    assert (listing(), Path(file).read_bytes()) == (before, old)


def test_an_output_goes_through_a_link_and_never_replaces_a_pipe():
    Path("link.npy").symlink_to("first.npy")
    kaon("run", "pair.onnx", "named.npz", "-o", "sum=link.npy", "--memory-limit", "1MiB")
    np.testing.assert_array_equal(np.load("first.npy"), A + B)
    os.mkfifo("pipe.npz")
    assert "not a regular file" in kaon("run", "pair.onnx", "-o", "pipe.npz", status=IO).stderr
    assert Path("pipe.npz").is_fifo()


def test_results_that_cannot_be_printed_are_a_failure_and_the_file_is_whole():
    command = [KAON, "run", "pair.onnx", "named.npz", "-o", "out.npz"]
    unread, pipe = os.pipe()
    os.close(unread)
    with os.fdopen(pipe, "w") as closed, Path("/dev/full").open("w") as full:
        for stream, status in ((closed, -signal.SIGPIPE), (full, IO)):
            before = listing()
            assert subprocess.run(command, stdout=stream, check=False).returncode == status
            np.testing.assert_array_equal(np.load("out.npz")["sum"], A + B)
            Path("out.npz").unlink()
            assert listing() == before


def test_a_converted_input_and_its_output_are_each_held_once():
    array = np.zeros((2000, 5000), ">f8", order="F")
    np.savez_compressed("big.npz", array)
    model = identity_model("m.onnx", 2)
    small, large = (
        float(re.search(r"peak memory ([\d.]+) MB", kaon("run", model, *inputs, "-o", "out.npz").stdout)[1])
        for inputs in ([], ["big.npz"])
    )
    assert large - small < 2.2 * array.size * 4 / 1e6


def test_help_and_version():
    assert re.fullmatch(r"kaon \d+\.\d+\.\d+\n", kaon("--version").stdout)
    for command in ("run", "check", "bench"):
        assert command in kaon("--help").stdout
        assert f"\n  kaon {command} " in kaon(command, "--help").stdout
        assert f"see kaon {command} --help" in kaon(command, status=USAGE).stderr
    assert "check" in kaon(status=USAGE).stderr
    assert "fly" in kaon("fly", status=USAGE).stderr
