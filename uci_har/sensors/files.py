"""Folders, zips and workbooks as one flat list of members, grouped into recordings."""

import gzip
import io
import logging
import os
import re
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, ClassVar, NamedTuple, cast
from weakref import WeakKeyDictionary

from uci_har.delimited import EmptyFile, Opener, Table
from uci_har.errors import HarError
from uci_har.sensors.containers import json_tables, sheets
from uci_har.sensors.formats import is_recording, sensor_named

MAX_BYTES = 64 << 30
"""Of one file or archive, unpacked. A week at 100 Hz with every motion sensor on is about 40 GB."""
MAX_IN_MEMORY = 512 << 20
"""Of a workbook, a JSON file, or a zip inside another."""
MAX_MEMBERS = 100_000
ARCHIVES = (".zip", ".xlsx", ".xls", ".json")
TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
_DEVICES = {".cwa": "Axivity", ".gt3x": "ActiGraph", ".bin": "GENEActiv"}
_PROSE = ("readme", "license", "licence", "notes")
_PHYPHOX_NOTES = ("meta/time", "meta/device")
_INTERVALS = re.compile(r"(.*[ _.-])?labels")

log = logging.getLogger(__name__)


class Member(NamedTuple):
    """A text file. An archive counts as a folder in its path, and a sheet as a file."""

    path: PurePath
    open: Opener
    skipped: str = ""  # why it cannot be read, where that is plain from the outside
    size: int = 0  # in bytes, where that is known
    is_listed: bool = False  # found in a folder or a zip, and not named by the user

    @property
    def stem(self) -> str:
        return self.path.stem.lower()

    def table(self, landmarks: Collection[str] = ()) -> Table:
        return Table.open(str(self.path), self.open, landmarks, self.size)

    def is_recording(self) -> bool:
        try:
            return is_recording(self.table())
        except HarError:
            return False


class Bundle(NamedTuple):
    """Files that are read together: those with sensor data, and those that say more about it."""

    path: PurePath
    sensors: list[Member]
    notes: list[Member]

    @property
    def size(self) -> int:
        return sum(file.size for file in self.sensors)


@dataclass(frozen=True, eq=False)
class _Archive:
    """A zip. Of those on the disk, one at a time stays open: a process may have only 256 files."""

    source: Path | bytes
    _open: ClassVar[WeakKeyDictionary["_Archive", zipfile.ZipFile]] = WeakKeyDictionary()

    def zip(self) -> zipfile.ZipFile:
        if (archive := self._open.get(self)) is None:
            if isinstance(self.source, bytes):
                archive = zipfile.ZipFile(io.BytesIO(self.source))
            else:
                self._open.clear()
                archive = zipfile.ZipFile(self.source)
            self._open[self] = archive
        return archive

    def open(self, entry: zipfile.ZipInfo) -> IO[bytes]:
        return self.zip().open(entry)


def members(path: Path) -> list[Member]:
    """Every file at or under `path` that is not hidden."""
    if not path.exists():
        raise HarError(f"{path} does not exist.")
    if not path.is_dir():
        if problem := _device_format(path):
            raise HarError(f"{path} is {problem}.")
        return [
            m
            for file in _with_export(path)
            for m in _expand(file, _opener(file), _size(file), depth=0)
        ]
    found: list[Member] = []
    for folder, folders, names in os.walk(path, followlinks=True):
        folders[:] = sorted(name for name in folders if not _hidden(name))
        for file in (Path(folder, name) for name in sorted(names) if not _hidden(name)):
            found += _listed(file, _opener(file), _size(file), depth=0)
        if len(found) > MAX_MEMBERS:
            raise HarError(f"{path} holds more than {MAX_MEMBERS:,} files.")
    return found


def open_table(path: Path, landmarks: Collection[str] = ()) -> Table:
    """The one table in a text file, which may be gzipped, or in a workbook."""
    tables = tables_in(list(_expand(path, _opener(path), _size(path), depth=0)), landmarks)
    marked = [t for t in tables if any(name.casefold() in landmarks for name in t.header)]
    if len(marked or tables) != 1:
        raise HarError(f"{path} holds {len(marked or tables)} tables. Save one in a file alone.")
    return (marked or tables)[0]


