"""A progress bar for many runs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

from uci_har.experiments.experiment import Experiment
from uci_har.experiments.runs import Run


@contextmanager
def progress(*experiments: Experiment) -> Iterator[Callable[[object], object]]:
    """Yield the function to call as each run ends."""
    total = sum(len(experiment.keys) for experiment in experiments)
    with tqdm(total=total, unit="run", leave=False, disable=None) as bar:
        yield lambda _: bar.update()


def with_progress(experiment: Experiment) -> list[Run]:
    with progress(experiment) as advance:
        return experiment.run(on_run=advance)
