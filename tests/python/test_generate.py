"""Generated code gives the runtime's bits, and needs only the kernel library."""

import json
import os
import re
import shutil
import struct
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import kaon
from build_support import run
from flow_support import fails
from generated_models import MODELS, ODD, model
from generated_support import STRICT, compile_driver, compile_program, decode, feeds, on_runtime, serve, start
from operator_cases import floats, ints

FLAGS = {"plain": ["-O0", *STRICT], "reckless": ["-O3", "-ffast-math", "-march=native", "-flto"]}
NAMES = [*MODELS, "particle_flow"]


@pytest.fixture(scope="module")
def cases(particle_flow):
    events = [[floats(n, 17)] for n in (300, 0, 7)]
    return {name: make() for name, make in MODELS.items()} | {
        "particle_flow": (onnx.load(particle_flow), events)
    }


@pytest.fixture(scope="module")
def folder(cases, tmp_path_factory):
    path = tmp_path_factory.mktemp("généré 1")
    for name, (built, calls) in cases.items():
        examples = feeds(kaon.InferenceSession(built), calls[:4])
        embeds = name not in ("windows", "host_operations")
        kaon.generate(built, path, name=name, embed_weights=embeds, examples=examples)
    return path


@pytest.fixture(scope="module")
def drivers(folder):
    return {stem: compile_driver(folder, NAMES, *flags, stem=stem) for stem, flags in FLAGS.items()}


@pytest.mark.parametrize("name", NAMES)
def test_bits_are_the_runtimes_for_any_flags_and_instruction_set(drivers, cases, name):
    built, calls = cases[name]
    expected = on_runtime(kaon.InferenceSession(built), calls * 2)
    assert serve(drivers["reckless"], name, calls * 2) == expected
    for isa in ("", "avx2", "scalar"):
        assert serve(drivers["plain"], name, calls * 2, isa) == expected


def test_errors_are_the_runtimes_and_leave_the_workspace_usable(drivers, cases):
    built, [good] = cases["odd_names"]
    session = kaon.InferenceSession(built)
    bad = [[ints(3), *good[1:]], [*good[:-1], floats(2)], [*good[:-1], floats(3, 1)]]
    *errors, result = serve(drivers["plain"], "odd_names", [*bad, good])
    for call, message in zip(bad, errors, strict=True):
        with pytest.raises(kaon.Error) as expected:
            on_runtime(session, [call])
        assert message == str(expected.value).partition(" (input shapes")[0]
    assert ODD in errors[0]
    assert [result] == on_runtime(session, [good])


def test_formulas_are_straight_line_code(folder):
    source = (folder / "tiny.cc").read_text()
    assert "  const auto t1 = t0 - x0;\n  const auto t2 = t1 / constant(3.0F);\n" in source
    assert "evaluate(formula_" in source and "op::Map" not in source
    assert "op::Map{record<float>(formula_" in (folder / "delicate.cc").read_text()


def test_a_call_that_needs_another_variant_is_refused(drivers, folder, cases):
    built, [good, *_] = cases["variants"]
    bad = [[floats(4), ints(0)], [floats(2, 4), ints(-1)], [floats(1, 3, 4), ints(1)]]
    rank, axis, squeeze, result = serve(drivers["plain"], "variants", [*bad, good])
    assert (
        "the number of axes of 'x', which is [1] in this call; the code was generated for [2] or [3]" in rank
    )
    assert "depends on input 'axes', which is [-1] in this call" in axis
    assert "depends on a value in Squeeze node for 'y', which is [1, 1, 0]" in squeeze
    assert [result] == on_runtime(kaon.InferenceSession(built), [good])
    assert (folder / "variants.cc").read_text().count("{Float32, {4, 6}, 96}") == 1


