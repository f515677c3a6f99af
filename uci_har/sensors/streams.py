"""One sensor's samples from a table, checked and in time order."""

import re
from collections.abc import Collection
from itertools import chain, pairwise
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

    def scaled(self, factor: float) -> "Stream":
        return self._replace(values=self.values * factor) if factor != 1 else self


def read_streams(layout: Layout, roles: Collection[str], rate: float | None) -> dict[str, Stream]:
    """The sensors named in `roles`, in the file's own units."""
    table, chunks = layout.table, layout.table.chunks()
    first = next((chunk for chunk in chunks if len(chunk)), None)
    if first is None:
        raise HarError(f"{table.name} has a header but no rows.")
    _check_shape(layout, first)
    clock = Clock(table, layout.clocks, first)
    stamps, values, dropped = [], {role: [] for role in roles}, 0  # type: ignore[var-annotated]
    end = pd.DataFrame()
    for chunk, following in pairwise(chain([first], chunks, [end])):
        times = clock.stamps(chunk) if clock.usable else chunk.index.to_numpy(float)
        timed = np.isfinite(times)
        dropped += int((~timed).sum())
        stamps.append(times[timed])
        for role in roles:
            values[role].append(
                _triple(layout, chunk[timed], layout.sensors[role].columns, following is end)
            )
        if chunk.index.max() > MAX_ROWS:
            raise HarError(f"{table.name} has more than {MAX_ROWS:,} rows. Export it in parts.")

    joined = np.concatenate(stamps)
    rate = rate or layout.app.rate
    if clock.usable and len(joined) > 1:
        seconds = clock.seconds(joined, rate)
    elif rate:
        seconds = np.arange(len(joined)) / rate
    else:
        tried = "".join(
            f" Its {name!r} begins with {str(first[i].iloc[0])[:40]!r}."
            for i, name in layout.clocks.items()
        )
        raise HarError(
            f"{table.name} has no column of advancing times.{tried} If its rate is steady, give "
            "that in samples a second with `--rate`."
        )
    return {
        role: _stream(
            seconds, np.concatenate(values.pop(role)), dropped, layout.app.repeats
        )._replace(unit=layout.sensors[role].unit)
        for role in roles
    }


def _check_shape(layout: Layout, rows: pd.DataFrame) -> None:
    """Two layouts that would otherwise be read as something else."""
    table = layout.table
    for column, name in enumerate(table.header):
        if re.fullmatch(r"sensor.*|type", name, re.IGNORECASE) and rows[column].nunique() in range(
            2, 30
        ):
            raise HarError(
                f"{table.name} mixes several sensors' rows, by its column {name!r}. Save each "
                "in a file of its own, such as walk_acc.csv and walk_gyro.csv."
            )
    guessed = not table.header and any(0 in triple.columns for triple in layout.sensors.values())
    if guessed and len(rows) > 9 and (table.numbers(rows[0]).diff()[1:] > 0).all():
        raise HarError(
            f"{table.name}: its first column looks like time, which leaves two axes of three."
        )


def _triple(
    layout: Layout, chunk: pd.DataFrame, columns: tuple[int, ...], is_last: bool
) -> np.ndarray:
    """(rows, 3), with NaN in rows where the sensor has no reading."""
    values = np.column_stack([layout.table.numbers(chunk[column]) for column in columns])
    if (missing := np.isnan(values)).any():
        blank = _blank(chunk)
        silent = blank[list(columns)].all(axis=1)
        others = [
            c for triple in layout.sensors.values() for c in triple.columns if c not in columns
        ]
        another_sensors_row = silent & ~blank[others].all(axis=1)
        padding = silent[::-1].cummin()[::-1]
        cut_off = is_last & (chunk.index == chunk.index[-1]) & blank[chunk.columns[-1]]
        if (faulty := missing.any(axis=1) & ~(another_sensors_row | padding | cut_off)).any():
            column = columns[missing[faulty.argmax()].argmax()]
            raise layout.table.fault(chunk[column], faulty.idxmax())
    return values.astype(np.float32)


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
