"""The pretrained model on what it was not trained on. It goes through `predict` or `Live`.

`corpus/unseen/`, `hapt_raw.zip` and `motionsense.zip` must lie beside UCI HAR.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import publish
from scripts.pretrain import is_held_out
from scripts.pretraining.windows import CLASSES, CORPUS_NAMES
from uci_har import Hints, Live, Model, Timeline, load_model, predict
from uci_har.calibration.calibration import UNKNOWN
from uci_har.calibration.open_set import POSTURES, STILL
from uci_har.data.corpus import Trial, read_corpus_file
from uci_har.data.labelled import MOTIONSENSE, Labelled, read_labelled
from uci_har.data.windows import windows_of
from uci_har.inference.steps import is_gait
from uci_har.inference.timeline import Segment
from uci_har.inference.wear import NOT_WORN
from uci_har.sensors.channels import ACCELERATION_AXES, GYROSCOPE_AXES, SENSORS
from uci_har.sensors.features import RATE
from uci_har.sensors.recording import Recording, Stretch
from uci_har.sensors.resampling import resample

PAGE = "docs/pretrained.md"
SHORTEST_SECONDS, SURE = 5, 0.9
NAMES = dict(zip(CORPUS_NAMES, CLASSES, strict=False))
KINDS = {name: name for name in CLASSES} | dict.fromkeys((*POSTURES, STILL, NOT_WORN), STILL)
COLUMNS = (STILL, "WALKING", "WALKING_UPSTAIRS", "WALKING_DOWNSTAIRS", "JOGGING")
ENGINE = "xla"
SLOW_RATES = (25, 12.5, 10)
FLIGHT_SECONDS, LANDING_SECONDS = (6.5, 10), 10
WindowsOf = Callable[[Recording], list[Segment]]


def main(source: Path, ctx: str) -> None:
    model = load_model("pretrained")
    trials = unseen_trials(source)

    usual, without = window_table(model, trials), window_table(model, trials, gyroscope=False)
    recalls = _balanced(usual, "is_right").unstack().reindex(columns=COLUMNS)
    recalls.insert(0, "mean", recalls.mean(axis=1))
    recalls.insert(1, "no gyroscope", by_placement(without, "is_right"))
    rows = [(place.capitalize(), *map(_percent, row)) for place, row in recalls.iterrows()]
    header = ("Placement", "Movement", "With no gyroscope", "Still", "Walking", "Upstairs")
    publish(PAGE, "placements", (*header, "Downstairs", "Jogging"), rows)

    variants = {"As recorded": usual, "With no gyroscope": without}
    variants |= {f"At {rate} Hz": window_table(model, trials, rate=rate) for rate in SLOW_RATES}
    variants["`Live`, from the past alone"] = live_table(model, trials)
    header = ("", "Movement", "Sure and wrong", "Other called a gait")
    header += ("Postures named", "Named correctly")
    publish(PAGE, "unseen", header, [(name, *_scores(table)) for name, table in variants.items()])
    rows = [(f"{seconds} s", *_flights(model, trials, seconds)) for seconds in FLIGHT_SECONDS]
    publish(PAGE, "flights", ("A flight of", "Wearers", "Found", "With `--no-smoothing`"), rows)
    publish(PAGE, "steps", ("", "Measured"), _steps(model, trials))

    hapt = _held_out(source.with_name("hapt_raw.zip"))
    motionsense = _held_out(source.with_name("motionsense.zip"))
    held_out = {
        "HAPT, at the waist: whole recordings": hapt,
        "MotionSense, in a pocket: each person's trials as one recording": motionsense,
    }
    rows = [(name, *_whole(model, own)) for name, own in held_out.items()]
    publish(PAGE, "held-out", ("", "People", "All classes", "With no gyroscope", "`Live`"), rows)

    groups = {"HAPT, waist": hapt, "MotionSense, pocket": motionsense}
    groups |= {f"Unseen, {place}": own for place, own in _walks_and_rests(trials).items()}
    rows = [
        (name, "Yes" if gyroscope else "No", *sitting_and_standing(model, own, gyroscope))
        for name, own in groups.items()
        for gyroscope in (True, False)
    ]
    header = ("", "Gyroscope", "Sitting: right", "`STILL`", "Wrong")
    header += ("Standing: right", "`STILL`", "Wrong")
    publish(PAGE, "postures", header, [(*row[:2], *map(_percent, row[2:])) for row in rows])


def unseen_trials(source: Path) -> list[Trial]:
    files = sorted((source.with_name("corpus") / "unseen").glob("*.npz"))
    trials = [trial for file in files for trial in read_corpus_file(file)]
    return [trial for trial in trials if len(trial.samples) >= SHORTEST_SECONDS * RATE]


def run_live(
    model: Model, samples: np.ndarray, gyroscope: bool = True
) -> tuple[list[Segment], int]:
    """The windows and the steps of `Live`, for samples in a recording's order."""
    live, turning = Live(model, engine=ENGINE), samples[:, GYROSCOPE_AXES] if gyroscope else None
    windows = live.push(np.arange(len(samples)) / RATE, samples[:, ACCELERATION_AXES], turning)
    return windows, live.steps


