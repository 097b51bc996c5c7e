"""Times generated code beside Kaon's runtime and ONNX Runtime's C++ API, and how long it takes to compile.

The exit status is 1 if the generated code fails on a case or disagrees with its expected outputs.
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import kaon
from bench.arguments import make_parser, pin, tolerance_for
from bench.cpp import add_library_options, native, packaged_library, print_head, ratio_of, result_of
from bench.report import cell, processor_name, table_line

ROOT = Path(__file__).parents[1]
CLIENT = """#include "model.cc"
#include "generated_client.h"

extern "C" kaon::bench::Client* make_client(const kaon::bench::Case& test) {{
  return new kaon::bench::GeneratedClient<model::Session>(model::Session({weights}), test, {{{sizes}}});
}}
"""


def dynamic_sizes(model: Path) -> list[str]:
    """An input and an axis for each size that `infer` takes, in its order."""
    sizes: dict[object, str] = {}
    for index, given in enumerate(kaon.InferenceSession(model).get_inputs()):
        for axis, size in enumerate(given.shape):
            if not isinstance(size, int):
                sizes.setdefault(size or (index, axis), f"{{{index}, {axis}}}")
    return list(sizes.values())


def build_client(model: Path, folder: Path, build: Path) -> float:
    """Writes client.so, and returns the seconds of processor time that the compiler and the linker took."""
    weights = kaon.generate(model, folder, name="model")[-1]
    argument = f'R"({weights})"' if weights.suffix == ".safetensors" else ""
    (folder / "client.cc").write_text(CLIENT.format(weights=argument, sizes=", ".join(dynamic_sizes(model))))
    command: list[str | Path] = ["c++", "-std=c++20", "-O2", "-fPIC", "-shared", "-Wl,-Bsymbolic"]
    command += [f"-I{ROOT / name}" for name in ("include", "src", "bench/native")]
    command += [folder / "client.cc", build / "lib/libkaon_kernels.a", "-o", folder / "client.so"]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> int:
    parser = make_parser("python -m bench.generated", __doc__)
    add_library_options(parser)
    arguments = parser.parse_args()
    peer = (arguments.onnxruntime or packaged_library()).resolve()
    pin(arguments)
    print(f"One core of {processor_name()}, and {peer.name}. Milliseconds per call from C++.")
    print_head(
        "case", ["seconds to compile", "generated", "runtime", "ONNX Runtime", "ratio", "to the runtime"]
    )
    agreed = True
    for case in arguments.cases:
        name = case.resolve().name
        with tempfile.TemporaryDirectory() as folder:
            seconds = build_client(case / "model.onnx", Path(folder), arguments.build)
            engines = [f"generated:{folder}/client.so", "context", peer]
            lines = native(arguments, "time", arguments.seconds, arguments.rounds, case, *engines)
        ours, runtime, theirs = results = [result_of(line, tolerance_for(name, arguments)) for line in lines]
        ratios = [ratio_of(other, ours) for other in (theirs, runtime)]
        cells = [*map(cell, results), *(f"{ratio:.2f}" if ratio else "" for ratio in ratios)]
        print(table_line([name, f"{seconds:.1f}", *cells]), flush=True)
        agreed &= ours.agrees
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
