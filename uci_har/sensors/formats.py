"""What a file's columns mean: the general rules, and each app's departures from them."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import zip_longest
from pathlib import PurePath
from typing import NamedTuple

import pandas as pd

from uci_har.delimited import Table
from uci_har.errors import HarError
from uci_har.sensors.hints import Hints

# What three columns can hold. An "accelerometer" may or may not include gravity.
TOTAL = "total acceleration"
ACCELEROMETER = "accelerometer"
LINEAR = "linear acceleration"
GRAVITY = "gravity"
RAW = "uncalibrated accelerometer"
GYROSCOPE = "gyroscope"
_WAYS = [[TOTAL], [ACCELEROMETER, GRAVITY], [ACCELEROMETER], [LINEAR, GRAVITY], [RAW], [LINEAR]]
"""The ways to get acceleration, best first. Each lists the sensors to add up."""


@dataclass(frozen=True)
class App:
    """An app's particulars.

    Attributes:
        marker: a pattern that the file's name and header match, as `name: column,column`.
        names: a sensor's name, in columns or the file's name, to what it holds and its unit.
            `file:column` means that name in that file alone.
        repeats: whether each row repeats the last value of the sensors that have no new one.
    """

    name: str
    marker: str
    names: Mapping[str, tuple[str, str | None]] = field(default_factory=dict)
    rate: float | None = None
    negated: bool = False
    repeats: bool = False


_SENSOR_LOGGER = {
    "accelerometer": (LINEAR, "m/s²"),
    "gravity": (GRAVITY, "m/s²"),
    "gyroscope": (GYROSCOPE, "rad/s"),
    "rotationrate": (GYROSCOPE, "rad/s"),
    "headphone:acceleration": (LINEAR, "g"),
    "wristmotion:acceleration": (LINEAR, None),
    "wristmotion:gravity": (GRAVITY, None),
}
_CORE_MOTION = {"rotationrate": (GYROSCOPE, "rad/s")}  # gravity shows the unit of the rest
APPS = (
    App(
        "Sensor Logger",
        r"^(total|acceler|grav|gyro|headphone|wristmotion)\w*: .*seconds_elapsed"
        r"|seconds_elapsed.*totalacceleration_[xyz]",
        _SENSOR_LOGGER,
    ),
    # One file for all sensors has no metadata. Only Android records the total acceleration.
    App(
        "Sensor Logger",
        r"seconds_elapsed.*,(gravity|\w+uncalibrated)_z,\1_y",
        _SENSOR_LOGGER,
        negated=True,
    ),
    App("SensorLog", r"accelerometeracceleration[xyz]", negated=True),
    App(
        "Physics Toolbox",
        r"[ ,]gfx\b|\btime,ax.*,(wx|at)\b",
        {"gf": (TOTAL, "g"), "a": (ACCELEROMETER, None), "w": (GYROSCOPE, "rad/s")},
        repeats=True,
    ),
    App("MotionSense", r"attitude\.roll.*useracceleration\.x", _CORE_MOTION, rate=50, negated=True),
    App("Core Motion", r"useracceleration", _CORE_MOTION, negated=True),
    App("HAPT", r"^(acc|gyro)_exp\d+_user\d+: $", {"gyro": (GYROSCOPE, "rad/s")}, rate=50),
    App(
        "phyphox",
        r": time \(s\),.*x \((m/s\^2|rad/s)\)",
        {"gravity:acceleration": (GRAVITY, None)},
    ),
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
_TIME = re.compile(
    r"time|elapsed|stamp|epoch|sec(ond)?s?\b|millis|nanos|clock|\bdate|^(t|ts|ms)\b|yyyy"
)
_AXIS = re.compile(r"(?<![a-z])[xyz](?![a-z])|[xyz]$|^[xyz](?=acc|gyr)")
_LETTERS = {"a": ACCELEROMETER, "g": GYROSCOPE, "w": GYROSCOPE}
_STATISTIC = re.compile(r"\b(mean|avg|std|sd|var|min|max|median|rms|energy|iqr|mad|skew|kurt)")
_TITLE_RATE = re.compile(r"(?:rate|sampl\w*|\bat)\b[^\d\n]{0,15}(\d+(?:\.\d+)?) ?hz", re.I)
REMEMBERED_NAMES = 1024
"""The files of a study repeat the same few names, which take many patterns to work out."""


class Sensor(NamedTuple):
    role: str | None  # None for one of no use
    rest: str  # the name that mentions it, with * in its place


class Triple(NamedTuple):
    columns: tuple[int, ...]  # x, y, z
    unit: str | None


class Layout(NamedTuple):
    table: Table
    app: App
    names: list[str]  # of every column, as the header or the user gives them
    clocks: dict[int, str]  # the columns that may hold the time, with their names and units
    sensors: dict[str, Triple]
    own_clock: int | None = None  # the sensors' time column, where other sensors have another

    @property
    def stated_rate(self) -> float | None:
        """The app's own, or the one in the file's title."""
        found = _TITLE_RATE.search(self.table.title)
        return self.app.rate or (float(found[1]) if found else None)


def is_recording(table: Table, hints: Hints | None = None) -> bool:
    """Whether the header has a sensor's three axes, as samples and not as features of windows."""
    try:
        layouts = layouts_of(table, PurePath(table.name).stem, hints or Hints())
    except HarError:
        return False
    return any(
        layout.names and not _STATISTIC.search(spaced(layout.names[triple.columns[0]]))
        for layout in layouts
        for triple in layout.sensors.values()
    )


