"""A Recording: every sensor on one clock, at one rate, in one unit and sign."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import reduce
from typing import NamedTuple

import numpy as np

from uci_har.errors import HarError
from uci_har.sensors.channels import ACCELERATION_AXES, GYROSCOPE_AXES, SENSORS
from uci_har.sensors.clock import GAP, MIN_RATE, SLOWEST, Breaks, Span, sample_rate
from uci_har.sensors.features import RATE, WINDOW
from uci_har.sensors.formats import GRAVITY, GYROSCOPE
from uci_har.sensors.hints import Hints
from uci_har.sensors.long_arrays import LongArray, slices
from uci_har.sensors.marks import Marks
from uci_har.sensors.resampling import BATCH, resample_rows, shared_spans
from uci_har.sensors.streams import Label, Stream
from uci_har.sensors.units import Units, units_of
from uci_har.threads import in_threads


class Stretch(NamedTuple):
    """Samples at 50 Hz with no gap: (samples, 6), the gyroscope in rad/s, then acceleration in g.

    The sign is Android's: a phone lying face up reads +1 on z. A sensor that is absent reads 0.
    """

    start: float  # seconds from the recording's first sample
    samples: np.ndarray


@dataclass(frozen=True)
class Recording:
    """One device's motion on one person.

    Attributes:
        sensors: some of acceleration, gravity and gyroscope.
        found: a line for people about what the file held.
        person: from the file's column of people, if it has one.
        keys: the other columns that tell it from the rest of its file, with their values.
        labels: from the file's label column, in seconds from the first sample.
        started: the first sample's date and time, with the file's offset if it gives one.
        first_stamp: the first sample's time on the file's own clock, in seconds.
        marks: by which a copy of any part of it is recognised, if they were asked for.
        source: the file or folder that it was read from, which may hold others too.
    """

    name: str
    stretches: list[Stretch]
    sensors: tuple[str, ...]
    found: str
    person: str | None = None
    keys: Mapping[str, str] = field(default_factory=dict)
    labels: tuple[Label, ...] = ()
    started: datetime | None = None
    first_stamp: float = 0.0
    marks: Marks = field(default_factory=Marks, repr=False, compare=False)
    source: str = ""

    @property
    def duration(self) -> float:
        """In seconds, without the gaps."""
        return _duration(self.stretches)


def join_streams(
    name: str,
    streams: dict[str, Stream],
    hints: Hints,
    pauses: Sequence[float] = (),
    gyro_unit: Units | None = None,
    marked: bool = False,
) -> Recording:
    """Put sensors on one clock, rate, unit and sign."""
    streams = {role: stream for role, stream in streams.items() if len(stream.seconds) > 1}
    if not streams:
        raise _too_short(name, 0)
    units = units_of(streams, hints, name, gyro_unit)
    if any(unit.has_gravity for role, unit in units.items() if role != GRAVITY):
        streams.pop(GRAVITY, None)

    earliest = min(streams.values(), key=lambda stream: stream.seconds[0])
    origin = float(earliest.seconds[0])
    breaks = {role: Breaks.of(stream.seconds) for role, stream in streams.items()}
    spans = (breaks[role].spans(stream.seconds, pauses) for role, stream in streams.items())
    stretches = _join(name, streams, factors_of(units, hints), reduce(shared_spans, spans), origin)

    sensors = sensors_of({role: units[role] for role in streams})
    found = [f"{_duration(stretches):.1f} s"]
    for role, stream in streams.items():
        found.append(f"{role} in {units[role].name} at {_rate(stream, breaks[role]):.0f} Hz")
    found += (f"no {sensor}" for sensor in SENSORS if sensor not in sensors)
    if hints.apple_sign:
        found.append("Apple's sign")
    found += _losses(streams, breaks, stretches)
    labels = next((stream.labels for stream in streams.values() if stream.labels), ())
    main = next(iter(streams.values()))
    return Recording(
        name,
        stretches,
        sensors,
        "; ".join(found),
        labels=tuple(Label(start - origin, end - origin, text) for start, end, text in labels),
        started=earliest.started,
        first_stamp=origin,
        marks=Marks.of(main.seconds, main.values, origin) if marked else Marks(),
    )


def sensors_of(units: Mapping[str, Units]) -> tuple[str, ...]:
    """What streams in these units, by role, amount to."""
    present = {
        "acceleration": any(role != GYROSCOPE for role in units),
        "gravity": any(unit.has_gravity for unit in units.values()),
        "gyroscope": GYROSCOPE in units,
    }
    return tuple(sensor for sensor in SENSORS if present[sensor])


def factors_of(units: Mapping[str, Units], hints: Hints) -> dict[str, float]:
    """What brings each role's values to g or rad/s, with Android's sign."""
    sign = -1 if hints.apple_sign else 1
    return {role: unit.factor * (1 if role == GYROSCOPE else sign) for role, unit in units.items()}


def check_fast_enough(name: str, role: str, seconds: LongArray) -> None:
    if (rate := sample_rate(seconds, GAP)) < SLOWEST:
        raise HarError(
            f"{name}: the {role} gives new values at {rate:.3g} Hz, which is too slow to show a "
            f"stride. Record at 50 Hz or more; {MIN_RATE} Hz is the least. If it was faster, give "
            "the unit of its time with `--time-unit`."
        )


def _join(
    name: str,
    streams: dict[str, Stream],
    factors: dict[str, float],
    shared: list[Span],
    origin: float,
) -> list[Stretch]:
    """A stretch for each span in which every sensor was running, if it fills a window."""
    stretches = []
    for start, end in shared:
        count = int((end - start) * RATE + 1e-6) + 1  # rounding must not lose the last sample
        if count < WINDOW:
            continue
        samples = np.zeros((count, 6), np.float32)
        for role, stream in streams.items():
            axes = GYROSCOPE_AXES if role == GYROSCOPE else ACCELERATION_AXES
            _add_resampled(samples[:, axes], stream, factors[role], start, end)
        stretches.append(Stretch(start - origin, samples))
    if stretches:
        return stretches
    for role, stream in streams.items():
        check_fast_enough(name, role, stream.seconds)
    if not shared:
        raise HarError(
            f"{name}: the {' and the '.join(streams)} were never recorded at the same time."
        )
    raise _too_short(name, max(end - start for start, end in shared))


def _add_resampled(
    samples: np.ndarray, stream: Stream, factor: float, start: float, end: float
) -> None:
    """Add `factor` times the stream's values between two times to `samples`."""
    first, last = stream.seconds.searchsorted(start, "right") - 1, stream.seconds.searchsorted(end)
    seconds, values = stream.seconds[first : last + 1], stream.values[first : last + 1]
    rate = sample_rate(seconds)

    def add(rows: slice) -> None:
        even = factor * resample_rows(seconds, values, start, rows, rate)
        for axis in range(3):  # NumPy is slow along a short last axis
            samples[rows, axis] += even[:, axis]

    in_threads(add, slices(len(samples), BATCH))


