"""Load time and memory, measured in a fresh process for each engine and case."""

import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from bench.cases import Case, Feed
from bench.engines import ENGINES


def available_bytes() -> int:
    return _proc_bytes("meminfo", "MemAvailable")


def limit_memory(size: int) -> None:
    """Past this an allocation fails, so an engine that does not fit sits out and the machine lives on."""
    _, ceiling = resource.getrlimit(resource.RLIMIT_DATA)
    soft = size if ceiling == resource.RLIM_INFINITY else min(size, ceiling)
    resource.setrlimit(resource.RLIMIT_DATA, (soft, ceiling))


def measure_footprint(case: Case, engine: str, avx2: bool) -> tuple[float, int]:
    """The seconds to load, and the growth of the process over loading and two calls on the largest event."""
    feed = max((event.feed for event in case.events), key=lambda feed: sum(x.size for x in feed.values()))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
        return child.submit(_footprint, case.model, feed, engine, avx2).result()


def _footprint(model: Path, feed: Feed, name: str, avx2: bool) -> tuple[float, int]:
    engine = ENGINES[name](avx2)
    Path("/proc/self/clear_refs").write_text("5")  # restarts the peak from the present size
    before = _proc_bytes("self/status", "VmRSS")
    start = time.perf_counter()
    bind = engine.load(model)
    load_seconds = time.perf_counter() - start
    call = bind(feed)
    call()
    call()
    return load_seconds, _proc_bytes("self/status", "VmHWM") - before


def _proc_bytes(file: str, key: str) -> int:
    fields = dict(line.split(":", 1) for line in Path("/proc", file).read_text().splitlines())
    return 1024 * int(fields[key].removesuffix("kB"))
