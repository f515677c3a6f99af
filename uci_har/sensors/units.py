"""A sensor's unit, and whether it includes gravity: as stated, and as its values show."""

import re
from typing import NamedTuple

import numpy as np

from uci_har.errors import HarError
from uci_har.sensors.clock import GAP
from uci_har.sensors.formats import GRAVITY, GYROSCOPE, LINEAR, unit_named
from uci_har.sensors.hints import Hints
from uci_har.sensors.long_arrays import LongArray, pieces
from uci_har.sensors.streams import Stream

IN_G = {"g": 1.0, "m/s²": 1 / 9.80665, "mg": 1e-3}
IN_RADIANS = {"rad/s": 1.0, "deg/s": np.pi / 180}
FASTEST_TURN = 40
"""In rad/s: beyond the range of a phone's gyroscope."""
BRISK_TURN = 10
"""In rad/s: a limb seldom turns faster."""
MOST_LASTING = 4
"""In g: more than a body keeps up for a second."""
ENOUGH_SAMPLES = 100_000
"""From which a typical size is taken."""
TILT_SAMPLES = 20_000
"""At most so many samples are used to compare the gyroscope with the tilt of gravity."""
SEVERAL_STRIDES = 5
"""In seconds."""

# Sizes of acceleration that includes gravity, in g. They were set on some 11,000 recordings of
# rest and movement.
GENTLE, MODERATE = 1.1, 1.5
"""Bounds on the median size over the size of a second's average. At rest that ratio is 1."""
LEAST_GRAVITY, MOST_GRAVITY, MOST_WITH_SWING = 0.8, 1.7, 2
"""The range in which the size of a second's average is taken for gravity. The last is the upper
bound for movement that is more than `GENTLE`, which adds to the average."""
RUNNING_MEAN = (0.93, 2.6)
"""The range of the mean size in a run."""
RUNNING_LEAST, RUNNING_LOSS = 0.5, 3
"""A run's average over several strides exceeds `RUNNING_LEAST`, and its mean size divided by
`RUNNING_LOSS`."""
GRAVITY_PRESENT = 0.7
"""Once the unit is known, a second's average above this is gravity."""
GRAVITY_TOLERANCE = 0.02
"""A vector that is always this near to 1 g is a gravity sensor's."""
LEAST_TILT_SHARE = 0.4
"""Of the tilt that a gyroscope in rad/s predicts. If gravity tilts less, it is in deg/s."""

_ASSUMED = " (assumed)"
_COUNTS = re.compile(r"([1-9]\d*(?:\.\d+)?)/(.+)")
_GYROSCOPE_COUNTS = "--gyro-units 131/dps"
_RANGES = "131 counts to 1 °/s suits a range of ±250 °/s, and 16.4 suits ±2000."


class Units(NamedTuple):
    name: str
    factor: float
    has_gravity: bool = False


class _Size(NamedTuple):
    """Lengths of the acceleration, in the file's unit."""

    instant: float  # the median
    mean: float
    second: float  # the median length of its average over a second
    strides: float  # and over several strides

    def is_gravity(self, in_g: float) -> bool:
        """Gravity is the one acceleration that lasts, though a swinging limb adds its own."""
        instant, mean, second, strides = (size * in_g for size in self)
        highest = MOST_GRAVITY if instant < GENTLE * second else MOST_WITH_SWING
        if LEAST_GRAVITY < second < highest and instant < MODERATE * second:
            return True
        # In a run the device swings, so less of gravity lasts; but its size averages a g or more.
        lowest = max(RUNNING_LEAST, mean / RUNNING_LOSS)
        return RUNNING_MEAN[0] < mean < RUNNING_MEAN[1] and lowest < strides < MOST_GRAVITY


