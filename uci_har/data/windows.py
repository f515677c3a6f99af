"""From a recording to the rows that a model takes. Training and prediction share it."""

import json
from functools import cache
from typing import NamedTuple

import numpy as np

from uci_har.data.filters import filtered_signals, slow_part_of_all
from uci_har.data.spec import InputSpec
from uci_har.errors import HarError
from uci_har.sensors.features import FEATURE_SCALE, mean_std_features
from uci_har.sensors.recording import Recording
from uci_har.sensors.resampling import at_rate, count_at_rate

FEATURE_CHUNK = 256
"""Windows at a time, to stay in the processor's cache."""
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


def has_window(recording: Recording, spec: InputSpec) -> bool:
    longest = max(len(samples) for _, samples in recording.stretches)
    return count_at_rate(longest, spec.sample_rate) >= spec.window


def windows_of(recording: Recording, spec: InputSpec) -> Windows:
    """Every window, as rows of `spec`, using no sensors but its own."""
    parts = []
    for number, (start, samples) in enumerate(recording.stretches):
        samples = at_rate(samples, spec.sample_rate)
        if len(firsts := np.arange(0, len(samples) - spec.window + 1, spec.stride)):
            x, starts = cut(samples, firsts, spec), start + firsts / spec.sample_rate
            parts.append(Windows(x, starts, np.full(len(firsts), number)))
    if not parts:
        raise HarError(f"{recording.name} is too short: a window needs {spec.duration:g} s.")
    return parts[0] if len(parts) == 1 else Windows(*map(np.concatenate, zip(*parts, strict=True)))


def require_sensors(name: str, recorded: tuple[str, ...], needed: tuple[str, ...]) -> None:
    for sensor in ("gravity", "acceleration", "gyroscope"):
        if sensor in needed and sensor not in recorded:
            raise HarError(
                f"{name} has no {sensor}, which this model needs. Record again with "
                f"{_SWITCH_ON[sensor]}."
            )


def cut(samples: np.ndarray, firsts: np.ndarray, spec: InputSpec) -> np.ndarray:
    """The windows that begin at the samples `firsts`."""
    signals = samples
    if spec.filtered:
        signals = filtered_signals(samples, spec, lambda signal, _: slow_part_of_all(signal, spec))
    if spec.is_motion_signals:
        return signals[firsts[:, None] + np.arange(spec.window)]
    with_next = np.minimum(firsts[:, None] + np.arange(spec.window + 1), len(signals) - 1)
    parts = np.array_split(with_next, 1 + len(firsts) // FEATURE_CHUNK)
    return np.concatenate([feature_rows(signals[part], spec) for part in parts])


def feature_rows(signals: np.ndarray, spec: InputSpec) -> np.ndarray:
    """The 66 features on UCI HAR's scale, from windows that each bring the following sample."""
    slope, intercept = _feature_scale()
    return (mean_std_features(signals, spec.sample_rate) * slope + intercept).astype(np.float32)


@cache
def _feature_scale() -> np.ndarray:
    return np.array(list(json.loads(FEATURE_SCALE.read_text()).values())).T
