"""What goes wrong around a run leaves no traceback and no damaged file."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.exports import plain, sampled, write
from uci_har import load_model
from uci_har.inference.study import BATCH_WINDOWS
from uci_har.sensors.many import WORTH_PROCESSES

SCRIPT = Path(__file__).parents[2] / "scripts" / "uci_har.py"
TRAIN = ("train", "mlp", "--data", "demo")


def start(*arguments, stdout=subprocess.PIPE):
    command = [sys.executable, SCRIPT, *map(str, arguments)]
    # A process would inherit SIGINT as ignored, which a script's `&` makes it, but not a handler.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return subprocess.Popen(command, stdout=stdout, stderr=subprocess.PIPE, text=True)
    finally:
        signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("how", ["Ctrl-C", "closed pipe"])
def test_a_run_that_is_cut_off_ends_quietly_and_keeps_the_old_file(tmp_path, how):
    (tmp_path / "model.har").write_text("the old file")
    process = start(*TRAIN, "--epochs", 60_000, "--out", tmp_path / "model.har")
    next(line for line in process.stdout if line.startswith("Epoch"))
    process.send_signal(signal.SIGINT) if how == "Ctrl-C" else process.stdout.close()
    _, errors = process.communicate(timeout=60)
    assert (process.returncode, errors.strip()) == (
        (130, "Interrupted.") if how == "Ctrl-C" else (141, "")
    )
    assert [file.read_text() for file in tmp_path.iterdir()] == ["the old file"]


def test_a_killed_predict_leaves_no_scratch_file_and_keeps_the_old_one(tmp_path):
    long_enough = sampled(1.3 * BATCH_WINDOWS, 20)  # to be written before the next is read
    first = write(tmp_path / "a.csv", plain(long_enough))
    os.mkfifo(never_ending := tmp_path / "b.csv")
    old = write(tmp_path / "out" / "days.csv", "the old file")
    process = start("predict", first, never_ending, "--summary", old, "--out", old.with_stem("all"))
    deadline = time.monotonic() + 60
    while len(scratch := list(old.parent.glob(".*.part.csv"))) < 2 and time.monotonic() < deadline:
        time.sleep(0.05)
    process.terminate()
    _, errors = process.communicate(timeout=60)
    assert len(scratch) == 2
    assert (process.returncode, errors.count("\n")) == (-signal.SIGTERM, 1)  # what a.csv held
    assert [file.read_text() for file in old.parent.iterdir()] == ["the old file"]


def test_a_predict_that_is_killed_among_its_reader_processes_ends_quietly(tmp_path):
    write(tmp_path, {f"{number}.csv": plain(sampled(3)) for number in range(WORTH_PROCESSES)})
    os.mkfifo(never_ending := tmp_path / "last.csv")
    process = start("predict", *sorted(tmp_path.glob("[0-9]*")), never_ending)
    assert "0.csv" in process.stderr.readline()
    process.terminate()
    _, errors = process.communicate(timeout=60)
    assert process.returncode == -signal.SIGTERM and "Warning" not in errors


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
def test_a_full_disk_is_one_line():
    with Path("/dev/full").open("w") as full:
        process = start(*TRAIN, stdout=full)
    assert process.communicate()[1] == "uci-har: [Errno 28] No space left on device\n"
    assert process.returncode == 2


def test_two_runs_at_once_share_a_new_cache_and_one_destination(tmp_path, monkeypatch, uci_folder):
    monkeypatch.setenv("UCI_HAR_CACHE", str(tmp_path / "cache"))
    both = [
        start("train", "linear", "--data", uci_folder.root, "--out", tmp_path / "a.har")
        for _ in range(2)
    ]
    assert [process.communicate()[1].count("\n") for process in both] == [1, 1]  # "Saved the model"
    assert load_model(tmp_path / "a.har").recipe.name == "linear"


def test_a_cache_that_cannot_be_written_stops_nothing(script, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("UCI_HAR_CACHE", str(tmp_path / "file" / "cache"))
    result = script("compare", "mlp", "--data", "demo", "--epochs", 1, "--seeds", 2)
    assert (result.returncode, result.stderr.count("\n")) == (0, 1)
