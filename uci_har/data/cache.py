"""Parsed arrays, kept in the user's cache folder until their source changes."""

import hashlib
import logging
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from uci_har import __version__
from uci_har.errors import HarError
from uci_har.storage import cache_folder, replacing, trim_cache

Arrays = dict[str, np.ndarray]

log = logging.getLogger(__name__)


def cached(name: str, sources: Iterable[Path], parse: Callable[[], Arrays]) -> Arrays:
    """The arrays that `parse` returns, from the cache if no file in `sources` has changed."""
    files = {str(path.resolve()): path.stat() for path in sorted(sources)}
    # A copy can preserve a file's size and modification time, but not its change time.
    stamp = repr(
        [__version__, *((s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in files.values())]
    )
    key = hashlib.sha256(repr(list(files)).encode()).hexdigest()[:16]
    entry = cache_folder() / "arrays" / f"{name}-{key}.npz"
    try:
        with entry.open("rb") as file, np.load(file) as stored:
            if stored["stamp"] == stamp:
                return {name: stored[name] for name in stored if name != "stamp"}
    except Exception:  # absent or damaged, in whichever way: the source is the truth
        log.debug("no usable cache at %s", entry)
    arrays = parse()
    trim_cache(entry.parent)
    try:
        with replacing(entry) as scratch:
            np.savez(scratch, allow_pickle=False, stamp=stamp, **arrays)
    except HarError as error:
        log.warning("Going on without a cache: %s", error)
    return arrays