def test_without_examples_the_variants_are_likely_ones(tmp_path, caplog):
    text = """g (float[n, 3] x, int64 rate) => (float[] y) {
        fast = Equal(rate, high)
        y = If (fast) <then_branch = a () => (float[] few) { few = Squeeze(x) },
                       else_branch = b () => (float[] more) { more = Unsqueeze(x, zero) }>
    }"""
    built = model(text, high=np.int64(16000), zero=ints(0))
    kaon.generate(built, tmp_path, profile=True)
    assert "4 likely variants" in caplog.text
    calls = [[floats(n, 3), np.int64(rate)] for n in (1, 9) for rate in (8000, 16000)]
    result = start(compile_driver(tmp_path, ["model"], *STRICT), "model", calls)
    assert decode(result.stdout, len(calls)) == on_runtime(kaon.InferenceSession(built), calls)
    assert b"4 calls" in result.stderr


def test_names_stay_text(folder):
    for file in ("odd_names.h", "odd_names.cc"):
        assert re.fullmatch(r"[ -~\n]*", (folder / file).read_text())
    parameters = re.search(r"infer\((.*?)\)", (folder / "odd_names.h").read_text(), re.DOTALL)[1]
    assert re.findall(r"(\w+)(?:,|$)", parameters) == [
        *[
            "workspace",
            "a_b_script_name",
            "input_class",
            "input_workspace",
            "x_1",
            "x_1_2",
            "input",
            "input_9",
        ],
        *["input_errno", "a_b_script_name_axis_0", "a_b_script_name_2"],
    ]


def test_a_program_holds_no_parser_planner_or_clock(drivers):
    symbols = run("nm", "--demangle", drivers["plain"])
    assert "kaon::cpu::make_routine" in symbols
    assert not re.findall(
        r"kaon::(?:onnx|rewrite|Session|Ledger|graph::Builder|plan::make_plan|cpu::Executable)", symbols
    )


def test_the_typed_interface(particle_flow, tmp_path):
    kaon.generate(particle_flow, tmp_path)
    kaon.generate(model("g (float[2, 2] x) => (float[2, 2] y) { y = MatMul(x, x) }"), tmp_path, name="square")
    kaon.generate(
        MODELS["variants"]()[0], tmp_path, name="variants", examples=[{"x": floats(3, 4), "axes": [1]}]
    )
    source = shutil.copy(Path(__file__).with_name("generated_interface.inc"), tmp_path / "main.cc")
    assert run(compile_program(source, "-pthread")) == ""


def test_a_profile_counts_each_step_and_changes_no_bit(cases, tmp_path):
    built, calls = cases["control_flow"]
    kaon.generate(built, tmp_path, name="timed", profile=True)
    result = start(compile_driver(tmp_path, ["timed"], *STRICT), "timed", calls)
    assert decode(result.stdout, len(calls)) == on_runtime(kaon.InferenceSession(built), calls)
    table = result.stderr.decode()
    assert "3 calls" in table
    [row] = [line for line in table.splitlines() if "Tanh 'next'" in line]
    assert "7" in row.split()  # the iterations of all calls


def test_the_weights_are_safetensors(folder, cases):
    data = (folder / "windows.safetensors").read_bytes()
    [length] = struct.unpack_from("<Q", data)
    header = json.loads(data[8 : 8 + length])
    assert header.pop("__metadata__") == {"kaon": kaon.__version__, "model": "windows"}
    end, tensors = 0, []
    for entry in header.values():
        begin, stop = entry["data_offsets"]
        assert (begin, entry["dtype"]) == (end, "F32")
        tensors.append(np.frombuffer(data[8 + length :][begin:stop], "<f4").reshape(entry["shape"]))
        end = stop
    assert 8 + length + end == len(data)
    assert any(np.array_equal(tensor.ravel(), floats(32)) for tensor in tensors)


