"""From stamps, however faulty, to the times at which a sensor took its samples."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from uci_har.sensors.long_arrays import (
    LongArray,
    accumulated,
    joined,
    long_piecewise,
    pieces,
    piecewise,
    row_numbers,
)

GAP = 0.3
"""Seconds without a sample after which nothing is interpolated."""
LONGEST_WAIT = 1.5
"""Seconds between two bursts of samples, beyond which some must have been lost."""
RESET = 5.0
"""A clock that goes back by more than this has been reset, and the rows after it are kept."""
GAP_AT_RESET = 1.0
"""Seconds that stand for the unknown time across a reset. It is over `GAP`, so it is a gap."""
MOST_STRAY = 10
"""If the clock jumps away and back within this many rows, they are dropped as faulty."""
LATEST_SETTING = 1000
"""Rows within which a device sets its clock, from zero or 1970 to the date."""
MIN_RATE = 12.5
"""In Hz: the lowest at which the pretrained model's accuracy was measured to hold."""
SLOWEST = 0.95 * MIN_RATE
"""What is accepted, since a device that is set to a rate may fall a little short of it."""
BLOCK = 4.0
"""Seconds over which bursts and repeated values are told from chance."""
SHORT_STEP = 1 / 3
"""A step below this share of the mean step lies within a burst. Jitter makes none so short."""
BURST_SHARE = 0.4
"""A block has bursts if this share of its steps is short. In bursts of two, half of them are."""
ROUNDED_SHARE = 0.1
"""A block has rounded stamps if this share of its steps is zero."""
REGULAR_SHARE, REGULAR_TOLERANCE = 0.9, 0.01
"""Stamps rise regularly if 90% of their rises are within 1% of the median one."""
HARMLESS_HOLD = 0.025
"""Seconds. Readings that are repeated for less make steps which the 20 Hz low-pass removes."""
LEAP = 3.5
"""A change of this many times the sensor's resolution is more than its noise explains."""
FEWEST_LEAPS = 3
"""In a block, to show that its readings are repeated."""
RESOLUTION_ROWS = 100_000
"""Readings from which a sensor's resolution is found."""
SLOW_REACH = 12
"""Steps to each side over which a rate is too slow: one lost sample then makes no difference."""
JUDGED_ROWS, JUDGED_MARGIN = 1 << 22, 1 << 14
"""Bursts and repeats are judged over at most so many rows, half a day at 100 Hz, and a margin."""
_YEAR = 365 * 86_400
_REFRESH = 0.05  # seconds after which a value that an app repeats is taken for a reading
_GAP, _SLOW = 1, 2
Span = tuple[float, float]


def steps_of(seconds: LongArray) -> Iterator[np.ndarray]:
    """`np.diff`, in pieces."""
    return (piece[1:] - piece[:-1] for piece in pieces(seconds, overlap=1))


def put_in_order(seconds: LongArray) -> tuple[LongArray | slice, LongArray]:
    """The rows to keep, and their times, which never fall."""
    if all((steps >= 0).all() for steps in steps_of(seconds)) and not _unset_stamps(seconds):
        return slice(None), seconds
    rows = row_numbers(range(len(seconds)))
    if sum(np.sign(steps).sum() for steps in steps_of(seconds)) < 0:  # the newest row comes first
        rows, seconds = rows[::-1], seconds[::-1]

    stray = piecewise(_stray_rows, seconds, margin=MOST_STRAY + 1)
    stray[: _unset_stamps(seconds)] = True
    rows, seconds = rows[~stray], joined(_across_resets(seconds[~stray]))
    forwards = piecewise(np.greater_equal, seconds, _latest_so_far(seconds))
    return rows[forwards], seconds[forwards]


def _stray_rows(seconds: np.ndarray) -> np.ndarray:
    """A few rows that the clock jumps to, and then back from."""
    steps = np.diff(seconds)
    jumps = np.flatnonzero(np.abs(steps) > GAP)
    stray = np.zeros(len(seconds), bool)
    for before, last in pairwise(jumps):
        if last - before <= MOST_STRAY and steps[before] * steps[last] < 0:
            stray[before + 1 : last + 1] = True
    return stray


def _across_resets(seconds: LongArray) -> Iterator[np.ndarray]:
    """The times, in pieces, as if the clock had gone on after a short gap at each reset."""
    first = previous = seconds[0]
    shift = 0.0
    for piece in pieces(seconds):
        steps = np.diff(piece, prepend=previous)
        from_the_top = (steps < -LONGEST_WAIT) & (piece < first + GAP)
        reset = (steps < -RESET) | from_the_top
        shifts = shift + np.cumsum(np.where(reset, GAP_AT_RESET - steps, 0))
        previous, shift = piece[-1], shifts[-1]
        yield piece + shifts


