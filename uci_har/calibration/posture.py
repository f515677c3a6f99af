"""Which way is up? A model that allows any orientation cannot know, but a recording's walks say.

Standing tilts a phone hardly at all from how it hung while walking; sitting and lying do. How much
depends on where the phone is carried, which the size of the gait gives away.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from uci_har.calibration.measures import STILL, gravity, movement_sizes
from uci_har.calibration.temperature import normalised
from uci_har.data.dataset import Samples
from uci_har.sensors.channels import ACCELERATION_AXES

Side = Literal["before", "after", "both"]
"""Which walking a tilt is measured from."""
NEARBY, LEAST = 10, 5
"""Up is the mean over this many walking windows on either side, if the recording has `LEAST`."""
SURELY_WALKING = 0.6
ANGLES = np.arange(0, 181, 3)
ANGLE_OFFSET, ANGLE_SPREAD = 5, 0.2
"""Tilts are smoothed over about 20% of their size; the offset, in degrees, keeps that above 0."""
GAIT_SPREAD, GAIT_TAIL = 0.2, 4
"""Wearers count for less as their gaits differ by more than the spread. The weight falls as a
power, not as a Gaussian, so that the nearest few still count for a gait that is unlike all."""
MOVED = 0.02
"""Any tilt is possible: the phone may have been moved since the walk."""
GAIT_WINDOWS = 500
ONE_STEP = 25
"""In samples. A mean over a step leaves the swing of a limb, which the trunk does not have."""


@dataclass(frozen=True)
class Postures:
    """How far each training person's phone tilted from their walk, in each still class."""

    gaits: np.ndarray  # (wearers, measures)
    tilts: np.ndarray  # (wearers, classes, angles); NaN for a class that they lack or move in

    @classmethod
    def fit(cls, rows: Samples, classes: tuple[str, ...]) -> Self | None:
        if rows.subjects is None or (walk := _walking_class(classes)) is None:
            return None
        gaits, tables = [], []
        for wearer in np.unique(rows.subjects):
            own = rows[rows.subjects == wearer]
            if (walking := own.y == walk).sum() < LEAST:
                continue
            tilts, table = _tilts(own.x, walking), np.full((len(classes), len(ANGLES)), np.nan)
            for label in np.unique(own.y):
                if np.median(own.x[own.y == label][..., ACCELERATION_AXES].std(1)) < STILL:
                    table[label] = _density(tilts[own.y == label])
            gaits.append(_gait(own.x[walking]))
            tables.append(table)
        return cls(np.array(gaits), np.array(tables, np.float32)) if gaits else None

    def has_walk(self, probabilities: np.ndarray, classes: tuple[str, ...]) -> bool:
        return bool(_surely_walking(probabilities, classes).sum() >= LEAST)

    def reweigh(
        self, probabilities: np.ndarray, x: np.ndarray, classes: tuple[str, ...],
        sides: Sequence[Side] = ("both",),
    ) -> np.ndarray:  # fmt: skip
        """Share the still classes' probability out anew, given the windows' tilts from `sides`."""
        walking = _surely_walking(probabilities, classes)
        known = ~np.isnan(self.tilts)
        still = known.any(axis=(0, 2))
        if walking.sum() < LEAST or not still.any():
            return probabilities
        gait = _gait(x[walking])[: self.gaits.shape[1]]  # files of version 1 lack the swing
        difference = np.square(self.gaits - gait).sum(1) / GAIT_SPREAD**2
        likeness = (1 + difference / GAIT_TAIL) ** -GAIT_TAIL
        weights = np.where(known, likeness[:, None, None], 0)[:, still]
        tables = np.average(np.nan_to_num(self.tilts[:, still]), axis=0, weights=weights)

        before, shared_out = probabilities[:, still].clip(1e-9), []
        for side in sides:
            tilts = _tilts(x, walking, side)
            likelihoods = np.column_stack([np.interp(tilts, ANGLES, table) for table in tables])
            shared_out.append(normalised(before * (likelihoods + MOVED)))
        result = probabilities.copy()
        result[:, still] = before.sum(1, keepdims=True) * np.mean(shared_out, axis=0)
        return result


def _tilts(x: np.ndarray, walking: np.ndarray, side: Side = "both") -> np.ndarray:
    """Each window's angle, in degrees, from the walking windows nearest to it in time."""
    directions = _unit(gravity(x))
    totals = np.cumsum(np.vstack([np.zeros(3), directions[walking]]), axis=0)
    walked = np.cumsum(walking)  # how many walking windows there have been so far
    before = totals[walked] - totals[np.maximum(walked - NEARBY, 0)]
    after = totals[np.minimum(walked + NEARBY, walked[-1])] - totals[walked]
    up = before + after
    if side != "both":  # where that side has too little walking, the other helps out
        own = before if side == "before" else after
        count = walked if side == "before" else walked[-1] - walked
        up = np.where((count >= LEAST)[:, None], own, up)
    return np.degrees(np.arccos((directions * _unit(up)).sum(1).clip(-1, 1)))


def _density(tilts: np.ndarray) -> np.ndarray:
    """How likely each of `ANGLES` is: a Gaussian kernel estimate, on a logarithmic scale."""
    apart = np.log((ANGLES[:, None] + ANGLE_OFFSET) / (tilts + ANGLE_OFFSET)) / ANGLE_SPREAD
    return np.exp(-(apart**2) / 2).mean(1)


def _gait(walking: np.ndarray) -> np.ndarray:
    """The sizes of its movement and of its swing. It needs no gyroscope."""
    some = walking[:: 1 + len(walking) // GAIT_WINDOWS]
    span = min(ONE_STEP, some.shape[1] // 2)
    totals = np.cumsum(some, axis=1)
    swings = (totals[:, span:] - totals[:, :-span]) / span
    vertical, horizontal, _ = movement_sizes(swings, ACCELERATION_AXES).T
    sizes = np.column_stack([movement_sizes(some, ACCELERATION_AXES), vertical, horizontal])
    return np.median(sizes, axis=0)


def _surely_walking(probabilities: np.ndarray, classes: tuple[str, ...]) -> np.ndarray:
    return probabilities[:, _walking_class(classes)] > SURELY_WALKING


def _walking_class(classes: tuple[str, ...]) -> int | None:
    return next((i for i, name in enumerate(classes) if name.upper() == "WALKING"), None)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-6)
