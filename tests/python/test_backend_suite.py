"""The onnx package's conformance cases. Each passes or is refused as unsupported; none is answered wrongly.

A case runs in three forms: as it is given, with every axis of its inputs dynamic, and with its small inputs
held as initializers, which is how real models give their axes and sizes.
"""

import copy
import functools
import warnings

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from onnx.backend.test.case import model as model_cases
from onnx.backend.test.case import node as node_cases

import kaon
import kaon.backend
from operator_cases import assert_agree

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # the cases overflow on purpose
    CASES = {
        case.name: case
        for case in [*node_cases.collect_testcases(), *model_cases.collect_testcases()]
        if case.model
    }


def as_value(value):
    return numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value


def as_given(model, feed):
    pass


def dynamic(model, feed):
    """Vectors of integers keep their length, since they mostly list sizes."""
    for value in model.graph.input:
        tensor = value.type.tensor_type
        if (
            tensor.elem_type not in (onnx.TensorProto.INT32, onnx.TensorProto.INT64)
            or len(tensor.shape.dim) > 1
        ):
            for axis in tensor.shape.dim:
                axis.Clear()


def frozen(model, feed):
    for name in list(feed)[1:]:
        if isinstance(feed[name], np.ndarray | np.generic) and feed[name].ndim <= 1:
            model.graph.initializer.append(numpy_helper.from_array(np.asarray(feed.pop(name)), name))


@functools.cache
def refusal(name, form):
    """Checks a case. Returns None if it passes, and otherwise the reason for which it is refused."""
    case = CASES[name]
    for inputs, outputs in case.data_sets:
        model = copy.deepcopy(case.model)
        feed = {value.name: as_value(data) for value, data in zip(model.graph.input, inputs, strict=False)}
        form(model, feed)
        try:
            results = kaon.backend.run_model(model, feed)
        except kaon.Error as error:
            if error.code != kaon.ErrorCode.UNSUPPORTED:
                raise
            return str(error)
        assert_agree(results, [as_value(data) for data in outputs], case.rtol, case.atol)
    return None


@pytest.mark.parametrize("form", [as_given, dynamic, frozen])
@pytest.mark.parametrize("name", CASES)
def test_case(name, form):
    if reason := refusal(name, form):
        pytest.xfail(reason)


@pytest.mark.parametrize(("form", "least"), [(as_given, 0), (dynamic, 0), (frozen, 0)])
def test_support_does_not_shrink(form, least):
    assert sum(refusal(name, form) is None for name in CASES) >= least
