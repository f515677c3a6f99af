"""Scores and smoothing, on plain arrays."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

STAY = 0.95
"""The chance that the next window has the same class. One symmetric value: transitions learned
from UCI HAR's labels would only memorise the order in which everyone did the activities."""


@dataclass(frozen=True)
class Scores:
    """`accuracy` is per window and unsmoothed; `confusion` has the actual classes as rows."""

    accuracy: float
    confusion: list[list[int]]
    precision: list[float]
    recall: list[float]
    f1: list[float]
    roc_auc: float | None
    per_person: dict[str, float]
    smoothed_accuracy: float | None

    @classmethod
    def of(
        cls,
        actual: np.ndarray,
        probabilities: np.ndarray,
        subjects: np.ndarray | None = None,
        recordings: np.ndarray | None = None,
    ) -> Self:
        """`actual` is (rows,) or (rows, steps), and negative where there is no label."""
        predicted, labelled = probabilities.argmax(-1), actual >= 0
        confusion = confusion_matrix(actual, predicted, probabilities.shape[-1])
        hits, support, calls = confusion.diagonal(), confusion.sum(1), confusion.sum(0)
        people = (
            ()
            if subjects is None
            else np.unique(subjects[labelled.reshape(len(actual), -1).any(1)])
        )
        smoothed = None
        if recordings is not None and actual.ndim == 1:
            smoothed = accuracy(actual, smooth(probabilities, recordings).argmax(-1))
        return cls(
            accuracy(actual, predicted),
            confusion.tolist(),
            (hits / calls.clip(1)).tolist(),
            (hits / support.clip(1)).tolist(),
            (2 * hits / (support + calls).clip(1)).tolist(),
            roc_auc(actual[labelled], probabilities[labelled]),
            {str(p): accuracy(actual[subjects == p], predicted[subjects == p]) for p in people},
            smoothed,
        )


def accuracy(actual: np.ndarray, predicted: np.ndarray) -> float:
    return float((actual == predicted).sum() / max(1, (actual >= 0).sum()))


def confusion_matrix(actual: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    pairs = (actual.astype(np.int64) * classes + predicted)[actual >= 0]
    return np.bincount(pairs, minlength=classes**2).reshape(classes, classes)


def log_loss(actual: np.ndarray, probabilities: np.ndarray) -> float:
    of_actual = np.take_along_axis(probabilities, actual[..., None], -1)[actual >= 0]
    return float(-np.log(of_actual.clip(1e-12)).mean())


def roc_auc(actual: np.ndarray, probabilities: np.ndarray) -> float | None:
    """Each class against the rest, averaged. scikit-learn's takes a second to import."""
    areas = []
    for label in np.unique(actual):
        own, others = (
            probabilities[actual == label, label],
            np.sort(probabilities[actual != label, label]),
        )
        if len(others):
            below, up_to = (np.searchsorted(others, own, side) for side in ("left", "right"))
            areas.append((below + up_to).mean() / 2 / len(others))
    return float(np.mean(areas)) if areas else None


def smooth(probabilities: np.ndarray, recordings: np.ndarray) -> np.ndarray:
    """Each window's probabilities given its whole recording: the forward-backward algorithm."""
    evidence = probabilities.astype(np.float64).clip(1e-6)
    switch = (1 - STAY) / (evidence.shape[1] - 1)

    # The backward pass is a forward pass over the reverse, and all recordings advance together.
    both = np.concatenate([evidence, evidence[::-1]])
    spans = np.array(sorted(bounds(recordings), key=lambda span: span[0] - span[1]))
    starts = np.column_stack([spans[:, 0], len(both) - spans[:, 1]]).ravel()
    lengths = np.repeat(spans[:, 1] - spans[:, 0], 2)
    priors = np.ones_like(both)
    for step, running in enumerate(np.searchsorted(-lengths, -np.arange(1, lengths[0])).tolist()):
        rows = starts[:running] + step
        belief = priors[rows] * both[rows]
        priors[rows + 1] = belief * ((STAY - switch) / belief.sum(1, keepdims=True)) + switch
    evidence *= priors[: len(evidence)] * priors[len(evidence) :][::-1]
    return evidence / evidence.sum(1, keepdims=True)


def sharpen(probabilities: np.ndarray, exponent: float) -> np.ndarray:
    """What dividing the logits by a temperature of 1 / `exponent` would give."""
    powers = probabilities.astype(np.float64).clip(1e-12) ** exponent
    return powers / powers.sum(-1, keepdims=True)


def calibration(right: np.ndarray, confidence: np.ndarray, bins: int = 10) -> np.ndarray:
    """(3, bins that are not empty): mean confidence, accuracy, and share of the answers."""
    place = np.minimum((confidence * bins).astype(int), bins - 1)
    used = [place == index for index in np.unique(place)]
    return np.array([(confidence[k].mean(), right[k].mean(), k.mean()) for k in used]).T


def calibration_error(right: np.ndarray, confidence: np.ndarray) -> float:
    said, achieved, share = calibration(right, confidence)
    return float(np.abs(said - achieved) @ share)


def bounds(values: np.ndarray) -> list[tuple[int, int]]:
    """The start and end of each run of equal values."""
    return list(
        pairwise([0, *(np.flatnonzero(values[1:] != values[:-1]) + 1).tolist(), len(values)])
    )
