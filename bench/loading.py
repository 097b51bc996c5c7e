"""Times loading a model again and again in one process, as a job does that makes a session per time frame."""

import argparse
import statistics
from functools import partial
from pathlib import Path

from bench.engines import Kaon, OnnxRuntime
from bench.timing import median_seconds


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.loading", description=__doc__)
    parser.add_argument("cases", nargs="+", type=Path, metavar="CASE")
    parser.add_argument("--seconds", type=float, default=1, help="start no round after this long (default 1)")
    arguments = parser.parse_args()
    engines = Kaon(avx2=False), OnnxRuntime(avx2=False)
    print("| case | Kaon, ms | ONNX Runtime, ms | ratio |\n| --- | ---: | ---: | ---: |")
    ratios = []
    for case in arguments.cases:
        ours, theirs = median_seconds(
            [partial(engine.load, case / "model.onnx") for engine in engines], arguments.seconds
        )
        ratios.append(theirs / ours)
        print(f"| {case.name} | {1e3 * ours:.3g} | {1e3 * theirs:.3g} | {ratios[-1]:.2f} |", flush=True)
    print(f"\nGeometric mean: {statistics.geometric_mean(ratios):.2f}.")


if __name__ == "__main__":
    main()
