"""Scores, on plain arrays of class numbers."""

import numpy as np


def confusion_matrix(actual: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """Counts with the actual classes as rows. Unlabelled (negative) entries are left out."""
    pairs = (actual.astype(np.int64) * classes + predicted)[actual >= 0]
    return np.bincount(pairs, minlength=classes**2).reshape(classes, classes)
