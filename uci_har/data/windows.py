"""From a recording to the rows that a model takes. Training and prediction share it."""

import json
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from uci_har.data.filters import filter_memory, filtered_signals, slow_part_of_all
from uci_har.data.spec import InputSpec
from uci_har.errors import HarError
from uci_har.sensors.features import FEATURE_SCALE, mean_std_features
from uci_har.sensors.long_arrays import PIECE, LongArray, slices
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
    starts, stretches = window_places(recording, spec)
    return Windows(np.concatenate([*window_rows(recording, spec)]), starts, stretches)


def window_places(recording: Recording, spec: InputSpec) -> tuple[np.ndarray, np.ndarray]:
    """The `starts` and `stretches` of `windows_of`."""
    starts = [
        start + _firsts(count_at_rate(len(samples), spec.sample_rate), spec) / spec.sample_rate
        for start, samples in recording.stretches
    ]
    if not any(counts := [*map(len, starts)]):
        raise HarError(f"{recording.name} is too short: a window needs {spec.duration:g} s.")
    return np.concatenate(starts), np.arange(len(counts)).repeat(counts)


def window_rows(recording: Recording, spec: InputSpec) -> Iterator[np.ndarray]:
    """The `x` of `windows_of`, in pieces."""
    for _, samples in recording.stretches:
        signal = at_rate(samples, spec.sample_rate)
        if len(firsts := _firsts(len(signal), spec)):
            for part in slices(len(firsts), PIECE // spec.stride):
                yield cut(signal, firsts[part], spec)


def _firsts(count: int, spec: InputSpec) -> np.ndarray:
    """The first sample of each window, among `count`."""
    return np.arange(0, count - spec.window + 1, spec.stride)


def require_sensors(name: str, recorded: tuple[str, ...], needed: tuple[str, ...]) -> None:
    for sensor in ("gravity", "acceleration", "gyroscope"):
        if sensor in needed and sensor not in recorded:
            raise HarError(
                f"{name} has no {sensor}, which this model needs. Record again with "
                f"{_SWITCH_ON[sensor]}."
            )


def cut(samples: LongArray, firsts: np.ndarray, spec: InputSpec) -> np.ndarray:
    """The windows that begin at the samples `firsts`."""
    begin = max(0, firsts.min() - filter_memory(spec))
    end = firsts.max() + spec.window + 2  # for jerk, and the median at that sample
    signals, firsts = np.asarray(samples[begin:end]), firsts - begin
    if spec.filtered:
        signals = filtered_signals(signals, spec, lambda signal, _: slow_part_of_all(signal, spec))
    if spec.is_motion_signals:
        return signals.take(firsts[:, None] + np.arange(spec.window), axis=0)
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
