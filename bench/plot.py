"""Draws the ratios in the files that `python -m bench --json` wrote. It needs matplotlib."""

import argparse
import json
from collections import defaultdict
from pathlib import Path

import matplotlib.pyplot as plt

MARKERS = {"small": "^", "typical": "o", "large": "s"}
TICKS = [1, 1.5, 2, 3, 5, 10, 20]


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.plot", description=__doc__)
    parser.add_argument("results", nargs="+", type=Path, metavar="JSON")
    parser.add_argument("-o", "--output", type=Path, required=True)
    arguments = parser.parse_args()
    ratios: dict[str, dict[str, float]] = defaultdict(dict)
    for file in arguments.results:
        for row in json.loads(file.read_text())["rows"]:
            model, _, size = row["case"].rpartition(".")
            if row["ratio"]:
                ratios[model][size] = row["ratio"]
    models = sorted(ratios, key=lambda model: min(ratios[model].values()))

    plt.rcParams["svg.fonttype"] = "none"
    figure, axes = plt.subplots(figsize=(8, 1 + 0.24 * len(models)), layout="constrained")
    for size, marker in MARKERS.items():
        lines = [line for line, model in enumerate(models) if size in ratios[model]]
        axes.scatter(
            [ratios[models[line]][size] for line in lines], lines, marker=marker, label=size, zorder=2
        )
    axes.axvline(1, color="black", linewidth=1)
    axes.set_xscale("log")
    axes.minorticks_off()
    axes.set_xticks(TICKS, [f"{tick}x" for tick in TICKS])
    axes.set_yticks(range(len(models)), models)
    axes.set_xlabel("speed over the faster of ONNX Runtime and OpenVINO")
    axes.grid(color="0.9")
    axes.legend(title="event size", loc="lower right")
    figure.savefig(arguments.output, metadata={"Date": None})


if __name__ == "__main__":
    main()
