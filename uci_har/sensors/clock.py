"""From a column of time stamps, however written and however faulty, to increasing seconds."""

import re

import numpy as np
import pandas as pd

from uci_har.delimited import Table
from uci_har.errors import HarError

GAP = 0.3
"""Seconds without a sample after which nothing is interpolated."""
RESET = 5.0
"""A clock that goes back by more than this has been reset, and the rows after it are kept."""
_DAY = 86_400
_UNITS = (1.0, 1e-3, 1e-6, 1e-9)
_NAMED_UNITS = {
    r"\bns\b|nano": 1e-9,
    r"\b[uµ]s\b|micro": 1e-6,
    r"\bms\b|milli": 1e-3,
    r"\bs\b|\bsec": 1.0,
    r"\bmin": 60.0,
}
_TIME_OF_DAY = r"(\d{1,2}):(\d\d):(\d\d)(?:[.,](\d+)|:(\d{1,3}))?\s*([AaPp][Mm])?"


class Clock:
    """Reads the time column of one table, a chunk at a time."""

    def __init__(self, table: Table, candidates: dict[int, str], first: pd.DataFrame) -> None:
        """Of several columns, it takes the finest."""
        self._table = table
        readers = (self._numbers, self._iso, self._time_of_day)
        options = []
        for column, name in candidates.items():
            head = first[column].head(1000)
            for reader in readers:
                stamps = reader(head).dropna()
                if 2 * len(stamps) > len(head) and stamps.nunique() > 1:
                    # The part of a second, or the step from the last row, goes nowhere.
                    advances = 2 * abs(stamps.iloc[-1] - stamps.iloc[0]) > stamps.diff().abs().sum()
                    options.append((advances, stamps.nunique(), -column, name, reader))
                    break
        self.usable = bool(options)
        if options:
            *_, column, self._name, self._read = max(options, key=lambda option: option[:3])
            self.column = -column

    def stamps(self, chunk: pd.DataFrame) -> np.ndarray:
        """In the column's own unit; NaN where a row has no readable time."""
        return self._read(chunk[self.column]).to_numpy(float)

    def seconds(self, stamps: np.ndarray, rate: float | None) -> np.ndarray:
        """`rate` is used if the column counts ticks of an unknown length."""
        if self._read != self._numbers:
            return stamps if self._read == self._iso else np.unwrap(stamps, period=_DAY)
        for pattern, unit in _NAMED_UNITS.items():
            if re.search(pattern, self._name):
                return stamps * unit
        # Units are a thousand apart, so just one gives a date of ours, or a rate of a phone's.
        steps = np.abs(np.diff(stamps[:100_000]))
        step = np.median(steps[steps > 0]) * (steps > 0).mean()
        dated = [unit for unit in _UNITS if 1.2e9 < np.median(stamps[:99]) * unit < 2.5e9]
        if dated and 1 / (step * dated[0]) > 0.01:
            return stamps * dated[0]
        if rate and not (stamps % 1).any():
            return stamps / (step * rate)
        if step == 1:
            raise HarError(
                f"{self._table.name}: {self._name!r} rises by 1 a row. If it counts samples, give "
                "their number a second with `--rate`; if seconds, that is too slow."
            )
        return stamps * next((unit for unit in _UNITS if 4 < 1 / (step * unit) < 2000), 1.0)

    def _numbers(self, cells: pd.Series) -> pd.Series:
        return self._table.numbers(cells)

    def _iso(self, cells: pd.Series) -> pd.Series:
        moments = pd.to_datetime(cells.astype(str), format="ISO8601", utc=True, errors="coerce")
        moments = moments.where(moments.dt.year.between(1900, 2200))  # pandas overflows beyond
        return (moments - pd.Timestamp(0, tz="UTC")).dt.total_seconds()

    def _time_of_day(self, cells: pd.Series) -> pd.Series:
        """The date is left unread: only differences matter, and 01/02 is ambiguous."""
        parts = cells.astype(str).str.extract(_TIME_OF_DAY)
        hour, minute, second, milliseconds = (parts[i].astype(float) for i in (0, 1, 2, 4))
        fraction = ("0." + parts[3]).astype(float).fillna(milliseconds / 1000).fillna(0)
        hour = hour.where(parts[5].isna(), hour % 12 + 12 * (parts[5].str.lower() == "pm"))
        return 3600 * hour + 60 * minute + second + fraction


def put_in_order(seconds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows to keep, and their strictly increasing times."""
    rows = np.arange(len(seconds), dtype=np.int32)
    if (np.diff(seconds) > 0).all():
        return rows, seconds
    if np.sign(np.diff(seconds)).sum() < 0:  # the newest row comes first
        rows, seconds = rows[::-1], seconds[::-1]

    before, own, after = seconds[:-2], seconds[1:-1], seconds[2:]
    stray = np.pad((np.abs(after - before) < GAP) & (np.abs(own - before) > GAP), 1)
    rows, seconds = rows[~stray[: len(rows)]], seconds[~stray[: len(rows)]]

    steps = np.diff(seconds, prepend=seconds[0])
    seconds = seconds + np.cumsum(np.where(steps < -RESET, 1 - steps, 0))
    forwards = seconds >= np.maximum.accumulate(seconds)
    return rows[forwards], _spread(seconds[forwards])


def _spread(seconds: np.ndarray) -> np.ndarray:
    """Rows that share a rounded stamp are spaced evenly over that tick of the clock."""
    first = np.flatnonzero(np.diff(seconds, prepend=-np.inf))
    if len(first) in (1, len(seconds)):
        return seconds
    counts, steps = np.diff(first, append=len(seconds)), np.diff(seconds[first])
    tick = np.minimum(np.append(steps, np.inf), np.median(steps))
    # The first tick began before the recording did, so its rows belong at its end.
    slots = counts.copy()
    slots[[0, -1]] = np.maximum(counts[[0, -1]], np.median(counts))
    place = np.arange(len(seconds)) - np.repeat(first, counts)
    place[: counts[0]] += slots[0] - counts[0]
    return seconds + place * np.repeat(tick / slots, counts)
