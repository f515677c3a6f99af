"""The pretrained model on real recordings, and live use."""

import io
import tempfile
import zipfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.interpolate import CubicSpline

from tests.exports import FORMATS, plain, sampled, write
from uci_har import HarError, Live, evaluate, load_data, load_model, predict, read_recording, train
from uci_har.calibration.open_set import POSTURES
from uci_har.data.spec import Schema
from uci_har.sensors.features import FEATURES


@pytest.fixture(scope="module")
def pretrained():
    return load_model("pretrained")


@pytest.fixture(scope="module")
def held_out_person(beside_real_data):
    """A function of time: 120 s of a test person, who stands, sits, lies down and walks."""
    with zipfile.ZipFile(beside_real_data("hapt_raw.zip")) as archive:
        files = (archive.read(f"RawData/{sensor}_exp03_user02.txt") for sensor in ("gyro", "acc"))
        samples = np.hstack([np.loadtxt(io.BytesIO(file)) for file in files])[4000:10050]
    return CubicSpline(np.arange(len(samples)) / 50, samples)


def activities(timeline):
    return np.array([window.activity for window in timeline.windows])


def test_format_unit_sign_and_rate_do_not_change_the_timeline(
    pretrained, held_out_person, tmp_path
):
    def timeline(name, rate, jitter):
        folder = Path(tempfile.mkdtemp(dir=tmp_path))
        return activities(
            predict(FORMATS[name](folder, sampled(120, rate, jitter, held_out_person)), pretrained)
        )

    expected = timeline("CSV", 50, 0)
    assert len(set(expected)) >= 4
    for index, name in enumerate(FORMATS):
        rate = [25, 100, 50, 80][index % 4] if "workbook" not in name else 50
        assert (timeline(name, rate, 0.2) == expected).mean() >= 0.97, (name, rate)
    assert (timeline("CSV", 400, 0.2) == expected).mean() >= 0.97


def test_the_way_the_phone_is_held_does_not_change_the_timeline(
    pretrained, held_out_person, tmp_path
):
    m = sampled(120, 50, signal=held_out_person)
    turned = m._replace(gyro=np.roll(m.gyro, 1, axis=1), acc=np.roll(m.acc, 1, axis=1))
    first, second = (
        activities(predict(write(tmp_path / "a.csv", plain(v)), pretrained)) for v in (m, turned)
    )
    assert (first == second).mean() > 0.9


def test_real_exports_are_read_and_labelled(pretrained, beside_real_data):
    root, counts, refused = beside_real_data("recordings"), {}, []
    for file in [*root.rglob("*.csv"), *root.rglob("*.zip")]:
        recording = read_recording(file)
        try:
            counts[file.stem.lower()] = Counter(activities(predict(recording, pretrained)))
        except HarError as error:
            refused.append("has no gravity" in str(error))
    assert refused == [True, True]

    def share(prefix, *names):
        total = sum((count for name, count in counts.items() if name.startswith(prefix)), Counter())
        return sum(total[name] for name in names) / total.total()

    assert share("walking_front", "WALKING") > 0.5
    assert share("stairs", "WALKING_UPSTAIRS", "WALKING_DOWNSTAIRS") > 0.5
    assert share(("still", "standing"), "SITTING", "STANDING", "LAYING", "STILL", "unknown") == 1
    assert share("jumping", "unknown") > 0.5


def test_shaking_is_unknown(pretrained, tmp_path):
    m = sampled(signal=lambda t: np.sin(50 * t)[:, None] * [0, 0, 9, 1, 0, 0] + [0, 0, 0, 0, 0, 1])
    assert set(activities(predict(write(tmp_path / "a.csv", plain(m)), pretrained))) == {"unknown"}


@pytest.mark.xdist_group("hapt")
def test_the_baseline_does_as_well_on_recomputed_features(real_data, hapt):
    model = train("mlp", real_data, calibrate=False)
    raw = evaluate(model, load_data(hapt, "mean-std"))
    assert raw.accuracy == pytest.approx(evaluate(model, real_data).accuracy, abs=0.02)


def test_a_model_of_all_561_features_says_why_it_cannot(pretrained, tmp_path):
    model = replace(
        pretrained, schema=Schema((561,), (*FEATURES, *map(str, range(495))), classes=())
    )
    with pytest.raises(HarError, match="all 561"):
        predict(write(tmp_path / "a.csv", plain(sampled())), model)


def test_live_labels_agree_with_the_batch(pretrained, held_out_person, tmp_path):
    m = sampled(120, 100, 0.2, held_out_person)
    live = Live(pretrained).push(m.t, m.acc, m.gyro)
    batch = predict(write(tmp_path / "a.csv", plain(m)), pretrained).windows
    assert [w.start for w in live] == pytest.approx([w.start for w in batch[: len(live)]])
    assert len(live) >= len(batch) - 1
    # Before the walk, only the batch can know which way is up.
    pairs = [(a.activity, b.activity) for a, b in zip(live, batch, strict=False)]
    assert np.mean([a == b or (a == "STILL" and b in POSTURES) for a, b in pairs]) >= 0.9


def test_live_labels_depend_neither_on_later_samples_nor_on_how_they_are_pushed(pretrained):
    m, live = sampled(20, 60), Live(pretrained)
    one_by_one = [
        label
        for t, gyro, acc in zip(*(a[:600] for a in m), strict=True)
        for label in live.push(t, acc, gyro)
    ]
    m.acc[600:] *= -1
    assert len(one_by_one) == 6
    assert Live(pretrained).push(m.t, m.acc, m.gyro)[:6] == one_by_one


def test_live_starts_again_after_a_gap(pretrained):
    m = sampled(3)
    labels = Live(pretrained).push(np.append(m.t, m.t + 10), np.vstack([m.acc] * 2))
    assert [label.start for label in labels] == [0, 10]
