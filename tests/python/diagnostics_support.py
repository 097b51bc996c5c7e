"""Models for the tests of the profiler, the inspector and the tracer."""

import numpy as np
import onnx
from onnx import helper

from cli_support import save_pb
from flow_support import parse
from models import declare, model_of

# Each would end a string, a comment or an element somewhere.
HOSTILE = '</script><img src=x onerror="document.title=1"> <!-- "q" \\N &amp; */\n]; é'

LOOP = parse("""g (float[n] x, int64 count) => (float[n] y) {
    y = Loop(count, "", x) <body = b (int64 i, bool go, float[n] v) => (bool more, float[n] next)
        { more = Identity(go) [twice] doubled = Add(v, v) [root] next = Log(doubled) }> }""")


def weights(*shape):
    return np.random.default_rng(shape).uniform(-1, 1, shape).astype(np.float32)


def layers(names=("first", "bias", "relu", "second", "tanh", "square"), x="x", rows="rows"):
    """y = tanh(relu(x @ w1 + b) @ w2) ** 2 + its own column sums, so that one tensor outlives its group."""
    specs = [
        ("MatMul", [x, "w1"], "p"),
        ("Add", ["p", "b"], "q"),
        ("Relu", ["q"], "r"),
        ("MatMul", ["r", "w2"], "s"),
        ("Tanh", ["s"], "t"),
        ("Mul", ["t", "t"], "u"),
    ]
    nodes = [helper.make_node(op, i, [o], name=name) for (op, i, o), name in zip(specs, names, strict=True)]
    nodes += [
        helper.make_node("ReduceSum", ["u", "zero"], ["sums"], name="sums"),
        helper.make_node("Add", ["u", "sums"], ["y"], name="total"),
    ]
    tensors = {"w1": weights(8, 32), "b": weights(32), "w2": weights(32, 16), "zero": np.array([0])}
    return model_of(
        nodes, [declare(x, "float32", [rows, 8])], [declare("y", "float32", [rows, 16])], **tensors
    )


def hostile_layers():
    model = layers([HOSTILE + str(i) for i in range(6)], x=HOSTILE, rows=HOSTILE)
    helper.set_model_props(model, {HOSTILE: HOSTILE})
    return model


def save_case(folder, model, *inputs):
    """A test case with a data set for each array, and no outputs."""
    for index, array in enumerate(inputs):
        save_pb(folder / f"test_data_set_{index}" / "input_0.pb", array)
    onnx.save(model, folder / "model.onnx")
    return folder


def names_by_step(steps):
    return [
        (step.operation, [node.name for node in step.nodes]) for step in sorted(steps, key=lambda s: s.number)
    ]
