"""A time column, however it is written, as numbers."""

import re
from datetime import UTC, datetime, timedelta, tzinfo
from enum import Enum
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from uci_har.delimited import Table
from uci_har.errors import HarError
from uci_har.sensors.formats import Layout, spaced
from uci_har.sensors.hints import Hints
from uci_har.sensors.long_arrays import LongArray, Spool, long_piecewise, piecewise
from uci_har.sensors.ticks import epoch_tick, named_tick

DAY = 86_400
FURTHEST_DATE = 100_000 * DAY
"""Seconds either side of 1970: about the range that pandas can hold."""
LONGEST_TEXT = 40
"""Characters: enough for any date and time."""
HEAD = 1000
"""Rows from which the way that a column is written is told."""
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_ISO = "ISO8601"
_TEXT = re.compile(
    r"^(?P<date>.*?)[ T,_-]*(?P<hour>\d{1,2}):(?P<minute>\d\d):(?P<second>\d\d)"
    r"(?:[.,](?P<decimals>\d+)|:(?P<parts>\d+))?\s*(?P<half>[AaPp][Mm])?"
)
_YEAR_LAST = re.compile(r"\d{1,2}([-/.])\d{1,2}\1(\d\d){1,2}")
_DATE_ALONE = re.compile(r"\d+([-/.])\w+\1\d+")


class Kind(Enum):
    NUMBER = "plain numbers"
    DATE = "seconds since 1970"
    TIME_OF_DAY = "seconds since midnight"


class Times(NamedTuple):
    values: LongArray  # with NaN where a cell holds no time
    kind: Kind
    zone: tzinfo | None = None  # without one, a date is the wall clock's, counted as if in UTC
    doubt: str = ""  # why the date is unknown, though the time between rows is not
    undated: int = 0  # how many rows have a time of day, but no date that can be read

    def datetime_at(self, seconds: float) -> datetime | None:
        """One of the values as the file's own clock shows it, if that has a date."""
        if self.kind != Kind.DATE or self.doubt or not abs(seconds) < FURTHEST_DATE:
            return None
        moment = _EPOCH + timedelta(seconds=seconds)
        return moment.astimezone(self.zone) if self.zone else moment.replace(tzinfo=None)

    def in_unit(self, tick: float) -> "Times":
        """Numbers as seconds, which are a date if they count from 1970."""
        seconds = (
            self.values if tick == 1 else long_piecewise(lambda piece: piece * tick, self.values)
        )
        if tick == epoch_tick(self.values):
            return Times(seconds, Kind.DATE, UTC)
        return Times(seconds, Kind.NUMBER)


def parse_times(table: Table, cells: pd.Series, hints: Hints | None = None) -> Times:
    """A column of one of `table`'s chunks, in seconds. Bare numbers are seconds already."""
    clock = Clock(table, cells, spaced(table.header[cells.name]) if table.header else "")
    if not clock.head.size:
        raise HarError(f"{table.name}: {str(cells.iloc[0])[:40]!r} is not a time.")
    clock.add(cells.to_frame())
    times = clock.times((hints or Hints()).date_order)
    if times.kind != Kind.NUMBER:
        return times
    return times.in_unit(epoch_tick(times.values) or named_tick(clock.name) or 1)


