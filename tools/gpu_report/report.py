"""Runs the kernel tests, compute-sanitizer and the benchmark from the folder that pack.py made.

    report.py [DEVICE]

It needs NumPy, and PyTorch for the comparison. CUDA_HOME is searched for NVRTC and compute-sanitizer.
"""

import importlib.util
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import zlib
from pathlib import Path

import numpy as np

HERE = Path(__file__).absolute().parent
KAON = HERE / "bin/kaon"
DEADLINE = time.monotonic() + 8 * 60 - 10


def step(title: str, *command: object, shows: bool = False) -> bool:
    """Runs a command, but not past the deadline. Its output is shown if it fails, or if `shows`."""
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        try:
            output = process.communicate(timeout=max(DEADLINE - time.monotonic(), 0))[0]
        except subprocess.TimeoutExpired:
            output = "The report's eight minutes are over.\n"
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)  # compute-sanitizer has children
    passed = process.returncode == 0
    print(f"{title}: {'passed' if passed else 'FAILED'}")
    print(output if shows or not passed else "", end="", flush=True)
    return passed


def run_tests(title: str, options: list[str], *under: str) -> list[bool]:
    return [
        step(f"{title}, {folder.name}", *under, KAON, "check", folder, "--precision", folder.name, *options)
        for folder in sorted((HERE / "tests").iterdir())
    ]


def refill(case: Path, target: Path) -> None:
    rng = np.random.default_rng(0)
    for file in case.rglob("*.hollow"):
        content = bytearray(zlib.decompress(file.read_bytes()))
        for offset, count, dtype, mean, spread in json.loads(file.with_suffix(".holes").read_text()):
            np.frombuffer(content, dtype, count, offset)[:] = mean + spread * rng.standard_normal(
                count, np.float32
            )
        path = target / file.relative_to(case).with_suffix("")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def run_benchmark(case: Path, options: list[str], compares: bool) -> list[bool]:
    with tempfile.TemporaryDirectory() as temporary:
        whole = Path(temporary) / case.name
        refill(case, whole)
        bench = [KAON, "bench", whole, "--resident", *options, "--precision"]
        results = [step(f"{case.name}, {name}", *bench, name, shows=True) for name in ("fp32", "fp16")]
    layers = case / "layers.json"
    if compares and json.loads(layers.read_text()):
        results.append(
            step(f"{case.name}, PyTorch", sys.executable, HERE / "pytorch_layers.py", layers, shows=True)
        )
    return results


def search_toolkit() -> None:
    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    for variable, folder in (("PATH", "bin"), ("LD_LIBRARY_PATH", "lib64")):
        os.environ[variable] = os.pathsep.join(
            filter(None, [os.environ.get(variable), str(toolkit / folder)])
        )


def main(device: str = "cuda") -> int:
    search_toolkit()
    options = ["--device", device, "--threads", str(os.cpu_count())]  # the threads compile
    on_cuda = device.startswith("cuda")
    subprocess.run([KAON, "devices"], check=True)
    results = run_tests("kernel tests", options)

    compares = on_cuda and importlib.util.find_spec("torch") is not None
    if not compares:
        print("PyTorch is not timed")
    for case in sorted(HERE.glob("benchmarks/*")):
        results += run_benchmark(case, options, compares)

    # Last, since it is the step that may use up the time.
    if on_cuda and shutil.which("compute-sanitizer"):
        for tool in ("memcheck", "racecheck"):
            results += run_tests(tool, options, "compute-sanitizer", "--tool", tool, "--error-exitcode", "9")
    else:
        print("compute-sanitizer did not run")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
