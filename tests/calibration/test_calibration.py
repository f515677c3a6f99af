"""Temperature, posture and `unknown`, as a user meets them."""

import numpy as np
import pytest
from sklearn.metrics import log_loss

from tests.exports import Movement, plain, write
from tests.wearers import folder_of_wearers, shaken, wearing
from uci_har import load_data, predict, save_model, train

pytestmark = [pytest.mark.optimised, pytest.mark.xdist_group("calibration")]
SETTINGS = {"rotation": 180, "label_smoothing": 0.3, "epochs": 40}
STRANGER = 100


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return load_data(folder_of_wearers(tmp_path_factory.mktemp("wearers")))


@pytest.fixture(scope="module")
def model(data):
    return train("motionnet", data, **SETTINGS)


@pytest.fixture
def windows(model, tmp_path):
    """The answers for the windows that lie wholly between two times."""

    def between(movement, start, end, **options):
        timeline = predict(write(tmp_path / "a.csv", plain(movement)), model, **options)
        return [window for window in timeline.windows if start <= window.start < window.end <= end]

    return between


def share(windows, activity):
    return np.mean([window.activity == activity for window in windows])


def test_the_temperature_undoes_label_smoothing_and_changes_no_answer():
    demo, settings = load_data("demo"), {"label_smoothing": 0.3, "epochs": 3}
    raw, calibrated = (
        train("motionnet", demo, calibrate=calibrate, **settings).probabilities(demo.test.x)
        for calibrate in (False, True)
    )
    right = (raw.argmax(1) == demo.test.y).mean()
    assert raw.max(1).mean() < right - 0.15
    assert calibrated.max(1).mean() == pytest.approx(right, abs=0.08)
    assert log_loss(demo.test.y, calibrated) < log_loss(demo.test.y, raw) / 1.5
    assert (raw.argmax(1) == calibrated.argmax(1)).all()


def test_an_answer_that_is_a_toss_up_says_so(windows):
    still = windows(wearing(("SITTING", 40), seed=STRANGER), 0, 40, smooth=False)
    assert 0.45 < np.mean([window.probability for window in still]) < 0.7


def test_a_walk_in_the_same_recording_reveals_the_posture(windows):
    day = wearing(("SITTING", 30), ("WALKING", 30), ("STANDING", 30), seed=STRANGER)
    assert share(windows(day, 0, 30), "SITTING") == 1
    assert share(windows(day, 30, 60), "WALKING") == 1
    assert share(windows(day, 60, 90), "STANDING") == 1


def test_unfamiliar_movement_is_unknown_and_its_surroundings_are_not(windows):
    walk = shaken(wearing(("WALKING", 60), seed=STRANGER), 20, 40)
    assert {window[2:] for window in windows(walk, 20, 40)} == {("unknown", 0)}
    assert share(windows(walk, 0, 17), "WALKING") == 1


def test_new_peoples_familiar_movement_is_seldom_unknown(windows):
    days = [wearing(("WALKING", 20), ("SITTING", 20), seed=STRANGER + n) for n in range(6)]
    answers = [w for day in days for w in windows(day, 0, 20) + windows(day, 20, 40)]
    assert share(answers, "unknown") < 0.1


def test_a_model_that_lost_a_posture_in_adapting_does_not_give_it_anothers_name(tmp_path):
    bouts = [("WALKING", 30), ("STANDING", 30)] * 2 + [("SITTING", 30), ("STANDING", 30)]
    whole = wearing(*bouts)
    for number, rows in enumerate(np.split(np.arange(len(whole.t)), len(bouts))):
        folder = tmp_path / ("own" if number < 4 else "later") / bouts[number][0]
        write(folder / f"{number}.csv", plain(Movement(*(array[rows] for array in whole))))
    save_model(train("pretrained", tmp_path / "own", min_steps=100), tmp_path / "a.har")
    for activity, answer in [("STANDING", "STANDING"), ("SITTING", "unknown")]:
        assert set(predict(tmp_path / "later" / activity, tmp_path / "a.har").totals()) == {answer}
