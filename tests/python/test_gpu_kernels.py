import numpy as np
import pytest

from gpu_cases import CASES
from gpu_support import DEVICE, on_gpu

pytestmark = on_gpu


def assert_close(got, wanted, tolerance):
    assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
    if wanted.dtype.kind in "biu":
        np.testing.assert_array_equal(got, wanted)
        return
    got, wanted = got.astype(np.float64), wanted.astype(np.float64)
    typical = np.median(np.abs(wanted[np.isfinite(wanted)])) if np.isfinite(wanted).any() else 0
    np.testing.assert_allclose(got, wanted, rtol=tolerance, atol=3 * tolerance * typical)


@pytest.mark.parametrize("name", CASES)
def test_agrees_with_the_cpu(name):
    case = CASES[name]
    session = case.load(DEVICE)
    placement = session.placement
    assert tuple(sorted(operations.name for operations in placement.on_cpu)) == case.on_cpu
    assert placement.on_matrix_units == case.on_matrix_units * placement.device.has_matrix_units
    for feed, expected in zip(case.feeds, case.expected(), strict=True):
        for got, wanted in zip(session.run(None, feed), expected, strict=True):
            assert_close(got, wanted, case.tolerance)
