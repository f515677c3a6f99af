"""Smoothing over time, with a hidden Markov model."""

import numpy as np

from uci_har.calibration.memory import Memory
from uci_har.calibration.temperature import normalised

STAY = 0.95
"""The chance that the next window has the same class. One symmetric value: transitions learned
from UCI HAR's labels would only memorise the order in which everyone did the activities."""
LEAST_EVIDENCE = 1e-6
"""No single window rules a class out."""
BLOCK = 64
"""Windows that are gone through one by one. All such blocks advance together."""
SETTLED = 1e-14
"""A prior that changes by less has changed only in its rounding."""


def even_transitions(classes: int, stay: float = STAY) -> np.ndarray:
    """(classes, classes): the chance of each class in the next window, with every change alike."""
    return np.where(np.eye(classes), stay, (1 - stay) / (classes - 1))


def smooth(
    probabilities: np.ndarray, recordings: np.ndarray, transitions: np.ndarray | None = None
) -> np.ndarray:
    """Each window's probabilities given its whole recording: the forward-backward algorithm.

    The `transitions` must be symmetric, as both passes use them.
    """
    evidence = probabilities.astype(np.float64).clip(LEAST_EVIDENCE)
    if transitions is None:
        transitions = even_transitions(evidence.shape[1])
    from_past = _priors(evidence, recordings, transitions)
    from_future = _priors(evidence[::-1], recordings[::-1], transitions)[::-1]
    return normalised(from_past * evidence * from_future)


def smooth_from_past(
    probabilities: np.ndarray, memory: Memory, transitions: np.ndarray
) -> np.ndarray:
    """One window's probabilities given those before it: the forward pass alone."""
    belief, least = memory.recall("belief", *probabilities.shape), transitions.min()
    prior = belief @ (transitions - least) + least  # so that the first belief, of zeros, is even
    return memory.keep("belief", normalised(prior * probabilities.clip(LEAST_EVIDENCE)))


def _priors(evidence: np.ndarray, recordings: np.ndarray, transitions: np.ndarray) -> np.ndarray:
    """Each window's prior, given the windows before it in its recording.

    A step for each window would be slow. So every block is worked through from a guess of its first
    prior, and again wherever the block before it then ends otherwise. The chain soon forgets where
    it began, so a few rounds give what one long pass would.
    """
    goes_on = np.append(recordings[1:] == recordings[:-1], False)
    priors = np.ones_like(evidence)
    firsts = np.arange(0, len(evidence), BLOCK)
    while len(firsts):
        followers = firsts[firsts + BLOCK < len(evidence)] + BLOCK
        guesses = priors[followers]
        for step in range(min(BLOCK, len(evidence))):
            rows = firsts[firsts + step < len(evidence)] + step
            rows = rows[goes_on[rows]]
            priors[rows + 1] = normalised(priors[rows] * evidence[rows]) @ transitions
        firsts = followers[(np.abs(priors[followers] - guesses) > SETTLED).any(axis=1)]
    return priors
