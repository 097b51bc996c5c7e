"""Checks each engine's outputs, then times the engines in turns."""

import math
import statistics
import time

from bench.cases import Case, relative_error, with_rows_matched
from bench.engines import Call, Engine
from bench.results import Result, Row

# A turn repeats the pass until it is this long, so that the clock and the other engines' traces in the
# caches do not count.
TURN_SECONDS = 0.01
# A call this long needs no trial to tell that it fills a turn.
LONG_SECONDS = 1


def time_case(case: Case, engines: dict[str, Engine], tolerance: float, seconds: float, rounds: int) -> Row:
    """Plays `rounds` rounds, or as many as start within `seconds`, and at least one."""
    row = Row(case.name)
    turns: dict[str, list[Call]] = {}
    for name, engine in engines.items():
        try:
            calls, error, quickest = _load_and_check(case, engine)
            turns[name] = calls if quickest > LONG_SECONDS else _fill_turn(calls)
            row.results[name] = Result(error=error, agrees=error <= tolerance)
        except Exception as failure:  # each library has exception types of its own
            row.results[name] = Result(failure=" ".join(str(failure).split()) or type(failure).__name__)

    samples: dict[str, list[float]] = {name: [] for name in turns}
    deadline = time.perf_counter() + seconds
    while row.rounds == 0 or (row.rounds < rounds and time.perf_counter() < deadline):
        for name, calls in turns.items():
            samples[name].append(_seconds_of(calls) / len(calls))
        row.rounds += 1
    for name, values in samples.items():
        row.results[name].seconds_per_call = statistics.median(values)
    return row


def median_seconds(calls: list[Call], seconds: float) -> list[float]:
    """Warms the calls up, then lets them take turns for as many rounds as start within `seconds`."""
    turns = [_fill_turn([call]) for call in calls]
    rounds: list[list[float]] = []
    deadline = time.perf_counter() + seconds
    while not rounds or time.perf_counter() < deadline:
        rounds.append([_seconds_of(turn) / len(turn) for turn in turns])
    return [statistics.median(samples) for samples in zip(*rounds, strict=True)]


def _load_and_check(case: Case, engine: Engine) -> tuple[list[Call], float, float]:
    """The calls, the error and the quickest call's seconds. Afterwards the engine has seen every shape."""
    bind = engine.load(case.model)
    calls = [bind(event.feed) for event in case.events]
    errors, seconds = [], []
    for call, event in zip(calls, case.events, strict=True):
        start = time.perf_counter()
        outputs = engine.outputs(call())
        seconds.append(time.perf_counter() - start)
        if case.any_order:
            outputs = with_rows_matched(outputs, event.expected)
        errors.append(relative_error(outputs, event.expected))
    return calls, max(errors), min(seconds)


def _fill_turn(one_pass: list[Call]) -> list[Call]:
    if _seconds_of(one_pass[:1]) >= TURN_SECONDS:
        return one_pass
    return one_pass * math.ceil(TURN_SECONDS / _seconds_of(one_pass))


def _seconds_of(calls: list[Call]) -> float:
    start = time.perf_counter()
    for call in calls:
        call()
    return time.perf_counter() - start
