"""What every source of data becomes."""

import hashlib
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

UNLABELLED = -1


@dataclass(frozen=True)
class Samples:
    """Rows of data, in time order where they have one.

    Attributes:
        x: float32 (rows, features), (rows, steps, channels), or (rows, steps) tokens.
        y: class numbers, (rows,) or (rows, steps); `UNLABELLED` steps count for nothing.
        subjects: (rows,), who each row is from, if that is known.
    """

    x: np.ndarray
    y: np.ndarray
    subjects: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        return replace(self, **{k: v[rows] for k, v in vars(self).items() if v is not None})

    def fingerprint(self) -> str:
        """A hash of the numbers themselves, whichever file and layout they came from."""
        digest = hashlib.sha256(np.ascontiguousarray(self.x, "<f4").data)
        digest.update(np.ascontiguousarray(self.y, "<i4").data)
        return digest.hexdigest()[:16]


@dataclass(frozen=True)
class Schema:
    """What a row is and what it can be called: all that a model must know about its data.

    Attributes:
        kind: "motion" is a sequence of phone sensors, three axes each, in g and rad/s at 50 Hz.
        shape: of one row.
        columns: the names along the last axis.
    """

    kind: Literal["features", "motion", "sequence", "tokens"]
    shape: tuple[int, ...]
    columns: tuple[str, ...]
    classes: tuple[str, ...]


@dataclass(frozen=True)
class Dataset:
    """Training rows, and the test rows that are scored once training is over."""

    name: str
    schema: Schema
    train: Samples
    test: Samples
    simulated: bool = False

    def fingerprint(self) -> str:
        return f"{self.train.fingerprint()}-{self.test.fingerprint()}"
