"""UCI HAR's 66 `mean()` and `std()` features, computed from its nine signals."""

from functools import cache
from pathlib import Path

import numpy as np

RATE = 50
"""Samples a second."""
WINDOW = 128
STEP = 64
FEATURE_SCALE = Path(__file__).with_name("feature_scale.json")
"""For each feature, the straight line from physical units to UCI HAR's published values."""

_TRIAXIAL = ("tBodyAcc", "tGravityAcc", "tBodyAccJerk", "tBodyGyro", "tBodyGyroJerk")
_SERIES = (
    *_TRIAXIAL,
    *(f"{name}Mag" for name in _TRIAXIAL),
    *("fBodyAcc", "fBodyAccJerk", "fBodyGyro", "fBodyAccMag"),
    *("fBodyBodyAccJerkMag", "fBodyBodyGyroMag", "fBodyBodyGyroJerkMag"),  # sic
)
FEATURES = tuple(
    f"{series}-{statistic}(){axis}"
    for series in _SERIES
    for statistic in ("mean", "std")
    for axis in (("",) if series.endswith("Mag") else ("-X", "-Y", "-Z"))
)


def mean_std_features(signals: np.ndarray, rate: float = RATE) -> np.ndarray:
    """The features in physical units; the published columns are a straight-line map of each.

    Args:
        signals: (windows, steps + 1, 9). Jerk is a forward difference, so each window brings the
            sample that follows it.

    Returns:
        (windows, 66), in the order of `FEATURES`.
    """
    channels = signals.swapaxes(1, 2).copy().astype(np.float64)  # (windows, 9, steps + 1)
    acc, gyro, total = (channels[:, first : first + 3] for first in (0, 3, 6))
    series = {
        "tBodyAcc": acc[..., :-1],
        "tGravityAcc": (total - acc)[..., :-1],
        "tBodyAccJerk": (acc[..., 1:] - acc[..., :-1]) * rate,
        "tBodyGyro": gyro[..., :-1],
        "tBodyGyroJerk": (gyro[..., 1:] - gyro[..., :-1]) * rate,
    }
    for name in _TRIAXIAL:
        series[f"{name}Mag"] = np.linalg.norm(series[name], axis=1, keepdims=True)
    series["tGravityAccMag"] = series["tBodyAccMag"]  # an error in the published data, kept
    for name in _SERIES:
        if name.startswith("f"):
            series[name] = _spectrum(series["t" + name[1:].replace("BodyBody", "Body")])
    pairs = [(series[name].mean(axis=2), series[name].std(axis=2)) for name in _SERIES]
    return np.hstack([statistic for pair in pairs for statistic in pair])


def _spectrum(series: np.ndarray) -> np.ndarray:
    """`abs(rfft(series))[..., 1:]`, as products of real numbers, which a graph can hold."""
    steps = series.shape[-1]
    rows, (cosines, sines) = series.reshape(-1, steps), _waves(steps)
    sizes = np.sqrt(np.square(rows @ cosines) + np.square(rows @ sines))
    return sizes.reshape(*series.shape[:-1], -1)


@cache
def _waves(steps: int) -> np.ndarray:
    """(2, steps, steps / 2): the cosines and the sines."""
    waves = np.fft.rfft(np.eye(steps))[:, 1:]
    return np.array([waves.real, waves.imag])
