"""ONNX test-case folders: model.onnx beside test_data_set_K/{input,output}_I.pb."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from kaon._agreement import output_error

Array = NDArray[Any]
Feed = dict[str, Array]


@dataclass
class Event:
    feed: Feed
    expected: list[Array]


@dataclass
class Case:
    name: str
    model: Path
    events: list[Event]
    # Whether the outputs' rows may come in any order.
    any_order: bool = False


def is_case(folder: Path) -> bool:
    return (folder / "model.onnx").is_file() and any(folder.glob("test_data_set_*"))


def read_case(folder: Path) -> Case:
    model = folder / "model.onnx"
    graph = onnx.load(model, load_external_data=False).graph
    weights = {tensor.name for tensor in graph.initializer}
    names = [value.name for value in graph.input if value.name not in weights]
    events = [
        Event(dict(zip(names, _tensors(data_set, "input"), strict=True)), _tensors(data_set, "output"))
        for data_set in _numbered(folder, "test_data_set_*")
    ]
    return Case(folder.resolve().name, model, events)


def relative_error(actual: list[Array], expected: list[Array]) -> float:
    """The worst output's rms error over its rms. Infinite if a shape, a type or an integer differs."""
    if len(actual) != len(expected):
        return math.inf
    return max(map(output_error, actual, expected), default=0.0)


def with_rows_matched(actual: list[Array], expected: list[Array]) -> list[Array]:
    """Pairs each expected row with the nearest that is left, as `kaon check --any-order` does."""
    if [x.shape for x in actual] != [x.shape for x in expected] or actual[0].ndim == 0:
        return actual
    records = [i for i, x in enumerate(actual) if x.shape[:1] == actual[0].shape[:1] and x.size]
    unmatched, order = list(range(len(actual[0]))), []
    for row in range(len(unmatched)):
        distances = np.zeros(len(unmatched))
        for i in records:
            gaps = np.nan_to_num(actual[i][unmatched].astype(np.float64) - expected[i][row])
            distances += (gaps**2).reshape(len(unmatched), -1).mean(axis=1)
        order.append(unmatched.pop(int(distances.argmin())))
    return [x[order] if i in records else x for i, x in enumerate(actual)]


def _numbered(folder: Path, pattern: str) -> list[Path]:
    return sorted(folder.glob(pattern), key=lambda path: int(path.stem.rpartition("_")[2]))


def _tensors(data_set: Path, kind: str) -> list[Array]:
    # Copied into writable memory of their own, which OpenVINO needs to read an input in place.
    files = _numbered(data_set, f"{kind}_*.pb")
    return [onnx.numpy_helper.to_array(onnx.load_tensor(file)).copy() for file in files]
