"""Runs the model from make_model.py over a stream of random events, and prints time and memory."""

import argparse
import resource
import time
from pathlib import Path

import numpy as np

import kaon

EVENT_SIZES = [1800, 250, 3100, 5120, 900, 2400, 16000, 4200, 40, 7500]


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=EVENT_SIZES, help="elements in each event")
    arguments = parser.parse_args()

    python_alone = peak_megabytes()
    start = time.perf_counter()
    session = kaon.InferenceSession(arguments.model)
    print(f"Loaded {arguments.model.name} in {1e3 * (time.perf_counter() - start):.0f} ms.")
    print(f"One thread, {session.isa} kernels. The weights and the events are random.\n")
    features = int(session.get_inputs()[0].shape[-1] or 0)
    heads = int(session.get_modelmeta().custom_metadata_map["heads"])

    rng = np.random.default_rng(0)
    print("event  elements  particles        time  peak memory  attention matrix avoided")
    for event, size in enumerate(arguments.sizes):
        elements = rng.standard_normal((size, features), np.float32)
        start = time.perf_counter()
        classes, _momenta = session.run(["classes", "momenta"], {"elements": elements})
        milliseconds = 1e3 * (time.perf_counter() - start)
        particles = np.count_nonzero(classes.argmax(axis=-1))
        matrix_megabytes = heads * size * size * elements.itemsize / 1e6
        print(
            f"{event:5}  {size:8}  {particles:9}  {milliseconds:7.1f} ms  {peak_megabytes():8.0f} MB"
            f"  {matrix_megabytes:21,.1f} MB",
            flush=True,
        )
    print(f"\nPeak memory is the whole process's, of which Python and NumPy take {python_alone:.0f} MB.")


if __name__ == "__main__":
    main()
