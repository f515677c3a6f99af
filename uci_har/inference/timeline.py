"""A recording as a timeline of activities and steps."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import NamedTuple

import numpy as np

from uci_har.calibration.calibration import Evidence
from uci_har.data.windows import require_sensors, window_places, window_rows
from uci_har.engines.engine import Engine
from uci_har.inference.answers import needed_sensors, window_probabilities
from uci_har.inference.model import Model
from uci_har.inference.steps import Steps, count_steps, knows_a_gait, stepping
from uci_har.inference.wear import NOT_WORN, not_worn
from uci_har.metrics import bounds
from uci_har.sensors.channels import GYROSCOPE_AXES
from uci_har.sensors.long_arrays import LongArray, concatenated, joined, pieces
from uci_har.sensors.recording import Recording

FEW_WINDOWS = 2000
"""MXNet has finished this many before XLA has compiled."""

log = logging.getLogger(__name__)


class Segment(NamedTuple):
    """Times are in seconds from the recording's start."""

    start: float
    end: float
    activity: str
    probability: float


class WindowColumns(NamedTuple):
    """The fields of every window's `Segment`, in a fifth of the memory."""

    starts: np.ndarray
    ends: np.ndarray
    activities: np.ndarray
    probabilities: np.ndarray


@dataclass(frozen=True)
class Timeline:
    """`windows` overlap by half. `segments`, or bouts, join like neighbours, and do not overlap.

    Attributes:
        shares: (windows, 2): the start and end of the time that each window alone stands for.
        window_steps: None where steps cannot be counted.
        activities: every answer that was possible, given or not.
        started: the first sample's date and time, if the file has a clock.
        knows_wear: whether `NOT_WORN` could have been told, which takes an accelerometer.
    """

    recording: str
    window_columns: WindowColumns = field(compare=False, repr=False)
    segments: list[Segment]
    shares: np.ndarray = field(compare=False, repr=False)
    window_steps: Steps | None = field(compare=False, repr=False)
    activities: tuple[str, ...]
    started: datetime | None
    person: str | None
    knows_wear: bool

    @cached_property
    def windows(self) -> list[Segment]:
        return list(map(Segment, *(column.tolist() for column in self.window_columns)))

    def totals(self) -> dict[str, float]:
        """Seconds of each activity, longest first."""
        seconds: Counter[str] = Counter()
        for start, end, activity, _ in self.segments:
            seconds[activity] += end - start  # type: ignore[assignment]
        return dict(seconds.most_common())

    def steps(self, start: float = -np.inf, end: float = np.inf) -> int | None:
        """The steps between two times, or in all. A window that a time cuts is divided."""
        if self.window_steps is None:
            return None
        before_start, before_end = np.rint(np.interp([start, end], *self._running_steps))
        return int(before_end - before_start)

    def cadence(self, start: float = -np.inf, end: float = np.inf) -> float | None:
        """Steps a minute while stepping: the median of the windows between two times, or of all."""
        if self.window_steps is None:
            return None
        first, last = np.searchsorted(self._middles, [start, end])
        cadences = self.window_steps.cadences[first:last]
        cadences = cadences[~np.isnan(cadences)]
        return float(np.median(cadences)) if len(cadences) else None

    def time_at(self, seconds: float) -> datetime | None:
        """What the file's clock showed that long after the start."""
        if self.started is None:
            return None
        elapsed = timedelta(seconds=seconds)
        if self.started.tzinfo is None:
            return self.started + elapsed
        # Through UTC, because a sum in a time zone ignores the change to or from summer time.
        return (self.started.astimezone(UTC) + elapsed).astimezone(self.started.tzinfo)

    @cached_property
    def _running_steps(self) -> tuple[np.ndarray, np.ndarray]:
        """The start and end of each share, and the steps so far at each."""
        assert self.window_steps is not None
        after = self.window_steps.counts.cumsum(dtype=float)
        before = after - self.window_steps.counts
        return self.shares.ravel(), np.column_stack([before, after]).ravel()

    @cached_property
    def _middles(self) -> np.ndarray:
        return self.shares.mean(axis=1)


class Windowed(NamedTuple):
    """A recording that is ready for the network."""

    recording: Recording
    starts: np.ndarray  # of each window, in seconds
    stretches: np.ndarray  # which one each lies in
    worn: np.ndarray
    x: LongArray  # the worn windows, which are all that the model sees
    can_count_steps: bool


class Classified(NamedTuple):
    """The answers for a recording's windows."""

    numbers: np.ndarray  # among the model's possible answers
    probabilities: np.ndarray
    unsmoothed: np.ndarray  # (windows, classes): what the network made of each on its own


def timeline_of(
    recording: Recording, model: Model, smoothed: bool, engine: str | Engine
) -> Timeline:
    return timelines_together([windowed(recording, model)], model, smoothed, engine)[0]


