"""The three engines, each on one thread with all its optimisations, in float32, through its Python API.

An engine's library is imported when its object is made, so that loading a model does not pay for it.
"""

import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Protocol

from bench.cases import Array, Feed

# Runs one event. It is a partial of the library's own method, so no frame of the benchmark is timed.
Call = Callable[[], Any]


class Engine(Protocol):
    title: ClassVar[str]
    version: str

    def __init__(self, avx2: bool) -> None: ...
    def load(self, model: Path) -> Callable[[Feed], Call]: ...
    def outputs(self, result: Any) -> list[Array]: ...


class Kaon:
    title: ClassVar[str] = "Kaon"

    def __init__(self, avx2: bool) -> None:
        import kaon

        self._load = partial(kaon.InferenceSession, threads=1, isa="avx2" if avx2 else None)
        self.version = kaon.__version__

    def load(self, model: Path) -> Callable[[Feed], Call]:
        return partial(partial, self._load(model).run, None)

    def outputs(self, result: Any) -> list[Array]:
        return list(result)


class OnnxRuntime:
    """It has no setting that caps its instruction set."""

    title: ClassVar[str] = "ONNX Runtime"

    def __init__(self, avx2: bool) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        onnxruntime.set_default_logger_severity(4)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
        self._load = partial(
            onnxruntime.InferenceSession, sess_options=options, providers=["CPUExecutionProvider"]
        )
        self.version = onnxruntime.__version__ + (" (not capped to AVX2)" if avx2 else "")

    def load(self, model: Path) -> Callable[[Feed], Call]:
        return partial(partial, self._load(model).run, None)

    def outputs(self, result: Any) -> list[Array]:
        return list(result)


class OpenVino:
    title: ClassVar[str] = "OpenVINO"

    def __init__(self, avx2: bool) -> None:
        if avx2:
            os.environ["ONEDNN_MAX_CPU_ISA"] = "AVX2"
        # Its model converter reports usage when imported, and is not needed here.
        sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]
        import openvino

        self._core = openvino.Core()
        self._core.get_versions("CPU")  # loads the plug-in
        self.version = openvino.__version__.partition("-")[0]

    def load(self, model: Path) -> Callable[[Feed], Call]:
        settings = {
            "INFERENCE_PRECISION_HINT": "f32",  # or it computes in bfloat16 where the CPU can
            "INFERENCE_NUM_THREADS": 1,
            "PERFORMANCE_HINT": "LATENCY",
            "ENABLE_CPU_PINNING": False,  # the process is pinned already
        }
        compiled = self._core.compile_model(model, "CPU", settings)
        request = compiled.create_infer_request()
        used = {name for port in compiled.inputs for name in port.get_names()}

        def bind(feed: Feed) -> Call:
            inputs = {name: array for name, array in feed.items() if name in used}
            return partial(request.infer, inputs, share_inputs=True, share_outputs=True)

        return bind

    def outputs(self, result: Any) -> list[Array]:
        return list(result.values())


OURS = "kaon"
ENGINES: dict[str, type[Engine]] = {OURS: Kaon, "onnxruntime": OnnxRuntime, "openvino": OpenVino}
PEERS = [name for name in ENGINES if name != OURS]