def tables_in(files: Sequence[Member], landmarks: Collection[str] = ()) -> list[Table]:
    """Among several files, an empty one is no fault."""
    tables = []
    for file in files:
        with suppress(EmptyFile) if len(files) > 1 else nullcontext():
            tables.append(file.table(landmarks))
    return tables


def bundles(files: Iterable[Member]) -> list[Bundle]:
    """Files whose names differ only in the sensor, such as `Gyroscope.csv`, are read together."""
    folders: dict[PurePath, list[Member]] = defaultdict(list)
    notes = defaultdict(list)
    for file in {file.path: file for file in files if not file.skipped}.values():
        if f"{file.path.parent.name}/{file.stem}" in _PHYPHOX_NOTES:
            notes[file.path.parent.parent].append(file)
        elif file.stem.startswith("metadata") and not file.is_recording():
            notes[file.path.parent].append(file)
        elif not _INTERVALS.fullmatch(file.stem) or file.is_recording():
            folders[file.path.parent].append(file)
    found = []
    for folder, inside in folders.items():
        groups = _by_recording(inside)
        if notes[folder]:  # an app's export, in which the rest are its other sensors
            motion = ["*"] if "*" in groups else [n for n in groups if _has_motion(groups[n][0])]
            groups = {name: groups[name] for name in motion} or groups
        for name, group in groups.items():
            whole = len(groups) == 1 and (name == "*" or folder.suffix.lower() in ARCHIVES)
            found.append(Bundle(folder if whole else group[0].path, group, notes[folder]))
    return found


def name_unused(files: Iterable[Member], found: Sequence[Bundle]) -> None:
    """Log a notice that names each of `files` that is in no bundle."""
    used = {file.path for bundle in found for file in bundle.sensors + bundle.notes}
    by_reason = defaultdict(list)
    for file in files:
        if file.path not in used:
            by_reason[file.skipped or "no part of a recording"].append(file.path)
    for reason, paths in by_reason.items():
        folder = next((p for p in paths[0].parents if all(p in q.parents for q in paths)), "")
        names = ", ".join(str(path).removeprefix(f"{folder}/") for path in paths)
        log.warning("Not used in %s: %s (%s).", folder or "the folders", names, reason)


def _by_recording(files: list[Member]) -> dict[str, list[Member]]:
    """Files by their name with * for the sensor: `Gyroscope.csv` is under "*".

    The files of other sensors, location among them, are left out and so never opened.
    """
    named = [(file, sensor_named(file.path.stem)) for file in files]
    recorded = {sensor.rest for _, sensor in named if sensor and sensor.role}
    groups = defaultdict(list)
    for file, sensor in named:
        if not (sensor and sensor.rest in recorded):
            groups[file.path.name].append(file)
        elif sensor.role:
            groups[sensor.rest].append(file)
    return groups


def _has_motion(file: Member) -> bool:
    sensor = sensor_named(file.path.stem)
    other_sensor = sensor and not sensor.role and sensor.rest in ("*", "watch *")
    return not other_sensor and file.is_recording()


def _with_export(file: Path) -> list[Path]:
    """One of Sensor Logger's files needs the others for gravity, and the metadata for its sign."""
    metadata = file.with_name("Metadata.csv")
    beside = sorted(file.parent.glob("*.csv")) if metadata.is_file() else []
    sensors = {path: sensor_named(path.stem) for path in beside}
    motion = [p for p, named in sensors.items() if named and named.role and named.rest == "*"]
    return [metadata, *motion] if file in motion else [file]


def _listed(path: PurePath, opener: Opener, size: int, depth: int) -> list[Member]:
    """A file that was found, not asked for. Its faults do not stop the others being read."""
    plain = PurePath(path.name.lower().removesuffix(".gz"))
    if plain.suffix not in TEXT_SUFFIXES + ARCHIVES or plain.stem in _PROSE:
        return [Member(path, opener, _device_format(path) or "not a kind of file that is read")]
    try:
        return [file._replace(is_listed=True) for file in _expand(path, opener, size, depth)]
    except HarError as error:
        skipped = "JSON that holds no samples" if plain.suffix == ".json" else ""
        return [Member(path, partial(_fail, error), skipped)]


