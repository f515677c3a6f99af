"""Samples as they arrive, put through the same clock as a file's."""

import bisect
from typing import NamedTuple

import numpy as np

from uci_har.data.spec import InputSpec
from uci_har.errors import HarError
from uci_har.inference.recogniser import ACCELERATION_COLUMNS, GYROSCOPE_COLUMNS, HIDDEN_GRAVITY
from uci_har.sensors.clock import LONGEST_WAIT, RESET, sample_rate, unbroken_spans
from uci_har.sensors.features import RATE, WINDOW
from uci_har.sensors.formats import ACCELEROMETER, GYROSCOPE
from uci_har.sensors.hints import Hints
from uci_har.sensors.recording import check_fast_enough, factors_of, sensors_of
from uci_har.sensors.resampling import Grid, resample
from uci_har.sensors.streams import Stream, check_rate, sample_times
from uci_har.sensors.ticks import POSSIBLE_RATES, tick_length
from uci_har.sensors.units import Units, units_of

NAME = "the live stream"
SLOPE_SAMPLES = 2
"""Interpolation reads so many samples beyond those that the low-pass reaches."""
HISTORY = 12.8
"""Seconds before a window, which help to show the unit of its acceleration."""
HIGHEST_MEAN_SIZE = 1.7
"""In g, of acceleration whose gravity is hidden. Far more is movement in another unit."""
FEWEST_STAMPS = 32
"""The fewest from which their unit is inferred. At any rate, they come within the first window."""
UNIT_SECONDS, RETRY_EVERY = 2, 4
"""The unit is trusted once the stamps span so long, and sought again after so many more."""
MOST_STAMPS = 1024
"""If the unit is still unclear after this many stamps, that is an error."""
MOST_RESTARTS = 10
"""Gaps in a row with no window between them, after which silence would hide a fault."""


class CompletedWindow(NamedTuple):
    """A window that has just been completed."""

    start: float  # seconds from the first sample of all
    samples: np.ndarray  # (window, 6) as the recogniser takes them
    sensors: tuple[str, ...]
    follows_on: bool  # from the last window, with no gap


