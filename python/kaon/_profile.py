"""Where a model's time goes. The fields are those of kaon/profile.h, and times are in seconds."""

import json
from dataclasses import dataclass
from typing import Any

from kaon import _kaon


@dataclass(frozen=True)
class ModelNode:
    op_type: str
    name: str
    output: str
    position: int


@dataclass(frozen=True)
class StepInfo:
    number: int
    group: int
    operation: str
    nodes: list[ModelNode]


@dataclass(frozen=True)
class Timing:
    calls: int
    mean: float
    error: float


@dataclass(frozen=True)
class Work:
    flops: float
    bytes: float


@dataclass(frozen=True)
class StepProfile(Work, Timing, StepInfo):
    share: float


@dataclass(frozen=True)
class OperatorProfile(Work):
    op_types: str
    steps: int
    seconds: float
    share: float


@dataclass(frozen=True)
class Span:
    """A step on one tile, or a whole call if `step` is None."""

    step: int | None
    thread: int
    start: float
    duration: float


@dataclass(frozen=True)
class Buffer:
    offset: int
    bytes: int
    first_step: int
    last_step: int


@dataclass(frozen=True)
class MemoryPlan:
    buffers: list[Buffer]
    arena_bytes: int
    tile_bytes: int


def with_nodes(step: dict[str, Any]) -> dict[str, Any]:
    return step | {"nodes": [ModelNode(**node) for node in step["nodes"]]}


class Profile:
    """What a session has measured, with the slowest steps and operators first. It prints as a table."""

    def __init__(self, native: _kaon.Profile) -> None:
        data = json.loads(native.to_json())
        memory = data["memory"]
        self._native = native
        self.device: str = data["device"]
        self.isa: str = data["isa"]
        self.call = Timing(**data["call"])
        self.step_seconds: float = data["step_seconds"]
        self.steps = [StepProfile(**with_nodes(step)) for step in data["steps"]]
        self.operators = [OperatorProfile(**total) for total in data["operators"]]
        self.memory = MemoryPlan(**memory | {"buffers": [Buffer(**buffer) for buffer in memory["buffers"]]})

    @property
    def timeline(self) -> list[Span]:
        return [Span(*span) for span in self._native.timeline()]

    def __str__(self) -> str:
        return self._native.to_table()

    def to_json(self) -> str:
        return self._native.to_json()

    def to_trace_events(self) -> str:
        """The timeline, for Perfetto."""
        return self._native.to_trace_events()

    def to_html(self, title: str = "model") -> str:
        """One self-contained page. Measuring the roofs of its roofline plot takes a moment."""
        return self._native.to_html(title)
