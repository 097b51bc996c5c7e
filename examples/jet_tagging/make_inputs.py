"""Writes a small jet tagger and a ROOT file of jets, both of seeded random numbers, for tag_jets.py."""

import argparse
from pathlib import Path

import awkward as ak
import numpy as np
import onnx
import uproot

FEATURES = ["pt", "eta", "phi", "energy"]
WIDTH = 64
CLASSES = 3

# Deep sets: the same layers for each particle, a sum over the jet, and a classifier.
TAGGER = f"""
<ir_version: 8, opset_import: ["" : 17]>
tagger (float[jets, n, {len(FEATURES)}] particles) => (float[jets, {CLASSES}] scores)
<int64[1] axis = {{1}}> {{
    embedded = MatMul(particles, embedding)
    active = Relu(embedded)
    hidden = MatMul(active, mixing)
    bounded = Tanh(hidden)
    pooled = ReduceSum<keepdims = 0>(bounded, axis)
    logits = MatMul(pooled, classifier)
    scores = Softmax(logits)
}}
"""


def make_tagger(rng: np.random.Generator) -> onnx.ModelProto:
    model = onnx.parser.parse_model(TAGGER)
    shapes = {"embedding": (len(FEATURES), WIDTH), "mixing": (WIDTH, WIDTH), "classifier": (WIDTH, CLASSES)}
    for name, shape in shapes.items():
        weights = rng.normal(0, 1 / shape[0], shape).astype(np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(weights, name))
    return model


def write_jets(path: Path, count: int, rng: np.random.Generator) -> None:
    sizes = rng.integers(0, 60, count)
    branches = {name: ak.unflatten(rng.standard_normal(sizes.sum(), np.float32), sizes) for name in FEATURES}
    with uproot.recreate(path) as file:
        file.mktree("jets", dict.fromkeys(FEATURES, "var * float32")).extend(branches)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("jets", type=Path)
    parser.add_argument("--count", type=int, default=100_000, help="the number of jets")
    arguments = parser.parse_args()
    generator = np.random.default_rng(0)
    onnx.save(make_tagger(generator), arguments.model)
    write_jets(arguments.jets, arguments.count, generator)
