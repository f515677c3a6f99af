"""Arrays that may be too long for memory, and the way to work on them: a piece at a time.

A week at 100 Hz is 2 GB of readings and times. A `LongArray` is a NumPy array while it is small,
and a `DiskArray` beyond that. The functions here take either, so other code need not know which.
"""

import math
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import IO, Any, Literal

import numpy as np

from uci_har.errors import HarError
from uci_har.storage import cache_folder

MOST_IN_MEMORY = 64 << 20
"""Bytes of one array: fifteen hours of a sensor at 100 Hz."""
PIECE = 1 << 18
"""Rows at a time, to stay in the processor's cache."""
PAGE = 1 << 12
"""Rows at a time where they may be wide, or where only a few are wanted."""


class _Scratch:
    """A file with no name, which is gone when nothing refers to it or the process ends."""

    def __init__(self) -> None:
        self._file, self._lock = _temporary_file(), threading.Lock()
        weakref.finalize(self, self._file.close)

    def append(self, content: bytearray) -> None:
        written = 0
        try:
            while written < len(content):
                written += self._file.write(memoryview(content)[written:])
        except OSError as error:
            raise HarError(
                f"cannot keep a long recording on the disk while it is read: {error.strerror}. "
                "Make room, or set UCI_HAR_CACHE to a folder that has some."
            ) from error

    def read_into(self, rows: np.ndarray, offset: int) -> None:
        unfilled = rows.reshape(-1).view(np.uint8)
        with self._lock:
            self._file.seek(offset)
            while len(unfilled):  # one read gives at most 2 GB
                unfilled = unfilled[self._file.readinto(unfilled) :]  # type: ignore[attr-defined]


def _temporary_file() -> IO[bytes]:
    """In the cache if it can be, because the usual temporary folder is often in memory itself."""
    with suppress(OSError):
        cache_folder().mkdir(parents=True, exist_ok=True)
        return tempfile.TemporaryFile(buffering=0, dir=cache_folder())
    return tempfile.TemporaryFile(buffering=0)