def flipped(data, position):
    changed = bytearray(data)
    changed[position] ^= 1
    return changed


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda data: b"", "it has 0 bytes, expected"),
        (lambda data: data[:-1], "bytes, expected"),
        (lambda data: data + b"\0", "bytes, expected"),
        (lambda data: bytes(len(data)), "its checksum differs"),
        (lambda data: flipped(data, 6), "its checksum differs"),
        (lambda data: flipped(data, 40), "its checksum differs"),
        (lambda data: flipped(data, -1), "its checksum differs"),
    ],
)
@pytest.mark.parametrize("name", ["windows", "host_operations"])
def test_other_weights_are_refused(drivers, folder, tmp_path, name, spoil, words):
    path = tmp_path / "weights"
    path.write_bytes(spoil((folder / f"{name}.safetensors").read_bytes()))
    result = start(drivers["plain"], name, weights=path)
    assert result.returncode == 1
    assert f"'{path}' is damaged, or was not generated with the code of '{name}'" in result.stderr.decode()
    assert words in result.stderr.decode()


def test_weights_that_cannot_be_read_are_named(drivers, tmp_path):
    for path, reason in [(tmp_path / "absent", "No such file or directory"), (tmp_path, "Is a directory")]:
        assert (
            start(drivers["plain"], "windows", weights=path).stderr.decode()
            == f"cannot read '{path}': {reason}"
        )


@pytest.mark.parametrize("name", ["trees", "host_operations"])
def test_generating_again_gives_the_same_files(cases, folder, tmp_path, name):
    _, source, _, weights = kaon.generate(cases[name][0], tmp_path, name=name, embed_weights=name == "trees")
    for path in (source, weights):
        assert path.read_bytes() == (folder / path.name).read_bytes()


def test_large_weights_go_to_a_file(tmp_path):
    built = model("g (float[n, 1500] x) => (float[n, 1500] y) { y = MatMul(x, w) }", w=floats(1500, 1500))
    names = [path.name for path in kaon.generate(built, tmp_path)]
    assert names == ["model.h", "model.cc", "CMakeLists.txt", "model.safetensors"]
    assert sorted(names) == sorted(path.name for path in tmp_path.iterdir())


def test_what_cannot_be_generated_leaves_nothing(cases, tmp_path):
    varying = model("g (float[2, 3] x, int64[3] axes) => (float[] y) { y = ReduceSum(x, axes) }")
    with fails("INVALID_ARGUMENT", "structure depends on its inputs, and made-up ones do not fit it"):
        kaon.generate(
            model("g (float[2] x, int64[2] order) => (float[] y) { y = Unsqueeze(x, order) }"),
            tmp_path / "out",
        )
    with fails("INVALID_ARGUMENT", "axis 5 is out of range"):
        kaon.generate(varying, tmp_path / "out", examples=[{"x": floats(2, 3), "axes": [0, 1, 5]}])
    for name in ("../up", "class", "9a", "a__b", "std"):
        with fails("INVALID_ARGUMENT", "cannot be that of a C\\+\\+ namespace"):
            kaon.generate(cases["constant"][0], tmp_path / "out", name=name)
    (tmp_path / "model.inc").mkdir()
    with fails("IO", "cannot write .*model.inc': Is a directory"):
        kaon.generate(cases["constant"][0], tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["model.inc"]


def stored_cases():
    folders = [Path(folder) for folder in os.environ.get("KAON_CASES", "").split(os.pathsep) if folder]
    absent = pytest.param(None, marks=pytest.mark.skip(reason="KAON_CASES names no ONNX test cases"))
    return [pytest.param(folder, id=folder.name) for folder in folders] or [absent]


@pytest.mark.parametrize("case", stored_cases())
def test_a_stored_case_has_the_runtimes_bits(case, tmp_path):
    def inputs(data):
        paths = [data / f"input_{i}.pb" for i in range(len(list(data.glob("input_*.pb"))))]
        return [numpy_helper.to_array(onnx.load_tensor(path)) for path in paths]

    calls = [inputs(data) for data in sorted(case.glob("test_data_set_*"))[:4]]
    session = kaon.InferenceSession(case / "model.onnx")
    kaon.generate(case / "model.onnx", tmp_path, examples=feeds(session, calls))
    expected = on_runtime(session, calls)
    assert serve(compile_driver(tmp_path, ["model"], "-O2"), "model", calls) == expected
