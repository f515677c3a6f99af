"""Smoothing over time, with a hidden Markov model."""

from collections import defaultdict

import numpy as np

from uci_har.calibration.memory import Memory
from uci_har.calibration.temperature import normalised
from uci_har.metrics import bounds

STAY = 0.95
"""The chance that the next window has the same class. One symmetric value: transitions learned
from UCI HAR's labels would only memorise the order in which everyone did the activities."""
LEAST_EVIDENCE = 1e-6
"""No single window rules a class out."""


def smooth(probabilities: np.ndarray, recordings: np.ndarray, stay: float = STAY) -> np.ndarray:
    """Each window's probabilities given its whole recording: the forward-backward algorithm."""
    evidence = probabilities.astype(np.float64).clip(LEAST_EVIDENCE)
    from_past = _priors(evidence, recordings, stay)
    from_future = _priors(evidence[::-1], recordings[::-1], stay)[::-1]
    return normalised(from_past * evidence * from_future)


def smooth_from_past(probabilities: np.ndarray, memory: Memory, stay: float = STAY) -> np.ndarray:
    """One window's probabilities given those before it: the forward pass alone."""
    prior = _next_prior(memory.recall("belief", *probabilities.shape), stay)  # at first, even
    return memory.keep("belief", normalised(prior * probabilities.clip(LEAST_EVIDENCE)))


def _next_prior(belief: np.ndarray, stay: float) -> np.ndarray:
    """What the probabilities of one window's classes say of the next window's."""
    switch = (1 - stay) / (belief.shape[-1] - 1)
    return (stay - switch) * belief + switch


def _priors(evidence: np.ndarray, recordings: np.ndarray, stay: float) -> np.ndarray:
    """Each window's prior, given the windows before it in its recording.

    All the recordings advance together, which is four times as fast on a test set of nine.
    """
    rows_at_step = defaultdict(list)
    for start, end in bounds(recordings):
        for row in range(start, end - 1):  # the last window has no next one
            rows_at_step[row - start].append(row)
    priors = np.ones_like(evidence)
    for listed in rows_at_step.values():
        rows = np.array(listed) if len(listed) > 1 else listed[0]  # a plain index is twice as fast
        priors[rows + 1] = _next_prior(normalised(priors[rows] * evidence[rows]), stay)
    return priors
