"""Answers from a model for any placement, which has learned `unknown` as a class of its own.

It names a posture only where it is sure enough, and otherwise says `STILL`.
"""

from dataclasses import dataclass

import numpy as np

from uci_har.calibration.calibration import UNKNOWN, Answers, Evidence
from uci_har.calibration.measures import (
    LONG_GAP,
    NOISE,
    by_gyroscope,
    gyroscope_works,
    spread,
    upward,
)
from uci_har.calibration.memory import Memory
from uci_har.calibration.posture import Postures
from uci_har.calibration.smoothing import even_transitions, smooth, smooth_from_past
from uci_har.calibration.temperature import normalised, sharpen
from uci_har.metrics import bounds
from uci_har.sensors.long_arrays import LongArray

STILL = "STILL"
"""At rest, in a posture that is not known."""
POSTURES = ("SITTING", "STANDING", "LAYING")
STAY = 0.99
"""The chance that the next window has the same kind of movement: bouts of about two minutes."""
ON_FOOT = ("WALKING", "WALKING_UPSTAIRS", "WALKING_DOWNSTAIRS")
CHANGE_ON_FOOT = 0.05
"""The chance of a change between any two of those, since a flight of stairs takes only seconds."""
OVERLAP = 0.5
"""Neighbours share half their samples, so each window counts as half a piece of evidence."""
SHIFT, SHIFT_LAG = np.radians(6), 2
"""A rest ends where the device tilts by this much within so many windows."""
LIKELIER_THAN_NOT = 0.5
"""Where walking shows which way is up, a posture is named from this probability."""
LEAST_TILT_ODDS = {True: 0.0, False: 3.0}
"""With a gyroscope and without: how far the tilt alone must favour sitting over standing, or the
reverse, for either to be named. Without one the network can hardly tell the two apart, and
takes most rest at the waist for standing. For HAPT's training people, odds of 3 cut the sitting
that is called standing from 26% to 6%, and odds of 2 to 10%. With a gyroscope it is 3% as it is."""
LEVEL, SENSOR_NOISE = np.radians(10), 0.007
"""A device within this angle of flat, and moving by less than this in g, may be on a table."""
MOTIONLESS_WINDOWS = 235
"""Five minutes. A device that shows only noise for this long may be lying somewhere, too."""


