"""Hashes by which a signal is recognised in another, wherever either was cut.

Every run of samples is hashed, and the least hash of each short span is kept. Two cuts of one
signal keep many of the same hashes, as a local minimum does not depend on where the spans begin.
"""

from typing import NamedTuple, Self

import numpy as np

from uci_har.sensors.long_arrays import LongArray

RUN = 16
"""Samples. So many in a row do not agree by chance, even on a coarse sensor."""
MARKS_PER_ROW = 16
SAMPLES_PER_MARK = 8
NO_MARK = np.iinfo(np.uint64).max
CHUNK_VALUES = 1 << 17
"""Values at a time, to stay in the processor's cache."""
CHUNK_SAMPLES = 1 << 15
"""Likewise, for three axes. It is a multiple of `SAMPLES_PER_MARK`."""
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
"""The usual multiplier of Fibonacci hashing."""
_HALF_WORD = np.uint64(32)


class Marks(NamedTuple):
    """A recording's marks. They are taken before resampling, which a cut would change."""

    seconds: np.ndarray = np.zeros(0)
    hashes: np.ndarray = np.zeros(0, np.uint64)

    @classmethod
    def of(cls, seconds: LongArray, values: LongArray, origin: float) -> Self:
        parts = [np.zeros(0, np.uint64)]
        for first in range(0, len(values) - RUN + 1, CHUNK_SAMPLES):
            runs = _run_hashes(np.asarray(values[first : first + CHUNK_SAMPLES + RUN - 1]))
            parts.append(np.minimum.reduceat(runs, np.arange(0, len(runs), SAMPLES_PER_MARK)))
        hashes = np.concatenate(parts)
        return cls(np.asarray(seconds[::SAMPLES_PER_MARK])[: len(hashes)] - origin, hashes)

    def of_windows(self, starts: np.ndarray, duration: float) -> np.ndarray:
        """(windows, MARKS_PER_ROW): the least hash in each equal part of each window, if any."""
        times = starts[:, None] + np.linspace(0, duration, MARKS_PER_ROW + 1)
        edges = np.searchsorted(self.seconds, times)
        least = np.minimum.reduceat(np.append(self.hashes, np.uint64(NO_MARK)), edges.ravel())
        return np.where(np.diff(edges) > 0, least.reshape(edges.shape)[:, :-1], np.uint64(NO_MARK))


def marks_of_rows(x: np.ndarray) -> np.ndarray:
    """(rows, MARKS_PER_ROW) for sequences (rows, steps, channels); other rows have none."""
    if x.ndim < 3 or x.shape[1] < RUN or not len(x):
        return np.zeros((len(x), 0), np.uint64)
    edges = np.arange(MARKS_PER_ROW) * (x.shape[1] - RUN + 1) // MARKS_PER_ROW
    return np.concatenate([np.minimum.reduceat(_run_hashes(p), edges, axis=1) for p in _chunks(x)])


def row_hashes(x: np.ndarray) -> np.ndarray:
    """One hash for each row of floats, of any shape."""
    if not len(x):
        return np.zeros(0, np.uint64)
    return np.concatenate([_hashes(part.reshape(len(part), -1)) for part in _chunks(x)])


def _chunks(x: np.ndarray) -> list[np.ndarray]:
    return np.array_split(x, min(len(x), 1 + x.size // CHUNK_VALUES))


def _hashes(values: np.ndarray) -> np.ndarray:
    """Of the last axis."""
    words = np.add(values, 0, order="C").view(np.uint32)  # adding 0 turns -0.0 into 0.0
    weights = _scrambled(_scrambled(np.arange(1, words.shape[-1] + 1, dtype=np.uint64)))
    return _scrambled(words @ (weights | np.uint64(1)))


def _scrambled(hashes: np.ndarray) -> np.ndarray:
    return (hashes ^ (hashes >> _HALF_WORD)) * _GOLDEN_RATIO


def _run_hashes(values: np.ndarray) -> np.ndarray:
    """(..., steps, channels) to (..., steps - RUN + 1).

    A run that stands still or flickers between two values could be anyone's, and has no mark.
    """
    hashes = _hashes(values)
    dull = np.zeros(hashes.shape, bool)
    for lag in (1, 2):
        dull[..., lag:] |= hashes[..., lag:] == hashes[..., :-lag]
    length = 1
    while length < RUN:  # two runs side by side make one of twice the length
        hashes = _scrambled(hashes[..., :-length]) + hashes[..., length:]
        dull = dull[..., :-length] | dull[..., length:]
        length *= 2
    hashes[dull] = NO_MARK
    return hashes
