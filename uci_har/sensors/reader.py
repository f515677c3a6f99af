"""The one reader that turns any supported export into Recordings."""

import logging
from dataclasses import replace
from pathlib import Path

import pandas as pd

from uci_har.delimited import BLOCK, Table
from uci_har.errors import HarError
from uci_har.sensors.containers import FrameTable
from uci_har.sensors.dropouts import without_dropouts
from uci_har.sensors.files import Bundle, bundles, members, name_unused, tables_in
from uci_har.sensors.formats import (
    LINEAR,
    TOTAL,
    Layout,
    best_roles,
    is_recording,
    layouts_of,
    suggested_columns,
)
from uci_har.sensors.groups import LABEL, PERSON, Key, column_named
from uci_har.sensors.hints import Hints
from uci_har.sensors.metadata import Metadata
from uci_har.sensors.other_tables import why_no_recording
from uci_har.sensors.recording import Recording, join_streams
from uci_har.sensors.streams import Stream, read_streams
from uci_har.sensors.units import shared_gyro_unit
from uci_har.threads import in_threads

MOST_COLUMNS_SHOWN = 12
Parts = dict[Key, dict[str, Stream]]
"""The sensors of each recording in a file, by their roles."""

log = logging.getLogger(__name__)


class NoSensors(HarError):
    """A table of something else, which a folder of recordings may well hold."""


def read_recording(source: str | Path | pd.DataFrame, hints: Hints | None = None) -> Recording:
    """Read one recording: a file, a folder with a file for each sensor, or a DataFrame."""
    found = read_recordings(source, hints)
    if len(found) != 1:
        name = "the DataFrame" if isinstance(source, pd.DataFrame) else source
        raise HarError(f"{name} holds {len(found)} recordings, not one. Use `read_recordings`.")
    return found[0]


def read_recordings(
    source: str | Path | pd.DataFrame, hints: Hints | None = None
) -> list[Recording]:
    """Read every recording in a file, a folder or a DataFrame."""
    hints = hints or Hints()
    if isinstance(source, pd.DataFrame):
        table = FrameTable.of(source)
        return _read_tables(table.name, [table], Metadata(), hints, marked=False)
    files = members(Path(source).expanduser())
    found = bundles(files)
    name_unused(files, found)
    recordings = [recording for bundle in found for recording in read_found(bundle, hints)]
    if found and not recordings:
        raise HarError(f"{source} holds no recording.")
    return recordings


def read_found(bundle: Bundle, hints: Hints) -> list[Recording]:
    """Its recordings, unmarked. A table of something else has none, and is named in the log."""
    try:
        return read_bundle(bundle, hints, marked=False)
    except HarError:
        if not (reason := why_no_recording(bundle)):
            raise
    log.warning("Not used: %s is no recording, as %s.", bundle.path, reason)
    return []


def read_bundle(bundle: Bundle, hints: Hints, marked: bool = True) -> list[Recording]:
    """A recording for each person, session or device. One that is unusable is named in the log.

    Only training and scoring need them `marked`.
    """
    tables = tables_in(bundle.sensors)
    return _read_tables(str(bundle.path), tables, Metadata.of(bundle), hints, marked)


def _read_tables(
    name: str, tables: list[Table], metadata: Metadata, hints: Hints, marked: bool
) -> list[Recording]:
    sources = _choose_sources(name, tables, hints)
    app = next(iter(sources.values())).app
    given, remarks = hints, []
    if hints.apple_sign is None:
        hints = replace(hints, apple_sign=metadata.negates(default=app.negated))
        if app.name == "Sensor Logger" and not metadata.platform and TOTAL not in sources:
            remarks.append("sign assumed: `--apple-sign` is for iOS, `--no-apple-sign` for Android")
    parts = _read_sources(sources, hints)
    if metadata.standardised:  # which puts headphones in m/s², like everything else
        for streams in parts.values():
            if LINEAR in streams:
                streams[LINEAR] = streams[LINEAR]._replace(unit="m/s²")
    names = {key: f"{name} [{_described(key)}]" if len(parts) > 1 else name for key in parts}
    parts, failures = _usable_streams(parts, names, hints)
    gyro_unit = shared_gyro_unit(list(parts.values()), hints, name)
    read = {layout.table.name for layout in sources.values()}
    if spare := [Path(table.name).name for table in tables if table.name not in read]:
        remarks.append(f"not needed: {', '.join(spare)}")

    recordings: list[Recording] = []
    for key in list(parts):
        streams = parts.pop(key)
        try:
            recording = join_streams(names[key], streams, hints, metadata.pauses, gyro_unit, marked)
        except HarError as error:
            failures.append(error)
            continue
        found = "; ".join([f"{app.name}, {recording.found}", *remarks])
        started = metadata.start(recording.started, recording.first_stamp)
        recordings.append(
            replace(
                recording,
                found=found,
                person=key.person,
                keys=dict(key.others),
                started=started,
                source=name,
            )
        )
    if not recordings:
        raise failures[0]
    _check_flags(name, recordings, given)
    for failure in failures:
        log.warning("Left out: %s", failure)
    return recordings


