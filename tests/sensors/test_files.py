import gzip

import numpy as np
import pytest

from tests.exports import (
    G,
    assert_is,
    axes,
    combined,
    edge_impulse,
    plain,
    read,
    sampled,
    sensor_logger,
    text,
    workbook,
    write,
)
from uci_har import HarError, delimited, load_data

M = sampled()
TABLE = "steps,label\n" + "".join(
    f"{1000 * n},{'marché' if n % 2 else 'assis'}\n" for n in range(8)
)


def test_edge_impulses_json_is_read(tmp_path):
    assert_is(read(tmp_path, edge_impulse(M), "a.json"))


def test_an_assumed_sign_can_be_overruled(tmp_path):
    assumed, plus = (read(tmp_path, combined(M), apple_sign=sign) for sign in (None, False))
    assert "sign assumed" in assumed.found and "assumed" not in plus.found
    assert assumed.stretches[0].samples[:, -1] == pytest.approx(-plus.stretches[0].samples[:, -1])


@pytest.mark.parametrize("damage", ["0.1-0.3,", "1,2,3,4,5,6,7,8,9,", '"', "\ufffd"])
def test_one_bad_line_is_dropped_and_counted_and_keeps_its_place(tmp_path, monkeypatch, damage):
    monkeypatch.setattr(delimited, "BLOCK", 20_000)
    lines = text("ax,ay,az,gx,gy,gz", M.acc, M.gyro).splitlines()
    lines[499] = damage + lines[499].partition(",")[2]
    recording = read(tmp_path, "\n".join(lines), rate=100)
    assert "1 row dropped as unreadable, from line 500" in recording.found
    assert_is(recording)


def test_stray_quotation_marks_do_not_swallow_the_lines_between_them(tmp_path):
    lines = text("ax,ay,az,gx,gy,gz", M.acc, M.gyro).splitlines()
    for number in (200, 500):
        lines[number] = f'"{lines[number]}'
    recording = read(tmp_path, "\n".join(lines), rate=100)
    assert "2 rows dropped as unreadable, from line 201" in recording.found
    assert_is(recording)


def test_the_garbled_part_of_a_file_is_called_unreadable(tmp_path):
    lines = plain(M).splitlines()
    recording = read(tmp_path, "\n".join(lines[:502] + ["q#z@!"] * 300))
    assert recording.found.endswith("Hz; 300 rows dropped as unreadable, from line 503")
    assert recording.duration == 5.02
    with pytest.raises(HarError, match="600 of its first 900 rows cannot be read, from line 302"):
        read(tmp_path, "\n".join(lines[:301] + ["q#z@!"] * 600))


def test_a_file_that_is_mostly_unreadable_is_refused_even_if_it_starts_well(tmp_path):
    lines = plain(sampled(40)).splitlines()
    changed = [line.replace(",", ";") for line in lines[1501:]]
    with pytest.raises(HarError, match=r"rows cannot be read, from line 1502\. If its format"):
        read(tmp_path, "\n".join(lines[:1501] + changed))


@pytest.mark.parametrize("filler", [",,,,20.5,1,2,1", "NaN,NaN,NaN,NaN,,,,", ",,,,,,,walk", "\t"])
def test_rows_without_a_sample_do_not_make_a_file_unreadable(tmp_path, filler):
    m, header = sampled(30), "acc_time,acc_x,acc_y,acc_z,mag_time,mag_x,mag_y,mag_z"
    content = text(header, m.t, m.acc, m.t / 4, m.gyro)
    padded = read(tmp_path, content + f"{filler}\n" * 3 * len(m.t))
    assert padded.duration == read(tmp_path, content).duration


@pytest.mark.parametrize("damage", [b"q,#,z,@,!,q,#,z,@\n", b"\x81\x8d\xff\n"])
def test_damage_that_looks_like_another_dialect_is_offered_as_a_cause(tmp_path, damage):
    with pytest.raises(HarError, match=r"garbled.* export or copy it again"):
        read(tmp_path, plain(M).encode() + 300 * damage)


