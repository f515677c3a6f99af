"""What every source of data becomes."""

import hashlib
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from uci_har.data.spec import Schema
from uci_har.privacy import public_path
from uci_har.sensors.channels import ACCELERATION_AXES
from uci_har.sensors.marks import marks_of_rows

UNLABELLED = -1
OFFICIAL, UNSPLIT = "as it comes", "not at all"
"""Two values of `Dataset.split`: the data came with a test set, or all its rows are test rows."""


@dataclass(frozen=True)
class Samples:
    """Rows of data.

    Attributes:
        x: float32 (rows, features), (rows, steps, channels), or (rows, steps) tokens. It is
            float64 where that would round a column away: see `InputSpec.origin`.
        y: class numbers, (rows,) or (rows, steps); `UNLABELLED` steps count for nothing.
        subjects: (rows,), who each row is from, if that is known.
        recordings: (rows,), if the rows are overlapping windows in time order: which recording.
        positions: (rows,), each window's number in its recording, if some are missing.
        marks: (rows, marks), for windows: hashes of the samples that they were made from.
        time_keys: (rows, 2), for windows: hashes of the person and time, alike on every device.
    """

    x: np.ndarray
    y: np.ndarray
    subjects: np.ndarray | None = None
    recordings: np.ndarray | None = None
    positions: np.ndarray | None = None
    marks: np.ndarray | None = None
    time_keys: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        return replace(self, **{k: v[rows] for k, v in vars(self).items() if v is not None})

    def __add__(self, other: Self) -> Self:
        pairs = {k: (v, getattr(other, k)) for k, v in vars(self).items() if v is not None}
        return replace(self, **{name: np.concatenate(pair) for name, pair in pairs.items()})

    def fingerprint(self) -> str:
        """A hash of the numbers themselves, whichever file and layout they came from."""
        digest = hashlib.sha256(np.ascontiguousarray(self.x, "<f4").data)
        digest.update(np.ascontiguousarray(self.y, "<i4").data)
        return digest.hexdigest()[:16]

    def checksums(self) -> np.ndarray:
        """One number a row, by which a model recognises what it was trained on."""
        x = np.ascontiguousarray(self.x, "<f8" if self.x.dtype == np.float64 else "<f4")
        if self.recordings is not None and x.ndim == 3:
            x = x[..., ACCELERATION_AXES].astype("<f2")  # filters round differently elsewhere
        return np.fromiter(map(zlib.crc32, x), np.uint32)

    def content_marks(self) -> np.ndarray:
        """(rows, marks). Rows that overlap have some in common."""
        return marks_of_rows(self.x) if self.marks is None else self.marks

    def middle_labels(self) -> np.ndarray:
        """One label a row, even where each step has its own."""
        return self.y if self.y.ndim == 1 else self.y[:, self.y.shape[1] // 2]


@dataclass(frozen=True)
class Dataset:
    """Training rows, and the test rows that are scored once training is over.

    Attributes:
        split: how the test rows were held out, in words; `OFFICIAL` if they came that way.
        validation: which training rows to validate on, if the source sets some aside.
        loosely_worn: whether the phone may sit differently from one recording to the next.
        study: the published study whose people these are; empty for a user's own data.
    """

    name: str
    schema: Schema
    train: Samples
    test: Samples
    split: str
    simulated: bool = False
    validation: np.ndarray | None = None
    loosely_worn: bool = False
    study: str = ""

    @property
    def public_name(self) -> str:
        """The name for a report or table: without the folders that the data lies in."""
        return self.name.partition(" (")[0] if self.study else public_path(self.name)

    def fingerprint(self) -> str:
        return f"{self.train.fingerprint()}-{self.test.fingerprint()}"

    @cached_property
    def identity(self) -> str:
        """A hash of all that a result can depend on: the fingerprint, names, people and order."""
        train, test = self.train, self.test
        arrays = (train.subjects, train.recordings, test.subjects, test.recordings, self.validation)
        listed = [None if array is None else array.tolist() for array in arrays]
        return hashlib.sha256(repr([self.fingerprint(), self.schema, listed]).encode()).hexdigest()


def distinct(names: Iterable[str]) -> list[str]:
    """Number the repeats among column names as pandas does: a, a.1, a.2."""
    repeats: Counter[str] = Counter()
    result = []
    for name in names:
        while earlier := repeats[name.casefold()]:
            repeats[name.casefold()] += 1
            name = f"{name}.{earlier}"
        repeats[name.casefold()] = 1
        result.append(name)
    return result


def one_spelling(names: Sequence[str]) -> list[str]:
    """Each name in its commonest spelling, ignoring case, spacing, Unicode form and a full stop."""

    def key(name: str) -> str:
        return name.casefold().rstrip(".")

    tidy = {name: unicodedata.normalize("NFKC", " ".join(name.split())) for name in set(names)}
    counts = Counter(tidy[name] for name in names)
    commonest = {key(name): name for name, _ in reversed(counts.most_common())}
    return [commonest[key(tidy[name])] for name in names]
