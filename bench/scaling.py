"""Kaon against itself: what a second thread and bfloat16 gain over one thread in float32."""

import argparse
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import kaon
from bench.cases import Case, read_case
from bench.timing import median_seconds


def one_pass(session: kaon.InferenceSession, case: Case) -> None:
    for event in case.events:
        session.run(None, event.feed)


def two_passes_at_once(
    pool: ThreadPoolExecutor, session: kaon.InferenceSession, case: Case, repeats: int
) -> None:
    def passes(_: int) -> None:
        for _ in range(repeats):
            one_pass(session, case)

    list(pool.map(passes, range(2)))


def measure(case: Case, seconds: float, bf16: bool) -> list[float]:
    """Milliseconds per call on one thread, then the gains."""
    plain = kaon.InferenceSession(case.model)
    variants = [kaon.InferenceSession(case.model, threads=2)]
    if bf16:
        variants.append(kaon.InferenceSession(case.model, precision="bf16"))
    (once,) = median_seconds([partial(one_pass, plain, case)], 0)
    # Enough that handing work to the threads does not count.
    repeats = max(1, round(0.05 / once))
    with ThreadPoolExecutor(2) as pool:
        alone, shared, *others = median_seconds(
            [
                partial(one_pass, plain, case),
                partial(two_passes_at_once, pool, plain, case, repeats),
                *(partial(one_pass, session, case) for session in variants),
            ],
            seconds,
        )
    return [
        1e3 * alone / len(case.events),
        2 * repeats * alone / shared,
        *(alone / other for other in others),
    ]


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.scaling", description=__doc__)
    parser.add_argument("cases", nargs="+", type=Path, metavar="CASE")
    parser.add_argument("--seconds", type=float, default=3, help="start no round after this long (default 3)")
    parser.add_argument("--bf16", action="store_true", help="also time bfloat16")
    arguments = parser.parse_args()
    titles = ["ms", "two threads, two events", "two threads, one event", *["bf16"] * arguments.bf16]
    print(f"| case | {' | '.join(titles)} |\n| --- |{' ---: |' * len(titles)}")
    for case in map(read_case, arguments.cases):
        time, *gains = measure(case, arguments.seconds, arguments.bf16)
        print(f"| {case.name} | {time:.4g} | {' | '.join(f'{gain:.2f}' for gain in gains)} |", flush=True)


if __name__ == "__main__":
    main()
