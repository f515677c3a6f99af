"""What the three peer scripts share: the quickest plain way to read the data, and the report."""

from pathlib import Path

import numpy as np
import pandas as pd


def read(data: str, split: str) -> tuple[np.ndarray, np.ndarray]:
    """From UCI HAR's folder, or from a .npz of its parsed arrays."""
    root = Path(data)
    if root.is_file():
        with np.load(root) as parsed:
            return parsed[f"x_{split}"], parsed[f"y_{split}"]
    names = (root / "features.txt").read_text().split()[1::2]
    columns = [i for i, name in enumerate(names) if "mean()" in name or "std()" in name]
    x = np.loadtxt(root / split / f"X_{split}.txt", np.float32, usecols=columns)
    return x, np.loadtxt(root / split / f"y_{split}.txt", np.int64) - 1


def report(actual: np.ndarray, predicted: np.ndarray) -> None:
    print(pd.crosstab(actual, predicted))
    print(f"Test accuracy: {np.mean(actual == predicted):.2%}")