def _usable_streams(
    parts: Parts, names: dict[Key, str], hints: Hints
) -> tuple[Parts, list[HarError]]:
    """The sensors that each recording needs, while they worked; and why any recording has none."""
    usable, failures = {}, []
    for key, streams in parts.items():
        try:
            chosen = {role: streams[role] for role in best_roles(names[key], streams)}
            usable[key] = without_dropouts(names[key], chosen, hints)
        except HarError as error:
            failures.append(error)
    return usable, failures


def _check_flags(name: str, recordings: list[Recording], hints: Hints) -> None:
    """A flag with nothing to act on shows that the file is not what the user takes it for."""
    present = {sensor for recording in recordings for sensor in recording.sensors}
    present |= {"dates" for recording in recordings if recording.started}
    for flag, given, needed in [
        ("--units", hints.units, "acceleration"),
        ("--apple-sign", hints.apple_sign, "acceleration"),
        ("--gyro-units", hints.gyro_units, "gyroscope"),
        ("--date-order", hints.date_order, "dates"),
    ]:
        if given and needed not in present:
            raise HarError(f"{name} has no {needed} for `{flag}`. Leave the flag out.")


def _choose_sources(name: str, tables: list[Table], hints: Hints) -> dict[str, Layout]:
    """Which table to read each needed sensor from, judging by the headers."""
    offered: dict[str, Layout] = {}
    for table in tables:
        for layout in layouts_of(table, Path(table.name).stem, hints):
            offered = dict.fromkeys(layout.sensors, layout) | offered
    if not offered:
        headers = [column for table in tables for column in table.header]
        seen = (
            f"Its columns are: {', '.join(headers[:MOST_COLUMNS_SHOWN])}."
            if headers
            else "It has no header."
        )
        example = suggested_columns(tables[0]) if len(tables) == 1 else "time,x,y,z"
        raise NoSensors(
            f"{name}: no accelerometer or gyroscope columns were recognised. {seen} Name "
            f"them in order, as in `--columns {example}`."
        )
    if len(tables) == 1 and tables[0].header and not is_recording(tables[0], hints):
        raise HarError(f"{name} holds features, not samples. Give it to `evaluate` with `--data`.")
    sources = {role: offered[role] for role in best_roles(name, offered)}
    names = [column for layout in sources.values() for column in layout.names]
    for flag, given, usual in [("label", hints.label, LABEL), ("subject", hints.subject, PERSON)]:
        if given and column_named(names, given, usual) is None:
            raise HarError(
                f"{name} has no column named {given!r}. Choose with `--{flag}` from: "
                f"{', '.join(dict.fromkeys(names))}."
            )
    return sources


def _read_sources(sources: dict[str, Layout], hints: Hints) -> Parts:
    """The first table's recordings, each with what the other tables hold under the same key."""

    def read(layout: Layout) -> Parts:
        return read_streams(layout, [role for role in sources if sources[role] is layout], hints)

    layouts = {id(layout): layout for layout in sources.values()}
    if any(layout.table.size > BLOCK for layout in layouts.values()):
        parts, *others = in_threads(read, list(layouts.values()))
    else:  # short tables are mostly Python's work, for which threads would only take turns
        parts, *others = map(read, layouts.values())
    for other in others:
        for key, streams in parts.items():
            alone = next(iter(other.values())) if len(other) == len(parts) == 1 else {}
            streams.update(other.get(key, alone))
    return parts


def _described(key: Key) -> str:
    pairs = [("person", key.person), *key.others] if key.person else key.others
    return ", ".join(f"{column} {value}" for column, value in pairs) or "no person"
