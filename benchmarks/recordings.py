"""`uci-har predict` on recordings of ten seconds to a week, and on an archive past the limit."""

import compileall
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

import numpy as np
from scipy.signal import resample_poly

from benchmarks.measure import (
    MALLOC,
    OURS,
    RESULTS,
    ROOT,
    Measurement,
    hardware,
    in_turn,
    measure,
    publish,
    verdict,
)
from uci_har import load_data
from uci_har.sensors.files import MAX_BYTES

RATE = 100
MINUTE, HOUR, DAY = 60, 60 * 60, 24 * 60 * 60
NOISE = 0.002
"""Added to the real movement, so that every digit varies as a sensor's does."""
STARTED = datetime(2025, 3, 1, 20)
HEADER = "time,gyro_x,gyro_y,gyro_z,acc_x,acc_y,acc_z\n"
SHORT_FILES, SHORT_SECONDS = 2000, 10
MOST_SECONDS, MOST_RATIO, MOST_MEGABYTES, MOST_MILLISECONDS = 1.5, 2, 1500, 5
MOST_GROWTH = 7
"""A week may take so many times as long as a day."""
ROUNDS = 3
READ_CSV = "import sys, pandas; pandas.read_csv(sys.argv[1])"
READ_ZIP = (
    "import sys, pandas, zipfile; archive = zipfile.ZipFile(sys.argv[1]); "
    "[pandas.read_csv(archive.open(name)) for name in archive.namelist()]"
)
Row = tuple[str, str, str, str, str]
Predict = Callable[[Path], Measurement]


def main(source: Path, ctx: str) -> None:
    compileall.compile_dir(ROOT / "uci_har", quiet=1)  # as installing it does
    movement = _movement(source)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        command = (*OURS, "predict", "--summary", folder / "days.csv", "--ctx", ctx)
        predict = partial(measure, *command, UCI_HAR_CACHE=folder / "cache")
        rows = [
            *_one_minute(folder, movement, predict),
            *_six_hours(folder, movement, predict),
            *_day_and_week(folder, movement, predict),
            _short_files(folder, movement, predict),
            _past_the_limit(folder, command),
        ]
    header = ("Recording", "Whole command", "Peak memory", "Compared", "Target")
    note = f"Medians of {ROUNDS}, but for the first run, the day and the week, on {hardware(ctx)}."
    publish(RESULTS, "recordings", header, rows, note)


def _one_minute(folder: Path, movement: np.ndarray, predict: Predict) -> Iterator[Row]:
    file = _write_export(folder / "minute.zip", movement[: MINUTE * RATE], MINUTE)
    for name, rounds in [("1 min, zip, first run", 1), ("1 min, zip", ROUNDS)]:
        result = in_turn({name: partial(predict, file)}, rounds)[name]
        yield _row(name, result, "", f"{MOST_SECONDS} s: {verdict(result.seconds < MOST_SECONDS)}")


def _six_hours(folder: Path, movement: np.ndarray, predict: Predict) -> Iterator[Row]:
    """The target is for the first. The others show whether it holds only for that one."""
    lines, seconds = _lines(movement), 6 * HOUR
    files = {
        "6 h": _write_csv(folder / "plain.csv", lines, seconds),
        "6 h, ISO dates": _write_csv(folder / "dates.csv", lines, seconds, stamp=_iso_stamp),
        "6 h at 50 Hz": _write_csv(folder / "slow.csv", [part[::2] for part in lines], seconds),
        "6 h, zip": _write_export(folder / "export.zip", movement, seconds),
    }
    for name, file in files.items():
        program = READ_ZIP if file.suffix == ".zip" else READ_CSV
        jobs = {
            "pandas": partial(measure, sys.executable, "-c", program, file, **MALLOC),
            "ours": partial(predict, file),
        }
        theirs, ours = in_turn(jobs, ROUNDS).values()
        file.unlink()
        ratio = ours.seconds / theirs.seconds
        compared = f"{ratio:.2f} × `pandas.read_csv`, which takes {theirs.seconds:.2f} s"
        yield _row(name, ours, compared, f"{MOST_RATIO} ×: {verdict(ratio <= MOST_RATIO)}")


