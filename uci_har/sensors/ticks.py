"""How many seconds one unit of a time column lasts, and the evidence for it."""

import math
import re

import numpy as np

from uci_har.errors import HarError
from uci_har.sensors.clock import LONGEST_WAIT, MIN_RATE, sample_rate
from uci_har.sensors.features import RATE
from uci_har.sensors.long_arrays import LongArray

USUAL_TICKS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
"""They are a thousand times apart, so at most one usually gives a recent date or possible rate."""
POSSIBLE_RATES = (4, 2000)
USUAL_RATE = {"s": 1100, "ms": 210, "us": 550, "ns": 550}
"""In Hz. A unit that gives a higher rate has to be confirmed by the motion. Stamps 2 apart, for
example, are more often hundredths of a second than milliseconds."""
GAIT_PACE = (1, 5)
"""In Hz, the median frequency of the acceleration that confirms a unit. Walking is near 2."""
HUMAN_PACE = (0.5, 10)
"""The same for nearly all movement, outside which a unit is refuted."""
MOVING = 0.1
"""A pace can be told where the acceleration's size varies by more than this share of its mean."""
LEAST_SIZE = 0.5
"""A smaller mean size includes no gravity, whatever the unit."""
RATE_TOLERANCE = 0.1
"""Devices miss their nominal rate by up to this share."""
SLOWEST_LOG = 100
"""Seconds between rows, beyond which stamps are not dates."""
EVIDENCE = 100_000
"""The first so many rows are enough to tell a unit, or what a column holds."""
_RECENT_DATES = (1.2e9, 2.5e9)  # 2008 to 2049, in seconds since 1970
_NAMED = {
    r"\bns\b|nano|\bnsec": 1e-9,
    r"\b[uµμ]s\b|micro|\busec": 1e-6,
    r"\bms\b|milli|\bmsec": 1e-3,
    r"\bcs\b|centi": 1e-2,
    r"\bs\b|\bsec": 1.0,
    r"\bmin": 60.0,
}


def named_tick(name: str) -> float | None:
    return next((tick for pattern, tick in _NAMED.items() if re.search(pattern, name)), None)


def epoch_tick(stamps: LongArray) -> float | None:
    """The unit in which the stamps are dates, if there is one."""
    head = np.asarray(stamps[:EVIDENCE])
    head = head[np.isfinite(head)]
    typical = np.median(head) if len(head) else 0
    earliest, latest = _RECENT_DATES
    return next((t for t in USUAL_TICKS.values() if earliest < typical * t < latest), None)


def agree(rate: float, other: float) -> bool:
    return math.isclose(rate, other, rel_tol=RATE_TOLERANCE)


def tick_length(
    place: str, stamps: np.ndarray, motion: np.ndarray | None, stated_rate: float | None
) -> float:
    """The unit of one sensor's stamps, where nothing names it.

    Args:
        place: the column, for messages.
        motion: (samples, 3), the acceleration in any unit, if that is the sensor.
        stated_rate: from a flag or the file's title.
    """
    steps = np.abs(np.diff(stamps))
    if not steps.any():
        return 1.0
    step = np.median(steps[steps > 0]) * (steps > 0).mean()  # for each row, if stamps repeat
    unit, rate = _likely_unit(stamps)
    is_human = _has_human_pace(rate, motion) if unit else None
    if tick := epoch_tick(stamps):
        # The time since a device was switched on can look like a date in a coarser unit.
        is_uptime = step * tick > SLOWEST_LOG or (step * tick > LONGEST_WAIT and is_human)
        if not is_uptime:
            return tick
    if stated_rate:
        tick = 1 / (step * stated_rate)
        decimal = 10.0 ** round(math.log10(tick))
        if step in (1, 2):  # a counter, perhaps of two sensors' samples
            return tick
        if agree(tick, decimal) and _has_human_pace(stated_rate, motion) is not False:
            return decimal

    if unit and step != 1:
        usual = rate <= USUAL_RATE[unit]
        if is_human or (usual and (is_human is None or unit == "s")):
            return USUAL_TICKS[unit]
    if stated_rate:
        return 1 / (step * stated_rate)
    reading = ""
    if unit:
        reading += f"In {unit} that is {rate:.3g} Hz, which the motion does not bear out. "
    if step > 1 / MIN_RATE:
        reading += f"In seconds it is {1 / step:.3g} Hz, which is too slow. "
    raise HarError(
        f"{place} rises by {step:.4g} a row, in no stated unit. {reading}Give the unit with "
        "`--time-unit` (s, cs, ms, us, ns or a number of seconds), or the samples a second with "
        "`--rate`."
    )


def _likely_unit(stamps: np.ndarray) -> tuple[str | None, float]:
    """The unit that gives a possible rate, and that rate.

    Two can: in too coarse a unit, each burst of stamps passes for a slow stretch of its own. Then
    the one that comes nearer to a usual rate is taken.
    """
    slowest, fastest = POSSIBLE_RATES
    elapsed = np.append(0, np.abs(np.diff(stamps)).cumsum())
    rates = {unit: sample_rate(elapsed * tick) for unit, tick in USUAL_TICKS.items()}
    possible = [unit for unit, rate in rates.items() if slowest < rate < fastest]
    unit = min(possible, key=lambda unit: abs(math.log(rates[unit] / RATE)), default=None)
    return unit, rates[unit] if unit else math.nan


def _has_human_pace(rate: float, motion: np.ndarray | None) -> bool | None:
    """Whether the device would move as a person does. None if that cannot be told."""
    length = 256  # samples: a few strides at the usual rates
    if motion is None or len(motion) < length:
        return None
    size = np.linalg.norm(motion.astype(float), axis=1)
    blocks = size[: len(size) // length * length].reshape(-1, length)
    blocks = blocks[blocks.std(axis=1) > MOVING * blocks.mean(axis=1)]
    # Without gravity there is nothing to measure movement against, and noise would pass for it.
    blocks = blocks[blocks.mean(axis=1) > LEAST_SIZE]
    if len(blocks) < 2:
        return None
    power = np.abs(np.fft.rfft(blocks - blocks.mean(axis=1, keepdims=True))) ** 2
    share = (power / power.sum(axis=1, keepdims=True)).mean(axis=0).cumsum()
    pace = np.searchsorted(share, 0.5) * rate / length  # the median frequency
    slowest, fastest = HUMAN_PACE
    # People do move slowly, so only together with a low rate does that add up to a doubt.
    if pace > fastest or (pace < slowest and rate < RATE / 2):
        return False
    return True if GAIT_PACE[0] <= pace <= GAIT_PACE[1] else None
