"""A sensor's unit, and whether it includes gravity: as stated, and as its values show."""

from typing import NamedTuple

import numpy as np

from uci_har.errors import HarError
from uci_har.sensors.formats import GRAVITY, GYROSCOPE, LINEAR, unit_named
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


def units_of(streams: dict[str, Stream], hints: Hints, name: str) -> dict[str, Units]:
    """The units that the flags or the header give, checked against the values, or else inferred."""
    units: dict[str, Units] = {}
    for role in sorted(streams, key=lambda role: (role == GYROSCOPE, role != GRAVITY)):
        stream, place = streams[role], f"{name}: the {role}"
        if role == GYROSCOPE:
            whole = [r for r, unit in units.items() if unit.has_gravity and r != GRAVITY]
            with_gravity = streams[whole[0]].scaled(units[whole[0]].factor) if whole else None
            units[role] = _of_turning(place, stream, hints.gyro_units or stream.unit, with_gravity)
        else:
            like_gravity = units[GRAVITY].name if GRAVITY in units else None
            units[role] = _of_acceleration(
                place, stream, hints.units or stream.unit or like_gravity, role == LINEAR
            )
    return units


def _of_acceleration(place: str, stream: Stream, stated: str | None, is_linear: bool) -> Units:
    unit = _known(place, stated, IN_G, "--units")
    steady, whole = _steady_size(stream)
    # Gravity is the one acceleration that lasts, though a swinging limb adds some of its own.
    likely = next(
        (u for u, f in IN_G.items() if 0.8 < steady * f < 2 and whole < 1.5 * steady), None
    )
    chosen = unit or likely or "m/s²"
    if steady * IN_G[chosen] > 4 or (likely not in (None, chosen) and not is_linear):
        raise _contradiction(place, unit, steady, likely and f"--units {likely}")
    if is_linear and likely == chosen and whole < 1.1 * steady:
        raise HarError(f"{place} should exclude gravity, but averages {steady:.3g} {chosen}.")
    label = chosen if unit or likely else f"{chosen} (assumed)"
    return Units(label, IN_G[chosen], not is_linear and steady * IN_G[chosen] > 0.7)


def _of_turning(
    place: str, stream: Stream, stated: str | None, with_gravity: Stream | None
) -> Units:
    unit = _known(place, stated, IN_RADIANS, "--gyro-units")
    size = float(np.percentile(np.abs(stream.values[:: 1 + len(stream.values) // 100_000]), 99))
    too_fast = _outruns_gravity(stream, with_gravity) if with_gravity and not unit else size > 10
    chosen = unit or ("deg/s" if too_fast or size > FASTEST_TURN else "rad/s")
    if size * IN_RADIANS[chosen] > FASTEST_TURN:
        raise _contradiction(place, unit, size, "--gyro-units deg/s" if chosen == "rad/s" else None)
    return Units(chosen if unit else f"{chosen} (assumed)", IN_RADIANS[chosen])


def _outruns_gravity(turning: Stream, acceleration: Stream) -> bool:
    """Tilting by a radian moves gravity by a g. Degrees, read as radians, tilt far more."""
    times = turning.seconds[:: 1 + len(turning.seconds) // 20_000]

    def at(stream: Stream, moments: np.ndarray) -> np.ndarray:
        return stream.values[
            np.searchsorted(stream.seconds, moments).clip(0, len(stream.values) - 1)
        ]

    before, rates = at(acceleration, times - 0.05), at(turning, times)
    expected = 0.1 * np.cross(rates - np.median(rates, axis=0), before)
    return bool(
        np.abs(at(acceleration, times + 0.05) - before).mean() < 0.4 * np.abs(expected).mean()
    )


def _known(place: str, stated: str | None, known: dict[str, float], flag: str) -> str | None:
    if stated is not None and unit_named(stated) not in known:
        raise HarError(f"{place} cannot be in {stated!r}. Give `{flag}` {' or '.join(known)}.")
    return stated and unit_named(stated)


def _contradiction(place: str, unit: str | None, size: float, flag: str | None) -> HarError:
    claim = f"is said to be in {unit}" if unit else "has no stated unit"
    advice = f"If the values are right, pass `{flag}`." if flag else "Convert raw counts first."
    return HarError(f"{place} {claim}, but its size is about {size:.3g}. {advice}")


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
