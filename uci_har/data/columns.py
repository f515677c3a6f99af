"""Which columns of a table are features, by their names and by their values.

A column that counts rows, tells the time, names a person or restates the label is no feature: it
would raise the score and be of no use on new rows.
"""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from uci_har.sensors.formats import spaced
from uci_har.sensors.groups import LABEL, PERSON, SESSION
from uci_har.sensors.marks import row_hashes

COUNTS = "counts rows or tells the time"
IDENTIFIES = "names a person or a session"
RESTATES = "restates the label"
TEXT = "is not numbers"
# Whole names only: `stride_time` and `t_min` are measurements.
_CLOCK = (
    r"((start|end|unix|utc|local|system|sensor|window|elapsed) ?){0,2}"
    r"(time ?(stamp)?|date ?(time)?|t(?! ?(min|h))|ts|epoch|elapsed|clock|uptime"
    r"|(milli|micro|nano)?sec(ond)?s|millis|micros|nanos"
    r"|(window|segment) ?(start|end)|(created|recorded) at)"
    r"( ?[(\[]?(in )?([mun]?s|(milli)?sec(ond)?s?|millis|nanos|min(ute)?s?|h|hours"
    r"|utc|start|end|elapsed)[)\]]?){0,2}"
)
_COUNTER = re.compile(
    r"(unnamed: \d+|index|idx|rn|no\.?|row|#|(row|window|sample|frame) ?(id|no|nr|number|index))?"
    rf"|{_CLOCK}"
)
_IDENTIFIER = re.compile(r"(.*[ .-])?(id|uuid)|name|file ?(name)?")

FEWEST_ROWS = 20
"""In a table with fewer, columns are judged by their names alone."""
MOST_ROWS = 20_000
MOST_COLUMNS = 32
"""So many rows, and so many other columns, are enough to test a column on."""
MOSTLY = 0.85
"""The share of a counter's steps that are even. The others are restarts and gaps."""
EXPECTED_TIES = 10
"""A column with no equal values is a counter if chance would give it this many equal pairs.
A measurement would then have none in only one table of 20,000."""
RECENT_SECONDS = (1.1e9, 2.2e9)
"""Since 1970: the years 2004 to 2039."""
RECENT_DATES = (2004_01_01, 2039_12_31)
CLOCK_CORRELATION = 0.995
"""The correlation of a clock with the row number. That of a sorted normal sample is 0.98."""
STUDY_SPAN = 0.1
"""The most that a study's dates span, as a share of the time since 1970: about five years.
A measurement whose values are as large as dates varies by more."""
EXCEPTIONS = 0.01
"""The share of rows in which a copy of the label may differ from it, as by slips in typing."""
MOST_CODES = 5
CODE_GAP = 4
"""Codes such as 11, 12, 21, 22 restate the label. A class has at most `MOST_CODES`, and the gaps
between classes are over `CODE_GAP` times those within one."""
ROWS_PER_CODE = 5
"""With fewer rows for each, codes could be a coarse measurement that separates the classes."""
FEWEST_PEOPLE = 4
"""Fewer different numbers cannot be told from the levels of a feature."""
LEAST_F_RATIO = 4
"""The F ratio at which groups of rows plainly differ."""
UNORDERED = 0.6
"""The von Neumann ratio, scaled to be 1 for groups in no order, above which there is no trend.
A steady trend gives at most 0.3."""
MEDIAN_SQUARE = 0.455
"""The median of chi-squared with one degree of freedom. It turns a median into a mean."""
SIGNAL_CORRELATION = 0.5
"""The correlation with the row above from which rows are a signal, and not separate cases."""


class Screening(NamedTuple):
    left_out: dict[str, str]  # with the reason for each
    people: list[str]  # where none were given: the column that names them, or every candidate
    in_time_order: bool


def reason_by_name(name: str) -> str | None:
    name = spaced(name)
    if _COUNTER.fullmatch(re.sub(r"\.\d+$", "", name)):  # `distinct` numbers repeated names
        return COUNTS
    if LABEL.fullmatch(name):
        return RESTATES
    if PERSON.fullmatch(name) or SESSION.fullmatch(name) or _IDENTIFIER.fullmatch(name):
        return IDENTIFIES
    return None


