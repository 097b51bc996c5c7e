"""The examples that run particle flow."""

import re
import sys

import numpy as np
import onnxruntime
import pytest
from numpy.testing import assert_allclose

import kaon
from build_support import EXAMPLES, built, run

KINDS = ["none", "charged_hadron", "neutral_hadron", "photon", "electron", "muon"]
CHARGED = {"charged_hadron", "electron", "muon"}


def test_the_demo_model_agrees_with_onnxruntime(particle_flow):
    feed = {"elements": np.random.default_rng(0).standard_normal((300, 17), np.float32)}
    ours, theirs = (engine.InferenceSession(particle_flow).run(None, feed) for engine in (kaon, onnxruntime))
    for actual, expected in zip(ours, theirs, strict=True):
        assert_allclose(actual, expected, rtol=1e-4, atol=1e-5)


def test_the_demo_prints_a_line_for_each_event(particle_flow):
    table = run(
        sys.executable, EXAMPLES / "particle_flow/run_events.py", particle_flow, "--sizes", "30", "0", "7"
    )
    assert re.findall(r"^ +\d+ +(\d+) +\d+ +[\d.]+ ms +\d+ MB", table, re.MULTILINE) == ["30", "0", "7"]


def particles_of(session, event, size):
    """RandomState is the generator of std::mt19937."""
    elements = np.random.RandomState(event).randint(2**32, size=(size, 17), dtype=np.uint32) % 1024 / 1024
    elements[:, 5] = np.where(elements[:, 5] < 0.5, -1, 1)
    particles = []
    for element, scores, momentum in zip(
        elements, *session.run(None, {"elements": elements.astype(np.float32)}), strict=True
    ):
        kind = KINDS[scores.argmax()]
        pt, energy = element[[0, 4]] * np.exp(momentum[[0, 4]])
        numbers = [element[5] * (kind in CHARGED), pt, momentum[1], np.arctan2(*momentum[2:4]), energy]
        particles += [] if kind == "none" else [(kind, numbers)]
    return sorted(particles, key=lambda particle: -particle[1][1])


def test_the_tbb_event_loop_decodes_the_same_particles_on_any_number_of_threads(particle_flow):
    sizes = [40, 0, 700, 3, 90]
    program = built("examples/tbb_event_loop/tbb_event_loop")
    one, several = (run(program, particle_flow, threads, *map(str, sizes)) for threads in ("1", "4"))
    assert one == several

    session = onnxruntime.InferenceSession(particle_flow)
    events = [text.splitlines() for text in one.split("event ")[1:]]
    assert len(events[2]) == 6
    for event, (size, (head, *lines)) in enumerate(zip(sizes, events, strict=True)):
        expected = particles_of(session, event, size) if size else []
        assert head == f"{event} has {len(expected)} particles"
        for words, (kind, numbers) in zip(map(str.split, lines), expected[:5], strict=True):
            assert words[0] == kind
            assert list(map(float, words[2::2])) == pytest.approx(numbers, abs=1e-4)