def _losses(
    streams: dict[str, Stream], breaks: dict[str, Breaks], stretches: list[Stretch]
) -> list[str]:
    """What was left out or mended, in words."""
    recorded = slow = 0.0
    for role, stream in streams.items():
        _, lengths, is_slow = breaks[role]
        slow = max(slow, lengths[is_slow].sum())
        recorded = max(recorded, _elapsed(stream) - lengths[~is_slow].sum())
    losses = []
    if len(stretches) > 1:
        losses.append(f"{len(stretches)} stretches between gaps or pauses")
    if slow >= 1:
        losses.append(f"{slow:.0f} s left out, slower than {MIN_RATE} Hz")
    dead = max(stream.dead_seconds for stream in streams.values())  # which has its own remark
    if (unused := recorded - slow - dead - _duration(stretches)) >= 1:
        losses.append(f"{unused:.0f} s unused, too short or lacking a sensor")
    return [*losses, *dict.fromkeys(note for stream in streams.values() for note in stream.remarks)]


def _rate(stream: Stream, breaks: Breaks) -> float:
    """Outside gaps, and stretches that are too slow."""
    return (len(stream.seconds) - 1 - len(breaks.rows)) / (_elapsed(stream) - breaks.lengths.sum())


def _elapsed(stream: Stream) -> float:
    return stream.seconds[-1] - stream.seconds[0]


def _duration(stretches: list[Stretch]) -> float:
    return sum(len(stretch.samples) for stretch in stretches) / RATE


def _too_short(name: str, seconds: float) -> HarError:
    return HarError(
        f"{name} is too short: its longest unbroken stretch lasts {seconds:.2f} s, and one window "
        f"needs {WINDOW / RATE} s. If it is longer, give the unit of its time with `--time-unit`."
    )
