"""The onnx package's reference, with NumPy for the operators that are slow, or wrong at the edges."""

import math

import numpy as np
from onnx.reference import ReferenceEvaluator
from onnx.reference.op_run import OpRun

COMBINE = {"add": np.add, "max": np.maximum, "min": np.minimum}


def _along(indices, axis):
    grid = list(np.indices(indices.shape, sparse=True))
    grid[axis] = indices
    return tuple(grid)


def _shifted(x, axis):
    return x - x.max(axis, keepdims=True, initial=-np.inf)


class Conv(OpRun):
    """Only with the padding that keeps the size."""

    def _run(self, x, weights, bias, group=1, **_):
        taps = weights.shape[2:]
        rows = np.pad(np.moveaxis(x, 1, -1), [(0, 0), *((size // 2, size // 2) for size in taps), (0, 0)])
        total = bias
        for tap in np.ndindex(taps):
            shifted = rows[(slice(None), *map(slice, tap, np.add(tap, x.shape[2:])))]
            matrix = weights[(..., *tap)].T
            total = total + (shifted @ matrix if group == 1 else shifted * matrix[0])
        return (np.moveaxis(total, -1, 1),)


class Erf(OpRun):
    def _run(self, x):
        return (np.vectorize(math.erf, [x.dtype])(x),)


class Gather(OpRun):
    def _run(self, x, indices, axis=0):
        return (np.asarray(np.take(x, indices, axis)),)


class GatherElements(OpRun):
    def _run(self, x, indices, axis=0):
        return (x[_along(indices, axis)],)


class LayerNormalization(OpRun):
    def _run(self, x, scale, shift=0, epsilon=None, **_):
        deviation = x - x.mean(-1, keepdims=True)
        return (deviation / np.sqrt((deviation**2).mean(-1, keepdims=True) + epsilon) * scale + shift,)


class LogSoftmax(OpRun):
    def _run(self, x, axis=-1):
        return (_shifted(x, axis) - np.log(np.exp(_shifted(x, axis)).sum(axis, keepdims=True)),)


class MatMul(OpRun):
    def _run(self, a, b):
        # BLAS may skip a factor of zero, and so lose a NaN.
        plain = (a.astype(np.longdouble) @ b).astype(a.dtype)
        return (np.where(np.isfinite(plain), a @ b, plain),)


class ScatterElements(OpRun):
    def _run(self, x, indices, updates, axis=0, reduction=None):
        result = x.copy()
        COMBINE[reduction].at(result, _along(indices, axis), updates)
        return (result,)


class TopK(OpRun):
    def _run(self, x, count, axis=-1, largest=1, **_):
        best = np.argsort(-x if largest else x, axis, kind="stable").take(np.arange(count[0]), axis)
        return np.take_along_axis(x, best, axis), best


def evaluator(model):
    return ReferenceEvaluator(
        model, new_ops=[kind for kind in OpRun.__subclasses__() if kind.__module__ == __name__]
    )
