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
    samples: np.ndarray  # (samples, 6), in the order and units of a Stretch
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
    if not _shapes_agree(arrays):
        raise HarError(f"{path} is damaged: its arrays do not agree with its trials' lengths.")
    samples = np.empty((len(arrays["acceleration"]), 6), np.float32)
    samples[:, GYROSCOPE_AXES] = arrays["gyroscope"] * GYROSCOPE_UNIT
    samples[:, ACCELERATION_AXES] = arrays["acceleration"] * ACCELERATION_UNIT
    trials, start = [], 0
    rows = zip(*(arrays[name].tolist() for name in TRIAL_ARRAYS), strict=True)
    for length, person, placement, activity, has_gyroscope, steps in rows:
        own = samples[start : start + length]
        count = steps if steps >= 0 else None
        trials.append(Trial(path.stem, str(person), placement, activity, own, has_gyroscope, count))
        start += length
    return trials


def _shapes_agree(arrays: dict[str, np.ndarray]) -> bool:
    lengths = arrays["length"]
    return bool(
        lengths.dtype.kind in "iu"
        and lengths.size > 0
        and lengths.min() > 0
        and all(arrays[name].shape == (lengths.sum(), 3) for name in SAMPLE_ARRAYS)
        and all(arrays[name].shape == (lengths.size,) for name in TRIAL_ARRAYS)
    )
