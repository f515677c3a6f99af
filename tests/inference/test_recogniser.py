"""The streaming graph, against `predict` and against what was simulated."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import signal

from tests.devices import hapt_samples
from tests.exports import plain, sampled, write
from tests.inference.test_steps import gait, rest
from tests.wearers import folder_of_wearers, shaken, wearing
from uci_har import HarError, Live, Model, evaluate, load_data, load_model, predict, train
from uci_har.calibration.memory import Memory
from uci_har.data.filters import gravity_filter
from uci_har.data.spec import motion_schema
from uci_har.data.windows import cut
from uci_har.engines.graph import Graph
from uci_har.export.trial import answers_of
from uci_har.inference.recogniser import Recogniser, _row, recognise
from uci_har.inference.steps import steps_from_past
from uci_har.models.recipes import find_recipe
from uci_har.sensors.channels import SENSORS


@pytest.fixture(scope="module")
def pretrained():
    return Recogniser.of(load_model("pretrained"))


@pytest.fixture(scope="module")
def wearers(tmp_path_factory):
    return folder_of_wearers(tmp_path_factory.mktemp("wearers"))


def names(recogniser, answers):
    return [recogniser.model.possible_answers[int(number)] for number in answers["activity"]]


def test_the_gravity_filter_is_scipys_butterworth_in_blocks():
    x, state, parts = np.random.default_rng(0).normal(size=(90, 2)), np.zeros((3, 2)), []
    for block in np.split(x, 3):
        slow, state = gravity_filter(25, 30).run(block, state)
        parts.append(slow)
    expected = signal.lfilter(*signal.butter(3, 0.3, fs=25), x, axis=0)
    np.testing.assert_allclose(np.vstack(parts), expected, atol=1e-9)


@pytest.mark.parametrize(("view", "window"), [("motion", 128), ("signals", 75), ("mean-std", 128)])
def test_its_rows_are_those_of_a_whole_recording(view, window):
    spec, m = motion_schema(view, (), window=window), sampled(30, 50)
    samples = np.hstack([m.gyro + 0.3, m.acc + m.t[:, None] / 60])
    firsts, state, rows = np.arange(0, 1300, spec.stride), None, []
    for first in firsts:
        rows.append(_row(samples[first : first + window], spec, memory := Memory(state)))
        state = memory.next_state()
    assert np.abs(np.concatenate(rows) - cut(samples, firsts, spec)).mean() < 3e-3  # from its ends


@pytest.mark.parametrize(("window", "rate"), [(128, 50), (32, 25), (500, 50), (200, 100)])
def test_it_counts_the_steps_at_any_window_and_rate(window, rate):
    spec, state, steps = motion_schema("motion", (), window=window, rate=rate), None, 0
    walk = np.vstack([rest(12), gait(100, 110, "pocket"), rest(12)])
    walk = signal.resample_poly(walk, rate, 50, padtype="edge")
    for first in range(0, len(walk) - window + 1, spec.stride):
        memory = Memory(state)
        steps += steps_from_past(walk[first : first + window], np.ones(1), spec, memory)[0]
        state = memory.next_state()
    assert steps == pytest.approx(100, abs=4)


@pytest.mark.parametrize("fault", [np.nan, np.inf, -1e30, "m/s²"])
def test_a_broken_window_is_unknown_and_leaves_no_trace(fault, pretrained):
    m, run = wearing(("WALKING", 20)), pretrained.runner()
    samples = np.hstack([m.acc, m.gyro]).astype(np.float32)
    fresh = answers_of(pretrained, run, samples[256:])
    if fault == "m/s²":
        samples[128:256, :3] *= 9.8
    else:
        samples[200, 4] = fault
    found = answers_of(pretrained, run, samples)
    assert names(pretrained, found)[2:4] == ["unknown"] * 2
    assert found["unknown"][2:4].all()
    assert not found["probability"][2:4].any()
    np.testing.assert_array_equal(found["probabilities"][4:], fresh["probabilities"])
    np.testing.assert_array_equal(found["probability"][4:], fresh["probability"])


def test_both_engines_run_it_alike_and_walking_shows_the_postures(
    pretrained, beside_real_data, mxnet, xla
):
    whole = hapt_samples(beside_real_data("hapt_raw.zip"), "exp03_user02")
    walking, standing, lying = whole[8450:9450], whole[400:1300], whole[4350:5100]
    samples = np.vstack([walking, standing, lying])
    ours, theirs = (answers_of(pretrained, pretrained.runner(e), samples) for e in (xla, mxnet))
    np.testing.assert_allclose(ours["probability"], theirs["probability"], atol=1e-3)
    assert names(pretrained, ours) == names(pretrained, theirs)
    assert [names(pretrained, ours)[i] for i in (10, 25, -2)] == ["WALKING", "STANDING", "LAYING"]


@pytest.mark.optimised
def test_a_model_of_ones_own_rate_and_window_is_saved_and_serves_predict_and_live(
    wearers, tmp_path, cli
):
    settings = ["--set", "rate=25", "--set", "window=50", "--set", "rotation=180", "--epochs", 30]
    assert (
        cli("train", "motionnet", "--data", wearers, *settings, "--out", tmp_path / "m").status == 0
    )
    model = load_model(tmp_path / "m")
    assert (model.schema.shape, model.schema.sample_rate) == ((50, 6), 25)
    with pytest.raises(HarError, match=r"50 samples at 25 Hz, but .* 50 at 50 Hz"):
        evaluate(model, load_data(wearers, window=50))
    assert cli("evaluate", tmp_path / "m", "--data", wearers).status == 0

    m = shaken(wearing(("WALKING", 20), ("SITTING", 15), ("STANDING", 15), seed=50), 46, 50)
    whole = predict(write(tmp_path / "a.csv", plain(m)), model)
    labels = (live := Live(model)).push(m.t, m.acc, m.gyro)
    for windows in (whole.windows, labels):
        assert [window[:2] for window in windows[:2]] == [(0, 2), (1, 3)]
        found = [windows[second].activity for second in (10, 30, 43, 47)]
        assert found == ["WALKING", "SITTING", "STANDING", "unknown"]
    assert live.steps == pytest.approx(whole.steps(), abs=3)
    assert whole.steps() == pytest.approx(36, abs=5)


@pytest.mark.parametrize(
    ("source", "cut", "message"),
    [
        ("demo", {"window": 64}, "already cut into windows of 128"),
        ("breast-cancer", {"rate": 25}, "apply to recordings"),
        ("demo", {"rate": 5}, "from 12.5 to 200 Hz"),
        ("demo", {"window": 100_000}, "from 8 to 2,048"),
    ],
)
def test_a_window_or_rate_that_the_data_cannot_give_is_refused(source, cut, message):
    with pytest.raises(HarError, match=message):
        train("motionnet", source, **cut)
    with pytest.raises(HarError, match=message):
        train("motionnet", load_data(source), **cut)


def test_live_goes_on_through_a_tumble_but_refuses_acceleration_without_gravity(pretrained):
    m = wearing(("WALKING", 40))
    weakened = m.acc - 0.45 * m.acc.mean(0) * (m.t[:, None] > 5)
    assert len(Live(pretrained.model).push(m.t, weakened, m.gyro)) == 30
    with pytest.raises(HarError, match="no gravity"):
        Live(pretrained.model).push(m.t, m.acc - m.acc.mean(0) * (m.t[:, None] > 5), m.gyro)


def test_a_model_that_cannot_read_recordings_has_none(pretrained):
    table = replace(pretrained.model, schema=replace(pretrained.model.schema, sensors=()))
    with pytest.raises(HarError, match="cannot read a recording"):
        Recogniser.of(table)


@pytest.mark.parametrize(
    ("sensors", "columns", "value", "is_unknown"),
    [
        (SENSORS, slice(0, 6), 0, True),
        (SENSORS, slice(3, 6), 0, False),
        (("gyroscope",), slice(3, 6), 0, True),
        (("gyroscope",), slice(0, 3), 9.8, False),
        (("acceleration", "gravity"), slice(3, 6), np.nan, False),
        (("acceleration", "gravity"), slice(0, 3), 0.01, True),
    ],
)
def test_a_dead_or_faulty_sensor_matters_only_if_the_model_needs_it(
    sensors, columns, value, is_unknown
):
    spec, m = motion_schema("motion", ("walk", "rest"), sensors), wearing(("WALKING", 3))
    model = Model(Graph({}, {}, {}), {}, spec, find_recipe("motionnet"))
    samples = np.hstack([m.acc, m.gyro])[:128]
    samples[:, columns] = value
    answer = recognise(samples, Memory(), model, lambda row: np.array([[0.9, 0.1]]))
    assert answer["unknown"].tolist() == [is_unknown]
