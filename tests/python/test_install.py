"""What users get: an installation by CMake, and one from the wheel, the sdist or a git URL."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import venv
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import kaon
from build_support import BUILD, EXAMPLES, ROOT, built, exported_symbols, foreign_libraries, run, search_paths
from models import AWKWARD_NAME

RUN_MODEL = """
import sys, kaon
assert kaon.__file__.startswith(sys.prefix)
print(*kaon.InferenceSession("particle_flow.onnx").run(None, {"elements": [[0.5] * 17] * 3})[0].flat)
"""
# What a build reads.
SOURCE_FOLDERS = ["cli", "cmake", "include", "python", "src"]


def pip_install(prefix, source):
    """Into a new environment, which sees the other packages of this one. A build from sources does every step
    but the compiler's: test_the_sources_are_complete stands in for that."""
    built("dist/*.whl")
    venv.create(prefix)
    [packages] = prefix.glob("lib/python*/site-packages")
    (packages / "outer.pth").write_text(sysconfig.get_path("purelib"))
    settings = {
        "CMAKE_CXX_COMPILER_LAUNCHER": Path(__file__).with_name("copy_object.sh"),
        "KAON_DEPS_DIR": re.search(r"KAON_DEPS_DIR:\w+=(.*)", (BUILD / "CMakeCache.txt").read_text())[1],
    }
    options = [
        "--no-deps",
        "--ignore-installed",
        "--no-cache-dir",
        "--no-build-isolation",
        "--check-build-dependencies",
    ]
    options += [f"-Ccmake.define.{name}={value}" for name, value in settings.items()]
    environment = os.environ | {"KAON_BUILD_DIR": str(BUILD)}
    run(prefix / "bin/python", "-m", "pip", "install", *options, source, cwd=prefix, env=environment)
    return prefix


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The checkout as it would be committed now."""
    folder = tmp_path_factory.mktemp("repository")
    run("git", "init", "--quiet", folder)
    git = ["git", f"--git-dir={folder}/.git", "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    run(*git, f"--work-tree={ROOT}", "add", "--all", cwd=ROOT)
    run(*git, "commit", "--quiet", "--no-gpg-sign", "--message=All", cwd=folder)
    run(*git, "checkout", "--quiet", "--", ".", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def from_cmake(tmp_path_factory):
    """Installed and then moved."""
    built("lib/libkaon.so")
    folder = tmp_path_factory.mktemp("cmake")
    for component in ("library", "cli", "ort"):
        run("cmake", "--install", BUILD, "--component", component, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def from_wheel(tmp_path_factory):
    return pip_install(tmp_path_factory.mktemp("wheel"), built("dist/*.whl"))


@pytest.fixture(scope="module")
def sdist(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(
        sys.executable, "-m", "build", "--sdist", "--no-isolation", "--outdir", folder, repository, cwd=folder
    )
    return folder / f"kaon-{kaon.__version__}.tar.gz"


@pytest.fixture
def from_sdist(sdist, tmp_path):
    return pip_install(tmp_path, sdist)


@pytest.fixture
def from_git(repository, tmp_path):
    return pip_install(tmp_path, f"git+{repository.as_uri()}")


@pytest.fixture(params=["from_cmake", "from_wheel"])
def prefix(request):
    return request.getfixturevalue(request.param)


def check_first_inference(model, *command, **options):
    [classes] = kaon.InferenceSession(model).run(["classes"], {"elements": np.full((3, 17), 0.5)})
    printed = run(*command, cwd=model.parent, **options)
    assert_allclose(np.array(printed.split(), float), classes.ravel(), rtol=1e-5)


def config(prefix, *options):
    return run(prefix / "bin/kaon", "config", *options).split()


@pytest.mark.parametrize("route", ["from_wheel", "from_sdist", "from_git"])
def test_the_package_runs_a_model_outside_the_checkout(route, request, particle_flow):
    prefix = request.getfixturevalue(route)
    check_first_inference(particle_flow, prefix / "bin/python", "-I", "-c", RUN_MODEL)
    assert "momenta" in run(prefix / "bin/kaon", "run", particle_flow)
    assert config(prefix, "--ort-dir") == [str(prefix / "lib/kaon/ort")]


def test_the_sources_are_complete(sdist):
    with tarfile.open(sdist) as archive:
        packed = {name.partition("/")[2] for name in archive.getnames()}
    files = [file for folder in SOURCE_FOLDERS for file in (ROOT / folder).rglob("*") if file.is_file()]
    assert {str(file.relative_to(ROOT)) for file in files if file.suffix != ".pyc"} <= packed


def test_the_wheel_has_type_stubs_and_its_version(from_wheel):
    [packages] = from_wheel.glob("lib/python*/site-packages")
    assert {"py.typed", "_kaon.pyi"} <= {file.name for file in (packages / "kaon").iterdir()}
    assert (packages / f"kaon-{kaon.__version__}.dist-info").is_dir()
    assert kaon.__version__ in run(from_wheel / "bin/kaon", "--version")


def test_the_conda_recipe_has_the_version():
    assert f'version: "{kaon.__version__}"' in (ROOT / "conda/recipe.yaml").read_text()


def test_the_binaries_need_only_the_system_and_each_other(prefix):
    private = {file.name for file in (prefix / "lib/kaon").iterdir()}
    assert set(foreign_libraries(prefix / "bin/kaon")) <= private
    assert set(search_paths(prefix / "bin/kaon")) <= {"$ORIGIN/../lib/kaon"}
    modules = prefix.glob("lib/python*/site-packages/kaon/*.so")
    for library in (prefix / "lib/libkaon.so", prefix / "lib/kaon/ort/libonnxruntime.so.1", *modules):
        assert foreign_libraries(library) == search_paths(library) == []


def test_the_library_is_small_and_exports_only_its_own_symbols(from_cmake, tmp_path):
    library = shutil.copy(from_cmake / "lib/libkaon.so", tmp_path)
    symbols = exported_symbols(library)
    assert {"kaon::Session::inputs() const", "kaon_version"} <= set(symbols)
    assert not [name for name in symbols if not re.match(r"([a-z ]+ for )?kaon(::|_)", name)]
    run("strip", library)
    assert Path(library).stat().st_size < 15e6


def test_a_project_builds_with_find_package(prefix, particle_flow, tmp_path):
    [folder] = config(prefix, "--prefix")
    run("cmake", "-S", EXAMPLES / "first_inference", "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={folder}")
    run("cmake", "--build", tmp_path)
    check_first_inference(particle_flow, tmp_path / "first_inference")


def test_a_program_builds_with_kaon_config(prefix, particle_flow, tmp_path):
    flags = config(prefix, "--cflags", "--libs")
    run("c++", "-std=c++20", EXAMPLES / "first_inference/main.cc", *flags, "-o", tmp_path / "example")
    check_first_inference(particle_flow, tmp_path / "example")


def test_a_c_program_builds_with_pkg_config(prefix, particle_flow, tmp_path):
    flags = run("pkg-config", "--cflags", "--libs", prefix / "lib/pkgconfig/kaon.pc").split()
    flags += ["-std=c99", "-pedantic", "-Wall", "-Werror", f"-Wl,-rpath,{prefix}/lib"]
    run("cc", EXAMPLES / "c_api/main.c", *flags, "-o", tmp_path / "example")
    check_first_inference(particle_flow, tmp_path / "example")


def test_a_program_for_onnxruntime_runs_on_the_installed_drop_in(prefix, particle_flow, capfd):
    [folder] = config(prefix, "--ort-dir")
    check_first_inference(
        particle_flow, built("examples/drop_in"), env=os.environ | {"LD_LIBRARY_PATH": folder}
    )
    assert capfd.readouterr().err.startswith("Kaon ")


def test_kaon_config_serves_a_prefix_with_any_bytes(from_cmake, particle_flow, tmp_path):
    prefix = shutil.copytree(from_cmake, tmp_path / f"l'{AWKWARD_NAME} (1)", symlinks=True)
    script = """
        eval "cc \\"\\$2\\" $("$1" config --cflags --libs) -o example"
        test -f "$("$1" config --ort-dir)/libonnxruntime.so.1"
    """
    run("sh", "-ec", script, "sh", prefix / "bin/kaon", EXAMPLES / "c_api/main.c", cwd=tmp_path)
    check_first_inference(particle_flow, tmp_path / "example")


def test_kaon_config_names_what_is_not_installed(tmp_path):
    built("cli/kaon")
    run("cmake", "--install", BUILD, "--component=cli", "--prefix", tmp_path)
    for options, message in ((["--ort-dir"], "libonnxruntime.so.1 is not installed"), ([], "give --cflags")):
        done = subprocess.run(
            [tmp_path / "bin/kaon", "config", *options], capture_output=True, text=True, check=False
        )
        assert (done.returncode != 0, done.stdout) == (True, "")
        assert message in done.stderr


USE_GENERATED = """
#include <iostream>
#include <vector>
#include "particle_flow.h"

