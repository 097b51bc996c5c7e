"""The results as Markdown and as JSON."""

import json
import math
import platform
import re
import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import Any

from bench.engines import Engine
from bench.results import Result, Row, summarize


def processor_name() -> str:
    found = re.search(r"^model name\s*:\s*(.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return found[1] if found else platform.machine()


def markdown_head(engines: dict[str, Engine], avx2: bool, memory: bool) -> str:
    versions = ", ".join(f"{engine.title} {engine.version}" for engine in engines.values())
    titles = [engine.title for engine in engines.values()]
    return (
        f"{versions}; one core of {processor_name()}{', capped to AVX2' if avx2 else ''}.\n"
        f"Milliseconds per call from Python{', with memory and load time in brackets' if memory else ''}.\n\n"
        f"{table_line(['case', *titles, 'ratio'])}\n{table_line(['---'] + ['---:'] * (len(titles) + 1))}"
    )


def markdown_row(row: Row) -> str:
    return table_line([row.case, *map(cell, row.results.values()), f"{row.ratio:.2f}" if row.ratio else ""])


def markdown_foot(rows: list[Row], engines: dict[str, Engine]) -> str:
    lines = [""]
    if summary := summarize(rows):
        lines.append(
            f"Geometric mean of {summary.rows} of {len(rows)} rows: {summary.geometric_mean:.2f}. "
            f"Worst row: {summary.worst_ratio:.2f} ({summary.worst_case}).\n"
        )
    for row in rows:
        for name, result in row.results.items():
            if not result.agrees:
                reason = textwrap.shorten(result.failure, 200) or f"relative error {result.error:.2g}"
                lines.append(f"- {row.case}, {engines[name].title}: {reason}")
    return "\n".join(lines)


def as_json(rows: list[Row], engines: dict[str, Engine], avx2: bool) -> str:
    summary = summarize(rows)
    document = {
        "processor": processor_name(),
        "avx2": avx2,
        "versions": {name: engine.version for name, engine in engines.items()},
        "summary": asdict(summary) if summary else None,
        "rows": [asdict(row, dict_factory=_finite_fields) | {"ratio": row.ratio} for row in rows],
    }
    return json.dumps(document, indent=1, allow_nan=False) + "\n"


def _finite_fields(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON has no infinity."""
    return {key: None if value == math.inf else value for key, value in fields}


def table_line(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def cell(result: Result) -> str:
    if result.seconds_per_call is None:
        return "no run"
    text = _three_digits(1e3 * result.seconds_per_call) + ("" if result.agrees else " (differs)")
    if result.memory_bytes is not None and result.load_seconds is not None:
        text += f" ({result.memory_bytes / 1e6:,.1f} MB, {_three_digits(1e3 * result.load_seconds)} ms)"
    return text


def _three_digits(value: float) -> str:
    return f"{value:,.{max(0, 2 - math.floor(math.log10(value)))}f}"
