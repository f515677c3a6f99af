"""The one reader that turns any supported export into a Recording."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from uci_har.delimited import EmptyFile, Table
from uci_har.errors import HarError
from uci_har.sensors.files import Bundle, bundles, members
from uci_har.sensors.formats import (
    ACCELEROMETER,
    GRAVITY,
    GYROSCOPE,
    LINEAR,
    RAW,
    TOTAL,
    Layout,
    layouts_of,
)
from uci_har.sensors.hints import Hints
from uci_har.sensors.recording import Recording, join_streams
from uci_har.sensors.streams import Stream, read_streams

# The ways to get acceleration: sensors to add up.
_BEST_FIRST = [
    [TOTAL],
    [ACCELEROMETER, GRAVITY],
    [ACCELEROMETER],
    [LINEAR, GRAVITY],
    [RAW],
    [LINEAR],
    [],
]


def read_recording(path: str | Path, hints: Hints | None = None) -> Recording:
    """Read one recording: a CSV file, zip or workbook, or a folder with a file for each sensor."""
    found = bundles(members(Path(path).expanduser()))
    if len(found) != 1:
        raise HarError(f"{path} holds {len(found)} recordings, not one.")
    return read_bundle(found[0], hints or Hints())


def read_bundle(bundle: Bundle, hints: Hints) -> Recording:
    name, sources = str(bundle.path), _choose_sources(bundle, hints)
    layouts = {id(layout): layout for layout in sources.values()}

    def read(layout: Layout) -> dict[str, Stream]:
        return read_streams(
            layout, [role for role in sources if sources[role] is layout], hints.rate
        )

    with ThreadPoolExecutor() as pool:  # parsing releases the GIL
        streams = {k: v for part in pool.map(read, layouts.values()) for k, v in part.items()}
    app = next(iter(layouts.values())).app
    hints = replace(hints, apple_sign=hints.apple_sign or app.negated or _has_apple_sign(bundle))
    recording = join_streams(name, streams, hints, _pauses(bundle))
    return replace(recording, found=f"{app.name}, {recording.found}")


def _choose_sources(bundle: Bundle, hints: Hints) -> dict[str, Layout]:
    """Which table to read each needed sensor from, judging by the headers."""
    offered: dict[str, Layout] = {}
    headers: list[str] = []
    for file in bundle.sensors:
        try:
            table = Table.open(str(file.path), file.open)
        except EmptyFile:
            if len(bundle.sensors) == 1:
                raise
            continue
        headers += table.header
        for layout in layouts_of(table, file.path.stem, hints):
            offered = dict.fromkeys(layout.sensors, layout) | offered
    if not offered:
        seen = f"Its columns are: {', '.join(headers[:12])}." if headers else "It has no header."
        example = (
            "time,x,y,z" if bundle.sensors[1:] else "time,acc_x,acc_y,acc_z,gyro_x,gyro_y,gyro_z"
        )
        raise HarError(
            f"{bundle.path}: no accelerometer or gyroscope columns were recognised. {seen} Name "
            f"them in order, as in `--columns {example}`."
        )
    acceleration = next(way for way in _BEST_FIRST if all(role in offered for role in way))
    if not acceleration and GYROSCOPE not in offered:
        raise HarError(f"{bundle.path} holds gravity alone. Switch on the accelerometer too.")
    return {role: offered[role] for role in [*acceleration, GYROSCOPE] if role in offered}


def _notes(bundle: Bundle, stems: tuple[str, ...], *columns: str) -> list[list[str]]:
    """Just these columns of a file of metadata. The rest may identify the phone."""
    for file in bundle.notes:
        if file.stem in stems:
            table = Table.open(str(file.path), file.open, columns)
            header = [name.lower() for name in table.header]
            if set(columns) <= set(header):
                places = [header.index(column) for column in columns]
                return [
                    row
                    for c in table.chunks(places)
                    for row in c[places].fillna("").to_numpy().tolist()
                ]
    return []


def _has_apple_sign(bundle: Bundle) -> bool:
    """Sensor Logger passes iOS's sign on unless it is set to standardise."""

    def says(column: str, value: str) -> bool:
        return any(cell.lower() == value for (cell,) in _notes(bundle, ("metadata",), column))

    return says("platform", "ios") and not says("standardisation", "true")


def _pauses(bundle: Bundle) -> list[float]:
    """phyphox stops its clock during a pause, which therefore leaves no gap."""
    events = _notes(bundle, ("time", "metadata time"), "event", "experiment time")
    try:
        return [float(time.replace(",", ".")) for event, time in events if event.upper() == "PAUSE"]
    except ValueError as error:
        raise HarError(f"{bundle.path}: its list of pauses is damaged ({error}).") from error
