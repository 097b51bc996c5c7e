import os
import sys

import pytest

from build_support import EXAMPLES, run

os.environ["ORT_DISABLE_TELEMETRY"] = "1"


@pytest.fixture(scope="session")
def particle_flow(tmp_path_factory):
    """The examples' model."""
    path = tmp_path_factory.mktemp("model") / "particle_flow.onnx"
    run(sys.executable, EXAMPLES / "particle_flow/make_model.py", path)
    return path


@pytest.fixture
def silent_validation(capfd):
    """Vulkan's validation layer prints what it finds."""
    yield
    assert "Validation" not in "".join(capfd.readouterr())
