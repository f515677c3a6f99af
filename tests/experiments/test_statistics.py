"""Seeded simulations, in which the truth is known."""

import numpy as np
import pytest
from scipy import stats

from uci_har.experiments.statistics import Difference, difference_from_best, interval
from uci_har.metrics import accuracy_of_counts, macro_f1_of_counts

TRIALS = 600
MEAN_ACCURACY = {(18, 2): 0.9, (25, 0.5): 25 / 25.5}
"""By the beta distribution of people's accuracies. The second is as skewed as a good model's."""


def counts_of(hits, rows):
    """(people, 3, 2), from each person's right answers and rows of two classes."""
    return np.stack([hits, rows, hits + (rows - hits)[:, ::-1]], axis=1)


def coverage(measure, people, shape, trials=TRIALS):
    """Both classes are as common and as hard, so macro-F1 has the same truth as accuracy."""
    rng, covered = np.random.default_rng(0), 0
    for _ in range(trials):
        rows = rng.integers(100, 250, (people, 2))
        hits = rng.binomial(rows, rng.beta(*shape, (people, 1)))
        low, high = interval(measure, counts_of(hits, rows), rows.sum())
        covered += low <= MEAN_ACCURACY[shape] <= high
    return covered / trials


def share_of_findings(people, models, advantage=0.0, trials=TRIALS):
    """How often any model is found to be worse than the best. The first has the `advantage`."""
    rng, found = np.random.default_rng(0), 0
    for _ in range(trials):
        rows, ease = rng.integers(100, 250, (people, 2)), rng.normal(2.5, 0.8, (people, 1))
        logits = ease + rng.normal(0, 0.4, (models, people, 1))
        logits[0] += advantage
        counts = [counts_of(hits, rows) for hits in rng.binomial(rows, 1 / (1 + np.exp(-logits)))]
        *others, best = sorted(counts, key=lambda own: accuracy_of_counts(own.sum(0)))
        tests = (difference_from_best(accuracy_of_counts, own, best, models) for own in others)
        found += any(test.interval.high < 0 for test in tests)
    return found / trials


@pytest.mark.parametrize(
    ("measure", "people", "shape"),
    [
        (accuracy_of_counts, 9, (18, 2)),
        (accuracy_of_counts, 9, (25, 0.5)),
        (macro_f1_of_counts, 21, (25, 0.5)),
    ],
)
def test_intervals_cover_the_truth_about_95_times_in_100(measure, people, shape):
    assert 0.92 <= coverage(measure, people, shape) <= 0.975


@pytest.mark.parametrize(("people", "models"), [(9, 2), (21, 4)])
def test_equal_models_are_found_to_differ_about_5_times_in_100(people, models):
    assert 0.025 <= share_of_findings(people, models) <= 0.07


def test_a_better_model_is_found():
    assert share_of_findings(21, 3, advantage=0.7, trials=50) > 0.8


def test_with_as_many_rows_each_it_is_the_paired_t_test_of_peoples_accuracies():
    rows = np.full((8, 2), 50)
    ours, best = np.random.default_rng(0).binomial(rows, [[[0.8]], [[0.9]]], (2, 8, 2))
    expected = stats.ttest_rel(ours.sum(1) / 100, best.sum(1) / 100)
    pair = counts_of(ours, rows), counts_of(best, rows)
    difference = difference_from_best(accuracy_of_counts, *pair, 2)
    assert difference.interval == pytest.approx(expected.confidence_interval())
    assert difference.p_value == pytest.approx(expected.pvalue, rel=1e-4)


def test_the_interval_reaches_0_where_p_is_5_in_100():
    q = 3.958  # from the printed table of the studentised range: 4 groups, 20 degrees of freedom
    difference = Difference(mean=-0.01 * q / 2**0.5, error=0.01, people=21, models=4)
    assert difference.interval.high == pytest.approx(0, abs=1e-5)
    assert difference.p_value == pytest.approx(0.05, abs=1e-4)


def test_perfect_scores_leave_some_doubt_and_do_not_differ():
    rows = np.full((9, 2), 50)
    perfect = counts_of(rows, rows)
    low, high = interval(accuracy_of_counts, perfect, rows.sum())
    assert 0.95 < low < 0.999 and high == 1
    difference = difference_from_best(accuracy_of_counts, perfect, perfect, 2)
    assert (difference.interval, difference.p_value) == ((0, 0), 1)


def test_one_person_with_all_the_mistakes_does_not_make_the_interval_useless():
    rows = np.full((9, 2), 150)
    hits = rows.copy()
    hits[0] -= 15
    assert 0.85 < interval(accuracy_of_counts, counts_of(hits, rows), rows.sum()).low < 0.97
