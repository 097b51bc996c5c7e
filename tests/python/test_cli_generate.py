import resource

import onnx
import pytest

import models
from cli_support import INVALID_MODEL, IO, USAGE, kaon


@pytest.fixture
def model(tmp_path):
    onnx.save(models.dense(), tmp_path / "My Tagger-v2.onnx")
    return tmp_path / "My Tagger-v2.onnx"


def test_files_are_named_after_the_model(model, tmp_path):
    printed = kaon("generate", model, "-o", tmp_path / "a/b").stdout.splitlines()
    names = ["my_tagger_v2.h", "my_tagger_v2.cc", "CMakeLists.txt", "my_tagger_v2.inc"]
    assert printed == [str(tmp_path / "a/b" / name) for name in names]
    assert sorted(path.name for path in (tmp_path / "a/b").iterdir()) == sorted(names)
    assert "watch" not in (tmp_path / "a/b/my_tagger_v2.cc").read_text()


def test_options(model, tmp_path):
    kaon("generate", model, "-o", tmp_path, "--name", "Jets", "--weights", "file", "--profile")
    assert (tmp_path / "Jets.safetensors").exists()
    assert "kaon::Profile profile() const;" in (tmp_path / "Jets.h").read_text()


def test_a_failure_leaves_no_file(model, tmp_path):
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))  # room for the header, which comes first

    out = tmp_path / "out"
    assert "my_tagger_v2.cc" in kaon("generate", model, "-o", out, status=IO, preexec_fn=small_files).stderr
    kaon("generate", model, "-o", out, "--name", "two words", status=USAGE)
    model.write_bytes(b"")
    kaon("generate", model, "-o", out, status=INVALID_MODEL)
    assert not out.exists()
