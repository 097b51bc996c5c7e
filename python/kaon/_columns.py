"""Awkward arrays for run_many. The engine takes a column as its elements, and a matrix of shapes with a row
for each event. Nothing here loops over events."""

from collections.abc import Iterable, Mapping, Sized
from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from kaon import _kaon
from kaon._error import Error

_Axis = int | str | None
_Sizes = NDArray[np.int64]


def run_columns(
    session: _kaon.Session, events: Any, output_names: Iterable[str] | None, run_options: object
) -> list[Any]:
    declared = {name: shape for name, _, shape, _ in session._inputs()}
    values, shapes, batch_axes = {}, [], set()
    for name, column in _named_columns(events, list(declared)).items():
        axes = declared[name]
        try:
            values[name], sizes = _flatten(column, axes)
        except (ValueError, TypeError) as error:
            raise Error(f"input '{name}': {error}") from error
        if sizes.shape[1] == len(axes) - 1:  # each event is a batch of one
            sizes = np.insert(sizes, 0, 1, axis=1)
            batch_axes |= {1, axes[0] or 1}
        shapes.append(sizes)

    outputs = session._outputs()
    results = []
    for index, elements, sizes in session._run_columns(output_names, values, shapes, run_options):
        axes = outputs[index][2]
        if axes and axes[0] in batch_axes and (sizes[:, 0] == 1).all():
            axes, sizes = axes[1:], sizes[:, 1:]
        results.append(_nest(elements, sizes, axes))
    return results


def _named_columns(events: Any, names: list[str]) -> dict[str, Any]:
    """Other fields than the model's inputs are passed over."""
    if not isinstance(events, Mapping):
        events = ak.Array(events)
        if len(names) == 1 and not events.fields:
            return {names[0]: events}
        events = {field: events[field] for field in events.fields}
    if missing := [name for name in names if name not in events]:
        raise Error(f"missing input {', '.join(map(repr, missing))}; the columns are {list(events)}")
    if scalars := [name for name in names if not _has_events(events[name])]:
        raise Error(f"input '{scalars[0]}': a column needs an axis of events")
    lengths = {name: len(events[name]) for name in names}
    if len(set(lengths.values())) > 1:
        raise Error(f"the columns differ in length: {lengths}")
    return {name: events[name] for name in names}


def _has_events(column: Any) -> bool:
    return isinstance(column, Sized) and getattr(column, "ndim", 1) > 0


def _flatten(column: Any, declared: list[_Axis]) -> tuple[NDArray[Any], _Sizes]:
    if isinstance(column, np.ndarray):
        if not (column.dtype.hasobject and isinstance(next(column.flat, None), np.ndarray)):
            return column.reshape(-1), np.tile(np.array(column.shape[1:], np.int64), (len(column), 1))
        column = ak.from_iter(column)  # an array of arrays, as uproot gives without Awkward Array
    column = ak.Array(column)
    if column.fields:
        raise TypeError(f"expected numbers, got records of {column.fields}; stack the fields into an axis")
    rank = column.ndim - 1
    sizes = np.zeros((len(column), rank), np.int64)
    lists = np.ones(len(column), np.int64)  # how many of this depth each event has
    for axis in range(rank):
        lengths = ak.to_numpy(ak.num(column, axis=1), allow_missing=False)
        present = lists > 0
        # Below an empty axis an event has no list to measure.
        fixed = declared[axis - rank] if rank <= len(declared) else None
        sizes[:, axis] = fixed if isinstance(fixed, int) else 0
        sizes[present, axis] = lengths[(np.cumsum(lists) - lists)[present]]
        uneven = lengths != np.repeat(sizes[:, axis], lists)
        if uneven.any():
            event = np.searchsorted(np.cumsum(lists), uneven.argmax(), side="right")
            raise ValueError(
                f"event {event} is not rectangular: its lists along axis {axis} differ in length"
            )
        lists *= sizes[:, axis]
        column = ak.flatten(column, axis=1)
    return ak.to_numpy(column, allow_missing=False), sizes


def _nest(elements: NDArray[Any], sizes: _Sizes, declared: list[_Axis]) -> Any:
    """An axis that the model fixes is regular."""
    if elements.dtype.name == "bfloat16":  # which Awkward Array lacks
        elements = elements.astype(np.float32)
    layout = ak.to_layout(elements.tolist() if elements.dtype.hasobject else elements)
    for axis, size in reversed(list(enumerate(declared))):
        lengths = np.repeat(sizes[:, axis], sizes[:, :axis].prod(axis=1))
        if isinstance(size, int) and (lengths == size).all():
            layout = ak.contents.RegularArray(layout, size, zeros_length=len(lengths))
        else:
            layout = ak.contents.ListOffsetArray(ak.index.Index64(np.append(0, np.cumsum(lengths))), layout)
    return ak.Array(layout)
