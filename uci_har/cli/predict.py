"""`uci-har predict`: recordings to timelines, bouts and days."""

import logging
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from typing import Any

from uci_har import tuning
from uci_har.calibration.calibration import UNKNOWN
from uci_har.cli.output import Output
from uci_har.data import demo_day
from uci_har.data.participants import Participants
from uci_har.errors import HarError
from uci_har.inference.answers import needed_sensors
from uci_har.inference.days import days_of
from uci_har.inference.modelfile import load_model
from uci_har.inference.repeats import Copies, Coverage, coverage_of, overlap_notices
from uci_har.inference.study import (
    CsvFile,
    bout,
    day_summary,
    day_table,
    iso_time,
    segment_table,
    timelines_of,
    window_table,
)
from uci_har.inference.timeline import Segment, Timeline
from uci_har.inference.wear import NOT_WORN
from uci_har.sensors.hints import Hints
from uci_har.storage import check_writable
from uci_har.threads import CORES

MOST_SEGMENTS = 40
MOST_IN_DETAIL = 5
"""Of more recordings than this, only the totals and days are printed."""
READERS = CORES if tuning.is_tuned else 1
"""Processes that read many short files. Each imports the main module, so that must be our own."""

log = logging.getLogger(__name__)


def main(options: Namespace) -> int:
    """A bad recording is reported, and the others are still finished."""
    model, out = load_model(options.model), Output(options.json)
    needed_sensors(model)
    if model.provenance.simulated:
        log.warning("This model was trained on simulated data, so its answers mean little.")
    participants = Participants(options.recordings, Hints.among(vars(options)), processes=READERS)
    inputs = [options.model, *(file.path for file in participants.files), *options.recordings]
    check_writable(options.out, options.segments, options.summary, options.plot, inputs=inputs)
    paths = (options.out, options.segments, options.summary)
    for path in filter(None, paths):
        if path.lower().endswith((".xlsx", ".xls")):
            raise HarError(f"cannot write {path}: tables are written as CSV, which Excel opens.")
    if options.plot:
        from uci_har.report import figures
        from uci_har.report import timeline as drawing

        figures.check_format(options.plot)
    # Left as "auto", the engine is chosen for each recording by its length.
    is_default = (options.engine, options.ctx) == ("auto", "cpu")
    engine = "auto" if is_default else model.engine(options.engine, options.ctx)

    # Only what is printed or drawn is kept, so that a study of any size fits in memory.
    described: list[dict[str, Any]] = []
    lines: list[str] = []
    panels: list[tuple[Timeline, drawing.Envelope]] = []
    coverages: list[Coverage] = []
    copies = Copies()
    with ExitStack() as files, _progress(participants) as advance_to:
        tables = [CsvFile(path, files) if path else None for path in paths]
        smoothed = not options.no_smoothing
        for recording, timeline in timelines_of(participants, model, smoothed, engine, copies):
            coverages.append(coverage_of(timeline))
            _add_rows(timeline, *tables)
            if options.plot and len(panels) <= drawing.MOST_PANELS:  # one more brings a notice
                panels.append((timeline, drawing.envelope(recording)))
            if options.json:
                described.append(_described(timeline))
            else:
                lines += _total_lines(timeline)
                if len(participants.bundles) <= MOST_IN_DETAIL:
                    lines += _segment_lines(timeline)
            advance_to(recording.source)
            del recording, timeline  # before the next is read
    if panels:
        figures.save(drawing.plot_panels(panels), options.plot)

    out.json({"runs": [], "recordings": described, "errors": participants.errors})
    for line in lines:
        out.say(line)
    if coverages and len(participants.bundles) > MOST_IN_DETAIL:
        _sum_up(len(coverages), participants, copies, [*paths, options.plot])
    for notice in overlap_notices(coverages):
        log.warning("%s", notice)
    return 2 if participants.errors else 0


def _progress(participants: Participants) -> AbstractContextManager[Callable[[str], object]]:
    """One file needs no bar, and should not wait for its library to load."""
    if len(participants.bundles) < 2:
        return nullcontext(lambda _: None)
    from uci_har.cli.progress import study_progress

    return study_progress([str(bundle.path) for bundle in participants.bundles])


