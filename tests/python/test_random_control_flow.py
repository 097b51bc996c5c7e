"""Seeded models of nested branches and loops, on matrices of small integers whose row count varies."""

import itertools
import random

import numpy as np
import pytest

from flow_support import check, parse


class Writer:
    """Each method adds nodes to `lines`, and returns the name of a new matrix with 3 columns."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.names = (f"v{number}" for number in itertools.count())
        self.lines = []

    def node(self, text):
        name = next(self.names)
        self.lines.append(f"{name} = {text}")
        return name

    def block(self, visible, depth, results):
        outer, self.lines, visible = self.lines, [], list(visible)
        kinds = [self.join, self.shorten, self.shift, self.select, self.reshape]
        for _ in range(self.random.randint(1, 4)):
            kind = self.random.choice(kinds + [self.branch, self.loop, self.collect] * (depth < 3))
            visible.append(kind(visible, depth + 1))
        outputs = [self.node(f"Identity({self.pick(visible)})") for _ in range(results)]
        self.lines, inner = outer, self.lines
        return " ".join(inner), outputs

    def pick(self, visible):
        return self.random.choice(visible[-2:] if self.random.random() < 0.7 else visible)

    def total(self, visible):
        return self.node(f"Mod<fmod = 1>({self.node(f'ReduceSum({self.pick(visible)}, zero)')}, seven)")

    def join(self, visible, _):
        return self.node(f"Concat<axis = 0>({self.pick(visible)}, {self.total(visible)})")

    def shorten(self, visible, _):
        return self.node(f"Slice({self.pick(visible)}, one, many)")

    def shift(self, visible, _):
        return self.node(f"Sub({self.pick(visible)}, {self.total(visible)})")

    def select(self, visible, _):
        x = self.pick(visible)
        mask = self.node(f"Less({self.node(f'Gather<axis = 1>({x}, first)')}, two)")
        return self.node(f"Compress<axis = 0>({x}, {mask})")

    def reshape(self, visible, _):
        x = self.pick(visible)
        return self.node(
            f"Reshape<allowzero = 1>({self.node(f'Transpose({x})')}, {self.node(f'Shape({x})')})"
        )

    def branch(self, visible, depth):
        if self.random.random() < 0.5:
            condition = self.node(f"Less({self.node(f'Size({self.pick(visible)})')}, many)")
        else:
            condition = self.node(f"Less({self.node(f'ReduceSum({self.total(visible)})')}, two)")
        (a, [p]), (b, [q]) = (self.block(visible, depth, 1) for _ in range(2))
        return self.node(f"""If({condition}) <then_branch = t () => (float[] {p}) {{ {a} }},
                                              else_branch = e () => (float[] {q}) {{ {b} }}>""")

    def loop(self, visible, depth):
        i, go, more, a, b, *results = itertools.islice(self.names, 7)
        body, (p, q) = self.block([*visible, a, b], depth, 2)
        initial = f"{self.pick(visible)}, {self.pick(visible)}"
        self.lines.append(f"""{", ".join(results)} = Loop(count, "", {initial})
            <body = b (int64 {i}, bool {go}, float[] {a}, float[] {b})
                   => (bool {more}, float[] {p}, float[] {q})
             {{ {more} = Identity({go}) {body} }}>""")
        return self.random.choice(results)

    def collect(self, visible, depth):
        i, go, more, items, longer = itertools.islice(self.names, 5)
        body, [item] = self.block(visible, depth, 1)
        start = self.node(f"SequenceConstruct({self.total(visible)})")
        sequence = self.node(f"""Loop(count, "", {start})
            <body = b (int64 {i}, bool {go}, seq(float[]) {items}) => (bool {more}, seq(float[]) {longer})
             {{ {more} = Identity({go}) {body} {longer} = SequenceInsert({items}, {item}) }}>""")
        return self.node(f"ConcatFromSequence<axis = 0>({sequence})")


@pytest.mark.parametrize("seed", range(40))
def test_agrees_with_onnx_runtime(seed):
    body, (y, z) = Writer(seed).block(["fixed", "x"], 0, 2)
    model = parse(f"""g (float[n, 3] x, float[2, 3] fixed, int64 count) => (float[] {y}, float[] {z})
        <int64[1] zero = {{0}}, int64[1] one = {{1}}, int64[1] many = {{10}}, int64 first = {{0}},
         float two = {{2}}, float seven = {{7}}> {{ {body} }}""")
    x = np.random.default_rng(seed).integers(-4, 5, (5, 3)).astype(np.float32)
    check(
        model,
        *({"x": x[:n], "fixed": x[3:], "count": count} for n, count in [(5, 2), (1, 3), (0, 1), (3, 0)]),
    )
