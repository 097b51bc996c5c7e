"""Motifs that move elements: views, concatenation, gathers and scatters."""

import operator

import numpy as np

from random_graphs.graph import E, M, N, derived, motif, replaced

FAR = 2**62


@motif
def transpose(g, x):
    return x.rank > 1 and g.transpose(x, g.random.sample(range(x.rank), x.rank))


@motif
def merge_axes(g, x):
    if x.rank < 2:
        return None
    axis = g.random.randrange(x.rank - 1)
    sizes = [g.size_of(x, each) for each in range(x.rank)]
    sizes[axis : axis + 2] = [g.op("Mul", *sizes[axis : axis + 2], is_float=False)]
    merged = derived("product", operator.mul, *x.shape[axis : axis + 2])
    return g.reshape(x, sizes, (*x.shape[:axis], merged, *x.shape[axis + 2 :]))


@motif
def split_axis(g, x):
    axis, factor = x.rank and g.axis(x), g.pick([1, 2, 3, 4])
    if x.rank == 0 or not isinstance(x.shape[axis], int) or x.shape[axis] % factor:
        return None
    parts = g.random.sample([factor, x.shape[axis] // factor], 2)
    sizes = [g.size_of(x, each) for each in range(x.rank)]
    return g.reshape(x, replaced(sizes, axis, *parts), replaced(x.shape, axis, *parts))


@motif
def cut(g, x):
    if x.rank == 0:
        return None
    axis = g.axis(x)
    bounds = g.pick(
        [(1, FAR, 1), (0, -1, 1), (0, FAR, 2), (1, 7, 3), (-1, -FAR, -1), (-1, 0, -2), (-3, FAR, 1)]
    )
    size = derived(f"slice{bounds}", lambda size: len(range(size)[slice(*bounds)]), x.shape[axis])
    start, end, step = map(g.ints, bounds)
    return size != 0 and g.op("Slice", x, start, end, g.ints(axis), step, shape=replaced(x.shape, axis, size))


@motif
def repeat(g, x):
    axis = g.random.randint(0, x.rank)
    if axis == x.rank or g.chance(0.6):
        x = g.unsqueeze(x, axis)
    count = g.pick([2, 3, M])
    given = count if isinstance(count, int) else g.size_of(g.input([count]), 0)
    repeats = g.sizes(*replaced([1] * x.rank, axis, given))
    if x.shape[axis] == 1:
        return g.op(g.pick(["Expand", "Tile"]), x, repeats, shape=replaced(x.shape, axis, count))
    size = derived("product", operator.mul, x.shape[axis], count)
    return g.op("Tile", x, repeats, shape=replaced(x.shape, axis, size))


@motif
def concatenate(g, x):
    if x.rank == 0:
        return None
    axis = g.pick([x.rank - 1, g.axis(x)])
    fits = [v for v in g.floats if v.rank == x.rank and replaced(v.shape, axis) == replaced(x.shape, axis)]
    fits = [v for v in fits if not v.wild] + [x, g.input(replaced(x.shape, axis, g.pick([1, 4, M])))]
    parts = [x, *(g.pick(fits) for _ in range(g.pick([1, 2])))]
    parts = [g.op("Relu", part) if g.chance(0.4) else part for part in g.random.sample(parts, len(parts))]
    size = derived("sum", lambda *sizes: sum(sizes), *(part.shape[axis] for part in parts))
    return g.op("Concat", *parts, axis=axis, shape=replaced(x.shape, axis, size))


@motif
def pad(g, x):
    if x.rank == 0:
        return None
    axis, before, after = g.axis(x), g.pick([0, 1, 3]), g.pick([0, 2])
    pads = g.ints(*replaced([0] * x.rank, axis, before), *replaced([0] * x.rank, axis, after))
    mode = g.pick(["constant", "edge", "wrap"]) if isinstance(x.shape[axis], int) else "constant"
    size = derived("sum", operator.add, x.shape[axis], before + after)
    return g.op("Pad", x, pads, g.pick([0, 1.5]), mode=mode, shape=replaced(x.shape, axis, size))


def picks_from(size, count):
    """A number of indices that is 0 if there is nothing to pick."""
    return derived("picks", lambda size, count: count if size else 0, size, count)


@motif
def gather(g, x):
    if x.rank == 0:
        return None
    axis = g.axis(x)
    size = x.shape[axis]
    if isinstance(size, int) and g.chance(0.6):
        indices = g.constant(g.numbers.integers(-size, size, g.pick([(), (2,), (2, 3), (size,)])), np.int64)
    else:
        indices = g.indices([picks_from(size, g.pick([E, N, 3])), *g.pick([[], [4]])], size, negative=True)
    return g.op("Gather", x, indices, axis=axis, shape=replaced(x.shape, axis, *indices.shape))


def expanded(g, indices, like, axis):
    """A vector of indices along `axis`, repeated to the shape of `like`."""
    sizes = g.ints(*replaced([1] * like.rank, axis, -1))
    column = g.op(
        "Reshape", indices, sizes, is_float=False, shape=replaced([1] * like.rank, axis, *indices.shape)
    )
    return g.op("Expand", column, g.op("Shape", like, is_float=False), shape=like.shape, is_float=False)


@motif
def gather_and_add(g, x):
    rows = gather(g, x)
    return rows and g.op(g.pick(["Relu", "Identity"]), g.op("Add", *g.random.sample([rows, g.like(rows)], 2)))


@motif
def scatter(g, x):
    """Indices repeat. The data is changed in place, which no other reader of it may see."""
    if x.rank == 0:
        return None
    axis, reduction = g.pick([0, g.axis(x)]), g.pick(["add", "add", "max", "min"])
    if g.chance(0.5):
        updates = g.pick([x, g.op("Tanh", x)])
    else:
        updates = g.input(replaced(x.shape, axis, picks_from(x.shape[axis], g.pick([M, 2]))))
    data = g.pick([x, g.op("Relu", x), g.op("Expand", 0, g.op("Shape", x, is_float=False), shape=x.shape)])
    if axis == 0 and g.chance(0.4):
        indices = g.indices([updates.shape[0], 1], x.shape[0])
        return g.op("ScatterND", data, indices, updates, reduction=reduction, shape=x.shape)
    if g.chance(0.6):
        indices = expanded(g, g.indices([updates.shape[axis]], x.shape[axis]), updates, axis)
    else:
        indices = g.indices(updates.shape, x.shape[axis], negative=True)
    return g.op("ScatterElements", data, indices, updates, axis=axis, reduction=reduction, shape=x.shape)


@motif
def select_rows(g, x):
    """The number of rows depends on data, and so starts a new stage of the plan."""
    if x.rank == 0:
        return None
    axis, step = g.axis(x), g.pick([2, 3])
    mask = g.input([x.shape[axis]], lambda numbers, shape, _: numbers.permutation(shape[0]) % step == 1)
    size = derived(f"every{step}", lambda size, _: len(range(1, size, step)), x.shape[axis], N)
    shape = replaced(x.shape, axis, size)
    if g.chance(0.5):
        return g.op("Compress", x, mask, axis=axis, shape=shape)
    positions = g.op("Squeeze", g.op("NonZero", mask, is_float=False), g.ints(0), is_float=False)
    return g.op("Gather", x, positions, axis=axis, shape=shape)
