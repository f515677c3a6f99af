"""One sensor's samples from a table, checked and in time order."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import numpy as np

from uci_har.errors import HarError
from uci_har.sensors.clock import GAP, even_out, fresh_rows, put_in_order, sample_rate
from uci_har.sensors.columns import read_columns, rows_in_words
from uci_har.sensors.features import WINDOW
from uci_har.sensors.formats import GRAVITY, GYROSCOPE, Layout
from uci_har.sensors.groups import Key, Rows, first_rows, row_count
from uci_har.sensors.hints import Hints
from uci_har.sensors.long_arrays import (
    LongArray,
    accumulated,
    joined,
    long_piecewise,
    pieces,
    piecewise,
    row_numbers,
)
from uci_har.sensors.stamps import DAY, Clock, Kind, Times
from uci_har.sensors.ticks import agree, named_tick, tick_length

NOTABLE_SHIFT = 0.015
"""Seconds by which a stamp has to move for that to be worth a remark."""


class Label(NamedTuple):
    """An activity from `start` up to, but not including, `end`, in seconds."""

    start: float
    end: float
    text: str


class Stream(NamedTuple):
    seconds: LongArray
    values: LongArray  # (samples, 3), float32
    unit: str | None = None  # as the file states it
    labels: tuple[Label, ...] = ()
    started: datetime | None = None  # the clock time of the first sample
    remarks: tuple[str, ...] = ()  # for people: what was dropped or mended
    dead_seconds: float = 0.0  # for which the sensor gave only zeros


def read_streams(
    layout: Layout, roles: Collection[str], hints: Hints
) -> dict[Key, dict[str, Stream]]:
    """For each recording in a table, the sensors named in `roles`, in the file's own units."""
    values, groups, clock, remarks = read_columns(layout, roles, hints)
    if hints.tick and not (clock and clock.kind == Kind.NUMBER):
        raise HarError(f"{layout.table.name} has no time column of numbers for `--time-unit`.")
    main = next(iter(values))
    times = clock.times(hints.date_order) if clock else None
    parts = list(groups.split(times.values if times else None, values[main]))
    if clock and times:
        # The longest run of acceleration is the best evidence for how the time is counted.
        _, role, rows = max(parts, key=lambda p: (p.role != GYROSCOPE, row_count(p.rows)))
        stamps, motion = first_rows(times.values, rows), first_rows(values[main], rows)
        tick = _checked_tick(layout, clock, stamps, motion, role or main, hints)
        times = times.in_unit(tick) if times.kind == Kind.NUMBER else times
        if times.doubt:
            remarks.append(times.doubt)
        if times.undated:
            remarks.append(f"{rows_in_words(times.undated)} dropped for an unreadable date")

    is_one_recording = len({key for key, *_ in parts}) == 1
    began = clock.began if clock and is_one_recording else None
    names = groups.labels.values if groups.labels else []
    found: dict[Key, dict[str, Stream]] = defaultdict(dict)
    for key, role, rows in parts:
        seconds = _seconds(times, rows, hints.rate or layout.stated_rate)
        codes = groups.labels.codes[rows] if groups.labels else np.zeros(len(seconds), np.int8)
        for name, readings in values.items():
            stream = _stream(layout, seconds, readings[rows], codes, names)
            found[key][role or name] = stream._replace(
                unit=layout.sensors[name].unit if role in (None, name) else None,
                started=_started(times, stream, began),
                remarks=(*remarks, *stream.remarks),
            )
    return found


def _started(times: Times | None, stream: Stream, began: datetime | None) -> datetime | None:
    """By the stream's own stamps; or from when its file `began`, if those have no date."""
    if times is None or not len(stream.seconds):
        return None
    if times.kind == Kind.DATE or began is None:
        return times.datetime_at(stream.seconds[0])
    first = times.values[piecewise(np.isfinite, times.values).argmax()]
    return began + timedelta(seconds=stream.seconds[0] - first)


def check_rate(place: str, seconds: np.ndarray, stated: float | None) -> None:
    """A rate that is given as well as stamps has to agree with them."""
    if stated and len(seconds) > 1:
        rate = sample_rate(even_out(put_in_order(seconds)[1]), GAP)
        if not agree(rate, stated):
            raise HarError(
                f"{place} gives {rate:.3g} Hz, which contradicts `--rate {stated:g}`. Leave the "
                "flag out; or, if the stamps are wrong, skip their column with `--columns`."
            )


def _checked_tick(
    layout: Layout, clock: Clock, stamps: np.ndarray, values: np.ndarray, role: str, hints: Hints
) -> float:
    """The seconds in one unit of the clock, from a sensor's first `stamps` and `values`."""
    place = f"{layout.table.name}: the column {clock.name!r}"
    if not (usable := _is_complete(stamps, values)).all():
        stamps, values = stamps[usable], values[usable]
    motion = None if role in (GYROSCOPE, GRAVITY) else values
    tick = (hints.tick or named_tick(clock.name)) if clock.kind == Kind.NUMBER else 1.0
    tick = tick or tick_length(place, stamps, motion, hints.rate or layout.stated_rate)
    check_rate(place, stamps * tick, hints.rate)
    return tick


