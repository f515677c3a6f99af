"""Folders, zips and workbooks as one flat list of members, grouped into recordings."""

import csv
import io
import os
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import NamedTuple

from uci_har.delimited import Opener
from uci_har.errors import HarError
from uci_har.sensors.formats import sensor_named

MAX_BYTES = 8 << 30
"""Of one archive, unpacked. A day at 100 Hz with every motion sensor on is about 4 GB."""
MAX_IN_MEMORY = 512 << 20
"""Of a workbook, or of a zip inside another."""
MAX_MEMBERS = 100_000
ARCHIVES = (".zip", ".xlsx")
_TEXT = (".csv", ".tsv", ".txt")
_META = ("meta/time", "meta/device")


class Member(NamedTuple):
    """A text file. An archive counts as a folder in its path, and a sheet as a file."""

    path: PurePath
    open: Opener

    @property
    def stem(self) -> str:
        return self.path.stem.lower()


class Bundle(NamedTuple):
    """The files of one recording: those with sensor data, and those that say more about it."""

    path: PurePath
    sensors: list[Member]
    notes: list[Member]


def members(path: Path) -> list[Member]:
    if not path.exists():
        raise HarError(f"{path} does not exist.")
    if not path.is_dir():
        return list(_expand(path, partial(io.FileIO, path), depth=0))
    found: list[Member] = []
    for folder, folders, names in os.walk(path, followlinks=True):
        folders[:] = sorted(name for name in folders if not _hidden(name))
        for file in (Path(folder, name) for name in sorted(names)):
            if _wanted(PurePath(file.name)):
                found += _expand(file, partial(io.FileIO, file), depth=0)
        if len(found) > MAX_MEMBERS:
            raise HarError(f"{path} holds more than {MAX_MEMBERS:,} files.")
    return found


def bundles(files: Iterable[Member]) -> list[Bundle]:
    """Files whose names differ only in the sensor, such as `Gyroscope.csv`, are one recording."""
    folders: dict[PurePath, list[Member]] = defaultdict(list)
    notes = defaultdict(list)
    for file in {file.path: file for file in files}.values():
        if (in_meta := f"{file.path.parent.name}/{file.stem}" in _META) or file.stem.startswith(
            "metadata"
        ):
            notes[file.path.parents[in_meta]].append(file)
        else:
            folders[file.path.parent].append(file)
    found = []
    for folder, inside in folders.items():
        groups = _by_recording(inside)
        if "*" in groups and notes[folder]:  # an app's export: the rest are its other sensors
            groups = {"*": groups["*"]}
        for name, group in groups.items():
            whole = len(groups) == 1 and (name == "*" or folder.suffix.lower() in ARCHIVES)
            found.append(Bundle(folder if whole else group[0].path, group, notes[folder]))
    return found


def _by_recording(files: list[Member]) -> dict[str, list[Member]]:
    """The files of other sensors, location among them, are left out and so never opened."""
    named = [(file, sensor_named(file.path.stem)) for file in files]
    recorded = {sensor[1] for _, sensor in named if sensor and sensor[0]}
    groups = defaultdict(list)
    for file, sensor in named:
        if not (sensor and sensor[1] in recorded):
            groups[file.path.name].append(file)
        elif sensor[0]:
            groups[sensor[1]].append(file)
    return groups


def _expand(path: PurePath, opener: Opener, depth: int) -> Iterator[Member]:
    if path.suffix.lower() not in ARCHIVES:
        yield Member(path, opener)
        return
    try:
        archive = zipfile.ZipFile(path if depth == 0 else io.BytesIO(opener().read()))
        entries, is_workbook = archive.infolist(), path.suffix.lower() == ".xlsx"
        limit = MAX_IN_MEMORY if is_workbook or depth else MAX_BYTES
        if sum(entry.file_size for entry in entries) > limit or len(entries) > MAX_MEMBERS:
            raise HarError(
                f"{path} is too large: the limit is {limit >> 20:,} MB unpacked, in "
                f"{MAX_MEMBERS:,} files. Export it in parts{', or as CSV' * is_workbook}."
            )
        if is_workbook:
            yield from _sheets(path, opener)
            return
        for entry in sorted(entries, key=lambda entry: entry.filename):
            name = PurePosixPath(entry.filename.replace("\\", "/").lstrip("/"))
            nested = name.suffix.lower() in ARCHIVES
            if nested and (depth or entry.file_size > MAX_IN_MEMORY):
                raise HarError(f"{path / name} is too large or too deeply nested. Unpack {path}.")
            if _wanted(name) and not entry.is_dir():
                yield from _expand(path / name, partial(archive.open, entry), depth + 1)
    except HarError:
        raise
    except Exception as error:  # each library has its own ways to say "damaged"
        raise HarError(f"cannot read {path}: {error}.") from error


def _sheets(path: PurePath, opener: Opener) -> Iterator[Member]:
    from python_calamine import CalamineWorkbook

    with opener() as file:
        workbook = CalamineWorkbook.from_filelike(file)
    for name in workbook.sheet_names:
        text = io.StringIO()
        csv.writer(text).writerows(
            workbook.get_sheet_by_name(name).to_python(skip_empty_area=False)
        )
        yield Member(path / f"{name}.csv", partial(io.BytesIO, text.getvalue().encode()))


def _wanted(name: PurePath) -> bool:
    is_prose = name.stem.lower() in ("readme", "license", "licence", "notes")
    return (
        name.suffix.lower() in _TEXT + ARCHIVES
        and not is_prose
        and not any(map(_hidden, name.parts))
    )


def _hidden(name: str) -> bool:
    return name.startswith((".", "__MACOSX", "~$"))
