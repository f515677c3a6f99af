"""Labelled recordings, cut into the windows of a Dataset."""

import logging
import math
import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields, replace
from pathlib import Path

import numpy as np

from uci_har.data import uci
from uci_har.data.activities import ACTIVITIES, TRANSITIONS
from uci_har.data.alignment import match_classes
from uci_har.data.arrays import MAX_CLASSES
from uci_har.data.dataset import UNLABELLED, Dataset, Samples
from uci_har.data.labelled import Labelled, Span, read_labelled
from uci_har.data.protocol import listed, without_copies
from uci_har.data.request import Request
from uci_har.data.spec import Schema, check_window, motion_schema, usual_window
from uci_har.data.splits import with_test_set
from uci_har.data.windows import has_window, windows_of
from uci_har.errors import HarError
from uci_har.sensors.channels import SENSORS
from uci_har.sensors.features import RATE
from uci_har.sensors.files import Member
from uci_har.sensors.marks import NO_MARK, row_hashes

THREADS = 2
"""Recordings that are filtered and cut at once, which NumPy does without the GIL."""

log = logging.getLogger(__name__)


def load(path: Path, files: list[Member], request: Request) -> Dataset:
    """The recordings among `files`, which are those at `path`."""
    request.refuse({"keep", "drop"}, f"the recordings in {path}")
    check_window(request.window, request.rate)
    rate = float(request.rate or RATE)
    window = int(request.window or usual_window(rate))
    hints = replace(request.hints, subject=None) if request.ignores_people else request.hints
    labelled, study = read_labelled(path, hints, files)
    is_hapt = study == uci.STUDY  # HAPT holds the recordings of UCI HAR's people
    if request.ignores_people:
        labelled = [one._replace(person=None) for one in labelled]
    if request.background is not None:
        labelled = _with_background(path, labelled, request.background)

    found = {activity for one in labelled for *_, activity in one.spans}
    if is_hapt and not request.per_step:
        found -= set(TRANSITIONS)  # most are shorter than a window
    sensors = _shared_sensors(path, labelled, request.sensors or SENSORS)
    schema = motion_schema(
        request.view, _classes(path, found), sensors, request.per_step, window, rate
    )
    rows = samples_of(labelled, schema)
    if not len(rows):
        raise HarError(f"no label in {path} lasts for a window of {schema.duration:g} s.")
    rows = without_copies(rows, [one.recording.name for one in labelled])
    schema, rows = _without_empty_classes(schema, rows)
    if not study:
        log.info("Activities: %s", listed(schema.classes))
        if rows.subjects is not None:
            log.info("People: %s", listed(np.unique(rows.subjects).tolist()))

    sides = [one.is_test for one in labelled]
    is_test = np.array(sides)[rows.recordings] if {True, False} <= set(sides) else None
    labelled.clear()  # splitting copies the windows, and needs the room
    title = "HAPT" if is_hapt else study
    name = f"{title} ({path})" if title else str(path)
    data = with_test_set(name, schema, rows, is_test, request.split_seed)
    return replace(data, loosely_worn=not is_hapt, study=study)


def samples_of(labelled: Sequence[Labelled], schema: Schema) -> Samples:
    """The windows that have a label."""

    def cut(number: int) -> Samples:
        one = labelled[number]
        windows = windows_of(one.recording, schema)
        y = one.labels(windows, schema)
        rows = Samples(
            windows.x,
            y,
            subjects=None if one.person is None else np.full(len(y), one.person),
            recordings=np.full(len(y), number),
            positions=np.arange(len(y)),
            marks=one.recording.marks.of_windows(windows.starts, schema.duration),
            time_keys=_time_keys(one, windows.starts, schema.duration),
        )
        return rows[(y != UNLABELLED).reshape(len(y), -1).any(axis=1)]

    long_enough = [n for n, one in enumerate(labelled) if has_window(one.recording, schema)]
    if short := len(labelled) - len(long_enough):
        if not long_enough:
            raise HarError(f"no recording lasts for a window of {schema.duration:g} s.")
        log.warning("Left out %d recordings that are shorter than a window.", short)
    with ThreadPoolExecutor(THREADS) as pool:
        parts = list(pool.map(cut, long_enough))
    names = [field.name for field in fields(Samples) if getattr(parts[0], field.name) is not None]
    return Samples(**{name: np.concatenate([getattr(p, name) for p in parts]) for name in names})


