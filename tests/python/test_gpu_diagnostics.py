"""The profiler, the inspector and the tracer, on the device that KAON_TEST_DEVICE names."""

import numpy as np

import kaon
from diagnostics_support import LOOP, layers, names_by_step, weights
from flow_support import parse
from gpu_support import DEVICE, on_gpu

pytestmark = on_gpu

DETERMINANT = parse("g (float[n, 2, 2] x) => (float[n] y) { [exp] p = Exp(x) [det] y = Det(p) }")


def profile_of(model, *feeds):
    session = kaon.InferenceSession(model, device=DEVICE, profile=True, profile_spans=100)
    for feed in feeds:
        (expected,) = kaon.InferenceSession(model).run(None, feed)
        np.testing.assert_allclose(session.run(None, feed)[0], expected, rtol=1e-4, atol=1e-4)
    return session.profile()


def test_a_kernel_is_one_step_with_the_nodes_of_all_that_it_fuses():
    profile = profile_of(layers(), *({"x": weights(rows, 8)} for rows in (10, 30)))
    assert profile.device.startswith(DEVICE)
    assert names_by_step(profile.steps)[:2] == [
        ("Dense", ["first", "bias", "relu"]),
        ("Dense", ["second", "tanh", "square"]),
    ]
    second = next(step for step in profile.steps if step.nodes[0].name == "second")
    assert (second.calls, second.flops) == (2, 20 * 16 * (2 * 32 + 2))
    assert second.bytes == 4 * (20 * 32 + 32 * 16 + 16 + 20 * 16)
    assert all(step.mean > 0 for step in profile.steps) and profile.step_seconds <= profile.call.mean
    assert len(profile.timeline) == 2 * (1 + len(profile.steps)) and profile.memory.buffers


def test_bodies_and_steps_on_the_cpu_are_timed():
    feeds = ({"x": np.float32([1e30]), "count": np.array(count)} for count in (1, 3))
    assert {s.calls for s in profile_of(LOOP, *feeds).steps if "root" in [n.name for n in s.nodes]} == {4}
    steps = profile_of(DETERMINANT, {"x": weights(3, 2, 2)}).steps
    assert {node.name for step in steps for node in step.nodes} == {"exp", "det"}


def test_inspect_tells_what_runs_where():
    found = kaon.inspect(DETERMINANT, device=DEVICE)
    assert [len(found.placement[side]) for side in ("on_gpu", "on_cpu")] == [1, 1]
    assert "on the CPU" in str(found) and kaon.inspect(DETERMINANT).placement is None


def test_nodes_are_compared_between_devices():
    feed = {"x": weights(50, 8)}
    assert kaon.compare_nodes(layers(), feed, {"device": "cpu"}, device=DEVICE) is None
    against = {"device": "cpu", "precision": "fp32"}
    parting = kaon.compare_nodes(layers(), feed, against, 1e-5, device=DEVICE, precision="fp16")
    assert parting.node.name == "first"
