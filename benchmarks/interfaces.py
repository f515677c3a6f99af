"""Comparisons, day tables, `Live`, export and reports, each on a small and a large input."""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.naive_bayes import GaussianNB

import uci_har
from benchmarks.measure import OURS, RESULTS, hardware, measure, publish
from uci_har import Comparison, Dataset, Live, Study, Timeline
from uci_har.data.demo_day import STARTED, simulated_bout
from uci_har.experiments.standings import Standings
from uci_har.inference.days import HOUR
from uci_har.inference.steps import Steps
from uci_har.report import figures
from uci_har.report.timeline import envelope, plot_panels
from uci_har.sensors.channels import ACCELERATION_AXES, GYROSCOPE_AXES, SENSORS
from uci_har.sensors.features import RATE
from uci_har.sensors.recording import Recording, Stretch

HEADER = ("Interface", "Small input", "Time", "Large input", "Time")
Row = tuple[str, str, float, str, float]
"""As the header has it, with the times in seconds."""
ROUNDS = 3
START_LIVE = "import uci_har; uci_har.Live()"
ROWS_PER_PERSON, CLASSES = 120, 6
BOUT_SECONDS = 30
"""Short, as the tables and pictures of days take their time by the bout."""


def main(source: Path, ctx: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        rows = [
            *comparisons(),
            *day_tables(),
            *live_labels(),
            *exports(source, folder),
            *reports(source, folder),
            *plots(folder),
        ]
    cells = [(name, small, _shown(a), large, _shown(b)) for name, small, a, large, b in rows]
    publish(RESULTS, "interfaces", HEADER, cells, f"Measured on {hardware('cpu')}.")


def comparisons() -> Iterator[Row]:
    """The classifier costs next to nothing, so the time is that of scoring and of the tables."""
    whole, tables = [], []
    for models, seeds, people in [(2, 1, 9), (12, 5, 300)]:
        classifiers = {f"model {n}": GaussianNB(var_smoothing=n) for n in range(models)}
        data, started = _simulated_people(people), time.perf_counter()
        comparison = uci_har.compare(classifiers, data, folds=3, seeds=seeds)
        whole.append(time.perf_counter() - started)
        tables.append(_seconds(partial(_write_tables, comparison.data_sets[0]), rounds=1))
    small, large = "2 models, 9 people", "12 models, 5 seeds, 300 people"
    yield "`compare`, on three folds", small, whole[0], large, whole[1]
    yield "Its intervals, tests and tables", small, tables[0], large, tables[1]


def day_tables() -> Iterator[Row]:
    def build(table: str, timeline: Timeline) -> None:
        getattr(Study([replace(timeline)]), table)  # a copy, which has nothing cached

    hour = uci_har.predict(_recording(HOUR))
    month = _repeated(hour, 30 * 24)
    for table in ("summary", "segments"):
        small, large = (_seconds(partial(build, table, timeline)) for timeline in (hour, month))
        bouts = [f"{len(timeline.segments):,} bouts" for timeline in (hour, month)]
        yield f"`Study.{table}`", f"An hour, {bouts[0]}", small, f"30 days, {bouts[1]}", large


def live_labels() -> Iterator[Row]:
    (stretch,) = _recording(5 * 60).stretches
    times = np.arange(len(stretch.samples)) / RATE
    columns = (times, stretch.samples[:, ACCELERATION_AXES], stretch.samples[:, GYROSCOPE_AXES])
    model = uci_har.load_model("pretrained")

    def seconds_a_window(pushes: list[tuple]) -> float:
        live, started = Live(model), time.perf_counter()
        windows = sum(len(live.push(*samples)) for samples in pushes)
        return (time.perf_counter() - started) / windows

    singly, at_once = (
        min(seconds_a_window(pushes) for _ in range(ROUNDS))
        for pushes in (list(zip(*columns, strict=True)), [columns])
    )
    small, large = "Pushed one at a time", "Five minutes in one push"
    yield "`Live`, a window", small, singly, large, at_once
    stride = model.schema.stride
    yield "`Live`, a sample", small, singly / stride, large, at_once / stride

    again, first = _seconds(Live), measure(sys.executable, "-c", START_LIVE).seconds
    yield "`Live()`", "Its libraries loaded", again, "A whole new process", first


def exports(source: Path, folder: Path) -> Iterator[Row]:
    small = folder / "small.har"
    uci_har.save_model(uci_har.train("motionnet-small", source, epochs=1), small)
    for name, suffix in [("both ONNX files", "onnx"), ("C", "c")]:
        first, second = (
            measure(*OURS, "export", model, "--out", folder / f"har.{suffix}").seconds
            for model in (small, "pretrained")
        )
        yield f"`uci-har export`, {name}", "`motionnet-small`", first, "Pretrained", second


def reports(source: Path, folder: Path) -> Iterator[Row]:
    data = uci_har.load_data(source)
    model = folder / "model.har"
    uci_har.save_model(uci_har.train("motionnet", data, epochs=1), model)
    cells = []
    for rows in (data.test[::10], data.test[np.tile(np.arange(len(data.test)), 10)]):
        labels = np.array(data.schema.classes)[rows.y]
        np.savez(file := folder / "rows.npz", x=rows.x, y=labels, subjects=rows.subjects)
        command = (*OURS, "report", model, "--data", file, "--out", folder / "page.html")
        measure(*command)  # this one compiles
        cells += [f"{len(rows):,} test rows", measure(*command).seconds]
    yield "`uci-har report`, of `motionnet`", *cells


def plots(folder: Path) -> Iterator[Row]:
    def draw(recording: Recording, timeline: Timeline) -> None:
        figures.save(plot_panels([(timeline, envelope(recording))]), folder / "plot.png")

    minute, hour, hours = _recording(60), _recording(HOUR), 7 * 24
    (stretch,) = hour.stretches
    week = replace(hour, stretches=[stretch._replace(start=n * HOUR) for n in range(hours)])
    small = _seconds(partial(draw, minute, uci_har.predict(minute)))
    large = _seconds(partial(draw, week, _repeated(uci_har.predict(hour), hours)))
    yield "The picture of `--plot`", "A minute", small, "A week", large


def _simulated_people(count: int) -> Dataset:
    rng, rows = np.random.default_rng(0), np.arange(count * ROWS_PER_PERSON)
    labels, people = rows % CLASSES, rows // ROWS_PER_PERSON
    x = rng.normal(np.eye(CLASSES)[labels] * np.arange(CLASSES), rng.uniform(0.5, 1, CLASSES))
    data = uci_har.from_arrays(x, labels, people)
    return replace(data, train=data.train + data.test, test=data.test[:0])


def _write_tables(standings: Standings) -> None:
    comparison = Comparison([replace(standings)])
    comparison.to_markdown()
    comparison.to_csv()


def _recording(seconds: int) -> Recording:
    """Someone who walks and sits in turn."""
    rng = np.random.default_rng(0)
    doings = np.resize(["walk", "sit"], seconds // BOUT_SECONDS)
    samples = np.concatenate([simulated_bout(doing, BOUT_SECONDS, rng) for doing in doings])
    return Recording("simulated", [Stretch(0.0, samples)], SENSORS, "", started=STARTED)


def _repeated(hour: Timeline, count: int) -> Timeline:
    """An hour's bouts and steps, `count` times over. Predicting so much would take minutes."""
    starts = HOUR * np.arange(count)
    segments = [
        segment._replace(start=segment.start + start, end=segment.end + start)
        for start in starts.tolist()
        for segment in hour.segments
    ]
    shares = np.concatenate([hour.shares + start for start in starts])
    steps = Steps(*(np.tile(values, count) for values in hour.window_steps))
    return replace(hour, segments=segments, shares=shares, window_steps=steps)


def _seconds(work: Callable[[], object], rounds: int = ROUNDS) -> float:
    """The least of several rounds."""
    times = []
    for _ in range(rounds):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def _shown(seconds: float) -> str:
    for unit, size in [("s", 1), ("ms", 1e-3)]:
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"
