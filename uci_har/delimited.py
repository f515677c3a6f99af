"""Delimited text as people really save it: any common separator, decimal commas, titles, gaps."""

import csv
import io
import re
import warnings
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import IO, Self

import numpy as np
import pandas as pd

from uci_har.errors import HarError

Opener = Callable[[], IO[bytes]]
SAMPLE_LINES = 200
MAX_LINE = 1 << 20
CHUNK_CELLS = 1 << 20
_NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+−]?\d+)?")
_THOUSANDS = re.compile(r"[-−]?[1-9]\d{0,2}[.,]\d{3}")


class EmptyFile(HarError):
    """Some apps write one for each sensor that was not used."""


@dataclass(frozen=True)
class Table:
    """A file's layout, found from its first lines. `header` is empty if the file has none."""

    name: str
    opener: Opener
    separator: str
    decimal: str
    header: tuple[str, ...]
    units: tuple[str, ...]  # a row of them below the header, if there is one
    width: int
    skipped: int  # the lines above the first row of data

    @classmethod
    def open(cls, name: str, opener: Opener, landmarks: Collection[str] = ()) -> Self:
        """`landmarks` are lower-case column names, any of which marks the header row."""
        with _text(name, opener) as stream:
            lines = list(islice(iter(lambda: stream.readline(MAX_LINE), ""), SAMPLE_LINES))
            if any(len(line) == MAX_LINE for line in lines):
                raise HarError(f"{name} has a line of over {MAX_LINE:,} characters: not a table.")
            separator, rows = _split(name, lines)
        width = Counter(len(row) for row in rows.values()).most_common(1)[0][0]
        header_line = _find_header(rows, width, landmarks)
        if header_line:
            header, skipped = tuple(rows[header_line]), header_line
        else:
            header, skipped = (), next(n for n, row in rows.items() if len(row) == width) - 1
        below = next(((line, row) for line, row in rows.items() if line > skipped), None)
        units: tuple[str, ...] = ()
        if (
            header
            and below
            and len(rows) > 3
            and not any(cell[:1].isdigit() or _NUMBER.fullmatch(cell) for cell in below[1])
        ):
            skipped, units = below[0], tuple(below[1]) * (tuple(below[1]) != header)
        cells = [cell for line, row in rows.items() if line > skipped for cell in row]
        if not cells and len(lines) < SAMPLE_LINES:
            raise EmptyFile(f"{name} has a header but no rows.")
        decimal = _decimal(name, separator, [cell for cell in cells if _NUMBER.fullmatch(cell)])
        return cls(name, opener, separator, decimal, header, units, len(header) or width, skipped)

    def chunks(self, text: Collection[int] = ()) -> Iterator[pd.DataFrame]:
        """The rows that hold anything, indexed by line number, with columns numbered from 0.

        The columns in `text` stay text. Pass the others through `numbers`.
        """
        with _text(self.name, self.opener) as stream:
            for _ in range(self.skipped):
                stream.readline()
            spare = self.width + np.arange(2)  # room for trailing separators
            reader = pd.read_csv(
                stream, sep=self.separator, decimal=self.decimal, names=range(spare[-1] + 1),
                dtype=dict.fromkeys(text, object), keep_default_na=False, na_values=[""],
                skip_blank_lines=False, skipinitialspace=True, index_col=False, low_memory=False,
                chunksize=max(1, CHUNK_CELLS // self.width),
            )  # fmt: skip
            for chunk in self._checked(reader):
                chunk.index += self.skipped + 1
                if (excess := chunk[spare].notna().any(axis=1)).any():
                    raise HarError(self._too_wide(excess.idxmax()))
                yield chunk.drop(columns=spare).dropna(how="all")

    def numbers(self, cells: pd.Series) -> pd.Series:
        """One column as floats, with NaN wherever it holds something else."""
        if cells.dtype.kind not in "iuf":
            text = cells.astype(str).str.strip().str.replace("−", "-")
            if self.decimal == ",":  # so a point is a thousands mark, or a mistake
                text = text.str.replace(".", "?")
                text = text.str.replace(",", ".")
            cells = pd.to_numeric(text, errors="coerce")
        values = cells.astype(float)
        return values.where(values.abs() < 3.4e38)  # float32's range

    def fault(self, cells: pd.Series, line: int) -> HarError:
        """The error for a cell that should have held a value."""
        column = self.header[cells.name] if self.header else cells.name + 1
        place = f"{self.name}, line {line}, column {column!r}"
        if pd.isna(cells[line]):
            return HarError(f"{place} is empty. Fill it in or delete the row.")
        style = " with a decimal comma, like the others" if self.decimal == "," else ""
        return HarError(f"{place}: {str(cells[line])[:40]!r} is not a number{style}.")

    def _checked(self, reader: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        while True:
            try:
                with warnings.catch_warnings(action="ignore", category=pd.errors.ParserWarning):
                    chunk = next(reader, None)
            except pd.errors.ParserError as error:
                if found := re.search(r"fields in line (\d+)", str(error)):
                    raise HarError(self._too_wide(int(found[1]) + self.skipped)) from error
                raise HarError(f"{self.name} is not a well-formed table: {error}") from error
            if chunk is None:
                return
            yield chunk

    def _too_wide(self, line: int) -> str:
        return (
            f"{self.name}, line {line}: more than {self.width} values. If its numbers have decimal "
            "commas, save the file with semicolons between the columns."
        )


@contextmanager
def _text(name: str, opener: Opener) -> Iterator[IO[str]]:
    try:
        with io.TextIOWrapper(opener(), encoding="utf-8-sig") as stream:
            yield stream
    except UnicodeDecodeError:
        raise HarError(f"{name} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    except (OSError, EOFError, RuntimeError, csv.Error, zipfile.BadZipFile, zlib.error) as error:
        raise HarError(f"cannot read {name}: {error}.") from error


def _split(name: str, lines: list[str]) -> tuple[str, dict[int, list[str]]]:
    """The separator, and the cells of each line that has any, by line number."""
    filled = {n: line for n, line in enumerate(lines, 1) if line.strip(' \t\n,;|"')}
    # A comma comes late, because it may be a decimal mark between the real separators.
    for separator in ("\t", ";", "|", ",", r"\s+"):
        rows = {}
        for number, line in filled.items():
            text, mark = (" ".join(line.split()), " ") if len(separator) > 1 else (line, separator)
            row = [
                cell.strip()
                for cell in next(csv.reader([text], delimiter=mark, skipinitialspace=True))
            ]
            while row and not row[-1]:
                row.pop()
            rows[number] = row
        if 2 * sum(len(row) > 1 for row in rows.values()) > len(rows):
            return separator, rows
    if not filled:
        raise EmptyFile(f"{name} is empty.")
    raise HarError(f"{name} has no columns that can be told apart.")


def _find_header(rows: dict[int, list[str]], width: int, landmarks: Collection[str]) -> int:
    """The header's line number, or 0."""
    above = []
    for line, row in rows.items():
        cells = [cell for cell in row if cell]
        if len(row) >= width and any(cell.casefold() in landmarks for cell in cells):
            return line
        numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)
        if len(row) >= width and 2 * numbers >= len(cells):
            break
        if not numbers and not row[0].startswith("#" if len(row) < width else "##"):
            above.append((len(cells), -line))
    cells_in_it, line = max(above, default=(0, 0))
    return -line if 2 * cells_in_it > width or cells_in_it > 2 else 0


def _decimal(name: str, separator: str, numbers: list[str]) -> str:
    mark = max(".,", key=lambda mark: sum(mark in number for number in numbers))
    marked = [number for number in numbers if mark in number]
    if marked and (mark == "," or separator == ";") and all(map(_THOUSANDS.fullmatch, marked)):
        raise HarError(
            f"{name}: {marked[0]} could have a decimal mark or a thousands mark. Save the numbers "
            "without thousands marks, or with decimal points and commas between the columns."
        )
    return mark
