"""Temperature scaling: one number that makes probabilities as sure as the answers are right."""

import numpy as np

from uci_har.metrics import LEAST_PROBABILITY, log_loss

CANDIDATES = np.geomspace(0.1, 2.5, 57)
"""Inverse temperatures, 6% apart. They are capped, as with no mistakes the best is infinite."""


def fit_inverse_temperature(y: np.ndarray, probabilities: np.ndarray) -> float:
    """The one with the least log loss on the labelled rows."""
    if not (y >= 0).any():
        return 1.0
    return float(min(CANDIDATES, key=lambda value: log_loss(y, sharpen(probabilities, value))))


def sharpen(probabilities: np.ndarray, inverse_temperature: float | np.ndarray) -> np.ndarray:
    """What multiplying the logits by `inverse_temperature` would give."""
    return normalised(
        probabilities.astype(np.float64).clip(LEAST_PROBABILITY) ** inverse_temperature
    )


def normalised(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum(-1, keepdims=True)
