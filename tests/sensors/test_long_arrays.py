"""Long recordings go through the disk, in pieces. Here a few hundred rows count as long."""

from pathlib import Path

import numpy as np
import pytest

from tests.exports import FORMATS, assert_is, in_bursts, plain, read, sampled, stride, text, write
from uci_har import HarError, delimited, load_model, predict, read_recording, read_recordings
from uci_har.sensors import clock, columns, long_arrays
from uci_har.sensors.long_arrays import DiskArray, joined, long_piecewise

ROWS = np.random.default_rng(0).normal(size=(1000, 3))
FILTERED_MODEL = Path(__file__).parents[1] / "inference" / "version1" / "motionnet.har"


def shrink(monkeypatch):
    monkeypatch.setattr(long_arrays, "MOST_IN_MEMORY", 500)
    monkeypatch.setattr(long_arrays, "PIECE", 100)
    monkeypatch.setattr(long_arrays, "PAGE", 30)
    monkeypatch.setattr("uci_har.data.windows.PIECE", 200)
    monkeypatch.setattr("uci_har.inference.steps.CHUNK", 3)
    monkeypatch.setattr("uci_har.inference.answers.VALUES_AT_ONCE", 10_000)
    monkeypatch.setattr("uci_har.sensors.recording.BATCH", 70)
    monkeypatch.setattr(delimited, "BLOCK", 20_000)


@pytest.fixture
def small_pieces(monkeypatch):
    shrink(monkeypatch)


@pytest.mark.parametrize(
    "key",
    [7, -1, slice(5, 900), slice(0, 0), slice(None, None, -1), slice(3, None, 70),
     ROWS[:, 0] > 0, ROWS[:, 0] > 9, np.array([999, 2, 2, 500]), np.zeros(0, int)],
)  # fmt: skip
def test_an_array_on_the_disk_is_indexed_as_numpy_does_it(small_pieces, key):
    on_disk = joined(np.array_split(ROWS, 7))
    assert isinstance(on_disk, DiskArray)
    np.testing.assert_array_equal(np.asarray(on_disk[key]), ROWS[key], strict=True)


@pytest.mark.parametrize("side", ["left", "right"])
def test_places_on_the_disk_are_found_as_numpy_finds_them(small_pieces, side):
    times, sought = np.arange(1000) // 45, np.arange(-1, 25, 0.5)
    found = joined([times])[10:].searchsorted(sought, side)
    np.testing.assert_array_equal(found, times[10:].searchsorted(sought, side))


@pytest.mark.parametrize("other", [ROWS.astype(np.float32), ROWS[:, :2]], ids=["type", "shape"])
def test_parts_of_different_forms_are_not_joined(other):
    with pytest.raises(TypeError, match="cannot follow"):
        joined([ROWS, other])


def test_a_margin_hides_the_seams(small_pieces):
    slopes = long_piecewise(np.gradient, joined([ROWS[:, 0]]), margin=1)
    np.testing.assert_array_equal(slopes, np.gradient(ROWS[:, 0]))


def test_a_disk_that_takes_no_more_is_named(small_pieces, monkeypatch, tmp_path):
    monkeypatch.setattr(long_arrays, "_temporary_file", lambda: Path(__file__).open("rb"))  # noqa: SIM115
    with pytest.raises(HarError, match="Make room, or set UCI_HAR_CACHE"):
        read(tmp_path, plain(sampled()))


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_is_read_in_pieces(small_pieces, tmp_path, name):
    assert_is(read_recording(FORMATS[name](tmp_path, sampled())))


def test_a_faulty_clock_is_mended_across_the_seams(small_pieces, tmp_path):
    m = sampled(19.99)
    stamps = m.t + 1000
    stamps[[99, 300]] += [50, -50]  # strays, at the end and the start of a piece
    stamps[600:1000] += 10  # a gap
    stamps[1000:] -= 500  # a reset
    recording = read(tmp_path, plain(m._replace(t=stamps)))
    assert "2 rows dropped for a wrong time" in recording.found
    assert [s.start for s in recording.stretches] == pytest.approx([0, 16, 20.99])
    assert [len(s.samples) for s in recording.stretches] == [300, 200, 500]


def test_the_newest_row_may_come_first(small_pieces, tmp_path):
    m = sampled()
    assert_is(read(tmp_path, plain(type(m)(*(column[::-1] for column in m)))))


def test_bursts_are_evened_out_a_piece_at_a_time(small_pieces, monkeypatch):
    monkeypatch.setattr(clock, "JUDGED_ROWS", 2000)
    monkeypatch.setattr(clock, "JUDGED_MARGIN", 500)
    seconds = clock.even_out(joined([in_bursts(sampled(60).t, 0.2)]))
    np.testing.assert_allclose(np.diff(seconds), 0.01, atol=5e-4)


def test_people_and_labels_are_told_apart_in_pieces(small_pieces, tmp_path):
    m = sampled(7.99)
    twice = [np.repeat(column, 2, axis=0) for column in (m.t, m.acc)]
    people, labels = ["ann", "bo"] * 800, np.where(twice[0] < 5, "walk", "sit")
    path = write(tmp_path / "a.csv", text("time,x,y,z,person,label", *twice, people, labels))
    ann, bo = read_recordings(path)
    assert (ann.person, bo.person, len(bo.stretches[0].samples)) == ("ann", "bo", 400)
    assert [label.text for label in bo.labels] == ["walk", "sit"]
    assert np.array([label[:2] for label in bo.labels]) == pytest.approx(np.array([[0, 5], [5, 8]]))


@pytest.mark.parametrize("model", ["pretrained", FILTERED_MODEL])
def test_pieces_change_no_answer(tmp_path, monkeypatch, model):
    path, model = write(tmp_path / "a.csv", plain(sampled(60, signal=stride))), load_model(model)
    whole = predict(path, model)
    shrink(monkeypatch)
    in_pieces = predict(path, model)
    assert [w[:3] for w in in_pieces.windows] == [w[:3] for w in whole.windows]
    assert [w[3] for w in in_pieces.windows] == pytest.approx([w[3] for w in whole.windows], 1e-4)
    assert in_pieces.steps() == whole.steps()


def test_too_many_rows_are_refused_before_any_is_parsed(tmp_path, monkeypatch):
    path = write(tmp_path / "a.csv", plain(sampled()))
    monkeypatch.setattr(columns, "MAX_ROWS", 801)
    read_recording(path)
    monkeypatch.setattr(columns, "MAX_ROWS", 800)
    monkeypatch.delattr("pandas.read_csv")
    with pytest.raises(HarError, match="more than 800 rows"):
        read_recording(path)