class Clock:
    """Reads one time column, a chunk at a time, in the form that its first `cells` have.

    Attributes:
        head: the first rows' times, or none at all if most of those rows hold something else.
    """

    def __init__(
        self, table: Table, cells: pd.Series, name: str, date_column: int | None = None
    ) -> None:
        self.column, self.name = cells.name, name
        self._table, self._date_column = table, date_column
        self.began: datetime | None = None  # the first row's date, from another column
        self._stamps = Spool()
        self._dates: list[pd.Categorical] = []
        cells = cells.head(HEAD)
        self._part = 0.0  # the unit, in seconds, of the number after a third colon
        self.head = np.empty(0)
        for kind in Kind:
            self.kind = kind
            stamps, _ = self._read(cells)
            if 2 * (timed := np.isfinite(stamps)).sum() > len(cells):
                self.head = stamps[timed]
                break
        is_iso = self.kind == Kind.DATE
        self._zone = pd.to_datetime(cells[timed].iloc[0], format=_ISO).tzinfo if is_iso else None

    @cached_property
    def distinct_stamps(self) -> int:
        """Among the first rows. A finer clock has more."""
        return len(np.unique(self.head))

    def first_datetime(self) -> datetime | None:
        """Of the first row, if the column has ISO dates or counts from 1970."""
        times = Times(self.head, self.kind, self._zone)
        if self.kind == Kind.NUMBER and (tick := epoch_tick(self.head)):
            times = times.in_unit(tick)
        return times.datetime_at(times.values[0])

    def add(self, chunk: pd.DataFrame) -> np.ndarray:
        """Returns which rows have a time."""
        stamps, dates = self._read(chunk[self.column])
        self._stamps.append(stamps)
        if dates is not None:
            if self._date_column is not None:
                dates = _as_categories(chunk[self._date_column])
            self._dates.append(dates)
        return np.isfinite(stamps)

    def times(self, date_order: str | None) -> Times:
        """Of every row that was added."""
        stamps, self._stamps = self._stamps.array(), Spool()
        if self.kind != Kind.TIME_OF_DAY:
            return Times(stamps, self.kind, self._zone)
        dates = union_categoricals(self._dates)
        midnights, doubt = _midnights(self._table.name, list(dates.categories), date_order)
        dated = long_piecewise(lambda times, codes: times + midnights[codes], stamps, dates.codes)
        with_time, with_date = _count_timed(stamps), _count_timed(dated)
        if 2 * with_date <= with_time:
            return Times(stamps, Kind.TIME_OF_DAY)
        return Times(dated, Kind.DATE, doubt=doubt, undated=with_time - with_date)

    def _read(self, cells: pd.Series) -> tuple[np.ndarray, pd.Categorical | None]:
        """The times; and the dates that go before them, if they are times of day."""
        if self.kind == Kind.NUMBER:
            return self._table.floats(cells), None
        if self.kind == Kind.DATE:
            return _iso_seconds(cells), None
        # The pattern is slow, so it is matched once for each whole second.
        texts = cells.to_numpy(f"U{LONGEST_TEXT}")
        letters = texts.view(np.int32).reshape(len(texts), -1)  # (rows, letters), padded with zeros
        decimals = _take_decimals(letters, texts[0])
        is_new = np.append(True, (letters[1:] != letters[:-1]).any(axis=1))
        parts = pd.Series(texts[is_new], dtype=str).str.extract(_TEXT)
        which = np.cumsum(is_new) - 1
        return self._seconds_of_day(parts)[which] + decimals, _as_categories(parts["date"])[which]

    def _seconds_of_day(self, parts: pd.DataFrame) -> np.ndarray:
        hour, minute, second = (parts[name].astype(float) for name in ("hour", "minute", "second"))
        if not self._part and parts["parts"].count():
            # The longest shows whether 09:30:00:5 has tenths, or milliseconds without their zeros.
            self._part = 10.0 ** -parts["parts"].str.len().max()
        fraction = ("0." + parts["decimals"]).astype(float)
        fraction = fraction.fillna(parts["parts"].astype(float) * self._part).fillna(0)
        afternoon = parts["half"].str.upper() == "PM"
        hour = hour.where(parts["half"].isna(), hour % 12 + np.where(afternoon, 12, 0))
        return (3600 * hour + 60 * minute + second + fraction).to_numpy()


