"""A sensor's unit, and whether it includes gravity: as stated, and as its values show."""

from typing import NamedTuple

import numpy as np

from uci_har.errors import HarError
from uci_har.sensors.formats import GYROSCOPE, LINEAR, unit_named
from uci_har.sensors.hints import Hints
from uci_har.sensors.streams import Stream

IN_G = {"g": 1.0, "m/s²": 1 / 9.80665, "mg": 1e-3}
IN_RADIANS = {"rad/s": 1.0, "deg/s": np.pi / 180}
FASTEST_TURN = 40
"""In rad/s: beyond the range of a phone's gyroscope."""


class Units(NamedTuple):
    name: str
    factor: float
    has_gravity: bool = False


def units_of(role: str, stream: Stream, hints: Hints, name: str) -> Units:
    """The unit that the flags or the header give, checked against the size of the values."""
    known, flag = (IN_RADIANS, "--gyro-units") if role == GYROSCOPE else (IN_G, "--units")
    given = hints.gyro_units if role == GYROSCOPE else hints.units
    unit = unit_named(given) or given if given else stream.unit
    if unit is not None and unit not in known:
        raise HarError(
            f"{name}: {unit!r} is not a unit for the {role}. Give `{flag}` {' or '.join(known)}."
        )

    def contradiction(size: float, likely: str | None) -> HarError:
        claim = f"is said to be in {unit}" if unit else "has no stated unit"
        advice = (
            f"If it is in {likely}, pass `{flag} {likely}`."
            if likely
            else "Convert it to g or m/s²."
        )
        return HarError(f"{name}: the {role} {claim}, but its size is about {size:.3g}. {advice}")

    if role == GYROSCOPE:
        size = float(np.percentile(np.abs(stream.values[:: 1 + len(stream.values) // 100_000]), 99))
        unit = unit or ("deg/s" if size > FASTEST_TURN / 4 else "rad/s")
        if size * known[unit] > FASTEST_TURN:
            raise contradiction(size, "deg/s" if unit == "rad/s" else None)
        return Units(unit, known[unit])

    steady, whole = _steady_size(stream)
    # Gravity is the one acceleration that lasts, though a swinging limb adds some of its own.
    likely = next(
        (u for u, f in known.items() if 0.8 < steady * f < 2 and whole < 1.5 * steady), None
    )
    if role != LINEAR and likely and unit not in (None, likely):
        raise contradiction(steady, likely)
    if steady * known[unit or likely or "m/s²"] > 4:
        raise contradiction(steady, likely)
    unit = unit or likely or "m/s²"
    if role == LINEAR and likely == unit and whole < 1.1 * steady:
        raise HarError(
            f"{name}: the {role} should exclude gravity, but averages {steady:.3g} {unit}."
        )
    return Units(unit, known[unit], role != LINEAR and steady * known[unit] > 0.7)


def _steady_size(stream: Stream) -> tuple[float, float]:
    """The typical length of the mean vector over a second, and of the vector itself."""
    starts = np.flatnonzero(np.diff(np.floor(stream.seconds - stream.seconds[0]), prepend=-1))
    means = (
        np.add.reduceat(stream.values, starts) / np.diff(starts, append=len(stream.values))[:, None]
    )
    some = stream.values[:: 1 + len(stream.values) // 100_000].astype(float)
    return float(np.median(np.linalg.norm(means, axis=1))), float(
        np.median(np.linalg.norm(some, axis=1))
    )
