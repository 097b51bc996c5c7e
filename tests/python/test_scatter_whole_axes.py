"""ScatterND as PyTorch writes y[:, :, i, j] = v, where whole rows can move."""

import numpy as np
import pytest
from onnx import helper

import kaon
import models
from operator_cases import below, floats, ints

COUNTING = np.arange(3)


@pytest.mark.parametrize("channels", [COUNTING, COUNTING[::-1], COUNTING[:2]])
@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1), (1, 2, 0)])
@pytest.mark.parametrize("reduction", ["none", "add", "max"])
def test_coordinates_that_count_through_an_axis(channels, order, reduction):
    """`order` says which coordinate addresses which of the data's first three axes."""
    node = helper.make_node
    nodes = [
        node("Shape", ["updates"], ["grid"], end=3),
        node("Concat", ["grid", "one"], ["shape"], axis=0),
        node("Shape", ["data"], ["sizes"]),
        node("Gather", ["sizes", "batch_axis"], ["batch"]),
        node("Range", ["zero", "batch", "step"], ["examples"]),
        node("Reshape", ["examples", "column"], ["0"]),
        node("Reshape", ["channels", "row"], ["1"]),
        node("Reshape", ["picks", "tube"], ["2"]),
        *(node("Expand", [str(k), "shape"], [f"full{k}"]) for k in range(3)),
        node("Concat", [f"full{k}" for k in order], ["indices"], axis=3),
        node("ScatterND", ["data", "indices", "updates"], ["y"], reduction=reduction),
    ]
    data = floats(*((4, 3, 5)[k] for k in order), 2)
    picks = below(5, 7) - 2
    inputs = [
        models.declare("data", "float32", [*((None, 3, None)[k] for k in order), 2]),
        models.declare("picks", "int64", [None]),
    ]
    # The updates take their batch size from the data, as a network's do.
    nodes.insert(0, node("Transpose", ["data"], ["sorted"], perm=[*np.argsort(order).tolist(), 3]))
    nodes.insert(1, node("Gather", ["sorted", "picks"], ["picked"], axis=2))
    nodes.insert(2, node("Gather", ["picked", "channels"], ["chosen"], axis=1))
    nodes.insert(3, node("Mul", ["chosen", "factors"], ["updates"]))
    factors = floats(len(channels), 1, 2)
    updates = data.transpose(*np.argsort(order), 3)[:, :, picks][:, channels] * factors
    model = models.model_of(
        nodes,
        inputs,
        [models.declare("y", "float32", None)],
        one=ints(1),
        zero=np.array(0),
        step=np.array(1),
        batch_axis=np.array(order.index(0)),
        column=ints(-1, 1, 1, 1),
        row=ints(1, -1, 1, 1),
        tube=ints(1, 1, -1, 1),
        channels=channels.copy(),
        factors=factors,
    )
    model.opset_import[0].version = 18

    expected = data.copy()
    combine = {"none": lambda _, new: new, "add": np.add, "max": np.maximum}[reduction]
    for example, channel, pick in np.ndindex(updates.shape[:3]):
        place = tuple((example, channels[channel], picks[pick])[k] for k in order)
        expected[place] = combine(expected[place], updates[example, channel, pick])
    (result,) = kaon.InferenceSession(model).run(None, {"data": data, "picks": picks})
    np.testing.assert_array_equal(result, expected)