def _latest_so_far(seconds: LongArray) -> LongArray:
    return joined(accumulated(np.maximum, pieces(seconds)))


def _unset_stamps(seconds: LongArray) -> int:
    """How many of the first rows were stamped before the clock had been set."""
    head = np.asarray(seconds[:LATEST_SETTING])
    jumps = np.abs(np.diff(head)) > np.where(head[:-1] == 0, RESET, _YEAR)
    if jumps.sum() != 1:
        return 0
    last_unset = int(jumps.argmax())
    return last_unset + 1 if last_unset < len(seconds) / 2 else 0


def even_out(seconds: LongArray) -> LongArray:
    """Undo the rounding of stamps, and the bursts of samples that were stamped on arrival."""
    shortest, elapsed = math.inf, 0.0
    for steps in steps_of(seconds):
        shortest = min(shortest, steps.min()) if len(steps) else shortest
        elapsed += np.minimum(steps, LONGEST_WAIT).sum()
    if not elapsed or shortest > SHORT_STEP * elapsed / (len(seconds) - 1):
        return seconds
    evened = long_piecewise(_without_bursts, seconds, size=JUDGED_ROWS, margin=JUDGED_MARGIN)
    return _latest_so_far(evened)


def _without_bursts(seconds: np.ndarray) -> np.ndarray:
    seconds = seconds.copy()
    for rows in _bursty_runs(seconds):
        seconds[rows] = _unburst(seconds[rows])
    return seconds


def _bursty_runs(seconds: np.ndarray) -> list[slice]:
    """The runs of rows in which many steps are far shorter than the mean step, or are none."""
    steps = np.diff(seconds)
    unbroken = steps <= LONGEST_WAIT
    block = _blocks(seconds[:-1])
    counts = np.bincount(block, unbroken).clip(1)
    mean = np.bincount(block, np.where(unbroken, steps, 0)) / counts
    bursty = np.bincount(block, steps < SHORT_STEP * mean[block]) > BURST_SHARE * counts
    bursty |= np.bincount(block, steps == 0) > ROUNDED_SHARE * counts
    if len(bursty) > 2:  # a change of rate can make one block look so, but not two in a row
        bursty &= _beside(bursty)
    bursty |= _beside(bursty)  # the blocks in which it begins and ends
    edges = np.flatnonzero(np.diff(bursty[block] & unbroken, prepend=False, append=False))
    return [slice(first, last + 1) for first, last in edges.reshape(-1, 2)]


def _beside(marked: np.ndarray) -> np.ndarray:
    """Which elements have a marked neighbour."""
    return np.convolve(marked, [1, 0, 1])[1:-1] > 0


def _unburst(seconds: np.ndarray) -> np.ndarray:
    """A burst arrives just after its last sample was taken, which fixes the clock there.

    Rows that share a rounded stamp are a burst too, in which the first sample's time is right.
    """
    steps = np.diff(seconds)
    ends = np.flatnonzero(2 * len(steps) * steps > steps.sum())  # over half the mean step
    if len(ends) < 2:
        return seconds
    period = (seconds[ends[-1]] - seconds[ends[0]]) / (ends[-1] - ends[0])
    lost = _gaps_between_bursts(lateness=seconds[ends] - period * ends)
    if lost.any():
        return np.concatenate([*map(_unburst, np.split(seconds, ends[:-1][lost] + 1))])
    # One burst in each block is enough to follow the rate, and evens out their lateness.
    knots = np.union1d(ends[np.diff(_blocks(seconds[ends]), prepend=-1) > 0], ends[-1])
    is_usual = np.isclose(steps[ends], np.median(steps[ends]), rtol=REGULAR_TOLERANCE)
    are_rounded = is_usual.mean() > REGULAR_SHARE and np.count_nonzero(steps) == len(ends)
    if are_rounded:
        knots += 1  # the first row with each stamp
    rows = np.arange(len(seconds))
    beyond = rows - rows.clip(knots[0], knots[-1])  # rows outside the knots are extrapolated
    return np.interp(rows, knots, seconds[knots]) + period * beyond


def _gaps_between_bursts(lateness: np.ndarray) -> np.ndarray:
    """Whether samples were lost between each burst and the next.

    A late burst is made up for by those that follow. Time that is never made up for is a gap.
    """
    span = 3  # bursts on each side, of which the least late counts
    least = sliding_window_view(np.pad(lateness, span - 1, "edge"), span).min(axis=1)
    before, after = least[:-span], least[span:]
    return (np.diff(lateness) > GAP) & (after - before > GAP)


