"""Intervals and tests that count people, not windows.

One person's windows succeed and fail together, so the people are what is resampled. That is done by
the jackknife, which leaves each out in turn: with 9 to 21 people, a percentile bootstrap's
intervals are too narrow.
"""

import math
from collections.abc import Callable
from functools import cache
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
ROUNDING = 1e-12

Measure = Callable[[np.ndarray], float]
"""From `class_counts` to a share between 0 and 1."""


class Interval(NamedTuple):
    low: float
    high: float


class Difference(NamedTuple):
    """A paired difference over so many `people`, from the best of so many `models`.

    The best was picked by these same scores, so any pair of models might have been the one tested.
    Tukey's studentised range allows for that. For two models it is the paired t-test.
    """

    mean: float
    error: float
    people: int
    models: int

    @property
    def interval(self) -> Interval:
        reach = _critical_t(self.models, self.people) * self.error
        return Interval(max(self.mean - reach, -1.0), min(self.mean + reach, 1.0))

    @property
    def p_value(self) -> float:
        if self.error > ROUNDING:
            q = math.sqrt(2) * abs(self.mean) / self.error
            return float(stats.studentized_range.sf(q, self.models, self.people - 1))
        if abs(self.mean) < ROUNDING:
            return 1.0
        # With no variance there is no t. This is the sign test, corrected by Bonferroni's rule.
        return min(1.0, math.comb(self.models, 2) * 2 * 0.5**self.people)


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
    """`counts` and `best` are (people, 3, classes), for the same people in the same order."""
    differences = _pseudovalues(measure, counts) - _pseudovalues(measure, best)
    error = differences.std(ddof=1) / math.sqrt(len(differences))
    return Difference(float(differences.mean()), float(error), len(differences), models)


@cache
def _critical_t(models: int, people: int) -> float:
    return float(stats.studentized_range.ppf(CONFIDENCE, models, people - 1)) / math.sqrt(2)


def _left_out(measure: Measure, counts: np.ndarray) -> np.ndarray:
    """The measure without each person in turn."""
    return np.array([measure(others) for others in counts.sum(0) - counts])


def _pseudovalues(measure: Measure, counts: np.ndarray) -> np.ndarray:
    """Each person's score, weighted so that the mean is the measure over all the rows.

    If everyone has as many rows, these are simply their accuracies.
    """
    left_out = _left_out(measure, counts)
    return measure(counts.sum(0)) + (len(counts) - 1) * (left_out.mean() - left_out)
