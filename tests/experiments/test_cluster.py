"""Real Dask processes, on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest

from uci_har import HarError, compare, load_data
from uci_har.experiments import experiment as experiments
from uci_har.experiments.cluster import run_on_cluster
from uci_har.experiments.entries import grid_entries
from uci_har.experiments.experiment import Experiment, run_locally
from uci_har.models.recipes import find_recipe
from uci_har.storage import cache_folder

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.xdist_group("cluster")
ROOT = Path(__file__).parents[2]
DATA = load_data("demo", "mean-std")

HASTY = {"DASK_DISTRIBUTED__SCHEDULER__ACTIVE_MEMORY_MANAGER__INTERVAL": "0.1s"}


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


@pytest.fixture(scope="module")
def cluster():
    def start(*arguments):
        quiet = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        return subprocess.Popen(
            [sys.executable, "-m", "dask", *arguments, *quiet],
            stderr=subprocess.DEVNULL,
            cwd=ROOT,
            env=os.environ | HASTY,
        )

    address = free_address()
    processes = [start("scheduler", "--host", address)]
    processes += [
        start("worker", address, "--no-nanny", "--nthreads", "1", "--host", "127.0.0.1")
        for _ in range(2)
    ]
    try:
        with distributed.Client(address, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        yield SimpleNamespace(address=address, workers=processes[1:])
    finally:
        for process in processes:
            process.kill()
            process.wait()


def linear(data=DATA, seeds=(0,), folds=3, **settings):
    models = grid_entries(find_recipe("linear"), data, {"epochs": 1} | settings, {})
    return Experiment(models, seeds, folds, engine="xla")


def timeless(runs):
    return [replace(run, fit_seconds=0) for run in runs]


OWN_FILE = """
import os, pathlib, time
from sklearn.naive_bayes import GaussianNB

class Doomed(GaussianNB):
    def fit(self, x, y):
        try:
            pathlib.Path({mark!r}).touch(exist_ok=False)
        except FileExistsError:
            return super().fit(x, y)
        time.sleep(1)  # by when Dask has dropped any spare copy of the data
        os.kill(os.getpid(), 9)
"""


def test_killing_the_busy_worker_in_the_last_run_loses_nothing(cluster, tmp_path, monkeypatch):
    """The classifier is in a file that the workers lack, and kills the first that fits it."""
    monkeypatch.setattr(sys, "path", sys.path[:])
    file = tmp_path / "doomed.py"
    file.write_text(OWN_FILE.format(mark=str(tmp_path / "killed")))
    sweep = partial(compare, f"{file}:Doomed", DATA, shape="flat")
    runs = sweep(cluster=cluster.address).runs
    assert [worker.poll() for worker in cluster.workers].count(None) == 1
    assert timeless(runs) == timeless(sweep().runs)


def test_a_cluster_changes_no_result(cluster):
    experiment = linear()
    runs = experiment.run(partial(run_on_cluster, cluster.address))
    assert timeless(runs) == timeless(experiment.run())


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("sys", SimpleNamespace(version_info=(3, 99)), r"runs Python 3\.\d+, and this is .* 3.99"),
        ("__version__", "99", r"has uci-har [\d.]+ Install 99"),
    ],
)
def test_a_worker_with_other_versions_gets_a_message(cluster, monkeypatch, name, value, message):
    monkeypatch.setattr(f"uci_har.experiments.cluster.{name}", value)
    with pytest.raises(HarError, match=message):
        linear().run(partial(run_on_cluster, cluster.address))


def test_a_killed_client_resumes_and_repeats_no_finished_run(cluster, cli, monkeypatch, tmp_path):
    monkeypatch.setenv("UCI_HAR_CACHE", str(tmp_path))
    command = [
        "compare",
        "linear",
        "--data",
        "demo",
        "--seeds",
        "12",
        "--epochs",
        "30",
        "--json",
        "--cluster",
        cluster.address,
    ]
    client, deadline = (
        subprocess.Popen([sys.executable, ROOT / "scripts" / "uci_har.py", *command]),
        time.monotonic() + 120,
    )
    while len(list(tmp_path.glob("runs/[!.]*"))) < 2:
        assert client.poll() is None and time.monotonic() < deadline
        time.sleep(0.005)
    client.kill()
    client.wait()
    finished = [json.loads(file.read_text()) for file in tmp_path.glob("runs/[!.]*")]

    runs = cli(*command).json()["runs"]
    assert len(finished) < len(runs) == 12
    assert all(run in runs for run in finished)  # a repeat would have another `fit_seconds`
    assert not list(tmp_path.glob("runs/[!.]*"))


@pytest.mark.parametrize("change", ["nothing", "data", "people", "settings", "folds"])
def test_a_result_is_reused_only_for_the_same_data_and_settings(monkeypatch, tmp_path, change):
    monkeypatch.setenv("UCI_HAR_CACHE", str(tmp_path))
    asked = []

    def interrupt(_):
        raise KeyboardInterrupt

    def counting(experiment, keys):
        asked.extend(keys)
        return run_locally(experiment, keys)

    with pytest.raises(KeyboardInterrupt):
        linear().run(on_run=interrupt)
    assert len(list((cache_folder() / "runs").iterdir())) == 1
    changes = {
        "nothing": {},
        "data": {"data": replace(DATA, train=replace(DATA.train, x=DATA.train.x + 1))},
        "people": {"data": replace(DATA, train=replace(DATA.train, subjects=-DATA.train.subjects))},
        "settings": {"weight_decay": 0.5},
        "folds": {"folds": 4},
    }
    later = linear(**changes[change])
    later.run(counting)
    assert len(later.keys) - len(asked) == (1 if change == "nothing" else 0)


def test_a_group_that_does_not_fit_in_memory_is_halved(monkeypatch):
    def cramped(fits, on_epoch, fit_in_parallel=experiments.fit_in_parallel):
        if len(fits) > 1:
            raise MemoryError
        return fit_in_parallel(fits, on_epoch)

    monkeypatch.setattr(experiments, "fit_in_parallel", cramped)
    experiment = linear()
    assert [run.fold for run in experiment.run_group(experiment.keys)] == [0, 1, 2]


def test_an_unreachable_cluster_is_a_clear_error(cli, monkeypatch):
    monkeypatch.setattr("uci_har.experiments.cluster.TIMEOUT", 0.5)
    result = cli("compare", "linear", "--data", "demo", "--cluster", free_address())
    assert result.status == 2 and "cannot reach a Dask scheduler" in result.err
