"""Kaon runs ONNX models, with the interface of onnxruntime.

>>> session = kaon.InferenceSession("tagger.onnx")
>>> [scores] = session.run(None, {"particles": particles})
"""

from kaon._error import Error
from kaon._gpu import Device, Lane, Placement, list_devices
from kaon._kaon import ErrorCode, __version__
from kaon._options import (
    ExecutionMode,
    ExecutionOrder,
    GraphOptimizationLevel,
    RunOptions,
    SessionOptions,
    disable_telemetry_events,
    get_all_providers,
    get_available_providers,
    get_device,
    set_default_logger_severity,
)
from kaon._session import InferenceSession, ModelMetadata, NodeArg
from kaon._torch import from_torch

__all__ = [
    "Device",
    "Error",
    "ErrorCode",
    "ExecutionMode",
    "ExecutionOrder",
    "GraphOptimizationLevel",
    "InferenceSession",
    "Lane",
    "ModelMetadata",
    "NodeArg",
    "Placement",
    "RunOptions",
    "SessionOptions",
    "__version__",
    "disable_telemetry_events",
    "from_torch",
    "get_all_providers",
    "get_available_providers",
    "get_device",
    "list_devices",
    "set_default_logger_severity",
]
