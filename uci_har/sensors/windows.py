"""From 50 Hz samples to the rows that a model takes. Training, prediction and live use share it."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from uci_har.errors import HarError
from uci_har.sensors.features import FEATURES, MOTION, RATE, STEP, WINDOW, mean_std_features
from uci_har.sensors.recording import Recording

FEATURE_SCALE = Path(__file__).with_name("feature_scale.json")
"""For each feature, the straight line from physical units to UCI HAR's published values."""
GRAVITY_CUTOFF = 0.3
MEMORY = 640
"""After this many samples, the gravity filter has forgotten its input to within 1e-5."""
_SWITCH_ON = {
    "gravity": "the accelerometer that includes gravity: Total Acceleration or Gravity in Sensor "
    'Logger, "Acceleration with g" in phyphox, g-Force in Physics Toolbox',
    "acceleration": "the accelerometer",
    "gyroscope": "the gyroscope",
}


class Windows(NamedTuple):
    x: np.ndarray
    starts: np.ndarray  # seconds
    stretches: np.ndarray  # which stretch of the recording each lies in


def windows_of(recording: Recording, columns: tuple[str, ...], sensors: tuple[str, ...]) -> Windows:
    """Every window, as `columns`, using no more than `sensors`."""
    parts = []
    for number, (start, samples) in enumerate(recording.stretches):
        firsts = np.arange(0, len(samples) - WINDOW + 1, STEP)
        x = cut(samples, firsts, columns, sensors)
        parts.append((x, start + firsts / RATE, np.full(len(firsts), number)))
    return Windows(*(np.concatenate(p) if len(p) > 1 else p[0] for p in zip(*parts, strict=True)))


def require(name: str, recorded: tuple[str, ...], needed: tuple[str, ...]) -> None:
    for sensor in ("gravity", "acceleration", "gyroscope"):
        if sensor in needed and sensor not in recorded:
            raise HarError(
                f"{name} has no {sensor}, which this model needs. Record again with "
                f"{_SWITCH_ON[sensor]}."
            )


def cut(
    samples: np.ndarray, firsts: np.ndarray, columns: tuple[str, ...], sensors: tuple[str, ...]
) -> np.ndarray:
    """The windows that begin at the samples `firsts`."""
    signals = _signals(samples, sensors, with_body=columns != MOTION)
    if columns != FEATURES:
        return signals[firsts[:, None] + np.arange(WINDOW)]
    with_next = np.minimum(firsts[:, None] + np.arange(WINDOW + 1), len(signals) - 1)
    parts = np.array_split(with_next, 1 + len(firsts) // 256)  # to stay in the processor's cache
    slope, intercept = np.array(list(json.loads(FEATURE_SCALE.read_text()).values())).T
    features = np.concatenate([mean_std_features(signals[part]) for part in parts])
    return (features * slope + intercept).astype(np.float32)


def _signals(samples: np.ndarray, sensors: tuple[str, ...], with_body: bool) -> np.ndarray:
    """UCI HAR's signals as its authors describe them: a median of three, then gravity split off."""
    before, after = np.vstack([samples[:1], samples[:-1]]), np.vstack([samples[1:], samples[-1:]])
    median = np.clip(samples, np.minimum(before, after), np.maximum(before, after))
    gyro, total = median[:, :3], median[:, 3:] * ("acceleration" in sensors)
    gyro = gyro - _slow_part(gyro) if "gyroscope" in sensors else 0 * gyro
    if not with_body and "gravity" in sensors:
        return np.hstack([gyro, total])
    body = total - _slow_part(total)
    return np.hstack([*[body] * with_body, gyro, total if "gravity" in sensors else body])


def _slow_part(signal: np.ndarray) -> np.ndarray:
    """A causal low-pass, started as if the first window's mean had always held."""
    if not signal.any():
        return signal
    padded = np.vstack([np.tile(signal[:WINDOW].mean(0), (MEMORY - 1, 1)), signal])
    return np.column_stack([np.convolve(channel, _butterworth(), "valid") for channel in padded.T])


@cache
def _butterworth() -> np.ndarray:
    """The impulse response of a third-order Butterworth filter, by the bilinear transform."""
    s = 1j * np.tan(np.pi * np.fft.rfftfreq(4 * MEMORY)) / np.tan(np.pi * GRAVITY_CUTOFF / RATE)
    taps = np.fft.irfft(1 / ((s + 1) * (s * s + s + 1)))[:MEMORY]
    return (taps / taps.sum()).astype(np.float32)
