"""Score a data set on a Dask cluster. Each worker opens the model again, on its own adapter.

pip install "dask[distributed]"
python examples/cluster.py model.onnx rows.npy scores.npy [tcp://scheduler:8786]

Without a scheduler's address, it starts two workers on this machine. Others must see the model at the same path.
"""

import sys
from pathlib import Path

import numpy as np
from dask.distributed import Client, LocalCluster

import onnx_wgsl as ow


def score_batch(session: ow.InferenceSession, batch: np.ndarray) -> np.ndarray:
    return np.asarray(session.run(None, {session.get_inputs()[0].name: batch})[0])


def score(client: Client, session: ow.InferenceSession, rows: np.ndarray, batch_size: int = 256) -> np.ndarray:
    shared = client.scatter(session, broadcast=True, hash=False)  # so that a worker opens it once, not for each batch
    batches = [rows[start : start + batch_size] for start in range(0, len(rows), batch_size)]
    return np.concatenate(client.gather([client.submit(score_batch, shared, batch) for batch in batches]))


def local_cluster() -> LocalCluster:
    return LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0")


if __name__ == "__main__":
    model, source, target, *address = sys.argv[1:]
    with Client(address[0] if address else local_cluster()) as client:
        scores = score(client, ow.InferenceSession(model), np.load(source))
    with Path(target).open("xb") as file:
        np.save(file, scores)
    print(f"Wrote {len(scores):,} scores to {target}")
