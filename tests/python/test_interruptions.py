"""A Loop that never ends can be stopped, from Python and in the command."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager

import numpy as np
import onnx
import onnxruntime
import pytest

import kaon
import models
from cli_support import KAON

FOREVER = 2**62
CALLS = {
    "run": lambda session, options: session.run(None, {"trips": FOREVER}, options),
    # Whichever thread takes the short event has nothing more to do.
    "feeds": lambda session, options: session.run_many([{"trips": 1}, {"trips": FOREVER}], None, options),
    "columns": lambda session, options: session.run_many({"trips": np.full(5, FOREVER)}, None, options),
}


@pytest.fixture(params=[1, 3])
def session(request):
    session = kaon.InferenceSession(models.loop(), threads=request.param)
    session.run_many({"trips": np.ones(1)})  # imports Awkward Array, so that no signal lands there
    yield session
    assert session.run(None, {"trips": 4}) == [6]


@contextmanager
def signal_while_computing(handler):
    previous = signal.signal(signal.SIGVTALRM, handler)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
        yield
    finally:
        signal.signal(signal.SIGVTALRM, previous)


@pytest.mark.parametrize("call", CALLS)
def test_ctrl_c_ends_a_call(session, call):
    with pytest.raises(KeyboardInterrupt), signal_while_computing(signal.default_int_handler):
        CALLS[call](session, None)


@pytest.mark.parametrize("call", CALLS)
def test_terminate_ends_a_call_on_another_thread(session, call):
    options = kaon.RunOptions()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(CALLS[call], session, options)
        assert wait([running], 0.05).not_done
        options.terminate = True
    assert running.exception().code == kaon.ErrorCode.CANCELLED


def test_a_handler_that_returns_lets_the_run_go_on(session):
    options, seen = kaon.RunOptions(), []

    def handler(*_):
        seen.extend(session.run(None, {"trips": 5}))
        options.terminate = len(seen) == 2
        signal.setitimer(signal.ITIMER_VIRTUAL, 0 if options.terminate else 0.01)

    with pytest.raises(kaon.Error, match="cancelled"), signal_while_computing(handler):
        session.run(None, {"trips": FOREVER}, options)
    assert seen == [10, 10]


@pytest.mark.parametrize("engine", [kaon, onnxruntime])
def test_terminated_options_refuse_every_run_until_they_are_reset(engine):
    session, feed, options = kaon.InferenceSession(models.dense()), {"x": models.rows(1)}, engine.RunOptions()
    options.terminate = True
    with pytest.raises(kaon.Error, match="cancelled"):
        session.run(None, feed, options)
    options.terminate = False
    assert len(session.run(None, feed, options)) == 2


def test_python_exits_while_a_daemon_thread_is_in_the_loop(tmp_path):
    onnx.save(models.loop(), tmp_path / "loop.onnx")
    script = f"""
import sys, threading, kaon
session = kaon.InferenceSession(sys.argv[1])
thread = threading.Thread(target=session.run, args=(None, dict(trips={FOREVER})), daemon=True)
thread.start()
thread.join(0.2)
assert thread.is_alive()
"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "loop.onnx"], check=True)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_command_and_nothing_is_written(number, tmp_path):
    onnx.save(models.loop(), tmp_path / "loop.onnx")
    np.save(tmp_path / "trips.npy", FOREVER)
    with subprocess.Popen(
        [KAON, "run", "loop.onnx", "trips.npy", "-v", "-o", "new/total.npy"],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),  # a background job ignores SIGINT
    ) as process:
        next(line for line in process.stderr if "model loaded" in line)
        process.send_signal(number)
        assert process.wait() == -number
    assert sorted(path.name for path in tmp_path.iterdir()) == ["loop.onnx", "trips.npy"]