def _time_keys(one: Labelled, starts: np.ndarray, duration: float) -> np.ndarray:
    """(windows, 2): hashes of the person and the time, at each window's start and end."""
    if one.recording.started:
        clock, origin = "the calendar", one.recording.started.timestamp()
    elif one.occasion:
        clock, origin = one.occasion, one.recording.first_stamp
    else:
        return np.full((len(starts), 2), NO_MARK, np.uint64)
    # Time is divided into slots of one window's length, so a window lies in two of them.
    slots = ((origin + starts) // duration)[:, None] + [0, 1]
    wearer = zlib.crc32(ascii((one.person, clock)).encode())
    pairs = np.column_stack([slots.ravel(), np.full(slots.size, wearer)])
    return row_hashes(pairs).reshape(slots.shape)


def _with_background(path: Path, labelled: list[Labelled], name: str) -> list[Labelled]:
    """With every unlabelled stretch labelled `name`."""
    if all(one.spans and one.spans[0][1] == math.inf for one in labelled):
        raise HarError(f"`--background` does not apply to {path}, whose files are labelled whole.")
    if not (name := name.strip()):
        raise HarError("`--background` needs a name for its class, such as `other`.")
    activities = sorted({activity for one in labelled for *_, activity in one.spans})
    name = match_classes([name], activities).get(name, name)
    filled = []
    for one in labelled:
        spans = sorted(one.spans)
        firsts = [0, *(int(last) + 1 for _, last, _ in spans)]
        lasts = [*(first - 1 for first, *_ in spans), math.inf]
        gaps: list[Span] = [(a, b, name) for a, b in zip(firsts, lasts, strict=True) if a <= b]
        filled.append(one._replace(spans=spans + gaps))
    return filled


def _shared_sensors(path: Path, labelled: list[Labelled], wanted: Sequence[str]) -> tuple[str, ...]:
    """The sensors that every recording has. The absence of another could give the label away."""
    shared = []
    for sensor in wanted:
        lacking = [one.recording.name for one in labelled if sensor not in one.recording.sensors]
        if not lacking:
            shared.append(sensor)
        elif len(lacking) < len(labelled):
            log.warning("%s has no %s, so no recording's is used.", lacking[0], sensor)
    if not shared:
        raise HarError(f"the recordings in {path} have no sensor in common.")
    return tuple(shared)


def _classes(path: Path, found: set[str]) -> tuple[str, ...]:
    if len(found) > MAX_CLASSES:
        raise HarError(f"the labels in {path} name {len(found)} classes, of at most {MAX_CLASSES}.")
    if "unknown" in map(str.casefold, found):
        raise HarError(
            f"{path}: `unknown` is the answer for unfamiliar input. Rename that activity."
        )
    usual = (*ACTIVITIES, *TRANSITIONS)
    return (*(name for name in usual if name in found), *sorted(found - set(usual)))


def _without_empty_classes(schema: Schema, rows: Samples) -> tuple[Schema, Samples]:
    present = np.unique(rows.y[rows.y != UNLABELLED])
    classes = tuple(schema.classes[number] for number in present)
    if empty := [name for name in schema.classes if name not in classes]:
        log.warning("Left out, with no whole window of their own: %s.", listed(empty))
    y = np.where(rows.y == UNLABELLED, UNLABELLED, np.searchsorted(present, rows.y))
    return replace(schema, classes=classes), replace(rows, y=y.astype(np.int32))
