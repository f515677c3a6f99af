"""One sensor's samples from a table, checked and in time order."""

from collections.abc import Collection
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from uci_har.errors import HarError
from uci_har.sensors.clock import Clock, put_in_order
from uci_har.sensors.formats import Layout

MAX_ROWS = 200_000_000
_HELD = 0.05


class Stream(NamedTuple):
    seconds: np.ndarray
    values: np.ndarray  # (samples, 3) float32
    dropped: int  # rows without a usable time
    unit: str | None = None  # as the file states it


def read_streams(layout: Layout, roles: Collection[str], rate: float | None) -> dict[str, Stream]:
    """The sensors named in `roles`, in the file's own units."""
    table, chunks = layout.table, layout.table.chunks()
    first = next((chunk for chunk in chunks if len(chunk)), None)
    if first is None:
        raise HarError(f"{table.name} has a header but no rows.")
    clock = Clock(table, layout.clocks, first)
    stamps, values, dropped = [], {role: [] for role in roles}, 0  # type: ignore[var-annotated]
    for chunk in chain([first], chunks):
        times = clock.stamps(chunk) if clock.usable else chunk.index.to_numpy(float)
        timed = np.isfinite(times)
        dropped += int((~timed).sum())
        stamps.append(times[timed])
        for role in roles:
            values[role].append(_triple(layout, chunk[timed], layout.sensors[role].columns))
        if chunk.index.max() > MAX_ROWS:
            raise HarError(f"{table.name} has more than {MAX_ROWS:,} rows. Export it in parts.")

    joined = np.concatenate(stamps)
    seconds = clock.seconds(joined) if clock.usable and len(joined) > 1 else None
    if seconds is None:
        if not (rate := rate or layout.app.rate):
            raise HarError(
                f"{table.name} has no column of times that can be read, or too few rows. If it has "
                "a steady rate, give that in samples a second with `--rate`."
            )
        seconds = np.arange(len(joined)) / rate
    return {
        role: _stream(
            seconds, np.concatenate(values.pop(role)), dropped, layout.app.repeats
        )._replace(unit=layout.sensors[role].unit)
        for role in roles
    }


def _triple(layout: Layout, chunk: pd.DataFrame, columns: tuple[int, ...]) -> np.ndarray:
    """(rows, 3), with NaN in rows where the sensor has no reading."""
    table = layout.table
    values = np.column_stack([table.numbers(chunk[column]) for column in columns]).astype(
        np.float32
    )
    if (missing := np.isnan(values)).any():
        faulty = chunk[missing.any(axis=1)]
        blank = _blank(faulty)
        others = [c for c in chunk if c not in columns and c not in layout.clocks]
        # Another sensor's row, padding, or the last line of a recording that was cut off.
        absent = (
            blank[list(columns)].all(axis=1)
            & (len(layout.sensors) > 1)
            & ~blank[others].all(axis=1)
        )
        padding = ~np.logical_or.accumulate(~missing.all(axis=1)[::-1])[::-1][missing.any(axis=1)]
        excused = absent | (padding & blank[list(columns)].all(axis=1))
        excused |= (faulty.index == chunk.index[-1]) & blank[chunk.columns[-1]]
        if not excused.all():
            line = excused.idxmin()
            raise table.fault(chunk[columns[missing[chunk.index.get_loc(line)].argmax()]], line)
    return values


def _blank(cells: pd.DataFrame) -> pd.DataFrame:
    return cells.isna() | cells.isin(["NaN", "nan", "NAN", "NA", "null"])


def _stream(seconds: np.ndarray, values: np.ndarray, dropped: int, repeats: bool) -> Stream:
    present = ~np.isnan(values).any(axis=1)
    if repeats:  # the columns start as zeros
        present &= np.logical_or.accumulate(values.any(axis=1))
    if not present.all():
        seconds, values = seconds[present], values[present]
    if len(seconds) < 2:
        return Stream(seconds, values, dropped)
    rows, seconds = put_in_order(seconds)
    dropped += len(values) - len(rows)
    values = values[rows]
    if repeats:
        # A still phone repeats itself too, so a value that lasts is kept every so often.
        changed = np.diff(values, axis=0, prepend=np.nan).any(axis=1)
        age = np.floor(
            (seconds - np.maximum.accumulate(np.where(changed, seconds, -np.inf))) / _HELD
        )
        kept = changed | (np.diff(age, prepend=0) > 0)
        seconds, values = seconds[kept], values[kept]
    return Stream(seconds, values, dropped)
