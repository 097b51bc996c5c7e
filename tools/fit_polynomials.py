"""Prints the float32 minimax polynomials of src/kernels/simd, lowest power first."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Function = Callable[[float], float]


def minimax(basis: Array, target: Array) -> Array:
    """Lawson's iteration: least squares, reweighted towards the largest errors."""
    emphasis = np.ones(len(target))
    for _ in range(300):
        root = np.sqrt(emphasis)
        solution = np.linalg.lstsq(basis * root[:, None], target * root)[0]
        emphasis *= np.abs(basis @ solution - target) + 1e-30
        emphasis /= emphasis.max()
    return np.asarray(solution, dtype=np.float64)


def fit(
    name: str,
    degree: int,
    low: float,
    high: float,
    function: Function,
    weight: Function,
) -> None:
    """Rounds one coefficient at a time, so that the later ones make up for it."""
    points = low + (high - low) * (1 - np.cos(np.pi * (np.arange(400) + 0.5) / 400)) / 2
    weights = np.array([weight(x) for x in points])
    basis = np.vander(points, degree + 1, increasing=True) * weights[:, None]
    residual = np.array([function(x) for x in points]) * weights
    coefficients = []
    for power in range(degree + 1):
        coefficients.append(np.float32(minimax(basis[:, power:], residual)[0]))
        residual -= basis[:, power] * float(coefficients[-1])
    print(
        f"{name}, error {np.abs(residual).max():.1e}:",
        ", ".join(f"{c!s}F" for c in coefficients),
    )


def normal_tail(x: float) -> float:
    return math.erfc(x / math.sqrt(2)) / 2


def main() -> None:
    fit(
        "expm1",
        4,
        -0.3467,
        0.3467,
        lambda x: (math.expm1(x) - x) / x**2,
        lambda x: x**2 / abs(math.expm1(x)),
    )
    fit(
        "log1p",
        7,
        -0.293,
        0.4143,
        lambda x: (math.log1p(x) - x) / x**2,
        lambda x: x**2 / abs(math.log1p(x)),
    )
    fit(
        "erf",
        7,
        0,
        4,
        lambda x: -math.log(math.erfc(x)) / x - 1,
        lambda x: x * math.erfc(x) / math.erf(x),
    )
    fit("exp2", 4, -0.5, 0.5, lambda x: (2**x - 1) / x, lambda x: abs(x) / 2**x)
    fit("exp2 of a fraction", 4, 1e-6, 1, lambda x: (2**x - 1) / x, lambda x: x / 2**x)
    fit("atan", 7, 1e-6, 1, lambda z: (math.atan(z**0.5) / z**0.5 - 1) / z, lambda z: z)
    fit(
        "gelu",
        6,
        0,
        6,
        lambda x: (math.log2(normal_tail(x)) + 1) / x,
        lambda x: x * normal_tail(x),
    )
    fit("sin", 2, 1e-3, 0.64, lambda z: (math.sin(z**0.5) / z**0.5 - 1) / z, lambda z: z)
    fit("cos", 3, 1e-3, 0.64, lambda z: (math.cos(z**0.5) - 1) / z, lambda z: z)


if __name__ == "__main__":
    main()
