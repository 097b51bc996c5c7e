"""Programs that were linked against ONNX Runtime, run with only LD_LIBRARY_PATH changed."""

import os
import re
import subprocess
from functools import partial

import pytest

import drop_in_models
from build_support import built, exported_symbols, foreign_libraries, run
from cli_support import KAON, kaon

NO_DEVICE = 8  # the command's exit status

# Asks for an early version of the API, and prints the message of a status that it makes.
OLD_PROGRAM = """
#include <stdio.h>
struct Api { void* (*create)(int, const char*); void* code; const char* (*message)(void*); };
struct Base { struct Api* (*api)(unsigned); };
struct Base* OrtGetApiBase(void);
int main(void) {
  struct Api* api = OrtGetApiBase()->api(14);
  puts(api->message(api->create(1, "answered")));
}
"""


@pytest.fixture(scope="module")
def drop_in():
    built("lib/kaon/ort/libonnxruntime.so.1")
    return kaon("config", "--ort-dir").stdout.strip()


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    drop_in_models.write_all(folder)
    return folder


def run_with(library_folder, *command, cwd=None, **variables):
    folders = filter(None, [library_folder, os.environ.get("LD_LIBRARY_PATH")])
    environment = os.environ | {"LD_LIBRARY_PATH": ":".join(folders), **variables}
    done = subprocess.run(command, env=environment, cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def words(transcript, number):
    def word(text):
        try:
            return number(float(text))
        except ValueError:
            return text

    return [[word(text) for text in line.split()] for line in transcript.splitlines()]


def assert_same_transcript(ours, theirs):
    assert len(theirs.stdout.splitlines()) > 10
    assert words(ours.stdout, float) == words(theirs.stdout, partial(pytest.approx, rel=1e-4, abs=1e-6))


@pytest.mark.parametrize("scenario", ["cms", "alice", "atlas", "classifiers", "values", "files", "errors"])
def test_one_client_sees_the_same_on_both_libraries(scenario, drop_in, models):
    client = built("tests/ort_client")
    theirs, ours = (run_with(folder, client, scenario, cwd=models) for folder in ("", drop_in))
    assert ours.stderr.startswith("Kaon ")
    assert theirs.stderr.startswith("ORT Build Info")
    assert_same_transcript(ours, theirs)


def test_session_keys_reach_kaons_options(drop_in, models):
    done = run_with(drop_in, built("tests/ort_client"), "kaon_keys", cwd=models)
    assert re.search("mistyped key: unknown option 'memory'\nover the limit: .*limit", done.stderr)
    assert "under the limit succeeds" in done.stdout


@pytest.mark.parametrize("device", ["vulkan", "cuda"])
def test_gpu_memory_behaves_as_the_hosts_does_on_onnxruntime(device, drop_in, models):
    probe = subprocess.run(
        [KAON, "run", models / "step.onnx", "--device", device], capture_output=True, text=True, check=False
    )
    if probe.returncode == NO_DEVICE:
        pytest.skip(probe.stderr)
    client = built("tests/ort_client")
    ours = run_with(drop_in, client, "gpu", cwd=models, CLIENT_DEVICE=device)
    assert_same_transcript(ours, run_with("", client, "gpu", cwd=models))


@pytest.mark.parametrize(
    ("release", "soname"),
    [
        ("1.14.1", "libonnxruntime.so.1.14.1"),
        ("1.18.0", "libonnxruntime.so.1.18.0"),
        ("1.20.1", "libonnxruntime.so.1"),
    ],
)
def test_a_program_linked_against_an_earlier_release_runs(release, soname, drop_in, tmp_path):
    (tmp_path / "program.c").write_text(OLD_PROGRAM)
    (tmp_path / "old.c").write_text("void OrtGetApiBase(void) {}")
    (tmp_path / "old.map").write_text(f"VERS_{release} {{ global: OrtGetApiBase; }};")
    run(
        "cc",
        "-shared",
        "old.c",
        f"-Wl,-soname,{soname},--version-script=old.map",
        "-o",
        "old.so",
        cwd=tmp_path,
    )
    run("cc", "program.c", "old.so", "-o", "program", cwd=tmp_path)
    done = run_with(drop_in, tmp_path / "program")
    assert (done.stdout, done.stderr) == ("answered\n", "")


def test_a_program_can_be_linked_against_it(drop_in, tmp_path):
    (tmp_path / "program.c").write_text(OLD_PROGRAM)
    run("cc", "program.c", f"-L{drop_in}", "-lonnxruntime", "-o", "program", cwd=tmp_path)
    assert run_with(drop_in, tmp_path / "program").stdout == "answered\n"


def test_it_exports_only_the_api_and_needs_only_the_system(drop_in):
    library = f"{drop_in}/libonnxruntime.so.1"
    provider = "OrtSessionOptionsAppendExecutionProvider_"
    assert exported_symbols(library) == ["OrtGetApiBase", f"{provider}CPU", f"{provider}CUDA"]
    assert foreign_libraries(library) == []
