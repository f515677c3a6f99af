"""The `.ts` files of aeon and sktime: a line for each series, with colons between its channels."""

import re
from pathlib import Path

import numpy as np

from uci_har.data.arrays import from_arrays
from uci_har.data.dataset import Dataset
from uci_har.data.request import Request
from uci_har.delimited import open_text
from uci_har.errors import HarError
from uci_har.sensors.files import Bundle, Member, members, name_unused

SUFFIX = ".ts"
_SPLIT = re.compile(r"(train|test)$", re.IGNORECASE)


def is_series_data(path: Path, files: list[Member]) -> bool:
    """A folder must hold NAME_TRAIN.ts or NAME_TEST.ts, since other formats end in .ts too."""
    names = [_problem(file.path.name) for file in files]
    return path.suffix.lower() == SUFFIX or any(name.endswith(f"*{SUFFIX}") for name in names)


def load(path: Path, files: list[Member], request: Request) -> Dataset:
    """One file, or `NAME_TRAIN.ts` with `NAME_TEST.ts`, from either of them or their folder."""
    request.allow_only(set(), f"the series in {path}")
    if path.suffix.lower() == SUFFIX:
        beside = sorted(p for p in path.parent.iterdir() if _problem(p.name) == _problem(path.name))
        files = [file for sibling in beside for file in members(sibling)]
    series = [file for file in files if file.path.suffix.lower() == SUFFIX]
    series.sort(key=lambda file: file.stem.endswith("test"))
    if len(series) > 2 or len({_problem(file.path.name) for file in series}) > 1:
        raise HarError(f"{path} holds several sets of series. Give one of its .ts files.")
    name_unused(files, [Bundle(path, series, [])])

    parts = [_read(file) for file in series]
    rows = [row for part in parts for row, _ in part]
    if len(shapes := {row.shape for row in rows}) != 1:
        raise HarError(
            f"{path} needs series of one length, with the same channels, and has {len(shapes)} "
            "shapes. Pad or cut them."
        )
    labels = np.array([label for part in parts for _, label in part])
    is_test = np.arange(len(rows)) >= len(parts[0]) if len(parts) > 1 else None
    return from_arrays(
        np.stack(rows), labels, is_test=is_test, name=str(path), split_seed=request.split_seed
    )


def _problem(name: str) -> str:
    """The name with * for TRAIN or TEST, so the same for both files of one problem."""
    stem, _, suffix = name.lower().rpartition(".")
    return f"{_SPLIT.sub('*', stem)}.{suffix}"


def _read(file: Member) -> list[tuple[np.ndarray, str]]:
    """Each series as (steps, channels), with its label."""
    header: dict[str, str] = {}
    rows = []
    with open_text(str(file.path), file.open) as stream:
        for number, line in enumerate(map(str.strip, stream), 1):
            if not line or line.startswith(("#", "%")):
                continue
            if line.startswith("@"):
                key, *values = line.lower().split()
                header[key] = values[0] if values else ""
                continue
            if header.get("@classlabel") != "true" or header.get("@timestamps") == "true":
                raise HarError(f"{file.path} needs `@classLabel true`, and no `@timeStamps`.")
            *channels, label = line.split(":")
            try:
                row = np.array([channel.split(",") for channel in channels], float).T
            except ValueError:
                row = np.array([])
            if not (row.size and np.isfinite(row).all()):
                raise HarError(
                    f"{file.path}, line {number}: expected channels of equal length with no "
                    "missing values, and then a label."
                )
            rows.append((row, label.strip()))
    return rows