def windowed(recording: Recording, model: Model) -> Windowed:
    require_sensors(recording.name, recording.sensors, needed_sensors(model))
    starts, stretches = window_places(recording, model.schema)
    worn = ~not_worn(recording, starts + model.schema.duration / 2)
    x = joined(_chosen(window_rows(recording, model.schema), worn))
    return Windowed(recording, starts, stretches, worn, x, _can_count_steps(recording, model))


def timelines_together(
    batch: Sequence[Windowed], model: Model, smoothed: bool, engine: str | Engine,
    many: bool = False,
) -> list[Timeline]:  # fmt: skip
    """The network runs once for them all. If `many` more follow, a slow start matters less."""
    x = concatenated([one.x for one in batch])
    engine = model.engine(engine, prefer="xla" if many or len(x) >= FEW_WINDOWS else "mxnet")
    unsmoothed = window_probabilities(model, x, engine) if len(x) else np.empty(0)
    parts = np.split(unsmoothed, np.cumsum([len(one.x) for one in batch[:-1]], dtype=int))
    return [
        _timeline(one, _answers(one, part, model, smoothed), model)
        for one, part in zip(batch, parts, strict=True)
    ]


def _timeline(windows: Windowed, answers: Classified, model: Model) -> Timeline:
    recording, starts, stretches = windows.recording, windows.starts, windows.stretches
    ends = starts + model.schema.duration
    numbers, probabilities, unsmoothed = answers
    names = (*model.possible_answers, NOT_WORN)
    activities = np.array(names, object)[numbers]

    shares = _shares(starts, ends, stretches)
    steps = None
    if windows.can_count_steps:
        in_gait = stepping(numbers, unsmoothed, model)
        steps = count_steps(recording, shares[:, 0], stretches, in_gait)
    return Timeline(
        recording.name,
        WindowColumns(starts, ends, activities, probabilities),
        _segments(shares, stretches, activities, probabilities),
        shares,
        steps,
        tuple(dict.fromkeys(names)),
        recording.started,
        recording.person,
        knows_wear="acceleration" in recording.sensors,
    )


def _answers(windows: Windowed, unsmoothed: np.ndarray, model: Model, smoothed: bool) -> Classified:
    """Each window's answer, from the worn ones' probabilities. `NOT_WORN` follows the model's."""
    worn = windows.worn
    numbers, probabilities = np.full(len(worn), len(model.possible_answers)), np.ones(len(worn))
    answers = Classified(numbers, probabilities, np.zeros((len(worn), len(model.classes))))
    if not worn.any():
        return answers
    unbroken = (windows.stretches + np.cumsum(~worn))[worn]  # time off the body is a gap too
    has_gyroscope = _has_working_gyroscope(windows.recording)
    evidence = Evidence(windows.x, unsmoothed, unbroken, has_gyroscope, windows.starts[worn])
    numbers[worn], probabilities[worn] = model.calibration.answer(evidence, model.classes, smoothed)
    answers.unsmoothed[worn] = unsmoothed
    return answers


def _has_working_gyroscope(recording: Recording) -> bool:
    """Some loggers write zeros for one that they lack, and to the network that is none."""
    if "gyroscope" not in recording.sensors:
        return False
    parts = (part for stretch in recording.stretches for part in pieces(stretch.samples))
    if any(part[:, GYROSCOPE_AXES].any() for part in parts):
        return True
    log.info("%s: the gyroscope gave only zeros, so it counts as absent.", recording.name)
    return False


def _chosen(parts: Iterable[np.ndarray], wanted: np.ndarray) -> Iterator[np.ndarray]:
    for part in parts:
        own, wanted = wanted[: len(part)], wanted[len(part) :]
        yield part if own.all() else part[own]  # which saves a copy


def _shares(starts: np.ndarray, ends: np.ndarray, stretches: np.ndarray) -> np.ndarray:
    """Two neighbours meet in the middle of their overlap."""
    shares = np.column_stack([starts, ends])
    earlier = np.flatnonzero(stretches[:-1] == stretches[1:])
    shares[earlier, 1] = shares[earlier + 1, 0] = (ends[earlier] + starts[earlier + 1]) / 2
    return shares


def _segments(
    shares: np.ndarray, stretches: np.ndarray, activities: np.ndarray, probabilities: np.ndarray
) -> list[Segment]:
    segments = []
    for offset, limit in bounds(stretches):
        for first, last in bounds(activities[offset:limit]):
            bout = slice(offset + first, offset + last)
            start, end = float(shares[bout][0, 0]), float(shares[bout][-1, 1])
            mean = float(probabilities[bout].mean())
            segments.append(Segment(start, end, activities[bout][0], mean))
    return segments


def _can_count_steps(recording: Recording, model: Model) -> bool:
    if not knows_a_gait(model):
        return False
    if "gravity" not in recording.sensors:
        log.info(
            "%s: steps are not counted, for want of acceleration with gravity.", recording.name
        )
        return False
    return True
