"""What the benchmark finds, and the figures derived from it."""

import statistics
from dataclasses import dataclass, field

from bench.engines import OURS


@dataclass
class Result:
    """One engine on one case. Without a time it sat out, and `failure` says why."""

    seconds_per_call: float | None = None
    error: float | None = None
    agrees: bool = False
    failure: str = ""
    load_seconds: float | None = None
    memory_bytes: int | None = None


@dataclass
class Row:
    case: str
    results: dict[str, Result] = field(default_factory=dict)
    rounds: int = 0

    @property
    def ratio(self) -> float | None:
        """The faster peer's time over Kaon's. A wrong answer from Kaon earns none."""
        ours = self.results[OURS]
        peers = [result.seconds_per_call for name, result in self.results.items() if name != OURS]
        fastest = min(filter(None, peers), default=None)
        return fastest / ours.seconds_per_call if fastest and ours.seconds_per_call and ours.agrees else None


@dataclass
class Summary:
    rows: int
    geometric_mean: float
    worst_case: str
    worst_ratio: float


def summarize(rows: list[Row]) -> Summary | None:
    ratios = [(row.ratio, row.case) for row in rows if row.ratio]
    if not ratios:
        return None
    worst_ratio, worst_case = min(ratios)
    mean = statistics.geometric_mean(ratio for ratio, _ in ratios)
    return Summary(len(ratios), mean, worst_case, worst_ratio)
