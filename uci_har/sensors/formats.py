"""What a file's columns mean: the general rules, and each app's departures from them."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from uci_har.delimited import Table
from uci_har.errors import HarError
from uci_har.sensors.hints import Hints

# What three columns can hold. An "accelerometer" may or may not include gravity.
TOTAL, ACCELEROMETER, LINEAR, GRAVITY, RAW, GYROSCOPE = (
    "total acceleration", "accelerometer", "linear acceleration", "gravity",
    "uncalibrated accelerometer", "gyroscope",
)  # fmt: skip


@dataclass(frozen=True)
class App:
    """An app's particulars.

    Attributes:
        marker: a pattern that the file's name and header match, as `name: column,column`.
        names: a sensor's name, in columns or the file's name, to what it holds and its unit.
        repeats: whether each row repeats the last value of the sensors that have no new one.
    """

    name: str
    marker: str
    names: Mapping[str, tuple[str, str | None]] = field(default_factory=dict)
    rate: float | None = None
    negated: bool = False
    repeats: bool = False


APPS = (
    App(
        "Sensor Logger",
        r"^(total|acceler|grav|gyro)\w*: .*seconds_elapsed",
        {"accelerometer": (LINEAR, "m/s²"), "gravity": (GRAVITY, "m/s²")},
    ),
    App(
        "Physics Toolbox",
        r"\btime,(gfx|ax.*,(wx|at)\b)",
        {"gf": (TOTAL, "g"), "a": (ACCELEROMETER, None), "w": (GYROSCOPE, "rad/s")},
        repeats=True,
    ),
    App(
        "MotionSense",
        r"attitude\.roll.*useracceleration\.x",
        {"gravity": (GRAVITY, "g"), "useracceleration": (LINEAR, "g")},
        rate=50,
        negated=True,
    ),
    App("HAPT", r"^(acc|gyro)_exp\d+_user\d+: $", {"gyro": (GYROSCOPE, "rad/s")}, rate=50),
    App("phyphox", r": time \(s\),.*x \((m/s\^2|rad/s)\)"),
    App("CSV", ""),
)

_SENSORS = {  # the first that matches
    r"uncal.*gyr|gyr.*uncal|mag|orient|attitude|bias|quat|euler|rotationvector": None,
    r"uncal": RAW,
    r"gyr|rotationrate|angular|^[gw]$": GYROSCOPE,
    r"lin|user|body|without": LINEAR,
    r"total|gforce|(with|including)g": TOTAL,
    r"grav": GRAVITY,
    r"acc|^a$": ACCELEROMETER,
}
_UNITS = {
    "m/s²": r"m/s(ec)?(\^?2|²|/s)|m ?s(\^?-2|⁻²|2)",
    "g": r"gs?",
    "mg": r"mg|milli-?g",
    "rad/s": r"rad(ians)?(/s(ec)?| ?s)",
    "deg/s": r"(deg(rees)?|°)(/s(ec)?| ?s)|dps",
}
_TIME = re.compile(r"time|elapsed|stamp|epoch|sec|millis|nanos|clock|date|^(t|ts|ms)\b|yyyy")
_AXIS = re.compile(
    r"(?P<before>.*?)(?:(?<![a-z])(?P<axis>[xyz])(?![a-z])|(?P<last>[xyz])$)(?P<after>.*)"
)


class Triple(NamedTuple):
    columns: tuple[int, ...]  # x, y, z
    unit: str | None


class Layout(NamedTuple):
    table: Table
    app: App
    clocks: dict[int, str]  # the columns that may hold the time, with their names
    sensors: dict[str, Triple]


def layout_of(table: Table, stem: str, hints: Hints) -> Layout:
    """Work out a table's columns from its header and its file's name, `stem`."""
    header = [_spaced(name) for name in hints.columns or table.header]
    if hints.columns and len(header) != table.width:
        raise HarError(
            f"{table.name} has {table.width} columns, but `--columns` names {len(header)}."
        )
    signature = f"{stem}: {','.join(hints.columns or table.header)}".lower()
    app = next(app for app in APPS if re.search(app.marker, signature))
    header = header or (["x", "y", "z"] if table.width == 3 else [])

    found: dict[tuple[str, str | None], dict[str, int]] = defaultdict(dict)
    for position, name in enumerate(header):
        plain, unit = _without_unit(name)
        if match := _AXIS.fullmatch(plain):
            sensor = re.sub(r"[^a-z]|axis", "", match["before"] + match["after"])
            found[sensor, unit].setdefault(match["axis"] or match["last"], position)
    sensors: dict[str, Triple] = {}
    for (sensor, unit), axes in found.items():
        role, usual_unit = _meaning(app, sensor, stem, unit)
        if role and (missing := sorted(set("xyz") - set(axes))):
            raise HarError(
                f"{table.name}: the {role} has no {missing[0]} column. All three axes are needed."
            )
        if role:
            sensors.setdefault(role, Triple(tuple(axes[a] for a in "xyz"), unit or usual_unit))
    used = {column for triple in sensors.values() for column in triple.columns}
    clocks = {i: name for i, name in enumerate(header) if _TIME.search(name) and i not in used}
    return Layout(table, app, clocks, sensors)


def unit_named(text: str) -> str | None:
    return next((u for u, pattern in _UNITS.items() if re.fullmatch(pattern, text.lower())), None)


def _spaced(name: str) -> str:
    """In lower case, with the words of camelCase and snake_case apart."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).lower().strip()


def _without_unit(name: str) -> tuple[str, str | None]:
    if bracketed := re.fullmatch(r"(.*?) ?[(\[](.*)[)\]]", name):
        return bracketed[1], unit_named(bracketed[2].strip()) or bracketed[2]
    for unit, pattern in _UNITS.items():
        if trailing := re.fullmatch(rf"(.*[xyz].*?) (?:{pattern})", name):
            return trailing[1], unit
    return name, None


def _meaning(app: App, sensor: str, stem: str, unit: str | None) -> tuple[str | None, str | None]:
    """Bare x, y and z take their meaning from their unit or the file's name."""
    if not sensor and unit in ("rad/s", "deg/s"):
        return GYROSCOPE, None
    if sensor == "g" and unit in ("g", "m/s²"):
        return GRAVITY, None
    for name in [sensor] if sensor else [stem, *re.findall(r"[a-z]+", stem)]:
        if name in app.names:
            return app.names[name]
    if sensor:
        return next(
            (role for pattern, role in _SENSORS.items() if re.search(pattern, sensor)), None
        ), None
    # A file's name is free text, so only whole words count: "cycling.csv" is not linear.
    for word, role in [
        ("uncalibrated", RAW),
        ("gyro", GYROSCOPE),
        ("gravity", GRAVITY),
        ("totalacc", TOTAL),
    ]:
        if word in stem:
            return (None if role == RAW and "acc" not in stem else role), None
    if re.search(r"magnet|orientation", stem) or unit not in (None, *_UNITS):
        return None, None
    return (LINEAR if re.search(r"linear.?acc", stem) else ACCELEROMETER), None
