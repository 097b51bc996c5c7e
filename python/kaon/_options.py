"""onnxruntime's option types and module functions, so that its scripts run with one import changed."""

import enum
import logging
from dataclasses import dataclass, field
from typing import Any

from kaon import _kaon
from kaon._gpu import list_devices

CPU_PROVIDER = "CPUExecutionProvider"
CUDA_PROVIDER = "CUDAExecutionProvider"

logger = logging.getLogger("kaon")


class GraphOptimizationLevel(enum.IntEnum):
    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode(enum.IntEnum):
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


class ExecutionOrder(enum.IntEnum):
    DEFAULT = 0
    PRIORITY_BASED = 1
    MEMORY_EFFICIENT = 2


@dataclass(slots=True)
class SessionOptions:
    """Only `intra_op_num_threads` and profiling have an effect: the rest tune parts that Kaon lacks."""

    intra_op_num_threads: int = 0
    inter_op_num_threads: int = 0
    graph_optimization_level: GraphOptimizationLevel = GraphOptimizationLevel.ORT_ENABLE_ALL
    execution_mode: ExecutionMode = ExecutionMode.ORT_SEQUENTIAL
    execution_order: ExecutionOrder = ExecutionOrder.DEFAULT
    enable_cpu_mem_arena: bool = True
    enable_mem_pattern: bool = True
    enable_mem_reuse: bool = True
    enable_profiling: bool = False
    profile_file_prefix: str = "onnxruntime_profile_"
    optimized_model_filepath: str = ""
    use_deterministic_compute: bool = False
    use_per_session_threads: bool = True
    logid: str = ""
    log_severity_level: int = -1
    log_verbosity_level: int = 0
    _entries: dict[str, str] = field(default_factory=dict, init=False, repr=False)

    def add_session_config_entry(self, key: str, value: str) -> None:
        self._entries[key] = value

    def get_session_config_entry(self, key: str) -> str:
        return self._entries[key]


class RunOptions(_kaon.RunOptions):
    """Only `terminate` has an effect. Any thread may set it."""

    def __init__(self) -> None:
        super().__init__()
        self.logid = ""
        self.log_severity_level = -1
        self.log_verbosity_level = 0
        self.only_execute_path_to_fetches = False
        self._entries: dict[str, str] = {}

    def add_run_config_entry(self, key: str, value: str) -> None:
        self._entries[key] = value

    def get_run_config_entry(self, key: str) -> str:
        return self._entries[key]


def get_available_providers() -> list[str]:
    has_cuda = any(gpu.id.startswith("cuda") for gpu in list_devices())
    return [CUDA_PROVIDER, CPU_PROVIDER] if has_cuda else [CPU_PROVIDER]


def get_all_providers() -> list[str]:
    return [CUDA_PROVIDER, CPU_PROVIDER]


def get_device() -> str:
    return "GPU" if CUDA_PROVIDER in get_available_providers() else "CPU"


def set_default_logger_severity(severity: int) -> None:
    """Sets the level of the logger "kaon" on onnxruntime's scale, from 0 (verbose) to 4 (fatal)."""
    logger.setLevel(logging.DEBUG + 10 * severity)


def disable_telemetry_events() -> None:
    """Kaon has no telemetry, so there is nothing to turn off."""


def device_for(providers: Any, provider_options: Any) -> str:
    """That of the first available provider. Takes onnxruntime's forms: names, or pairs with their options."""
    for index, provider in enumerate([providers] if isinstance(providers, str) else providers or []):
        listed = provider_options[index] if index < len(provider_options or []) else {}
        name, options = (provider, listed) if isinstance(provider, str) else provider
        if name == CPU_PROVIDER:
            break
        if name in get_available_providers():
            return f"cuda:{options.get('device_id', 0)}"
        logger.warning("%s is not available, and is passed over", name)
    return "cpu"


def warn_of_unwritten_files(options: SessionOptions) -> None:
    if options.optimized_model_filepath:
        logger.warning("SessionOptions.optimized_model_filepath is not supported; no file is written")
