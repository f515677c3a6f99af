"""The UCI HAR data set, whose files are found by their names, however a copy has arranged them."""

import io
import zipfile
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path, PurePath

import numpy as np

from uci_har.data.activities import ACTIVITIES
from uci_har.data.cache import Arrays, cached
from uci_har.data.dataset import OFFICIAL, Dataset, Samples, distinct
from uci_har.data.spec import Schema, motion_schema
from uci_har.data.textfiles import File, numbered_lines, read_numbers
from uci_har.errors import HarError
from uci_har.sensors.features import FEATURES, WINDOW
from uci_har.threads import in_threads

STUDY = "UCI HAR"
TEST_PEOPLE = (2, 4, 9, 10, 12, 13, 18, 20, 24)
SPLITS = ("train", "test")
MAX_NESTED_BYTES = 1 << 30
MOST_SEARCHED = 20_000
"""Files. The search goes level by level, so it gives up only on the depths of a huge folder."""
_LANDMARKS = {"x_train.txt", "y_train.txt", "y_test.txt"}
_NESTED = "uci har dataset.zip"
"""What the official download holds."""
_HAPT_LANDMARKS = {"acc_exp01_user01.txt", "subject_id_train.txt"}
"""HAPT's download has tables with UCI HAR's names too. These files show that it is HAPT."""


class Files:
    """The files of one copy, by their official names in any letter case."""

    def __init__(self, source: Path) -> None:
        self._source = source
        self._files: dict[str, File] = {}
        for file in _files_in(source) if source.is_dir() else _unzipped(source):
            self._files.setdefault(file.name.lower().replace("subject_id", "subject"), file)

    def __getitem__(self, name: str) -> File:
        if name.lower() not in self._files:
            raise HarError(f"{name} is missing from {self._source}. Unpack or download it again.")
        return self._files[name.lower()]


def locate(path: Path) -> Path | None:
    """The data set's folder or zip, at `path` or nearest below it, if there is one."""
    for file in _files_in(path) if path.is_dir() else [path]:
        if file != path and file.name.lower() in _LANDMARKS:
            in_a_split = file.parent != path and file.parent.name.lower() in SPLITS
            root = file.parent.parent if in_a_split else file.parent
            if _is_uci_har({file.name.lower() for file in _files_in(root)}):
                return root
        elif file == path or file.suffix.lower() == ".zip":
            with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(file) as archive:
                if _is_uci_har({PurePath(name).name.lower() for name in archive.namelist()}):
                    return file
    return None


def load_features(source: Path) -> Dataset:
    """The published run's input: the 66 `mean()` and `std()` columns of the 561."""

    def read(files: Files, split: str) -> np.ndarray:
        names = _feature_names(files)
        table = _read_rows(files, split, f"X_{split}.txt", len(names))  # (samples, 561)
        kept = table[:, [names.index(name) for name in FEATURES]]
        return np.asfortranarray(kept.T)  # (66, samples), as the book has them

    arrays = _parsed(source, "mean-std", read)
    # Gluon expects (samples, features). Transposing them again copies nothing.
    x = {split: arrays[f"x_{split}"].T for split in SPLITS}
    return _dataset(source, motion_schema("mean-std", ACTIVITIES), x, arrays)


def load(source: Path, view: str) -> Dataset:
    """One view of the data set at a `locate`d source."""
    if view == "mean-std":
        return load_features(source)
    schema = motion_schema(view, ACTIVITIES)
    read = partial(_read_signals, schema.columns) if schema.is_motion_signals else _read_features
    arrays = _parsed(source, view, read)
    if view == "features":
        columns = tuple(arrays["features"].tolist())
        schema = Schema((len(columns),), columns, classes=ACTIVITIES)
    return _dataset(source, schema, {split: arrays[f"x_{split}"] for split in SPLITS}, arrays)


