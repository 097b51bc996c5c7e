"""The graph under construction, and its inputs."""

import math
import random
from dataclasses import dataclass

import numpy as np
from onnx import helper, numpy_helper

import models

WIDTHS = [1, 2, 3, 6, 8, 12, 16, 17, 33, 64]
# The most that each free size may be. "n" is enough for several tiles.
LARGEST = {"b": 3, "n": 150, "m": 70, "e": 400}
MOST_ELEMENTS = 90_000
MOTIFS = []


def motif(function):
    MOTIFS.append(function)
    return function


class Size:
    """A dynamic size, as a function of the free ones. Equal sizes have one name."""

    def __init__(self, name, function):
        self.name, self.function = name, function

    def __eq__(self, other):
        return isinstance(other, Size) and self.name == other.name

    def __hash__(self):
        return hash(self.name)


B, N, M, E = (Size(name, lambda sizes, name=name: sizes[name]) for name in LARGEST)


def size_in(sizes, size):
    return size.function(sizes) if isinstance(size, Size) else size


def derived(name, function, *operands):
    """The size `function(*operands)`."""
    if all(isinstance(size, int) for size in operands):
        return function(*operands)
    names = ",".join(size.name if isinstance(size, Size) else str(size) for size in operands)
    return Size(f"{name}({names})", lambda sizes: function(*(size_in(sizes, size) for size in operands)))


def replaced(shape, axis, *sizes):
    axis %= len(shape)
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


@dataclass(frozen=True)
class Value:
    name: str
    shape: tuple
    # Whether it may be huge or infinite, so that nothing but its own motif can be trusted with it.
    wild: bool = False

    @property
    def rank(self):
        return len(self.shape)

    @property
    def width(self):
        """The last size, if it is fixed and not 0."""
        return self.shape[-1] if self.shape and isinstance(self.shape[-1], int) else None


