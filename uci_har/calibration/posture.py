"""Which way is up? A model that allows any orientation cannot know, but a recording's walks say.

Standing tilts a phone hardly at all from how it hung while walking; sitting and lying do. How much
depends on where the phone is carried, which the size of the gait gives away.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal, Self

import numpy as np

from uci_har.calibration.measures import CHUNK, MOVEMENT_FLOOR, gravity, movement_sizes
from uci_har.calibration.memory import Memory
from uci_har.calibration.temperature import normalised
from uci_har.data.dataset import Samples
from uci_har.sensors.channels import ACCELERATION_AXES
from uci_har.sensors.long_arrays import LongArray, loaded, piecewise

Side = Literal["before", "after", "both"]
"""Which walking a tilt is measured from."""
NEARBY, FEWEST_WALKING = 10, 5
"""Up is the mean over this many walking windows on either side, if there are enough in all."""
SURELY_WALKING = 0.6
ANGLE_STEP = 3
ANGLES = np.arange(0, 181, ANGLE_STEP)
ANGLE_OFFSET, ANGLE_SPREAD = 5, 0.2
"""Tilts are smoothed over about 20% of their size; the offset, in degrees, keeps that above 0."""
GAIT_SPREAD, GAIT_TAIL = 0.2, 4
"""Wearers count for less as their gaits differ by more than the spread. The weight falls as a
power, not as a Gaussian, so that the nearest few still count for a gait that is unlike all."""
LIKELIHOOD_FLOOR = 0.02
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
            if (walking := own.y == walk).sum() < FEWEST_WALKING:
                continue
            tilts = _tilts(_unit(gravity(own.x)), walking)
            table = np.full((len(classes), len(ANGLES)), np.nan)
            for label in np.unique(own.y):
                if np.median(own.x[own.y == label][..., ACCELERATION_AXES].std(1)) < MOVEMENT_FLOOR:
                    table[label] = _density(tilts[own.y == label])
            gaits.append(_typical_gait(own.x, walking))
            tables.append(table)
        return cls(np.array(gaits), np.array(tables, np.float32)) if gaits else None

    def has_walk(self, probabilities: np.ndarray, classes: tuple[str, ...]) -> bool:
        return bool(_surely_walking(probabilities, classes).sum() >= FEWEST_WALKING)

    def reweigh(
        self, probabilities: np.ndarray, x: LongArray, classes: tuple[str, ...]
    ) -> np.ndarray:
        """Share the still classes' probability out anew, given the windows' tilts."""
        if not self.has_walk(probabilities, classes) or not self._still.any():
            return probabilities
        (likelihoods,) = self.likelihoods(probabilities, x, classes, ["both"])
        return self.shared_out(probabilities, likelihoods)

    def reweigh_from_past(
        self, probabilities: np.ndarray, x: np.ndarray, classes: tuple[str, ...], memory: Memory
    ) -> np.ndarray:
        """`reweigh` for one window, by the walking so far."""
        if not self._still.any():
            return probabilities
        likelihoods, has_walked = self.likelihoods_from_past(probabilities, x, classes, memory)
        return np.where(has_walked, self.shared_out(probabilities, likelihoods), probabilities)

    def likelihoods(
        self, probabilities: np.ndarray, x: LongArray, classes: tuple[str, ...],
        sides: Sequence[Side],
    ) -> list[np.ndarray]:  # fmt: skip
        """For each side, (windows, classes): how well the tilt from its walking suits each class.

        The windows must pass `has_walk`.
        """
        walking = _surely_walking(probabilities, classes)
        look_up = partial(self._looked_up, tables=self._tables_for(_typical_gait(x, walking)))
        directions = _unit(gravity(x))
        return [piecewise(look_up, _tilts(directions, walking, side), size=CHUNK) for side in sides]

    def likelihoods_from_past(
        self, probabilities: np.ndarray, x: np.ndarray, classes: tuple[str, ...], memory: Memory
    ) -> tuple[np.ndarray, np.ndarray]:
        """`likelihoods` for one window, by the walking so far; and whether there was enough."""
        is_walking = _surely_walking(probabilities, classes)
        walked = memory.keep("walked", memory.recall("walked", 1) + is_walking)
        direction = _unit(gravity(x))
        share = np.where(is_walking, 1 / walked.clip(1, NEARBY), 0)
        up = memory.moved_towards("up", direction, share)
        share = np.where(is_walking, 1 / walked.clip(1, GAIT_WINDOWS), 0)
        gait = memory.moved_towards("gait", _gaits(x), share)
        likelihoods = self._looked_up(_angles(direction, up), self._tables_for(gait[0]))
        return likelihoods, walked >= FEWEST_WALKING

    def shared_out(self, probabilities: np.ndarray, likelihoods: np.ndarray) -> np.ndarray:
        """Bayes' rule among the still classes, which keep the probability that they had in all."""
        before = probabilities[:, self._still].clip(1e-9)
        after = before.sum(1, keepdims=True) * normalised(before * likelihoods[:, self._still])
        return np.where(self._still, self._in_place(after), probabilities)

    @cached_property
    def _still(self) -> np.ndarray:
        """Which classes have tables."""
        return ~np.isnan(self.tilts).all(axis=(0, 2))

    @cached_property
    def _still_tables(self) -> tuple[np.ndarray, np.ndarray]:
        """Their `tilts`, with zeros for NaN; and (wearers, still classes): which are not NaN."""
        tables = self.tilts[:, self._still]
        return np.nan_to_num(tables), ~np.isnan(tables[..., 0])

    def _tables_for(self, gait: np.ndarray) -> np.ndarray:
        """(still classes, angles): the wearers' tables, averaged by how like this their gait is."""
        gait = gait[: self.gaits.shape[1]]  # files of version 1 lack the swing
        difference = np.square(self.gaits - gait).sum(1) / GAIT_SPREAD**2
        likeness = (1 + difference / GAIT_TAIL) ** -GAIT_TAIL
        tables, has_table = self._still_tables
        totals = likeness @ tables.reshape(len(tables), -1)
        return totals.reshape(tables.shape[1:]) / (likeness @ has_table)[:, None]

    def _looked_up(self, tilts: np.ndarray, tables: np.ndarray) -> np.ndarray:
        """(windows, classes): each table, interpolated at each tilt; 0 for a class without one."""
        nearness = np.maximum(1 - np.abs(tilts[:, None] - ANGLES) / ANGLE_STEP, 0)
        return self._in_place(nearness @ tables.swapaxes(0, 1) + LIKELIHOOD_FLOOR)

    def _in_place(self, values: np.ndarray) -> np.ndarray:
        """(windows, still classes) as (windows, classes), with zeros for the others."""
        return values @ np.eye(len(self._still))[self._still]


