"""Times Kaon beside ONNX Runtime and OpenVINO on ONNX test-case folders, and prints a Markdown table.

The exit status is 1 if Kaon fails on a case or disagrees with its expected outputs.
"""

import argparse
import sys
from pathlib import Path

from bench import report
from bench.arguments import make_parser, pin, tolerance_for
from bench.cases import read_case
from bench.engines import ENGINES, OURS, PEERS, Engine
from bench.memory import available_bytes, limit_memory, measure_footprint
from bench.results import Row
from bench.timing import time_case


def parse_arguments() -> argparse.Namespace:
    parser = make_parser("python -m bench", __doc__)
    add = parser.add_argument
    add("--skip", action="append", choices=PEERS, default=[], help="leave a peer out")
    add("--avx2", action="store_true", help="cap Kaon and OpenVINO to AVX2; ONNX Runtime has no such setting")
    add("--memory", action="store_true", help="also measure memory and load time, in child processes")
    add(
        "--memory-limit",
        type=float,
        metavar="GB",
        help="a peer that needs more sits out (default: what is free)",
    )
    add(
        "--any-order",
        action="append",
        default=[],
        metavar="NAME",
        help="let the outputs' rows come in any order in the cases NAME[.SIZE]",
    )
    add("--json", type=Path, metavar="FILE", help="also write the results here, after each case")
    return parser.parse_args()


def measure(folder: Path, engines: dict[str, Engine], arguments: argparse.Namespace) -> Row:
    case = read_case(folder)
    case.any_order = not {case.name, case.name.rpartition(".")[0]}.isdisjoint(arguments.any_order)
    row = time_case(case, engines, tolerance_for(case.name, arguments), arguments.seconds, arguments.rounds)
    for name, result in row.results.items():
        if arguments.memory and not result.failure:
            result.load_seconds, result.memory_bytes = measure_footprint(case, name, arguments.avx2)
    return row


def main() -> int:
    arguments = parse_arguments()
    pin(arguments)
    limit_memory(int(1e9 * arguments.memory_limit) if arguments.memory_limit else available_bytes())
    engines = {name: make(arguments.avx2) for name, make in ENGINES.items() if name not in arguments.skip}

    print(report.markdown_head(engines, arguments.avx2, arguments.memory), flush=True)
    rows: list[Row] = []
    for folder in arguments.cases:
        rows.append(measure(folder, engines, arguments))
        print(report.markdown_row(rows[-1]), flush=True)
        if arguments.json:
            arguments.json.write_text(report.as_json(rows, engines, arguments.avx2))
    print(report.markdown_foot(rows, engines))
    return 0 if all(row.results[OURS].agrees for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
