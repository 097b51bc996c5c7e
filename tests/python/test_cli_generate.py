import re
import resource

import numpy as np
import onnx
import pytest

import models
from cli_support import INVALID_MODEL, IO, USAGE, kaon
from diagnostics_support import save_case
from flow_support import parse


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


def test_examples_choose_the_variants(tmp_path):
    squeeze = parse("g (float[a, b] x) => (float[] y) { y = Squeeze(x) }")
    case = save_case(tmp_path / "case", squeeze, np.zeros((1, 3), np.float32), np.zeros((3, 1), np.float32))
    np.savez(tmp_path / "call.npz", x=np.zeros((2, 2), np.float32))

    def answers(*arguments):
        warnings = kaon("generate", *arguments, "-o", tmp_path / "out").stderr
        assert ("without examples" in warnings) == (arguments == (case / "model.onnx",))
        return re.findall(r"\.answer = \d+ /\* (.*) \*/", (tmp_path / "out/model.cc").read_text())

    assert answers(case) == ["[1, 0]", "[0, 1]"]
    assert answers(case / "model.onnx") == ["[1, 1]", "[0, 0]"]
    assert answers(case / "model.onnx", "--size", "a=4") == ["[0, 1]"]
    assert answers(case / "model.onnx", tmp_path / "call.npz", case / "test_data_set_0") == [
        "[0, 0]",
        "[1, 0]",
    ]


def test_a_failure_leaves_no_file(model, tmp_path):
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))  # room for the header, which comes first

    out = tmp_path / "out"
    assert "my_tagger_v2.cc" in kaon("generate", model, "-o", out, status=IO, preexec_fn=small_files).stderr
    kaon("generate", model, "-o", out, "--name", "two words", status=USAGE)
    model.write_bytes(b"")
    kaon("generate", model, "-o", out, status=INVALID_MODEL)
    assert not out.exists()
