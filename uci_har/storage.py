"""The cache folder, and atomic writes."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePath
from typing import Any

import platformdirs

from uci_har.errors import HarError

MAX_CACHE_BYTES = 512 << 20
"""For each of the cache's folders."""
_DATA_SUFFIXES = (".csv", ".tsv", ".txt", ".gz", ".xls", ".xlsx", ".json", ".ts", ".zip")
"""The files that may be read from a folder of data."""
_scratch_files: set[Path] = set()
"""Those that `replacing` has handed out, and not yet moved or removed."""


def cache_folder() -> Path:
    return Path(os.environ.get("UCI_HAR_CACHE") or platformdirs.user_cache_dir("uci-har"))


def trim_cache(folder: Path) -> None:
    """Delete the files that were used longest ago, until the rest are within the bound."""
    with suppress(OSError):  # another run may be doing the same
        total = 0
        for file in sorted(folder.iterdir(), key=lambda file: -file.stat().st_atime):
            total += file.stat().st_size
            if total > MAX_CACHE_BYTES:
                file.unlink()


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path`, in one step, once the block has succeeded."""
    target = Path(path).expanduser().resolve()
    scratch = target.with_name(f".{os.urandom(6).hex()}.part{target.suffix}")
    try:
        check_writable(path)
        target.parent.mkdir(parents=True, exist_ok=True)
        _scratch_files.add(scratch)
        try:
            yield scratch
            with scratch.open("ab") as file:
                os.fsync(file.fileno())
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
            _scratch_files.discard(scratch)
    except OSError as error:
        raise HarError(f"cannot write {path}: {error.strerror or error}.") from error


def remove_scratch_files() -> None:
    """For a process that is about to end in the middle of its writes."""
    for scratch in _scratch_files.copy():
        with suppress(OSError):
            scratch.unlink()


def write_together(contents: Mapping[Any, bytes]) -> None:
    """Replace files, given by their paths, only once all of them have been written."""
    with ExitStack() as files:
        for path, content in contents.items():
            files.enter_context(replacing(path)).write_bytes(content)


def check_writable(*paths: str | Path | None, inputs: Iterable[str | PurePath | None] = ()) -> None:
    """Refuse a bad destination before the work that would be lost, not after it."""
    taken = {Path(path).expanduser().resolve() for path in filter(None, inputs)}
    for path in filter(None, paths):
        target = Path(path).expanduser().resolve()
        is_data = target.is_file() and target.suffix.lower() in _DATA_SUFFIXES
        is_in_an_input_folder = not taken.isdisjoint(target.parents)
        if target in taken or (is_data and is_in_an_input_folder):
            raise HarError(
                f"writing {path} would destroy a file that this command uses. Give another name."
            )
        taken.add(target)
        if target.exists() and not target.is_file():
            raise HarError(f"cannot write {path}: it is not a regular file. Give a file name.")
        folder = next(parent for parent in target.parents if parent.exists())
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise HarError(f"cannot write {path}: {folder} is not a folder that you can write to.")
