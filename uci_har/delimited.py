"""Delimited text as people really save it: any common separator, decimal commas, titles, gaps."""

import csv
import io
import math
import re
import zipfile
import zlib
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice, zip_longest
from typing import IO, Self

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes

from uci_har.errors import HarError

Opener = Callable[[], IO[bytes]]
SAMPLE_LINES = 200
MAX_LINE = 1 << 20
BLOCK = 1 << 22
"""Characters that are parsed at a time."""
PARSERS = 3
"""Blocks that are parsed at once, which pandas does without the GIL."""
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
"""A table has too few letters to choose among more: one `²` would pass for Japanese."""
FLOAT32_MAX = 3.4e38
_UNREADABLE = (
    OSError, EOFError, RuntimeError, UnicodeError,
    csv.Error, pd.errors.ParserError, zipfile.BadZipFile, zlib.error,
)  # fmt: skip
_NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)(([eE]|×10\^)[-+−]?\d+)?")
_THOUSANDS = re.compile(r"[-−]?[1-9]\d{0,2}[.,]\d{3}")
_HUNDREDS = re.compile(r"\n[-−]?[1-9]\d\d\n")  # on a line of its own


class EmptyFile(HarError):
    """Some apps write one for each sensor that was not used."""


@dataclass(frozen=True)
class Table:
    """A file's layout, found from its first lines. `header` is empty if the file has none."""

    name: str
    opener: Opener
    header: tuple[str, ...]
    width: int
    separator: str = ","
    decimal: str = "."
    title: str = ""  # the lines above the header
    units: tuple[str, ...] = ()  # a row of them below the header, if there is one
    skipped: int = 0  # the lines above the first row of data
    first_rows: tuple[list[str], ...] = field(default=(), repr=False)
    size: int = 0  # in bytes, where that is known
    encoding: str | None = None

    @classmethod
    def open(
        cls, name: str, opener: Opener, landmarks: Collection[str] = (), size: int = 0
    ) -> Self:
        """`landmarks` are lower-case column names, any of which marks the header row."""
        with open_text(name, opener) as stream:
            lines = list(islice(iter(lambda: stream.readline(MAX_LINE), ""), SAMPLE_LINES))
            if any(len(line) == MAX_LINE for line in lines):
                raise HarError(f"{name} has a line of over {MAX_LINE:,} characters: not a table.")
            separator, rows = _split(name, lines)
        width = Counter(len(row) for row in rows.values()).most_common(1)[0][0]
        skipped = _find_header(rows, width, landmarks)
        header = tuple(rows.get(skipped, ()))
        if not header:
            skipped = next(line for line, row in rows.items() if len(row) == width) - 1
        title = "".join(lines[: skipped - 1 if header else skipped])

        below = [line for line in rows if line > skipped]
        units: tuple[str, ...] = ()
        if header and len(below) > 2 and not any(map(_is_value, rows[below[0]])):
            skipped = below.pop(0)
            if tuple(rows[skipped]) != header:
                units = tuple(cell.strip("-") for cell in rows[skipped])
        if not below and len(lines) < SAMPLE_LINES:
            raise EmptyFile(f"{name} has a header but no rows.")
        if len(header) == width - 1 and all(lines[line - 1].startswith('"') for line in below):
            header = ("", *header)  # R writes no heading above its row names
        data = tuple(rows[line] for line in below)
        decimal = _decimal(name, separator, data)
        width = len(header) or width
        return cls(
            name, opener, header, width, separator, decimal, title, units, skipped, data, size,
            stream.encoding,
        )  # fmt: skip

    def column_names(self, given: Sequence[str]) -> tuple[str, ...]:
        """Those `given` with `--columns`, or else the header."""
        if given and len(given) != self.width:
            raise HarError(
                f"{self.name} has {self.width} columns, but `--columns` names {len(given)}."
            )
        return tuple(given or self.header)

    def is_surely_longer_than(self, rows: int) -> bool:
        """A file that is large enough has its lines counted, which is far quicker than parsing."""
        shortest = min(map(len, map(self.separator.join, self.first_rows)), default=0)
        if self.size <= rows * shortest:
            return False
        lines = -self.skipped
        with _naming_faults(self.name), self.opener() as file:
            while lines <= rows and (block := file.read(BLOCK)):
                lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
        return lines > rows

    def chunks(
        self, text: Collection[int] = (), categories: Collection[int] = (), tolerance: float = 0
    ) -> Iterator[pd.DataFrame]:
        """The rows that hold anything, indexed by line number, with columns numbered from 0.

        Args:
            text, categories: columns that stay text. Pass the others through `numbers`.
            tolerance: the share of lines that may have too many values. Their rows are empty.
        """
        types = dict.fromkeys(text, "object") | dict.fromkeys(categories, "category")
        line = self.skipped + 1
        for rows in self._parsed_blocks(types, tolerant=tolerance > 0):
            rows.index = pd.RangeIndex(line, line + len(rows))
            line += len(rows)
            too_wide = pd.notna(rows[self.width].values)
            rows = rows.iloc[:, :-1]
            if too_wide.sum() > math.ceil(tolerance * len(rows)):
                raise HarError(
                    f"{self.name}, line {rows.index[too_wide][0]}: more than {self.width} values. "
                    "If its numbers have decimal commas, save it with semicolons between the "
                    "columns. If it is garbled there, export or copy it again."
                )
            filled = rows.dropna(how="all") if pd.isna(rows[0].values).any() else rows
            yield filled.mask(pd.Series(too_wide, rows.index), axis=0) if too_wide.any() else filled

    def numbers(self, cells: pd.Series) -> pd.Series:
        """`floats`, by line number."""
        return pd.Series(self.floats(cells), cells.index, name=cells.name, copy=False)

    def floats(self, cells: pd.Series) -> np.ndarray:
        """One column as floats, with NaN wherever it holds something else."""
        if cells.dtype.kind not in "iuf":
            text = cells.astype(str).str.normalize("NFKC").str.strip()
            text = text.str.replace("−", "-").str.replace("×10^", "e")
            text = self._without_thousands_marks(text)
            if self.decimal == ",":  # so a point that is left is a mistake
                text = text.str.replace(".", "?").str.replace(",", ".")
            cells = pd.to_numeric(text, errors="coerce")
        values = np.asarray(cells.values, float)
        return np.where(np.abs(values) < FLOAT32_MAX, values, np.nan)

    def fault(self, cells: pd.Series, line: int) -> HarError:
        """The error for a cell that should have held a value."""
        column = self.header[cells.name] if self.header else cells.name + 1
        place = f"{self.name}, line {line}, column {column!r}"
        if pd.isna(cells[line]):
            return HarError(f"{place} is empty. Fill it in or delete the row.")
        style = " with a decimal comma, like the others" if self.decimal == "," else ""
        return HarError(f"{place}: {str(cells[line])[:40]!r} is not a number{style}.")

    def _without_thousands_marks(self, text: pd.Series) -> pd.Series:
        """Where they are certain: 1 234, 1,234,567, 1,234.5, or 1,234 among whole numbers."""
        mark = re.escape("," if self.decimal == "." else ".")
        # In a column with decimals, one mark alone could be a mistyped decimal mark.
        fewest = 2 if text.str.contains(self.decimal, regex=False).any() else 1
        groups = rf"([ '\u2019]\d{{3}})+|({mark}\d{{3}}){{{fewest},}}|{mark}\d{{3}}(?=[.,])"
        grouped = rf"^-?[1-9]\d{{0,2}}({groups})(?!\d)"
        return text.str.replace(grouped, lambda found: re.sub(r"[^-\d]", "", found[0]), regex=True)

    def _parsed_blocks(self, types: dict[int, str], tolerant: bool) -> Iterator[pd.DataFrame]:
        parse = self._parse_lines if tolerant else self._parse
        pending: deque[Future[pd.DataFrame]] = deque()
        text = open_text(self.name, self.opener, self.encoding)
        with text as stream, ThreadPoolExecutor(PARSERS) as pool:
            for _ in range(self.skipped):
                stream.readline()
            while block := stream.read(BLOCK) + stream.readline(MAX_LINE):
                if len(block) < BLOCK and not pending:  # a short file is not worth a thread
                    yield parse(block, types)
                    continue
                pending.append(pool.submit(parse, block, types))
                if len(pending) == PARSERS:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()

    def _parse_lines(self, block: str, types: dict[int, str]) -> pd.DataFrame:
        """A stray quotation mark spoils its own line, and does not swallow those below."""
        with suppress(pd.errors.ParserError):
            rows = self._parse(block, types)
            if '"' not in block or len(rows) >= block.count("\n"):
                return rows
        lines = ("?" if line.count('"') % 2 else line for line in block.split("\n"))
        return self._parse("\n".join(lines), types)

    def _parse(self, block: str, types: dict[int, str]) -> pd.DataFrame:
        """The rows, with one column more than the table has."""
        if self.separator != ";" and ";" in block:  # as a line's closing mark
            block = re.sub(r"; *$", "", block, flags=re.MULTILINE)
        columns = range(self.width + 1)
        zeros = self.separator.join("0" for _ in columns)  # pandas sizes a table by its first row
        rows = pd.read_csv(
            io.BytesIO(f"{zeros}\n{block}".encode()),
            sep=r"\s+" if self.separator == " " else self.separator, decimal=self.decimal,
            header=None, usecols=columns, dtype=types or None, keep_default_na=False,
            na_values=[""], skip_blank_lines=False, low_memory=False,
            skipinitialspace=" " in block,  # which takes a third longer
        )  # fmt: skip
        return rows.iloc[1:]


