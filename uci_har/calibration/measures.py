"""Plain physical measures of windows of motion signals."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from uci_har.sensors.channels import ACCELERATION_AXES, GYROSCOPE_AXES
from uci_har.sensors.long_arrays import LongArray, piecewise

MOVEMENT_FLOOR = 0.03
"""In g or rad/s. Smaller movements count alike: there, phones differ more than activities do."""
NOISE = 0.013
"""In g. An accelerometer at rest has a standard deviation below this on every axis."""
LONG_GAP = 10 * 60
"""Seconds without samples, in which a device may have been moved and put back unnoticed."""
LEAST_GRAVITY = 0.5
"""In g. A smaller mean acceleration is not gravity, and shows no way up."""
JERK_LAG = 3
"""Jerk is the change over this many samples: 60 ms, which any usable rate resolves."""
CHUNK = 512
"""Windows at a time, to stay in the processor's cache."""


def by_gyroscope(pair: Mapping[bool, ArrayLike], has_gyroscope: bool | np.ndarray) -> np.ndarray:
    """The value of a pair that suits a recording with a gyroscope, or without."""
    return np.where(has_gyroscope, pair[True], pair[False])


def gyroscope_works(x: LongArray) -> np.ndarray:
    """(windows,). Some loggers write zeros once it stops, and to a network that is no gyroscope."""
    return piecewise(lambda part: part[..., GYROSCOPE_AXES].any(axis=(1, 2)), x, size=CHUNK)


def gravity(x: LongArray) -> np.ndarray:
    """Each window's mean acceleration, (windows, 3)."""
    weights = np.full(x.shape[1], 1 / x.shape[1], np.float32)  # a product is faster than `mean`
    return piecewise(lambda part: weights @ part[..., ACCELERATION_AXES], x, size=CHUNK)


def upward(x: LongArray) -> np.ndarray:
    """Each window's way up, (windows, 3). It is of length 1 wherever there is gravity."""
    mean = gravity(x)
    return mean / np.linalg.norm(mean, axis=1, keepdims=True).clip(LEAST_GRAVITY)


def spread(x: LongArray) -> np.ndarray:
    """(windows,): the standard deviation, in g, of the axis of acceleration that varies most."""
    return piecewise(lambda part: _by_axis(part, ACCELERATION_AXES).std(2).max(1), x, size=CHUNK)


def movement_sizes(x: np.ndarray, axes: slice) -> np.ndarray:
    """(windows, 3): the logarithms of one sensor's vertical, horizontal and jerky movement."""
    sensor = _by_axis(x, axes)
    movement = sensor - sensor.mean(2, keepdims=True)
    change = (movement[..., JERK_LAG:] - movement[..., :-JERK_LAG]) / 2
    vertical = _power(upward(x)[:, None] @ movement)
    powers = np.column_stack([vertical, np.abs(_power(movement) - vertical), _power(change)])
    return np.log(powers + MOVEMENT_FLOOR**2) / 2


def both_sensors(x: np.ndarray) -> np.ndarray:
    return np.hstack([movement_sizes(x, GYROSCOPE_AXES), movement_sizes(x, ACCELERATION_AXES)])


def _by_axis(x: np.ndarray, axes: slice) -> np.ndarray:
    """One sensor as (windows, 3, steps), and laid out so in memory, which is quicker to sum."""
    return x[..., axes].swapaxes(1, 2).copy()


def _power(vectors: np.ndarray) -> np.ndarray:
    """The mean squared length of (windows, axes, steps)."""
    return np.square(vectors).sum(1).mean(1)
