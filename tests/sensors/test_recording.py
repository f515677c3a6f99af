import zipfile

import numpy as np
import pytest
from scipy import signal

from tests.exports import (
    FORMATS,
    G,
    Movement,
    assert_is,
    phyphox,
    physics_toolbox,
    plain,
    read,
    sampled,
    text,
    wave,
    workbook,
    write,
)
from uci_har import HarError, read_recording
from uci_har.data.spec import motion_schema
from uci_har.data.windows import cut, windows_of
from uci_har.sensors import files
from uci_har.sensors.channels import SENSORS

M = sampled()


def without(m, rows):
    return Movement(*(np.delete(array, rows, axis=0) for array in m))


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_movement_that_was_written(tmp_path, name):
    recording = read_recording(FORMATS[name](tmp_path, M))
    assert (recording.sensors, len(recording.stretches)) == (SENSORS, 1)
    assert recording.found.startswith(name.split(",")[0]) and "at 100 Hz" in recording.found
    assert_is(recording)


@pytest.mark.parametrize("rate", [25, 50, 80, 421])
def test_any_rate_with_jitter_gives_the_same_movement(tmp_path, rate):
    assert_is(read(tmp_path, plain(sampled(rate=rate, jitter=0.3))), tolerance=0.02)


def test_vibration_above_the_new_rate_is_removed_not_folded_down(tmp_path):
    m = sampled(rate=400, signal=lambda t: wave(t) + 0.2 * np.sin(2 * np.pi * 48 * t)[:, None])
    assert_is(read(tmp_path, plain(m)))


def test_rounded_stamps_do_not_change_the_rate(tmp_path):
    m = sampled(rate=80)
    assert "at 80 Hz" in read(tmp_path, plain(m._replace(t=m.t.round(3)))).found
    assert_is(read(tmp_path, plain(m._replace(t=1.7e9 + np.floor(m.t)))))


def test_no_window_crosses_a_hole(tmp_path):
    recording = read(tmp_path, plain(without(sampled(12), slice(401, 700))))
    windows = windows_of(recording, motion_schema("motion", ()))
    assert windows.starts == pytest.approx([0, 1.28, 7, 8.28])
    assert_is(recording)


@pytest.mark.parametrize("form", ["a.zip", "a.xlsx"])
def test_a_phyphox_pause_splits_the_recording(tmp_path, form):
    path = (write if form == "a.zip" else workbook)(tmp_path / form, phyphox(M, pause=4.005))
    assert [s.start for s in read_recording(path).stretches] == pytest.approx([0, 4.01])


def test_rows_with_wrong_times_are_dropped_and_counted(tmp_path):
    t = M.t.copy()
    t[100], t[200:203] = 9999, t[190]
    lines = plain(M._replace(t=t)).splitlines()
    lines[300] = "Time" + lines[300][lines[300].index(",") :]
    recording = read(tmp_path, "\n".join(lines))
    assert "4 rows dropped for a wrong time" in recording.found and len(recording.stretches) == 1
    assert "1 row dropped as unreadable, from line 301" in recording.found
    assert_is(recording)


def test_a_clock_that_is_reset_loses_nothing(tmp_path):
    twice = Movement(*(np.concatenate([array, array]) for array in M))
    assert [len(s.samples) for s in read(tmp_path, plain(twice)).stretches] == [401, 401]


def test_sensors_are_joined_by_time_not_by_row(tmp_path):
    late = without(sampled(rate=61), slice(12))
    content = {
        "acc.csv": text("t,x,y,z", M.t, M.acc),
        "gyro.csv": text("t,x,y,z", late.t, late.gyro),
    }
    recording = read(tmp_path, content, "walk")
    assert recording.stretches[0].start == pytest.approx(12 / 61)
    assert_is(recording)


def test_each_sensor_keeps_its_own_time_column(tmp_path):
    header = "acc_time,acc_x,acc_y,acc_z,gyro_time,gyro_x,gyro_y,gyro_z"
    assert_is(read(tmp_path, text(header, M.t, M.acc, M.t + 0.3, wave(M.t + 0.3)[:, :3])))


def test_a_counter_that_skips_is_a_gap(tmp_path):
    m = without(sampled(12), slice(401, 700))
    recording = read(tmp_path, plain(m._replace(t=(200 * m.t).round())), rate=100)
    assert [s.start for s in recording.stretches] == [0, 7]


def test_no_file_is_passed_over_or_misjudged_for_its_name(tmp_path):
    names = ["acc.csv", "light jog.csv", "walk_no_gyro.csv", "walk_with_gravity.csv"]
    write(tmp_path, dict.fromkeys(names, text("time,x,y,z", M.t, G * M.acc)))
    assert len(files.bundles(files.members(tmp_path))) == 4
    assert {read_recording(tmp_path / name).sensors for name in names} == {SENSORS[:2]}


