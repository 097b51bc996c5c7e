"""Random graphs give the reference's results with rewrites on and off, and the same bits however they run.

KAON_SEEDS=1000:9000 tries other seeds. `onnx.save(RandomGraph(seed).model(), path)` keeps a graph to look at.
"""

import os

import numpy as np
import pytest

import kaon
from random_graphs import RandomGraph
from random_graphs.reference import evaluator

SEEDS = range(*map(int, os.environ.get("KAON_SEEDS", "0:250").split(":")))


def largest_finite(values):
    return np.abs(values[np.isfinite(values)]).max(initial=0)


def assert_close(actual, rounded, exact, subject):
    """What rounding does to the reference shows how well the graph is conditioned."""
    assert (actual.dtype, actual.shape) == (rounded.dtype, rounded.shape), subject
    tolerance = 1e-4 * max(largest_finite(exact), 1) + 20 * largest_finite(rounded - exact)
    np.testing.assert_allclose(actual, rounded, 0, tolerance, err_msg=subject)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("seed", SEEDS)
def test_random_graph(seed):
    graph, precise = RandomGraph(seed), RandomGraph(seed, np.float64)
    model = graph.model()
    reference, precise_reference = evaluator(model), evaluator(precise.model())
    plain, rewritten = (kaon.InferenceSession(model, rewrite=rewrite) for rewrite in (False, True))
    other = kaon.InferenceSession(model, **[{"isa": "scalar"}, {"isa": "avx2"}, {"threads": 3}][seed % 3])
    # Distributing a product over a sum may turn inf - inf into inf, or the reverse. So with infinities, the
    # rewritten products of a graph are compared where a NaN in their place makes no difference.
    has_products = any(node.op_type in ("MatMul", "Gemm", "Conv") for node in graph.nodes)
    for event, special in [(0, ()), (1, ()), (2, [np.nan]), (2, [np.nan, np.inf, np.inf, -np.inf]), (3, ())]:
        feed = graph.feed(event, special)
        expected = reference.run(None, feed), precise_reference.run(None, precise.feed(event, special))
        with_nan = (
            reference.run(None, graph.feed(2, [np.nan])) if np.inf in special and has_products else None
        )
        results = plain.run(None, feed), rewritten.run(None, feed), other.run(None, feed)
        for index, (off, on, same, *wanted) in enumerate(zip(*results, *expected, strict=True)):
            subject = f"{graph.outputs[index]} of event {event} {special}"
            rounded, exact = map(np.asarray, wanted)
            np.testing.assert_array_equal(same, on, f"{subject} run another way")
            assert_close(off, rounded, exact, f"{subject} without rewrites")
            if with_nan:
                assert on.shape == rounded.shape, subject
                if np.shape(with_nan[index]) != on.shape:
                    continue
                on, rounded, exact = (x[rounded == with_nan[index]] for x in (on, rounded, exact))
            assert_close(on, rounded, exact, f"{subject} with rewrites")
