"""The GPUs of this machine, what a session has placed on one, and runs on tensors in its memory."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from kaon import _kaon
from kaon._error import Error

_CUDA = 2  # DLPack's number for the kind of device
_DEFAULT_STREAM = 1  # and for CUDA's stream 0


@dataclass(frozen=True)
class Device:
    id: str
    name: str
    is_hardware: bool
    has_matrix_units: bool
    memory_bytes: int


@dataclass(frozen=True)
class Operations:
    name: str
    count: int
    reason: str


@dataclass(frozen=True)
class Placement:
    """Counts of the core operations that remain after rewriting. On the CPU they are all zero."""

    device: Device
    on_gpu: list[Operations]
    on_cpu: list[Operations]
    nodes: int
    splits: int
    waits: int
    on_matrix_units: int
    weight_bytes: int


class Needs(NamedTuple):
    scratch_bytes: int
    output_shapes: list[tuple[int, ...]]


def list_devices() -> list[Device]:
    """The GPUs that `device` may name."""
    return [Device(*fields) for fields in _kaon._devices()]


def placement_of(session: _kaon.Session) -> Placement:
    device, on_gpu, on_cpu, *counts = _kaon._placement(session)
    return Placement(
        Device(*device), [Operations(*row) for row in on_gpu], [Operations(*row) for row in on_cpu], *counts
    )


class Lane:
    """Runs a CUDA session on a stream of the caller's, on DLPack tensors such as PyTorch's or CuPy's.

    Args:
        session: One whose device is a CUDA GPU.
        stream: A `cudaStream_t` as a number, such as `torch.cuda.current_stream().cuda_stream`.
    """

    def __init__(self, session: _kaon.Session, stream: int = 0) -> None:
        device = placement_of(session).device.id
        driver, _, index = device.partition(":")
        if driver != "cuda":
            raise Error(f"DLPack tensors need a session on a CUDA device, not on {device}")
        self._lane = _kaon.Lane(session, int(index), stream)
        self._stream = stream or _DEFAULT_STREAM
        self._lock = threading.Lock()

    def needs(self, input_feed: Mapping[str, Any]) -> Needs:
        """The scratch memory and the outputs' shapes of a run on tensors like these."""
        with self._lock:
            return Needs(*self._lane.needs(self._export_all(input_feed)))

    def enqueue(
        self, input_feed: Mapping[str, Any], outputs: Sequence[Any], scratch: Any = None
    ) -> list[tuple[int, ...]]:
        """Puts a run on the stream without waiting, and returns the shapes that it writes.

        An output may be larger than its shape. The tensors must last until the stream has passed the run.
        """
        block = None if scratch is None else self._export(scratch)
        with self._lock:
            return self._lane.enqueue(self._export_all(input_feed), list(map(self._export, outputs)), block)

    def wait(self) -> None:
        """Waits for the stream. Raises what only the GPU could find, such as an index out of range."""
        with self._lock:
            self._lane.wait()

    def _export_all(self, feed: Mapping[str, Any]) -> dict[str, object]:
        return {name: self._export(tensor) for name, tensor in feed.items()}

    def _export(self, tensor: Any) -> object:
        if not hasattr(tensor, "__dlpack_device__") or tensor.__dlpack_device__()[0] != _CUDA:
            raise Error(
                f"a lane takes DLPack tensors in a CUDA device's memory, not this {type(tensor).__name__}"
            )
        return tensor.__dlpack__(stream=self._stream)
