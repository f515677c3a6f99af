"""`NAME_labels.csv` beside a recording: a row for each interval, with its start, end and label."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path, PurePath

import numpy as np
import pandas as pd

from uci_har.data.dataset import one_spelling
from uci_har.data.layouts import stem_of
from uci_har.data.protocol import listed
from uci_har.delimited import Table
from uci_har.errors import HarError
from uci_har.sensors.features import RATE
from uci_har.sensors.files import Bundle, Member, members
from uci_har.sensors.groups import LABEL, PERSON, column_named
from uci_har.sensors.hints import Hints
from uci_har.sensors.recording import Recording
from uci_har.sensors.stamps import DAY, Kind, Times, parse_times
from uci_har.sensors.streams import Label

SLACK = 1.0
"""Seconds by which two intervals may overlap, as times that were noted by hand do."""
MINUTE = 60
_REST = r"([ -]?(time|at|s|sec|seconds|ms|[(\[].*[)\]]))*"
_COLUMNS = {
    "start": re.compile(rf"(start|begin|onset|from){_REST}"),
    "end": re.compile(rf"(end|stop|offset|to){_REST}"),
    "label": LABEL,
}
ELAPSED, CLOCK = "(elapsed)", "(clock)"
"""After `start` in the header: times count from the recording's start, or are on its own clock."""
_MINUTES = re.compile(r"^\s*(\d{1,3}):([0-5]\d([.,]\d+)?)\s*$")
_FILE = re.compile(r"(?:(.*)[ _.-])?labels", re.IGNORECASE)

log = logging.getLogger(__name__)


def beside(path: Path) -> list[Member]:
    """The intervals of a recording that was given by itself."""
    own = stem_of(path).casefold()
    siblings = sorted(file for file in path.absolute().parent.iterdir() if file.is_file())
    return [m for file in siblings if _owner(file) == own for m in members(path.parent / file.name)]


def files_of(found: Sequence[Bundle], files: Iterable[Member]) -> dict[PurePath, Member]:
    """Each recording's file of intervals, by the recording's path.

    A bare `labels.csv` belongs to a recording only if that is the only one in its folder.
    """
    named = {}
    for file in files:
        for path in (file.path.parent, file.path):  # a workbook is a folder of sheets
            if not file.skipped and (owner := _owner(path)) is not None:
                named[path.parent, owner] = file
    recordings_in = Counter(bundle.sensors[0].path.parent for bundle in found)
    matched = {}
    for bundle in found:
        folder = bundle.sensors[0].path.parent
        match = named.get((bundle.path.parent, stem_of(bundle.path).casefold()))
        if not match and recordings_in[folder] == 1:
            match = named.get((folder, ""))
        if match:
            matched[bundle.path] = match
    return matched


def with_intervals(recordings: list[Recording], file: Member, hints: Hints) -> list[Recording]:
    """The recordings of one file, labelled. Columns such as `person` say which row is whose."""
    table = file.table(("start", "end", "label"))
    rows = pd.concat(table.chunks(text=range(table.width)))
    start, end, label = (_column(table, name) for name in _COLUMNS)
    rows = rows[rows[label].str.strip() != table.header[label]]  # joined files repeat the header
    if not rows[label].fillna("").str.strip().any():
        raise HarError(
            f"{table.name} has nothing in its column {table.header[label]!r}. Fill it in."
        )
    cells = pd.concat([rows[start], rows[end]]).rename(start)
    lack_hours = cells.dropna().str.fullmatch(_MINUTES).all()
    times = parse_times(table, cells.str.replace(_MINUTES, _with_hours, regex=True), hints)
    if times.doubt:
        raise HarError(f"{table.name}: {times.doubt}.")
    seconds = np.asarray(times.values).reshape(2, -1).T  # (intervals, 2)
    if times.kind == Kind.TIME_OF_DAY and not lack_hours:
        seconds = seconds.copy()
        seconds[seconds[:, 0] - seconds[:, 1] > DAY / 2, 1] += DAY  # it ends after midnight
    if (faulty := ~(seconds[:, 0] <= seconds[:, 1])).any():
        line = rows.index[faulty.argmax()]
        raise HarError(
            f"{table.name}, line {line}: expected a start and then a later end, not "
            f"{rows[start][line]!r} and {rows[end][line]!r}."
        )
    labelled = []
    for recording in recordings:
        own = _rows_of(recording, recordings, table, rows, times) & rows[label].notna().to_numpy()
        labels: tuple[Label, ...] = ()
        if own.any():
            readings = _readings(recording, times, seconds[own])
            if lack_hours:
                _check_minutes(table.name, recording, times, seconds[own])
                readings = _readings(recording, times._replace(kind=Kind.NUMBER), seconds[own])
            stated = {way: readings[way] for way in readings if way in table.header[start].lower()}
            spans = _best_reading(table.name, recording, times, stated or readings)
            labels = _in_order(table.name, spans, rows[label][own].str.strip())
        person = recording.person or _person(table, rows[own], recording)
        labelled.append(replace(recording, labels=labels, person=person))
    return labelled


