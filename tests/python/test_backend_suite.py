"""The onnx package's conformance cases. Each passes or is refused as unsupported; none is answered wrongly.

A case runs in three forms: as it is given, with every axis of its inputs dynamic, and with its small inputs
held as initializers, which is how real models give their axes and sizes.
"""

import copy
import functools
import os
import warnings
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, numpy_helper
from onnx.backend.test.case import model as model_cases
from onnx.backend.test.case import node as node_cases

import kaon
import kaon.backend
from cli_support import kaon as command
from operator_cases import assert_agree, onnx_runtime

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # the cases overflow on purpose
    NODE_CASES = {case.name: case for case in node_cases.collect_testcases()}
    MODEL_CASES = {case.name: case for case in model_cases.collect_testcases() if case.model}
CASES = NODE_CASES | MODEL_CASES

TYPE_NAMES = "FLOAT DOUBLE FLOAT16 BFLOAT16 BOOL INT8 INT16 INT32 INT64 UINT8 UINT16 UINT32 UINT64"
TYPES = set(map(TensorProto.DataType.Value, TYPE_NAMES.split()))


def is_in_scope(case):
    """Its inputs and outputs are tensors of Kaon's types, and it does not train."""
    graph = case.model.graph
    trains = any(node.domain.endswith(".training") for node in graph.node)
    return not trains and all(
        value.type.tensor_type.elem_type in TYPES for value in [*graph.input, *graph.output]
    )


def as_value(value):
    return numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value


def as_given(model, feed):
    pass


def dynamic(model, feed):
    for value in model.graph.input:
        for axis in value.type.tensor_type.shape.dim:
            axis.Clear()


def frozen(model, feed):
    for name in list(feed)[1:]:
        if isinstance(feed[name], np.ndarray | np.generic) and feed[name].ndim <= 1:
            model.graph.initializer.append(numpy_helper.from_array(np.asarray(feed.pop(name)), name))


def any_draw(case, results, expected):
    """The cases say that they are "for informational purpose", and the onnx reference fails them too."""
    assert (results[0].dtype, results[0].shape) == (expected[0].dtype, expected[0].shape)
    assert set(results[0].flat) <= {0, 1}


def exact_transform(case, results, expected):
    """Computed in complex64, the case expects 1.9e-7 where the truth is 0, and allows an error of 1e-7."""
    signal = case.data_sets[0][0][0].astype(np.float64).view(np.complex128)
    exact = np.ascontiguousarray(np.fft.ifft(signal, axis=1)).view(np.float64)
    assert_agree(results, [exact.astype(np.float32)], case.rtol, case.atol)


def as_onnx_runtime(case, results, expected):
    """It counts what ceil_mode adds to a window as padding. ONNX Runtime and onnx 1.20 do not."""
    assert_agree(results, onnx_runtime(case.model, {"x": case.data_sets[0][0][0]}))


# These are checked in another way, and do not count as passed.
DISPUTED = {
    **{name: any_draw for name in CASES if name.startswith("test_bernoulli")},
    "test_dft_inverse": exact_transform,
    "test_dft_inverse_opset19": exact_transform,
    "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True": as_onnx_runtime,
}


def as_expected(case, results, expected):
    assert_agree(results, expected, case.rtol, case.atol)


@functools.cache
def refusal(name, form, device="cpu"):
    """Checks a case. Returns None if it passes, and otherwise the reason for which it is refused."""
    case = CASES[name]
    for inputs, outputs in case.data_sets:
        model = copy.deepcopy(case.model)
        feed = {value.name: as_value(data) for value, data in zip(model.graph.input, inputs, strict=False)}
        form(model, feed)
        try:
            results = kaon.backend.prepare(model, device).run(feed)
        except kaon.Error as error:
            if error.code != kaon.ErrorCode.UNSUPPORTED:
                raise
            return str(error)
        DISPUTED.get(name, as_expected)(case, results, [as_value(data) for data in outputs])
    return None


@pytest.mark.parametrize("name", CASES)
def test_case(name):
    reasons = [refusal(name, form) for form in (as_given, dynamic, frozen)]
    if reasons[0]:
        pytest.xfail(reasons[0])
    assert reasons == [None] * 3


@pytest.mark.parametrize(("cases", "share"), [(NODE_CASES, 0.98), (MODEL_CASES, 1)], ids=["node", "model"])
def test_share_of_the_cases_in_scope_that_pass(cases, share):
    names = [name for name, case in cases.items() if is_in_scope(case)]
    others = [name for name in names if name in DISPUTED or refusal(name, as_given)]
    print(f"{len(names) - len(others)} of {len(names)} pass; the others are {others}")
    assert len(others) <= (1 - share) * len(names)


@pytest.mark.skipif("KAON_ONNX_DATA" not in os.environ, reason="`make test` fetches the PyTorch cases")
@pytest.mark.parametrize(("kind", "count"), [("pytorch-converted", 82), ("pytorch-operator", 35)])
def test_all_pytorch_cases_pass(kind, count):
    """Current releases of onnx no longer hold them."""
    report = command("check", Path(os.environ["KAON_ONNX_DATA"], kind)).stdout
    assert f"{count} cases: {count} passed" in report
