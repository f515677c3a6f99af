import csv
import re
import weakref
import zipfile
from pathlib import Path

import numpy as np
import pytest

from tests.exports import (
    G,
    clock_text,
    edge_impulse,
    plain,
    sampled,
    sensor_logger,
    text,
    wave,
    write,
)
from uci_har import HarError, predict_study
from uci_har.data.windows import window_rows
from uci_har.sensors.files import members
from uci_har.sensors.reader import read_found


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_a_bad_file_is_reported_and_the_rest_are_finished(cli, tmp_path):
    m = sampled()
    good = write(tmp_path / "good.zip", sensor_logger(m))
    linear = write(tmp_path / "linear.csv", text("time,x,y,z", m.t, G * (m.acc - m.gravity)))
    out, plot = tmp_path / "out.csv", tmp_path / "out.png"
    result = cli("predict", tmp_path / "absent.csv", linear, good, "--out", out, "--plot", plot)
    assert result.status == 2
    assert "absent.csv does not exist" in result.err and "Total Acceleration" in result.err
    assert "Sensor Logger, 8.0 s; total acceleration in m/s² at 100 Hz" in result.err
    assert ",".join(rows(out)[0]) == "recording,start,end,activity,probability,steps,time"
    assert [(r["recording"], r["start"], r["end"]) for r in rows(out)[::4]] == [
        (str(good), "0.00", "2.56"),
        (str(good), "5.12", "7.68"),
    ]
    assert plot.read_bytes().startswith(b"\x89PNG")


def test_segments_tile_the_recording(cli, tmp_path):
    (found,) = cli("predict", write(tmp_path / "a.csv", plain(sampled(20))), "--json").json()[
        "recordings"
    ]
    assert sum(found["seconds"].values()) == pytest.approx(19.2) == found["segments"][-1]["end"]


@pytest.mark.parametrize("flag", ["--out", "--segments", "--summary"])
def test_no_output_may_replace_a_recording_or_another_output(cli, tmp_path, flag):
    file, twice = write(tmp_path / "a.csv", plain(sampled())), tmp_path / "b.png"
    assert cli("predict", tmp_path, flag, file).status == 2
    assert file.read_text() == plain(sampled())
    assert cli("predict", file, flag, twice, "--plot", twice).status == 2
    assert not twice.exists()


def test_no_output_may_replace_a_json_recording_in_a_folder(cli, tmp_path):
    file = write(tmp_path / "a.json", edge_impulse(sampled()))
    assert "would destroy" in cli("predict", tmp_path, "--out", file).err
    assert file.read_text() == edge_impulse(sampled())


@pytest.fixture
def study(tmp_path, monkeypatch):
    """Three people, whose files have a clock in UTC, a local one that passes midnight, and none."""
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "study" / "=cy" / "week 1" / "phone.zip", sensor_logger(sampled()))
    write(tmp_path / "study" / "ann" / "phone.csv", clock_text(sampled()))
    write(tmp_path / "study" / "bo" / "phone.csv", plain(sampled()))
    return tmp_path


@pytest.mark.parametrize("given", [["study"], ["study/=cy", "study/ann", "study/bo"]])
def test_a_folder_of_participants_gives_one_table(cli, study, given):
    tables = ("--summary", "days.csv", "--segments", "bouts.csv", "--out", "windows.csv")
    result = cli("predict", *given, *tables, "--plot", "study.svg")
    days = rows(study / "days.csv")
    assert list(days[0])[:5] == ["recording", "date", "hours_recorded", "hours_worn", "steps"]
    assert [(day["person"], day["date"]) for day in days] == [
        ("'=cy", "2025-10-25"),
        ("ann", "2024-02-01"),
        ("ann", "2024-02-02"),
        ("bo", ""),
    ]
    assert {bout["person"] for bout in rows(study / "bouts.csv")} == {"'=cy", "ann", "bo"}
    times = {row["recording"]: row["time"] for row in rows(study / "windows.csv")}  # the last ones
    assert times["study/ann/phone.csv"] == "2024-02-02T00:00:02.120"
    assert times["study/bo/phone.csv"] == ""
    assert "23:59:57 to" in result.out
    assert ">ann/phone.csv<" in (study / "study.svg").read_text()


