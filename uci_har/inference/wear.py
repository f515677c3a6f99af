"""When a device lay untouched. The noise, tilt and time are the defaults of GGIR's rule."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from uci_har.calibration.measures import LONG_GAP, NOISE, gravity, spread
from uci_har.sensors.features import RATE
from uci_har.sensors.recording import Recording, Stretch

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
    gravity: list[float]  # the mean of each axis
    spread: float


def not_worn(recording: Recording, times: np.ndarray) -> np.ndarray:
    """Whether the device lay untouched at each of `times`, which are seconds in order."""
    untouched = np.zeros(len(times), bool)
    if "acceleration" not in recording.sensors or recording.duration < LEAST_SECONDS:
        return untouched
    for run in _motionless_runs(recording):
        if sum(epoch.end - epoch.start for epoch in run) >= LEAST_SECONDS:
            first, last = np.searchsorted(times, [run[0].start, run[-1].end])
            untouched[first:last] = True
    return untouched


def _motionless_runs(recording: Recording) -> Iterator[list[Epoch]]:
    """Epochs in a row with no movement, no turn and no long gap."""
    run: list[Epoch] = []
    for epoch in chain.from_iterable(map(_epochs, recording.stretches)):
        is_quiet = epoch.spread < NOISE
        if run and not (is_quiet and _continues(run, epoch)):
            yield run
            run = []
        if is_quiet:
            run.append(epoch)
    yield run


def _epochs(stretch: Stretch) -> Iterator[Epoch]:
    """The first few have a sample more than the others, so that none is left over."""
    count = max(1, len(stretch.samples) // EPOCH)
    length, longer = divmod(len(stretch.samples), count)
    first = 0
    for number, size in [(longer, length + 1), (count - longer, length)]:
        edges = first + size * np.arange(number + 1)
        x = stretch.samples[first : edges[-1]].reshape(number, size, stretch.samples.shape[1])
        times = (stretch.start + edges / RATE).tolist()
        yield from map(Epoch, times, times[1:], gravity(x).tolist(), spread(x).tolist())
        first = int(edges[-1])


def _continues(run: list[Epoch], epoch: Epoch) -> bool:
    turned = any(abs(a - b) >= TILT for a, b in zip(epoch.gravity, run[0].gravity, strict=True))
    return not turned and epoch.start - run[-1].end <= LONG_GAP
