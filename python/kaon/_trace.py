"""For a model that runs and gives wrong numbers. `options` are the keyword options of `InferenceSession`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kaon import _kaon
from kaon._profile import ModelNode
from kaon._source import Model, source_of

_Feed = Mapping[str, ArrayLike]


@dataclass(frozen=True)
class TracedValue:
    node: ModelNode
    name: str
    array: NDArray[Any]


@dataclass
class Trace:
    """Each node's outputs in the order of the run, with one entry for each iteration of a loop."""

    values: list[TracedValue] = field(default_factory=list)
    first_nan: TracedValue | None = None
    first_infinity: TracedValue | None = None


@dataclass(frozen=True)
class Difference:
    """`fault` is what no tolerance excuses, or empty. `error` is relative, as in `kaon check`."""

    fault: str
    error: float
    largest: float


@dataclass(frozen=True)
class Parting:
    node: ModelNode
    name: str
    iteration: int
    difference: Difference


@dataclass(frozen=True)
class ChangingRewrite:
    """`number` counts from 1. It is 0 if folding constants, fusing or tiling makes the change."""

    number: int
    pass_name: str
    nodes: list[ModelNode]
    output: str
    difference: Difference


def trace(
    model: Model, feed: _Feed, keep: Callable[[TracedValue], bool] | None = None, **options: Any
) -> Trace:
    """Runs a model once, and returns what its nodes compute: everything, or what `keep` accepts."""
    result = Trace()

    def visit(node: tuple[str, str, str, int], name: str, array: NDArray[Any]) -> None:
        value = TracedValue(ModelNode(*node), name, array)
        if array.dtype.kind == "f":
            if result.first_nan is None and np.isnan(array).any():
                result.first_nan = value
            if result.first_infinity is None and np.isinf(array).any():
                result.first_infinity = value
        if keep is None or keep(value):
            result.values.append(value)

    _kaon.trace(source_of(model), feed, _kaon.Options(**options), visit)
    return result


def compare_nodes(
    model: Model, feed: _Feed, against: Mapping[str, Any], tolerance: float | None = None, **options: Any
) -> Parting | None:
    """The first node at which a run parts from one whose options are changed by `against`."""
    settings, reference = _kaon.Options(**options), _kaon.Options(**{**options, **against})
    found = _kaon.compare_nodes(source_of(model), feed, settings, reference, tolerance)
    if not found:
        return None
    node, name, iteration, difference = found
    return Parting(ModelNode(*node), name, iteration, Difference(*difference))


def compare_rewrites(
    model: Model, feed: _Feed, tolerance: float | None = None, **options: Any
) -> ChangingRewrite | None:
    """The rewrite that takes the outputs beyond `tolerance` from those without rewrites."""
    found = _kaon.compare_rewrites(source_of(model), feed, _kaon.Options(**options), tolerance)
    if not found:
        return None
    number, pass_name, nodes, output, difference = found
    return ChangingRewrite(
        number, pass_name, [ModelNode(*node) for node in nodes], output, Difference(*difference)
    )
