"""The options that the benchmark's modes share."""

import argparse
import json
import os
from pathlib import Path

from bench.cases import is_case


def make_parser(program: str, description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(program, description=description)
    add = parser.add_argument
    add("cases", nargs="+", type=_case, metavar="CASE", help="a folder with model.onnx and test_data_set_*")
    add("--seconds", type=float, default=3, help="start no round after this long on a case (default 3)")
    add("--rounds", type=int, default=51, help="the most rounds for a case (default 51)")
    add(
        "--cpu",
        type=int,
        choices=sorted(os.sched_getaffinity(0)),
        help="the core to run on (default: the last)",
    )
    add("--tolerance", type=float, default=1e-4, help="the largest relative rms error (default 1e-4)")
    add(
        "--tolerances",
        type=Path,
        metavar="FILE",
        help='JSON: {"NAME": {"tolerance": T}} for cases NAME[.SIZE]',
    )
    return parser


def _case(text: str) -> Path:
    if not is_case(Path(text)):
        raise argparse.ArgumentTypeError(
            f"{text} is not a test case: it needs model.onnx and test_data_set_*"
        )
    return Path(text)


def tolerance_for(case: str, arguments: argparse.Namespace) -> float:
    entries = json.loads(arguments.tolerances.read_text()) if arguments.tolerances else {}
    entry = entries.get(case) or entries.get(case.rpartition(".")[0], {})
    return float(entry.get("tolerance", arguments.tolerance))


def pin(arguments: argparse.Namespace) -> None:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0)) if arguments.cpu is None else arguments.cpu})
