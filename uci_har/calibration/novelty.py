"""How far a window lies from everything that a model was trained on.

A network is confident even about input it has never seen, and its hidden layers hide the
difference. Plain physical measures of the window keep it.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from uci_har.calibration import measures
from uci_har.data.dataset import Samples
from uci_har.data.protocol import people_in
from uci_har.data.spec import InputSpec
from uci_har.data.splits import folds
from uci_har.errors import HarError
from uci_har.models.recipes import Recipe
from uci_har.sensors.long_arrays import LongArray, loaded

NEIGHBOURS, MOST_FOLDS = 5, 7
MOST_HELD_OUT = 3000
"""Windows of each fold, from whose distances the threshold is taken."""
THRESHOLD_QUANTILE = 0.98
"""The novelty threshold is this quantile of the distances of held-out people's windows."""
LEAST_THRESHOLD = 1.0
"""One person's few recordings are so alike that their own spread would reject their next one."""
WITHOUT_GYROSCOPE = 0.4
"""The share of references that lack one, for a model that can do without."""
GRAVITY_WEIGHT, TILT_WEIGHT = 3, 4
"""A distance of 1 is a factor of e in some movement, of 1.4 in gravity, or a tilt of 14°."""
RESTING = 0.1
"""In g. A window that moves less is at rest: any gait moves more."""
TILT_THRESHOLD = 35
"""In degrees. The tilt within one posture varies by less."""
HALF_TURNS = np.array([(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)], np.float32)
"""The four ways to slide a phone into a pocket."""
CHUNK = 256
"""Windows at a time, to stay in the processor's cache."""


@dataclass(frozen=True)
class Novelty:
    """`thresholds` are distances, for recordings that have a gyroscope (True) and that lack one."""

    references: np.ndarray  # the measures of a sample of the training windows
    thresholds: dict[bool, float]
    rests: np.ndarray | None = None  # (n, 3) directions of gravity: see `with_rest_orientations`

    @classmethod
    def fit(cls, rows: Samples, spec: InputSpec, recipe: Recipe, rng: np.random.Generator) -> Self:
        """No network is needed, so several groups of people are held out in turn."""
        references = _references(rows, spec, recipe, rng)
        people = people_in(rows)
        try:
            splits = folds(rows, min(people, MOST_FOLDS) if people > 1 else 2)
        except HarError:
            return cls(references, dict.fromkeys((True, False), LEAST_THRESHOLD))
        found: dict[bool, list[float]] = {True: [], False: []}
        for kept, held, _ in splits:
            others = _references(rows[kept], spec, recipe, rng)
            x = rows.x[rng.permutation(held)[:MOST_HELD_OUT]]
            found[True].extend(_distances(x, others))
            found[False].extend(_distances(spec.without_gyroscope(x), others))
        least = LEAST_THRESHOLD if people < 2 else 0.0
        thresholds = {
            k: max(least, float(np.quantile(v, THRESHOLD_QUANTILE))) for k, v in found.items()
        }
        return cls(references, thresholds)

    def of(self, x: LongArray, has_gyroscope: bool | np.ndarray) -> np.ndarray:
        """Each window's distance as a multiple of the threshold: above 1, it is unknown."""
        threshold = measures.by_gyroscope(self.thresholds, has_gyroscope)
        novelty = _distances(x, self.references) / threshold
        if self.rests is None:
            return novelty
        nearest = (measures.upward(x) @ self.rests.T).max(axis=1) if len(self.rests) else -1.0
        tilt = np.degrees(np.arccos(np.clip(nearest, -1, 1)))
        return np.maximum(novelty, np.where(_is_resting(x), tilt / TILT_THRESHOLD, 0))

    def with_rest_orientations(self, x: np.ndarray) -> Self:
        """A copy for which a rest is novel unless the device is tilted as in some rest among `x`.

        A model of any orientation that lacks a posture would otherwise mistake it for another.
        """
        ways_up = np.unique(measures.upward(x[_is_resting(x)]).round(1), axis=0)
        ways_up /= np.linalg.norm(ways_up, axis=1, keepdims=True)
        return replace(self, rests=(HALF_TURNS[:, None] * ways_up).reshape(-1, 3))


def _is_resting(x: LongArray) -> np.ndarray:
    return measures.spread(x) < RESTING


def _references(
    rows: Samples, spec: InputSpec, recipe: Recipe, rng: np.random.Generator
) -> np.ndarray:
    """The measures of a sample of the windows, as training showed them to the network."""
    if not spec.is_motion_signals:
        return rows.x[rng.permutation(len(rows))[: recipe.references]]
    x = rows.x[np.resize(rng.permutation(len(rows)), recipe.references)]
    augmentation = recipe.augmentation
    if augmentation.drop_gyroscope:
        augmentation = replace(augmentation, drop_gyroscope=WITHOUT_GYROSCOPE)
    described = _describe(augmentation.on_other_phones(x, spec, np.arange(len(x)), rng))
    return described[:, :-3] if recipe.any_orientation else described  # less the way up


def _describe(x: np.ndarray) -> np.ndarray:
    """(windows, 10): six sizes of movement, the size of gravity, and the way up."""
    size = np.linalg.norm(measures.gravity(x), axis=1).clip(measures.LEAST_GRAVITY)
    gravity, tilt = GRAVITY_WEIGHT * np.log(size), TILT_WEIGHT * measures.upward(x)
    return np.column_stack([measures.both_sensors(x), gravity, tilt]).astype(np.float32)


def _distances(x: LongArray, references: np.ndarray) -> np.ndarray:
    """Each row's mean distance to its nearest references, in the measures that those hold."""
    count, squares, means = min(NEIGHBOURS, len(references)), np.square(references).sum(1), []
    for rows in (loaded(x[first : first + CHUNK]) for first in range(0, len(x), CHUNK)):
        if rows.shape[1:] != references.shape[1:]:  # motion features are such measures already
            rows = _describe(rows)[:, : references.shape[1]]
        # |a - b|² = |a|² - 2ab + |b|², and |a|² does not change which are nearest.
        nearest = np.partition(squares - 2 * rows @ references.T, count - 1, axis=1)[:, :count]
        means.append(np.sqrt(np.abs(nearest + np.square(rows).sum(1, keepdims=True))).mean(1))
    return np.concatenate(means)
