"""Timelines as three tables: of windows, of bouts and of days."""

import csv
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from uci_har.data.participants import Participants
from uci_har.delimited import as_text
from uci_har.engines.engine import Engine
from uci_har.errors import HarError
from uci_har.inference.days import HOUR, Day, days_of
from uci_har.inference.model import Model
from uci_har.inference.repeats import Copies, coverage_of, overlap_notices
from uci_har.inference.steps import is_gait
from uci_har.inference.timeline import Segment, Timeline, Windowed, timelines_together, windowed
from uci_har.inference.wear import NOT_WORN
from uci_har.sensors.long_arrays import slices
from uci_har.sensors.recording import Recording
from uci_har.storage import replacing

Columns = dict[str, list[Any]]
"""Some rows of a table, with None for what is not known."""
WINDOW_COLUMNS = ["recording", *Segment._fields, "steps", "time"]
SEGMENT_COLUMNS = ["recording", *Segment._fields, "steps", "cadence", "time", "person"]
WINDOWS_AT_ONCE = 10_000
BATCH_WINDOWS = 1100
"""Short recordings wait until they have so many: a window on its own costs ten times as much."""
MANY_RECORDINGS = 300
"""XLA makes up for its slower start within this many, however short they are."""
DECIMALS = {"start": 2, "end": 2, "probability": 4, "cadence": 1}
"""In a CSV file. Hours and minutes have `DURATION_DECIMALS`, which shows a single window."""
DURATION_DECIMALS = 4
USERS_TEXT = ("recording", "activity", "person")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Study:
    """The timelines of one recording or many. In its tables, what is not known is left empty.

    Attributes:
        errors: why each recording that has no timeline was left out.
    """

    timelines: Sequence[Timeline] = field(repr=False)
    errors: Sequence[str] = ()

    @cached_property
    def windows(self) -> pd.DataFrame:
        """A row for each window. Windows overlap, but each step is in only one."""
        parts = (part for timeline in self.timelines for part in window_table(timeline))
        return _frame(parts, WINDOW_COLUMNS).astype({"steps": "Int64"})

    @cached_property
    def segments(self) -> pd.DataFrame:
        """A row for each bout."""
        table = _frame(map(segment_table, self.timelines), SEGMENT_COLUMNS)
        return table.astype({"steps": "Int64", "cadence": float})

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each recording and day. Recordings that overlap are named in the log."""
        for notice in overlap_notices(map(coverage_of, self.timelines)):
            log.warning("%s", notice)
        activities = activities_of(self.timelines)
        parts = [day_table(timeline, activities) for timeline in self.timelines]
        if not parts:
            return pd.DataFrame()
        table = _frame(parts, list(parts[0]))
        return table.astype({"hours_worn": float, "steps": "Int64", "cadence": float})


def _frame(parts: Iterable[Columns], names: list[str]) -> pd.DataFrame:
    rows = [row for part in parts for row in zip(*part.values(), strict=True)]
    return pd.DataFrame(rows, columns=names)


def timelines_of(
    participants: Participants, model: Model, smoothed: bool, engine: str | Engine,
    copies: Copies | None = None,
) -> Iterator[tuple[Recording, Timeline]]:  # fmt: skip
    """Each recording that the model can read, once. Bad ones join the participants' `errors`."""
    copies = copies or Copies()
    many = len(participants.bundles) >= MANY_RECORDINGS

    def finished(batch: list[Windowed]) -> list[tuple[Recording, Timeline]]:
        try:
            timelines = timelines_together(batch, model, smoothed, engine, many)
        except HarError as error:
            if len(batch) > 1:  # to find whose fault it is
                return [pair for one in batch for pair in finished([one])]
            participants.report(error)
            return []
        return [(one.recording, timeline) for one, timeline in zip(batch, timelines, strict=True)]

    batch: list[Windowed] = []
    count, found_any = 0, False
    for recording in participants.recordings():
        found_any = True
        log.info("%s: %s", recording.name, recording.found)
        try:
            if not copies.is_copy(recording):
                batch.append(windowed(recording, model))
                count += len(batch[-1].starts)
        except HarError as error:
            participants.report(error)
        del recording  # so that a long one is gone before the next is read
        if count >= BATCH_WINDOWS:
            yield from finished(batch)
            batch, count = [], 0
    if batch:
        yield from finished(batch)
    if participants.bundles and not (found_any or participants.errors):
        participants.report(HarError("none of the files is a recording."))