class Feed:
    def __init__(self, spec: InputSpec, hints: Hints) -> None:
        self._spec, self._hints = spec, hints
        self._tick = hints.tick
        # The recogniser has its own low-pass. This one takes off only what the rate cannot hold.
        self._grid = Grid(spec.sample_rate, cutoff=spec.sample_rate / 2)
        self._waiting: list[tuple[float, np.ndarray]] = []  # until the unit is known
        self._times: list[float] = []
        self._rows: list[np.ndarray] = []
        self._origin: float | None = None
        self._start = 0.0  # of the current stretch
        self._first = 0  # the next window's first sample in that stretch
        self._due = 0.0  # the time that the samples must reach to complete that window
        self._restarts = 0
        self._with_gravity: Units | None = None

    def push(self, stamp: float, row: np.ndarray) -> list[CompletedWindow]:
        """`row` is the acceleration, and then the gyroscope's reading if there is one."""
        if self._tick:
            window = self._add(stamp * self._tick, row)
            return [window] if window else []
        self._waiting.append((stamp, row))
        self._tick = self._find_tick()
        if not self._tick:
            return []
        samples, self._waiting = self._waiting, []
        windows = (self._add(stamp * self._tick, row) for stamp, row in samples)
        return [window for window in windows if window]

    def _find_tick(self) -> float | None:
        """None until enough samples show the unit."""
        count = len(self._waiting)
        if count < FEWEST_STAMPS or count % RETRY_EVERY:
            return None
        stamps = np.array([stamp for stamp, _ in self._waiting])
        motion = np.array([row[ACCELERATION_COLUMNS] for _, row in self._waiting])
        try:
            tick = tick_length(f"{NAME}: the time", stamps, motion, self._hints.rate)
        except HarError:
            steps = np.diff(stamps)
            is_steady = steps.min() >= 1 and steps.max() < 2 * steps.min()
            if count < MOST_STAMPS and not is_steady:  # this may be no more than the first burst
                return None
            self._waiting.clear()
            raise
        if np.ptp(stamps) * tick >= UNIT_SECONDS:
            return tick
        _, fastest = POSSIBLE_RATES
        is_stuck = np.ptp(stamps) * tick < count / (2 * fastest)
        if count >= MOST_STAMPS and is_stuck:
            self._waiting.clear()
            raise HarError(f"{NAME}: the time does not advance. Give each sample's own.")
        return None

    def _add(self, time: float, row: np.ndarray) -> CompletedWindow | None:
        if self._origin is None:
            self._origin = time
        step = time - self._times[-1] if self._times else np.inf
        if -RESET < step < 0:
            return None
        if abs(step) > LONGEST_WAIT or len(row) != len(self._rows[-1]):
            self._times, self._rows = [], []
            self._restart(time)
        self._times.append(time)
        self._rows.append(row)
        return self._next_window() if time >= self._due else None

    def _await_window(self, first: int) -> None:
        rate, look_ahead = self._grid.rate, self._grid.reach + SLOPE_SAMPLES
        end = max((first + self._spec.window) / rate, WINDOW / RATE)  # no stretch is shorter
        self._first, self._due = first, self._start + end + look_ahead / rate

    def _restart(self, time: float) -> None:
        self._start = time
        self._await_window(0)
        self._restarts += 1
        if self._restarts > MOST_RESTARTS:
            self._restarts = 0
            raise HarError(
                f"{NAME} is too slow or too broken: it has had {MOST_RESTARTS} gaps with less than "
                f"{WINDOW / RATE} s between them."
            )

    def _next_window(self) -> CompletedWindow | None:
        rate = self._grid.rate
        begin = self._start + max(0, self._first / rate - HISTORY)
        stale = bisect.bisect(self._times, begin - LONGEST_WAIT)
        del self._times[:stale], self._rows[:stale]
        stamped = np.array(self._times)
        rows = np.concatenate(self._rows).reshape(len(stamped), -1)
        check_rate(f"{NAME}: the time", stamped, self._hints.rate)

        streams = {}
        sensors = zip((ACCELEROMETER, GYROSCOPE), np.hsplit(rows, rows.shape[1] // 3), strict=False)
        for role, values in sensors:
            fresh, seconds = sample_times(stamped, values)
            start, end = unbroken_spans(seconds)[-1]
            if start > begin + 1 / RATE:  # there has been a gap, or the samples have slowed
                self._restart(start)
                check_fast_enough(NAME, role, seconds[seconds > end - WINDOW / RATE])
                return None
            if end < self._due:  # the rest of this burst is still to come
                return None
            inside = slice(max(0, np.searchsorted(seconds, begin, "right") - 1), None)
            unit = "rad/s" if role == GYROSCOPE else None
            streams[role] = Stream(seconds[inside].clip(begin), values[fresh][inside], unit)
        begins, follows_on = self._start + self._first / rate, self._first > 0
        self._await_window(self._first + self._spec.stride)
        self._restarts = 0

        units, samples = self._units_of(streams), np.zeros((self._spec.window, 6), np.float32)
        for role, factor in factors_of(units, self._hints).items():
            seconds, values = streams[role].seconds, np.asarray(streams[role].values)
            even = resample(seconds, values, begins, len(samples), sample_rate(seconds), self._grid)
            samples[:, GYROSCOPE_COLUMNS if role == GYROSCOPE else ACCELERATION_COLUMNS] = (
                factor * even
            )
        return CompletedWindow(begins - (self._origin or 0), samples, sensors_of(units), follows_on)

    def _units_of(self, streams: dict[str, Stream]) -> dict[str, Units]:
        """A tumble or a hard jog can hide gravity for a while. The unit then stays as it was."""
        units = units_of(streams, self._hints, NAME)
        if units[ACCELEROMETER].has_gravity:
            self._with_gravity = units[ACCELEROMETER]
        elif (known := self._with_gravity) and "gravity" in self._spec.sensors:
            in_g = np.asarray(streams[ACCELEROMETER].values) * known.factor
            lasting, size = np.linalg.norm(in_g.mean(axis=0)), np.linalg.norm(in_g, axis=1).mean()
            if lasting > HIDDEN_GRAVITY and size < HIGHEST_MEAN_SIZE:
                units[ACCELEROMETER] = known
        return units
