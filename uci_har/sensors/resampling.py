"""Samples at any rate and with any jitter, to an even rate.

The filters are short convolutions in NumPy: `scipy.signal` takes longer to import than a whole
prediction may take. Having a finite reach also lets live use repeat them exactly.
"""

from collections.abc import Iterator
from functools import cache, reduce
from typing import NamedTuple, Self

import numpy as np

from uci_har.sensors.clock import Span
from uci_har.sensors.features import RATE
from uci_har.sensors.long_arrays import LongArray, joined, slices

CUTOFF = 20
"""In Hz, as in UCI HAR."""
REACH = 4
"""How many 50 Hz samples the low-pass looks to each side."""
CUBIC_BELOW = 75
"""In Hz. Below this rate, linear interpolation would flatten a footfall, so it is cubic."""
ROUND_UP = 0.3
"""Samples are interpolated at a whole multiple of the grid's rate. Adding this before rounding
moves a 50 Hz grid up to the next multiple from 60 Hz, 110 Hz and so on."""
MAX_FACTOR = 40
"""2,000 Hz is as finely as anything is interpolated."""
ON_THE_GRID = 1e-8
"""The share of a step within which a sample needs no interpolating, to float32's precision."""
BATCH = 1 << 14
"""Samples that are made at a time, to stay in the processor's cache."""


def shared_spans(first: list[Span], second: list[Span]) -> list[Span]:
    """Where both have samples: wherever a span starts before the one before it has ended."""
    starts, ends = np.sort(np.reshape([*first, *second], (-1, 2)), axis=0).T.tolist()
    return [(start, end) for start, end in zip(starts[1:], ends, strict=False) if start < end]


class Grid(NamedTuple):
    """The even rate to which samples are brought, and the cutoff of the low-pass, both in Hz."""

    rate: float = RATE
    cutoff: float = CUTOFF

    @classmethod
    def of_model(cls, rate: float) -> Self:
        """Below 50 Hz the cutoff falls with the rate. Above, recordings hold no more to keep."""
        return cls(rate, CUTOFF * min(1, rate / RATE))

    @property
    def reach(self) -> int:
        """How many of its samples the low-pass looks to each side."""
        return round(REACH * max(1, self.rate / RATE))


USUAL_GRID = Grid()


def at_rate(samples: np.ndarray, rate: float) -> LongArray:
    """A recording's samples at a model's own rate."""
    if rate == RATE:
        return samples
    seconds = joined(np.arange(part.start, part.stop) / RATE for part in slices(len(samples)))
    # A higher rate needs no filter: a cutoff at half of it changes nothing.
    grid = Grid.of_model(rate) if rate < RATE else Grid(rate, rate / 2)
    parts = slices(count_at_rate(len(samples), rate), BATCH)
    return joined(resample_rows(seconds, samples, 0, rows, RATE, grid) for rows in parts)


def count_at_rate(count: int, rate: float) -> int:
    return int((count - 1) * rate / RATE) + 1


def resample(
    seconds: LongArray, values: LongArray, start: float, count: int, rate: float,
    to: Grid = USUAL_GRID,
) -> np.ndarray:  # fmt: skip
    """(count, channels) on a grid from `start`: interpolated at about `rate`, then low-passed."""
    return np.ascontiguousarray(resample_rows(seconds, values, start, slice(0, count), rate, to))


def resample_rows(
    seconds: LongArray, values: LongArray, start: float, rows: slice, rate: float,
    to: Grid = USUAL_GRID,
) -> np.ndarray:  # fmt: skip
    """These `rows` of what `resample` gives."""
    factor = int(min(max(1, round(rate / to.rate + ROUND_UP)), MAX_FACTOR))
    steps = np.arange((rows.start - to.reach) * factor, (rows.stop - 1 + to.reach) * factor + 1)
    grid = start + steps / (to.rate * factor)
    before, after = seconds.searchsorted(grid[[0, -1]])
    near = slice(max(0, before - 3), after + 3)  # enough for the slopes at each end
    channels = np.ascontiguousarray(np.asarray(values[near]).T)
    interpolate = _cubic if rate < CUBIC_BELOW else _linear
    taps = low_pass(to, factor)
    resampled = np.empty((len(channels), rows.stop - rows.start), np.float32)
    for channel, even in enumerate(interpolate(grid, np.asarray(seconds[near]), channels)):
        # The polyphase form of `np.convolve(even, taps, "valid")[::factor]`, for symmetric taps.
        phases = (np.correlate(even[n::factor], taps[n::factor]) for n in range(factor))
        resampled[channel] = reduce(np.add, phases)
    return resampled.T


def _linear(grid: np.ndarray, seconds: np.ndarray, channels: np.ndarray) -> Iterator[np.ndarray]:
    return (np.interp(grid, seconds, values) for values in channels)


def _cubic(grid: np.ndarray, seconds: np.ndarray, channels: np.ndarray) -> Iterator[np.ndarray]:
    """Hermite interpolation, with each sample's slope taken from its two neighbours."""
    index = np.searchsorted(seconds, grid, "right").clip(1, len(seconds) - 1) - 1
    following = index + 1
    spacing = np.gradient(seconds).clip(1e-9)
    step = np.diff(seconds)[index].clip(1e-9)
    part = ((grid - seconds[index]) / step).clip(0, 1)
    rest = 1 - part
    if (np.minimum(part, rest) < ON_THE_GRID).all():
        yield from channels[:, np.where(part < rest, index, following)].astype(float)
        return
    for values in channels:
        slopes = np.gradient(values) / spacing
        rise = np.diff(values)[index]
        bend = rest * (slopes[index] * step - rise) - part * (slopes[following] * step - rise)
        yield values[index] + part * (rise + rest * bend)


@cache
def low_pass(grid: Grid, factor: int = 1) -> np.ndarray:
    """Its taps, for samples at `factor` times the grid's rate."""
    offsets = np.arange(-grid.reach * factor, grid.reach * factor + 1) / (grid.rate * factor)
    taps = np.sinc(2 * grid.cutoff * offsets) * np.hamming(len(offsets))
    return taps / taps.sum()
