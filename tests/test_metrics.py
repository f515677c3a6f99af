import itertools

import numpy as np
import pytest
from sklearn import metrics

from uci_har.calibration.smoothing import STAY, even_transitions, smooth
from uci_har.data.dataset import Samples
from uci_har.inference.scores import Scores
from uci_har.metrics import calibration_error


def test_scores_match_scikit_learn():
    rng = np.random.default_rng(0)
    actual, counts = rng.integers(3, size=200), rng.integers(1, 4, (200, 3))  # with many ties
    probabilities, people = counts / counts.sum(1, keepdims=True), np.arange(200) // 100
    scores = Scores.of(Samples(counts, actual, people), probabilities)
    predicted = probabilities.argmax(1)
    expected = metrics.precision_recall_fscore_support(actual, predicted, average=None)[:3]
    np.testing.assert_allclose([scores.precision, scores.recall, scores.f1], expected)
    assert scores.confusion == metrics.confusion_matrix(actual, predicted).tolist()
    assert scores.roc_auc == pytest.approx(
        metrics.roc_auc_score(actual, probabilities, multi_class="ovr")
    )
    assert scores.per_person["1"] == metrics.accuracy_score(actual[100:], predicted[100:])


def test_each_person_is_counted_on_their_labelled_steps_alone():
    actual, predicted = np.array([[0, 1], [-1, -1], [1, -1]]), np.array([[0, 0], [1, 1], [1, 0]])
    rows = Samples(actual, actual, np.array(["ann", "bo", "ann"]))
    scores = Scores.of(rows, np.eye(2)[predicted])
    assert scores.counts_per_person == {"ann": [[1, 1], [1, 2], [2, 1]]}
    assert scores.accuracy == scores.per_person["ann"] == 2 / 3


def test_smoothing_equals_a_sum_over_every_path():
    evidence, expected = np.random.default_rng(0).dirichlet([1] * 3, 5), np.zeros((5, 3))
    for path in itertools.product(range(3), repeat=5):
        moves = [STAY if a == b else (1 - STAY) / 2 for a, b in itertools.pairwise(path)]
        expected[range(5), path] += np.prod(moves) * evidence[range(5), path].prod()
    np.testing.assert_allclose(
        smooth(evidence, np.zeros(5)), expected / expected.sum(1, keepdims=True)
    )


def test_smoothing_starts_again_with_each_recording():
    evidence = np.array([[0.99, 0.01]] * 4 + [[0.4, 0.6]])
    assert smooth(evidence, np.zeros(5)).argmax(1).tolist() == [0] * 5
    assert smooth(evidence, np.array([7, 7, 7, 7, 3])).argmax(1).tolist() == [0, 0, 0, 0, 1]
    uneven = np.random.default_rng(0).dirichlet([1] * 3, 9)
    apart = [smooth(part, np.zeros(len(part))) for part in np.split(uneven, [2, 7, 8])]
    np.testing.assert_allclose(
        smooth(uneven, np.repeat([0, 1, 0, 2], [2, 5, 1, 1])), np.vstack(apart)
    )


def test_calibration_error_weighs_each_bins_gap_by_its_share():
    confidence = np.repeat([0.95, 0.55], [30, 10])
    right = np.repeat([True, False, True, False], [24, 6, 7, 3])  # 80% and 70% of the two bins
    assert calibration_error(right, confidence) == pytest.approx(0.75 * 0.15 + 0.25 * 0.15)
    assert calibration_error(np.arange(10) < 8, np.full(10, 0.8)) == pytest.approx(0)


@pytest.mark.parametrize("sureness", [0.05, 5])
def test_smoothing_a_long_recording_is_one_pass_each_way(sureness):
    evidence = np.exp(sureness * np.random.default_rng(0).uniform(-1, 0, (700, 3)))
    transitions = np.where(np.eye(3), 0.99, 0.005)
    forward, backward = evidence.copy(), np.ones_like(evidence)
    for step in range(1, 700):
        forward[step] *= forward[step - 1] @ transitions / forward[step - 1].sum()
        later = evidence[-step] * backward[-step]
        backward[-step - 1] = transitions @ later / later.sum()
    expected = forward * backward / (forward * backward).sum(1, keepdims=True)
    found = smooth(evidence, np.zeros(700), even_transitions(evidence.shape[1], stay=0.99))
    np.testing.assert_allclose(found, expected, rtol=1e-9)
