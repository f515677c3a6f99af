"""The published run in scikit-learn, which has its own initial weights: ... DATA"""

import sys
import warnings

import numpy as np
from published_data import read, report
from sklearn.neural_network import MLPClassifier


def fit(x: np.ndarray, y: np.ndarray, seed: int = 0) -> MLPClassifier:
    net = MLPClassifier(
        (64, 32), solver="sgd", alpha=0, batch_size=128, learning_rate_init=0.08, momentum=0.9,
        nesterovs_momentum=False, max_iter=20, n_iter_no_change=20, random_state=seed, verbose=True,
    )  # fmt: skip
    with warnings.catch_warnings(action="ignore"):  # 20 epochs are "not converged"
        return net.fit(x, y)


def predict(net: MLPClassifier, x: np.ndarray) -> np.ndarray:
    return net.predict(x)


if __name__ == "__main__":
    net = fit(*read(sys.argv[1], "train"))
    x, y = read(sys.argv[1], "test")
    report(y, predict(net, x))
