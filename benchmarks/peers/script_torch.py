"""A PyTorch user's script, which reads UCI HAR's text files, trains once, and scores.

python -m benchmarks.peers.script_torch CASE FOLDER, of which the case gives only the recipe.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.cases import Case
from benchmarks.peers.training_torch import Eager


def read(case: Case, folder: Path, split: str) -> tuple[np.ndarray, np.ndarray]:
    columns = case.schema.columns
    if case.schema.is_motion_signals:
        files = [folder / split / "Inertial Signals" / f"{name}_{split}.txt" for name in columns]
        tables = [pd.read_csv(file, sep=r"\s+", header=None, dtype=np.float32) for file in files]
        x = np.ascontiguousarray(np.stack(tables, axis=-1))
    else:
        names = (folder / "features.txt").read_text().split()[1::2]
        wanted = None if len(columns) == len(names) else [names.index(name) for name in columns]
        x = np.loadtxt(folder / split / f"X_{split}.txt", np.float32, usecols=wanted)
    return x, np.loadtxt(folder / split / f"y_{split}.txt", np.int64) - 1


if __name__ == "__main__":
    case, folder = Case.from_arguments(), Path(sys.argv[2])
    (x, y), (x_test, y_test) = read(case, folder, "train"), read(case, folder, "test")
    case = case._replace(x=x, y=y, x_test=x_test, y_test=y_test)
    peer = Eager(case)
    peer.fit(seed=0)
    print(f"Test accuracy: {case.accuracy(peer.probabilities(x_test, 512)):.2%}")