@dataclass(frozen=True, eq=False)
class DiskArray:
    """Rows in a temporary file. A plain slice reads nothing; `np.asarray` reads them all."""

    scratch: _Scratch
    rows: range  # which of the file's
    row_shape: tuple[int, ...]
    dtype: np.dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self), *self.row_shape

    def __len__(self) -> int:
        return len(self.rows)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        rows = np.empty(self.shape, self.dtype)
        row_bytes = math.prod(self.row_shape) * self.dtype.itemsize
        self.scratch.read_into(rows, self.rows.start * row_bytes)
        return np.asarray(rows, dtype)

    def __getitem__(self, key: Any) -> Any:
        """One row, a slice, or the rows that a mask or an array of row numbers picks."""
        if isinstance(key, int | np.integer):
            row = self.rows[key]
            return np.asarray(replace(self, rows=range(row, row + 1)))[0]
        if isinstance(key, slice) and key.step is None:
            return replace(self, rows=self.rows[key])
        if isinstance(key, slice):
            key = row_numbers(range(len(self))[key])
        if key.dtype == bool:
            return joined(np.asarray(self[part])[key[part]] for part in slices(len(self)))
        return joined(rows for numbers in pieces(key) for rows in self._taken(numbers))

    def searchsorted(self, values: Any, side: Literal["left", "right"] = "left") -> Any:
        values = np.asarray(values)
        firsts = PAGE * np.maximum(self._page_starts.searchsorted(values, side) - 1, 0)
        places = np.array(firsts)
        for first in np.unique(firsts):
            page, inside = np.asarray(self[first : first + PAGE]), firsts == first
            places[inside] += page.searchsorted(values[inside], side)
        return places[()]

    @cached_property
    def _page_starts(self) -> np.ndarray:
        return np.asarray(self[::PAGE])

    def _taken(self, numbers: np.ndarray) -> Iterator[np.ndarray]:
        """Rows that lie near each other are read together."""
        for near in np.split(numbers, np.flatnonzero(np.diff(numbers // PAGE)) + 1):
            first, last = (near.min(), near.max()) if len(near) else (0, -1)
            yield np.asarray(self[first : last + 1])[near - first]


LongArray = np.ndarray | DiskArray


class Spool:
    """Collects rows, and moves them to the disk whenever they are too many.

    Only their bytes are kept, so every part must have the type and the row shape of the first.
    """

    def __init__(self) -> None:
        self._waiting = bytearray()
        self._scratch: _Scratch | None = None
        self._length = 0
        self._form: tuple[tuple[int, ...], np.dtype] | None = None

    def append(self, rows: np.ndarray) -> None:
        form = rows.shape[1:], rows.dtype
        self._form = self._form or form
        if form != self._form:
            raise TypeError(f"rows of {form} cannot follow rows of {self._form}.")
        self._waiting += rows.ravel().data
        self._length += len(rows)
        if self._scratch or len(self._waiting) > MOST_IN_MEMORY:
            self._scratch = self._scratch or _Scratch()
            self._scratch.append(self._waiting)
            self._waiting = bytearray()

    def array(self) -> LongArray:
        """Of all that was appended. Nothing more can be."""
        assert self._form is not None
        row_shape, dtype = self._form
        if self._scratch:
            return DiskArray(self._scratch, range(self._length), row_shape, dtype)
        return np.frombuffer(self._waiting, dtype).reshape(self._length, *row_shape)


def joined(parts: Iterable[np.ndarray]) -> LongArray:
    spool = Spool()
    for part in parts:
        spool.append(part)
    return spool.array()


def concatenated(arrays: Sequence[LongArray]) -> LongArray:
    if len(arrays) == 1:
        return arrays[0]
    return joined(np.asarray(array[part]) for array in arrays for part in slices(len(array), PAGE))


def slices(length: int, size: int | None = None) -> list[slice]:
    """As few as will do, and of equal length, so that none is too short to judge by."""
    count = max(1, math.ceil(length / (size or PIECE)))
    return [slice(*ends) for ends in pairwise(length * n // count for n in range(count + 1))]


def pieces(array: LongArray, overlap: int = 0) -> Iterator[np.ndarray]:
    """Each also has the first `overlap` rows of the next."""
    return (np.asarray(array[part.start : part.stop + overlap]) for part in slices(len(array)))


def long_piecewise(
    function: Callable[..., np.ndarray], *arrays: LongArray, margin: int = 0,
    size: int | None = None,
) -> LongArray:  # fmt: skip
    """`function(*arrays)`, if each row of that depends only on the rows within `margin` of it."""

    def of_piece(part: slice) -> np.ndarray:
        first = max(0, part.start - margin)
        result = function(*(np.asarray(array[first : part.stop + margin]) for array in arrays))
        return result[part.start - first : part.stop - first]

    if len(arrays[0]) > (size or PIECE):
        return joined(map(of_piece, slices(len(arrays[0]), size)))
    return function(*map(loaded, arrays))


def piecewise(function: Callable[..., np.ndarray], *arrays: LongArray, **how: int) -> np.ndarray:
    """`long_piecewise`, for a result that memory can hold, such as a mask."""
    return loaded(long_piecewise(function, *arrays, **how))


def loaded(array: LongArray) -> np.ndarray:
    """In memory. Unlike `np.asarray`, it lets the recogniser's symbols through."""
    return np.asarray(array) if isinstance(array, DiskArray) else array


def row_numbers(rows: range) -> LongArray:
    parts = (rows[part] for part in slices(len(rows)))
    return joined(np.arange(part.start, part.stop, part.step, dtype=np.int32) for part in parts)


def accumulated(operation: np.ufunc, parts: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """`operation.accumulate`, carried on from each part into the next."""
    so_far = None
    for part in parts:
        part = operation.accumulate(part)
        if so_far is not None:
            part = operation(so_far, part)
        so_far = part[-1]
        yield part
