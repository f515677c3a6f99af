"""The columns that say whose a row is, and so tell the recordings in one table apart."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from uci_har.errors import HarError
from uci_har.sensors.formats import Layout, role_named, sensor_named, spaced
from uci_har.sensors.hints import Hints
from uci_har.sensors.long_arrays import LongArray, Spool, pieces, piecewise, slices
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
Rows = LongArray | slice
"""Some of a table's rows, by number; or all, as a slice up to their count."""


class Key(NamedTuple):
    """What tells one recording from the others in its file."""

    person: str | None = None
    others: tuple[tuple[str, str], ...] = ()  # a column's name, and its value


class Part(NamedTuple):
    """The rows of one recording; of one of its sensors, if each has rows of its own."""

    key: Key
    role: str | None
    rows: Rows


def row_count(rows: Rows) -> int:
    return rows.stop if isinstance(rows, slice) else len(rows)


def first_rows(column: LongArray, rows: Rows) -> np.ndarray:
    """As many of `rows` as it takes to tell what they hold."""
    return np.asarray(column[:EVIDENCE] if isinstance(rows, slice) else column[rows[:EVIDENCE]])


class Tags:
    """A column with few values, kept as a small number for each row. 0 is an empty cell."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.values = [""]  # indexed by code, each as it was first spelled
        self._codes = {"": 0}
        self._spool = Spool()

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
        self._spool.append(self.encode(cells))

    @property
    def codes(self) -> LongArray:
        return self._spool.array()

    @property
    def varies(self) -> bool:
        first = self.codes[0]
        return any((piece != first).any() for piece in pieces(self.codes))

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

    def split(self, stamps: LongArray | None, values: LongArray) -> Iterator[Part]:
        """`stamps` and `values` show whether a column of no usual name tells recordings apart."""
        splits = [i for i, tags in self._tags.items() if tags.has_splits and i != self._label]
        known = (self._person, self._sensor, *self._sessions, *splits)
        columns = [i for i in self._tags if i in known]
        groups = self._rows(columns, len(values))
        others = [i for i in self._tags if i not in columns]
        if found := [i for i in others if self._separates(i, groups, stamps, values)]:
            columns = sorted(columns + found)
            groups = self._rows(columns, len(values))
        head = first_rows(values, groups[0])
        odd_or_even = np.arange(len(head)) % 2
        if _untangles(odd_or_even, head):
            raise HarError(
                f"{self._layout.table.name} has two sensors' rows in turn, and no column that "
                "tells them apart. Add one named `sensor` or `device`."
            )
        varying = [i for i in columns if self._tags[i].varies]
        for rows in groups:
            first = 0 if isinstance(rows, slice) else rows[0]
            cells = {i: self._tags[i].values[self._tags[i].codes[first]] for i in columns}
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

    def _rows(self, columns: list[int], total: int) -> list[Rows]:
        """The rows of each combination of values, in order of appearance."""
        if not (columns := [i for i in columns if self._tags[i].varies]):
            return [slice(total)]
        groups: dict[object, Spool] = defaultdict(Spool)
        for part in slices(total):
            codes = pd.DataFrame({i: np.asarray(self._tags[i].codes[part]) for i in columns})
            for values, rows in codes.groupby(columns).indices.items():
                groups[values].append((part.start + rows).astype(np.int32))
        numbers = [spool.array() for spool in groups.values()]
        numbers.sort(key=lambda rows: rows[0])
        return list(numbers)

    def _separates(
        self, column: int, groups: list[Rows], stamps: LongArray | None, values: LongArray
    ) -> bool:
        """Whether a column changes where the clock starts again, or untangles mixed rows."""
        tags = self._tags[column]
        changes = restarts = 0
        for rows in groups:
            changed = piecewise(_differs_from_last, tags.codes[rows], margin=1)
            changes += int(np.count_nonzero(changed))
            if stamps is not None and changed.any():
                falls = piecewise(_falls, stamps[rows], margin=1)
                restarts += int(np.count_nonzero(changed & falls))
        if not changes:
            return False
        restarting = restarts > RESTART_SHARE * changes and column != self._label
        rows = max(groups, key=row_count)
        head = first_rows(tags.codes, rows), first_rows(values, rows)
        if not (restarting or self._takes_turns(column) or _untangles(*head)):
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
        if self.labels is None or self._person is not None or column == self._label:
            return False
        starts = np.flatnonzero(piecewise(_differs_from_last, self._tags[column].codes, margin=1))
        if len(starts) >= len(self._tags[column].values) - 1:  # one of which is the empty cell
            return False
        labels = np.split(np.asarray(self.labels.codes), starts)
        turns = [np.count_nonzero(np.unique(turn)) for turn in labels]
        return bool(np.median(turns) > max(1, (len(self.labels.values) - 1) / 2))


def _differs_from_last(codes: np.ndarray) -> np.ndarray:
    return np.append(False, codes[1:] != codes[:-1])


def _falls(stamps: np.ndarray) -> np.ndarray:
    return np.append(False, stamps[1:] < stamps[:-1])


def _untangles(codes: np.ndarray, values: np.ndarray) -> bool:
    """Whether the codes sort interleaved rows into smoother signals.

    Where the code changes, a row is then twice as near to the last row of its own code as to the
    row above.
    """
    changed = np.flatnonzero(_differs_from_last(codes))
    if len(changed) * LONGEST_TURN < len(codes):
        return False
    by_code = np.argsort(codes, kind="stable")
    last_of_own_code = np.full(len(codes), -1)
    follows_on = codes[by_code[1:]] == codes[by_code[:-1]]
    last_of_own_code[by_code[1:]] = np.where(follows_on, by_code[:-1], -1)
    again = changed[last_of_own_code[changed] >= 0]
    from_own_code = _mean_distance(values, again, last_of_own_code[again])
    return bool(2 * from_own_code < _mean_distance(values, changed, changed - 1))


def _mean_distance(values: np.ndarray, rows: np.ndarray, others: np.ndarray) -> float:
    """Over the cells that hold a number, if any does."""
    distances = np.abs(values.take(rows, axis=0) - values.take(others, axis=0))
    distances = distances[~np.isnan(distances)]
    return distances.mean() if len(distances) else np.nan
