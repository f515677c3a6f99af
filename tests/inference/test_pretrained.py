"""The pretrained model claims no more than it knows."""

from collections import Counter

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from benchmarks import pretrained as benchmark
from scripts import pretrain
from scripts.pretraining.windows import CLASSES, draw_windows
from tests.exports import Movement, plain, sampled, text, write
from uci_har import Live, evaluate, load_model, predict
from uci_har.data.corpus import Trial, read_corpus_file
from uci_har.inference.modelfile import PRETRAINED_FILE
from uci_har.sensors.channels import SENSORS
from uci_har.sensors.recording import Recording, Stretch

SECONDS = np.arange(1500) / 50


@pytest.fixture(scope="module")
def model():
    return load_model("pretrained")


@pytest.fixture(scope="module")
def unseen(beside_real_data):
    files = sorted((beside_real_data("corpus") / "unseen").glob("*.npz"))
    return [t for file in files for t in read_corpus_file(file) if len(t.samples) >= 250]


def answers(model, tmp_path, gyro, acc, **options):
    content = plain(Movement(SECONDS, gyro, acc)) if gyro is not None else None
    file = write(tmp_path / "a.csv", content or text("time,x,y,z", SECONDS, acc))
    return {window.activity for window in predict(file, model, **options).windows}


def test_the_file_is_under_a_megabyte():
    assert PRETRAINED_FILE.stat().st_size < 1_000_000


@pytest.mark.parametrize("smooth", [True, False])
@pytest.mark.parametrize("has_gyroscope", [True, False])
@pytest.mark.parametrize("up", [(0, 0, 1), (0, 0, -1), (0, 0.8, 0.6)], ids=str)
def test_a_device_that_was_put_down_has_no_posture(model, tmp_path, up, has_gyroscope, smooth):
    gyro, acc = np.random.default_rng(0).normal(0, 0.0015, (2, len(SECONDS), 3))
    found = answers(model, tmp_path, gyro if has_gyroscope else None, acc + up, smooth=smooth)
    assert found == {"STILL"}


@pytest.mark.parametrize("size", [0.2, 0.5])
@pytest.mark.parametrize("has_gyroscope", [True, False])
def test_white_noise_is_unknown(model, tmp_path, size, has_gyroscope):
    gyro, acc = np.random.default_rng(0).normal(0, size, (2, len(SECONDS), 3))
    found = answers(model, tmp_path, gyro if has_gyroscope else None, np.add(acc, (0, 0, 1)))
    assert found == {"unknown"}


def test_live_gives_the_same_kinds_of_answer(model):
    m = sampled(signal=lambda t: np.tile([0, 0, 0, 0, 0, 1.0], (len(t), 1)))
    assert {label.activity for label in Live(model).push(m.t, m.acc, m.gyro)} == {"STILL"}


def test_no_way_of_turning_the_device_changes_the_probabilities(model, unseen):
    x = np.array([trial.samples[:128] for trial in unseen[::40]])
    turns = Rotation.from_quat(np.random.default_rng(0).normal(size=(len(x), 4))).as_matrix()
    turned = (x.reshape(len(x), -1, 3) @ turns).reshape(x.shape)
    np.testing.assert_allclose(model.probabilities(turned), model.probabilities(x), atol=0.01)


@pytest.mark.optimised
def test_it_holds_in_every_placement_of_data_that_it_has_not_seen(model, unseen):
    table = benchmark.window_table(model, unseen[::3])
    assert benchmark.by_placement(table, "is_right").min() > 0.8
    assert benchmark.by_placement(table, "is_sure_and_wrong").mean() < 0.025
    assert set(table[table.kind == "STILL"].answer) >= {"STILL", "STANDING"}


def simulated_trial(data_set, activity, size, placement="pocket", person="1"):
    t, rate = np.arange(1000)[:, None] / 50, 4 if activity == "jogging" else 1.5
    samples = size * np.sin(2 * np.pi * rate * t + np.arange(6)) + [0, 0, 0, 0, 0, 1]
    samples += np.random.default_rng(0).normal(0, 0.003, samples.shape)
    return Trial(data_set, person, placement, activity, samples.astype(np.float32), True)


def test_rest_under_a_gaits_label_and_doubtful_negatives_are_not_learned():
    trials = [
        simulated_trial("a", "walking", 0.3),
        simulated_trial("a", "upstairs", 0.001),
        simulated_trial("a", "other:stairs up and down", 5),
        simulated_trial("a", "other:typing", 5),
    ]
    rows = draw_windows(trials, 1000, np.random.default_rng(0))
    counts = Counter(CLASSES[label] for label in rows.y)
    assert (counts["WALKING_UPSTAIRS"], counts["unknown"]) == (0, 30)  # the made-up noise alone
    assert counts["WALKING"] > 100


@pytest.mark.mxnet
@pytest.mark.optimised
def test_the_rebuild_gives_a_model_that_answers_and_takes_no_other_data(monkeypatch, tmp_path):
    sizes = {"walking": 0.3, "jogging": 0.9, "sitting": 0.001, "standing": 0.01}
    sets = sorted(set.union(*pretrain.FOLDS))
    monkeypatch.setattr(pretrain, "PRETRAINED_FILE", tmp_path / "a.har")
    monkeypatch.setattr(pretrain, "WINDOWS", 2000)
    monkeypatch.setattr(pretrain, "RECIPE", pretrain.RECIPE.with_settings(filters=[16], epochs=20))
    monkeypatch.setattr(
        pretrain,
        "read_trials",
        lambda name: ([simulated_trial(name, *one) for one in sizes.items()], []),
    )
    with pytest.raises(SystemExit, match="these paths hold"):
        pretrain.main([*sets, "uschad"])
    pretrain.main(sets)
    jog = simulated_trial("new", "jogging", 0.9).samples[np.arange(len(SECONDS)) % 1000]
    assert answers(load_model(tmp_path / "a.har"), tmp_path, *np.hsplit(jog, 2)) == {"JOGGING"}