def units_of(
    streams: dict[str, Stream], hints: Hints, name: str, gyro_unit: Units | None = None
) -> dict[str, Units]:
    """The units that the flags or the header give, checked against the values, or else inferred."""
    units: dict[str, Units] = {}
    # Gravity is first and the gyroscope last, as each unit helps to tell those after it.
    for role in sorted(streams, key=lambda role: (role == GYROSCOPE, role != GRAVITY)):
        stream, place = streams[role], f"{name}: the {role}"
        if role != GYROSCOPE:
            like_gravity = units[GRAVITY].name.removesuffix(_ASSUMED) if GRAVITY in units else None
            stated = hints.units or stream.unit or like_gravity
            units[role] = _of_acceleration(place, stream, stated, role, GYROSCOPE in streams)
            continue
        stated = hints.gyro_units or stream.unit
        if not stated and _COUNTS.fullmatch(hints.units or ""):
            raise HarError(
                f"{place} must be in raw counts too. Add `{_GYROSCOPE_COUNTS}`. {_RANGES}"
            )
        whole = (r for r, unit in units.items() if unit.has_gravity and r != GRAVITY)
        with_gravity = next((streams[r] for r in whole), None)
        units[role] = gyro_unit or _of_gyroscope(place, stream, stated, with_gravity)
    return units


def shared_gyro_unit(parts: list[dict[str, Stream]], hints: Hints, name: str) -> Units | None:
    """One unit for a file's recordings, from the liveliest: those at rest do not show it."""
    parts = [p for p in parts if GYROSCOPE in p and all(len(s.seconds) > 1 for s in p.values())]
    if len(parts) < 2:
        return None
    liveliest = max(parts, key=lambda streams: _fast_turn(streams[GYROSCOPE]))
    return units_of(liveliest, hints, name)[GYROSCOPE]


def _of_acceleration(
    place: str, stream: Stream, stated: str | None, role: str, has_gyroscope: bool
) -> Units:
    unit = _known(place, stated, IN_G, "--units", "16384/g")
    size = _size(stream)
    likely = next((Units(u, f) for u, f in IN_G.items() if size.is_gravity(f)), None)
    chosen = unit or likely or Units(f"m/s²{_ASSUMED}", IN_G["m/s²"])
    lasting = size.second * chosen.factor
    has_gravity = role != LINEAR and (lasting > GRAVITY_PRESENT or size.is_gravity(chosen.factor))
    # Movement without gravity, in m/s², can have the size that vigorous movement has in g.
    is_moderate = size.instant < MODERATE * size.second
    other_unit = likely and is_moderate and role != LINEAR and not size.is_gravity(chosen.factor)
    if lasting > MOST_LASTING or other_unit:
        flags = f"--units {likely.name if likely else _counts_per_g(size.second)}"
        if has_gyroscope and not likely:
            flags += f" {_GYROSCOPE_COUNTS}"
        raise _contradiction(place, unit, size.second, flags)
    if role == LINEAR and lasting > LEAST_GRAVITY and size.instant < GENTLE * size.second:
        raise HarError(f"{place} should exclude gravity, but averages {lasting:.3g} g.")
    return chosen._replace(has_gravity=has_gravity)


def _of_gyroscope(
    place: str, stream: Stream, stated: str | None, with_gravity: Stream | None
) -> Units:
    unit = _known(place, stated, IN_RADIANS, "--gyro-units", "131/dps")
    size = _fast_turn(stream)
    chosen = unit
    if not chosen:
        lengths = np.linalg.norm(np.asarray(stream.values[:ENOUGH_SAMPLES]), axis=1)
        is_one_g = (np.allclose(lengths * g, 1, atol=GRAVITY_TOLERANCE) for g in IN_G.values())
        if not with_gravity and any(is_one_g):
            raise HarError(f"{place} has the size of 1 g. Call it gravity with `--columns`.")
        too_fast = _outruns_gravity(stream, with_gravity) if with_gravity else size > BRISK_TURN
        name = "deg/s" if too_fast or size > FASTEST_TURN else "rad/s"
        chosen = Units(f"{name}{_ASSUMED}", IN_RADIANS[name])
    if size * chosen.factor > FASTEST_TURN:
        flags = "--gyro-units deg/s" if chosen.factor == 1 else _GYROSCOPE_COUNTS
        raise _contradiction(place, unit, size, flags)
    return chosen


def _fast_turn(stream: Stream) -> float:
    return float(np.percentile(np.abs(_thinned(stream.values)), 99))


