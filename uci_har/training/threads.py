"""Several fits at once. Threads share the data and compiled programs, and XLA releases the GIL."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from uci_har.inference.model import Epoch
from uci_har.training.fit import OnEpoch


@contextmanager
def side_by_side(threads: int) -> Iterator[Callable[..., Future[Any]]]:
    """Yield `submit(work, on_epoch)`, which runs `work(on_epoch=...)` on a thread.

    Leaving the block early, as Ctrl-C does, stops every fit at the end of its epoch.
    """
    stop = threading.Event()

    def submit(work: Callable[..., Any], on_epoch: OnEpoch | None = None) -> Future[Any]:
        def check(epoch: Epoch) -> None:
            if stop.is_set():
                raise InterruptedError
            if on_epoch:
                on_epoch(epoch)

        return pool.submit(work, on_epoch=check)

    pool = ThreadPoolExecutor(threads)
    try:
        yield submit
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
