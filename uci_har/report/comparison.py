"""The page about a comparison, and its plots."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from uci_har.experiments import tables
from uci_har.experiments.comparison import Comparison
from uci_har.experiments.standings import Standings
from uci_har.report.figures import GREY, WIDTH, colour, short, styled
from uci_har.report.page import Card, Page, aliases
from uci_har.report.results import plot_confusion

MOST_CONFUSIONS = 8


def comparison_page(comparison: Comparison, command: str = "", names: bool = False) -> Page:
    """People go by numbers, unless `names` is set."""
    data_sets, sections = comparison.data_sets, {}
    if len(data_sets) > 1:
        sections["All the data sets"] = [_table_card(tables.ranks(data_sets))]
    for standings in data_sets:
        where = f" on {standings.name}" if len(data_sets) > 1 else ""
        sections[f"Scores{where}"] = list(_score_cards(standings, where, names))
        if standings.finished:
            heading = f"Confusions{where}, summed over the runs"
            sections[heading] = list(_confusion_cards(standings, where))
    listed = ", ".join(standings.name for standings in data_sets)
    about = f"{len(comparison.runs):,} runs on {listed}."
    simulated = any(standings.data.simulated for standings in data_sets)
    return Page("Comparison", about, simulated, {}, sections, command)


@styled
def plot_accuracy(standings: Standings) -> Figure:
    """Each model's accuracy and its interval, over the accuracy of each run."""
    rows = [row for row in standings.rows if not row.diverged]
    figure, axes = _one_line_each([row.model for row in rows])
    for line, row in enumerate(rows):
        runs = [run.scores.accuracy for run in standings.finished[row.model]]
        axes.plot(runs, [line] * len(runs), "o", color=colour(4), alpha=0.5, mew=0)
        _estimate(axes, line, row.accuracy, row.accuracy_low, row.accuracy_high)
    axes.set_xlabel("Accuracy")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


@styled
def plot_differences(standings: Standings) -> Figure:
    """Each other model's difference from the best, and its interval."""
    rows = [row for row in standings.rows if not row.diverged and row.model != standings.best]
    figure, axes = _one_line_each([row.model for row in rows])
    axes.axvline(0, color=GREY)
    for line, row in enumerate(rows):
        _estimate(axes, line, row.difference, row.difference_low, row.difference_high)
    axes.set_xlabel(f"Accuracy less that of {short(str(standings.best))}, in points")
    axes.xaxis.set_major_formatter(PercentFormatter(1, symbol=""))
    return figure


def _one_line_each(models: Sequence[str]) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(WIDTH, 1 + 0.35 * len(models)))
    axes = figure.subplots()
    axes.set_yticks(range(len(models)), [short(name, 40) for name in models])
    axes.set_ylim(len(models) - 0.5, -0.5)
    return figure, axes


def _estimate(
    axes: Axes, line: int, value: float | None, low: float | None, high: float | None
) -> None:
    low, value, high = np.array([low, value, high], float)  # None becomes NaN, which is not drawn
    axes.plot([low, high], [line, line], color="black", linewidth=1)
    axes.plot([value], [line], "|", color="black", markersize=14)


def _score_cards(standings: Standings, where: str, names: bool) -> Iterator[Card]:
    yield _table_card(tables.scores(standings))
    if standings.finished:
        note = "The mark is the accuracy, the line its 95% interval, and each dot a run."
        yield Card(f"Accuracy{where}", plot_accuracy(standings), note)
    if len(standings.finished) > 1 and standings.has_enough_people:
        note = "A model whose interval crosses 0 cannot be told from the best."
        yield Card(f"Differences from the best{where}", plot_differences(standings), note)
    is_public = names or standings.data.study
    yield _table_card(tables.details(standings, None if is_public else aliases(standings.people)))


def _confusion_cards(standings: Standings, where: str) -> Iterator[Card]:
    for model, runs in list(standings.finished.items())[:MOST_CONFUSIONS]:
        counts = np.sum([run.scores.confusion for run in runs], axis=0)
        yield Card(f"Confusions of {model}{where}", plot_confusion(counts, runs[0].classes))


def _table_card(exhibit: tables.Exhibit) -> Card:
    notes = [*tables.legend(exhibit.table), *exhibit.notes]
    return Card(exhibit.caption, exhibit.table, "\n".join(notes), is_wide=True)
