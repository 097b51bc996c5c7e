"""Seeded random ONNX graphs with dynamic shapes.

A graph is a chain of motifs. A motif is a function `(graph, x)` that spells one pattern as exporters do,
often slightly off on purpose, and returns its result, or None if `x` does not suit it. To aim at a new
rewrite, add one with `@motif`. Any value inside a motif may become an output or feed a later one.
"""

from random_graphs import arithmetic, layers, movement
from random_graphs.graph import RandomGraph

__all__ = ["RandomGraph", "arithmetic", "layers", "movement"]
