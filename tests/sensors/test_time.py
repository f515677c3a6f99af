from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import pytest

from tests.exports import (
    Movement,
    assert_is,
    in_bursts,
    phyphox,
    plain,
    read,
    sampled,
    sensor_logger,
    stride,
    text,
    write,
)
from uci_har import HarError, Hints
from uci_har.sensors.files import open_table
from uci_har.sensors.stamps import Kind, parse_times

M = sampled(20, 50, signal=stride)
HEADER = "time,acc_x,acc_y,acc_z,gyro_x,gyro_y,gyro_z"


def stamped(stamps, m=M):
    return text(HEADER, stamps, m.acc, m.gyro)


def as_text(start, form, seconds=M.t):
    return (pd.Timestamp(start) + pd.to_timedelta(seconds, "s")).strftime(form)


def lengths(recording):
    return [len(stretch.samples) / 50 for stretch in recording.stretches]


@pytest.mark.parametrize("wait", [0.04, 0.1, 0.28, 0.5, 1])
@pytest.mark.parametrize("unit", [1, 1e3])
def test_bursts_go_back_on_an_even_clock(tmp_path, wait, unit):
    recording = read(tmp_path, stamped(unit * in_bursts(M.t, wait)))
    assert lengths(recording) == pytest.approx([20], abs=0.03) and "even clock" in recording.found
    assert_is(recording, stride, 0.02)


def test_a_late_burst_is_no_gap_but_a_lost_one_is(tmp_path):
    late = in_bursts(M.t, 0.5, late=0.4)
    assert lengths(read(tmp_path, stamped(late))) == pytest.approx([20], abs=0.5)
    kept = (M.t < 10) | (M.t >= 10.5)
    lost = stamped(in_bursts(M.t, 0.5)[kept], Movement(*(array[kept] for array in M)))
    assert lengths(read(tmp_path, lost)) == pytest.approx([10, 9.5], abs=0.05)


def test_the_part_that_is_too_slow_is_left_out_and_counted(tmp_path):
    kept = (M.t <= 12) | (np.arange(len(M.t)) % 10 == 0)
    recording = read(tmp_path, plain(Movement(*(array[kept] for array in M))))
    assert lengths(recording) == [12.02] and "8 s left out, slower" in recording.found
    assert_is(recording, stride)


def held(every):
    rows = np.arange(len(M.t)) // every * every
    return plain(Movement(M.t, M.gyro[rows], M.acc[rows]))


def test_the_rate_is_that_of_values_that_change(tmp_path):
    with pytest.raises(HarError, match="5 Hz, which is too slow"):
        read(tmp_path, held(10))
    recording = read(tmp_path, held(2))
    assert "accelerometer in g at 25 Hz" in recording.found
    assert_is(recording, stride, 0.01)


def test_a_still_and_coarse_sensor_is_kept(tmp_path):
    flicker = np.random.default_rng(0).integers(-1, 2, (101, 3)).repeat(10, axis=0)[: len(M.t)]
    values = [0, 0, 1] + flicker / 64
    values[500:505] += 0.5  # a knock
    assert lengths(read(tmp_path, text("time,x,y,z", M.t, values))) == [20.02]


def test_the_least_rate_is_read(tmp_path):
    assert_is(read(tmp_path, plain(sampled(rate=12.5))), tolerance=0.05)
    with pytest.raises(HarError, match="10 Hz, which is too slow"):
        read(tmp_path, plain(sampled(rate=10)))


@pytest.mark.parametrize("unit", [1, 1e3, 1e6, 1e9])
@pytest.mark.parametrize("rate", [20, 50, 200])
def test_a_short_still_recording_in_a_usual_unit_needs_no_flag(tmp_path, unit, rate):
    t = np.arange(3 * rate + 1) / rate
    values = np.array([0, 0, 1]) + np.random.default_rng(0).normal(0, 0.003, (len(t), 3))
    assert lengths(read(tmp_path, text("time,x,y,z", (7 + t) * unit, values))) == [3.02]


def test_a_high_rate_is_taken_when_the_motion_bears_it_out(tmp_path):
    assert_is(read(tmp_path, plain(sampled(8, 500, signal=stride), time=1e3)), stride)