def _seconds(times: Times | None, rows: Rows, rate: float | None) -> LongArray:
    """The times of one recording's rows."""
    if times is None:
        numbers = row_numbers(range(rows.stop)) if isinstance(rows, slice) else rows
        counted = accumulated(np.add, pieces(long_piecewise(_counted_steps, numbers, margin=1)))
        return joined(piece / rate for piece in counted)
    seconds = times.values[rows]
    return joined(_across_midnights(seconds)) if times.kind == Kind.TIME_OF_DAY else seconds


def _counted_steps(rows: np.ndarray) -> np.ndarray:
    """A row is one step. More than a window of other recordings' rows in between makes a gap."""
    steps = np.diff(rows, prepend=rows[0])
    return np.where(steps > WINDOW, steps, np.sign(steps))


def _across_midnights(seconds: LongArray) -> Iterator[np.ndarray]:
    """Times of day, in pieces, as seconds from the first day's start."""
    last = np.empty(0)
    for piece in pieces(seconds):
        piece, timed = piece.copy(), np.isfinite(piece)
        unwrapped = np.unwrap(np.append(last, piece[timed]), period=DAY)
        piece[timed], last = unwrapped[len(last) :], unwrapped[-1:]
        yield piece


def _is_complete(seconds: np.ndarray, values: np.ndarray) -> np.ndarray:
    x, y, z = np.isfinite(values).T
    return np.isfinite(seconds) & x & y & z


def _stream(
    layout: Layout, seconds: LongArray, values: LongArray, codes: LongArray, names: list[str]
) -> Stream:
    """The rows that are readings with a usable time. `codes` index the `names` of their labels."""
    present = piecewise(_is_complete, seconds, values)
    if layout.app.repeats:  # the columns start as zeros
        present &= np.logical_or.accumulate(piecewise(lambda rows: rows.any(axis=1), values))
    if not present.all():
        seconds, values, codes = seconds[present], values[present], codes[present]
    if len(seconds) < 2:
        return Stream(seconds, values)
    kept, stamped = put_in_order(seconds)
    if 2 * len(stamped) < len(seconds):
        raise HarError(
            f"{layout.table.name}: most of its rows are out of order. Sort them; or, if the stamps "
            "are wrong, skip their column with `--columns` and give `--rate`."
        )
    dropped = len(seconds) - len(stamped)
    values, codes = values[kept], codes[kept]

    fresh, seconds = sample_times(stamped, values, layout.app.repeats)
    if not fresh.all():
        values, codes, stamped = values[fresh], codes[fresh], stamped[fresh]
    remarks = [f"{rows_in_words(dropped)} dropped for a wrong time"] if dropped else []
    if seconds is not stamped and piecewise(_has_moved, seconds, stamped).any():
        remarks.append("stamps put on an even clock")
    labels = _spans(seconds, codes, names) if names else ()
    return Stream(seconds, values, labels=labels, remarks=tuple(remarks))


def _has_moved(seconds: np.ndarray, stamped: np.ndarray) -> np.ndarray:
    return np.abs(seconds - stamped) > NOTABLE_SHIFT


def sample_times(
    stamped: LongArray, values: LongArray, always_repeats: bool = False
) -> tuple[np.ndarray, Any]:
    """Which of the rows, in time order, are new readings; and when those were taken."""
    if always_repeats:  # its rows come unevenly, but each sensor's readings do not
        fresh = fresh_rows(stamped, values, always_repeats)
        return fresh, even_out(stamped[fresh])
    seconds = even_out(stamped)
    fresh = fresh_rows(seconds, values, always_repeats)
    return fresh, seconds if fresh.all() else seconds[fresh]


def _spans(seconds: LongArray, codes: LongArray, names: list[str]) -> tuple[Label, ...]:
    """A label lasts until the next row's begins, or for one more sample before a gap."""
    lasts = np.flatnonzero(piecewise(_ends_a_label, seconds, codes, margin=1))
    firsts = np.append(0, lasts[:-1] + 1)
    starts, ends = np.asarray(seconds[firsts]), np.asarray(seconds[lasts])
    steps = np.append(starts[1:], np.inf) - ends
    ends += np.where(steps > GAP, 1 / sample_rate(seconds, GAP), steps)
    spans = zip(starts.tolist(), ends.tolist(), np.asarray(codes[firsts]), strict=True)
    return tuple(Label(start, end, names[code]) for start, end, code in spans if code)


def _ends_a_label(seconds: np.ndarray, codes: np.ndarray) -> np.ndarray:
    return (np.diff(codes, append=-1) != 0) | (np.diff(seconds, append=np.inf) > GAP)
