"""Motifs around matrix products: dense layers, message passing and attention."""

import numpy as np

from random_graphs.graph import WIDTHS, E, M, motif, replaced
from random_graphs.movement import expanded, picks_from


def affine(g, x):
    """Mostly with a constant for each column, which a product can take in."""
    rows = x.shape[-2] if x.rank > 1 and isinstance(x.shape[-2], int) else 1
    shape = g.pick([(x.width,), (x.width,), (1, x.width), (), (rows, 1), (rows, x.width)])
    op_type = g.pick(["Add", "Sub", "Mul", "Div"])
    constant = g.constant(g.numbers.uniform(0.5, 2, shape) * g.numbers.choice([-1, 1], shape))
    return g.op(op_type, *((x, constant) if op_type == "Div" or g.chance(0.7) else (constant, x)))


@motif
def dense_layers(g, x):
    if not x.width:
        return None
    for _ in range(g.pick([1, 2, 3])):
        y = x
        for _ in range(g.pick([0, 0, 1, 2])):
            y = affine(g, y)
        y = g.dense(y, x.width if g.chance(0.4) else None)
        for _ in range(g.pick([0, 1, 2, 3])):
            step = g.pick(["affine", "Relu", "residual", "normalize"])
            if step == "residual":
                y = g.op("Add", *g.random.sample([y, x if x.shape == y.shape else g.like(y)], 2))
            elif step == "normalize":
                y = g.op("LayerNormalization", y, g.weights(y.width), epsilon=0.05, shape=y.shape)
            else:
                y = affine(g, y) if step == "affine" else g.op(step, y)
        x = y
    return x


@motif
def standardized_input(g, x):
    """Taking a large mean from the data is exact, but not after a product."""
    if not x.width:
        return None
    raw = g.input(x.shape, lambda numbers, shape, _: 1e5 + numbers.standard_normal(shape))
    centered = g.op("Sub", raw, g.constant(np.full(x.width, 1e5)), is_float=False)
    return g.op("Add", x, g.dense(g.op("Div", centered, 1.5, is_float=False), x.width))


@motif
def sibling_products(g, x):
    if not x.width:
        return None
    width = g.pick(WIDTHS)
    first, second, third = (g.dense(x, width) for _ in range(3))
    return g.op("Add", g.op("Mul", g.op("Sigmoid", first), second), g.op("Relu", third))


@motif
def gemm(g, x):
    if x.rank != 2 or not x.width:
        return None
    width, flipped = g.pick(WIDTHS), g.pick([0, 1])
    weights = g.weights(*(x.width, width)[:: 1 - 2 * flipped], scale=x.width**-0.5)
    options = {"transB": flipped, "alpha": g.pick([1.0, 0.5]), "beta": g.pick([1.0, 2.0])}
    return g.op(
        "Gemm", x, weights, g.weights(*g.pick([(width,), (1, 1)])), shape=(x.shape[0], width), **options
    )


@motif
def weights_on_the_left(g, x):
    if x.rank < 2 or not isinstance(x.shape[-2], int):
        return None
    batch = [size if isinstance(size, int) and g.chance(0.3) else 1 for size in x.shape[:-2]]
    return g.matmul(g.weights(*batch, g.pick(WIDTHS), x.shape[-2], scale=x.shape[-2] ** -0.5), x)


@motif
def product_of_values(g, x):
    if x.rank < 2:
        return None
    batch = [size if g.chance(0.7) else 1 for size in x.shape[:-2]]
    other = g.swap(x, -1, -2) if g.chance(0.4) else g.input([*batch, x.shape[-1], g.pick([1, 5, 16, M])])
    return g.op("Tanh", g.op("Mul", g.matmul(x, other), 0.1))


@motif
def product_with_a_selection(g, x):
    """A matrix of zeros and ones, as interaction networks use to gather and to sum."""
    if not x.width:
        return None
    count = g.pick([3, 20, 90])
    selection = np.eye(x.width)[:, g.numbers.integers(x.width, size=count)]
    if g.chance(0.5):
        selection = np.eye(count)[g.numbers.integers(count, size=x.width)]
    if g.chance(0.3):
        selection[0, 0] = g.pick([0, 1, 2])
    if x.rank > 1 and g.chance(0.4):
        return g.matmul(g.constant(selection.T), g.swap(x, -1, -2))
    return g.op("MatMul", x, selection, shape=replaced(x.shape, -1, count))


