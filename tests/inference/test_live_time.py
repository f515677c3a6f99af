import numpy as np
import pytest

from tests.exports import in_bursts, sampled, stride
from uci_har import HarError, Hints, Live, load_model
from uci_har.data.spec import motion_schema
from uci_har.inference.feed import Feed

M = sampled(20, 50, signal=stride)


@pytest.fixture(scope="module")
def model():
    return load_model("pretrained")


@pytest.mark.parametrize(
    ("stamps", "hints"),
    [
        (1.7e12 + 1e3 * M.t, Hints()),
        (5e12 + 1e9 * M.t, Hints()),
        (1e3 * M.t, Hints()),
        (100 * M.t, Hints(time_unit="cs")),
        (np.arange(len(M.t)), Hints(rate=50)),
    ],
)
def test_any_unit_of_time_gives_the_labels_that_seconds_give(model, stamps, hints):
    expected = Live(model).push(M.t, M.acc, M.gyro)
    labels = Live(model, hints).push(stamps, M.acc, M.gyro)
    assert len(labels) == 14
    assert labels == [pytest.approx(label, abs=1e-3) for label in expected]


@pytest.mark.parametrize("wait", [0.1, 0.28, 0.5])
@pytest.mark.parametrize("unit", [1, 1e3])
def test_bursts_give_the_windows_that_were_sampled(wait, unit):
    feed = Feed(motion_schema("motion", ()), Hints())
    samples = zip(unit * in_bursts(M.t, wait), np.hstack([M.acc, M.gyro]), strict=True)
    windows = [due for stamp, row in samples for due in feed.push(stamp, row)]
    assert len(windows) >= 13
    for start, window, *_ in windows:
        # The first stamp is that of the first burst's last sample.
        expected = stride(wait - 0.02 + start + np.arange(128) / 50)[:, [3, 4, 5, 0, 1, 2]]
        np.testing.assert_allclose(window[3:], expected[3:], atol=0.04)


@pytest.mark.parametrize(
    ("stamps", "hints", "message"),
    [
        (np.arange(60) / 5, Hints(), "5 Hz, which is too slow"),
        (np.arange(60) * 200, Hints(), "5 Hz, which is too slow"),
        (np.arange(60), Hints(), "too slow.*`--time-unit`"),
        (np.arange(60) * 2, Hints(time_unit="s"), "too slow or too broken"),
        (np.append(M.t[:500], 10 + np.arange(60) / 5), Hints(), "too slow"),
        (np.zeros(5000), Hints(), "does not advance"),
        (100 * M.t, Hints(), "`--time-unit`"),
        (M.t, Hints(rate=100), "contradicts `--rate 100`"),
    ],
)
def test_time_that_cannot_be_used_is_an_error_and_not_silence(model, stamps, hints, message):
    with pytest.raises(HarError, match=message):
        Live(model, hints).push(stamps, np.resize(M.acc, (len(stamps), 3)))


def test_slow_values_that_are_repeated_are_an_error(model):
    with pytest.raises(HarError, match="too slow"):
        Live(model).push(M.t, M.acc[np.arange(len(M.t)) // 10 * 10])


@pytest.mark.parametrize(
    "sample",
    [
        (np.nan, [0, 0, 1]),
        (0, [0, 0, 1], [0, np.inf, 0]),
        (0, [0, 1]),
        ([0, 1], [0, 0, 1]),
        ([0, 1], [[0, 0, 1]] * 2, [0, 0, 0]),
    ],
    ids=str,
)
def test_a_sample_that_is_not_whole_and_finite_is_refused(model, sample):
    with pytest.raises(HarError, match="a finite time, and three finite values"):
        Live(model).push(*sample)
