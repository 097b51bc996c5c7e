"""Times a network's linear layers, ReLUs, norms and flash attention in PyTorch, as one float16 CUDA graph.

The network's other operations are left out, so the time is a lower bound on PyTorch's.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch.nn import attention, functional


def make_calls(rows: int, layers: list[list[Any]], device: str) -> list[Callable[[], object]]:
    random = partial(torch.randn, device=device, dtype=torch.float16)
    values: dict[int, Any] = {}
    calls: list[Callable[[], object]] = []
    width = 0

    def value(columns: int) -> Any:
        return values.setdefault(columns, random(rows, columns))

    for kind, *sizes in layers:
        if kind == "linear":
            width = sizes[1]
            calls.append(partial(functional.linear, value(sizes[0]), random(width, sizes[0]), random(width)))
        elif kind == "Relu":
            calls.append(partial(functional.relu, value(width)))
        elif kind == "LayerNormalization":
            calls.append(partial(functional.layer_norm, value(width), [width], random(width), random(width)))
        else:
            heads = value(width).view(1, rows, sizes[0], -1).transpose(1, 2)
            calls.append(partial(functional.scaled_dot_product_attention, heads, heads, heads))
    return calls


def main(description: str) -> None:
    calls = make_calls(**json.loads(Path(description).read_text()), device="cuda")
    graph = torch.cuda.CUDAGraph()
    with attention.sdpa_kernel(attention.SDPBackend.FLASH_ATTENTION):
        for call in calls:
            call()
        with torch.cuda.graph(graph):
            for call in calls:
                call()
    times = []
    for _ in range(50):
        start = time.perf_counter()
        graph.replay()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    print(f"PyTorch {torch.__version__}, fp16, {len(calls)} layers: {1e3 * statistics.median(times):.3f} ms")


if __name__ == "__main__":
    main(sys.argv[1])
