import compileall
import copy
import gc
import importlib.util
import json
import logging
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import jax
import pytest

from tests.miniature import miniature_uci
from uci_har.cli.main import main
from uci_har.data import demo, recordings, uci
from uci_har.engines.devices import select_engine
from uci_har.errors import HarError
from uci_har.sensors.hints import Hints

ROOT = Path(__file__).parents[1]
REAL_DATA = os.environ.get("UCI_HAR_DATA")
HAS_MXNET = importlib.util.find_spec("mxnet") is not None
QUICK_COMPILING = "--xla_cpu_use_new_xtile_lowering=false --xla_cpu_parallel_codegen_split_count=1"
"""XLA's older code generator, on one thread. XLA stops at a flag that it does not know, so these
are set only for the release of JAX that they were tried on."""


def pytest_configure(config):
    config.addinivalue_line("markers", "mxnet: needs MXNet")
    config.addinivalue_line("markers", "optimised: runs long enough to repay XLA's optimiser")
    gc.set_threshold(100_000)  # as the command line does
    # Under PYTHONDONTWRITEBYTECODE, each process that a test starts would compile it all again.
    compileall.compile_dir(ROOT / "uci_har", quiet=2)
    if jax.__version_info__[:2] == (0, 12):
        os.environ.setdefault("XLA_FLAGS", QUICK_COMPILING)
    if config.getoption("numprocesses", None):
        # The workers inherit this. Each has one core, which a spinning BLAS thread would take.
        os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.hookimpl(tryfirst=True)  # before any fixture
def pytest_runtest_setup(item):
    """Most tests run a program for a few steps. Unoptimised, it compiles four times as fast."""
    if item.get_closest_marker("mxnet") and not HAS_MXNET:
        pytest.skip("MXNet is not installed")
    is_brief = not item.get_closest_marker("optimised")
    if is_brief != jax.config.read("jax_disable_most_optimizations"):
        jax.config.update("jax_disable_most_optimizations", is_brief)
        jax.clear_caches()  # or a program of the other kind would be reused
    os.environ["JAX_DISABLE_MOST_OPTIMIZATIONS"] = str(is_brief)  # for the test's own processes


@pytest.fixture(autouse=True, scope="session")
def isolated(tmp_path_factory):
    """No test touches the user's cache or the network.

    The workers of one run share parsed data and compiled programs, but not unfinished sweeps.
    """
    cache, shared = tmp_path_factory.mktemp("cache"), tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        shared = shared.parent
    for name in ("arrays", "xla"):
        (shared / name).mkdir(exist_ok=True)
        (cache / name).symlink_to(shared / name)
    jax.config.update("jax_compilation_cache_dir", str(shared / "xla"))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("UCI_HAR_CACHE", str(cache))
        patch.setenv("UCI_HAR_URL", "http://127.0.0.1:9/archive.zip")
        patch.delenv("UCI_HAR_DATA", raising=False)
        yield


@pytest.fixture(autouse=True, scope="session")
def demo_simulated_once():
    """Each test gets its own copy."""
    load, simulated = demo.load, {}

    def load_copy(view):
        key = (view, demo.WINDOWS_PER_ACTIVITY)
        if key not in simulated:
            simulated[key] = load(view)
        return copy.deepcopy(simulated[key])

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(demo, "load", load_copy)
        yield


@pytest.fixture
def small_demo(monkeypatch):
    """The demo's people and activities with a sixth of the windows, in this process."""
    monkeypatch.setattr(demo, "WINDOWS_PER_ACTIVITY", demo.WINDOWS_PER_ACTIVITY // 6)


@pytest.fixture(scope="session")
def real_data():
    if not REAL_DATA:
        pytest.skip("UCI_HAR_DATA does not point at the real data")
    return uci.locate(Path(REAL_DATA).resolve())


@pytest.fixture(scope="session")
def xla():
    return select_engine("xla")


@pytest.fixture(scope="session")
def mxnet():
    if not HAS_MXNET:
        pytest.skip("MXNet is not installed")
    return select_engine("mxnet")


@pytest.fixture(params=["mxnet", "xla"])
def engine(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def reference():
    """MXNet on the CPU; where there is none, XLA on the CPU, which a GPU must still agree with."""
    return select_engine(prefer="mxnet")


@pytest.fixture(params=["xla cpu", "xla gpu", "mxnet gpu"])
def challenger(request):
    """Each engine and device that must agree with MXNet on the CPU."""
    try:
        return select_engine(*request.param.split())
    except HarError as error:
        pytest.skip(f"no GPU: {str(error).split('. ')[0]}")


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run a command in this process."""
    monkeypatch.setattr(logging.getLogger("uci_har"), "handlers", [])  # put back afterwards

    def call(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err, json=lambda: json.loads(out))

    return call


@pytest.fixture(scope="session")
def script():
    """Run scripts/uci_har.py in a fresh process, optionally as if some packages were missing."""

    def call(*arguments, without=(), root=ROOT, **options):
        path = str(root / "scripts" / "uci_har.py")
        hide = f"import runpy, sys; sys.modules.update(dict.fromkeys({without!r})); "
        start = (
            ["-c", f"{hide}runpy.run_path({path!r}, run_name='__main__')"] if without else [path]
        )
        command = [sys.executable, *start, *map(str, arguments)]
        return subprocess.run(command, text=True, capture_output=True, check=False, **options)

    return call


@pytest.fixture
def uci_folder(tmp_path):
    return miniature_uci(tmp_path / "UCI HAR Dataset")


@pytest.fixture(scope="session")
def beside_real_data():
    """Another real data set, if it lies in the same folder as UCI HAR."""

    def find(name):
        if not (REAL_DATA and Path(REAL_DATA).with_name(name).exists()):
            pytest.skip(f"there is no {name} beside UCI_HAR_DATA")
        return Path(REAL_DATA).resolve().with_name(name)

    return find


@pytest.fixture(scope="session")
def hapt_recordings(beside_real_data, tmp_path_factory):
    """They take long to unpack, so the tests that use them are one `xdist_group`, "hapt"."""
    folder = tmp_path_factory.mktemp("hapt")
    shutil.unpack_archive(beside_real_data("hapt_raw.zip"), folder)
    return recordings.read_labelled(folder, Hints())


@pytest.fixture
def hapt(beside_real_data, hapt_recordings, monkeypatch):
    """The path of HAPT's archive, which `load_data` then does not unpack again."""
    monkeypatch.setattr(recordings, "read_labelled", lambda *_: copy.deepcopy(hapt_recordings))
    return beside_real_data("hapt_raw.zip")
