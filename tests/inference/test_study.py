"""Days and tables, with a stand-in for the model that calls movement walking, and rest sitting."""

from dataclasses import replace
from datetime import date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

from uci_har import Study, load_model, predict
from uci_har.data.demo_day import simulated_bout
from uci_har.inference.steps import is_gait
from uci_har.report.timeline import envelope, plot_panels, plot_timeline
from uci_har.sensors.channels import SENSORS
from uci_har.sensors.recording import Recording, Stretch

HOUR = 3600
WALK_CADENCE = 114


@pytest.fixture(autouse=True)
def plain_answers(monkeypatch):
    def probabilities(model, x, engine):
        names = np.where(x[..., 3:].std(axis=1).max(axis=1) > 0.1, "WALKING", "SITTING")
        return names[:, None] == np.array(model.classes)

    def answer(calibration, evidence, classes, smoothed):
        names = np.array(classes)[evidence.probabilities.argmax(1)]
        return list(map(calibration.possible_answers(classes).index, names)), np.ones(len(names))

    monkeypatch.setattr("uci_har.inference.timeline.window_probabilities", probabilities)
    monkeypatch.setattr("uci_har.calibration.open_set.OpenSetCalibration.answer", answer)


def recording(*parts, started=None):
    """Each part is a stretch's start, what is done in it, and for how many seconds."""
    rng = np.random.default_rng(0)
    stretches = [Stretch(start, simulated_bout(*bout, rng)) for start, *bout in parts]
    return Recording("a", stretches, SENSORS, "", started=started)


def test_a_walk_over_midnight_is_divided_on_the_files_own_clock():
    started = datetime(2024, 2, 28, 23, 59, tzinfo=timezone(timedelta(hours=9)))
    study = Study([predict(recording((0, "walk", 192), started=started))])
    days = study.summary
    assert days.date.tolist() == [date(2024, 2, 28), date(2024, 2, 29)]
    assert days.minutes_WALKING.tolist() == pytest.approx([1, 2.2])
    assert days.steps.tolist() == pytest.approx([WALK_CADENCE, 2.2 * WALK_CADENCE], abs=2)
    assert days.cadence.tolist() == pytest.approx([WALK_CADENCE] * 2, abs=1)
    assert days.steps.sum() == study.segments.steps.item() == study.windows.steps.sum()
    assert study.windows.time[50].isoformat() == "2024-02-29T00:00:04+09:00"


def test_missing_time_is_in_no_column_and_a_table_is_not_worn():
    parts = [
        (0, "sit", 64),
        (HOUR, "table", 3840),
        (50 * HOUR, "walk", 64),
        (51 * HOUR, "walk", 64),
    ]
    days = Study([predict(recording(*parts, started=datetime(2024, 1, 1, 12)))]).summary
    assert days.date.tolist() == [date(2024, 1, 1), date(2024, 1, 3)]
    assert (days.hours_recorded * HOUR).tolist() == pytest.approx([3904, 128])
    assert (days.hours_worn * HOUR).tolist() == pytest.approx([64, 128])
    assert days.filter(like="minutes_").sum(axis=1).tolist() == pytest.approx([3904 / 60, 128 / 60])
    assert (days.bouts.tolist(), days.gait_bouts.tolist()) == ([2, 2], [0, 2])


def test_a_recording_that_was_never_worn_has_a_timeline():
    assert predict(recording((0, "table", 3840))).totals() == {"NOT_WORN": pytest.approx(3840)}


def test_the_day_on_which_clocks_go_forward_has_23_hours():
    started = datetime(2024, 3, 31, tzinfo=ZoneInfo("Europe/London"))
    study = Study([predict(recording((0, "sit", 64), (23 * HOUR, "sit", 64), started=started))])
    assert study.summary.date.tolist() == [date(2024, 3, 31), date(2024, 4, 1)]
    assert study.segments.time[1].isoformat() == "2024-04-01T00:00:00+01:00"


def test_without_a_clock_days_are_counted_from_the_start():
    study = Study([predict(recording((0, "sit", 64), (25 * HOUR, "sit", 64)))])
    assert study.summary.day.tolist() == [1, 2]
    assert study.summary.date.isna().all() and study.windows.time.isna().all()


def test_a_model_that_knows_no_gait_leaves_steps_empty():
    model = load_model("pretrained")
    classes = tuple("dancing" if is_gait(name) else name for name in model.classes)
    model = replace(model, schema=replace(model.schema, classes=classes))
    study = Study([predict(recording((0, "sit", 20)), model)])
    assert study.windows.steps.isna().all() and pd.isna(study.summary.steps.item())


def test_a_long_recording_is_drawn_against_the_clock():
    long = recording((0, "walk", 64), (9 * HOUR, "sit", 64), started=datetime(2024, 1, 1, 18))
    (axes,) = plot_timeline(long, predict(long)).axes
    assert [label.get_text() for label in axes.get_yticklabels()] == [
        "Mon 2024-01-01",
        "Tue 2024-01-02",
    ]
    assert [row.get_paths()[0].vertices[:, 0].min() for row in axes.collections] == [18, 3]


def drawn_study(one, count):
    timeline, signal = predict(one), envelope(one)
    figure = plot_panels([(replace(timeline, recording=f"p{n}"), signal) for n in range(count)])
    figure.draw_without_rendering()
    return figure


def test_the_days_of_a_study_share_one_clock_between_two_legends():
    long = recording((0, "walk", 8), (9 * HOUR, "sit", 8), started=datetime(2024, 1, 1, 18))
    figure = drawn_study(long, 30)
    (axes,), (above, below) = figure.axes, figure.legends
    names = [label.get_text().split() for label in axes.get_yticklabels()]
    assert names[-2:] == [["p29", "Mon", "2024-01-01"], ["Tue", "2024-01-02"]]
    assert len(names) == 60 and figure.get_figheight() < 15
    assert above.get_window_extent().y0 > axes.bbox.y1 > axes.bbox.y0 > below.get_window_extent().y1


def test_many_short_recordings_are_a_row_each():
    (axes,) = drawn_study(recording((0, "sit", 64)), 6).axes
    assert [label.get_text() for label in axes.get_yticklabels()] == [f"p{n}" for n in range(6)]
    assert {note.get_text() for note in axes.texts} == {"64 seconds, 0 steps"}


def test_a_band_lies_nearer_its_own_signal_than_the_next():
    first, second = drawn_study(recording((0, "walk", 8)), 2).axes
    (band,) = first.child_axes
    assert 0 < 5 * (first.bbox.y0 - band.bbox.y1) < band.bbox.y0 - second.bbox.y1