def test_a_row_for_each_event_is_undone(tmp_path):
    held = np.repeat(M.gyro[::4], 4, axis=0)[: len(M.t)] * (M.t > 0.5)[:, None]
    recording = read(tmp_path, physics_toolbox(M._replace(gyro=held)))
    assert "gyroscope in rad/s at 25 Hz" in recording.found
    assert_is(recording, tolerance=0.03)


def test_padding_and_a_last_line_that_was_cut_off_are_no_fault(tmp_path):
    assert_is(read(tmp_path, plain(M) + "8.01,0.1,0."))
    assert_is(read(tmp_path, plain(M) + "NaN,NaN,NaN,NaN,NaN,NaN,NaN\n" * 3))


def test_hints_stand_in_for_a_header_units_times_and_sign(tmp_path):
    content = text(None, np.arange(len(M.t)), -M.acc, np.degrees(M.gyro))
    columns = ["", "acc_x", "acc_y", "acc_z", "gyro_x", "gyro_y", "gyro_z"]
    assert_is(
        read(tmp_path, content, columns=columns, rate=100, gyro_units="deg/s", apple_sign=True)
    )


def test_gravity_is_judged_by_the_values(tmp_path):
    recording = read(tmp_path, text("time,x,y,z", M.t, G * (M.acc - M.gravity)))
    assert recording.sensors == ("acceleration",) and "no gravity" in recording.found


def broken(cell):
    lines = plain(M).splitlines()
    for number in range(49, len(lines), 40):
        cells = lines[number].split(",")
        lines[number] = ",".join([*cells[:2], cell, *cells[3:]])
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (plain(sampled(2)), "too short: .* 2.00 s"),
        (plain(sampled(60, 5)), "5 Hz, which is too slow"),
        (text("time (s),x,y,z", 2 * np.arange(50), M.acc[:50]), "0.5 Hz, which is too slow"),
        ("name,age\nAda,36\n", "no accelerometer or gyroscope columns .* name, age"),
        (text("t,x (g),y (g),z (g)", M.t, G * M.acc), "said to be in g, .* `--units m/s²`"),
        (text("t,x (m/s^2),y (m/s^2),z (m/s^2)", M.t, M.acc), "said to be in m/s², .* `--units g`"),
        (plain(M, acc=16384), "no stated unit, but its size is about"),
        (plain(M, "t,ax,ay,az,gx (rad/s),gy (rad/s),gz (rad/s)", gyro=400), "`--gyro-units deg/s`"),
        (text("t,acc_x,acc_y", M.t, M.acc[:, :2]), "accelerometer has no z column"),
        (broken(""), "a.csv, line 50, column 'acc_y' is empty"),
        (broken("oops"), "a.csv, line 50, column 'acc_y': 'oops'"),
        (text("x,y,z", M.acc), "`--rate`"),
        (text("time,x,y,z", np.arange(len(M.t)), M.acc), "`--rate`"),
        ("time,x,y,z\n", "no rows"),
        (text("time,x,y,z", 1.7e12 + 1000 * np.arange(len(M.t)), M.acc), "1 Hz, which is too slow"),
        (
            text(
                "time,sensor,x,y,z",
                M.t.repeat(2),
                np.resize([1, 4], 2 * len(M.t)),
                np.hstack([M.acc, M.gyro]).reshape(-1, 3),
            ),
            "mixes several",
        ),
        (text(None, M.t, M.acc[:, :2]), "no header. Name them in order"),
    ],
    ids=lambda value: value[:30],
)
def test_an_unusable_recording_names_the_cause(tmp_path, content, message):
    with pytest.raises(HarError, match=message):
        read(tmp_path, content)


def test_an_archive_past_the_limit_is_refused_unopened(tmp_path, monkeypatch):
    path = write(tmp_path / "a.zip", phyphox(M))
    monkeypatch.setattr(files, "MAX_BYTES", 1000)
    monkeypatch.delattr(zipfile.ZipFile, "open")
    with pytest.raises(HarError, match="too large"):
        read_recording(path)


def test_gravity_is_split_off_by_the_published_butterworth_filter():
    samples = wave(np.arange(1500) / 50).astype(np.float32)
    (window,) = cut(samples, np.array([1300]), motion_schema("signals", ()))
    total = signal.medfilt(samples[:, 3:], (3, 1))
    gravity = signal.sosfilt(signal.butter(3, 0.3, fs=50, output="sos"), total, axis=0)
    np.testing.assert_allclose(window[:, :3], (total - gravity)[1300:1428], atol=1e-4)


@pytest.mark.parametrize("tick", [1, 1000], ids=["as fine", "whole seconds"])
def test_a_clock_beside_an_elapsed_column_says_when_the_recording_began(tmp_path, tick):
    m, header = sampled(), "elapsed,timestamp,x,y,z"
    milliseconds = (1_700_000_000_000 + np.rint(1000 * m.t)) // tick * tick
    file = write(tmp_path / "a.csv", text(header, m.t, milliseconds.astype(np.int64), m.acc))
    assert read_recording(file).started.isoformat() == "2023-11-14T22:13:20+00:00"
