"""UCI HAR's signals as its authors describe them: a median of three, then gravity split off."""

from collections.abc import Callable
from functools import cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from uci_har.data.spec import InputSpec
from uci_har.sensors.channels import ACCELERATION_AXES, GYROSCOPE_AXES

GRAVITY_CUTOFF = 0.3
"""In Hz."""
MEMORY_SECONDS = 12.8
"""After this long, the gravity filter has forgotten its input to within 1e-5."""
SlowPart = Callable[[np.ndarray, str], np.ndarray]
"""From one sensor's (samples, 3), and its name, to what the gravity filter lets through."""


def filtered_signals(samples: np.ndarray, spec: InputSpec, slow_part: SlowPart) -> np.ndarray:
    """(samples, 6) as the six or nine signals of `spec`, using no sensors but its own."""
    before, after = np.vstack([samples[:1], samples[:-1]]), np.vstack([samples[1:], samples[-1:]])
    # Clipping a sample to its two neighbours gives the median of the three.
    median = np.clip(samples, np.minimum(before, after), np.maximum(before, after))
    gyro, total = median[:, GYROSCOPE_AXES], median[:, ACCELERATION_AXES]
    if "gyroscope" in spec.sensors:
        gyro = gyro - slow_part(gyro, "gyroscope")
    else:
        gyro = np.zeros_like(gyro)
    if "acceleration" not in spec.sensors:
        total = np.zeros_like(total)
    elif "gravity" not in spec.sensors:
        total = total - slow_part(total, "acceleration")
    if spec.view == "motion":
        return np.hstack([gyro, total])
    body = total - slow_part(total, "acceleration") if "gravity" in spec.sensors else total
    return np.hstack([body, gyro, total])


def filter_memory(spec: InputSpec) -> int:
    """How many earlier samples have a say in a filtered one."""
    return round(MEMORY_SECONDS * spec.sample_rate)


def slow_part_of_all(signal: np.ndarray, spec: InputSpec) -> np.ndarray:
    """Of a whole stretch at once, started as if the first window's mean had always held."""
    if not signal.any():
        return signal
    taps = _taps(spec.sample_rate)
    padded = np.vstack([np.tile(signal[: spec.window].mean(0), (len(taps) - 1, 1)), signal])
    return np.column_stack([np.convolve(channel, taps, "valid") for channel in padded.T])


class GravityFilter(NamedTuple):
    """A third-order Butterworth low-pass in state-space form, for a block of samples at a time.

    Its state is (3, channels). For a signal that has never changed, that is the signal and two
    rows of zeros.
    """

    output_from_state: np.ndarray  # (block, 3)
    output_from_input: np.ndarray  # (block, block)
    state_from_state: np.ndarray  # (3, 3)
    state_from_input: np.ndarray  # (3, block)

    def run(self, block: np.ndarray, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The slow part of the block, and the state after it."""
        slow = self.output_from_state @ state + self.output_from_input @ block
        return slow, self.state_from_state @ state + self.state_from_input @ block


@cache
def gravity_filter(rate: float, block: int) -> GravityFilter:
    a, b, c, _ = _state_space(rate)
    powers = _powers(a, block)
    lags = np.subtract.outer(np.arange(block), np.arange(block))
    return GravityFilter(
        output_from_state=c @ powers[:-1],
        output_from_input=np.where(lags >= 0, _impulse_response(rate, block)[lags], 0),
        state_from_state=powers[-1],
        state_from_input=(powers[-2::-1] @ b).T,  # an earlier sample has more steps to go
    )


@cache
def _taps(rate: float) -> np.ndarray:
    response = _impulse_response(rate, round(MEMORY_SECONDS * rate))
    return (response / response.sum()).astype(np.float32)


def _impulse_response(rate: float, length: int) -> np.ndarray:
    a, b, c, d = _state_space(rate)
    return np.append(d, c @ _powers(a, length)[:-2] @ b)


def _state_space(rate: float) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """The a, b, c and d of: next state = a @ state + b x, and y = c @ state + d x."""
    # The analogue filter y''' + 2y'' + 2y' + y = x, with y and its two derivatives for a state.
    analogue = np.array([[0, 1, 0], [0, 0, 1], [-1, -2, -2]])
    # The bilinear transform makes it digital.
    half_step = np.tan(np.pi * GRAVITY_CUTOFF / rate)
    inverse = np.linalg.inv(np.eye(3) - half_step * analogue)
    a, b = 2 * inverse - np.eye(3), 2 * half_step * inverse[:, -1]
    return a, b, inverse[0], b[0] / 2


def _powers(matrix: np.ndarray, highest: int) -> np.ndarray:
    """From the identity up."""
    return np.array(list(accumulate([matrix] * highest, np.matmul, initial=np.eye(len(matrix)))))