def _dataset(source: Path, schema: Schema, x: Arrays, arrays: Arrays) -> Dataset:
    def samples(split: str) -> Samples:
        people = arrays[f"subject_{split}"]  # each one's rows are in time order
        return Samples(x[split], arrays[f"y_{split}"], subjects=people, recordings=people)

    name = f"{STUDY} ({source})"
    return Dataset(name, schema, samples("train"), samples("test"), OFFICIAL, study=STUDY)


def _parsed(source: Path, view: str, read: Callable[[Files, str], np.ndarray]) -> Arrays:
    """Each split's labels, its people, and whatever `read` gives; from the cache if possible."""

    def parse_split(files: Files, split: str) -> Arrays:
        labels = _read_labels(files, split)
        subjects = _read_rows(files, split, f"subject_{split}.txt", 1).ravel().astype(np.int32)
        arrays = {"y": labels, "subject": subjects, "x": read(files, split)}
        return {f"{name}_{split}": array for name, array in arrays.items()}

    def parse() -> Arrays:
        files = Files(source)
        train, test = in_threads(partial(parse_split, files), SPLITS)
        arrays = train | test
        if view == "features":
            arrays["features"] = np.array(_feature_names(files))
        return arrays

    return cached(f"uci-{view}", _files_in(source) if source.is_dir() else [source], parse)


def _read_labels(files: Files, split: str) -> np.ndarray:
    """The files count classes from 1, and MXNet from 0."""
    allowed = range(1, len(ACTIVITIES) + 1)
    return read_numbers(files[f"y_{split}.txt"], 1, allowed).ravel().astype("i4") - 1


def _read_rows(files: Files, split: str, name: str, columns: int) -> np.ndarray:
    labels = len(_read_labels(files, split))
    table = read_numbers(files[name], columns)
    if len(table) != labels:
        raise HarError(
            f"{files[name]} has {len(table)} rows, but y_{split}.txt has {labels} labels."
        )
    return table


def _feature_names(files: Files) -> list[str]:
    names = [fields[-1] for _, fields in numbered_lines(files["features.txt"])]
    if missing := [name for name in FEATURES if name not in names]:
        raise HarError(f"{files['features.txt']} does not list the feature {missing[0]}.")
    return distinct(names)


def _read_features(files: Files, split: str) -> np.ndarray:
    return _read_rows(files, split, f"X_{split}.txt", len(_feature_names(files)))


def _read_signals(signals: tuple[str, ...], files: Files, split: str) -> np.ndarray:
    names = [f"{signal}_{split}.txt" for signal in signals]
    return np.stack(in_threads(partial(_read_rows, files, split, columns=WINDOW), names), axis=-1)


def _is_uci_har(names: set[str]) -> bool:
    is_hapt = names >= _HAPT_LANDMARKS
    return _NESTED in names or (bool(names & _LANDMARKS) and not is_hapt)


def _files_in(folder: Path) -> Iterator[Path]:
    """The files at any depth, the shallowest first."""

    def entries() -> Iterator[Path]:
        waiting = deque([folder])
        while waiting:
            with suppress(OSError):
                inside = sorted(p for p in waiting.popleft().iterdir() if _is_visible(p.name))
                waiting.extend(filter(Path.is_dir, inside))
                yield from inside

    return filter(Path.is_file, islice(entries(), MOST_SEARCHED))


def _unzipped(source: Path) -> list[File]:
    try:
        archive = zipfile.ZipFile(source)
        for member in archive.infolist():
            if PurePath(member.filename).name.lower() == _NESTED:
                if member.file_size > MAX_NESTED_BYTES:
                    raise HarError(f"{source} unpacks to over 1 GB, so it is not UCI HAR.")
                archive = zipfile.ZipFile(io.BytesIO(archive.read(member)))
                archive.filename = f"{source}/{member.filename}"
                break
    except (zipfile.BadZipFile, zlib.error) as error:
        raise HarError(f"{source} is damaged ({error}). Download it again.") from error
    names = [name for name in archive.namelist() if all(map(_is_visible, PurePath(name).parts))]
    return [zipfile.Path(archive, name) for name in sorted(names, key=lambda n: n.count("/"))]


def _is_visible(name: str) -> bool:
    return not name.startswith((".", "__MACOSX"))