def _with_hours(time: re.Match[str]) -> str:
    hours, minutes = divmod(int(time[1]), MINUTE)
    return f"{hours}:{minutes:02}:{time[2]}"


def _check_minutes(name: str, recording: Recording, times: Times, seconds: np.ndarray) -> None:
    """Times such as 9:30 are minutes and seconds only if they cannot be hours and minutes."""
    as_hours = _readings(recording, times, seconds * MINUTE).values()
    if any(_inside(recording, spans).mean() > 1 / 2 for spans in as_hours):
        raise HarError(
            f"the times in {name} could be hours and minutes, or minutes and seconds. Write all "
            "three, as in 9:30:00 or 0:09:30."
        )


def _person(table: Table, rows: pd.DataFrame, recording: Recording) -> str | None:
    """The person whom a recording's intervals name, if they have such a column."""
    column = column_named(list(table.header), None, PERSON)
    names = [] if column is None else rows[column].dropna().tolist()
    people = sorted(set(one_spelling(names)) - {""})
    if len(people) > 1:
        raise HarError(
            f"{table.name} names {listed(people)}, but {recording.name} does not say which rows "
            "are whose. Give it that column too, or keep one person's intervals."
        )
    return people[0] if people else None


def _owner(path: PurePath) -> str | None:
    """The NAME of `NAME_labels.csv`; "" for `labels.csv`; None for any other file."""
    found = _FILE.fullmatch(stem_of(path)) if stem_of(path) != path.name else None
    return (found[1] or "").casefold() if found else None


def _column(table: Table, name: str) -> int:
    position = column_named(list(table.header), None, _COLUMNS[name])
    if position is None:
        raise HarError(f"{table.name} has no column {name!r}. It needs start, end and label.")
    return position


def _rows_of(
    recording: Recording, in_file: list[Recording], table: Table, rows: pd.DataFrame, times: Times
) -> np.ndarray:
    """Which intervals are of this recording, out of those `in_file`.

    A column that tells the recordings apart is needed in the intervals too. The exceptions are
    devices, which share their labels, and sessions whose intervals have dates.
    """
    header = list(table.header)
    own = np.ones(len(rows), bool)
    # Each key's value, and the name of its column; or "" for any usual name of a person column.
    keys = {name: (value, name) for name, value in recording.keys.items()}
    if recording.person and len({other.person for other in in_file}) > 1:
        keys["person"] = (recording.person, "")
    for name, (value, column_name) in keys.items():
        column = column_named(header, column_name, PERSON)
        dates_settle_it = times.kind == Kind.DATE and bool(column_name)
        if column is not None:
            own &= (rows[column].str.strip().str.casefold() == value.casefold()).to_numpy()
        elif "device" not in name.lower() and not dates_settle_it:
            raise HarError(
                f"{table.name} needs a column {name!r}, to say which recording each row is of."
            )
    return own


