"""Timelines as three tables: of windows, of bouts and of days."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from uci_har.data.participants import Participants
from uci_har.delimited import as_text
from uci_har.engines.engine import Engine
from uci_har.errors import HarError
from uci_har.inference.days import HOUR, Day, days_of
from uci_har.inference.model import Model
from uci_har.inference.steps import is_gait
from uci_har.inference.timeline import Segment, Timeline, timeline_of
from uci_har.inference.wear import NOT_WORN
from uci_har.sensors.recording import Recording
from uci_har.storage import replacing

WINDOW_COLUMNS = ["recording", *Segment._fields, "steps", "time"]
SEGMENT_COLUMNS = ["recording", *Segment._fields, "steps", "cadence", "time", "person"]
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
        rows = []
        for timeline in self.timelines:
            steps = timeline.window_steps
            counts = steps.counts.tolist() if steps else [None] * len(timeline.windows)
            for window, count in zip(timeline.windows, counts, strict=True):
                rows.append((timeline.recording, *window, count, timeline.time_at(window.start)))
        return pd.DataFrame(rows, columns=WINDOW_COLUMNS).astype({"steps": "Int64"})

    @cached_property
    def segments(self) -> pd.DataFrame:
        """A row for each bout."""
        rows = [
            {"recording": timeline.recording, "person": timeline.person} | bout(timeline, segment)
            for timeline in self.timelines
            for segment in timeline.segments
        ]
        table = pd.DataFrame(rows, columns=SEGMENT_COLUMNS)
        return table.astype({"steps": "Int64", "cadence": float})

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each recording and day."""
        activities = activities_of(self.timelines)
        rows = [
            day_summary(timeline, day, activities)
            for timeline in self.timelines
            for day in days_of(timeline)
        ]
        if not rows:
            return pd.DataFrame()
        return pd.DataFrame(rows).astype({"hours_worn": float, "steps": "Int64", "cadence": float})


def timelines_of(
    participants: Participants, model: Model, smoothed: bool, engine: str | Engine
) -> Iterator[tuple[Recording, Timeline]]:
    """Each recording that the model can read. The others join the participants' `errors`."""
    for recording in participants.recordings():
        log.info("%s: %s", recording.name, recording.found)
        try:
            yield recording, timeline_of(recording, model, smoothed, engine)
        except HarError as error:
            participants.report(error)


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


def write_csv(table: pd.DataFrame, path: str | Path) -> None:
    cells = pd.DataFrame({name: _cells(name, column) for name, column in table.items()})
    with replacing(path) as scratch:
        cells.to_csv(scratch, index=False, lineterminator="\n", errors="replace", compression=None)


def iso_time(time: datetime) -> str:
    return time.isoformat(timespec="milliseconds")


def _cells(name: str, column: pd.Series) -> pd.Series:
    if name in USERS_TEXT:
        return column.map(as_text, na_action="ignore")
    if name == "time":
        return column.map(iso_time, na_action="ignore")
    if column.dtype == float:
        decimals = DECIMALS.get(name, DURATION_DECIMALS)
        return column.map(lambda value: f"{value:.{decimals}f}", na_action="ignore")
    return column
