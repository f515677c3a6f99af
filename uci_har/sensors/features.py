"""UCI HAR's 66 `mean()` and `std()` features, computed from its nine signals."""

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
    acc, gyro, total = np.split(signals.astype(np.float64), 3, axis=2)
    series = {
        "tBodyAcc": acc[:, :-1],
        "tGravityAcc": (total - acc)[:, :-1],
        "tBodyAccJerk": np.diff(acc, axis=1) * rate,
        "tBodyGyro": gyro[:, :-1],
        "tBodyGyroJerk": np.diff(gyro, axis=1) * rate,
    }
    for name in _TRIAXIAL:
        series[f"{name}Mag"] = np.linalg.norm(series[name], axis=2, keepdims=True)
    series["tGravityAccMag"] = series["tBodyAccMag"]  # an error in the published data, kept
    for name in _SERIES:
        if name.startswith("f"):
            in_time = series["t" + name[1:].replace("BodyBody", "Body")]
            series[name] = np.abs(np.fft.rfft(in_time, axis=1))[:, 1:]
    return np.hstack([f(series[name], axis=1) for name in _SERIES for f in (np.mean, np.std)])
