"""Copies of a recording, and recordings of the same time."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pytest

from tests.exports import plain, sampled, sensor_logger, write
from uci_har import predict_study
from uci_har.inference.repeats import Copies, Coverage, overlap_notices
from uci_har.sensors.channels import SENSORS
from uci_har.sensors.recording import Recording, Stretch

NOON = datetime(2024, 5, 1, 12)
PARIS = timezone(timedelta(hours=2))


def test_a_zip_and_its_unpacked_folder_are_counted_once(tmp_path, caplog):
    export = sensor_logger(sampled())
    write(tmp_path / "ann", {"monday.zip": export, "monday": export})
    study = predict_study(tmp_path)
    assert study.summary.hours_recorded.sum() * 3600 == pytest.approx(7.68)
    assert f"monday is a copy of {tmp_path}/ann/monday.zip." in caplog.text
    assert not study.errors and "Overlapping" not in caplog.text


@pytest.mark.parametrize(
    ("change", "is_copy", "notices"),
    [
        ({}, True, ["Left out: b is a copy of a."]),
        ({"started": None}, True, ["Left out: b is a copy of a."]),
        ({"started": NOON + timedelta(days=1)}, False, []),
        ({"stretches": [Stretch(0, np.zeros((128, 6)))]}, False, []),
        ({"person": "bo"}, False, ["Counted for two people: b has the same samples as a."]),
    ],
)
def test_a_copy_has_the_same_samples_person_and_start(change, is_copy, notices):
    first = Recording("a", [Stretch(0, np.ones((128, 6)))], SENSORS, "", "ann", started=NOON)
    copies = Copies()
    assert not copies.is_copy(first)
    assert copies.is_copy(replace(first, name="b", **change)) == is_copy
    assert copies.notices == notices


@pytest.mark.parametrize(
    ("person", "started", "overlaps"),
    [
        ("ann", NOON + timedelta(seconds=30), True),  # by the clock on the wall
        ("ann", datetime(2024, 5, 1, 10, tzinfo=UTC), True),
        ("ann", NOON.replace(tzinfo=UTC), False),
        ("ann", NOON + timedelta(seconds=59), False),  # the next file
        ("ann", NOON + timedelta(seconds=200), False),  # in the gap
        ("ann", None, False),
        ("bo", NOON, False),
    ],
)
def test_an_overlap_is_one_persons_recorded_time(person, started, overlaps):
    phone = Coverage("phone", "ann", NOON.replace(tzinfo=PARIS), [(0, 60), (600, 660)])
    notices = list(overlap_notices([phone, Coverage("watch", person, started, [(0, 60)])]))
    named = "Overlapping in time, so do not add them up for ann: phone, watch."
    assert notices == ([named] if overlaps else [])


def test_a_study_ends_with_its_copies_and_overlaps(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    devices = {"phone.zip": sensor_logger(sampled(8)), "watch.zip": sensor_logger(sampled(9))}
    write(tmp_path / "ann", devices)
    write(tmp_path / "bo", {f"{name}.csv": plain(sampled(10)) for name in "abcd"})
    result = cli("predict", "ann", "bo", "--json")
    assert (result.status, len(result.json()["recordings"])) == (0, 3)
    assert result.err.splitlines()[-2:] == [
        "Left out: bo/d.csv is a copy of bo/a.csv.",
        "Overlapping in time, so do not add them up for ann: ann/phone.zip, ann/watch.zip.",
    ]
