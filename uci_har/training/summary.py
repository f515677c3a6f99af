"""Results as tables of text."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
import pandas as pd

from uci_har.metrics import Scores
from uci_har.training.runs import Run


def summarise(runs: Sequence[Run]) -> pd.DataFrame:
    """One row of text a model, with accuracies in per cent. `spread` is a standard deviation."""
    groups = by_model(runs)
    return pd.DataFrame(map(_row, groups.values()), index=list(groups))


def by_model(runs: Sequence[Run]) -> dict[str, list[Run]]:
    return {name: list(group) for name, group in groupby(runs, lambda run: run.model)}


def per_class(scores: Scores, classes: Sequence[str]) -> pd.DataFrame:
    support = np.sum(scores.confusion, axis=1)
    figures = {"precision": scores.precision, "recall": scores.recall, "F1": scores.f1}
    table = pd.DataFrame(figures, index=list(classes)).map("{:.3f}".format)
    return table.assign(rows=support)[support > 0]


def _row(runs: list[Run]) -> dict[str, str]:
    scores = 100 * np.array([run.scores.accuracy for run in runs])
    smoothed = [100 * s for run in runs if (s := run.scores.smoothed_accuracy) is not None]
    people = pd.DataFrame([run.scores.per_person for run in runs]).mean()
    return {
        "mean": f"{scores.mean():.2f}",
        "spread": f"{scores.std(ddof=1):.2f}" if len(runs) > 1 else "-",
        "worst person": f"{100 * people.min():.1f} ({people.idxmin()})" if len(people) else "-",
        "smoothed": f"{np.mean(smoothed):.2f}" if smoothed else "-",
        "parameters": f"{runs[0].parameters:,}",
        "seconds a fit": f"{np.mean([run.fit_seconds for run in runs]):.1f}",
        "runs": str(len(runs)),
    }