def _recording(trial: Trial, rate: float = RATE) -> Recording:
    samples = trial.samples
    if rate < RATE:  # with no filter before, as the simplest devices do it
        stride = round(RATE / rate)
        seconds = np.arange(0, len(samples), stride) / RATE
        samples = resample(seconds, samples[::stride], 0, len(samples), rate)
    recording = Recording(trial.data_set, [Stretch(0, samples)], SENSORS, "")
    return recording if trial.has_gyroscope else _without_gyroscope(recording)


def _without_gyroscope(recording: Recording) -> Recording:
    stretches = [Stretch(start, samples.copy()) for start, samples in recording.stretches]
    for _, samples in stretches:
        samples[:, GYROSCOPE_AXES] = 0
    return replace(recording, stretches=stretches, sensors=("acceleration", "gravity"))


def _timeline(model: Model, recording: Recording, gyroscope: bool = True) -> Timeline:
    return predict(recording if gyroscope else _without_gyroscope(recording), model, engine=ENGINE)


def window_table(
    model: Model, trials: Sequence[Trial], gyroscope: bool = True, rate: float = RATE
) -> pd.DataFrame:
    """A row for each window, with each trial as a recording of its own."""
    answers = [_timeline(model, _recording(trial, rate), gyroscope).windows for trial in trials]
    return _table(trials, answers)


def live_table(model: Model, trials: Sequence[Trial]) -> pd.DataFrame:
    return _table(trials, [run_live(model, t.samples, t.has_gyroscope)[0] for t in trials])


def _table(trials: Sequence[Trial], answers: Sequence[list[Segment]]) -> pd.DataFrame:
    table = pd.DataFrame(
        (trial.placement, trial.data_set, trial.activity, window.activity, window.probability)
        for trial, windows in zip(trials, answers, strict=True)
        for window in windows
    )
    table.columns = ["placement", "data_set", "label", "answer", "probability"]
    table["truth"] = table.label.map(NAMES).fillna(UNKNOWN)
    table["kind"] = table.truth.map(KINDS)
    table["is_right"] = table.answer.map(KINDS) == table.kind
    wrong_posture = table.answer.isin(POSTURES) & (table.answer != table.truth)
    table["is_sure_and_wrong"] = (~table.is_right | wrong_posture) & (table.probability >= SURE)
    return table


def _balanced(table: pd.DataFrame, column: str) -> pd.Series:
    """The mean for each placement and kind, with each data set counting alike."""
    cells = table[table.kind != UNKNOWN].groupby(["placement", "kind", "data_set"])[column].mean()
    return cells.groupby(["placement", "kind"]).mean()


def by_placement(table: pd.DataFrame, column: str) -> pd.Series:
    return _balanced(table, column).groupby("placement").mean()


def _scores(table: pd.DataFrame) -> list[str]:
    other, still = table[table.kind == UNKNOWN], table[table.kind == STILL]
    named = still[still.answer.isin(POSTURES)]
    scores = [
        by_placement(table, "is_right").mean(),
        by_placement(table, "is_sure_and_wrong").mean(),
        other.answer.map(is_gait).groupby(other.label).mean().mean(),
        len(named) / len(still),
        (named.answer == named.truth).mean(),
    ]
    return list(map(_percent, scores))


def _flights(model: Model, trials: Sequence[Trial], seconds: float) -> tuple[str, ...]:
    """The recall of a flight up and a flight down, spliced between one wearer's walks."""
    route = ["walking", "upstairs", "walking", "downstairs", "walking"]
    lengths = [int(RATE * (LANDING_SECONDS if leg == "walking" else seconds)) for leg in route]
    truth = np.repeat([NAMES[leg] for leg in route], lengths)
    longest: dict[tuple, dict[str, Trial]] = {}
    for trial in sorted(trials, key=lambda trial: len(trial.samples)):
        wearer = trial.data_set, trial.person, trial.placement
        longest.setdefault(wearer, {})[trial.activity] = trial

    recordings = []
    for own in longest.values():
        legs = zip(route, lengths, strict=True)
        parts = [_middle(own[leg].samples, length) for leg, length in legs if leg in own]
        if sum(map(len, parts)) == len(truth):
            recordings.append(_recording(own["walking"]._replace(samples=np.vstack(parts))))

    def recall(smooth: bool) -> str:
        answers = [
            (truth[int(RATE * (window.start + window.end) / 2)], window.activity)
            for recording in recordings
            for window in predict(recording, model, smooth=smooth, engine=ENGINE).windows
        ]
        return _percent(np.mean([label == found for label, found in answers if label != "WALKING"]))

    return str(len(recordings)), recall(smooth=True), recall(smooth=False)