def _day_and_week(folder: Path, movement: np.ndarray, predict: Predict) -> Iterator[Row]:
    file, lines = folder / "long.csv", _lines(movement)
    day, week = (predict(_write_csv(file, lines, days * DAY)) for days in (1, 7))
    file.unlink()
    growth = week.seconds / day.seconds
    targets = (
        f"{MOST_MEGABYTES:,} MB: {verdict(week.megabytes < MOST_MEGABYTES)}; "
        f"{MOST_GROWTH} ×: {verdict(growth <= MOST_GROWTH)}"
    )
    yield _row("A day", day, "", "")
    yield _row("A week", week, f"{growth:.1f} × the day's time", targets)


def _short_files(folder: Path, movement: np.ndarray, predict: Predict) -> Row:
    study, lines = folder / "study", _lines(movement)
    study.mkdir()
    for number in range(SHORT_FILES):
        _write_csv(study / f"{number}.csv", lines[number:], SHORT_SECONDS)
    result = in_turn({"ours": partial(predict, study)}, ROUNDS)["ours"]
    each = 1000 * result.seconds / SHORT_FILES
    target = f"{MOST_MILLISECONDS} ms: {verdict(each <= MOST_MILLISECONDS)}"
    return _row(
        f"{SHORT_FILES:,} files of {SHORT_SECONDS} s", result, f"{each:.1f} ms each", target
    )


def _past_the_limit(folder: Path, command: tuple[object, ...]) -> Row:
    with zipfile.ZipFile(file := folder / "huge.zip", "w") as archive:
        archive.writestr("Accelerometer.csv", "")
        archive.infolist()[0].file_size = MAX_BYTES + 1
    started = time.perf_counter()
    refusal = subprocess.run(
        [*map(str, command), file], capture_output=True, text=True, check=False
    )
    seconds, is_refused = time.perf_counter() - started, "too large" in refusal.stderr
    return "Past the size limit", f"{seconds:.2f} s", "", "", f"refused: {verdict(is_refused)}"


def _row(name: str, result: Measurement, compared: str, target: str) -> Row:
    return name, f"{result.seconds:.2f} s", f"{result.megabytes:,.0f} MB", compared, target


def _movement(source: Path) -> np.ndarray:
    """(samples, 6): an hour of UCI HAR's activities, at twice their rate."""
    samples = load_data(source).train.x[::2].reshape(-1, 6)[: HOUR * RATE // 2]
    doubled = resample_poly(samples, 2, 1)
    return doubled + np.random.default_rng(0).normal(0, NOISE, doubled.shape)


def _lines(movement: np.ndarray) -> list[list[str]]:
    """For each second, its lines of CSV from the time's decimal point on."""
    line = ".%02d" + ",%.6f" * 6 + "\n"
    seconds = movement.reshape(-1, RATE, 6).tolist()
    return [[line % (number, *row) for number, row in enumerate(rows)] for rows in seconds]


def _iso_stamp(second: int) -> str:
    return (STARTED + timedelta(seconds=second)).isoformat()


def _write_csv(
    path: Path, lines: list[list[str]], seconds: int, stamp: Callable[[int], str] = str
) -> Path:
    with path.open("w") as file:
        file.write(HEADER)
        for second in range(seconds):
            whole = stamp(second)
            file.write(whole + whole.join(lines[second % len(lines)]))
    return path


def _write_export(path: Path, movement: np.ndarray, seconds: int) -> Path:
    """As Sensor Logger writes it, with all 17 digits."""
    sensors = {"Gyroscope": movement[:, 2::-1], "TotalAcceleration": 9.80665 * movement[:, :2:-1]}
    first, step = int(STARTED.timestamp()) * 10**9, 10**9 // RATE
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, values in sensors.items():
            texts = [",".join(map(repr, row)) for row in values.tolist()]
            lines = (
                f"{first + row * step},{row / RATE:.9f},{texts[row % len(texts)]}\n"
                for row in range(seconds * RATE)
            )
            archive.writestr(f"{name}.csv", "time,seconds_elapsed,z,y,x\n" + "".join(lines))
    return path