@pytest.mark.parametrize(
    ("rate", "ticks", "unit"), [(50, 100, "cs"), (20, 100, "cs"), (200, 10_000, "0.0001")]
)
def test_a_unit_that_the_motion_belies_needs_a_flag(tmp_path, rate, ticks, unit):
    m = sampled(30, rate, signal=stride)
    content = stamped((m.t * ticks).round(), m)
    with pytest.raises(HarError, match=r"motion does not bear out.*`--time-unit`"):
        read(tmp_path, content)
    assert_is(read(tmp_path, content, time_unit=unit), stride, 0.03)
    assert_is(read(tmp_path, content, rate=rate), stride, 0.03)
    assert_is(read(tmp_path, f"// Update Rate: {rate}.0Hz\n{content}"), stride, 0.03)


def test_a_sample_a_second_is_not_taken_for_a_thousand(tmp_path):
    m = sampled(3600, 0.9, signal=stride)
    with pytest.raises(HarError, match=r"In seconds it is 0\.9 Hz, which is too slow"):
        read(tmp_path, plain(m))


def test_time_since_switching_on_is_not_taken_for_a_date(tmp_path):
    recording = read(tmp_path, stamped(1.5e15 + M.t * 1e9))
    assert lengths(recording) == [20.02] and recording.started is None


@pytest.mark.parametrize(
    ("stamps", "hints", "message"),
    [
        (M.t * 1000, {"rate": 100}, "gives 50 Hz, which contradicts `--rate 100`"),
        (M.t * 1000, {"rate": 500}, "contradicts `--rate 500`"),
        (as_text("2024-03-14", "%F %T.%f"), {"rate": 25}, "contradicts `--rate 25`"),
        (as_text("2024-03-14", "%F %T.%f"), {"time_unit": "ms"}, "no time column of numbers"),
        (as_text("2024-03-14", "%d/%m/%Y %T.%f"), {"date_order": "mdy"}, "do not fit"),
        (M.t, {"time_unit": "weeks"}, "time unit should be"),
    ],
)
def test_a_flag_that_cannot_be_obeyed_is_refused(tmp_path, stamps, hints, message):
    with pytest.raises(HarError, match=message):
        read(tmp_path, stamped(stamps), **hints)


@pytest.mark.parametrize(
    ("day", "form"),
    [
        (12, "%d/%m/%Y %T.%f"),
        (12, "%m/%d/%y %I:%M:%S.%f %p"),
        (4, "%d/%m/%Y %T.%f"),
        (4, "%m/%d/%Y %T.%f"),
        (4, "%d.%m.%Y %T,%f"),
        (4, "%d %b %Y %T.%f"),
        (4, "%Y-%m-%d %T:%f"),
    ],
)
def test_dates_keep_their_gaps(tmp_path, day, form):
    seconds = M.t + np.where(M.t > 10, 14 * 3600, 0)
    recording = read(tmp_path, stamped(as_text(f"2024-03-{day} 18:00", form, seconds)))
    assert [s.start for s in recording.stretches] == pytest.approx([0, 14 * 3600 + 10.02])
    assert recording.started == datetime(2024, 3, day, 18)


@pytest.mark.parametrize(
    ("offset", "minutes"), [("+05:30", 330), ("-0330", -210), (" +01:00", 60), ("-08", -480)]
)
def test_an_offset_is_applied_however_it_is_spelled(tmp_path, offset, minutes):
    stamps = as_text("2024-03-14 12:00", "%FT%T.%f").str.rstrip("0").str.rstrip(".") + offset
    recording = read(tmp_path, stamped(stamps))
    assert recording.started == datetime(2024, 3, 14, 12, tzinfo=UTC) - timedelta(minutes=minutes)
    assert_is(recording, stride)


def test_a_change_of_offset_is_no_gap(tmp_path):
    start = pd.Timestamp("2024-03-31 01:59:50", tz="Europe/Paris")
    assert lengths(read(tmp_path, stamped(as_text(start, "%F %T.%f%z")))) == [20.02]


@pytest.mark.parametrize("ending", ["", " UTC"])
def test_decimals_may_vary_in_number(tmp_path, ending):
    stamps = as_text("2024-03-14 12:00:00.1", "%d/%m/%Y %T.%f").str.rstrip("0").str.rstrip(".")
    recording = read(tmp_path, stamped(stamps + ending))
    assert recording.started == datetime(2024, 3, 14, 12, 0, 0, 100_000)
    assert_is(recording, stride)


def test_a_date_that_reads_two_ways_is_not_guessed(tmp_path):
    content = stamped(as_text("2024-02-01 12:00", "%d/%m/%Y %T.%f"))
    recording = read(tmp_path, content)
    assert recording.started is None and "`--date-order dmy`" in recording.found
    assert read(tmp_path, content, date_order="mdy").started == datetime(2024, 1, 2, 12)
    days_apart = M.t + np.where(M.t > 10, 3 * 86_400, 0)
    with pytest.raises(HarError, match="`--date-order dmy`"):
        read(tmp_path, stamped(as_text("2024-02-01", "%d/%m/%Y %T.%f", days_apart)))


