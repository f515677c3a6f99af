"""Intervals and tests that count people, not windows.

One person's windows succeed and fail together, so the people are what is resampled. That is done by
the jackknife, which leaves each out in turn: with 9 to 21 people, a percentile bootstrap's
intervals are too narrow.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import stats
from scipy.special import expit, logit

CONFIDENCE = 0.95
LEAST_PEOPLE = 5
"""With fewer, an interval would rest on little but its assumptions."""
MOST_LOGIT_ERROR = 1.0
"""The first-order standard error of a logit when one person makes all the mistakes. The jackknife's
own is unbounded there, as it is a perfect score without them."""

Measure = Callable[[np.ndarray], float]
"""From `class_counts` to a share between 0 and 1."""


class Interval(NamedTuple):
    low: float
    high: float


class Difference(NamedTuple):
    interval: Interval
    p_value: float


def interval(measure: Measure, counts: np.ndarray, rows: int) -> Interval:
    """Student's interval for a measure of `counts` (people, 3, classes), from so many `rows`.

    It is found for the logit, because a few people with low scores skew a score near 100%.
    """
    people, estimate = len(counts), measure(counts.sum(0))
    bounds = (0.5 / rows, 1 - 0.5 / rows)  # half a row from a perfect score, whose logit is finite
    centre = np.clip(estimate, *bounds)
    jackknife = math.sqrt(people - 1) * logit(_left_out(measure, counts).clip(*bounds)).std()
    if_rows_were_independent = 1 / math.sqrt(rows * centre * (1 - centre))
    error = max(min(jackknife, MOST_LOGIT_ERROR), if_rows_were_independent)
    low, high = expit(stats.t.interval(CONFIDENCE, people - 1, logit(centre), error))
    return Interval(min(low, estimate), max(high, estimate))


def difference_from_best(
    measure: Measure, counts: np.ndarray, best: np.ndarray, models: int
) -> Difference:
    """A paired t-test over the same people, against the best of so many `models`.

    The best was picked by these same scores, so any pair of models might have been the one tested.
    Bonferroni's correction is therefore for all the pairs, in the interval and the p-value alike.
    """
    pairs = math.comb(models, 2)
    differences = _pseudovalues(measure, counts) - _pseudovalues(measure, best)
    if np.allclose(differences, mean := differences.mean(), rtol=0, atol=1e-12):
        # With no variance there is no t. The sign test gives what so many like signs show.
        p_value = 1.0 if math.isclose(mean, 0, abs_tol=1e-12) else 2 * 0.5 ** len(differences)
        return Difference(Interval(mean, mean), min(1.0, pairs * p_value))
    test = stats.ttest_1samp(differences, 0)
    low, high = test.confidence_interval(1 - (1 - CONFIDENCE) / pairs)
    return Difference(Interval(max(low, -1.0), min(high, 1.0)), min(1.0, pairs * test.pvalue))


def _left_out(measure: Measure, counts: np.ndarray) -> np.ndarray:
    """The measure without each person in turn."""
    return np.array([measure(others) for others in counts.sum(0) - counts])


def _pseudovalues(measure: Measure, counts: np.ndarray) -> np.ndarray:
    """Each person's score, weighted so that the mean is the measure over all the rows.

    If everyone has as many rows, these are simply their accuracies.
    """
    left_out = _left_out(measure, counts)
    return measure(counts.sum(0)) + (len(counts) - 1) * (left_out.mean() - left_out)
