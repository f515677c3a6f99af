"""A picture of recordings and their timelines."""

import logging
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from uci_har.calibration.calibration import UNKNOWN
from uci_har.inference.days import HOUR, Day, days_of
from uci_har.inference.study import activities_of
from uci_har.inference.timeline import Timeline
from uci_har.inference.wear import NOT_WORN
from uci_har.report.days import Days, draw_days
from uci_har.report.figures import GREY, colour, styled
from uci_har.report.rows import Row, draw_rows
from uci_har.sensors.channels import ACCELERATION_AXES, GYROSCOPE_AXES
from uci_har.sensors.features import RATE
from uci_har.sensors.recording import Recording

POINTS = 2000
MOST_PANELS, MOST_DAYS = 30, 31
LONG_RECORDING = 6 * HOUR
"""From here on, a signal is too dense to read, and a recording fills enough of a day's row."""
MOST_SIGNALS = 5
"""Of more recordings than this, each short one is only a row of its activities."""
SIGNAL_HEIGHT, DAY_HEIGHT, ROW_HEIGHT, ROWS_MARGIN, LEGEND_HEIGHT = 2.6, 0.45, 0.2, 0.8, 0.6
"""In inches. A recording on its own has room for higher days than the rows of a study."""
PADDING = 0.08
"""Inches above and below each part, which set it apart from the next."""
TALL = 9
"""Inches. A taller picture is scrolled, so it has a legend at each end."""
BAND_PLACE = (0, -0.24, 1, 0.2)
"""Left, bottom, width and height, as shares of the signal's axes, so that it stays close below."""
LONGEST_NAME = 36
"""Characters beside a row. More would leave its colours too little room."""
NOT_WORN_COLOUR = "#3a3a3a"
"""Dark, so that it is not taken for the white of time that was not recorded."""

log = logging.getLogger(__name__)


class Envelope(NamedTuple):
    """A signal cut down to what a picture can show. NaN parts its stretches."""

    label: str
    seconds: np.ndarray
    low: np.ndarray  # (points, 3)
    high: np.ndarray


class _Part(NamedTuple):
    """One of the axes that are stacked in a picture."""

    height: float  # in inches
    draw: Callable[[Axes], None]


def plot_timeline(recording: Recording, timeline: Timeline) -> Figure:
    """The signal, above a band of its activities; or a long recording's days."""
    return plot_panels([(timeline, envelope(recording))])


def envelope(recording: Recording) -> Envelope:
    axes, label = ACCELERATION_AXES, "acceleration (g)"
    if "acceleration" not in recording.sensors:
        axes, label = GYROSCOPE_AXES, "rad/s"
    span = 1 + sum(len(stretch.samples) for stretch in recording.stretches) // POINTS
    seconds, lows, highs = [], [], []
    for start, samples in recording.stretches:
        firsts, gap = np.arange(0, len(samples), span), np.full(3, np.nan)
        seconds += [start + firsts / RATE, gap[:1]]
        lows += [np.minimum.reduceat(samples[:, axes], firsts), gap]
        highs += [np.maximum.reduceat(samples[:, axes], firsts), gap]
    return Envelope(label, np.concatenate(seconds), np.vstack(lows), np.vstack(highs))


@styled
def plot_panels(panels: Sequence[tuple[Timeline, Envelope]]) -> Figure:
    """Long recordings as days against the clock, and short ones below, with their signals."""
    if len(panels) > MOST_PANELS:
        log.info("The picture shows the first %d recordings.", MOST_PANELS)
    panels = panels[:MOST_PANELS]
    timelines = [timeline for timeline, _ in panels]
    colours = {name: colour(index) for index, name in enumerate(activities_of(timelines))}
    colours |= {UNKNOWN: GREY, NOT_WORN: NOT_WORN_COLOUR}

    parts = _parts(panels, colours)
    heights = [part.height for part in parts]
    is_tall = sum(heights) > TALL
    figure = Figure(figsize=(10, LEGEND_HEIGHT * (2 if is_tall else 1) + sum(heights)))
    figure.set_layout_engine("constrained", h_pad=PADDING)
    cells = figure.add_gridspec(len(parts), height_ratios=heights)
    for number, part in enumerate(parts):
        part.draw(figure.add_subplot(cells[number]))

    given = {activity for timeline in timelines for activity in timeline.totals()}
    shown = [name for name in colours if name in given]
    patches = [Patch(color=colours[name]) for name in shown]
    legend = partial(figure.legend, patches, shown, ncols=min(len(shown), 6))
    if len(panels) > 1 or is_tall:
        legend(loc="outside upper center")
    if len(panels) == 1 or is_tall:
        legend(loc="outside lower center")
    return figure


