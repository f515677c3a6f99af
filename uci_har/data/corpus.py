"""Public data sets in one form: trials of one activity each, at 50 Hz."""

import zipfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from uci_har.data.npzfile import read_npz
from uci_har.errors import HarError
from uci_har.sensors.channels import ACCELERATION_AXES, GYROSCOPE_AXES

ACCELERATION_UNIT, GYROSCOPE_UNIT = 1 / 1000, 1 / 500
"""Of a corpus file's whole numbers, in g and rad/s."""
SAMPLE_ARRAYS = ("acceleration", "gyroscope")
TRIAL_ARRAYS = ("length", "person", "placement", "activity", "has_gyroscope", "steps")


class Trial(NamedTuple):
    """One device on one person, through one activity, with no gap."""

    data_set: str
    person: str  # unique only within the data set
    placement: str  # pocket, thigh, waist, hand, bag, chest, arm or wrist
    # walking, upstairs, downstairs, jogging, sitting, standing, lying, cycling, vehicle, other:NAME
    activity: str
    samples: np.ndarray  # as a Stretch has them
    has_gyroscope: bool
    steps: int | None = None  # the true count, where there is one


def is_corpus_file(path: Path) -> bool:
    if path.suffix.lower() != ".npz":
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            members = set(archive.namelist())
    except (OSError, zipfile.BadZipFile):
        return False
    return members >= {f"{name}.npy" for name in (*SAMPLE_ARRAYS, *TRIAL_ARRAYS)}


def read_corpus_file(path: Path) -> list[Trial]:
    """One data set's `.npz`, whose trials lie one after another."""
    arrays = read_npz(path)
    shapes = [{arrays[name].shape for name in names} for names in (SAMPLE_ARRAYS, TRIAL_ARRAYS)]
    lengths = arrays["length"]
    are_lengths = lengths.dtype.kind in "iu" and lengths.size and lengths.min() > 0
    if not are_lengths or shapes != [{(lengths.sum(), 3)}, {(lengths.size,)}]:
        raise HarError(f"{path} is damaged: its arrays do not agree with its trials' lengths.")
    samples = np.empty((len(arrays["acceleration"]), 6), np.float32)
    samples[:, GYROSCOPE_AXES] = arrays["gyroscope"] * GYROSCOPE_UNIT
    samples[:, ACCELERATION_AXES] = arrays["acceleration"] * ACCELERATION_UNIT
    parts = np.split(samples, np.cumsum(arrays["length"])[:-1])
    return [
        Trial(
            path.stem, str(person), placement, activity, part, gyro, steps if steps >= 0 else None
        )
        for part, _, person, placement, activity, gyro, steps in zip(
            parts, *(arrays[name].tolist() for name in TRIAL_ARRAYS), strict=True
        )
    ]
