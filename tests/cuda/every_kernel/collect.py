"""Makes the CUDA kernels of the kernel tests, the ONNX backend suite and some models. See `make test-nvrtc`.

    collect.py [CASE...]

It runs on the stand-ins for the driver and for NVRTC, which keeps each source.
"""

import sys
from pathlib import Path

import kaon
import test_backend_suite as suite
from gpu_cases import CASES

DEVICE = "cuda"


def collect_backend_case(name):
    session = kaon.InferenceSession(suite.CASES[name].model, device=DEVICE)
    # A model whose structure depends on its inputs gets its kernels as it runs.
    if session.placement.nodes == 0:
        suite.refusal(name, suite.as_given, DEVICE)


def main(cases):
    for case in CASES.values():
        case.load(DEVICE)
    for name in suite.CASES:
        try:
            collect_backend_case(name)
        except kaon.Error as error:
            if error.code != kaon.ErrorCode.UNSUPPORTED:
                raise
    for case in cases:
        kaon.InferenceSession(Path(case, "model.onnx"), device=DEVICE)


if __name__ == "__main__":
    main(sys.argv[1:])