def _middle(samples: np.ndarray, length: int) -> np.ndarray:
    return samples[max(0, len(samples) - length) // 2 :][:length]


def _steps(model: Model, trials: Sequence[Trial]) -> list[tuple[str, str]]:
    def steps(trial: Trial) -> int:
        return _timeline(model, _recording(trial)).steps()

    walks, rows = [trial for trial in trials if trial.steps], []
    counts = {
        f"Error in {len(walks)} walks": list(map(steps, walks)),
        "The same with `Live`": [run_live(model, t.samples, t.has_gyroscope)[1] for t in walks],
    }
    for name, counted in counts.items():
        errors = np.abs(np.divide(counted, [trial.steps for trial in walks]) - 1)
        rows.append((name, f"mean {errors.mean():.1%}, worst {errors.max():.1%}"))
    for name, labels in [
        ("At rest", ("sitting", "standing", "lying")),
        ("In vehicles", ("vehicle",)),
        ("Handling the phone", ("other:using the phone", "other:gaming on the phone")),
    ]:
        own = [trial for trial in trials if trial.activity in labels]
        hours = sum(len(trial.samples) for trial in own) / RATE / 3600
        rate = sum(map(steps, own)) / hours
        rows.append((name, f"{rate:.0f} steps an hour, in {60 * hours:.0f} minutes"))
    return rows


def _held_out(path: Path) -> list[Labelled]:
    """HAPT's whole recordings, or a recording for each of MotionSense's people."""
    everyone, study = read_labelled(path, Hints())
    labelled = [one for one in everyone if is_held_out(one, study)]
    if study != MOTIONSENSE:
        return labelled
    people = sorted({one.person for one in labelled})
    return [_joined([one for one in labelled if one.person == who]) for who in people]


def _walks_and_rests(trials: Sequence[Trial]) -> dict[str, list[Labelled]]:
    """By placement, a recording for each wearer who walked, sat and stood with a gyroscope."""
    wanted = {"walking", "sitting", "standing"}
    wearers: dict[tuple[str, ...], list[Trial]] = {}
    for trial in trials:
        if trial.activity in wanted and trial.has_gyroscope:
            wearers.setdefault((trial.placement, trial.data_set, trial.person), []).append(trial)
    placements: dict[str, list[Labelled]] = {}
    for (placement, _, person), own in sorted(wearers.items()):
        if {trial.activity for trial in own} == wanted:
            parts = [
                Labelled(_recording(t), person, [(0, len(t.samples), NAMES[t.activity])])
                for t in own
            ]
            placements.setdefault(placement, []).append(_joined(parts))
    return placements


def _whole(model: Model, labelled: Sequence[Labelled]) -> list[str]:
    """The number of people, and three accuracies. `STILL` and `unknown` count as misses."""
    ways: list[WindowsOf] = [
        partial(_windows, model, gyroscope=True),
        partial(_windows, model, gyroscope=False),
        partial(_live_windows, model),
    ]
    tables = [_labelled_answers(model, labelled, way) for way in ways]
    people = len({one.person for one in labelled})
    return [str(people), *(_percent((table.answer == table.truth).mean()) for table in tables)]


def sitting_and_standing(
    model: Model, labelled: Sequence[Labelled], gyroscope: bool
) -> list[float]:
    """For each of the two, the shares of its windows that are right, `STILL`, and wrong."""
    table = _labelled_answers(model, labelled, partial(_windows, model, gyroscope=gyroscope))
    shares = []
    for posture in ("SITTING", "STANDING"):
        answers = table.answer[table.truth == posture]
        right, still = answers == posture, answers == STILL
        shares += [right.mean(), still.mean(), (~right & ~still).mean()]
    return shares


def _labelled_answers(
    model: Model, labelled: Sequence[Labelled], windows_by: WindowsOf
) -> pd.DataFrame:
    """The truth and the answer, for each window that has a label."""
    rows = []
    for one in labelled:
        labels = one.labels(windows_of(one.recording, model.schema), model.schema)
        pairs = zip(windows_by(one.recording), labels, strict=True)
        rows += [(CLASSES[label], window.activity) for window, label in pairs if label >= 0]
    return pd.DataFrame(rows, columns=["truth", "answer"])


def _windows(model: Model, recording: Recording, gyroscope: bool) -> list[Segment]:
    return _timeline(model, recording, gyroscope).windows


def _live_windows(model: Model, recording: Recording) -> list[Segment]:
    """As many as `predict` gives, so each stretch goes on for the moment that `Live` waits."""
    windows = []
    for _, samples in recording.stretches:
        count = (len(samples) - model.schema.window) // model.schema.stride + 1
        windows += run_live(model, np.pad(samples, [(0, RATE), (0, 0)], "reflect"))[0][:count]
    return windows


def _joined(trials: list[Labelled]) -> Labelled:
    """One after another, a second apart."""
    stretches, spans, start = [], [], 0
    for one in trials:
        ((_, samples),), ((*_, activity),) = one.recording.stretches, one.spans
        stretches.append(Stretch(start / RATE, samples))
        spans.append((start, start + len(samples), activity))
        start += len(samples) + RATE
    recording = replace(trials[0].recording, stretches=stretches)
    return trials[0]._replace(recording=recording, spans=spans)


def _percent(share: float) -> str:
    return "" if np.isnan(share) else f"{100 * share:.1f}"