def _parts(panels: Sequence[tuple[Timeline, Envelope]], colours: Mapping[str, str]) -> list[_Part]:
    long, short = [], []
    titles = _titles([timeline for timeline, _ in panels])
    for title, (timeline, signal) in zip(titles, panels, strict=True):
        if days := _days_to_draw(timeline):
            long.append(Days(title, timeline, days))
        else:
            short.append((title, timeline, signal))
    parts = [_days_part(long, colours)] if long else []
    if short and len(panels) > MOST_SIGNALS:
        rows = [_whole_row(title, timeline) for title, timeline, _ in short]
        height = ROWS_MARGIN + ROW_HEIGHT * len(rows)
        return [*parts, _Part(height, partial(_draw_whole_rows, rows, colours))]
    return parts + [_Part(SIGNAL_HEIGHT, partial(_draw_signal, *one, colours)) for one in short]


def _days_part(recordings: Sequence[Days], colours: Mapping[str, str]) -> _Part:
    """One recording has its name above it. Several have theirs beside their first days."""
    count = sum(len(recording.days) for recording in recordings)
    if len(recordings) > 1:
        named = [recording._replace(title=_row_name(recording.title)) for recording in recordings]
        return _Part(ROWS_MARGIN + ROW_HEIGHT * count, lambda axes: draw_days(axes, named, colours))

    def draw_alone(axes: Axes) -> None:
        draw_days(axes, [recordings[0]._replace(title="")], colours)
        axes.set_title(recordings[0].title)

    return _Part(ROWS_MARGIN + DAY_HEIGHT * count, draw_alone)


def _days_to_draw(timeline: Timeline) -> list[Day]:
    if timeline.segments[-1].end < LONG_RECORDING:
        return []
    days = days_of(timeline)
    if len(days) > MOST_DAYS:
        log.info("The picture shows the first %d days of %s.", MOST_DAYS, timeline.recording)
    return days[:MOST_DAYS]


def _titles(timelines: Sequence[Timeline]) -> list[str]:
    """The names, less the folders that they all lie in."""
    paths = [PurePath(timeline.recording) for timeline in timelines]
    for folder in paths[0].parents:
        if all(folder in path.parents for path in paths):
            return [str(path.relative_to(folder)) for path in paths]
    return [str(path) for path in paths]


def _row_name(title: str) -> str:
    """Its start names the person, and its end the file."""
    if len(title) <= LONGEST_NAME:
        return title
    return f"{title[: LONGEST_NAME // 2]}…{title[-LONGEST_NAME // 2 :]}"


def _whole_row(title: str, timeline: Timeline) -> Row:
    """Each fills the width, as a minute would vanish on the scale of some hours."""
    length = timeline.segments[-1].end
    bouts = [(s.start / length, s.end / length, s.activity) for s in timeline.segments]
    unit, per = _time_unit(length)
    note = f"{length / per:.3g} {unit}"
    if (steps := timeline.steps()) is not None:
        note += f", {steps:,} steps"
    return Row(_row_name(title), bouts, note)


def _draw_whole_rows(rows: Sequence[Row], colours: Mapping[str, str], axes: Axes) -> None:
    draw_rows(axes, [rows], colours)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlim=(0, 1), xlabel="share of each recording; blank where nothing was recorded")


def _draw_signal(
    title: str, timeline: Timeline, signal: Envelope, colours: Mapping[str, str], above: Axes
) -> None:
    band = above.inset_axes(BAND_PLACE)
    above.set_title(title)
    end = timeline.segments[-1].end
    unit, per = _time_unit(end)
    for axis, shade in enumerate(("#222222", "#777777", "#bbbbbb")):
        low, high = signal.low[:, axis], signal.high[:, axis]
        above.fill_between(signal.seconds / per, low, high, color=shade, lw=0.6, label="xyz"[axis])
    above.set(ylabel=signal.label, xlim=(0, end / per))
    above.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, borderpad=0, borderaxespad=0.2)
    above.tick_params(bottom=False, labelbottom=False)
    spans = [(s.start / per, (s.end - s.start) / per) for s in timeline.segments]
    band.broken_barh(spans, (0, 1), facecolors=[colours[s.activity] for s in timeline.segments])
    label = f"{unit} from {timeline.started:%Y-%m-%d %H:%M:%S}" if timeline.started else unit
    band.set(xlabel=label, xlim=(0, end / per), ylim=(0, 1), yticks=[])
    band.spines["left"].set_visible(False)


def _time_unit(seconds: float) -> tuple[str, int]:
    if seconds > 2 * HOUR:
        return "hours", HOUR
    return ("minutes", 60) if seconds > 10 * 60 else ("seconds", 1)