@motif
def channels_first_layer(g, x):
    if x.rank not in (3, 4) or not x.width:
        return None
    x = g.transpose(x, [0, x.rank - 1, *range(1, x.rank - 1)])
    for _ in range(g.pick([1, 2])):
        channels, size, axes = x.shape[1], g.pick([1, 1, 3]), x.rank - 2
        group = g.pick([1, 1, 1, channels])
        width = channels if group > 1 or g.chance(0.5) else g.pick(WIDTHS)
        weights = g.weights(width, channels // group, *[size] * axes, scale=(channels * size**axes) ** -0.5)
        options = {"group": group, "pads": [size // 2] * 2 * axes, "shape": replaced(x.shape, 1, width)}
        y = g.op("Conv", x, weights, g.weights(width), **options)
        for step in g.random.sample(["statistics", "residual", "Relu"], g.pick([1, 2, 3])):
            if step == "statistics":
                given = [*(g.weights(width) for _ in range(3)), g.constant(g.numbers.uniform(0.5, 2, width))]
                y = g.op("BatchNormalization", y, *given, shape=y.shape)
            else:
                y = (
                    g.op("Add", y, x if x.shape == y.shape else g.like(y))
                    if step == "residual"
                    else g.op(step, y)
                )
        x = y
    return x


@motif
def edge_convolution(g, x):
    if x.rank < 2 or not x.width:
        return None
    axis, count = x.rank - 2, g.pick([1, 4, 7])
    indices = g.indices([x.shape[axis], count], x.shape[axis])
    neighbours = g.op("Gather", x, indices, axis=axis, shape=replaced(x.shape, axis, *indices.shape))
    repeats = g.ints(*[1] * (axis + 1), count, 1)
    centres = g.op(g.pick(["Tile", "Expand"]), g.unsqueeze(x, axis + 1), repeats, shape=neighbours.shape)
    difference = g.op(g.pick(["Sub", "Sub", "Add"]), *g.random.sample([neighbours, centres], 2))
    parts = g.random.sample([centres, difference, neighbours, g.op("Tanh", neighbours)], g.pick([2, 2, 3]))
    edges = g.op("Concat", *parts, axis=-1, shape=replaced(neighbours.shape, -1, x.width * len(parts)))
    return g.reduce(g.pick(["Mean", "Max", "Sum"]), g.op("Relu", g.dense(edges)), axis + 1, keep=False)


@motif
def message_passing(g, x):
    if x.rank != 2 or not x.width:
        return None
    count = picks_from(x.shape[0], E)
    senders, receivers = (g.indices([count], x.shape[0]) for _ in range(2))
    parts = [g.op("Gather", x, ends, shape=(count, x.width)) for ends in (senders, receivers)]
    parts = g.random.sample([*parts, g.input((count, g.pick([1, 8])))], g.pick([1, 2, 3]))
    edges = g.op("Concat", *parts, axis=1, shape=(count, sum(part.width for part in parts)))
    messages = g.op("Tanh", g.dense(edges, x.width))
    zeros = g.op("Expand", 0, g.op("Shape", x, is_float=False), shape=x.shape)
    total = g.op(
        "ScatterElements",
        zeros,
        expanded(g, receivers, messages, 0),
        messages,
        reduction="add",
        shape=x.shape,
    )
    return g.op("Add", x, g.op("Mul", total, 0.1))


def masked(g, scores):
    """Whole rows are often masked."""
    shape = [size if g.chance(0.6) else 1 for size in scores.shape[:-1]] + [scores.shape[-1]]
    how = g.pick(["bias", "select", "add", "causal", "cap", "scale", "outer"])
    if how == "bias":
        return g.op("Add", scores, g.like(scores))
    if how == "cap":
        return g.op("Mul", g.op("Tanh", g.op("Div", scores, 2)), 2)
    if how == "scale":
        return g.op("Mul", scores, g.pick([0.5, 2] if scores.wild else [0.5, -1, 0]))
    if how == "causal":
        sizes = g.sizes(g.size_of(scores, -2), g.size_of(scores, -1))
        everywhere = g.op("Expand", g.constant(True, bool), sizes, shape=scores.shape[-2:], is_float=False)
        mask = g.op("Trilu", everywhere, upper=0, is_float=False)
    elif how == "outer":
        mask = g.op("And", g.flags([scores.shape[-2], 1]), g.flags([scores.shape[-1]]), is_float=False)
    else:
        mask = g.flags(shape)
    if how == "add":
        return g.op("Add", scores, g.op("Where", mask, 0, -np.inf, wild=True))
    return g.op("Where", mask, scores, g.pick([-np.inf, -1e9]), wild=True)


@motif
def attention(g, x):
    if x.rank < 2 or not x.width:
        return None
    heads, depth = g.pick([0, 1, 2]), g.pick([1, 3, 8, 16])
    memory = x if g.chance(0.6) else g.input(replaced(x.shape, -2, M))

    def project(source, width):
        y = g.dense(source, width * max(heads, 1))
        if not heads:
            return y
        sizes = [g.size_of(y, axis) for axis in range(y.rank - 1)]
        return g.swap(g.reshape(y, [*sizes, heads, width], replaced(y.shape, -1, heads, width)), -2, -3)

    queries, keys, values = project(x, depth), project(memory, depth), project(memory, g.pick([depth, 5]))
    if g.chance(0.3):
        queries = g.op("Mul", queries, 0.7)
    scores = g.op("Div", g.matmul(queries, g.swap(keys, -1, -2)), g.pick([depth**0.5, -2.0]))
    for _ in range(g.pick([0, 1, 1, 2])):
        scores = masked(g, scores)
    weights = g.op("Softmax", scores, axis=g.pick([-1] * 7 + [-2]))
    if g.chance(0.3):
        weights = g.op("Where", g.op("IsNaN", weights, is_float=False), g.pick([0, 0, 0.1]), weights)
    y = g.matmul(weights, values)
    if not heads:
        return y
    y = g.swap(y, -2, -3)
    sizes = [g.size_of(y, axis) for axis in range(y.rank - 2)]
    return g.reshape(y, [*sizes, heads * y.width], (*y.shape[:-2], heads * y.width))