def test_python_gets_the_same_tables_and_the_errors(study):
    found = predict_study(["study", "absent.csv"])
    assert found.summary.person.tolist() == ["=cy", "ann", "ann", "bo"]
    assert found.errors == ["absent.csv does not exist."]
    with pytest.raises(HarError, match="does not exist"):
        predict_study("absent.csv")


def test_the_demo_has_its_steps_its_jog_its_gap_and_its_night_on_a_table(cli, tmp_path):
    (found,) = cli("predict", "demo", "--json", "--summary", tmp_path / "days.csv").json()[
        "recordings"
    ]
    assert found["simulated"] and found["started"] == "2025-06-02T17:00:00.000"
    assert found["seconds"]["JOGGING"] == pytest.approx(20 * 60, rel=0.05)
    days = rows(tmp_path / "days.csv")
    assert found["steps"] == sum(int(day["steps"]) for day in days)
    assert int(days[1]["steps"]) == pytest.approx(5 * 102 + 30 * 114, rel=0.01)  # minutes × cadence
    assert {day["recording"] for day in days} == {"demo (simulated)"}
    assert [float(day["hours_recorded"]) for day in days] == pytest.approx([5, 9], abs=0.01)
    assert [float(day["hours_worn"]) for day in days] == pytest.approx([3.75, 2], abs=0.01)


def test_a_folder_named_demo_is_read_instead(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "demo" / "a.csv", plain(sampled()))
    (found,) = cli("predict", "demo", "--json").json()["recordings"]
    assert (found["recording"], found["simulated"]) == ("demo/a.csv", False)


