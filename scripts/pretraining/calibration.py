"""Calibrating the pretrained model on data sets that a network has not seen."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scripts.pretraining.windows import CLASSES, LEAST_MOVEMENT, class_of, movement_size
from uci_har import Model
from uci_har.calibration.calibration import Evidence
from uci_har.calibration.open_set import (
    POSTURES,
    OpenSetCalibration,
    bout_means,
    movements,
)
from uci_har.calibration.posture import Postures
from uci_har.calibration.temperature import fit_inverse_temperature, sharpen
from uci_har.data.corpus import Trial
from uci_har.data.dataset import Samples
from uci_har.sensors.features import STEP, WINDOW
from uci_har.training.holdout import sharpened

IS_POSTURE = np.isin(CLASSES, POSTURES)
MOST_WINDOWS = 16
"""Of one trial, so that no long one outweighs the others."""
RIGHT_WHEN_NAMED = 0.93
"""The threshold is the lowest at which this share of the postures that are named are right."""


class HeldOut(NamedTuple):
    """Trials, and a network that was trained without their data sets."""

    model: Model
    trials: Sequence[Trial]


class TrialAnswers(NamedTuple):
    """What a network made of some trials' windows, and their labels."""

    evidence: Evidence
    y: np.ndarray
    is_as_labelled: np.ndarray  # False for the rest with which a trial of movement begins and ends

    def smoothed(self, inverse_temperature: float) -> np.ndarray:
        """The probabilities of each window's bout, had the network been given that temperature."""
        probabilities = sharpen(self.evidence.probabilities, inverse_temperature)
        evidence = self.evidence._replace(probabilities=probabilities)
        return bout_means(evidence, CLASSES)[self.is_as_labelled]


def calibrate(model: Model, trials: Sequence[Trial], held_out: Sequence[HeldOut]) -> Model:
    """`model`, trained on all the `trials`, with the calibration fitted on `held_out`."""
    trial_answers = {
        has_gyroscope: [_answers(*one, has_gyroscope) for one in held_out]
        for has_gyroscope in (True, False)
    }
    everything = trial_answers[True] + trial_answers[False]
    y = np.concatenate([answers.y[answers.is_as_labelled] for answers in everything])
    unsmoothed = np.vstack([a.evidence.probabilities[a.is_as_labelled] for a in everything])
    in_graph = _inverse_temperature(y, unsmoothed)

    of_bouts, thresholds = {}, {}
    for has_gyroscope, parts in trial_answers.items():
        y = np.concatenate([answers.y[answers.is_as_labelled] for answers in parts])
        smoothed = np.vstack([answers.smoothed(in_graph) for answers in parts])
        of_bouts[has_gyroscope] = _inverse_temperature(y, smoothed)
        resting = IS_POSTURE[y] & IS_POSTURE[smoothed.argmax(1)]
        thresholds[has_gyroscope] = _threshold(y[resting], smoothed[resting])
    calibration = OpenSetCalibration(fit_postures(trials), of_bouts, thresholds)
    return replace(sharpened(model, in_graph), calibration=calibration)


def _inverse_temperature(y: np.ndarray, probabilities: np.ndarray) -> float:
    """Fitted on the kinds of movement, with all postures as one. Postures have a threshold."""
    kinds = movements(np.eye(len(CLASSES))[y], IS_POSTURE).argmax(1)
    return fit_inverse_temperature(kinds, movements(probabilities, IS_POSTURE))


def fit_postures(trials: Sequence[Trial]) -> Postures:
    """Each of a person's devices is a wearer of its own."""
    useful = [trial for trial in trials if class_of(trial) in ("WALKING", *POSTURES)]
    rows, trial_numbers = _windows(useful)
    devices = [(trial.data_set, trial.person, trial.placement) for trial in useful]
    number_of = {device: number for number, device in enumerate(dict.fromkeys(devices))}
    wearers = np.array([number_of[device] for device in devices])[trial_numbers]
    has_rest = np.isin(wearers, wearers[IS_POSTURE[rows.y]])
    return Postures.fit(Samples(rows.x, rows.y, wearers)[has_rest], CLASSES)


def _answers(model: Model, trials: Sequence[Trial], has_gyroscope: bool) -> TrialAnswers:
    rows, numbers = _windows([t for t in trials if t.has_gyroscope or not has_gyroscope])
    x = rows.x if has_gyroscope else model.schema.without_gyroscope(rows.x)
    evidence = Evidence(x, model.probabilities(x), numbers, has_gyroscope)
    return TrialAnswers(evidence, rows.y, IS_POSTURE[rows.y] | (movement_size(x) > LEAST_MOVEMENT))


def _windows(trials: Sequence[Trial]) -> tuple[Samples, np.ndarray]:
    """The windows of the trials that have a class, and the number of each one's trial."""
    x, y, numbers = [], [], []
    for number, trial in enumerate(trials):
        if name := class_of(trial):
            for first in range(0, len(trial.samples) - WINDOW + 1, STEP)[:MOST_WINDOWS]:
                x.append(trial.samples[first : first + WINDOW])
                y.append(CLASSES.index(name))
                numbers.append(number)
    return Samples(np.array(x), np.array(y)), np.array(numbers)


def _threshold(y: np.ndarray, probabilities: np.ndarray) -> float:
    """The lowest probability from which `RIGHT_WHEN_NAMED` of the postures are right."""
    posture = sharpen(probabilities[:, IS_POSTURE], 1)  # given that it is some posture
    surest_first = np.argsort(-posture.max(1))
    is_right = (np.flatnonzero(IS_POSTURE)[posture.argmax(1)] == y)[surest_first]
    right_so_far = np.cumsum(is_right) / np.arange(1, len(y) + 1)
    enough = np.flatnonzero(right_so_far >= RIGHT_WHEN_NAMED)
    return float(posture.max(1)[surest_first[enough[-1]]]) if len(enough) else 1.0
