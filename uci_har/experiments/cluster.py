"""A sweep's runs on an existing Dask cluster. Its workers need this package, and no shared disk."""

import logging
import pickle
import pkgutil
import sys
import threading
import warnings
from collections.abc import Sequence
from concurrent.futures import CancelledError
from contextlib import nullcontext
from functools import partial
from typing import Any

from uci_har import __version__
from uci_har.errors import HarError
from uci_har.experiments import portable
from uci_har.experiments.experiment import Experiment, Finished, Outcome, RunKey, groups

TIMEOUT = 5
GPU_GROUP = 16
"""Runs to a task on a GPU: enough to fill a card, few enough to spread over several."""
_one_at_a_time = threading.Lock()

log = logging.getLogger(__name__)


def run_on_cluster(address: str, experiment: Experiment, keys: Sequence[RunKey]) -> Finished:
    try:
        from distributed import Client, KilledWorker, as_completed
        from distributed.versions import VersionMismatchWarning
    except ImportError as error:
        raise HarError(
            'a cluster needs Dask. In the checkout, run `pip install ".[cluster]"`.'
        ) from error
    try:
        with warnings.catch_warnings(action="ignore", category=VersionMismatchWarning):
            client = Client(address, timeout=TIMEOUT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise HarError(
            f"cannot reach a Dask scheduler at {address}. Start one with `dask scheduler`, or "
            "leave `--cluster` out to use this machine."
        ) from error
    with client:
        _check_workers(client, address)
        # The data goes as a task, which the scheduler keeps and can hand to any worker again.
        # Scattered data lives on workers alone, and Dask soon drops all its copies but one.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            shared = client.submit(bytes, portable.dumps(experiment), pure=False)
        work = groups(keys, 1 if experiment.ctx == "cpu" else GPU_GROUP)
        futures = (client.submit(partial(_run, group), shared, pure=False) for group in work)
        try:
            for future in as_completed(futures, loop=client.loop):
                yield from future.result()
        except (CancelledError, KilledWorker) as error:
            raise HarError(
                "the cluster lost its workers or its scheduler. The finished runs are kept: "
                "give the same command again to resume."
            ) from error


def _check_workers(client: Any, address: str) -> None:
    """It sends no code of ours, which would crash a worker on another Python."""
    if not client.nthreads():
        log.info("Waiting for a worker: start one with `dask worker %s`.", address)
        client.wait_for_workers(1)
    ours = "{}.{}".format(*sys.version_info)
    for worker, versions in client.get_versions()["workers"].items():
        theirs = "{}.{}".format(*versions["packages"]["python"].split("."))
        if theirs != ours:
            raise HarError(
                f"the worker {worker} runs Python {theirs}, and this is Python {ours}. "
                f"Start it with Python {ours}."
            )
    # Dask's own list has what pip installed, which misses a worker that runs from a checkout.
    answers = client.run(pkgutil.resolve_name, "uci_har:__version__", on_error="return")
    for worker, found in answers.items():
        if found != __version__ and not isinstance(found, OSError):  # which is a worker just lost
            has = f"uci-har {found}" if isinstance(found, str) else "no uci-har"
            raise HarError(f"the worker {worker} has {has}. Install {__version__} there.")


def _run(keys: Sequence[RunKey], pickled: bytes) -> list[Outcome]:
    with _one_at_a_time:
        try:
            experiment = pickle.loads(pickled)
        except ImportError as error:
            raise HarError(f"a worker lacks the package {error.name}. Install it there.") from error
        engine = experiment.engine_of(keys[0].model)
    with nullcontext() if engine and engine.threads > 1 else _one_at_a_time:
        return experiment.run_group(keys)
