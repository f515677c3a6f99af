"""When a device lay untouched. The noise, tilt and time are the defaults of GGIR's rule."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from uci_har.calibration.measures import LONG_GAP, NOISE
from uci_har.sensors.channels import ACCELERATION_AXES
from uci_har.sensors.features import RATE
from uci_har.sensors.recording import Recording

NOT_WORN = "NOT_WORN"
TILT = 0.05
"""In g: about 3°. An axis whose mean has changed by this much has been turned."""
LEAST_SECONDS = 60 * 60
"""Of recorded time. People who are awake move sooner than this."""
EPOCH = 10 * RATE
"""Samples. Over much longer, a sleeper's twitch would be averaged away."""


class Epoch(NamedTuple):
    start: float
    end: float
    gravity: np.ndarray  # the mean of each axis


def not_worn(recording: Recording, times: np.ndarray) -> np.ndarray:
    """Whether the device lay untouched at each of `times`, which are seconds in order."""
    untouched = np.zeros(len(times), bool)
    recorded = sum(len(stretch.samples) for stretch in recording.stretches) / RATE
    if "acceleration" not in recording.sensors or recorded < LEAST_SECONDS:
        return untouched
    for run in _motionless_runs(recording):
        if sum(epoch.end - epoch.start for epoch in run) >= LEAST_SECONDS:
            first, last = np.searchsorted(times, [run[0].start, run[-1].end])
            untouched[first:last] = True
    return untouched


def _motionless_runs(recording: Recording) -> Iterator[list[Epoch]]:
    """Epochs in a row with no movement, no turn and no long gap."""
    run: list[Epoch] = []
    for start, samples in recording.stretches:
        acceleration, position = samples[:, ACCELERATION_AXES], 0
        for part in np.array_split(acceleration, max(1, len(samples) // EPOCH)):
            end = position + len(part)
            epoch = Epoch(start + position / RATE, start + end / RATE, part.mean(axis=0))
            position = end
            is_quiet = part.std(axis=0).max() < NOISE
            if run and not (is_quiet and _continues(run, epoch)):
                yield run
                run = []
            if is_quiet:
                run.append(epoch)
    yield run


def _continues(run: list[Epoch], epoch: Epoch) -> bool:
    turned = np.abs(epoch.gravity - run[0].gravity).max() >= TILT
    return not turned and epoch.start - run[-1].end <= LONG_GAP