def test_a_garbled_date_is_called_so(tmp_path):
    stamps = [f"{'14/03/2024' if t < 7 else '14/#3'} 09:30:{t:05.2f}" for t in M.t]
    recording = read(tmp_path, text("time,x,y,z", stamps, M.acc))
    assert recording.found.endswith("; 101 rows dropped for an unreadable date")


def test_a_slower_sensor_beside_another_has_no_rows_to_drop(tmp_path):
    header = "acc_time,acc_x,acc_y,acc_z,gyro_time,gyro_x,gyro_y,gyro_z"
    slower = sampled(rate=80)
    recording = read(tmp_path, text(header, M.t, M.acc, slower.t, slower.gyro))
    assert "dropped" not in recording.found
    assert_is(recording)


def test_raw_counts_are_read_with_the_flags_that_the_message_gives(tmp_path):
    content = plain(M, acc=16384, gyro=np.degrees(131))
    with pytest.raises(HarError, match="`--units 16384/g --gyro-units 131/dps`"):
        read(tmp_path, content)
    with pytest.raises(HarError, match="`--gyro-units 131/dps`"):
        read(tmp_path, content, units="16384/g")
    assert_is(read(tmp_path, content, units="16384/g", gyro_units="131/dps"))
    with pytest.raises(HarError, match="`--units 2048/g"):
        read(tmp_path, plain(M, acc=1950))


@pytest.mark.parametrize(("unit", "factor"), [("g", 1), ("m/s²", G)])
@pytest.mark.parametrize(("reach", "lasting"), [(2.2, 0.9), (0.8, 0.6)])
def test_vigorous_movement_keeps_its_gravity(tmp_path, unit, factor, reach, lasting):
    swing = np.column_stack([reach * np.sin(9 * M.t), lasting + np.sin(18 * M.t), np.cos(9 * M.t)])
    recording = read(tmp_path, text("time,x,y,z", M.t, factor * swing))
    assert "gravity" in recording.sensors and f"in {unit} at" in recording.found


def test_an_export_without_its_metadata_says_that_its_sign_is_assumed(tmp_path):
    files = sensor_logger(M, "ios")
    assert "assumed" not in read(tmp_path, files, "a.zip").found
    del files["Metadata.csv"]
    assert "sign assumed" in read(tmp_path, files, "b.zip").found


def test_an_empty_file_for_an_unused_sensor_is_no_fault(tmp_path):
    assert_is(read(tmp_path, sensor_logger(M) | {"Gravity.csv": ""}, "a.zip"))


def test_the_choice_between_two_accelerometers_is_stated(tmp_path):
    header = "time," + axes("{}_acc_{}", "hand", "hip")
    assert (
        "the accelerometer with 'hand_acc_x'"
        in read(tmp_path, text(header, M.t, M.acc, -M.acc)).found
    )
    assert "of several" not in read(tmp_path, plain(M)).found


def test_gravity_is_not_taken_for_a_gyroscope(tmp_path):
    content = text("time,ax,ay,az,gx,gy,gz", M.t, G * (M.acc - M.gravity), G * M.gravity)
    with pytest.raises(HarError, match="size of 1 g"):
        read(tmp_path, content)
    columns = ["time", *axes("{}_{}", "acc", "gravity").split(",")]
    (stretch,) = read(tmp_path, content, columns=columns).stretches
    np.testing.assert_allclose(stretch.samples[3:-3, 3:], M.acc[::2][3:-3], atol=0.005)


@pytest.mark.parametrize(
    ("sensor", "hints"),
    [
        ("acc", {"gyro_units": "deg/s"}),
        ("acc", {"date_order": "dmy"}),
        ("gyro", {"units": "g"}),
        ("gyro", {"apple_sign": True}),
    ],
)
def test_a_flag_with_nothing_to_act_on_is_refused(tmp_path, sensor, hints):
    content = text("time," + axes("{}_{}", sensor), M.t, getattr(M, sensor))
    with pytest.raises(HarError, match="Leave the flag out"):
        read(tmp_path, content, **hints)


