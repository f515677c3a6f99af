"""Which way is up? A model that allows any orientation cannot know, but a recording's walks say.

Standing tilts a phone hardly at all from how it hung while walking; sitting and lying do. How much
depends on where the phone is carried, which the size of the gait gives away.
"""

import numpy as np

from uci_har.engines.graph import Arrays
from uci_har.inference.familiarity import STILL, gravity, measure, unit

NEARBY, LEAST = 10, 5
"""Up is the mean over this many walking windows on either side, if the recording has `LEAST`."""
ANGLES = np.arange(0, 181, 3)
GAIT_SPREAD = 0.2
"""Wearers whose gaits differ by much more than this carry their phones in different places."""


def tilts(x: np.ndarray, walking: np.ndarray) -> np.ndarray:
    """Each window's angle, in degrees, from the walking windows nearest to it in time."""
    directions = unit(gravity(x))
    totals = np.cumsum(np.vstack([np.zeros(3), directions[walking]]), axis=0)
    place = np.cumsum(walking)
    up = totals[np.minimum(place + NEARBY, place[-1])] - totals[np.maximum(place - NEARBY, 0)]
    return np.degrees(np.arccos((directions * unit(up)).sum(1).clip(-1, 1)))


def fit_postures(
    x: np.ndarray, y: np.ndarray, wearers: np.ndarray, classes: tuple[str, ...]
) -> Arrays:
    """Each wearer's `gaits`, and `tilts` (wearers, classes, angles): how likely each angle is.

    The tilts are NaN for a class that the wearer lacks or moves in.
    """
    gaits, tables = [], []
    for own_x, own_y in (
        (x[wearers == wearer], y[wearers == wearer]) for wearer in np.unique(wearers)
    ):
        if (walking := own_y == _upright(classes)).sum() < LEAST:
            continue
        angle, table = tilts(own_x, walking), np.full((len(classes), len(ANGLES)), np.nan)
        for label in np.unique(own_y):
            if np.median(own_x[own_y == label][..., -3:].std(1)) < STILL:
                apart = np.log((ANGLES[:, None] + 5) / (angle[own_y == label] + 5)) / 0.2
                table[label] = np.exp(-(apart**2) / 2).mean(1)
        gaits.append(_gait(own_x[walking]))
        tables.append(table)
    return {"gaits": np.array(gaits), "tilts": np.array(tables, np.float32)} if gaits else {}


def reweigh(
    probabilities: np.ndarray, x: np.ndarray, postures: Arrays, classes: tuple[str, ...]
) -> np.ndarray:
    """Share the still classes' probability out anew, in one recording, given each window's tilt."""
    walking, known = probabilities[:, _upright(classes)] > 0.6, ~np.isnan(postures["tilts"])
    still = known.any(axis=(0, 2))
    if walking.sum() < LEAST or not still.any():
        return probabilities
    apart = np.square(postures["gaits"] - _gait(x[walking])).sum(1) / GAIT_SPREAD**2
    alike = (known * (1 + apart[:, None, None] / 4) ** -4)[:, still]
    tables = (alike * np.nan_to_num(postures["tilts"][:, still])).sum(0) / alike.sum(0)

    angle, before = tilts(x, walking), probabilities[:, still].clip(1e-9)
    moved = 0.02  # any tilt is possible: the phone may have been moved since the walk
    after = before * (np.column_stack([np.interp(angle, ANGLES, row) for row in tables]) + moved)
    result = probabilities.copy()
    result[:, still] = after * (before.sum(1) / after.sum(1))[:, None]
    return result


def _upright(classes: tuple[str, ...]) -> int:
    return next((i for i, name in enumerate(classes) if name.upper() == "WALKING"), len(classes))


def _gait(walking: np.ndarray) -> np.ndarray:
    """The accelerometer's measures, as the gyroscope may be missing."""
    return np.median(measure(walking[:: 1 + len(walking) // 500])[:, 3:6], axis=0)
