"""One pass over a table, which keeps its readings, times and tags as arrays."""

from collections.abc import Collection
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from uci_har.delimited import Table
from uci_har.errors import HarError
from uci_har.sensors.formats import Layout, role_named
from uci_har.sensors.groups import Groups
from uci_har.sensors.hints import Hints
from uci_har.sensors.long_arrays import LongArray, Spool
from uci_har.sensors.stamps import HEAD, Clock, find_clock

MAX_ROWS = 200_000_000
"""23 days at 100 Hz."""
BAD_LINES = 0.01
"""The share of lines that may have a faulty reading, as on a serial link. More is a fault in the
file. Lines whose time cannot be read either are damage, which spoils no other line."""
_BLANKS = ["NaN", "nan", "NAN", "NA", "null"]


class Columns(NamedTuple):
    """A whole table, with a row for each line that holds anything."""

    values: dict[str, LongArray]  # (rows, 3), NaN where the sensor has no reading
    groups: Groups
    clock: Clock | None
    remarks: list[str]


def read_columns(layout: Layout, roles: Collection[str], hints: Hints) -> Columns:
    table, groups = layout.table, Groups(layout, hints)
    if table.is_surely_longer_than(MAX_ROWS):
        raise _too_long(table)
    chunks = table.chunks(categories=groups.named, tolerance=BAD_LINES)
    chunks = (chunk for chunk in map(groups.add, filter(len, chunks)) if len(chunk))
    if (first := next(chunks, None)) is None:
        raise HarError(f"{table.name} has a header but no rows.")
    clock = find_clock(layout, first, hints)
    if not (clock or hints.rate or layout.stated_rate):
        raise _no_time(layout, first.head(HEAD))

    values = {role: Spool() for role in roles}
    faults: dict[int, HarError] = {}  # the first of each chunk, by line
    bad_lines: list[int] = []  # likewise, of rows with a faulty reading or time
    count = faulty_rows = garbled = dropped = 0
    for chunk in chain([first], chunks):
        timed = clock.add(chunk) if clock else np.ones(len(chunk), np.bool_)
        bad = np.zeros(len(chunk), np.bool_)
        for role in roles:
            cells = [chunk[column] for column in layout.sensors[role].columns]
            readings = np.stack([*map(table.floats, cells)], axis=1, dtype=np.float32)
            values[role].append(readings)
            if (missing := np.isnan(readings)).any():
                faulty = missing.any(axis=1) & timed & ~_of_another_sensor(layout, chunk, role)
                if faulty.any():
                    row = faulty.argmax()
                    line = chunk.index[row]
                    faults[line] = table.fault(cells[missing[row].argmax()], line)
                bad |= faulty
        faulty_rows += int(bad.sum())
        if clock and not timed.all():
            untimed = chunk[~timed]
            garbled += int(np.count_nonzero(~_lack_a_sample(layout, untimed, clock.column)))
            bad[~timed] = ~_after_its_last_row(layout, untimed)
        dropped += int(bad.sum())
        bad_lines += list(chunk.index[bad][:1])
        if (count := count + len(chunk)) > MAX_ROWS:
            raise _too_long(table)
    if faulty_rows > max(1, BAD_LINES * count):
        raise HarError(f"{faults[min(faults)]} {dropped:,} of its {count:,} rows cannot be read.")
    if 2 * garbled > count:
        raise HarError(
            f"{table.name}: {dropped:,} of its {count:,} rows cannot be read, from line "
            f"{bad_lines[0]}. If its format changes there, split it; if not, export it again."
        )
    remarks = []
    if dropped:
        remarks.append(f"{rows_in_words(dropped)} dropped as unreadable, from line {bad_lines[0]}")
    for role in roles:
        if [*map(role_named, layout.names)].count(role) >= 6:  # three axes, twice
            first_axis = layout.names[layout.sensors[role].columns[0]]
            remarks.append(f"of several, the {role} with {first_axis!r} (`--columns` chooses)")
    return Columns({role: values[role].array() for role in roles}, groups, clock, remarks)


def _no_time(layout: Layout, head: pd.DataFrame) -> HarError:
    """If most of the first rows hold no readings either, the clock is not to blame."""
    table = layout.table
    readings = [table.floats(head[i]) for triple in layout.sensors.values() for i in triple.columns]
    unreadable = head.index[np.isnan(np.stack(readings)).all(axis=0)]
    if 2 * len(unreadable) >= len(head):
        return HarError(
            f"{table.name}: {len(unreadable):,} of its first {len(head):,} rows cannot be read, "
            f"from line {unreadable[0]}. Export or copy it again."
        )
    return HarError(
        f"{table.name} has no column of advancing times that can be read. If its rate is "
        "steady, give that in samples a second with `--rate`."
    )


def _after_its_last_row(layout: Layout, chunk: pd.DataFrame) -> np.ndarray:
    """Of sensors side by side, each with its own clock, the slower one's columns end sooner."""
    if layout.own_clock is None:
        return np.zeros(len(chunk), np.bool_)
    is_blank = _blank_cells(chunk).all(axis=1).to_numpy()
    return _lack_a_sample(layout, chunk, layout.own_clock) & ~is_blank


def _lack_a_sample(layout: Layout, chunk: pd.DataFrame, time_column: int) -> np.ndarray:
    """The rows whose time and readings are all blank, whatever else they hold."""
    own = [time_column, *(i for triple in layout.sensors.values() for i in triple.columns)]
    cells = chunk[own].replace(r"^\s+$", np.nan, regex=True)
    return _blank_cells(cells).all(axis=1).to_numpy()


def _blank_cells(chunk: pd.DataFrame) -> pd.DataFrame:
    return chunk.isna() | chunk.isin(_BLANKS)


def _too_long(table: Table) -> HarError:
    return HarError(f"{table.name} has more than {MAX_ROWS:,} rows. Export it in parts.")


def _of_another_sensor(layout: Layout, chunk: pd.DataFrame, role: str) -> np.ndarray:
    """The rows that are blank for this sensor, but not for all."""
    blank = _blank_cells(chunk)
    silent = {r: blank[list(t.columns)].all(axis=1) for r, t in layout.sensors.items()}
    return (silent[role] & ~pd.DataFrame(silent).all(axis=1)).to_numpy()


def rows_in_words(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"
