"""Real Dask processes, on loopback."""

import json
import socket
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest

from uci_har import load_data
from uci_har.models.recipes import RECIPES
from uci_har.storage import cache_folder
from uci_har.training import sweep as sweeps
from uci_har.training.cluster import run_on_cluster
from uci_har.training.sweep import Protocol, run_locally, sweep

distributed = pytest.importorskip("distributed")
ROOT = Path(__file__).parents[2]
RECIPE = RECIPES["linear"].with_settings(epochs=60)


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


@pytest.fixture(scope="module")
def cluster():
    def start(*arguments):
        quiet = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        return subprocess.Popen(
            [sys.executable, "-m", "dask", *arguments, *quiet], stderr=subprocess.DEVNULL, cwd=ROOT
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


@pytest.fixture
def protocol():
    return Protocol({"features": load_data("demo", "features")}, folds=3, engine="xla")


def timeless(runs):
    return [replace(run, fit_seconds=0) for run in runs]


def test_losing_a_worker_mid_sweep_changes_no_result(cluster, protocol):
    tasks = protocol.tasks([RECIPE], range(4), {})
    runs = sweep(
        protocol,
        tasks,
        partial(run_on_cluster, cluster.address),
        lambda _: cluster.workers[0].kill(),
    )
    assert cluster.workers[0].wait() < 0
    assert timeless(runs) == timeless(sweep(protocol, tasks))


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
        "100",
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
def test_a_result_is_reused_only_for_the_same_data_and_settings(
    protocol, monkeypatch, tmp_path, change
):
    monkeypatch.setenv("UCI_HAR_CACHE", str(tmp_path))
    recipe, data, asked = RECIPE.with_settings(epochs=1), protocol.data["features"], []

    def interrupt(_):
        raise KeyboardInterrupt

    def counting(protocol, tasks):
        asked.extend(tasks)
        return run_locally(protocol, tasks)

    with pytest.raises(KeyboardInterrupt):
        sweep(protocol, protocol.tasks([recipe], [0], {}), on_run=interrupt)
    assert len(list((cache_folder() / "runs").iterdir())) == 1
    rows = {"data": {"x": data.train.x + 1}, "people": {"subjects": -data.train.subjects}}.get(
        change, {}
    )
    later = Protocol(
        {"features": replace(data, train=replace(data.train, **rows))},
        3 + (change == "folds"),
        engine="xla",
    )
    tasks = later.tasks(
        [recipe.with_settings(weight_decay=0.5) if change == "settings" else recipe], [0], {}
    )
    sweep(later, tasks, counting)
    assert len(asked) == len(tasks) - (change == "nothing")


def test_a_group_that_does_not_fit_in_memory_is_halved(protocol, monkeypatch):
    def cramped(recipe, schema, pool, engine, jobs, *rest, alone, fit=sweeps.fit):
        if len(jobs) > 1:
            raise MemoryError
        return fit(recipe, schema, pool, engine, jobs, *rest)

    monkeypatch.setattr(sweeps, "fit", cramped)
    tasks = protocol.tasks([RECIPE.with_settings(epochs=1)], [0], {})
    assert [run.fold for run in protocol.run(tasks)] == [0, 1, 2]


def test_an_unreachable_cluster_is_a_clear_error(cli, monkeypatch):
    monkeypatch.setattr("uci_har.training.cluster.TIMEOUT", 0.5)
    result = cli("compare", "linear", "--data", "demo", "--cluster", free_address())
    assert result.status == 2 and "cannot reach a Dask scheduler" in result.err