@contextmanager
def _naming_faults(name: str) -> Iterator[None]:
    try:
        yield
    except _UNREADABLE as error:
        raise HarError(f"cannot read {name}: {error}.") from error


@contextmanager
def open_text(name: str, opener: Opener, encoding: str | None = None) -> Iterator[io.TextIOWrapper]:
    """A file's text. Unless it is known, the encoding is the one that its first lines have."""
    with _naming_faults(name):
        encoding = encoding or _encoding(name, opener)
        with io.TextIOWrapper(opener(), encoding, errors="replace") as stream:
            yield stream


def _encoding(name: str, opener: Opener) -> str:
    with opener() as file:
        head = file.read(MAX_LINE)
        if rest_of_line := file.readline(MAX_LINE):
            head += rest_of_line
            head = head[: len(head) // 2 * 2]  # UTF-16 has two bytes to a newline
    # Rows of numbers score badly as prose, so one letter is scored, with a threshold that none
    # reaches. Every byte still has to fit.
    match = from_bytes(head, steps=1, chunk_size=1, threshold=9, cp_isolation=ENCODINGS).best()
    if match is None or "\0" in str(match)[:2]:  # as in UTF-16 without its byte order mark
        raise HarError(
            f"{name} is not text in a known encoding. Save it as 'CSV UTF-8'. If part of it is "
            "garbled, export or copy it again."
        )
    return "utf_8_sig" if match.encoding == "utf_8" else match.encoding


def _cells(line: str, separator: str) -> list[str]:
    """A line's cells, without the empty ones at the end."""
    if separator != ";":
        line = line.rstrip().removesuffix(";")
    if separator == " ":
        line = " ".join(line.split())
    cells = line.split(separator)
    if '"' in line:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    cells = list(map(str.strip, cells))
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _split(name: str, lines: list[str]) -> tuple[str, dict[int, list[str]]]:
    """The separator, and the cells of each line that has any, by line number."""
    filled = {n: line for n, line in enumerate(lines, 1) if line.strip(' \t\n,;|"')}
    if not filled:
        raise EmptyFile(f"{name} is empty.")
    # A comma comes late, because it may be a decimal mark between the real separators.
    best: tuple[str, dict[int, list[str]]] | None = None
    for separator in ("\t", ";", "|", ",", " "):
        if best and (separator == " " or all(len(row) > 1 for row in best[1].values())):
            break  # a space would split any title
        if separator != " " and not any(separator in line for line in filled.values()):
            continue  # no line has this separator, so splitting would be wasted work
        rows = {number: _cells(line, separator) for number, line in filled.items()}
        splits_most = 2 * sum(len(row) > 1 for row in rows.values()) > len(rows)
        if splits_most and (best is None or _alone_splits_header(rows, best[1])):
            best = separator, rows
    if best is None:
        raise HarError(f"{name} has no columns that can be told apart.")
    return best[0], {number: row for number, row in best[1].items() if row}


def _alone_splits_header(rows: dict[int, list[str]], rival: dict[int, list[str]]) -> bool:
    """Whether the table in `rows` starts at a line that the rival separator leaves whole."""
    width = Counter(map(len, rows.values())).most_common(1)[0][0]
    header = next(line for line, row in rows.items() if len(row) == width)
    splits_the_rest = all(len(row) > 1 for line, row in rows.items() if line > header)
    # Decimal commas split rows as well, but leave numbers on both sides of the real separator.
    is_text = not all(_NUMBER.fullmatch(cell) for cell in rival[max(rival)])
    return len(rival[header]) == 1 and splits_the_rest and is_text


def _is_value(cell: str) -> bool:
    return cell[:1].isdigit() or bool(_NUMBER.fullmatch(cell))


def _find_header(rows: dict[int, list[str]], width: int, landmarks: Collection[str]) -> int:
    """The header's line number, or 0: the first of the fullest rows of words above the data."""
    names_in: dict[int, int] = {}
    for line, row in rows.items():
        cells = [cell for cell in row if cell]
        if len(row) >= width and any(cell.casefold() in landmarks for cell in cells):
            return line
        numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)
        if len(row) >= width and 2 * numbers >= len(cells):
            break
        if not numbers and not row[0].startswith("#" if len(row) < width else "##"):
            names_in[line] = len(cells)
    line = max(names_in, key=names_in.__getitem__, default=0)
    # A title has few cells. A header names more than two columns, or more than half of them.
    return line if line and names_in[line] > min(2, width / 2) else 0


def _decimal(name: str, separator: str, rows: tuple[list[str], ...]) -> str:
    """The decimal mark, unless it could as well be a thousands mark."""
    columns = ["\n".join(["", *cells, ""]) for cells in zip_longest(*rows, fillvalue="")]
    whole = "".join(columns)

    def numbers_with(mark: str, text: str) -> Iterator[str]:
        return (cell for cell in text.split("\n") if mark in cell and _NUMBER.fullmatch(cell))

    mark = "."
    if "," in whole:
        mark = max(".,", key=lambda mark: len([*numbers_with(mark, whole)]))
    # Beside whole numbers such as 998, a 1.002 may well be a thousand and two.
    suspects = [column for column in columns if _HUNDREDS.search(column)]
    if mark == "," or separator == ";":
        suspects.append(whole)
    for suspect in suspects:
        marked = list(numbers_with(mark, suspect))
        if marked and all(map(_THOUSANDS.fullmatch, marked)):
            raise HarError(
                f"{name}: {marked[0]} could have a decimal mark or a thousands mark. Save the "
                "numbers without thousands marks, or all with the same number of decimals."
            )
    return mark


def as_text(cell: str) -> str:
    """A cell to write. A spreadsheet would run one that begins like a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
