"""Text files of numbers, in a folder or a zip, with errors that name the file and the line."""

import codecs
import csv
import io
import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np

from uci_har.errors import HarError

File = Path | zipfile.Path
FLOAT32_MAX = float(np.finfo(np.float32).max)


class _Text(io.TextIOWrapper):
    def read(self, size: int | None = -1) -> str:
        """pandas would end a number at a NUL, and so take a damaged one for another."""
        return super().read(size).replace("\0", "\N{REPLACEMENT CHARACTER}")


@contextmanager
def _opened(file: File) -> Iterator[IO[str]]:
    try:
        with file.open("rb") as raw:
            is_utf16 = raw.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        with _Text(file.open("rb"), "utf-16" if is_utf16 else "utf-8-sig", "replace") as stream:
            yield stream
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise HarError(f"cannot read {file}: {error}.") from error


def numbered_lines(file: File) -> Iterator[tuple[int, list[str]]]:
    """The fields of each line that has any, with its line number."""
    with _opened(file) as stream:
        for number, line in enumerate(stream, 1):
            if fields := line.split():
                yield number, fields


def read_numbers(file: File, columns: int, allowed: range | None = None) -> np.ndarray:
    """(rows, columns) finite float32 numbers; whole numbers in `allowed`, if that is given."""
    import pandas as pd  # which parses without the GIL; a cached data set does not need it

    with _opened(file) as stream, np.errstate(over="ignore"):
        try:
            table = pd.read_csv(
                stream, sep=r"\s+", header=None, dtype=np.float32,
                na_filter=False, quoting=csv.QUOTE_NONE,
            ).to_numpy()  # fmt: skip
        except ValueError:
            table = np.empty((0, 0), np.float32)
    valid = np.isfinite(table) if allowed is None else np.isin(table, allowed)
    if table.size and table.shape[1] == columns and valid.all():
        return np.array(table, order="C")  # pandas keeps columns together, and read-only
    raise HarError(_first_fault(file, columns, allowed))


def _first_fault(file: File, columns: int, allowed: range | None) -> str:
    for number, fields in numbered_lines(file):
        if len(fields) != columns:
            return f"{file}, line {number}: found {len(fields)} values, expected {columns}."
        for column, field in enumerate(fields, 1):
            try:
                value = float(field)
            except ValueError:
                value = math.nan
            # NaN fails the comparison too. Python takes 1_000 for a number, but pandas does not.
            if not abs(value) < FLOAT32_MAX or "_" in field:
                return f"{file}, line {number}, column {column}: {field[:40]!r} is not a number."
            if allowed is not None and value not in allowed:
                return f"{file}, line {number}: {field} is outside {allowed[0]} to {allowed[-1]}."
    return f"{file} holds no numbers separated by spaces."
