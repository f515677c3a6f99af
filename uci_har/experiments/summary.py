"""Results as tables of text."""

from collections import defaultdict
from collections.abc import Sequence

from uci_har.experiments.runs import Run
from uci_har.inference.scores import Scores

Table = dict[str, dict[str, str]]
"""The cells, by the name of their row and then of their column."""


def by_model(runs: Sequence[Run]) -> dict[str, list[Run]]:
    grouped = defaultdict(list)
    for run in runs:
        grouped[run.model].append(run)
    return grouped


def confusion_table(confusion: Sequence[Sequence[int]], classes: Sequence[str]) -> Table:
    """Rows are the actual classes, and columns the predicted ones."""
    rows = (dict(zip(classes, map(str, counts), strict=True)) for counts in confusion)
    return dict(zip(classes, rows, strict=True))


def per_class(scores: Scores, classes: Sequence[str]) -> Table:
    figures = {"precision": scores.precision, "recall": scores.recall, "F1": scores.f1}
    return {
        name: {k: f"{values[index]:.3f}" for k, values in figures.items()} | {"rows": str(rows)}
        for index, name in enumerate(classes)
        if (rows := sum(scores.confusion[index]))
    }
