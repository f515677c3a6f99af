"""Work that NumPy and pandas do without the GIL, shared among the cores."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor


def core_count() -> int:
    """How many this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


CORES = min(4, core_count())
"""That are used. More would wait for the main thread, and each needs memory of its own."""


def in_threads[Part, Result](
    function: Callable[[Part], Result], parts: Sequence[Part]
) -> list[Result]:
    """The result for each part. A single part starts no thread, which a short file would notice."""
    if len(parts) < 2:
        return [function(part) for part in parts]
    pool = ThreadPoolExecutor(CORES)
    try:
        return list(pool.map(function, parts))
    finally:
        pool.shutdown(cancel_futures=True)
