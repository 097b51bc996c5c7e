"""Times Kaon's C++ API, and one client of ONNX Runtime's C++ API on both its library and Kaon's drop-in.

The exit status is 1 if Kaon or the drop-in fails on a case or disagrees with its expected outputs.
"""

import argparse
import importlib.metadata
import os
import statistics
import subprocess
import sys
from pathlib import Path

from bench.arguments import make_parser, pin, tolerance_for
from bench.report import cell, processor_name, table_line
from bench.results import Result

CONTEXT, SESSION, DROP_IN, PEER = "Kaon, Context", "Kaon, Session", "drop-in", "ONNX Runtime"
# The time of the first over that of the second.
RATIOS = {"ratio": (PEER, CONTEXT), "drop-in's ratio": (PEER, DROP_IN), "drop-in's share": (CONTEXT, DROP_IN)}


def add_library_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--build", type=Path, default=Path("build/native"), help="the build tree (default build/native)")
    add("--onnxruntime", type=Path, metavar="LIBRARY", help="the default is that of the Python package")


def parse_arguments() -> argparse.Namespace:
    parser = make_parser("python -m bench.cpp", __doc__)
    add_library_options(parser)
    parser.add_argument(
        "--memory",
        type=int,
        metavar="THREADS",
        help="instead, the peak memory of a process that runs all the models on so many threads",
    )
    return parser.parse_args()


def packaged_library() -> Path:
    files = importlib.metadata.files("onnxruntime") or []
    return next(Path(str(file.locate())) for file in files if file.name.startswith("libonnxruntime.so"))


def native(arguments: argparse.Namespace, *words: object) -> list[str]:
    command = [arguments.build / "bench/native/kaon_bench", *map(str, words)]
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "1"}
    return subprocess.run(
        command, env=environment, stdout=subprocess.PIPE, text=True, check=True
    ).stdout.splitlines()


def result_of(line: str, tolerance: float) -> Result:
    first, rest = line.split(" ", 1)
    if first == "failed":
        return Result(failure=rest)
    return Result(float(first), float(rest), agrees=float(rest) <= tolerance)


def ratio_of(over: Result, under: Result) -> float | None:
    """A wrong answer earns none."""
    if over.seconds_per_call and under.seconds_per_call and under.agrees:
        return over.seconds_per_call / under.seconds_per_call
    return None


def print_head(first: str, titles: list[str]) -> None:
    print(f"\n{table_line([first, *titles])}\n{table_line(['---'] + ['---:'] * len(titles))}")


def compare_times(engines: dict[str, object], arguments: argparse.Namespace) -> bool:
    pin(arguments)
    print(f"One core of {processor_name()}. Milliseconds per call from C++.")
    print_head("case", [*engines, *RATIOS])
    ratios: dict[str, list[tuple[float, str]]] = {title: [] for title in RATIOS}
    notes, agreed = [], True
    for folder in arguments.cases:
        case = folder.resolve().name
        lines = native(arguments, "time", arguments.seconds, arguments.rounds, folder, *engines.values())
        tolerance = tolerance_for(case, arguments)
        results = {title: result_of(line, tolerance) for title, line in zip(engines, lines, strict=True)}
        cells = [case, *map(cell, results.values())]
        for title, (over, under) in RATIOS.items():
            ratio = ratio_of(results[over], results[under])
            cells.append(f"{ratio:.2f}" if ratio else "")
            ratios[title] += [(ratio, case)] if ratio else []
        print(table_line(cells), flush=True)
        notes += [
            f"- {case}, {title}: {result.failure}" for title, result in results.items() if result.failure
        ]
        agreed &= all(result.agrees for title, result in results.items() if title != PEER)

    print()
    for title, rows in ratios.items():
        if rows:
            mean, (worst, case) = statistics.geometric_mean(ratio for ratio, _ in rows), min(rows)
            print(f"- {title}: geometric mean of {len(rows)} rows {mean:.2f}, worst row {worst:.2f} ({case})")
    print(*notes, sep="\n")
    return agreed


def compare_memory(engines: dict[str, object], arguments: argparse.Namespace) -> None:
    cores = len(os.sched_getaffinity(0))
    print(f"{len(arguments.cases)} models, {arguments.memory} threads, {cores} cores of {processor_name()}.")
    print("Peak megabytes of the process, and its growth over loading and running.")
    print_head(
        "engine", ["at the start", "loaded", "after running", "growth", "share of the peak", "of the growth"]
    )
    peaks = {}
    for title in (PEER, SESSION, DROP_IN):
        [line] = native(
            arguments, "memory", arguments.seconds, arguments.memory, engines[title], *arguments.cases
        )
        start, loaded, peak = (int(word) / 1e6 for word in line.split())
        peaks[title] = (peak, peak - start)
        shares = [f"{ours / theirs:.2f}" for ours, theirs in zip(peaks[title], peaks[PEER], strict=True)]
        print(table_line([title, *(f"{size:.1f}" for size in (start, loaded, peak, peak - start)), *shares]))


def main() -> int:
    arguments = parse_arguments()
    peer = (arguments.onnxruntime or packaged_library()).resolve()
    drop_in = (arguments.build / "lib/kaon/ort/libonnxruntime.so.1").absolute()
    engines: dict[str, object] = {CONTEXT: "context", SESSION: "session", DROP_IN: drop_in, PEER: peer}
    print(f"ONNX Runtime is {peer.name}.")
    if arguments.memory:
        compare_memory(engines, arguments)
        return 0
    return 0 if compare_times(engines, arguments) else 1


if __name__ == "__main__":
    sys.exit(main())
