"""The UCI HAR data set, from its folder, that folder's parent, its zip or the nested zip."""

import io
import os
import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from uci_har.data.cache import cached
from uci_har.data.dataset import OFFICIAL, Dataset, Samples, Schema, distinct
from uci_har.data.textfiles import File, numbered_lines, read_numbers
from uci_har.errors import HarError
from uci_har.sensors.features import FEATURES, MOTION, SENSORS, SIGNALS, WINDOW

ACTIVITIES = ("WALKING", "WALKING_UPSTAIRS", "WALKING_DOWNSTAIRS", "SITTING", "STANDING", "LAYING")
TEST_PEOPLE = (2, 4, 9, 10, 12, 13, 18, 20, 24)
SPLITS = ("train", "test")
MAX_NESTED_BYTES = 1 << 30
_LANDMARKS = ("features.txt", "train/X_train.txt", "train/y_train.txt", "test/y_test.txt")


def locate(path: Path) -> Path | None:
    """The data set's folder or zip at `path` or directly inside it, if there is one."""
    inside = sorted(path.iterdir(), key=lambda p: (p.is_file(), p)) if path.is_dir() else []
    for candidate in [path, *inside]:
        if candidate.is_dir():
            if any(os.access(candidate / landmark, os.F_OK) for landmark in _LANDMARKS):
                return candidate
        elif zipfile.is_zipfile(candidate):
            with zipfile.ZipFile(candidate) as archive:
                if _root_in(archive) is not None or _nested_in(archive):
                    return candidate
    return None


def load(source: Path, view: str) -> Dataset:
    """One view of the data set at a `locate`d source."""
    if view in ("signals", "motion"):
        columns = SIGNALS if view == "signals" else MOTION
        arrays = _parsed(source, view, partial(_read_signals, columns))
        x = {split: arrays[f"x_{split}"] for split in SPLITS}
    else:
        arrays = _parsed(source, view, _read_mean_std if view == "mean-std" else _read_features)
        columns = tuple(arrays["columns"].tolist())
        x = {split: arrays[f"x_{split}"].T for split in SPLITS}  # a view, not a copy
    # Each person's rows are in time order, so a person is also a recording.
    train, test = (Samples(x[s], arrays[f"y_{s}"], *[arrays[f"subject_{s}"]] * 2) for s in SPLITS)
    return Dataset(f"UCI HAR ({source})", phone_schema(columns, ACTIVITIES), train, test, OFFICIAL)


def phone_schema(
    columns: tuple[str, ...], classes: tuple[str, ...], sensors: tuple[str, ...] = SENSORS
) -> Schema:
    if columns in (SIGNALS, MOTION):
        return Schema("motion", (WINDOW, len(columns)), columns, classes, sensors=sensors)
    sensors = sensors if columns == FEATURES else ()  # the other 495 cannot be recomputed
    return Schema("features", (len(columns),), columns, classes, sensors=sensors)


def load_features(source: Path, split: str) -> np.ndarray:
    """The 66 `mean()` and `std()` columns of one split, as features × samples."""
    return _parsed(source, "mean-std", _read_mean_std)[f"x_{split}"]


_Reader = Callable[[File, str, int], dict[str, np.ndarray]]


def _parsed(source: Path, view: str, read: _Reader) -> dict[str, np.ndarray]:
    def parse() -> dict[str, np.ndarray]:
        root, arrays = _root(source), {}
        for split in SPLITS:
            labels = read_numbers(root / split / f"y_{split}.txt", 1, range(1, 7))
            subjects = _read_rows(root, split, f"subject_{split}.txt", 1, len(labels))
            arrays[f"y_{split}"] = labels[:, 0].astype(np.int32) - 1
            arrays[f"subject_{split}"] = subjects[:, 0].astype(np.int32)
            arrays |= read(root, split, len(labels))
        return arrays

    return cached(f"uci-{view}", source.rglob("*.txt") if source.is_dir() else [source], parse)


def _read_rows(root: File, split: str, name: str, columns: int, rows: int) -> np.ndarray:
    file = root / split / name
    table = read_numbers(file, columns)
    if len(table) != rows:
        raise HarError(f"{file} has {len(table)} rows, but y_{split}.txt has {rows} labels.")
    return table


def _read_features(root: File, split: str, rows: int) -> dict[str, np.ndarray]:
    names = [fields[-1] for _, fields in numbered_lines(root / "features.txt")]
    if missing := [name for name in FEATURES if name not in names]:
        raise HarError(f"{root / 'features.txt'} does not list the feature {missing[0]}.")
    table = _read_rows(root, split, f"X_{split}.txt", len(names), rows)
    return {"columns": np.array(distinct(names)), f"x_{split}": table.T}


def _read_mean_std(root: File, split: str, rows: int) -> dict[str, np.ndarray]:
    every = _read_features(root, split, rows)
    kept = [every["columns"].tolist().index(name) for name in FEATURES]
    return {
        "columns": np.array(FEATURES),
        f"x_{split}": np.asfortranarray(every[f"x_{split}"][kept]),
    }


def _read_signals(
    signals: tuple[str, ...], root: File, split: str, rows: int
) -> dict[str, np.ndarray]:
    names = (f"Inertial Signals/{signal}_{split}.txt" for signal in signals)
    return {f"x_{split}": np.stack([_read_rows(root, split, n, WINDOW, rows) for n in names], -1)}


def _root(source: Path) -> File:
    if source.is_dir():
        return source
    try:
        archive = zipfile.ZipFile(source)
        if _root_in(archive) is None and (nested := _nested_in(archive)):
            archive = zipfile.ZipFile(io.BytesIO(archive.read(nested)))
            archive.filename = f"{source}/{nested.filename}"
    except (zipfile.BadZipFile, zlib.error) as error:
        raise HarError(f"{source} is damaged ({error}). Download it again.") from error
    return zipfile.Path(archive, _root_in(archive) or "")


def _root_in(archive: zipfile.ZipFile) -> str | None:
    for name in archive.namelist():
        for landmark in _LANDMARKS:
            if f"/{name}".endswith(f"/{landmark}") and "__MACOSX" not in name:
                return name.removesuffix(landmark)
    return None


def _nested_in(archive: zipfile.ZipFile) -> zipfile.ZipInfo | None:
    for member in archive.infolist():
        if Path(member.filename).name == "UCI HAR Dataset.zip":
            if member.file_size > MAX_NESTED_BYTES:
                raise HarError(f"{archive.filename} unpacks to over 1 GB, so it is not UCI HAR.")
            return member
    return None