def window_table(timeline: Timeline) -> Iterator[Columns]:
    """In parts, as a week has half a million rows."""
    steps = timeline.window_steps
    for part in slices(len(timeline.shares), WINDOWS_AT_ONCE):
        starts, *others = (column[part].tolist() for column in timeline.window_columns)
        names = [timeline.recording] * len(starts)
        counts = steps.counts[part].tolist() if steps else [None] * len(starts)
        columns = [names, starts, *others, counts, list(map(timeline.time_at, starts))]
        yield dict(zip(WINDOW_COLUMNS, columns, strict=True))


def segment_table(timeline: Timeline) -> Columns:
    shared = {"recording": timeline.recording, "person": timeline.person}
    rows = [shared | bout(timeline, segment) for segment in timeline.segments]
    return {name: [row[name] for row in rows] for name in SEGMENT_COLUMNS}


def day_table(timeline: Timeline, activities: Sequence[str]) -> Columns:
    rows = [day_summary(timeline, day, activities) for day in days_of(timeline)]
    return {name: [row[name] for row in rows] for name in rows[0]}


def activities_of(timelines: Sequence[Timeline]) -> list[str]:
    """Every answer that was possible, so that a model's tables always have the same columns."""
    return list(dict.fromkeys(name for timeline in timelines for name in timeline.activities))


def bout(timeline: Timeline, segment: Segment) -> dict[str, Any]:
    return segment._asdict() | {
        "steps": timeline.steps(segment.start, segment.end),
        "cadence": timeline.cadence(segment.start, segment.end),
        "time": timeline.time_at(segment.start),
    }


def day_summary(timeline: Timeline, day: Day, activities: Sequence[str]) -> dict[str, Any]:
    seconds = dict.fromkeys(activities, 0.0)
    for segment in day.segments:
        seconds[segment.activity] += segment.end - segment.start
    recorded = sum(seconds.values())
    start, end = day.segments[0].start, day.segments[-1].end
    return {
        "recording": timeline.recording,
        "date": day.date,
        "hours_recorded": recorded / HOUR,
        "hours_worn": (recorded - seconds[NOT_WORN]) / HOUR if timeline.knows_wear else None,
        "steps": timeline.steps(start, end),
        **{f"minutes_{activity}": seconds[activity] / 60 for activity in activities},
        "bouts": len(day.segments),
        "gait_bouts": _gait_bouts(day.segments),
        "cadence": timeline.cadence(start, end),
        "day": day.number,
        "person": timeline.person,
    }


def _gait_bouts(segments: Sequence[Segment]) -> int:
    """A walk that goes on up some stairs is one bout. A gap in the recording ends it."""
    count, last_end = 0, None
    for start, end, activity, _ in segments:
        if is_gait(activity):
            if start != last_end:
                count += 1
            last_end = end
    return count


def iso_time(time: datetime) -> str:
    return time.isoformat(timespec="milliseconds")


class CsvFile:
    """A table that is written as its rows come. It replaces `path` when `files` is closed."""

    def __init__(self, path: str | Path, files: ExitStack) -> None:
        self._path, self._files = path, files
        self._writer: Any = None

    def add(self, columns: Columns) -> None:
        if self._writer is None:
            scratch = self._files.enter_context(replacing(self._path))
            file = scratch.open("w", encoding="utf-8", errors="replace", newline="")
            self._writer = csv.writer(self._files.enter_context(file), lineterminator="\n")
            self._writer.writerow(columns)
        self._writer.writerows(zip(*map(_cells, columns, columns.values()), strict=True))


def _cells(name: str, values: list[Any]) -> list[Any]:
    """The writer leaves None empty."""
    written: Callable[[Any], str] = str
    if name in USERS_TEXT:
        written = cache(as_text)
    elif name == "time":
        written = iso_time
    elif any(isinstance(value, float) for value in values):
        written = f"{{:.{DECIMALS.get(name, DURATION_DECIMALS)}f}}".format
    return [None if value is None else written(value) for value in values]
