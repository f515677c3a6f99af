"""A picture of long recordings: a row for each day, against the clock."""

from collections.abc import Mapping, Sequence
from datetime import datetime, time
from typing import NamedTuple

from matplotlib.axes import Axes

from uci_har.inference.days import DAY, HOUR, Day
from uci_har.inference.timeline import Timeline
from uci_har.report.rows import Row, draw_rows

TICK_HOURS = range(0, 25, 3)


class Days(NamedTuple):
    """The days of one recording that are to be drawn."""

    title: str  # before the first day's date, unless it is empty
    timeline: Timeline
    days: Sequence[Day]


def draw_days(axes: Axes, recordings: Sequence[Days], colours: Mapping[str, str]) -> None:
    """Time that was not recorded stays blank. Each day's steps stand to its right."""
    draw_rows(axes, [_rows(*recording) for recording in recordings], colours)
    axes.set_xticks(TICK_HOURS, [f"{hour:02}:00" for hour in TICK_HOURS])
    has_clock = [recording.timeline.started is not None for recording in recordings]
    clock = "time of day"
    if not any(has_clock):
        clock = "hours from the start, as the file has no clock"
    elif not all(has_clock):
        clock = "time of day, or hours from the start where a file has no clock"
    axes.set(xlim=(0, 24), xlabel=f"{clock}; blank where nothing was recorded")


def _rows(title: str, timeline: Timeline, days: Sequence[Day]) -> list[Row]:
    rows: list[Row] = []
    for day in days:
        name = f"{day.date:%a %Y-%m-%d}" if day.date else f"day {day.number}"
        if title and not rows:
            name = f"{title}   {name}"
        bouts = [
            (_hour(timeline, day, start), _hour(timeline, day, end), activity)
            for start, end, activity, _ in day.segments
        ]
        steps = timeline.steps(day.segments[0].start, day.segments[-1].end)
        rows.append(Row(name, bouts, "" if steps is None else f"{steps:,} steps"))
    return rows


def _hour(timeline: Timeline, day: Day, seconds: float) -> float:
    """From 0 to 24, as the clock showed it."""
    moment = timeline.time_at(seconds)
    if moment is None or day.date is None:
        return (seconds - (day.number - 1) * DAY) / HOUR
    return (moment.replace(tzinfo=None) - datetime.combine(day.date, time())).total_seconds() / HOUR
