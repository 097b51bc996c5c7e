"""Runs the kernel tests, compute-sanitizer and the benchmark from the folder that pack.py made.

    report.py [DEVICE]

It needs NumPy, and PyTorch for the comparison.
"""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

import numpy as np

HERE = Path(__file__).absolute().parent


def kaon(*arguments: object, under: tuple[str, ...] = ()) -> subprocess.CompletedProcess[str]:
    command = [*under, str(HERE / "bin/kaon"), *map(str, arguments)]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)


def run_tests(title: str, options: list[str], under: tuple[str, ...] = ()) -> bool:
    passed = True
    for folder in sorted((HERE / "tests").iterdir()):
        result = kaon("check", folder, "--precision", folder.name, *options, under=under)
        print(f"{title}, {folder.name}: {result.stdout if result.returncode else 'passed'}", flush=True)
        passed &= result.returncode == 0
    return passed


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


def run_benchmark(case: Path, options: list[str], compares: bool) -> bool:
    passed = True
    with tempfile.TemporaryDirectory() as temporary:
        refill(case, Path(temporary) / case.name)
        for precision in ("fp32", "fp16"):
            result = kaon(
                "bench", Path(temporary) / case.name, "--resident", "--precision", precision, *options
            )
            print(f"{case.name}, {precision}:\n{result.stdout}", flush=True)
            passed &= result.returncode == 0
    if compares and json.loads((case / "layers.json").read_text()):
        subprocess.run([sys.executable, HERE / "pytorch_layers.py", case / "layers.json"], check=True)
    return passed


def main(device: str = "cuda") -> int:
    options = ["--device", device, "--threads", str(os.cpu_count())]  # the threads compile
    on_cuda = device.startswith("cuda")
    print(kaon("devices").stdout, flush=True)
    results = [run_tests("kernel tests", options)]
    if on_cuda and shutil.which("compute-sanitizer"):
        for tool in ("memcheck", "racecheck"):
            results.append(
                run_tests(tool, options, ("compute-sanitizer", "--tool", tool, "--error-exitcode", "9"))
            )
    else:
        print("compute-sanitizer did not run")
    compares = on_cuda and importlib.util.find_spec("torch") is not None
    if not compares:
        print("PyTorch is not timed")
    results += [run_benchmark(case, options, compares) for case in sorted(HERE.glob("benchmarks/*"))]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
