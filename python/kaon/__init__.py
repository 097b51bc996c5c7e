"""Kaon runs ONNX models, with the interface of onnxruntime.

>>> session = kaon.InferenceSession("tagger.onnx")
>>> [scores] = session.run(None, {"particles": particles})
"""

from kaon._error import Error
from kaon._generate import generate
from kaon._gpu import Device, Lane, Placement, list_devices
from kaon._inspect import Inspection, draw_graph, inspect
from kaon._kaon import ErrorCode, __version__, graph_stages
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
from kaon._profile import ModelNode, Profile
from kaon._session import InferenceSession, ModelMetadata, NodeArg
from kaon._torch import from_torch
from kaon._trace import Trace, compare_nodes, compare_rewrites, trace

__all__ = [
    "Device",
    "Error",
    "ErrorCode",
    "ExecutionMode",
    "ExecutionOrder",
    "GraphOptimizationLevel",
    "InferenceSession",
    "Inspection",
    "Lane",
    "ModelMetadata",
    "ModelNode",
    "NodeArg",
    "Placement",
    "Profile",
    "RunOptions",
    "SessionOptions",
    "Trace",
    "__version__",
    "compare_nodes",
    "compare_rewrites",
    "disable_telemetry_events",
    "draw_graph",
    "from_torch",
    "generate",
    "get_all_providers",
    "get_available_providers",
    "get_device",
    "graph_stages",
    "inspect",
    "list_devices",
    "set_default_logger_severity",
    "trace",
]