def screen_columns(
    table: pd.DataFrame, labels: np.ndarray, people: np.ndarray | None, keep: Collection[str]
) -> Screening:
    """`table` has floats, or text as objects. The columns in `keep` are features regardless."""
    text = {name for name in table if table[name].dtype == object}
    screened = [name for name in table if name not in keep]
    left_out = {name: reason for name in screened if (reason := reason_by_name(name))}
    named = [name for name in left_out if left_out[name] == IDENTIFIES]
    table = table.assign(**{name: pd.factorize(table[name])[0].astype(float) for name in text})
    y = pd.factorize(labels)[0]

    def remaining() -> list[str]:
        return [name for name in table if name not in left_out and name not in text]

    # Repeated rows hide a clock's even steps, and are not seen to be repeats while they differ in
    # a counter. So each counter that is found is left out, and the search is made again.
    head = table.head(MOST_ROWS)
    while True:
        rows = head[_is_first_copy(head[remaining()])]
        counters = [n for n in remaining() if n not in keep and _is_counter(rows[n].to_numpy())]
        if not counters:
            break
        left_out |= dict.fromkeys(counters, COUNTS)
    for name in screened:
        if name not in left_out and _restates(table[name].to_numpy(), y):
            left_out[name] = RESTATES

    # The index is each row's position, here and in `rows`.
    thinned = table.iloc[:: 1 + len(table) // MOST_ROWS]
    thinned = thinned[_is_first_copy(thinned[remaining()])]
    residuals = _residuals(thinned[remaining()], y[thinned.index])
    identifiers = [name for name in named if 1 < table[name].nunique() < len(table)]
    for name in screened:
        if name in named or left_out.get(name) == RESTATES or reason_by_name(name):
            continue
        values = thinned[name].to_numpy()
        is_a_trait = people is not None and _determines(people[thinned.index], values)  # as age is
        if not is_a_trait and _identifies(values, name in text, y[thinned.index], residuals, name):
            identifiers.append(name)
            left_out[name] = IDENTIFIES
        elif name not in text and _subdivides(values, y[thinned.index]):
            left_out[name] = RESTATES
    left_out |= {name: TEXT for name in table if name in text and name not in left_out}

    # The factors of an experiment's grid have even steps too.
    even = [name for name in left_out if left_out[name] == COUNTS and not reason_by_name(name)]
    partners = [*even, *remaining()]
    for name in even:
        if _is_crossed_factor(table[name], (table[other] for other in partners), y):
            del left_out[name]

    identifiers = [name for name in identifiers if not _follows(y, table[name].to_numpy())]
    in_time_order = _is_continuous(rows[remaining()], y[rows.index])
    return Screening(left_out, _people(table[identifiers]) if people is None else [], in_time_order)


def _people(identifiers: pd.DataFrame) -> list[str]:
    """The column within which all the others are nested; or, if there is none, every candidate.

    A split by that column is a split by the others too. Sessions that are numbered anew for each
    person are nested in no column, so the second try leaves sessions out.
    """
    no_sessions = [name for name in identifiers if not SESSION.fullmatch(spaced(name))]
    for names in (list(identifiers), no_sessions):
        for outer in names:
            values = identifiers[outer].to_numpy()
            if all(_determines(identifiers[inner].to_numpy(), values) for inner in names):
                return [outer]
    return no_sessions or list(identifiers)


def _is_first_copy(table: pd.DataFrame) -> np.ndarray:
    if table.empty:
        return np.ones(len(table), bool)
    return ~pd.Index(row_hashes(table.to_numpy(float))).duplicated()


def _is_counter(values: np.ndarray) -> bool:
    """A measurement has uneven steps, even in a table that is sorted by it."""
    levels, counts = np.unique(values, return_counts=True)
    if len(values) < FEWEST_ROWS or len(levels) < 2:
        return False
    steps, gaps = np.diff(values), np.diff(levels)
    could_be_dates = (steps >= 0).mean() > MOSTLY or gaps.sum() < STUDY_SPAN * levels[0]
    if _are_even(steps) or (could_be_dates and _is_recent_date(levels)):
        return True
    if _keeps_pace_with_the_rows(values) or _is_written_as_dates(levels):
        return True
    # In shuffled rows, a counter still takes each value equally often, or never takes one twice.
    equally_often = (counts == np.median(counts)).mean() > MOSTLY
    if len(levels) >= FEWEST_ROWS and equally_often and _are_even(gaps):
        return True
    pairs = len(values) ** 2 / 2
    expected_ties = pairs * gaps.min() / gaps.sum()  # the least gap is taken for the resolution
    return bool(len(levels) == len(values) and expected_ties > EXPECTED_TIES)


def _is_crossed_factor(column: pd.Series, others: Iterable[pd.Series], y: np.ndarray) -> bool:
    """Whether it meets each value of another column equally often, and the label varies with both.

    A clock's minutes and seconds are crossed too, but most minutes have one label.
    """

    def label_varies_within(factor: pd.Series) -> bool:
        return bool(pd.Series(y).groupby(factor.to_numpy()).nunique().median() > 1)

    if not label_varies_within(column):
        return False
    levels = column.nunique()
    for other in others:
        cells = levels * other.nunique()
        if levels < cells <= len(y) and label_varies_within(other):
            counts = column.groupby([column, other]).size()
            if len(counts) == cells and counts.nunique() == 1:
                return True
    return False


def _are_even(steps: np.ndarray) -> bool:
    usual = np.median(steps)
    return bool((np.abs(steps - usual) < abs(usual) / 2).mean() > MOSTLY)


def _keeps_pace_with_the_rows(values: np.ndarray) -> bool:
    """Whether the values rise in line with the row number, as a clock does.

    A sorted measurement rises too, but more slowly in the middle, where most of its values lie.
    """
    rises = (np.diff(values) > 0).mean() > MOSTLY
    return bool(rises and np.corrcoef(values, np.arange(len(values)))[0, 1] > CLOCK_CORRELATION)


def _is_written_as_dates(levels: np.ndarray) -> bool:
    """Whether every value is a date such as 20240501."""
    if not (RECENT_DATES[0] <= levels[0] and levels[-1] <= RECENT_DATES[1]):
        return False
    days = pd.to_datetime(levels.astype(int).astype(str), format="%Y%m%d", errors="coerce")
    return bool(days.notna().all())


def _is_recent_date(levels: np.ndarray) -> bool:
    earliest, latest = RECENT_SECONDS
    units = (1, 1e3, 1e6, 1e9)
    return any(earliest * unit < levels[0] and levels[-1] < latest * unit for unit in units)


def _restates(values: np.ndarray, y: np.ndarray) -> bool:
    """Whether the class decides the value, as with the label's code or a one-hot column of it."""
    classes = y.max() + 1
    has_repeats = len(y) >= max(FEWEST_ROWS, 2 * classes)
    if not has_repeats or not _follows(y, values):
        return False
    # A measurement that is nearly always 0 has one value for each class too.
    exceptions = np.count_nonzero(values != _group_medians(y, values))
    return bool(2 * exceptions < np.count_nonzero(values != np.median(values)))


def _subdivides(values: np.ndarray, y: np.ndarray) -> bool:
    """Whether each class has a cluster of codes. Thresholds on a scale leave no such gaps."""
    levels, first = np.unique(values, return_index=True)
    is_few = len(levels) <= MOST_CODES * (y.max() + 1)
    has_repeats = len(y) >= max(FEWEST_ROWS, ROWS_PER_CODE * len(levels))
    if not is_few or not has_repeats or not _follows(values, y):
        return False
    gaps, is_border = np.diff(levels), np.diff(_group_medians(values, y)[first]) != 0
    within, between = gaps[~is_border], gaps[is_border]
    return bool(within.size and between.size and between.min() > CODE_GAP * within.max())


def _group_medians(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each row, the median of its group: the value that most of the group has, if any."""
    return pd.Series(values).groupby(groups).transform("median").to_numpy()


def _follows(groups: np.ndarray, values: np.ndarray) -> bool:
    """Whether each group has one value, but for a few rows."""
    return bool((values != _group_medians(groups, values)).mean() <= EXCEPTIONS)


def _determines(groups: np.ndarray, values: np.ndarray) -> bool:
    """Whether each group has one value."""
    group_of, names = pd.factorize(groups)
    a_value = np.zeros(len(names), values.dtype)
    a_value[group_of] = values
    return bool((values == a_value[group_of]).all())


def _identifies(
    values: np.ndarray, is_text: bool, y: np.ndarray, residuals: pd.DataFrame, name: str
) -> bool:
    """Whether a column numbers or names people, judged by the `residuals` of the other columns.

    One person's rows are alike. So are the rows that share a value of a measurement, but those are
    also like the rows of the next value, whereas persons 7 and 8 have nothing in common.
    """
    levels, group_of, sizes = np.unique(values, return_inverse=True, return_counts=True)
    if len(values) < max(FEWEST_ROWS, 2 * len(levels)) or len(levels) < 2:
        return False
    comes_in_blocks = np.count_nonzero(np.diff(values)) < len(levels)
    if is_text and comes_in_blocks:
        return True
    if len(levels) < FEWEST_PEOPLE:
        return False
    if _determines(group_of, y):
        label_of = np.zeros(len(levels), int)
        label_of[group_of] = y
        more_than_thresholds_make = np.count_nonzero(np.diff(label_of)) > y.max() + 1
        is_numbered = levels[0] in (0, 1) and len(levels) >= 2 * FEWEST_PEOPLE
        if is_text or more_than_thresholds_make or (comes_in_blocks and is_numbered):
            return True

    others = residuals.drop(columns=name, errors="ignore")
    return not others.empty and _groups_differ_in_no_order(others, group_of, sizes)


def _groups_differ_in_no_order(
    others: pd.DataFrame, group_of: np.ndarray, sizes: np.ndarray
) -> bool:
    """A one-way analysis of variance on each column. Half of them have to agree."""
    means = others.groupby(group_of).mean().to_numpy()  # (groups, columns)
    within = np.square(others.to_numpy() - means[group_of]).sum(0) / (len(others) - len(sizes))
    between = sizes @ np.square(means) / (len(sizes) - 1)
    # The squared difference of each group from the next, on the scale of those two mean squares.
    jumps = np.square(np.diff(means, axis=0)) / (1 / sizes[1:] + 1 / sizes[:-1])[:, None]
    # The mean alone would count one large step, as from "none" to "some".
    usual_jump = np.minimum(jumps.mean(0), np.median(jumps, axis=0) / MEDIAN_SQUARE)
    differs = (usual_jump > LEAST_F_RATIO * within) & (usual_jump > UNORDERED * between)
    return bool(2 * differs.sum() >= len(differs))


def _residuals(table: pd.DataFrame, y: np.ndarray) -> pd.DataFrame:
    """Some of the columns that vary, less the mean of each row's class."""
    varying = table.loc[:, table.max() > table.min()]
    some = varying.iloc[:, :: 1 + varying.shape[1] // MOST_COLUMNS].astype(float)
    return some - some.groupby(y).transform("mean")


def _is_continuous(table: pd.DataFrame, y: np.ndarray) -> bool:
    """Whether each row resembles the one above, and not for being sorted by some feature."""
    residuals = _residuals(table, y).to_numpy()
    if len(table) < FEWEST_ROWS or not residuals.size:
        return False
    steps = np.diff(table.to_numpy(), axis=0)[np.diff(y) == 0]
    is_sorted = (steps > 0).any(axis=0) != (steps < 0).any(axis=0)
    lagged_products = (residuals[1:] * residuals[:-1]).sum(0)
    correlated = lagged_products > SIGNAL_CORRELATION * np.square(residuals).sum(0)
    return bool(2 * correlated.sum() > len(correlated) and not is_sorted.any())
