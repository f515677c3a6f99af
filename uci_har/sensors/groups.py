"""The columns that say whose a row is, and so tell the recordings in one table apart."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from uci_har.errors import HarError
from uci_har.sensors.formats import Layout, role_named, sensor_named, spaced
from uci_har.sensors.hints import Hints
from uci_har.sensors.ticks import EVIDENCE

_ID = r"([ .-]?(id|no|nr|num|number|name|code|index)\.?)?"
PERSON = re.compile(rf"(subject|subj|sub|person|user|participant|volunteer|patient|pid|uid){_ID}")
LABEL = re.compile(
    rf"(label|activity|activity ?(label|type)|class|target|action|exercise|gt|ground truth){_ID}"
)
SESSION = re.compile(rf"(session|trial|recording|experiment|device){_ID}")
SENSOR = re.compile(r"sensor( type)?|type")
SPLITS = {"train", "training", "val", "valid", "validation", "test", "testing"}
MOST_VALUES = 30_000
"""A column with more is a measurement. It also keeps the codes within 16 bits."""
FEWEST_ROWS = 20
"""A column that tells recordings apart has at least this many rows for each of its values."""
RESTART_SHARE = 0.4
"""A column separates recordings if the clock goes back at this share of its changes. Two devices
that take turns to send packets set it back at every other change."""
LONGEST_TURN = 50
"""Rows. Longer runs of one value are one activity after another, and not devices taking turns."""
_NO_VALUE = {"", "nan", "na", "n/a", "#n/a", "null", "<na>", "?"}


class Key(NamedTuple):
    """What tells one recording from the others in its file."""

    person: str | None = None
    others: tuple[tuple[str, str], ...] = ()  # a column's name, and its value


class Part(NamedTuple):
    """The rows of one recording; of one of its sensors, if each has rows of its own."""

    key: Key
    role: str | None
    rows: np.ndarray | slice


class Tags:
    """A column with few values, kept as a small number for each row. 0 is an empty cell."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.values = [""]  # indexed by code, each as it was first spelled
        self._codes = {"": 0}
        self._parts: list[np.ndarray] = []

    def encode(self, cells: pd.Series) -> np.ndarray:
        codes, found = cells.array.factorize()
        known = [self._code(value) for value in found]
        if len(self._codes) > MOST_VALUES:
            raise HarError(
                f"the column {self.name!r} has more than {MOST_VALUES:,} values. "
                "Rename it, or skip it with `--columns`."
            )
        return np.array([*known, 0], np.int16)[codes]  # pandas codes an empty cell as -1

    def add(self, cells: pd.Series) -> None:
        self._parts.append(self.encode(cells))

    @property
    def codes(self) -> np.ndarray:
        if len(self._parts) > 1:
            self._parts = [np.concatenate(self._parts)]
        return self._parts[0]

    @property
    def has_splits(self) -> bool:
        return len(self.values) > 1 and set(self._codes) - {""} <= SPLITS

    def _code(self, value: object) -> int:
        text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
        plain = " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")
        if plain in _NO_VALUE:
            return 0
        if plain not in self._codes:
            self._codes[plain] = len(self.values)
            self.values.append(text.strip())
        return self._codes[plain]


def column_named(names: list[str], given: str | None, usual: re.Pattern[str]) -> int | None:
    """The column that the user names, or else the one with the plainest of the usual names."""
    if given:
        wanted = given.strip().casefold()
        return next((i for i, name in enumerate(names) if name.strip().casefold() == wanted), None)
    matches = {i: match for i, name in enumerate(names) if (match := usual.fullmatch(spaced(name)))}
    suffix_length = {i: match.end() - match.end(1) for i, match in matches.items()}  # as of "_id"
    return min(matches, key=suffix_length.__getitem__, default=None)