@pytest.mark.parametrize("unset", [[0], M.t[:30]])
def test_stamps_from_before_the_clock_was_set_are_dropped(tmp_path, unset):
    recording = read(tmp_path, stamped(np.append(unset, 1.7e9 + M.t[len(unset) :])))
    assert recording.stretches[0].start == 0 and f"; {len(unset)} row" in recording.found


@pytest.mark.parametrize("error", [9999, -9999])
def test_a_run_of_stray_stamps_does_not_shift_the_rest(tmp_path, error):
    stamps = M.t.copy()
    stamps[500:503] += error
    recording = read(tmp_path, stamped(stamps))
    assert lengths(recording) == [20.02] and "3 rows dropped" in recording.found


def test_stamps_that_are_mostly_out_of_order_are_refused(tmp_path):
    without_zeros = [f"9:30:{int(t):02}.{round(t % 1 * 1000)}" for t in M.t]
    with pytest.raises(HarError, match="most of its rows are out of order"):
        read(tmp_path, stamped(without_zeros))


def test_a_gap_among_whole_seconds_bends_neither_side(tmp_path):
    recording = read(tmp_path, stamped(1.7e9 + np.floor(M.t + np.where(M.t > 10.5, 60, 0))))
    assert [s.start for s in recording.stretches] == pytest.approx([0, 70.52])
    assert lengths(recording) == pytest.approx([10.52, 9.5], abs=0.03)


@pytest.mark.parametrize("name", ["section", "validated"])
def test_a_word_that_contains_a_word_for_time_is_no_clock(tmp_path, name):
    content = text(HEADER.replace("time", name), M.t // 7, M.acc, M.gyro)
    assert_is(read(tmp_path, content, rate=50), stride)


def test_one_digit_after_a_third_colon_is_tenths(tmp_path):
    stamps = as_text("09:30", "%T:%f", M.t + 1e-4).str[:-5]
    assert_is(read(tmp_path, stamped(stamps)), stride)


def test_the_start_keeps_the_files_own_clock_and_offset(tmp_path):
    def started(content, name="a.csv", **hints):
        return read(tmp_path, content, name, **hints).started

    india = timezone(timedelta(hours=5.5))
    local = started(stamped(as_text("2024-03-14 23:30", "%FT%T.%f+05:30")))
    assert (local, local.tzinfo) == (datetime(2024, 3, 14, 23, 30, tzinfo=india), india)
    assert started(stamped(1.7e12 + 1000 * M.t)) == datetime(2023, 11, 14, 22, 13, 20, tzinfo=UTC)
    assert started(plain(M)) is None and started(stamped(as_text("09:30", "%T.%f"))) is None

    apart = text(
        f"date,{HEADER}", np.full(len(M.t), "2024-03-14"), as_text("09:30", "%T.%f"), M.acc, M.gyro
    )
    assert started(apart) == datetime(2024, 3, 14, 9, 30)

    zoned = sensor_logger(M) | {"Metadata.csv": "platform,recording timezone\nandroid,Asia/Tokyo\n"}
    assert started(zoned, "a.zip").isoformat().startswith("2025-10-26T00:31:47.09")
    events = "event,experiment time,system time text\nSTART,0,2023-11-14 22:13:20.123 UTC+01:00\n"
    begun = started(phyphox(M) | {"meta/time.csv": events}, "b.zip")
    assert begun.isoformat() == "2023-11-14T22:13:20.123000+01:00"


@pytest.mark.parametrize(
    ("heading", "cell", "seconds", "kind"),
    [
        ("start", "12.5", 12.5, Kind.NUMBER),
        ("start (ms)", "1500", 1.5, Kind.NUMBER),
        ("start", "1700000000000", 1.7e9, Kind.DATE),
        ("start", "1:00:30 PM", 13 * 3600 + 30, Kind.TIME_OF_DAY),
        ("start", "2023-11-14T23:13:20+01:00", 1.7e9, Kind.DATE),
        ("start", "14/11/2023 22:13:20", 1.7e9, Kind.DATE),
    ],
)
def test_other_columns_of_times_are_read_as_a_clock_is(tmp_path, heading, cell, seconds, kind):
    table = open_table(
        write(tmp_path / "a_labels.csv", f"{heading},label\n{cell},walk\n"), ["label"]
    )
    times = parse_times(table, next(table.chunks())[0], Hints())
    assert (times.values.tolist(), times.kind) == ([seconds], kind)
