"""aeon's MiniRocket on the nine signals, on every core: its fit, the folds and the test set."""

import json
import sys
import time

import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier


def fitted(x: np.ndarray, y: np.ndarray) -> MiniRocketClassifier:
    return MiniRocketClassifier(n_jobs=-1, random_state=0).fit(x, y)


if __name__ == "__main__":
    data = dict(np.load(sys.argv[1]))
    x, y, people = data["x"].swapaxes(1, 2), data["y"], data["subjects"]
    fitted(x[::100], y[::100])  # Numba compiles here, outside the timing
    started = time.perf_counter()
    model = fitted(x, y)
    result = {"fit": time.perf_counter() - started}
    result["test"] = model.score(data["x_test"].swapaxes(1, 2), data["y_test"])
    result["fit and test"] = time.perf_counter() - started
    held = [np.isin(people, np.unique(people)[fold::3]) for fold in range(3)]
    result["folds"] = np.mean([fitted(x[~h], y[~h]).score(x[h], y[h]) for h in held])
    print(json.dumps(result))