int main() {
  particle_flow::Workspace workspace;
  const std::vector<float> elements(3 * 17, 0.5F);
  const particle_flow::Session session{WEIGHTS};
  for (float score : session.infer(workspace, elements, 3).classes) std::cout << score << ' ';
}
"""
GENERATED_PROJECTS = {
    "kaon_add_model": """
        find_package(kaon REQUIRED)
        kaon_add_model(particle_flow particle_flow.onnx WEIGHTS file EXAMPLES event.npz)
        add_compile_definitions(WEIGHTS="${particle_flow_WEIGHTS}")""",
    "add_subdirectory": """
        add_subdirectory(generated)
        add_compile_definitions(WEIGHTS=)""",
}


@pytest.mark.parametrize("way", GENERATED_PROJECTS)
def test_a_project_builds_with_generated_code(from_cmake, particle_flow, tmp_path, way):
    source = tmp_path / "a project"
    run(from_cmake / "bin/kaon", "generate", particle_flow, "-o", source / "generated")
    shutil.copy(particle_flow, source)
    np.savez(source / "event.npz", elements=np.zeros((2, 17), np.float32))
    (source / "main.cc").write_text(USE_GENERATED)
    (source / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.25)
        project(user CXX){GENERATED_PROJECTS[way]}
        add_executable(user main.cc)
        target_link_libraries(user particle_flow)""")
    run("cmake", "-S", source, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={from_cmake}")
    run("cmake", "--build", tmp_path / "build")
    check_first_inference(particle_flow, tmp_path / "build/user")
    assert foreign_libraries(tmp_path / "build/user") == []


def test_generated_code_builds_with_kaon_config(prefix, particle_flow, tmp_path):
    run(prefix / "bin/kaon", "generate", particle_flow, "-o", tmp_path)
    (tmp_path / "main.cc").write_text(USE_GENERATED)
    flags = config(prefix, "--kernels")
    run("c++", "-std=c++20", "-DWEIGHTS=", "main.cc", "particle_flow.cc", *flags, "-o", "user", cwd=tmp_path)
    check_first_inference(particle_flow, tmp_path / "user")


@pytest.mark.skipif(not shutil.which("root-config"), reason="ROOT's root-config is not on the PATH")
def test_generated_code_runs_in_rdataframe(from_cmake, particle_flow, tmp_path):
    prefixes = f"-DCMAKE_PREFIX_PATH={from_cmake};{run('root-config', '--prefix').strip()}"
    run("cmake", "-S", EXAMPLES / "rdataframe", "-B", tmp_path, prefixes, f"-DMODEL={particle_flow}")
    run("cmake", "--build", tmp_path)
    session = kaon.InferenceSession(particle_flow)
    expected = np.zeros(6, int)
    for entry in range(2000):
        elements = ((entry + np.arange(entry % 50 * 17) ** 2) % 31 / 4 - 4).reshape(-1, 17)
        expected += np.bincount(
            session.run(["classes"], {"elements": elements})[0].argmax(axis=1), minlength=6
        )
    assert list(map(int, run(tmp_path / "count_particles").split())) == list(expected)
