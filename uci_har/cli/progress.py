"""Progress bars for many runs, and for the files of a study. Only a terminal shows them."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from uci_har.experiments.runs import Run

if TYPE_CHECKING:  # `predict` should not wait for the training code to load
    from uci_har.experiments.experiment import Experiment

FILES_BAR = "{n} of {total} done |{bar}| {elapsed}, {remaining} left"

# The default lock is shared between processes, and Python warns that it has leaked after a `kill`.
tqdm.set_lock(threading.RLock())


@contextmanager
def progress(*experiments: "Experiment") -> Iterator[Callable[[object], object]]:
    """Yield the function to call as each run ends."""
    total = sum(len(experiment.keys) for experiment in experiments)
    with tqdm(total=total, unit="run", leave=False, disable=None) as bar:
        yield lambda _: bar.update()


def with_progress(experiment: "Experiment") -> list[Run]:
    with progress(experiment) as advance:
        return experiment.run(on_run=advance)


@contextmanager
def study_progress(sources: Sequence[str]) -> Iterator[Callable[[str], object]]:
    """Yield the function to call with each labelled recording's source. Notices go above the bar.

    Sources are read in order, so those that were left out count as done once they are passed.
    """
    done_after = {source: number for number, source in enumerate(sources, 1)}
    with (
        tqdm(total=len(sources), bar_format=FILES_BAR, leave=False, disable=None) as bar,
        logging_redirect_tqdm([logging.getLogger("uci_har")]),
    ):
        yield lambda source: bar.update(done_after.get(source, bar.n) - bar.n)