def layouts_of(table: Table, stem: str, hints: Hints) -> list[Layout]:
    """Work out a table's columns from its header and its file's name: a Layout for each clock."""
    names = list(table.column_names(hints.columns))
    app = next(app for app in APPS if re.search(app.marker, f"{stem}: {','.join(names)}".lower()))
    header = [
        spaced(f"{name} ({unit.strip('()[]')})" if unit else name)
        for name, unit in zip_longest(names, table.units[: len(names)])
    ]
    if not header and table.width == 3 and _guessed_columns(table)[:1] != ["time"]:
        header = ["x", "y", "z"]

    sensors = _triples(table.name, header, app, stem)
    used = {column for triple in sensors.values() for column in triple.columns}
    clocks = {i: name for i, name in enumerate(header) if _TIME.search(name) and i not in used}
    # Each sensor goes by the nearest time column to its left.
    by_clock: dict[int | None, dict[str, Triple]] = defaultdict(dict)
    for role, triple in sensors.items():
        by_clock[max((i for i in clocks if i < min(triple.columns)), default=None)][role] = triple
    if len(by_clock) < 2:
        return [Layout(table, app, names, clocks, sensors)]
    return [Layout(table, app, names, clocks, part, own) for own, part in by_clock.items()]


def best_roles(name: str, offered: Collection[str]) -> list[str]:
    """The sensors that are needed, of those on offer."""
    acceleration = next((way for way in _WAYS if all(role in offered for role in way)), [])
    if not acceleration and GYROSCOPE not in offered:
        raise HarError(f"{name} holds gravity alone. Switch on the accelerometer too.")
    return [role for role in [*acceleration, GYROSCOPE] if role in offered]


def suggested_columns(table: Table) -> str:
    """A value for `--columns` that fits the first rows."""
    guesses = _guessed_columns(table)
    sensors = ("acc", "gyro")[: guesses.count("axis") // 3]
    axes = (f"{sensor}_{axis}" for sensor in sensors for axis in "xyz")
    names = [next(axes, "") if guess == "axis" else guess for guess in guesses]
    return ",".join(names) if sensors else "time,acc_x,acc_y,acc_z"


def _guessed_columns(table: Table) -> list[str]:
    rows = pd.DataFrame([row for row in table.first_rows if len(row) == table.width])
    guesses: list[str] = []
    for column, cells in rows.items():
        numbers = table.numbers(cells)
        if numbers.isna().all():
            guesses.append("time" if cells.str.contains(r"\d:\d").all() else "label")
        elif numbers.nunique() == 1:
            guesses.append("subject" if column == 0 else "")
        else:
            is_time = numbers.is_monotonic_increasing and "time" not in guesses
            guesses.append("time" if is_time else "axis")
    return guesses


@lru_cache(REMEMBERED_NAMES)
def sensor_named(name: str) -> Sensor | None:
    """The sensor that a name mentions."""
    name = spaced(name).removesuffix(".csv")  # which is left in the stem of NAME.csv.gz
    for pattern, role in _NAMES.items():
        if found := re.search(rf"{_NOT_AFTER}(?:{pattern})(?![a-z])", name):
            return Sensor(role, f"{name[: found.start()]}*{name[found.end() :]}")
    return None


def role_named(name: object) -> str | None:
    sensor = sensor_named(str(name))
    return sensor.role if sensor else None


def _triples(file: str, header: list[str], app: App, stem: str) -> dict[str, Triple]:
    found: dict[tuple[str, str | None], dict[str, int]] = defaultdict(dict)
    for position, name in enumerate(header):
        plain, unit = _without_unit(name)
        if axis := _AXIS.search(plain):
            words = re.findall(r"[a-z]+", f"{plain[: axis.start()]} {plain[axis.end() :]}")
            sensor = " ".join(word for word in words if word != "axis")
            found[sensor, unit].setdefault(axis[0], position)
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


@lru_cache(REMEMBERED_NAMES)
def spaced(name: str) -> str:
    """In lower case, with the words of camelCase and snake_case apart."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).lower().strip()


@lru_cache(REMEMBERED_NAMES)
def _without_unit(name: str) -> tuple[str, str | None]:
    if bracketed := re.fullmatch(r"(.*?) ?[(\[](.*)[)\]]", name):
        return bracketed[1], unit_named(bracketed[2].strip()) or bracketed[2]
    for unit, pattern in _UNITS.items():
        if trailing := re.fullmatch(rf"(.*[xyz].*?) (?:{pattern})", name):
            return trailing[1], unit
    return name, None


def _meaning(app: App, sensor: str, stem: str, unit: str | None) -> tuple[str | None, str | None]:
    """What three columns hold, and its usual unit. Bare x, y and z go by the file's name."""
    file, column = stem.lower().removesuffix(".csv"), sensor.replace(" ", "")
    for name in [f"{file}:{column}", column] if column else [file, file.partition("_exp")[0]]:
        if name in app.names:
            return app.names[name]
    named = sensor_named(sensor or stem)
    if unit in ("rad/s", "deg/s") and not (named and named.role is None):
        return GYROSCOPE, None
    if named and (sensor or named.role or named.rest == "*"):  # "light jog.csv" is no light sensor
        return named.role, None
    if sensor:
        return (GRAVITY if sensor == "g" and unit in _UNITS else _LETTERS.get(sensor)), None
    return (ACCELEROMETER if unit in (None, *_UNITS) else None), None
