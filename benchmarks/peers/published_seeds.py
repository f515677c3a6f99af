"""Many seeds of the published run, a process on each core: published_seeds.py PEER DATA SEEDS

It prints their median test accuracy.
"""

import importlib
import multiprocessing
import os
import sys
from contextlib import redirect_stdout

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from published_data import read

peer = importlib.import_module(f"published_{sys.argv[1]}")
(x, y), (x_test, y_test) = read(sys.argv[2], "train"), read(sys.argv[2], "test")


def accuracy(seed: int) -> float:
    with redirect_stdout(None):
        return float(np.mean(peer.predict(peer.fit(x, y, seed), x_test) == y_test))


if __name__ == "__main__":
    with multiprocessing.get_context("fork").Pool() as pool:
        print(np.median(pool.map(accuracy, range(int(sys.argv[3])), chunksize=1)))
