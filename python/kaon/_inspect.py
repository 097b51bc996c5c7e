"""What a model holds, and what Kaon makes of it. The fields are those of kaon/inspect.h."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from kaon import _kaon
from kaon._profile import StepInfo, Work, with_nodes
from kaon._session import ModelMetadata
from kaon._source import Model, source_of


@dataclass(frozen=True)
class TensorInfo:
    """An axis is a size, a name or a formula of names, or None."""

    name: str
    type: str
    shape: list[int | str | None]


@dataclass(frozen=True)
class Step(StepInfo):
    work: Work | None


@dataclass(frozen=True)
class Costs(Work):
    input_shapes: list[list[int]]
    scratch_bytes: int
    is_complete: bool


def _step(work: dict[str, float] | None, **info: Any) -> Step:
    return Step(**info, work=Work(**work) if work else None)


class Inspection:
    """It prints as a report."""

    def __init__(self, as_json: str, as_table: str) -> None:
        data = json.loads(as_json)
        self._json, self._table = as_json, as_table
        self.metadata = ModelMetadata(custom_metadata_map=data["metadata"].pop("custom"), **data["metadata"])
        self.opsets: dict[str, int] = data["opsets"]
        self.inputs = [TensorInfo(**tensor) for tensor in data["inputs"]]
        self.outputs = [TensorInfo(**tensor) for tensor in data["outputs"]]
        self.operators: dict[str, int] = data["operators"]
        self.unsupported: list[str] = data["unsupported"]
        self.structure_depends_on_inputs: bool = data["structure_depends_on_inputs"]
        self.assumptions: list[str] = data["assumptions"]
        self.steps = [_step(**with_nodes(step)) for step in data["steps"]]
        self.weight_bytes: int = data["weight_bytes"]
        self.costs = Costs(**data["costs"]) if data["costs"] else None
        self.placement: dict[str, Any] | None = data["placement"]

    def __str__(self) -> str:
        return self._table

    def to_json(self) -> str:
        return self._json


def inspect(
    model: Model,
    sizes: Mapping[str, int] | None = None,
    shapes: Mapping[str, Sequence[int]] | None = None,
    **options: Any,
) -> Inspection:
    """Describes a model, even one that Kaon does not support.

    Args:
        model: As for `InferenceSession`.
        sizes: The sizes of named axes, at which to count the costs of a call.
        shapes: The same, as the whole shapes of inputs.
        options: The keyword options of `InferenceSession`.
    """
    settings = _kaon.Options(**options)
    return Inspection(*_kaon.inspect(source_of(model), dict(sizes or {}), dict(shapes or {}), settings))


def draw_graph(model: Model, stage: str = "rewritten", *, graphviz: bool = False, **options: Any) -> str:
    """The model at one of `graph_stages()`, as text or in Graphviz's language."""
    return _kaon.draw_graph(source_of(model), stage, graphviz, _kaon.Options(**options))
