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
    for event in range(4):
        feed = graph.feed(event)
        expected = reference.run(None, feed), precise_reference.run(None, precise.feed(event))
        results = plain.run(None, feed), rewritten.run(None, feed), other.run(None, feed)
        for name, off, on, same, *wanted in zip(graph.outputs, *results, *expected, strict=True):
            rounded, exact = map(np.asarray, wanted)
            assert_close(off, rounded, exact, f"{name} of event {event} without rewrites")
            assert_close(on, rounded, exact, f"{name} of event {event} with rewrites")
            np.testing.assert_array_equal(same, on, f"{name} of event {event} run another way")
