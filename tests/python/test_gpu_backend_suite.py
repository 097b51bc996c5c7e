"""The onnx package's conformance cases, as they are given. What the CPU passes, a GPU passes."""

import pytest

from gpu_support import DEVICE, on_gpu
from test_backend_suite import CASES, as_given, refusal

pytestmark = on_gpu


@pytest.mark.parametrize("name", CASES)
def test_case(name):
    assert refusal(name, as_given, DEVICE) == refusal(name, as_given)
