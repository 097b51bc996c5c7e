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
    def _run(self, x, weights, bias, **_):
        return (np.moveaxis(np.moveaxis(x, 1, -1) @ weights.reshape(weights.shape[:2]).T + bias, -1, 1),)


class Erf(OpRun):
    def _run(self, x):
        return (np.vectorize(math.erf, [x.dtype])(x),)


class Gather(OpRun):
    def _run(self, x, indices, axis=0):
        return (np.asarray(np.take(x, indices, axis)),)


class GatherElements(OpRun):
    def _run(self, x, indices, axis=0):
        return (x[_along(indices, axis)],)


class LogSoftmax(OpRun):
    def _run(self, x, axis=-1):
        return (_shifted(x, axis) - np.log(np.exp(_shifted(x, axis)).sum(axis, keepdims=True)),)


class MatMul(OpRun):
    def _run(self, a, b):
        # BLAS may skip a factor of zero, and so lose a NaN.
        return (np.asarray(a @ b + np.ones_like(a) @ (0 * b) + (0 * a) @ np.ones_like(b)),)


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
        model, new_ops=[Conv, Erf, Gather, GatherElements, LogSoftmax, MatMul, ScatterElements, TopK]
    )