class Groups:
    """Collects a table's descriptive columns, a chunk at a time, and then sorts its rows."""

    def __init__(self, layout: Layout, hints: Hints) -> None:
        self._layout = layout
        self._person = column_named(layout.names, hints.subject, PERSON)
        self._label = column_named(layout.names, hints.label, LABEL)
        if self._person == self._label:  # a flag has given one the other's usual column
            self._person = self._person if hints.subject else None
            self._label = self._label if hints.label else None
        self._sensor: int | None = None
        measured = {column for triple in layout.sensors.values() for column in triple.columns}
        spare = set(range(len(layout.names))) - measured - set(layout.clocks)
        self._sessions = {i for i in spare if SESSION.fullmatch(spaced(layout.names[i]))}
        self.named = self._sessions | {i for i in (self._person, self._label) if i is not None}
        skipped = {i for i in spare if hints.columns and not layout.names[i]}
        self._tags = {i: Tags(layout.names[i]) for i in sorted(spare - skipped | self.named)}
        self._seen = 0  # rows

    @property
    def labels(self) -> Tags | None:
        return None if self._label is None else self._tags[self._label]

    def add(self, chunk: pd.DataFrame) -> pd.DataFrame:
        """Returns the chunk without the rows of sensors that are of no use."""
        is_first, self._seen = not self._seen, self._seen + len(chunk)
        for column in set(self._tags) - self.named - {self._sensor}:
            room = min(MOST_VALUES - len(self._tags[column].values), self._seen / FEWEST_ROWS)
            if chunk[column].nunique() > room:
                del self._tags[column]
        if is_first and len(self._layout.sensors) == 1:
            self._sensor = next((i for i in self._tags if self._names_sensors(chunk, i)), None)
        if self._sensor is not None:
            cells = chunk[self._sensor]
            chunk = chunk[cells.isin([name for name in cells.unique() if role_named(name)])]
        for column, tags in self._tags.items():
            tags.add(chunk[column])
        return chunk

    def split(self, stamps: np.ndarray | None, values: np.ndarray) -> Iterator[Part]:
        """`stamps` and `values` show whether a column of no usual name tells recordings apart."""
        splits = [i for i, tags in self._tags.items() if tags.has_splits and i != self._label]
        known = (self._person, self._sensor, *self._sessions, *splits)
        columns = [i for i in self._tags if i in known]
        groups = self._rows(columns)
        others = [i for i in self._tags if i not in columns]
        if found := [i for i in others if self._separates(i, groups, stamps, values)]:
            columns = sorted(columns + found)
            groups = self._rows(columns)
        head = values[groups[0]][:EVIDENCE]
        odd_or_even = np.arange(len(head)) % 2
        if _untangles(odd_or_even, head):
            raise HarError(
                f"{self._layout.table.name} has two sensors' rows in turn, and no column that "
                "tells them apart. Add one named `sensor` or `device`."
            )
        varying = [i for i in columns if np.ptp(self._tags[i].codes)]
        for rows in groups:
            cells = {i: self._tags[i].values[self._tags[i].codes[rows][0]] for i in columns}
            role = self._take_role(cells)
            person = None if self._person is None else cells.pop(self._person) or None
            named = tuple((self._tags[i].name, cells[i]) for i in varying if i in cells)
            yield Part(Key(person, named), role, rows)

    def _take_role(self, cells: dict[int, str]) -> str | None:
        """Takes the sensor out of a row's cells, but leaves the side of left_acc and right_acc."""
        if self._sensor is None or not (sensor := sensor_named(cells.pop(self._sensor))):
            return None
        roles = [*map(role_named, self._tags[self._sensor].values)]
        if len(set(roles)) < len(roles):
            cells[self._sensor] = sensor.rest.replace("*", "").strip()
        return sensor.role

    def _names_sensors(self, chunk: pd.DataFrame, column: int) -> bool:
        counts = chunk[column].value_counts()
        naming = counts[[sensor_named(str(name)) is not None for name in counts.index]]
        if column in (self._person, self._label) or not any(map(role_named, naming.index)):
            return False
        is_named = SENSOR.fullmatch(spaced(self._tags[column].name))
        return bool(is_named or 2 * naming.sum() > len(chunk))

    def _rows(self, columns: list[int]) -> list[np.ndarray | slice]:
        """The rows of each combination of values, in order of appearance."""
        codes = pd.DataFrame({i: self._tags[i].codes for i in columns})
        groups = codes.groupby(columns).indices.values() if columns else []
        return sorted(groups, key=lambda rows: rows[0]) if len(groups) > 1 else [slice(None)]

    def _separates(
        self,
        column: int,
        groups: list[np.ndarray | slice],
        stamps: np.ndarray | None,
        values: np.ndarray,
    ) -> bool:
        """Whether a column changes where the clock starts again, or untangles mixed rows."""
        tags = self._tags[column]
        changes = restarts = 0
        for rows in groups:
            changed = np.flatnonzero(np.diff(tags.codes[rows]))
            changes += len(changed)
            if stamps is not None:
                restarts += np.sum(stamps[rows][changed + 1] < stamps[rows][changed])
        if not changes:
            return False
        restarting = restarts > RESTART_SHARE * changes and column != self._label
        rows = max(groups, key=lambda rows: len(tags.codes[rows]))
        if not (
            restarting or self._takes_turns(column) or _untangles(tags.codes[rows], values[rows])
        ):
            return False
        if SENSOR.fullmatch(spaced(tags.name)) and len(self._layout.sensors) == 1:
            raise HarError(
                f"{self._layout.table.name} mixes several sensors' rows, and its column "
                f"{tags.name!r} does not say which they are. Write acc and gyro in it, or call it "
                "`device` if each is an accelerometer."
            )
        return True

    def _takes_turns(self, column: int) -> bool:
        """Whether each value is one run of rows that covers most labels, as a person's is."""
        codes = self._tags[column].codes
        if self.labels is None or self._person is not None or column == self._label:
            return False
        starts = np.flatnonzero(np.diff(codes)) + 1
        if len(starts) >= len(self._tags[column].values) - 1:  # one of which is the empty cell
            return False
        turns = [np.count_nonzero(np.unique(turn)) for turn in np.split(self.labels.codes, starts)]
        return bool(np.median(turns) > max(1, (len(self.labels.values) - 1) / 2))


def _untangles(codes: np.ndarray, values: np.ndarray) -> bool:
    """Whether the codes sort interleaved rows into smoother signals.

    Where the code changes, a row is then twice as near to the last row of its own code as to the
    row above.
    """
    codes, rows = codes[:EVIDENCE], pd.DataFrame(values[:EVIDENCE])
    changed = np.diff(codes, prepend=codes[0]) != 0
    from_own_code = rows.groupby(codes).diff()[changed].abs().mean(axis=None)
    from_row_above = rows.diff()[changed].abs().mean(axis=None)
    changes_often = changed.sum() * LONGEST_TURN >= len(codes)
    return bool(changes_often and 2 * from_own_code < from_row_above)