def _tilts(directions: np.ndarray, walking: np.ndarray, side: Side = "both") -> np.ndarray:
    """Each window's angle, in degrees, from the walking windows nearest to it in time."""
    # Running sums, so that the sum over any run of walking windows is one difference.
    totals = np.cumsum(np.vstack([np.zeros(3), directions[walking]]), axis=0)
    walked = np.cumsum(walking)  # how many walking windows there have been so far
    before = totals[walked] - totals[np.maximum(walked - NEARBY, 0)]
    after = totals[np.minimum(walked + NEARBY, walked[-1])] - totals[walked]
    up = before + after
    if side != "both":  # where that side has too little walking, the other helps out
        own = before if side == "before" else after
        count = walked if side == "before" else walked[-1] - walked
        up = np.where((count >= FEWEST_WALKING)[:, None], own, up)
    return _angles(directions, up)


def _angles(directions: np.ndarray, up: np.ndarray) -> np.ndarray:
    return np.degrees(np.arccos((directions * _unit(up)).sum(1).clip(-1, 1)))


def _density(tilts: np.ndarray) -> np.ndarray:
    """How likely each of `ANGLES` is: a Gaussian kernel estimate, on a logarithmic scale."""
    apart = np.log((ANGLES[:, None] + ANGLE_OFFSET) / (tilts + ANGLE_OFFSET)) / ANGLE_SPREAD
    return np.exp(-(apart**2) / 2).mean(1)


def _typical_gait(x: LongArray, walking: np.ndarray) -> np.ndarray:
    rows = np.flatnonzero(walking)
    return np.median(_gaits(loaded(x[rows[:: 1 + len(rows) // GAIT_WINDOWS]])), axis=0)


def _gaits(x: np.ndarray) -> np.ndarray:
    """(windows, 5): the sizes of their movement and of their swing. It needs no gyroscope."""
    span = min(ONE_STEP, x.shape[1] // 2)
    totals = np.cumsum(x[..., ACCELERATION_AXES], axis=1)
    swings = (totals[:, span:] - totals[:, :-span]) / span
    vertical_and_horizontal = movement_sizes(swings, ACCELERATION_AXES)[:, :2]
    return np.hstack([movement_sizes(x, ACCELERATION_AXES), vertical_and_horizontal])


def _surely_walking(probabilities: np.ndarray, classes: tuple[str, ...]) -> np.ndarray:
    return probabilities[:, _walking_class(classes)] > SURELY_WALKING


def _walking_class(classes: tuple[str, ...]) -> int | None:
    return next((i for i, name in enumerate(classes) if name.upper() == "WALKING"), None)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-6)
