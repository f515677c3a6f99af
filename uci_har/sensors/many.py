"""Many bundles, in order. Short files are read by Python more than by NumPy, so threads would not
share the work; where there are enough of them, other processes do.
"""

import logging
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from itertools import groupby, islice
from logging.handlers import QueueHandler
from pathlib import Path
from queue import SimpleQueue

from uci_har.errors import HarError
from uci_har.sensors.files import Bundle
from uci_har.sensors.hints import Hints
from uci_har.sensors.reader import read_found
from uci_har.sensors.recording import Recording
from uci_har.tuning import tune_memory

SHORT_BYTES = 2 << 20
"""A few minutes. Several tasks' recordings wait in memory, so longer ones are read in turn."""
WORTH_PROCESSES = 300
"""Short files in a row. Reading them takes several times as long as starting a process."""
FILES_PER_TASK = 25
TASKS_AHEAD = 4
"""For each process: enough to keep it busy while the first recording's model is being loaded."""
Reading = list[Recording] | HarError
"""A bundle's recordings, or why it has none."""


def read_each(
    found: Sequence[Bundle], hints: Hints, processes: int
) -> Generator[Reading, None, None]:
    for are_suited, run in groupby(found, key=_suits_a_process):
        bundles = list(run)
        if are_suited and processes > 1 and len(bundles) >= WORTH_PROCESSES:
            yield from _in_processes(bundles, hints, processes)
        else:
            yield from (_read(bundle, hints) for bundle in bundles)


def _suits_a_process(bundle: Bundle) -> bool:
    """Not if it lies within a larger archive, which every task would have to open anew."""
    return bundle.size < SHORT_BYTES and Path(bundle.path).exists()


def _read(bundle: Bundle, hints: Hints) -> Reading:
    try:
        return read_found(bundle, hints)
    except HarError as error:
        return error


def _in_processes(bundles: list[Bundle], hints: Hints, processes: int) -> Iterator[Reading]:
    # A fork would copy the engines' threads in the middle of their work.
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), _prepare_process)
    firsts = range(0, len(bundles), FILES_PER_TASK)
    tasks = (pool.submit(_task, bundles[n : n + FILES_PER_TASK], hints) for n in firsts)
    try:
        with _ignoring_interrupts():
            pending = deque(islice(tasks, TASKS_AHEAD * processes))
        while pending:
            pending.extend(islice(tasks, 1))
            for reading, notices in pending.popleft().result():
                for notice in notices:
                    logging.getLogger(notice.name).handle(notice)
                yield reading
    except BrokenProcessPool as error:
        raise HarError("a process that read the files was killed, perhaps for memory.") from error
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _ignoring_interrupts() -> Iterator[None]:
    """Processes that start meanwhile inherit that, so Ctrl-C cannot break into their imports."""
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _prepare_process() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops it
    threading.Thread(target=_end_with_parent, daemon=True).start()
    tune_memory()


def _end_with_parent() -> None:
    """If that is killed, this one would wait for tasks for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _task(bundles: list[Bundle], hints: Hints) -> list[tuple[Reading, list[logging.LogRecord]]]:
    """In another process: each reading, with what was logged meanwhile."""
    notices: SimpleQueue[logging.LogRecord] = SimpleQueue()
    logging.getLogger("uci_har").handlers = [QueueHandler(notices)]
    results = []
    for bundle in bundles:
        reading = _read(bundle, hints)
        results.append((reading, [notices.get() for _ in range(notices.qsize())]))
    return results