def _best_reading(
    name: str, recording: Recording, times: Times, readings: dict[str, np.ndarray]
) -> np.ndarray:
    """The reading that puts the most intervals in the recording. The user has to settle a tie."""
    duration = _duration(recording)

    def fit(way: str) -> tuple[float, float]:
        """The shares of the intervals that meet the recording, and that lie wholly in it."""
        starts, ends = readings[way].T
        whole = (starts >= -SLACK) & (ends <= duration + SLACK)
        return _inside(recording, readings[way]).mean(), whole.mean()

    best = max(readings, key=fit, default=None)
    share = 0 if best is None else fit(best)[0]

    started = recording.started
    in_utc = started is not None and started.utcoffset() == timedelta(0)
    zone_in_doubt = in_utc and times.kind != Kind.NUMBER and times.zone is None
    is_dated = times.kind == Kind.DATE and share > 0  # a diary may cover other days too
    fits_in_part = not zone_in_doubt and (is_dated or share > 1 / 2)
    if best is None or not (share == 1 or fits_in_part):
        when = f" from {started.isoformat(' ', 'seconds')}" if started else " and has no date"
        raise HarError(
            f"the intervals in {name} do not fit {recording.name}, which lasts {duration:.0f} s"
            f"{when}. Give seconds from its start, or clock times with their offset, as in "
            "2024-05-01 09:30:00+02:00."
        )
    spans = readings[best]
    shift = max(np.abs(readings[way] - spans).max() for way in readings if fit(way) == fit(best))
    if shift > SLACK:
        raise HarError(
            f"the intervals in {name} could count from the start of {recording.name}, or be on its "
            f"own clock, which differs by {shift:.0f} s. Say which in their header: "
            f"`start {ELAPSED}` or `start {CLOCK}`."
        )
    if zone_in_doubt and best == CLOCK:
        log.warning("%s gives no time zone, so its times are taken to be UTC.", name)
    if outside := (~_inside(recording, spans)).sum():
        log.warning("%d intervals of %s lie outside %s.", outside, name, recording.name)
    return spans


def _readings(recording: Recording, times: Times, seconds: np.ndarray) -> dict[str, np.ndarray]:
    """Each way to read the times, as (intervals, 2) from the recording's start; likeliest first."""
    started = recording.started
    if times.kind == Kind.NUMBER:
        return {ELAPSED: seconds, CLOCK: seconds - recording.first_stamp}
    if times.kind == Kind.TIME_OF_DAY:
        spans = seconds - (_wall_clock(started) if started else recording.first_stamp) % DAY
        if (duration := _duration(recording)) < DAY:  # each goes to the day that is nearest to it
            spans -= DAY * np.round((spans.mean(axis=1, keepdims=True) - duration / 2) / DAY)
        return {CLOCK: spans, ELAPSED: seconds}
    if started is None:
        return {}
    if times.zone is None:
        return {CLOCK: seconds - _wall_clock(started)}
    return {CLOCK: seconds - started.replace(tzinfo=started.tzinfo or times.zone).timestamp()}


def _inside(recording: Recording, spans: np.ndarray) -> np.ndarray:
    return (spans[:, 1] > 0) & (spans[:, 0] < _duration(recording))


def _duration(recording: Recording) -> float:
    last = recording.stretches[-1]
    return last.start + len(last.samples) / RATE


def _wall_clock(moment: datetime) -> float:
    return moment.replace(tzinfo=UTC).timestamp()


def _in_order(name: str, spans: np.ndarray, texts: pd.Series) -> tuple[Label, ...]:
    """Without overlaps, and with those of one activity joined where they meet."""
    labels: list[Label] = []
    for row in np.argsort(spans[:, 0], kind="stable"):
        label = Label(*spans[row].tolist(), texts.iloc[row])  # type: ignore[call-arg]
        if not labels or label.start > labels[-1].end:
            labels.append(label)
        elif label.text == labels[-1].text:
            labels[-1] = labels[-1]._replace(end=max(labels[-1].end, label.end))
        elif labels[-1].end - label.start > SLACK:
            raise HarError(
                f"{name}, line {texts.index[row]}: {label.text} begins before {labels[-1].text} "
                "has ended. Give each moment one label."
            )
        else:
            labels[-1] = labels[-1]._replace(end=label.start)
            labels.append(label)
    return tuple(labels)
