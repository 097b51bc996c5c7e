import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Outputs nearer to zero than this are held to an absolute error.
SMALLEST_SCALE = 0.01


def output_error(actual: NDArray[Any], expected: NDArray[Any]) -> float:
    """The rms error over the rms expected. Infinite if the shape, the type, an integer or a NaN differs."""
    if actual.shape != expected.shape or actual.dtype != expected.dtype:
        return math.inf
    if expected.dtype.kind in "biu":
        return 0.0 if np.array_equal(actual, expected) else math.inf
    actual, expected = actual.astype(np.float64), expected.astype(np.float64)
    finite = np.isfinite(actual) & np.isfinite(expected)
    if not np.array_equal(actual[~finite], expected[~finite], equal_nan=True):
        return math.inf
    return _rms(actual[finite] - expected[finite]) / max(_rms(expected[finite]), SMALLEST_SCALE)


def _rms(values: NDArray[Any]) -> float:
    return math.sqrt(np.mean(values**2)) if values.size else 0.0