def fresh_rows(seconds: LongArray, values: LongArray, always_repeats: bool) -> np.ndarray:
    """Which rows are readings, and not a slower sensor's last reading written again."""
    are_fresh = partial(_are_fresh, always_repeats=always_repeats)
    return piecewise(are_fresh, seconds, values, size=JUDGED_ROWS, margin=JUDGED_MARGIN)


def _are_fresh(seconds: np.ndarray, values: np.ndarray, always_repeats: bool) -> np.ndarray:
    x, y, z = (values[1:] != values[:-1]).T
    changed = np.append(True, x | y | z)
    if changed.all():
        return changed
    if always_repeats:
        # A still phone repeats itself too, so a value that lasts is kept every so often.
        age = (seconds - np.maximum.accumulate(np.where(changed, seconds, -np.inf))) // _REFRESH
        return changed | (np.diff(age, prepend=0) > 0)
    # A still, coarse sensor moves by one level at a time. A held one leaps, and then waits again.
    firsts = np.flatnonzero(changed)
    lasting = (np.diff(firsts) > 1) & (np.diff(seconds[firsts]) > HARMLESS_HOLD)
    waits = firsts[1:-1][lasting[:-1] & lasting[1:]]
    if not len(waits):
        return np.ones_like(changed)
    some = firsts[1:RESOLUTION_ROWS]
    differences = np.abs(values[some] - values[some - 1])
    resolution = differences[differences > 0].min()
    leaps = waits[np.abs(values[waits] - values[waits - 1]).max(axis=1) > LEAP * resolution]
    block = _blocks(seconds)
    changes = np.bincount(block, changed)
    held = np.bincount(block[leaps], minlength=len(changes)) >= np.maximum(
        FEWEST_LEAPS, changes / 2
    )
    return changed | ~held[block]


def _blocks(seconds: np.ndarray) -> np.ndarray:
    """A number for each sample's block of time, counting only the blocks that have any."""
    block = np.floor((seconds - seconds[0]) / BLOCK)
    return np.cumsum(np.diff(block, prepend=0) != 0, dtype=np.int32)


def sample_rate(seconds: LongArray, gap: float = LONGEST_WAIT) -> float:
    """Samples over duration, outside gaps. A typical step would be fooled by rounded stamps."""
    count, duration = 0, 0.0
    for steps in steps_of(seconds):
        if len(steps) and steps.max() > gap:
            moving_on = steps[steps > 0]
            steps = steps[steps <= max(gap, 2 * np.median(moving_on))]
        count, duration = count + len(steps), duration + steps.sum()
    return count / duration if duration else math.inf


class Breaks(NamedTuple):
    """The steps between a sensor's samples that nothing is interpolated across."""

    rows: np.ndarray  # the one before each
    lengths: np.ndarray  # in seconds
    is_slow: np.ndarray  # whether it lies where the rate is too low. If not, it is a gap

    @classmethod
    def of(cls, seconds: LongArray) -> Self:
        marked = piecewise(_gaps_and_slow_steps, seconds, margin=SLOW_REACH + 1)
        rows = np.flatnonzero(marked)
        lengths = np.subtract(seconds[rows + 1], seconds[rows])
        return cls(rows, lengths, marked[rows] == _SLOW)

    def spans(self, seconds: LongArray, pauses: Sequence[float] = ()) -> list[Span]:
        """The first and last time of each run of samples between these breaks and the pauses."""
        last = self.rows
        if len(pauses):
            cuts = seconds.searchsorted(pauses)
            last = np.union1d(last, cuts[(cuts > 0) & (cuts < len(seconds))] - 1)
        starts, ends = seconds[np.append(0, last + 1)], seconds[np.append(last, len(seconds) - 1)]
        return list(zip(np.asarray(starts).tolist(), np.asarray(ends).tolist(), strict=True))


def _gaps_and_slow_steps(seconds: np.ndarray) -> np.ndarray:
    """For the step after each row: 0, `_GAP`, or `_SLOW`.

    A slow step is long, and among others that are so, as when a phone saves its battery.
    """
    steps = seconds[1:] - seconds[:-1]
    long = np.flatnonzero(steps > 1 / SLOWEST)
    marked = np.zeros(len(seconds), np.int8)
    if len(long):
        elapsed = np.append(0, np.cumsum(np.where(steps > GAP, min(np.median(steps), GAP), steps)))
        first, last = (long - SLOW_REACH).clip(0), (long + SLOW_REACH + 1).clip(max=len(steps))
        is_slow = (elapsed[last] - elapsed[first]) / (last - first) > 1 / SLOWEST
        marked[long[steps[long] > GAP]] = _GAP
        marked[long[is_slow]] = _SLOW
    return marked


def unbroken_spans(seconds: LongArray) -> list[Span]:
    """The first and last time of each run of samples that is fast enough, with no gap."""
    return Breaks.of(seconds).spans(seconds)
