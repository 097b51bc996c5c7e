"""Exports the architectures from PyTorch as test cases, with ONNX Runtime's outputs."""

import argparse
import os
from pathlib import Path

import onnx
import torch

from bench.unseen import images, rows, sets
from bench.unseen.parts import Architecture

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

ARCHITECTURES = sets.ARCHITECTURES | images.ARCHITECTURES | rows.ARCHITECTURES
EVENTS = 4


def export(architecture: Architecture, path: Path, dynamo: bool, opset: int) -> None:
    module, example = architecture.module(), tuple(x.contiguous() for x in architecture.event(0))
    # One step of training gives batch normalisation statistics that keep the values of a deep network near 1.
    for layer in module.modules():
        if hasattr(layer, "momentum"):
            layer.momentum = 1.0
    module(*example)
    names = [f"input_{index}" for index in range(len(example))]
    axes = architecture.dynamic_axes
    dynamic = {"dynamic_shapes": axes} if dynamo else {"dynamic_axes": dict(zip(names, axes, strict=True))}
    options = {"input_names": names, "opset_version": opset, "external_data": False, "verbose": False}
    torch.onnx.export(module.eval(), example, path, dynamo=dynamo, **options, **dynamic)


def write_data_sets(architecture: Architecture, folder: Path) -> None:
    session = onnxruntime.InferenceSession(folder / "model.onnx")
    for event in range(EVENTS):
        inputs = [x.contiguous().numpy() for x in architecture.event(event)]
        outputs = session.run(None, {f"input_{index}": x for index, x in enumerate(inputs)})
        data_set = folder / f"test_data_set_{event}"
        data_set.mkdir(exist_ok=True)
        for kind, arrays in (("input", inputs), ("output", outputs)):
            for index, array in enumerate(arrays):
                onnx.save_tensor(onnx.numpy_helper.from_array(array), data_set / f"{kind}_{index}.pb")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.unseen", description=__doc__)
    parser.add_argument("out", type=Path, help="the folder for the cases")
    parser.add_argument("--only", nargs="+", choices=ARCHITECTURES, default=ARCHITECTURES, metavar="NAME")
    parser.add_argument("--exporter", choices=["dynamo", "torchscript"], default="dynamo")
    parser.add_argument("--opset", type=int, default=18)
    arguments = parser.parse_args()
    for name in arguments.only:
        torch.manual_seed(0)
        folder = arguments.out / f"{name}.{arguments.exporter}"
        folder.mkdir(parents=True, exist_ok=True)
        export(ARCHITECTURES[name], folder / "model.onnx", arguments.exporter == "dynamo", arguments.opset)
        write_data_sets(ARCHITECTURES[name], folder)
        print(folder, flush=True)


if __name__ == "__main__":
    main()
