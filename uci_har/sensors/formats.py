"""What a file's columns mean: the general rules, and each app's departures from them."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import zip_longest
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
        {
            "accelerometer": (LINEAR, "m/s²"),
            "gravity": (GRAVITY, "m/s²"),
            "gyroscope": (GYROSCOPE, "rad/s"),
        },
    ),
    App(
        "Physics Toolbox",
        r"[ ,]gfx\b|\btime,ax.*,(wx|at)\b",
        {"gf": (TOTAL, "g"), "a": (ACCELEROMETER, None), "w": (GYROSCOPE, "rad/s")},
        repeats=True,
    ),
    App(
        "MotionSense",
        r"attitude\.roll.*useracceleration\.x",
        {
            "gravity": (GRAVITY, "g"),
            "useracceleration": (LINEAR, "g"),
            "rotationrate": (GYROSCOPE, "rad/s"),
        },
        rate=50,
        negated=True,
    ),
    App("Core Motion", r"useracceleration", {"rotationrate": (GYROSCOPE, "rad/s")}, negated=True),
    App("HAPT", r"^(acc|gyro)_exp\d+_user\d+: $", {"gyro": (GYROSCOPE, "rad/s")}, rate=50),
    App("phyphox", r": time \(s\),.*x \((m/s\^2|rad/s)\)"),
    App("CSV", ""),
)

# A sensor's name in a column or a file's name, spaced and in lower case. The first match counts.
_NAMES = {
    r"gyr(o|oscope)? ?uncal\w*|uncal\w* gyr\w*": None,
    r"mag(n|net|netometer|netic field)?( ?uncalibrated)?|compass|orientation|attitude": None,
    r"location|gps|baro(meter)?|pressure|light|proximity|annotation|microphone|battery": None,
    r"acc(el|elerometer)? ?uncal\w*|uncal\w* acc\w*": RAW,
    r"gyr(o|os|oscope)?|rotation ?rate|angular \w+": GYROSCOPE,
    r"(lin(ear)?|user|body) ?acc\w*|acceleration without g|linear": LINEAR,
    r"total ?acc\w*|acc\w* (with|including) g(ravity)?|g ?force": TOTAL,
    r"grav(ity)?": GRAVITY,
    r"acc(el|elerometer|eleration)?": ACCELEROMETER,
}
_NOT_AFTER = r"(?<![a-z])(?<!\bno )(?<!\bwith )(?<!\bwithout )"
_UNITS = {
    "m/s²": r"m/s(ec)?(\^?2|²|/s)|m ?s(\^?-2|⁻²|2)",
    "g": r"gs?",
    "mg": r"mg|milli-?g",
    "rad/s": r"rad(ians)?(/s(ec)?| ?s)",
    "deg/s": r"(deg(rees)?|°)(/s(ec)?| ?s)|dps",
}
_TIME = re.compile(r"time|elapsed|stamp|epoch|sec|millis|nanos|clock|date|^(t|ts|ms)\b|yyyy")
_AXIS = re.compile(r"(?<![a-z])[xyz](?![a-z])|[xyz]$|^[xyz](?=acc|gyr)")
_LETTERS = {"a": ACCELEROMETER, "g": GYROSCOPE, "w": GYROSCOPE}


class Triple(NamedTuple):
    columns: tuple[int, ...]  # x, y, z
    unit: str | None


class Layout(NamedTuple):
    table: Table
    app: App
    clocks: dict[int, str]  # the columns that may hold the time, with their names
    sensors: dict[str, Triple]


def layouts_of(table: Table, stem: str, hints: Hints) -> list[Layout]:
    """Work out a table's columns from its header and its file's name: a Layout for each clock."""
    names = list(hints.columns or table.header)
    if hints.columns and len(names) != table.width:
        raise HarError(
            f"{table.name} has {table.width} columns, but `--columns` names {len(names)}."
        )
    app = next(app for app in APPS if re.search(app.marker, f"{stem}: {','.join(names)}".lower()))
    names = [
        f"{name} ({unit.strip('()[]')})" if unit else name
        for name, unit in zip_longest(names, table.units[: len(names)])
    ]
    header = [spaced(name) for name in names] or (["x", "y", "z"] if table.width == 3 else [])

    sensors = _triples(table.name, header, app, stem)
    used = {column for triple in sensors.values() for column in triple.columns}
    clocks = {i: name for i, name in enumerate(header) if _TIME.search(name) and i not in used}
    # A time column between two sensors belongs to the second.
    by_clock: dict[tuple[int, ...], dict[str, Triple]] = defaultdict(dict)
    own, previous = tuple(clocks), -1
    for role, triple in sorted(sensors.items(), key=lambda item: min(item[1].columns)):
        own = tuple(i for i in clocks if previous < i < min(triple.columns)) or own
        by_clock[own][role], previous = triple, max(triple.columns)
    if len(by_clock) == 1:
        return [Layout(table, app, clocks, sensors)]
    return [Layout(table, app, {i: clocks[i] for i in own}, part) for own, part in by_clock.items()]


def sensor_named(name: str) -> tuple[str | None, str] | None:
    """The sensor that a name mentions (None for one of no use), and the name without it."""
    name = spaced(name)
    for pattern, role in _NAMES.items():
        if found := re.search(rf"{_NOT_AFTER}(?:{pattern})(?![a-z])", name):
            return role, f"{name[: found.start()]}*{name[found.end() :]}"
    return None


def _triples(file: str, header: list[str], app: App, stem: str) -> dict[str, Triple]:
    found: dict[tuple[str, str | None], dict[str, int]] = defaultdict(dict)
    for position, name in enumerate(header):
        plain, unit = _without_unit(name)
        if axis := _AXIS.search(plain):
            words = re.findall(r"[a-z]+", f"{plain[: axis.start()]} {plain[axis.end() :]}")
            found[" ".join(word for word in words if word != "axis"), unit].setdefault(
                axis[0], position
            )
    sensors: dict[str, Triple] = {}
    for (sensor, unit), axes in sorted(found.items(), key=lambda item: -len(item[1])):
        role, usual_unit = _meaning(app, sensor, stem, unit)
        if role is None or role in sensors or (len(axes) == 1 and sensors):  # "accuracy" ends in y
            continue
        if missing := sorted(set("xyz") - set(axes)):
            raise HarError(
                f"{file}: the {role} has no {missing[0]} column. All three axes are needed."
            )
        sensors[role] = Triple(tuple(axes[axis] for axis in "xyz"), unit or usual_unit)
    return sensors


def unit_named(text: str) -> str | None:
    return next((u for u, pattern in _UNITS.items() if re.fullmatch(pattern, text.lower())), None)


def spaced(name: str) -> str:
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
    """What three columns hold, and its usual unit. Bare x, y and z go by the file's name."""
    for name in [sensor.replace(" ", "")] if sensor else [stem.lower(), stem.partition("_exp")[0]]:
        if name in app.names:
            return app.names[name]
    named = sensor_named(sensor or stem)
    if unit in ("rad/s", "deg/s") and not (named and named[0] is None):
        return GYROSCOPE, None
    if named and (sensor or named[0] or named[1] == "*"):  # "light jog.csv" is no light sensor
        return named[0], None
    if sensor:
        return (GRAVITY if sensor == "g" and unit in _UNITS else _LETTERS.get(sensor)), None
    return (ACCELEROMETER if unit in (None, *_UNITS) else None), None