def _sum_up(
    count: int, participants: Participants, copies: Copies, paths: Sequence[str | None]
) -> None:
    """In a long study, the first word of a bad recording has scrolled away."""
    written = ", ".join(filter(None, paths))
    log.info("Labelled %s recordings%s.", f"{count:,}", f", and wrote {written}" if written else "")
    for error in participants.errors:
        log.warning("Left out: %s", error)
    for table in participants.other_tables:
        log.warning("Left out: %s does not look like a recording.", table)
    for notice in copies.notices:
        log.warning("%s", notice)


def _add_rows(
    timeline: Timeline, windows: CsvFile | None, segments: CsvFile | None, days: CsvFile | None
) -> None:
    if windows:
        for part in window_table(timeline):
            windows.add(part)
    if segments:
        segments.add(segment_table(timeline))
    if days:
        days.add(day_table(timeline, timeline.activities))


def _described(timeline: Timeline) -> dict[str, Any]:
    segments = [bout(timeline, segment) for segment in timeline.segments]
    days = _days(timeline)
    if timeline.started:
        segments = [row | {"time": iso_time(row["time"])} for row in segments]
        days = [row | {"date": row["date"].isoformat()} for row in days]
    return {
        "recording": timeline.recording,
        "person": timeline.person,
        "simulated": timeline.recording == demo_day.NAME,
        "started": iso_time(timeline.started) if timeline.started else None,
        "seconds": timeline.totals(),
        "steps": timeline.steps(),
        "cadence": timeline.cadence(),
        "segments": segments,
        "days": days,
    }


def _days(timeline: Timeline) -> list[dict[str, Any]]:
    return [day_summary(timeline, day, timeline.activities) for day in days_of(timeline)]


def _total_lines(timeline: Timeline) -> Iterator[str]:
    totals = timeline.totals()
    width, whole = max(map(len, totals)), sum(totals.values())
    since = f", from {timeline.started:%Y-%m-%d %H:%M:%S %Z}".rstrip() if timeline.started else ""
    yield f"{timeline.recording}{since}"
    for activity, seconds in totals.items():
        yield f"  {activity:{width}}  {_duration(seconds):>10}  {seconds / whole:4.0%}"
    if (steps := timeline.steps()) is not None:
        yield f"  {_steps(steps, timeline.cadence())}"
    yield ""
    if len(days := _days(timeline)) > 1:
        for day in days:
            yield f"  {_day_line(day)}"
        yield ""


def _segment_lines(timeline: Timeline) -> Iterator[str]:
    width = max(map(len, timeline.totals()))
    for segment in timeline.segments[:MOST_SEGMENTS]:
        yield f"  {_segment_line(timeline, segment, width)}".rstrip()
    if (more := len(timeline.segments) - MOST_SEGMENTS) > 0:
        yield f"  and {more:,} more segments, which `--segments` or `--json` gives in full"
    yield ""


def _day_line(day: dict[str, Any]) -> str:
    parts = [f"{day['hours_recorded']:4.1f} h recorded"]
    if day["hours_worn"] is not None:
        parts.append(f"{day['hours_worn']:4.1f} h worn")
    if day["steps"] is not None:
        parts.append(_steps(day["steps"], day["cadence"]))
    name = day["date"] or f"day {day['day']}"
    return f"{name}  {', '.join(parts)}"


def _segment_line(timeline: Timeline, segment: Segment, width: int) -> str:
    start, end, activity, probability = segment
    line = f"{_moment(timeline, start):>10} to {_moment(timeline, end):>10}  {activity:{width}}"
    if activity not in (UNKNOWN, NOT_WORN):
        line += f"  {probability:.2f}"
    if steps := timeline.steps(start, end):
        line += f"  {_steps(steps, timeline.cadence(start, end))}"
    return line


def _steps(steps: int, cadence: float | None) -> str:
    count = "1 step" if steps == 1 else f"{steps:,} steps"
    return f"{count} at {cadence:.0f} a minute" if steps and cadence else count


def _moment(timeline: Timeline, seconds: float) -> str:
    """On the file's clock if it has one, or else since its start."""
    time = timeline.time_at(seconds)
    return f"{time:%H:%M:%S}" if time else _duration(seconds)


def _duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds, 1), 60)
    hours, minutes = divmod(int(minutes), 60)
    return f"{hours}:{minutes:02}:{rest:04.1f}" if hours else f"{minutes}:{rest:04.1f}"
