import numpy as np

from uci_har.data import uci
from uci_har.sensors.features import FEATURES, mean_std_features


def test_recomputed_features_are_a_straight_line_from_the_published_ones(real_data):
    def both_splits(view):
        data = uci.load(real_data, view)
        return np.concatenate([data.train.x, data.test.x]).astype(float)

    signals, published = both_splits("signals"), both_splits("mean-std")
    known = np.flatnonzero((signals[:-1, 64:] == signals[1:, :64]).all(axis=(1, 2)))
    assert len(known) == 9442
    ours = mean_std_features(np.concatenate([signals[known], signals[known + 1, 64:65]], axis=1))
    for name, mine, theirs in zip(FEATURES, ours.T, published[known].T, strict=True):
        assert np.abs(np.polyval(np.polyfit(mine, theirs, 1), mine) - theirs).max() < 1e-5, name


def test_a_sine_has_the_textbook_spread_and_spectrum():
    signals = np.zeros((1, 129, 9))
    signals[0, :, 0] = np.sin(2 * np.pi * 4 * np.arange(129) / 128)
    features = dict(zip(FEATURES, mean_std_features(signals)[0], strict=True))
    assert np.isclose(features["tBodyAcc-std()-X"], 0.5**0.5)
    assert np.isclose(features["fBodyAcc-mean()-X"], 1)  # one of 64 bins, 64 high
