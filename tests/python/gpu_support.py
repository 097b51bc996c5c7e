"""The test_gpu files run on the device that KAON_TEST_DEVICE names. `make test-gpu` sets them up."""

import os

import pytest

from build_support import BUILD

DEVICE = os.environ.get("KAON_TEST_DEVICE", "")
needs_gpu = pytest.mark.skipif(not DEVICE, reason="KAON_TEST_DEVICE is not set")
STAND_IN = BUILD / "tests/stand_in"
on_stand_in = [
    needs_gpu,
    pytest.mark.skipif(not STAND_IN.is_dir(), reason="the stand-in needs CUDA's headers"),
]
on_gpu = [needs_gpu, pytest.mark.usefixtures("silent_validation")]