def _thinned(rows: LongArray, most: int = ENOUGH_SAMPLES) -> np.ndarray:
    """At most so many, evenly spread."""
    return np.asarray(rows[:: 1 + len(rows) // most])


def _outruns_gravity(gyroscope: Stream, acceleration: Stream) -> bool:
    """Tilting by a radian moves gravity by its own size. Degrees, read as radians, tilt more."""
    times = _times_of_both(gyroscope, acceleration)
    if not len(times):
        return False
    interval = 0.1  # seconds: long enough for a tilt to show, and short against a stride

    def at(stream: Stream, seconds: np.ndarray) -> np.ndarray:
        rows = np.minimum(stream.seconds.searchsorted(seconds), len(stream.seconds) - 1)
        return np.asarray(stream.values[rows])

    before, after = at(acceleration, times - interval / 2), at(acceleration, times + interval / 2)
    rates = at(gyroscope, times)
    expected = interval * np.cross(rates - np.median(rates, axis=0), before)
    # In radians the real change is the larger, as movement adds to it. Degrees expect far more.
    return bool(np.abs(after - before).mean() < LEAST_TILT_SHARE * np.abs(expected).mean())


def _times_of_both(gyroscope: Stream, acceleration: Stream) -> np.ndarray:
    """Some at which both sensors worked. Where one had stopped, the other seems to move alone."""
    times = _thinned(gyroscope.seconds, TILT_SAMPLES)
    turns = _thinned(gyroscope.values, TILT_SAMPLES).any(axis=1)
    following = np.minimum(acceleration.seconds.searchsorted(times), len(acceleration.seconds) - 1)
    is_near = np.abs(np.asarray(acceleration.seconds[following]) - times) < GAP
    return times[turns & is_near]


def _known(
    place: str, stated: str | None, known: dict[str, float], flag: str, example: str
) -> Units | None:
    """One of the `known` units, or so many raw counts to one of them."""
    if stated is None:
        return None
    counts = _COUNTS.fullmatch(stated)
    name = unit_named(counts[2] if counts else stated)
    if name is None or name not in known:
        raise HarError(
            f"{place} cannot be in {stated!r}. Give `{flag}` {' or '.join(known)}, or raw counts "
            f"as in {example}."
        )
    return Units(stated, known[name] / float(counts[1])) if counts else Units(name, known[name])


def _counts_per_g(gravity: float) -> str:
    """Sensors divide their range into a power of two."""
    return f"{2 ** round(np.log2(gravity))}/g"


def _contradiction(place: str, unit: Units | None, size: float, flags: str) -> HarError:
    claim = f"is said to be in {unit.name}" if unit else "has no stated unit"
    advice = f"If the values are right, pass `{flags}`."
    if _GYROSCOPE_COUNTS in flags:
        advice += f" {_RANGES}"
    return HarError(f"{place} {claim}, but its size is about {size:.3g}. {advice}")


def _size(stream: Stream) -> _Size:
    origin, parts = stream.seconds[0], []
    for seconds, values in zip(pieces(stream.seconds), pieces(stream.values), strict=True):
        counted = np.ones((4, len(values)))  # x, y, z, and a 1 that sums to their count
        counted[:3] = values.T
        parts.append(_sums_by_block(np.floor(seconds - origin), counted))
    each_second, sums = map(np.hstack, zip(*parts, strict=True))

    def mean_over(seconds: int) -> float:
        _, totals = _sums_by_block(each_second // seconds, sums)
        return float(np.median(np.linalg.norm(totals[:3] / totals[3], axis=0)))

    some = np.linalg.norm(_thinned(stream.values).T.astype(float, order="C"), axis=0)
    return _Size(
        float(np.median(some)), float(some.mean()), mean_over(1), mean_over(SEVERAL_STRIDES)
    )


def _sums_by_block(blocks: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each run's number among `blocks`, and the sum of its `columns`."""
    starts = np.flatnonzero(np.append(True, blocks[1:] != blocks[:-1]))
    return blocks[starts], np.add.reduceat(columns, starts, axis=1)
