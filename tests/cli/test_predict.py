import csv
import zipfile

import pytest

from tests.exports import G, plain, sampled, sensor_logger, text, wave, write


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
    assert list(rows(out)[0]) == ["recording", "start", "end", "activity", "probability"]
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


def test_the_output_may_not_replace_a_recording(cli, tmp_path):
    file = write(tmp_path / "a.csv", plain(sampled()))
    assert cli("predict", tmp_path, "--out", file).status == 2
    assert file.read_text() == plain(sampled())


def test_your_own_activities_are_learned_and_stay_private_and_plain_text(
    cli, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    for name, speed in [("=1+1", 1), ("$fast$", 2)]:
        for take in (1, 2):
            m = sampled(20, 50, signal=lambda t, s=speed + take / 50: wave(t * s))
            write(tmp_path / "mine" / name / f"{take}.zip", sensor_logger(m))
    trained = cli("train", "motionnet", "--data", "mine", "--out", "my.har")
    assert "split by recording" in trained.out and "Test accuracy: 100.00%" in trained.out

    write(tmp_path / "=new.zip", sensor_logger(sampled()))
    result = cli("predict", "=new.zip", "--model", "my.har", "--out", "out.csv", "--plot", "a.svg")
    assert {(r["recording"], r["activity"]) for r in rows(tmp_path / "out.csv")} == {
        ("'=new.zip", "'=1+1")
    }
    with zipfile.ZipFile("my.har") as archive:
        stored = archive.read("model.json").decode()
    for secret in ("SECRET-DEVICE", "51.4779", str(tmp_path)):
        assert secret not in stored + result.out + result.err + trained.out