def find_clock(layout: Layout, first: pd.DataFrame, hints: Hints) -> Clock | None:
    """The column that tells the time: the sensor's own, if it has one, or else the finest.

    A column with dates wins if it is about as fine. If not, it still says when the file began.
    """
    days = (i for i in layout.clocks if _DATE_ALONE.fullmatch(str(first[i].iloc[0]).strip()))
    date_column = next(days, None)
    clocks = [Clock(layout.table, first[i], name, date_column) for i, name in layout.clocks.items()]
    clocks = [clock for clock in clocks if clock.distinct_stamps > 1]
    finest = max((clock.distinct_stamps for clock in clocks), default=0)

    def merit(clock: Clock) -> tuple[bool, bool, bool, bool, int]:
        # A column of fractions of a second, or of steps between rows, ends about where it began.
        advances = 2 * abs(clock.head[-1] - clock.head[0]) > np.abs(np.diff(clock.head)).sum()
        is_own = clock.column == layout.own_clock
        takes_the_unit = hints.time_unit is not None and clock.kind == Kind.NUMBER
        is_fine_and_dated = (
            2 * clock.distinct_stamps > finest and clock.first_datetime() is not None
        )
        return bool(advances), is_own, takes_the_unit, is_fine_and_dated, clock.distinct_stamps

    if chosen := max(clocks, key=merit, default=None):
        datetimes = (clock.first_datetime() for clock in clocks if clock is not chosen)
        chosen.began = next(filter(None, datetimes), None)
    return chosen


def _count_timed(stamps: LongArray) -> int:
    return int(np.count_nonzero(piecewise(np.isfinite, stamps)))


def _iso_seconds(cells: pd.Series) -> np.ndarray:
    if cells.dtype.kind != "M":
        cells = cells.astype(str)
    datetimes = pd.to_datetime(cells, format=_ISO, utc=True, errors="coerce")
    since_1970 = datetimes.dt.tz_localize(None).to_numpy() - np.datetime64(0, "s")
    return since_1970 / np.timedelta64(1, "s")


def _take_decimals(letters: np.ndarray, first: str) -> np.ndarray:
    """Zeroes and returns the decimals of each text that has them where the first does."""
    if not (found := re.search(r":\d\d([.,])\d+", first)):
        return np.zeros(len(letters))
    point, end = found.start(1), found.end()
    digits = letters[:, point + 1 : end] - ord("0")
    fits = (letters[:, point] == ord(found[1])) & ((digits >= 0) & (digits <= 9)).all(axis=1)
    letters[fits, point + 1 : end] = ord("0")  # any further decimals stay, and are read later
    return np.where(fits, (digits * 0.1 ** np.arange(1, end - point)).sum(axis=1), 0)


def _as_categories(cells: pd.Series) -> pd.Categorical:
    return pd.Categorical(cells.astype(str).fillna(""))


def _midnights(name: str, dates: list[str], order: str | None) -> tuple[np.ndarray, str]:
    """Seconds since 1970 for each date, or NaN; and a doubt, if day and month could be swapped."""

    def midnight(date: str, order: str) -> float:
        if found := _YEAR_LAST.fullmatch(date):
            day_and_month = "%d{0}%m{0}" if order == "dmy" else "%m{0}%d{0}"
            year = "%Y" if date[-4:].isdigit() else "%y"
            form = day_and_month.format(found[1]) + year
        elif len(re.findall(r"\d", date)) > 3:  # a year first, or a month by name
            form = "mixed"
        else:
            return np.nan
        moment = pd.to_datetime(date, format=form, errors="coerce", utc=True)
        return np.nan if pd.isna(moment) else moment.timestamp()

    readings = {o: np.array([midnight(d.strip(), o) for d in dates]) for o in ("dmy", "mdy")}
    unread = {o: np.isnan(reading).sum() for o, reading in readings.items()}
    possible = [o for o in readings if unread[o] == min(unread.values())]
    if order and order not in possible:
        raise HarError(f"{name}: its dates do not fit `--date-order {order}`, but {possible[0]}.")
    day_first, month_first = readings.values()
    if order or len(possible) == 1 or np.array_equal(day_first, month_first, equal_nan=True):
        return readings[order or possible[0]], ""
    example = dates[np.argmax(np.abs(day_first - month_first) > 0)]
    if "." in example:  # nobody puts the month first with points
        return day_first, ""
    doubt = f"{example} could have the day or the month first: give `--date-order dmy` or `mdy`"
    if np.isfinite(day_first).sum() == 1:
        return day_first, doubt
    for reading in readings.values():  # read wrongly, days in a row would be months apart
        if np.diff(np.unique(reading[np.isfinite(reading)])).min(initial=np.inf) == DAY:
            return reading, ""
    raise HarError(f"{name}: {doubt}.")
