"""Measures of answers, on plain arrays. A negative label marks a row or step that has none."""

from itertools import pairwise

import numpy as np

LEAST_PROBABILITY = 1e-12
"""It keeps logarithms finite."""


def accuracy(actual: np.ndarray, predicted: np.ndarray) -> float:
    return float((actual == predicted).sum() / max(1, (actual >= 0).sum()))


def confusion_matrix(actual: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    pairs = (actual.astype(np.int64) * classes + predicted)[actual >= 0]
    return np.bincount(pairs, minlength=classes**2).reshape(classes, classes)


def class_counts(confusion: np.ndarray) -> np.ndarray:
    """(3, classes): the right answers, the rows, and the answers given."""
    return np.array([confusion.diagonal(), confusion.sum(1), confusion.sum(0)])


def accuracy_of_counts(counts: np.ndarray) -> float:
    hits, support, _ = counts
    return float(hits.sum() / max(1, support.sum()))


def f1_of_counts(counts: np.ndarray) -> np.ndarray:
    hits, support, predicted = counts
    return 2 * hits / (support + predicted).clip(1)


def macro_f1_of_counts(counts: np.ndarray) -> float:
    """The mean F1 of the classes that have rows."""
    _, support, _ = counts
    return float(f1_of_counts(counts).sum() / max(1, np.count_nonzero(support)))


def log_loss(actual: np.ndarray, probabilities: np.ndarray) -> float:
    of_actual = np.take_along_axis(probabilities, actual[..., None], -1)[actual >= 0]
    return float(-np.log(of_actual.clip(LEAST_PROBABILITY)).mean())


def roc_auc(actual: np.ndarray, probabilities: np.ndarray) -> float | None:
    """Each class against the rest, averaged. scikit-learn's takes a second to import."""
    areas = []
    for label in np.unique(actual):
        own = probabilities[actual == label, label]
        others = np.sort(probabilities[actual != label, label])
        if len(others):
            # The share of pairs in the right order, with ties as halves: Mann and Whitney's U.
            below, up_to = (np.searchsorted(others, own, side) for side in ("left", "right"))
            areas.append((below + up_to).mean() / 2 / len(others))
    return float(np.mean(areas)) if areas else None


def reliability(right: np.ndarray, confidence: np.ndarray, bins: int = 10) -> np.ndarray:
    """(3, bins that are not empty): mean confidence, accuracy, and share of the answers."""
    place = np.minimum((confidence * bins).astype(int), bins - 1)
    used = [place == index for index in np.unique(place)]
    return np.array([(confidence[k].mean(), right[k].mean(), k.mean()) for k in used]).T


def calibration_error(right: np.ndarray, confidence: np.ndarray) -> float:
    mean_confidence, mean_accuracy, share = reliability(right, confidence)
    return float(np.abs(mean_confidence - mean_accuracy) @ share)


def bounds(values: np.ndarray) -> list[tuple[int, int]]:
    """The start and end of each run of equal values."""
    changes = np.flatnonzero(values[1:] != values[:-1]) + 1
    return list(pairwise([0, *changes.tolist(), len(values)]))
