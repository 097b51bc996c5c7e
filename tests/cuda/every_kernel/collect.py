"""Makes the CUDA kernels of the kernel tests, the ONNX backend suite and some models. See `make test-nvrtc`.

    collect.py [CASE...]

It runs on the stand-ins for the driver and for NVRTC, which keeps each source.
"""

import copy
import sys
from pathlib import Path

import kaon
import test_backend_suite as suite
from gpu_cases import CASES

DEVICE = "cuda"


def collect_backend_case(case):
    if kaon.InferenceSession(case.model, device=DEVICE).placement.nodes > 0:
        return
    # Its structure depends on its inputs, so it gets kernels once those are known.
    model = copy.deepcopy(case.model)
    inputs = zip(model.graph.input, case.data_sets[0][0], strict=False)
    suite.frozen(model, {value.name: suite.as_value(data) for value, data in inputs})
    kaon.InferenceSession(model, device=DEVICE)


def main(cases):
    for case in CASES.values():
        case.load(DEVICE)
    for case in suite.CASES.values():
        try:
            collect_backend_case(case)
        except kaon.Error as error:
            if error.code != kaon.ErrorCode.UNSUPPORTED:
                raise
    for case in cases:
        kaon.InferenceSession(Path(case, "model.onnx"), device=DEVICE)


if __name__ == "__main__":
    main(sys.argv[1:])
