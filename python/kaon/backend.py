"""Kaon as an `onnx.backend`, the interface that the onnx package's conformance suite drives.

>>> [scores] = kaon.backend.prepare(model).run([particles])
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from onnx import helper
from onnx.backend import base

from kaon._error import Error
from kaon._gpu import list_devices
from kaon._session import InferenceSession


class PreparedModel(base.BackendRep):
    def __init__(self, session: InferenceSession) -> None:
        self.session = session
        self._input_names = [value.name for value in session.get_inputs()]
        self._result_type = base.namedtupledict("Outputs", [value.name for value in session.get_outputs()])

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """The outputs can be indexed by position and by name."""
        return self._result_type(*self.session.run(None, _as_feed(inputs, self._input_names)))


class Backend(base.Backend):
    @classmethod
    def supports_device(cls, device: str) -> bool:
        name = device.lower()
        return name.startswith("cpu") or any(name in (gpu.id, gpu.id.split(":")[0]) for gpu in list_devices())

    @classmethod
    def prepare(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> PreparedModel:
        """Takes `threads`, `isa` and `rewrite` as `InferenceSession` does, and ignores other keywords."""
        options = {name: kwargs[name] for name in ("threads", "isa", "rewrite") if name in kwargs}
        name = "cpu" if device.lower().startswith("cpu") else device.lower()
        return PreparedModel(InferenceSession(model, device=name, **options))

    @classmethod
    def run_node(
        cls,
        node: onnx.NodeProto,
        inputs: Any,
        device: str = "CPU",
        outputs_info: Any = None,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        """Runs one node at `opset_version`, by default the newest of its domain."""
        feed = _as_feed(inputs, [name for name in node.input if name])
        graph = helper.make_graph(
            [node],
            node.op_type,
            [_declare(name, np.asarray(value)) for name, value in feed.items()],
            [helper.make_empty_tensor_value_info(name) for name in node.output if name],
        )
        version = kwargs.get("opset_version") or onnx.defs.get_schema(node.op_type, node.domain).since_version
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid(node.domain, version)])
        return cls.prepare(model, device, **kwargs).run(feed)


def _as_feed(inputs: Any, names: list[str]) -> Mapping[str, Any]:
    """From a mapping, a list in the order of `names`, or a lone array."""
    if isinstance(inputs, Mapping):
        return inputs
    values = inputs if isinstance(inputs, list | tuple) else [inputs]
    if len(values) != len(names):
        raise Error(f"expected {len(names)} inputs, got {len(values)}")
    return dict(zip(names, values, strict=True))


def _declare(name: str, array: np.ndarray[Any, Any]) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)


is_compatible = Backend.is_compatible
prepare = Backend.prepare
run_model = run = Backend.run_model
run_node = Backend.run_node
supports_device = Backend.supports_device