class RandomGraph:
    """One seed gives the same graph for each `real`, the type of its floats."""

    def __init__(self, seed, real=np.float32):
        self.random, self.numbers, self.real = random.Random(seed), np.random.default_rng(seed), real
        self.nodes, self.constants, self.inputs, self.floats = [], {}, [], []
        self.fixed = self._draw_sizes() if self.chance(0.25) else {"b": 1} if self.chance(0.3) else {}
        leading = self.pick([(N,), (N,), (B, N), (B, N), (B, 3, N), (5,), (N, 4), (B, M)])
        x = self.input((*leading, self.pick(WIDTHS)))
        results = [x]
        for _ in range(self.random.randint(2, 9)):
            x = self._extend(x if self.chance(0.75) else self.pick([v for v in self.floats if not v.wild]))
            results.append(x)
        used = {name for node in self.nodes for name in node.input}
        seen = [value for value in self.floats if self.chance(0.06)]
        self.outputs = list(
            dict.fromkeys(v.name for v in [x, *seen, *(r for r in results if r.name not in used)])
        )

    def _extend(self, x):
        while True:
            counts = [(each, len(each)) for each in (self.nodes, self.inputs, self.floats)]
            result = self.pick(MOTIFS)(self, x)
            if result and result.rank <= 5 and all(map(_is_small, self.floats[counts[2][1] :])):
                return Value(result.name, result.shape)
            for each, count in counts:
                del each[count:]

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, options):
        return self.random.choice(options)

    def axis(self, x):
        return self.random.randrange(x.rank)

    def constant(self, values, dtype=None):
        array = (
            np.asarray(values, np.float32).astype(self.real) if dtype is None else np.asarray(values, dtype)
        )
        name = f"c{len(self.constants)}"
        self.constants[name] = array
        return Value(name, array.shape)

    def ints(self, *values):
        return self.constant(values, np.int64)

    def weights(self, *shape, scale=1.0):
        return self.constant(self.numbers.standard_normal(shape) * scale)

    def input(self, shape, draw=None):
        """`draw(numbers, shape, sizes)` gives the elements. Without it they are any floats."""
        value = Value(f"x{len(self.inputs)}", tuple(shape))
        self.inputs.append((value, draw))
        if draw is None:
            self.floats.append(value)
        return value

    def flags(self, shape):
        """Often all false along a whole row."""

        def draw(numbers, shape, _):
            return (numbers.random(shape) < 0.7) & (numbers.random((*shape[:-1], 1)[: len(shape)]) < 0.8)

        return self.input(shape, draw)

    def indices(self, shape, limit, negative=False):
        """With repeats. Where `limit` is 0, the caller must see to it that there are none."""

        def draw(numbers, shape, sizes):
            count = max(size_in(sizes, limit), 1)
            return numbers.integers(-count if negative else 0, count, shape)

        return self.input(shape, draw)

    def like(self, x):
        """Another value that broadcasts to the shape of `x`."""
        others = [v for v in self.floats if v.shape == x.shape and not v.wild]
        if others and self.chance(0.5):
            return self.pick(others)
        shape = [size if self.chance(0.7) else 1 for size in x.shape][self.pick([0, 0, 1, 2]) :]
        if self.chance(0.5):
            return self.input(shape)
        return self.weights(*(size if isinstance(size, int) else 1 for size in shape))

    def op(self, op_type, *inputs, shape=None, wild=False, is_float=True, **attributes):
        """A number stands for a constant. Without `shape`, the inputs broadcast."""
        inputs = [x if isinstance(x, Value) else self.constant(x) for x in inputs]
        shape = _broadcast([x.shape for x in inputs]) if shape is None else tuple(shape)
        value = Value(f"v{len(self.nodes)}", shape, wild or any(x.wild for x in inputs))
        self.nodes.append(helper.make_node(op_type, [x.name for x in inputs], [value.name], **attributes))
        if is_float:
            self.floats.append(value)
        return value

    def size_of(self, x, axis):
        return self.op(
            "Gather", self.op("Shape", x, is_float=False), self.ints(axis), is_float=False, shape=[1]
        )

    def sizes(self, *parts):
        """A list of numbers, and of results of `size_of`."""
        parts = [self.ints(part) if isinstance(part, int) else part for part in parts]
        return self.op("Concat", *parts, axis=0, is_float=False, shape=[len(parts)])

    def reshape(self, x, parts, shape):
        return self.op("Reshape", x, self.sizes(*parts), allowzero=1, shape=shape)

    def transpose(self, x, order):
        return self.op("Transpose", x, perm=list(order), shape=[x.shape[axis] for axis in order])

    def swap(self, x, first, second):
        order = list(range(x.rank))
        order[first], order[second] = order[second], order[first]
        return self.transpose(x, order)

    def unsqueeze(self, x, axis, is_float=True):
        shape = (*x.shape[:axis], 1, *x.shape[axis:])
        return self.op("Unsqueeze", x, self.ints(axis), shape=shape, is_float=is_float)

    def reduce(self, kind, x, axis, keep=True, wild=False):
        shape = replaced(x.shape, axis, *[1] * keep)
        return self.op(f"Reduce{kind}", x, self.ints(axis), keepdims=int(keep), shape=shape, wild=wild)

    def matmul(self, a, b):
        return self.op(
            "MatMul", a, b, shape=(*_broadcast([a.shape[:-2], b.shape[:-2]]), a.shape[-2], b.shape[-1])
        )

    def dense(self, x, width=None):
        width = width or self.pick(WIDTHS)
        weights = self.weights(x.width, width, scale=x.width**-0.5)
        y = self.op("MatMul", x, weights, shape=replaced(x.shape, -1, width))
        return self.op("Add", y, self.weights(width)) if self.chance(0.6) else y

    def model(self):
        def declared(size):
            return self.fixed.get(size.name, size.name) if isinstance(size, Size) else size

        feed = self.feed(0)
        graph = helper.make_graph(
            self.nodes,
            "random",
            [
                models.declare(x.name, feed[x.name].dtype, list(map(declared, x.shape)))
                for x, _ in self.inputs
            ],
            [helper.make_empty_tensor_value_info(name) for name in self.outputs],
            [numpy_helper.from_array(array, name) for name, array in self.constants.items()],
        )
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)

    def _draw_sizes(self, generator=None, empty=0.0):
        generator = generator or self.random
        return {
            name: 0
            if generator.random() < empty
            else generator.choice([1, 2, generator.randint(1, most), most])
            for name, most in LARGEST.items()
        }

    def feed(self, event, special=(np.nan,)):
        """Event 1 may have empty axes, and event 2 has some `special` elements."""
        generator = random.Random(f"{self.outputs} {len(self.nodes)} {event}")
        sizes = self._draw_sizes(generator, empty=0.4 if event == 1 else 0) | self.fixed
        numbers = np.random.default_rng(generator.getrandbits(32))
        feed = {}
        for value, draw in self.inputs:
            shape = [size_in(sizes, size) for size in value.shape]
            array = np.asarray(draw(numbers, shape, sizes) if draw else numbers.standard_normal(shape))
            if event == 2 and not draw and array.size > 8:
                array.flat[numbers.integers(array.size, size=2)] = generator.choices(special, k=2)
            feed[value.name] = (
                array.astype(np.float32).astype(self.real) if array.dtype.kind == "f" else array
            )
        return feed


def _is_small(value):
    return math.prod(size_in(LARGEST, size) for size in value.shape) <= MOST_ELEMENTS


def _broadcast(shapes):
    rank = max(map(len, shapes))
    columns = zip(*((1,) * (rank - len(shape)) + tuple(shape) for shape in shapes), strict=True)
    return tuple(next((size for size in column if size != 1), 1) for column in columns)
