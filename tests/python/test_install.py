"""What users get: the wheel, the installed library, and the examples run against them."""

import importlib.metadata
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from numpy.testing import assert_allclose

import kaon

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
SYSTEM_LIBRARIES = re.compile(r"(libc|libm|libdl|libpthread|libgcc_s|libstdc\+\+|ld-linux.*)\.so")


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "particle_flow.onnx"
    run(sys.executable, EXAMPLES / "particle_flow/make_model.py", path)
    return path


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """The library, installed and then moved."""
    if "KAON_BUILD_DIR" not in os.environ:
        pytest.skip("KAON_BUILD_DIR does not name a build to install")
    folder = tmp_path_factory.mktemp("install")
    run(
        "cmake",
        "--install",
        os.environ["KAON_BUILD_DIR"],
        "--component=library",
        "--prefix",
        folder / "first",
    )
    return (folder / "first").rename(folder / "moved")


def check_first_inference(program, model):
    feed = {"elements": np.full((3, 17), 0.5, np.float32)}
    [classes] = kaon.InferenceSession(model).run(["classes"], feed)
    assert_allclose(np.array(run(program, cwd=model.parent).split(), float), classes.ravel(), rtol=1e-5)


def foreign_libraries(binary):
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", run("readelf", "--dynamic", binary))
    return [name for name in needed if not SYSTEM_LIBRARIES.match(name)]


def search_paths(binary):
    return re.findall(r"\(R(?:UN)?PATH\).*\[(.*)\]", run("readelf", "--dynamic", binary))


def test_the_demo_model_agrees_with_onnxruntime(model):
    feed = {"elements": np.random.default_rng(0).standard_normal((300, 17), np.float32)}
    ours, theirs = (engine.InferenceSession(model).run(None, feed) for engine in (kaon, onnxruntime))
    for actual, expected in zip(ours, theirs, strict=True):
        assert_allclose(actual, expected, rtol=1e-4, atol=1e-5)


def test_the_demo_prints_a_line_for_each_event(model):
    table = run(sys.executable, EXAMPLES / "particle_flow/run_events.py", model, "--sizes", "30", "0", "7")
    assert re.findall(r"^ +\d+ +(\d+) +\d+ +[\d.]+ ms +\d+ MB", table, re.MULTILINE) == ["30", "0", "7"]


def test_the_example_builds_with_find_package(prefix, model, tmp_path):
    run("cmake", "-S", EXAMPLES / "first_inference", "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    check_first_inference(tmp_path / "first_inference", model)


def test_the_example_builds_with_pkg_config(prefix, model, tmp_path):
    [package] = prefix.rglob("kaon.pc")
    flags = [*run("pkg-config", "--cflags", "--libs", package).split(), f"-Wl,-rpath,{package.parents[1]}"]
    run("c++", "-std=c++20", EXAMPLES / "first_inference/main.cc", *flags, "-o", tmp_path / "example")
    check_first_inference(tmp_path / "example", model)


def test_the_library_exports_only_its_own_symbols_and_needs_only_the_system(prefix):
    [library] = prefix.rglob("libkaon.so")
    symbols = run("nm", "--dynamic", "--defined-only", "--demangle", "--format=just-symbols", library)
    assert "kaon::Session::inputs() const" in symbols
    assert not [name for name in symbols.splitlines() if not re.match(r"([a-z ]+ for )?kaon::", name)]
    assert foreign_libraries(library) == search_paths(library) == []


def test_the_wheel_is_self_contained():
    files = {file.name: Path(file.locate()) for file in importlib.metadata.files("kaon")}
    assert {"py.typed", "_kaon.pyi"} <= files.keys()
    assert importlib.metadata.version("kaon") == kaon.__version__
    assert kaon.__version__ in run(files["kaon"], "--version")
    for binary in (files["kaon"], kaon._kaon.__file__):
        assert set(foreign_libraries(binary)) <= files.keys()
        assert set(search_paths(binary)) <= {"$ORIGIN/../lib/kaon"}
