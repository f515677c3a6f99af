"""Each command as a real process, whose standard error holds its own notices and nothing else."""

import os
import re

import pytest

from tests.exports import sampled, sensor_logger, write
from tests.miniature import miniature_uci
from uci_har import save_model, storage, train

BRIEFLY = "--data miniature --epochs 1"
COMMANDS = {
    "reproduce --data demo --epochs 1": [],
    f"reproduce {BRIEFLY} --seeds 2 --report a.html": ["Wrote the report to a.html"],
    f"train gru {BRIEFLY} --out a.har": ["Saved the model as a.har"],
    f"compare mlp towers {BRIEFLY} --folds 2": [],
    "evaluate my.har --data miniature": [],
    "predict walk.zip": ["Not used in walk.zip: .*", "walk.zip: Sensor Logger, .*"],
    "predict walk.zip --engine xla --out a.csv --plot a.png": [
        "Not used in walk.zip: .*",
        "walk.zip: Sensor Logger, .*",
    ],
    "report my.har --data miniature --out a.html": ["Wrote the report to a.html"],
    "export my.har --out a.onnx": [],
    "--help": [],
}
WITH_MXNET = {
    f"train motionnet {BRIEFLY} --engine mxnet": [],
    "evaluate my.har --data miniature --engine mxnet": [],
    "export my.har --out a": [],
}


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    folder = tmp_path_factory.mktemp("desk")
    write(folder / "walk.zip", sensor_logger(sampled()))
    save_model(train("mlp", miniature_uci(folder / "miniature").root, epochs=1), folder / "my.har")
    return folder


@pytest.mark.parametrize(
    "command", [*COMMANDS, *(pytest.param(c, marks=pytest.mark.mxnet) for c in WITH_MXNET)]
)
def test_a_command_prints_only_its_own_notices(script, desk, command):
    result = script(*command.split(), cwd=desk)
    assert result.returncode == 0, result.stderr
    notices = (COMMANDS | WITH_MXNET)[command]
    assert re.fullmatch("".join(f"{notice}\n" for notice in notices), result.stderr), result.stderr


def test_the_published_run_loads_neither_pandas_nor_jax(script, mxnet):
    assert script("--data", "demo", "--epochs", 1, without=["pandas", "jax"]).returncode == 0


def test_a_damaged_compiled_program_is_replaced(script, uci_folder, tmp_path, monkeypatch):
    monkeypatch.setenv("UCI_HAR_CACHE", str(tmp_path))
    command = ("--data", uci_folder.root, "--epochs", 1, "--engine", "xla")
    first, entries = script(*command), list((tmp_path / "xla").iterdir())
    assert entries
    for entry in entries:
        entry.write_bytes(entry.read_bytes()[:100])
    second = script(*command)
    assert (second.stdout, second.stderr) == (first.stdout, "")
    assert all(entry.stat().st_size > 100 for entry in entries)


def test_the_cache_drops_what_was_used_longest_ago(script, tmp_path, monkeypatch):
    monkeypatch.setenv("UCI_HAR_CACHE", str(tmp_path))
    (tmp_path / "xla").mkdir()
    for day, name in enumerate(["oldest", "older", "newest"], 1):
        with (tmp_path / "xla" / name).open("wb") as file:
            file.truncate(storage.MAX_CACHE_BYTES * 2 // 5)  # sparse, so it takes no room
        os.utime(file.name, (86_400 * day, 0))
    script("--version")
    assert {file.name for file in (tmp_path / "xla").iterdir()} == {"older", "newest"}