@pytest.mark.optimised
def test_your_own_activities_are_learned_and_stay_private_and_plain_text(
    cli, script, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("XLA_FLAGS", raising=False)  # this fit is compiled just as a user's is
    for name, speed in [("=1+1", 1), ("$fast$", 2)]:
        for take in (1, 2):
            m = sampled(20, 50, signal=lambda t, s=speed + take / 50: wave(t * s))
            m = m._replace(t=m.t + 100 * (2 * speed + take))  # not all at one moment
            write(tmp_path / "mine" / name / f"{take}.zip", sensor_logger(m))
    trained = script("train", "motionnet", "--data", "mine", "--out", "my.har")
    assert "split by recording" in trained.stdout and "Test accuracy: 100.00%" in trained.stdout

    write(tmp_path / "=new.zip", sensor_logger(sampled()))
    result = cli("predict", "=new.zip", "--model", "my.har", "--out", "out.csv", "--plot", "a.svg")
    assert {(r["recording"], r["activity"]) for r in rows(tmp_path / "out.csv")} == {
        ("'=new.zip", "'=1+1")
    }
    with zipfile.ZipFile("my.har") as archive:
        stored = archive.read("model.json").decode()
    for secret in ("SECRET-DEVICE", "51.4779", str(tmp_path)):
        assert secret not in stored + result.out + result.err + trained.stdout


def test_other_processes_read_many_files_to_the_same_effect(cli, tmp_path, monkeypatch):
    m, study = sampled(), tmp_path / "study"
    write(study / "ann" / "a.zip", sensor_logger(m))
    write(study / "ann" / "b.csv", "time,x,y,z\n0,0,0,1\n")
    people = ["bo"] * 700 + ["cy"] * 101
    write(study / "c.csv", text("time,x,y,z,person", m.t, m.acc, people))
    alone = cli("predict", study)
    monkeypatch.setattr("uci_har.cli.predict.READERS", 2)
    monkeypatch.setattr("uci_har.sensors.many.WORTH_PROCESSES", 3)
    monkeypatch.setattr("uci_har.sensors.many.FILES_PER_TASK", 2)
    monkeypatch.delattr("uci_har.sensors.many.read_found")  # from this process
    shared = cli("predict", study)
    assert (shared.status, shared.out, shared.err) == (2, alone.out, alone.err)
    assert "Left out" in shared.err and "b.csv" in shared.err


def test_a_recording_that_the_network_refuses_spoils_no_other(tmp_path, monkeypatch):
    def spoiled(recording, spec):
        rows = np.concatenate([*window_rows(recording, spec)])
        yield rows * np.nan if recording.name.endswith("b.csv") else rows

    monkeypatch.setattr("uci_har.inference.timeline.window_rows", spoiled)
    for seconds, name in enumerate("abc", 8):
        write(tmp_path / f"{name}.csv", plain(sampled(seconds)))
    study = predict_study(tmp_path)
    assert [timeline.recording[-5:] for timeline in study.timelines] == ["a.csv", "c.csv"]
    assert len(study.errors) == 1


def test_only_one_recording_is_in_memory_at_a_time(cli, tmp_path, monkeypatch):
    earlier = []

    def watched(*arguments, **options):
        assert not any(samples() is not None for samples in earlier)
        recordings = read_found(*arguments, **options)
        earlier.append(weakref.ref(recordings[0].stretches[0].samples))
        return recordings

    monkeypatch.setattr("uci_har.sensors.many.read_found", watched)
    monkeypatch.setattr("uci_har.inference.study.BATCH_WINDOWS", 1)
    for seconds, name in enumerate("abc", 8):
        write(tmp_path / "study" / f"{name}.csv", plain(sampled(seconds)))
    assert cli("predict", tmp_path / "study", "--out", tmp_path / "out.csv").status == 0
    assert len(predict_study(tmp_path / "study").timelines) == 3 and len(earlier) == 6


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="it counts open files in /proc")
def test_the_zips_of_a_study_do_not_stay_open(tmp_path):
    for number in range(20):
        write(tmp_path / f"{number}.zip", sensor_logger(sampled(3)))
    before = len(list(Path("/proc/self/fd").iterdir()))
    files = members(tmp_path)
    assert len(files) > 20 and len(list(Path("/proc/self/fd").iterdir())) <= before + 1


def test_a_long_study_prints_no_bouts_and_ends_with_what_was_left_out(cli, tmp_path):
    for seconds, name in enumerate("bcdefg", 8):
        write(tmp_path / "study" / f"{name}.csv", plain(sampled(seconds)))
    write(tmp_path / "study" / "a.csv", "time,x,y,z\n")
    result = cli("predict", tmp_path / "study", "--summary", tmp_path / "days.csv")
    *_, done, left_out = result.err.splitlines()
    assert done == f"Labelled 6 recordings, and wrote {tmp_path / 'days.csv'}."
    assert left_out.startswith("Left out") and "a.csv" in left_out
    assert "g.csv" in result.out and " to " not in result.out


def test_a_table_is_not_written_under_a_workbooks_name(cli, tmp_path):
    result = cli("predict", "demo", "--summary", tmp_path / "days.xlsx")
    assert (result.status, list(tmp_path.iterdir())) == (2, [])
    assert "written as CSV" in result.err


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_terminal_shows_how_many_files_are_done(cli, tmp_path, monkeypatch, is_terminal):
    m = sampled()
    write(tmp_path / "a.csv", "time,x,y,z\n")
    write(tmp_path / "b.csv", text("time,x,y,z,person", m.t, m.acc, ["bo"] * 400 + ["cy"] * 401))
    write(tmp_path / "c.csv", plain(m))
    monkeypatch.setattr("uci_har.inference.study.BATCH_WINDOWS", 1)
    monkeypatch.setattr("sys.stderr.isatty", lambda: is_terminal)
    shown = set(re.findall(r"(\d) of 3 done", cli("predict", tmp_path).err))
    assert shown - {"3"} == ({"0", "2"} if is_terminal else set())  # the last may be too brief
