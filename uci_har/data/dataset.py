"""What every source of data becomes."""

import hashlib
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from uci_har.errors import HarError

UNLABELLED = -1
OFFICIAL, UNSPLIT = "as it comes", "not at all"
VIEWS = ("mean-std", "features", "signals", "motion")
"""How phone data is presented: as 66 features, all 561, nine signals, or the two raw sensors."""
Kind = Literal["features", "motion", "sequence", "tokens"]


@dataclass(frozen=True)
class Samples:
    """Rows of data.

    Attributes:
        x: float32 (rows, features), (rows, steps, channels), or (rows, steps) tokens.
        y: class numbers, (rows,) or (rows, steps); `UNLABELLED` steps count for nothing.
        subjects: (rows,), who each row is from, if that is known.
        recordings: (rows,), if the rows are overlapping windows in time order: which recording.
    """

    x: np.ndarray
    y: np.ndarray
    subjects: np.ndarray | None = None
    recordings: np.ndarray | None = None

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
        x = np.ascontiguousarray(self.x, "<f4")
        if self.recordings is not None and x.ndim == 3:
            x = x[..., -3:].astype("<f2")  # filters round differently on other machines
        return np.array([zlib.crc32(row) for row in x], np.uint32)

    def middle_labels(self) -> np.ndarray:
        """One label a row, even where each step has its own."""
        return self.y if self.y.ndim == 1 else self.y[:, self.y.shape[1] // 2]


@dataclass(frozen=True)
class Schema:
    """What a row is and what it can be called: all that a model must know about its data.

    Attributes:
        kind: "motion" is a sequence of phone signals, in g and rad/s at 50 Hz.
        shape: of one row.
        columns: the names along the last axis, if they have any.
        per_step: whether each step of a row has its own label.
        vocabulary: for tokens, one more than the largest.
        sensors: what was recorded, if the rows come from a phone and can be made from a recording.
    """

    kind: Kind
    shape: tuple[int, ...]
    columns: tuple[str, ...]
    classes: tuple[str, ...]
    per_step: bool = False
    vocabulary: int = 0
    sensors: tuple[str, ...] = ()

    def checked(self, x: np.ndarray) -> np.ndarray:
        """`x` as float32, if it is rows of this kind. MXNet would turn a NaN into a plausible 0."""
        try:
            with np.errstate(over="ignore"):
                x = np.asarray(x, np.float32)
        except (TypeError, ValueError) as error:
            raise HarError(f"the input is not an array of numbers: {error}") from error
        if x.shape[1:] != self.shape:
            expected = ", ".join(map(str, self.shape))
            raise HarError(f"expected input of shape (rows, {expected}), but got {x.shape}.")
        valid, fault = np.isfinite(x), "NaN or infinity"
        if self.kind == "tokens":
            valid = (x >= 0) & (x < self.vocabulary) & (x == np.floor(x))
            fault = f"a token that is not a whole number from 0 to {self.vocabulary - 1}"
        if not valid.all():
            raise HarError(f"row {np.argwhere(~valid)[0, 0]} of the input holds {fault}.")
        return x


@dataclass(frozen=True)
class Dataset:
    """Training rows, and the test rows that are scored once training is over.

    Attributes:
        split: how the test rows were held out, in words; `OFFICIAL` if they came that way.
        validation: which training rows to validate on, if the source sets some aside.
        loosely_worn: whether the phone may sit differently from one recording to the next.
    """

    name: str
    schema: Schema
    train: Samples
    test: Samples
    split: str
    simulated: bool = False
    validation: np.ndarray | None = None
    loosely_worn: bool = False

    def fingerprint(self) -> str:
        return f"{self.train.fingerprint()}-{self.test.fingerprint()}"

    def identity(self) -> str:
        """A hash of all that a result can depend on: the fingerprint, names, people and order."""
        groups = [g for rows in (self.train, self.test) for g in (rows.subjects, rows.recordings)]
        listed = [None if group is None else group.tolist() for group in (*groups, self.validation)]
        return hashlib.sha256(repr([self.fingerprint(), self.schema, listed]).encode()).hexdigest()


def distinct(names: Iterable[str]) -> list[str]:
    """Number the repeats among column names as pandas does: a, a.1, a.2."""
    seen: Counter[str] = Counter()
    result = []
    for name in names:
        result.append(f"{name}.{repeats}" if (repeats := seen[name.casefold()]) else name)
        seen[name.casefold()] += 1
    return result


def one_spelling(names: Sequence[str]) -> list[str]:
    """Names that differ only in case, spaces or Unicode form all get their commonest spelling."""
    tidy = {name: unicodedata.normalize("NFKC", " ".join(name.split())) for name in set(names)}
    counts = Counter(tidy[name] for name in names)
    usual = {name.casefold(): name for name, _ in reversed(counts.most_common())}
    return [usual[tidy[name].casefold()] for name in names]
