"""Which way is up? A model that allows any orientation cannot know, but a recording's walks say.

Standing tilts a phone hardly at all from how it hung while walking; sitting and lying do.
"""

import numpy as np

from uci_har.inference.familiarity import STILL, gravity, unit

UPRIGHT = "WALKING"
NEARBY, LEAST = 10, 5
"""Up is the mean over this many walking windows on either side, if the recording has `LEAST`."""
ANGLES = np.arange(0, 181, 2)


def tilts(x: np.ndarray, walking: np.ndarray) -> np.ndarray:
    """Each window's angle, in degrees, from the walking windows nearest to it in time."""
    directions = unit(gravity(x))
    totals = np.cumsum(np.vstack([np.zeros(3), directions[walking]]), axis=0)
    place = np.cumsum(walking)
    up = totals[np.minimum(place + NEARBY, place[-1])] - totals[np.maximum(place - NEARBY, 0)]
    return np.degrees(np.arccos((directions * unit(up)).sum(1).clip(-1, 1)))


def fit_likelihoods(
    x: np.ndarray, y: np.ndarray, wearers: np.ndarray, walking_class: int, classes: int
) -> np.ndarray:
    """(classes, angles): how likely each tilt is in each still class; NaN for the moving ones."""
    angle = np.full(len(x), np.nan)
    for wearer in np.unique(wearers):
        own = wearers == wearer
        if (y[own] == walking_class).sum() >= LEAST:
            angle[own] = tilts(x[own], y[own] == walking_class)
    table = np.full((classes, len(ANGLES)), np.nan, np.float32)
    for label in range(classes):
        rows = (y == label) & ~np.isnan(angle)
        if rows.any() and np.median(x[rows][..., -3:].std(1)) < STILL:
            apart = np.log((ANGLES[:, None] + 5) / (angle[rows] + 5)) / 0.2
            table[label] = np.exp(-(apart**2) / 2).mean(1) + 0.02  # the phone may have been moved
    return table


def reweigh(
    probabilities: np.ndarray, x: np.ndarray, likelihoods: np.ndarray, walking_class: int
) -> np.ndarray:
    """Share the still classes' probability out anew, in one recording, given each window's tilt."""
    walking, still = probabilities[:, walking_class] > 0.6, ~np.isnan(likelihoods[:, 0])
    if walking.sum() < LEAST or not still.any():
        return probabilities
    angle, before = tilts(x, walking), probabilities[:, still].clip(1e-9)
    after = before * np.column_stack([np.interp(angle, ANGLES, row) for row in likelihoods[still]])
    result = probabilities.copy()
    result[:, still] = after * (before.sum(1) / after.sum(1))[:, None]
    return result