@dataclass(frozen=True)
class OpenSetCalibration:
    """The two pairs are by whether the recording has a gyroscope."""

    postures: Postures
    inverse_temperatures: dict[bool, float]  # for a bout's mean probabilities
    thresholds: dict[bool, float]  # the least probability at which the signal alone names a posture

    def possible_answers(self, classes: tuple[str, ...]) -> tuple[str, ...]:
        return (*(name for name in classes if name != UNKNOWN), STILL, UNKNOWN)

    def answer(self, evidence: Evidence, classes: tuple[str, ...], smoothed: bool) -> Answers:
        """The answers for one recording. Unless `smoothed`, each window stands on its own."""
        is_posture = np.isin(classes, POSTURES)
        has_gyroscope = evidence.has_gyroscope & gyroscope_works(evidence.x)
        threshold = by_gyroscope(self.thresholds, has_gyroscope)
        is_doubtful = _may_be_put_down(evidence, smoothed)
        if smoothed:
            probabilities = bout_means(evidence, classes)
            inverse_temperature = self.inverse_temperatures[evidence.has_gyroscope]
            movement = sharpen(movements(probabilities, is_posture), inverse_temperature)
            for spell in _spells(evidence):
                if self.postures.has_walk(probabilities[spell], classes):
                    probabilities[spell], by_tilt = self._between_walks(
                        probabilities[spell], evidence.x[spell], classes
                    )
                    is_doubtful[spell] |= _tilt_leaves_doubt(
                        probabilities[spell], by_tilt, classes, has_gyroscope[spell]
                    )
                    threshold[spell] = LIKELIER_THAN_NOT
        else:
            probabilities = evidence.probabilities
            movement = movements(probabilities, is_posture)

        return self._decided(movement, probabilities, threshold, is_doubtful, classes)

    def answer_from_past(
        self, evidence: Evidence, classes: tuple[str, ...], memory: Memory
    ) -> Answers:
        """The answer for the latest window of a stream, from its bout and the walking so far."""
        x, _, _, has_gyroscope, _ = evidence
        is_posture = np.isin(classes, POSTURES)
        probabilities = _bout_mean_so_far(evidence, classes, memory)
        inverse_temperature = by_gyroscope(self.inverse_temperatures, has_gyroscope)
        movement = sharpen(movements(probabilities, is_posture), inverse_temperature)
        by_tilt, has_walked = self.postures.likelihoods_from_past(probabilities, x, classes, memory)
        reweighed = self.postures.shared_out(probabilities, by_tilt)
        probabilities = np.where(has_walked, reweighed, probabilities)
        threshold = np.where(
            has_walked, LIKELIER_THAN_NOT, by_gyroscope(self.thresholds, has_gyroscope)
        )
        shaking = spread(x)
        in_a_row = np.where(shaking < NOISE, memory.recall("motionless", 1) + 1, 0)
        has_lain_long = memory.keep("motionless", in_a_row) >= MOTIONLESS_WINDOWS
        is_unclear = has_walked & _tilt_leaves_doubt(probabilities, by_tilt, classes, has_gyroscope)
        is_doubtful = _lies_flat(x, shaking) | has_lain_long | is_unclear
        return self._decided(movement, probabilities, threshold, is_doubtful, classes)

    def _between_walks(
        self, probabilities: np.ndarray, x: LongArray, classes: tuple[str, ...]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The probabilities given the windows' tilts; and those that the tilts alone would give.

        If the device was turned between two walks, they disagree, and no posture is sure.
        """
        sides = self.postures.likelihoods(probabilities, x, classes, ("before", "after"))
        reweighed = [self.postures.shared_out(probabilities, side) for side in sides]
        return np.mean(reweighed, axis=0), np.mean([normalised(side) for side in sides], axis=0)

    def _decided(
        self, movement: np.ndarray, probabilities: np.ndarray, threshold: np.ndarray,
        is_doubtful: np.ndarray, classes: tuple[str, ...],
    ) -> Answers:  # fmt: skip
        """The likeliest kind of movement; and for a rest, its posture if that is sure enough."""
        number_of, is_posture = self.possible_answers(classes).index, np.isin(classes, POSTURES)
        kinds = np.array([*map(number_of, np.array(classes)[~is_posture]), number_of(STILL)])
        postures = np.array([*map(number_of, np.array(classes)[is_posture])])

        kind = np.choose(movement.argmax(1), kinds)
        posture = sharpen(probabilities[:, is_posture], 1)  # normalised over the postures alone
        is_named = (kind == number_of(STILL)) & (posture.max(1) >= threshold) & ~is_doubtful
        numbers = np.where(is_named, np.choose(posture.argmax(1), postures), kind)
        confidence = movement.max(1) * np.where(is_named, posture.max(1), 1)
        return Answers(numbers, np.where(kind == number_of(UNKNOWN), 0, confidence))


def movements(probabilities: np.ndarray, is_posture: np.ndarray) -> np.ndarray:
    """The probabilities of the classes that are no postures; then, last, that of any posture."""
    return np.column_stack([probabilities[:, ~is_posture], probabilities[:, is_posture].sum(1)])


def movement_transitions(classes: tuple[str, ...]) -> np.ndarray:
    """Between the columns of `movements`."""
    kinds = [*(name for name in classes if name not in POSTURES), STILL]
    on_foot = np.isin(kinds, ON_FOOT)
    changes = even_transitions(len(kinds), STAY)
    changes[np.ix_(on_foot, on_foot)] = CHANGE_ON_FOOT
    np.fill_diagonal(changes, 0)
    return changes + np.diag(1 - changes.sum(1))


def bout_means(evidence: Evidence, classes: tuple[str, ...]) -> np.ndarray:
    """Smoothing finds the bouts, and each window gets its bout's mean probabilities.

    The smoothed probabilities themselves would be far too sure: a network that misjudges someone's
    gait does so in every window, and a hundred windows know little more than five.
    """
    movement = sharpen(movements(evidence.probabilities, np.isin(classes, POSTURES)), OVERLAP)
    kinds = smooth(movement, evidence.stretches, movement_transitions(classes)).argmax(1)
    up = upward(evidence.x)
    has_shifted = np.zeros(len(up), bool)
    has_shifted[SHIFT_LAG:] = _has_shifted(up[:-SHIFT_LAG], up[SHIFT_LAG:])
    begins = (np.diff(kinds, prepend=-1) != 0) | (np.diff(evidence.stretches, prepend=-1) != 0)
    is_resting = kinds == movement.shape[1] - 1  # the last column is that of any posture
    starts = np.flatnonzero(begins | (has_shifted & is_resting))
    lengths = np.diff(starts, append=len(kinds))
    means = np.add.reduceat(evidence.probabilities.astype(float), starts) / lengths[:, None]
    return np.repeat(means, lengths, axis=0)


def _bout_mean_so_far(evidence: Evidence, classes: tuple[str, ...], memory: Memory) -> np.ndarray:
    """`bout_means` for the latest window of a stream."""
    movement = sharpen(movements(evidence.probabilities, np.isin(classes, POSTURES)), OVERLAP)
    kind = smooth_from_past(movement, memory, movement_transitions(classes)).argmax(1)
    goes_on = kind == memory.delayed("kind", kind, 1)

    up = upward(evidence.x)
    earlier = memory.delayed("way up", up, SHIFT_LAG)
    is_resting, is_known = kind == movement.shape[1] - 1, np.abs(earlier).sum(1) > 0
    has_shifted = is_resting & is_known & _has_shifted(earlier, up)

    so_far = np.where(goes_on & ~has_shifted, memory.recall("bout length", 1), 0)
    length = memory.keep("bout length", so_far + 1)
    return memory.moved_towards("bout mean", evidence.probabilities, 1 / length)


def _has_shifted(earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
    return (earlier * later).sum(1) < np.cos(SHIFT)


def _spells(evidence: Evidence) -> list[slice]:
    """The parts of a recording between long gaps."""
    starts = np.zeros(len(evidence.x)) if evidence.starts is None else evidence.starts
    gaps_so_far = np.cumsum(np.diff(starts, prepend=starts[0]) > LONG_GAP)
    return [slice(*ends) for ends in bounds(gaps_so_far)]


def _tilt_leaves_doubt(
    probabilities: np.ndarray, by_tilt: np.ndarray, classes: tuple[str, ...],
    has_gyroscope: bool | np.ndarray,
) -> np.ndarray:  # fmt: skip
    """Where the likeliest posture is sitting or standing, but the tilt suits the other too well."""
    sitting, standing = classes.index("SITTING"), classes.index("STANDING")
    likeliest = (probabilities * np.isin(classes, POSTURES)).argmax(1)
    odds = by_gyroscope(LEAST_TILT_ODDS, has_gyroscope)
    may_stand = by_tilt[:, sitting] < odds * by_tilt[:, standing]
    may_sit = by_tilt[:, standing] < odds * by_tilt[:, sitting]
    return ((likeliest == sitting) & may_stand) | ((likeliest == standing) & may_sit)


def _may_be_put_down(evidence: Evidence, smoothed: bool) -> np.ndarray:
    movement = spread(evidence.x)
    result = _lies_flat(evidence.x, movement)
    if not smoothed:
        return result
    for start, end in bounds(movement < NOISE):
        if movement[start] < NOISE and end - start >= MOTIONLESS_WINDOWS:
            result[start:end] = True
    return result


def _lies_flat(x: LongArray, movement: np.ndarray) -> np.ndarray:
    """Phones and watches have their z axis through the screen."""
    return (np.abs(upward(x)[:, -1]) > np.cos(LEVEL)) & (movement < SENSOR_NOISE)
