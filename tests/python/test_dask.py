"""examples/jet_tagging, on a cluster of two processes."""

import logging
import os
import signal
import sys

import numpy as np
import uproot
from distributed import Client, LocalCluster, WorkerPlugin
from numpy.testing import assert_array_equal

import kaon
from build_support import EXAMPLES, run

EXAMPLE = EXAMPLES / "jet_tagging"


class DiesMidway(WorkerPlugin):
    """The first worker to begin its third chunk kills itself. Each process notes the models that it loads."""

    def __init__(self, folder):
        self.folder = folder
        self.begun = 0

    def setup(self, worker):
        logging.getLogger("kaon").setLevel(logging.INFO)
        logging.getLogger("kaon").addHandler(logging.FileHandler(self.folder / f"{os.getpid()}.log"))

    def transition(self, key, start, finish, **details):
        self.begun += finish == "executing" and key.startswith("tag")
        if self.begun == 3:
            try:
                (self.folder / "killed").touch(exist_ok=False)
            except FileExistsError:
                return
            os.kill(os.getpid(), signal.SIGKILL)


def test_the_jets_are_tagged_although_a_worker_is_killed(tmp_path):
    model, jets, scores = tmp_path / "tagger.onnx", tmp_path / "jets.root", tmp_path / "scores.npy"
    run(sys.executable, EXAMPLE / "make_inputs.py", model, jets, "--count=590")
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:
        client.register_plugin(DiesMidway(tmp_path))
        options = ["--chunk=50", "--scheduler", cluster.scheduler_address]
        printed = run(sys.executable, EXAMPLE / "tag_jets.py", model, jets, scores, *options)

    assert (tmp_path / "killed").exists()
    assert "% Completed" in printed
    assert max(log.read_text().count("model loaded") for log in tmp_path.glob("*.log")) == 1
    session = kaon.InferenceSession(model)
    with uproot.open(jets) as file:
        branches = file["jets"].arrays(["pt", "eta", "phi", "energy"], library="np").values()
    singly = [
        session.run(None, {"particles": [np.stack(jet, axis=-1)]})[0] for jet in zip(*branches, strict=True)
    ]
    assert_array_equal(np.load(scores), np.concatenate(singly), strict=True)
