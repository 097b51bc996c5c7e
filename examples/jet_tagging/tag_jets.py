"""Tags the jets of a ROOT file on a Dask cluster, and saves their scores.

The file has a tree "jets" with an entry for each jet, and a list of its particles' values in each branch.
The workers must be able to read it; the model travels to them.
"""

import argparse
from pathlib import Path
from typing import Any

import awkward as ak
import dask
import numpy as np
import uproot
from distributed import Client, progress

import kaon

FEATURES = ["pt", "eta", "phi", "energy"]


def tag(start: int, count: int, path: Path, session: kaon.InferenceSession) -> Any:
    with uproot.open(path) as file:
        jets = file["jets"].arrays(FEATURES, entry_start=start, entry_stop=start + count)
    particles = ak.concatenate([jets[name][..., np.newaxis] for name in FEATURES], axis=-1)
    [scores] = session.run_many({"particles": particles})
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("jets", type=Path)
    parser.add_argument("scores", type=Path, help="a .npy file to write")
    parser.add_argument("--scheduler", help="its address; without one, a cluster is started on this machine")
    parser.add_argument("--chunk", type=int, default=10_000, help="the jets of one task")
    arguments = parser.parse_args()

    with uproot.open(arguments.jets) as file:
        starts = range(0, max(file["jets"].num_entries, 1), arguments.chunk)
    with Client(arguments.scheduler) as client:
        # As a task of its own the session is sent once, and is not lost with a worker.
        session = client.compute(dask.delayed(kaon.InferenceSession(arguments.model)))
        chunks = client.map(
            tag, starts, count=arguments.chunk, path=arguments.jets.absolute(), session=session
        )
        progress(chunks)
        scores = ak.to_numpy(ak.concatenate(client.gather(chunks)))
    np.save(arguments.scores, scores)
    print(f"\nTagged {len(scores)} jets.")


if __name__ == "__main__":
    main()
