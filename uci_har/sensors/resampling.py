"""Samples at any rate and with any jitter, to an even 50 Hz.

The filters are short convolutions in NumPy: `scipy.signal` takes longer to import than a whole
prediction may take. Having a finite reach also lets live use repeat them exactly.
"""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from uci_har.sensors.clock import GAP
from uci_har.sensors.features import RATE

CUTOFF = 20
"""In Hz, as in UCI HAR."""
REACH = 4
"""How many 50 Hz samples the low-pass looks to each side."""
MIN_RATE = 18
CUBIC_BELOW = 75
"""Between samples any further apart, straight lines would flatten a footfall."""
Span = tuple[float, float]


def unbroken_spans(seconds: np.ndarray, pauses: Sequence[float] = ()) -> list[Span]:
    """The first and last time of each run of samples with no gap or pause in it."""
    breaks = np.diff(seconds) > GAP
    cuts = np.searchsorted(seconds, pauses)
    breaks[cuts[(cuts > 0) & (cuts < len(seconds))] - 1] = True
    last = np.flatnonzero(breaks)
    return list(
        zip(
            seconds[np.append(0, last + 1)].tolist(),
            seconds[np.append(last, -1)].tolist(),
            strict=True,
        )
    )


def shared_spans(first: list[Span], second: list[Span]) -> list[Span]:
    """Where both have samples."""
    shared, index = [], 0
    for start, end in first:
        while index < len(second) and second[index][0] < end:
            if second[index][1] > start:
                shared.append((max(start, second[index][0]), min(end, second[index][1])))
            if second[index][1] > end:
                break
            index += 1
    return shared


def sample_rate(seconds: np.ndarray) -> float:
    """Samples over duration, outside gaps. A typical step would be fooled by rounded stamps."""
    steps = np.diff(seconds)
    usual = steps[steps <= max(GAP, 2 * np.median(steps))]
    return len(usual) / usual.sum() if usual.any() else math.inf


def resample(
    seconds: np.ndarray, values: np.ndarray, start: float, count: int, rate: float
) -> np.ndarray:
    """(count, channels) at 50 Hz from `start`: interpolated at about `rate`, then low-passed."""
    factor = int(min(max(1, round(rate / RATE + 0.3)), 40))
    margin = REACH * factor
    grid = start + np.arange(-margin, (count - 1) * factor + margin + 1) / (RATE * factor)
    resampled = np.empty((count, values.shape[1]), np.float32)
    for channel in range(values.shape[1]):
        even = (_cubic if rate < CUBIC_BELOW else np.interp)(grid, seconds, values[:, channel])
        resampled[:, channel] = np.convolve(even, _low_pass(factor), "valid")[::factor]
    return resampled


def _cubic(grid: np.ndarray, seconds: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Hermite interpolation, with each sample's slope taken from its two neighbours."""
    index = np.searchsorted(seconds, grid, "right").clip(1, len(seconds) - 1) - 1
    slopes = np.gradient(values) / np.gradient(seconds).clip(1e-9)
    step, rise = np.diff(seconds)[index].clip(1e-9), np.diff(values)[index]
    part = ((grid - seconds[index]) / step).clip(0, 1)
    bend = (1 - part) * (slopes[index] * step - rise) - part * (slopes[index + 1] * step - rise)
    return values[index] + part * (rise + (1 - part) * bend)


@cache
def _low_pass(factor: int) -> np.ndarray:
    offsets = np.arange(-REACH * factor, REACH * factor + 1) / (RATE * factor)
    taps = np.sinc(2 * CUTOFF * offsets) * np.hamming(len(offsets))
    return taps / taps.sum()
