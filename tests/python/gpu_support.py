"""The test_gpu files run on the device that KAON_TEST_DEVICE names. `make test-gpu` sets them up."""

import os

import pytest

DEVICE = os.environ.get("KAON_TEST_DEVICE", "")
needs_gpu = pytest.mark.skipif(not DEVICE, reason="KAON_TEST_DEVICE is not set")
on_gpu = [needs_gpu, pytest.mark.usefixtures("silent_validation")]