@pytest.fixture(scope="module")
def at_the_waist(hapt_recordings):
    """A held-out person's longest bout of each activity."""
    labelled, _ = hapt_recordings
    one = next(one for one in labelled if one.person == 2)
    spans = sorted(one.spans, key=lambda span: span[1] - span[0])
    return {name: one.recording.stretches[0].samples[first:last] for first, last, name in spans}


def seconds_of(model, *stretches):
    recording = Recording("a", [Stretch(*stretch) for stretch in stretches], SENSORS, "")
    return Counter(predict(recording, model).totals())


@pytest.mark.xdist_group("hapt")
@pytest.mark.parametrize(("degrees", "minutes"), [(0, 1), (7, 1), (40, 10)])
def test_a_phone_put_down_after_a_walk_has_no_posture(model, at_the_waist, degrees, minutes):
    up = [0, 0, 0, 0, np.sin(np.radians(degrees)), np.cos(np.radians(degrees))]
    put_down = np.random.default_rng(0).normal(up, 0.004, (3000 * minutes, 6)).astype(np.float32)
    found = seconds_of(model, (0, at_the_waist["WALKING"]), (60, put_down))
    assert set(found) == {"WALKING", "STILL"}


@pytest.mark.xdist_group("hapt")
def test_a_walk_shows_the_way_up_only_while_the_phone_stays_as_it_was(model, at_the_waist):
    walk, standing, lying = (at_the_waist[name] for name in ("WALKING", "STANDING", "LAYING"))
    assert seconds_of(model, (0, walk), (60, lying))["LAYING"] > 10
    assert seconds_of(model, (0, walk), (86_400, lying))["LAYING"] == 0
    turned = np.roll(walk.reshape(-1, 2, 3), 1, axis=2).reshape(-1, 6)
    between = seconds_of(model, (0, walk), (60, standing), (120, turned))
    assert between["SITTING"] + between["LAYING"] == 0


@pytest.mark.xdist_group("hapt")
@pytest.mark.parametrize("is_live", [False, True])
def test_with_no_gyroscope_upright_sitting_is_still_and_not_standing(
    model, hapt_recordings, at_the_waist, is_live
):
    one = next(one for one in hapt_recordings[0] if one.person == 2)
    first, last, _ = [span for span in one.spans if span[2] == "SITTING"][-1]
    upright = one.recording.stretches[0].samples[first:last]  # about 11 degrees from the walk

    def answers_after_a_walk(rest, has_gyroscope):
        samples = np.vstack([at_the_waist["WALKING"], rest])
        if is_live:
            windows, _ = benchmark.run_live(model, samples, has_gyroscope)
        else:
            trial = Trial("HAPT", "2", "waist", "", samples, has_gyroscope)
            windows = predict(benchmark._recording(trial), model).windows
        return {window.activity for window in windows[-6:]}

    assert answers_after_a_walk(upright, has_gyroscope=True) == {"SITTING"}
    assert answers_after_a_walk(upright, has_gyroscope=False) == {"STILL"}
    assert answers_after_a_walk(at_the_waist["LAYING"], has_gyroscope=False) == {"LAYING"}


@pytest.mark.xdist_group("hapt")
def test_a_gyroscope_that_gives_zeros_counts_as_none(model, hapt_recordings, caplog):
    caplog.set_level("INFO", "uci_har")
    one = next(one for one in hapt_recordings[0] if one.person == 2)
    samples = np.array(one.recording.stretches[0].samples)
    samples[:, :3] = 0
    zeros = Recording("zeros", [Stretch(0, samples)], SENSORS, "")
    absent = Recording("absent", zeros.stretches, ("acceleration", "gravity"), "")
    assert predict(zeros, model).segments == predict(absent, model).segments
    assert caplog.messages == ["zeros: the gyroscope gave only zeros, so it counts as absent."]

    samples[:100] = one.recording.stretches[0].samples[:100]  # it stops after two seconds
    stopped, without = (predict(recording, model).totals() for recording in (zeros, absent))
    assert without["STILL"] > 40
    assert stopped["STILL"] == pytest.approx(without["STILL"], abs=3)


@pytest.mark.xdist_group("hapt")
def test_with_no_gyroscope_a_clear_tilt_still_names_sitting_and_standing(model, hapt_recordings):
    training = [one for one in hapt_recordings[0] if not one.is_test][::2]
    shares = benchmark.sitting_and_standing(model, training, gyroscope=False)
    sitting_right, _, sitting_wrong, standing_right, _, standing_wrong = shares
    assert max(sitting_wrong, standing_wrong) < 0.12
    assert min(sitting_right, standing_right) > 0.45


@pytest.mark.xdist_group("hapt")
def test_evaluate_gives_the_score_of_its_timelines_too(model, hapt):
    scores = evaluate(model, hapt)
    assert scores.accuracy < 0.95 < scores.smoothed_accuracy


def test_short_flights_of_stairs_survive_smoothing(model, beside_real_data):
    file = beside_real_data("recordings") / "phyphox" / "stairs_front_pocket_p1.csv"
    bouts = [segment.activity for segment in predict(file, model).segments]
    assert bouts[:8] == ["WALKING_UPSTAIRS", "WALKING_DOWNSTAIRS"] * 4  # about 6 s each
