import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from kaon import _kaon
from kaon._error import Error
from kaon._gpu import Placement, placement_of
from kaon._options import (
    CPU_PROVIDER,
    CUDA_PROVIDER,
    RunOptions,
    SessionOptions,
    device_for,
    logger,
    warn_of_unwritten_files,
)
from kaon._profile import Profile
from kaon._source import LoadedFile, Model, source_of

# Where ONNX's name for an element type is not NumPy's.
_ONNX_TYPE_NAMES = {"float32": "float", "float64": "double"}


_Providers = Sequence[str | tuple[str, Mapping[str, Any]]] | None
_ProviderOptions = Sequence[Mapping[str, Any]] | None


@dataclass(frozen=True)
class NodeArg:
    """An input or an output. An axis is a size, the name of a size that varies, or None."""

    name: str
    type: str
    shape: list[int | str | None]


@dataclass(frozen=True)
class ModelMetadata:
    producer_name: str
    producer_version: str
    domain: str
    description: str
    graph_name: str
    graph_description: str
    version: int
    custom_metadata_map: dict[str, str]


class InferenceSession(_kaon.Session):
    """A loaded model. Any number of threads may call `run` at once, and they share the weights.

    Args:
        path_or_bytes: An ONNX file's path, its content, or an `onnx.ModelProto`.
        sess_options: Kaon's or onnxruntime's `SessionOptions`.
        providers: As in onnxruntime. One that is not available is logged and passed over.
        provider_options: As in onnxruntime. Only CUDA's `device_id` has an effect.
        device: "cpu", "cuda", "vulkan", a GPU by number as in "cuda:1", or "auto" for a GPU if there is one.
            Without it, `providers` decides.
        threads: The most threads that one call may use. Without it, `sess_options.intra_op_num_threads`
            if that is set, else one.
        precision: "bf16" rounds the operands of matrix products, on a CPU that is then faster.
            "fp16" does so on a GPU.
        isa: Caps the instruction set: "avx512", "avx2", "neon" or "scalar". Without it, `KAON_ISA` does.
        rewrite: False runs the graph without optimisation, to narrow down a fault.
        external_data_folder: Where a model that is not given by path finds its external data.
        cpu_fallback: False refuses a model of which a GPU would leave any part to the CPU.
        profile: Times every step, for `profile()`.
        profile_spans: The most spans that a profile keeps for its timeline.
        memory_limit: The most bytes for one call's scratch memory, or for one output. Without it, 64 GiB.
        overridable_initializers: Keeps a copy of a model over 1 MiB, so that calls can feed initializers.
    """

    def __init__(
        self,
        path_or_bytes: Model,
        sess_options: SessionOptions | None = None,
        providers: _Providers = None,
        provider_options: _ProviderOptions = None,
        *,
        device: str | None = None,
        threads: int | None = None,
        precision: str = "fp32",
        isa: str | None = None,
        rewrite: bool = True,
        external_data_folder: str | os.PathLike[str] | None = None,
        cpu_fallback: bool = True,
        profile: bool = False,
        profile_spans: int = 0,
        memory_limit: int | None = None,
        overridable_initializers: bool = False,
    ) -> None:
        options = SessionOptions() if sess_options is None else sess_options
        if not hasattr(options, "intra_op_num_threads"):
            raise Error(f"sess_options must be a SessionOptions, not {type(options).__name__}")
        warn_of_unwritten_files(options)

        model = source_of(path_or_bytes)
        self._options = options
        self._settings: dict[str, Any] = {
            "device": device_for(providers, provider_options) if device is None else device,
            "threads": max(options.intra_op_num_threads, 1) if threads is None else threads,
            "precision": precision,
            "isa": isa,
            "rewrite": rewrite,
            "external_data_folder": Path(external_data_folder).absolute() if external_data_folder else "",
            "cpu_fallback": cpu_fallback,
            "profile": profile or options.enable_profiling,
            "profile_spans": profile_spans or (_kaon.PROFILING_SPANS if options.enable_profiling else 0),
            "memory_limit": memory_limit,
            "overridable_initializers": overridable_initializers,
        }
        super().__init__(model, _kaon.Options(**self._settings))
        self._source = LoadedFile.at(model) if isinstance(model, Path) else model

    @cached_property
    def _identity(self) -> str:
        """Its unpickled copies share it."""
        return os.urandom(16).hex()

    def run_many(
        self, events: Any, output_names: Iterable[str] | None = None, run_options: RunOptions | None = None
    ) -> list[Any]:
        """Runs events of any sizes in one call, on the session's threads. Each gets the bits of `run`.

        Args:
            events: Either a list of feeds, as `run` takes them; the result is then the list of what `run`
                gives for each. Or columns, whose first axis is the event: an Awkward array of records with
                a field for each input, or a dict of Awkward or NumPy arrays. The result is then an Awkward
                array for each output.
            output_names: The outputs to return. None means all.
            run_options: Setting their `terminate` ends the call.
        """
        if isinstance(events, Mapping) or hasattr(events, "layout"):
            from kaon._columns import run_columns  # needs Awkward Array

            return run_columns(self, events, output_names, run_options)
        if not isinstance(events, Iterable):
            raise Error(f"events must be a list of feeds, or columns, not {type(events).__name__}")
        return self._run_feeds(output_names, events, run_options)

    @property
    def placement(self) -> Placement:
        """The device, and what runs on it."""
        return placement_of(self)

    def profile(self) -> Profile:
        """What has been measured on all threads since the last `reset_profile`."""
        return Profile(self._profile())

    def end_profiling(self) -> str:
        """With `enable_profiling`, writes the timeline for Perfetto and returns the file's name."""
        if not self._options.enable_profiling:
            return ""
        return os.fspath(self._profile().write_trace_events(self._options.profile_file_prefix))

    def get_inputs(self) -> list[NodeArg]:
        return [_node_arg(*described) for described in self._inputs()]

    def get_outputs(self) -> list[NodeArg]:
        return [_node_arg(*described) for described in self._outputs()]

    def get_overridable_initializers(self) -> list[NodeArg]:
        """The first call to feed a set of them compiles the model for it."""
        return [_node_arg(*described) for described in self._overridable()]

    def get_modelmeta(self) -> ModelMetadata:
        return ModelMetadata(**self._metadata())

    def get_session_options(self) -> SessionOptions:
        return self._options

    def get_providers(self) -> list[str]:
        return (
            [CUDA_PROVIDER, CPU_PROVIDER] if self.placement.device.id.startswith("cuda") else [CPU_PROVIDER]
        )

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        return {provider: {} for provider in self.get_providers()}

    def set_providers(self, providers: _Providers = None, provider_options: _ProviderOptions = None) -> None:
        device = self.placement.device.id
        if device_for(providers, provider_options) != device:
            logger.warning("a session cannot change its device; the model stays on %s", device)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle carries the model file's content, so it loads on a machine that lacks the file."""
        model, settings = self._source, self._settings
        if isinstance(model, LoadedFile):
            folder = settings["external_data_folder"] or model.path.parent
            model, settings = model.read(), settings | {"external_data_folder": folder}
        return _unpickle, (self._identity, model, settings)

    def __dask_tokenize__(self) -> str:
        return self._identity


# Dask unpickles a session for each task that names it, and drops it afterwards. So a process keeps the
# sessions that it has unpickled last, and builds each once.
_KEPT_SESSIONS = 16
_unpickled: dict[str, InferenceSession] = {}
_unpickling = threading.Lock()


def _unpickle(identity: str, model: bytes, settings: dict[str, Any]) -> InferenceSession:
    with _unpickling:
        session = _unpickled.pop(identity, None) or InferenceSession(model, **settings)
        session._identity = identity
        _unpickled[identity] = session
        if len(_unpickled) > _KEPT_SESSIONS:
            del _unpickled[next(iter(_unpickled))]
        return session


def _node_arg(name: str, dtype: str, shape: list[int | str | None], key_type: str) -> NodeArg:
    tensor = f"tensor({_ONNX_TYPE_NAMES.get(dtype, dtype)})"
    return NodeArg(name, f"seq(map({key_type},{tensor}))", []) if key_type else NodeArg(name, tensor, shape)
