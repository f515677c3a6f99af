"""Where a model came from."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from uci_har.data.dataset import Dataset, Samples
from uci_har.sensors.marks import NO_MARK

FEWEST_ROWS = 2
"""A person is known, whatever their name, if the model was trained on this many of their rows.
A single match can be chance."""


@dataclass(frozen=True, eq=False)
class Provenance:
    seed: int = 0
    engine: str = ""
    device: str = ""
    versions: dict[str, str] = field(default_factory=dict)
    kept_epoch: int = 0
    fit_seconds: float = 0.0
    command: str = ""  # if the command line made it
    fingerprint: str = ""  # of the data that it was last trained on
    simulated: bool = False
    continued: bool = False  # whether it went on from another model
    salt: str = ""
    people: list[str] = field(default_factory=list, repr=False)  # salted hashes, never names
    checksums: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint32), repr=False)
    marks: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint64), repr=False)

    def with_training_rows(self, data: Dataset) -> Self:
        """A copy that also recognises the training rows of `data`, and their people."""
        rows, fingerprint = data.train, data.fingerprint()
        salted = replace(self, salt=self.salt or fingerprint)
        names = [] if rows.subjects is None else np.unique(rows.subjects).tolist()
        # Only the least mark of each half of a row is kept, to save room. Any row that contains
        # that half has that mark among its own.
        halves = np.array_split(rows.content_marks(), 2, axis=1)
        marks = np.concatenate([half.min(axis=1, initial=NO_MARK) for half in halves])
        return replace(
            salted.with_people(names, data.study),
            fingerprint=fingerprint,
            checksums=np.union1d(self.checksums, rows.checksums()),
            marks=np.union1d(self.marks, marks[marks != NO_MARK]),
        )

    def with_people(self, names: Iterable[object], study: str) -> Self:
        hashes = {self._hashed(name, study) for name in names}
        return replace(self, people=sorted(hashes.union(self.people)))

    def has_seen(self, rows: Samples) -> np.ndarray:
        """Which of the rows the model was trained on, in whole or in part."""
        in_part = np.isin(rows.content_marks(), self.marks).any(axis=1)
        return in_part | np.isin(rows.checksums(), self.checksums)

    def knows_people(self, rows: Samples, study: str, seen: np.ndarray) -> np.ndarray:
        """Which rows are of a training person, by their name or by their rows that were `seen`."""
        if rows.subjects is None:
            return np.zeros(len(rows), bool)
        names, person_of = np.unique(rows.subjects, return_inverse=True)
        by_name = np.isin([self._hashed(name, study) for name in names.tolist()], self.people)
        by_rows = np.bincount(person_of, weights=seen) >= FEWEST_ROWS
        return (by_name | by_rows)[person_of]

    def _hashed(self, name: object, study: str) -> str:
        """The hash includes the study, since person 1 of one study is not person 1 of another."""
        text = ascii((self.salt, study, str(name).casefold()))
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    def was_trained_only_on(self, data: Dataset) -> bool:
        """Whether the model was trained on this data, and on nothing before."""
        return not self.continued and self.fingerprint == data.fingerprint()
