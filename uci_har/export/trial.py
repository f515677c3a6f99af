"""An exported recogniser is tried on made-up motion, as a saved model comes without its data."""

from collections.abc import Callable

import numpy as np

from uci_har.engines.graph import Arrays
from uci_har.errors import HarError
from uci_har.inference.recogniser import Recogniser

TOLERANCE = 1e-3
"""For a probability."""
LEAST_AGREEMENT = 0.95
"""The share of answers that must be the same. Rounding can tip one that lies on a threshold."""
WINDOWS_PER_BOUT = 15
BOUTS = [((0, 1, 0), 0.0), ((0, 1, 0), 0.3), ((0, 0.6, 0.8), 0.0), ((0, 1, 0), 0.8)]
"""The way up, and the size of the gait in g: standing, walking, sitting and jogging."""
STEP_RATE, NOISE = 1.9, 0.02
"""Steps a second; and in g or rad/s."""


def trial_samples(recogniser: Recogniser) -> np.ndarray:
    """(samples, 6), as the recogniser takes them."""
    spec, rng = recogniser.model.schema, np.random.default_rng(0)
    seconds = np.arange(WINDOWS_PER_BOUT * spec.stride)[:, None] / spec.sample_rate
    gait = np.sin(2 * np.pi * STEP_RATE * seconds + rng.uniform(0, 2 * np.pi, 6))
    samples = np.vstack([np.append(up, np.zeros(3)) + size * gait for up, size in BOUTS])
    return rng.normal(samples, NOISE).astype(np.float32)


def answers_of(
    recogniser: Recogniser, recognise: Callable[..., Arrays], samples: np.ndarray
) -> Arrays:
    """Each output for each window, from any function that runs the recogniser's graph."""
    spec, state, answers = recogniser.model.schema, recogniser.first_state(), []
    for first in range(0, len(samples) - spec.window + 1, spec.stride):
        answers.append(recognise(samples=samples[first : first + spec.window], state=state))
        state = answers[-1]["next_state"]
    return {name: np.concatenate([answer[name] for answer in answers]) for name in answers[0]}


def check(recogniser: Recogniser, samples: np.ndarray, found: Arrays, what: str) -> float:
    """Refuse answers that are not the model's, and return the largest error of a probability."""
    expected = answers_of(recogniser, recogniser.runner(), samples)
    if len(found["activity"]) != len(expected["activity"]):
        raise HarError(f"{what} does not answer once for each window, so nothing was written.")
    difference = float(np.abs(found["probabilities"] - expected["probabilities"]).max())
    agrees = (
        (found["activity"] == expected["activity"])
        & (found["steps"] == expected["steps"])
        & (np.abs(found["probability"] - expected["probability"]) <= TOLERANCE)
    )
    if not (difference <= TOLERANCE and agrees.mean() >= LEAST_AGREEMENT):
        raise HarError(
            f"{what} differs from the model, by {difference:.2g} in a probability and in "
            f"{(~agrees).sum()} of {len(agrees)} answers, so nothing was written."
        )
    return difference
