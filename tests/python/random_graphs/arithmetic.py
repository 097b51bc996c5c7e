"""Motifs that work element by element, or along one axis."""

import math

import numpy as np

from random_graphs.graph import derived, motif, replaced


@motif
def activation(g, x):
    return g.op(g.pick(["Relu", "Relu", "Tanh", "Sigmoid", "Neg", "Abs", "LeakyRelu", "Elu", "Identity"]), x)


@motif
def binary(g, x):
    operands = g.random.sample([x, g.like(x)], 2)
    return g.op(g.pick(["Add", "Add", "Sub", "Mul", "Max", "Min"]), *operands)


@motif
def long_formula(g, x):
    """May have more operands and operations than one fused formula holds."""
    y = x
    for _ in range(g.pick([3, 8, 24])):
        y = g.op("Tanh", g.op(g.pick(["Add", "Sub", "Mul"]), y, g.like(x)))
    return y


@motif
def almost_identity(g, x):
    op_type, number = g.pick(
        [("Add", 0), ("Sub", 0), ("Mul", 1), ("Div", 1), ("Mul", 0), ("Max", 0), ("Min", 0)]
    )
    constant = g.constant(np.full([1] * g.pick([0, 1, x.rank + 1]), number + g.pick([0, 0, 0.01])))
    return g.op(op_type, *((x, constant) if op_type == "Div" or g.chance(0.6) else (constant, x)))


@motif
def power(g, x):
    exponent = g.pick([1, 2, 3, 4, -1, 0.5, 0])
    return g.op("Pow", g.op("Add", g.op("Sigmoid", x), 0.5), exponent)


@motif
def select(g, x):
    condition = g.flags([size if g.chance(0.7) else 1 for size in x.shape])
    for _ in range(g.pick([0, 1, 2])):
        condition = g.op("Not", condition, is_float=False)
    if g.chance(0.3):
        return g.op("Mul", x, g.op("CastLike", condition, x, shape=condition.shape))
    return g.op("Where", condition, *g.random.sample([x, g.like(x)], 2))


@motif
def gelu(g, x):
    root = g.pick([math.sqrt(2)] * 3 + [1.5])
    scaled = g.op("Div", x, root) if g.chance(0.5) else g.op("Mul", x, 1 / root)
    factors = [x if g.chance(0.85) else g.like(x), g.op("Add", g.op("Erf", scaled), g.pick([1, 1, 1, 2]))]
    first, second, third = g.random.sample([*factors, g.pick([0.5, 0.5, 0.5, 0.6])], 3)
    return g.op("Mul", g.op("Mul", first, second), third)


@motif
def normalization(g, x):
    """Now and then of data whose mean is far larger than its spread."""
    if x.rank == 0:
        return None
    if g.chance(0.3):
        x = g.op("Add", x, 1000, wild=True)
    axis = g.pick([x.rank - 1, x.rank - 1, g.axis(x)])
    if x.width and g.chance(0.3):
        return g.op(
            "LayerNormalization", x, g.weights(x.width), g.weights(x.width), epsilon=0.05, shape=x.shape
        )
    mean = g.reduce(g.pick(["Mean"] * 5 + ["Sum"]), x, axis if g.chance(0.85) else g.axis(x))
    deviation = g.op("Sub", x, mean) if g.chance(0.8) else x
    square = g.op("Pow", deviation, 2) if g.chance(0.5) else g.op("Mul", deviation, deviation)
    spread = g.op("Sqrt", g.op("Add", g.reduce("Mean", square, axis), 0.05))
    top = deviation if g.chance(0.85) else g.like(x)
    return g.op("Div", top, spread) if g.chance(0.6) else g.op("Mul", top, g.op("Reciprocal", spread))


@motif
def softmax(g, x):
    return x.rank and g.op(g.pick(["Softmax", "LogSoftmax"]), x, axis=g.axis(x))


@motif
def reduction(g, x):
    if x.rank == 0:
        return None
    kind = g.pick(["Sum", "Mean", "Max", "Min", "L2"])
    axis = g.axis(x)
    # A long sum is large, and an empty maximum is infinite.
    y = g.reduce(kind, x, axis, keep=g.chance(0.5), wild=not isinstance(x.shape[axis], int))
    return g.op("Tanh", g.op("Mul", y, 0.1)) if y.wild else y


@motif
def spelled_log_softmax(g, x):
    if x.rank == 0:
        return None
    axis = g.axis(x)
    peak = g.reduce("Max", x if g.chance(0.7) else g.op("Add", x, 1), axis, wild=True)
    shifted = g.op("Sub", x, peak)
    return g.op("Sub", shifted, g.op("Log", g.reduce("Sum", g.op("Exp", shifted), axis)))


@motif
def weighted_stack(g, x):
    axis, count = g.random.randint(0, x.rank), g.pick([2, 3])
    parts = [
        g.unsqueeze(g.op(kind, x), axis) for kind in g.random.sample(["Identity", "Tanh", "Relu"], count)
    ]
    stack = g.op("Concat", *parts, axis=axis, shape=replaced(parts[0].shape, axis, count))
    for _ in range(g.pick([0, 1, 2])):
        stack = g.op(g.pick(["Mul", "Add"]), stack, g.like(stack))
    return g.reduce(
        g.pick(["Sum", "Sum", "Max"]), stack, g.pick([axis, axis, -1]) if x.width else axis, keep=False
    )


@motif
def running_total(g, x):
    if x.rank == 0:
        return None
    axis = g.constant(g.axis(x), np.int64)
    options = {"reverse": g.pick([0, 1]), "exclusive": g.pick([0, 1])}
    return g.op("CumSum", g.op("Mul", x, 0.1), axis, shape=x.shape, **options)


@motif
def best_of_tied_scores(g, x):
    if x.rank == 0:
        return None
    axis, count = g.axis(x), g.pick([1, 2, 5, 16])
    scores = g.input(x.shape, lambda numbers, shape, _: numbers.integers(-2, 3, shape).astype(float))
    if g.chance(0.4) and x.rank > 1:
        scores = g.op("Neg", scores, is_float=False)
    k = g.op("Min", g.size_of(x, axis), g.ints(count), is_float=False)
    shape = replaced(x.shape, axis, derived("min", min, x.shape[axis], count))
    positions = g.op("TopK", scores, k, axis=axis, largest=g.pick([0, 1]), shape=shape, is_float=False)
    g.nodes[-1].output.insert(0, f"{positions.name}_scores")
    return g.op("GatherElements", x, positions, axis=axis, shape=shape)