def _expand(path: PurePath, opener: Opener, size: int, depth: int) -> Iterator[Member]:
    suffix = path.suffix.lower()
    if suffix not in ARCHIVES:
        if size > MAX_BYTES:
            raise HarError(
                f"{path} is too large: the limit is {MAX_BYTES >> 30} GB. Export it in parts."
            )
        yield Member(path, partial(_gunzip, opener) if suffix == ".gz" else opener, size=size)
        return
    try:
        if suffix == ".zip":
            yield from _unzip(path, opener, depth)
            return
        content = partial(io.BytesIO, _read_whole(path, opener))
        if suffix == ".xlsx":
            _check_size(path, zipfile.ZipFile(content()), MAX_IN_MEMORY)
        tables = json_tables(str(path), content) if suffix == ".json" else sheets(content)
        for name, text in tables.items():
            table = partial(io.BytesIO, text.encode())
            yield Member(path / f"{PurePath(name).name}.csv", table, size=len(text))
    except HarError:
        raise
    except Exception as error:  # each library has its own ways to say "damaged"
        raise HarError(f"cannot read {path}: {error}. Export or copy it again.") from error


def _unzip(path: PurePath, opener: Opener, depth: int) -> Iterator[Member]:
    if depth > 1:
        raise HarError(f"{path} is too deeply nested. Unpack the archive that holds it.")
    archive = _Archive(_read_whole(path, opener) if depth else Path(path))
    _check_size(path, archive.zip(), MAX_IN_MEMORY if depth else MAX_BYTES)
    for entry in sorted(archive.zip().infolist(), key=lambda entry: entry.filename):
        name = PurePosixPath(entry.filename.replace("\\", "/").lstrip("/"))
        if name.name and not entry.is_dir() and not any(map(_hidden, name.parts)):
            yield from _listed(
                path / name, partial(archive.open, entry), entry.file_size, depth + 1
            )


def _check_size(path: PurePath, archive: zipfile.ZipFile, limit: int) -> None:
    entries = archive.infolist()
    if sum(entry.file_size for entry in entries) > limit or len(entries) > MAX_MEMBERS:
        raise HarError(
            f"{path} is too large: the limit is {limit >> 20:,} MB unpacked, in "
            f"{MAX_MEMBERS:,} files. Export it as CSV, in parts."
        )


def _read_whole(path: PurePath, opener: Opener) -> bytes:
    with opener() as file:
        content = file.read(MAX_IN_MEMORY + 1)
    if len(content) > MAX_IN_MEMORY:
        raise HarError(f"{path} is too large: the limit is {MAX_IN_MEMORY >> 20} MB. Use CSV.")
    return content


def _opener(path: Path) -> Opener:
    return partial(_open_file, path)


def _open_file(path: Path) -> IO[bytes]:
    return path.open("rb")


def _size(path: Path) -> int:
    with suppress(OSError):  # opening it will name the fault
        return path.stat().st_size
    return 0


def _gunzip(opener: Opener) -> IO[bytes]:
    packed = opener()
    file = gzip.GzipFile(fileobj=packed)
    file.myfileobj = cast(io.FileIO, packed)  # which it then closes with itself
    return cast(IO[bytes], file)


def _fail(error: HarError) -> IO[bytes]:
    raise error


def _device_format(path: PurePath) -> str:
    maker = _DEVICES.get(PurePath(path.name.lower().removesuffix(".gz")).suffix)
    if not maker:
        return ""
    return (
        f"in {maker}'s own format, which the Python package actipy converts: save the DataFrame "
        "from `actipy.read_device` as CSV, or pass it to `uci_har.predict`"
    )


def _hidden(name: str) -> bool:
    return name.startswith((".", "__MACOSX", "~$"))
