"""Classification metrics, on plain arrays. A negative label marks a row or step that has none."""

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
    """(3, classes): each class's true positives, its rows, and the rows predicted as it."""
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
        positives = probabilities[actual == label, label]
        negatives = np.sort(probabilities[actual != label, label])
        if len(negatives):
            # The share of pairs in the right order, with ties as halves: Mann and Whitney's U.
            below = np.searchsorted(negatives, positives, "left")
            below_or_tied = np.searchsorted(negatives, positives, "right")
            areas.append((below + below_or_tied).mean() / 2 / len(negatives))
    return float(np.mean(areas)) if areas else None


def reliability(right: np.ndarray, confidence: np.ndarray, bins: int = 10) -> np.ndarray:
    """(3, bins that are not empty): mean confidence, accuracy, and share of the answers."""
    bin_of = np.minimum((confidence * bins).astype(int), bins - 1)
    masks = [bin_of == index for index in np.unique(bin_of)]
    return np.array([(confidence[m].mean(), right[m].mean(), m.mean()) for m in masks]).T


def calibration_error(right: np.ndarray, confidence: np.ndarray) -> float:
    """The expected calibration error."""
    mean_confidence, mean_accuracy, share = reliability(right, confidence)
    return float(np.abs(mean_confidence - mean_accuracy) @ share)


def bounds(values: np.ndarray) -> list[tuple[int, int]]:
    """The start and end of each run of equal values."""
    changes = np.flatnonzero(values[1:] != values[:-1]) + 1
    return list(pairwise([0, *changes.tolist(), len(values)]))