def test_thousands_marks_that_can_be_nothing_else_are_read(tmp_path):
    stamps = [f"{round(1000 * t):,}" for t in M.t]
    assert_is(read(tmp_path, text("time,ax,ay,az,gx,gy,gz", stamps, M.acc, M.gyro)))


def test_every_file_in_a_folder_is_used_or_named(cli, tmp_path):
    names = ["acc.csv", "metadata.csv", "walk.csv"]
    recordings = {name: plain(sampled(seconds)) for seconds, name in enumerate(names, 4)}
    others = {"photo.jpg": "", "settings.json": "{}", "walk_labels.csv": "start,end,label\n0,1,a\n"}
    export = {"export.zip": sensor_logger(M), "damaged.zip": b"PK\3\4", "wrist.cwa": b"MD"}
    result = cli("predict", write(tmp_path / "all", recordings | others | export), "--json")
    used = [found["recording"].rpartition("/")[2] for found in result.json()["recordings"]]
    assert sorted(used) == sorted([*recordings, "export.zip"])
    for name in [*others, "Location.csv", "Accelerometer.csv", "wrist.cwa", "actipy"]:
        assert name in result.err
    (error,) = result.json()["errors"]
    assert "cannot read" in error and "damaged.zip" in error


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.cwa", b"MD", "Axivity's own format.*actipy"),
        ("a.gt3x", b"PK", "ActiGraph's own format.*actipy"),
        ("a.bin.gz", b"", "GENEActiv's own format.*actipy"),
        ("a.zip", b"PK\3\4", "cannot read .*a.zip"),
        ("a.xls", b"\xd0\xcf", "cannot read .*a.xls"),
        ("a.csv.gz", gzip.compress(plain(M).encode())[:-99], "cannot read .*a.csv.gz"),
        ("a.csv", plain(M).encode("utf-16-le"), "Save it as 'CSV UTF-8'"),
        ("a.json", b'{"a": 1}', "neither a list of samples"),
        ("a.csv", b"acc_x_mean,acc_y_mean,acc_z_mean\n1,2,3\n", "features, not samples"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_not_read_is_named_with_the_remedy(tmp_path, name, content, message):
    with pytest.raises(HarError, match=message):
        read(tmp_path, content, name)


def as_r_writes(table):
    header, *lines = (line.split(",") for line in table.splitlines())
    rows = [f'"{n}" {steps} "{label}"' for n, (steps, label) in enumerate(lines, 1)]
    return "\n".join([" ".join(f'"{name}"' for name in header), *rows])


@pytest.mark.parametrize(
    "save",
    [
        lambda d: workbook(d / "a.xlsx", {"About": "made,by\nx,y\n", "Data": TABLE}),
        lambda d: write(d / "a.csv.gz", gzip.compress(TABLE.encode())),
        lambda d: write(d / "a.csv", TABLE.encode("utf-16")),
        lambda d: write(d / "a.csv", TABLE.encode("cp1252")),
        lambda d: write(d / "a.txt", as_r_writes(TABLE)),
    ],
)
def test_tables_are_opened_through_the_same_layer(tmp_path, save):
    data = load_data(save(tmp_path), split_seed=None)
    assert (data.schema.columns, data.schema.classes) == (("steps",), ("assis", "marché"))
    assert data.test.x[:, 0].tolist() == [1000 * n for n in range(8)]


def test_a_point_that_could_mark_thousands_is_not_guessed(tmp_path):
    with pytest.raises(HarError, match=r"1\.412 could have a decimal mark or a thousands mark"):
        load_data(write(tmp_path / "a.tsv", "steps\tlabel\n783\ta\n1.412\tb\n"))
