"""A sensor that stops, and gives zeros."""

import numpy as np
import pytest

from tests.exports import G, assert_is, plain, read, sampled, sensor_logger, text
from uci_har import HarError
from uci_har.sensors.channels import SENSORS

M = sampled(40, 50)


def zeroed(values, start, end):
    return np.where(((M.t >= start) & (M.t < end))[:, None], 0, values)


def spans(recording):
    return [(round(start), round(start + len(x) / 50)) for start, x in recording.stretches]


@pytest.mark.parametrize("gyroscope_too", [False, True])
@pytest.mark.parametrize(
    ("start", "left"), [(0, [(30, 40)]), (5, [(0, 5), (35, 40)]), (10.02, [(0, 10)])]
)
def test_zeros_are_a_gap_and_the_rest_keeps_its_time_and_units(
    tmp_path, start, left, gyroscope_too
):
    gyro = zeroed(M.gyro, start, start + 30) if gyroscope_too else M.gyro
    recording = read(tmp_path, plain(M._replace(acc=zeroed(M.acc, start, start + 30), gyro=gyro)))
    assert (recording.sensors, spans(recording)) == (SENSORS, left)
    assert "1,500 rows dropped where the accelerometer gave only zeros" in recording.found
    assert f"(30.00 s, the first at {start:.2f} s)" in recording.found
    assert "unused" not in recording.found
    assert_is(recording)


def test_a_separate_gravity_sensor_shows_it_too(tmp_path):
    files = sensor_logger(M, "ios")
    header = "seconds_elapsed,x,y,z"
    files["Accelerometer.csv"] = text(header, M.t, zeroed(G * (M.gravity - M.acc), 10, 50))
    files["Gravity.csv"] = text(header, M.t, zeroed(-G * M.gravity, 10, 50))
    files["Gyroscope.csv"] = text(header, M.t, M.gyro)
    recording = read(tmp_path, files, "a.zip")
    assert spans(recording) == [(0, 10)]
    assert_is(recording)


def test_zeros_are_rest_in_a_sensor_that_feels_no_gravity(tmp_path):
    still = M._replace(acc=zeroed(G * (M.acc - M.gravity), 10, 50), gyro=zeroed(M.gyro, 10, 50))
    recording = read(tmp_path, plain(still))
    assert spans(recording) == [(0, 40)] and "zeros" not in recording.found


def test_a_gyroscope_that_stops_keeps_its_unit(tmp_path):
    recording = read(tmp_path, plain(M._replace(gyro=zeroed(np.degrees(M.gyro), 2, 50))))
    assert spans(recording) == [(0, 40)] and "gyroscope in deg/s" in recording.found


@pytest.mark.parametrize(("start", "count"), [(0, "2,001"), (1, "1,951")])
def test_a_sensor_that_hardly_worked_is_named(tmp_path, start, count):
    with pytest.raises(HarError, match=f"gave only zeros in {count} of its 2,001 rows"):
        read(tmp_path, plain(M._replace(acc=zeroed(M.acc, start, 50))))
