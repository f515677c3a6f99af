"""How the models stand on one data set: a row of figures for each."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.stats import rankdata

from uci_har.data.dataset import Dataset
from uci_har.experiments import statistics
from uci_har.experiments.experiment import Experiment, Outcome
from uci_har.experiments.runs import Divergence, Run
from uci_har.experiments.summary import by_model
from uci_har.metrics import accuracy_of_counts, class_counts, macro_f1_of_counts


@dataclass(frozen=True)
class Row:
    """Scores are shares of 1. A model with a run that diverged has none, and ranks last."""

    model: str
    accuracy: float | None = None
    accuracy_low: float | None = None
    accuracy_high: float | None = None
    macro_f1: float | None = None
    macro_f1_low: float | None = None
    macro_f1_high: float | None = None
    difference: float | None = None
    difference_low: float | None = None
    difference_high: float | None = None
    p_value: float | None = None
    rank: float = 0.0
    people: int = 0
    spread: float | None = None
    worst_person_accuracy: float | None = None
    smoothed_accuracy: float | None = None
    parameters: int | None = None
    fit_seconds: float | None = None
    runs: int = 0
    diverged: int = 0
    input: str = ""


@dataclass(frozen=True, eq=False)
class Standings:
    """`name` is what tables call the data set."""

    name: str
    experiment: Experiment
    outcomes: Sequence[Outcome]

    @property
    def data(self) -> Dataset:
        return self.experiment.data

    @property
    def runs(self) -> list[Run]:
        return [outcome for outcome in self.outcomes if isinstance(outcome, Run)]

    @property
    def divergences(self) -> list[Divergence]:
        return [outcome for outcome in self.outcomes if isinstance(outcome, Divergence)]

    @cached_property
    def finished(self) -> dict[str, list[Run]]:
        """The runs of each model that never diverged. Its lucky ones alone would flatter it."""
        diverged = {divergence.model for divergence in self.divergences}
        return by_model([run for run in self.runs if run.model not in diverged])

    @cached_property
    def best(self) -> str | None:
        return max(self.finished, key=self._accuracy, default=None)

    @cached_property
    def people(self) -> list[str]:
        """Those whom the models were scored on."""
        return sorted({person for run in self.runs for person in run.scores.per_person})

    @property
    def has_enough_people(self) -> bool:
        return len(self.people) >= statistics.LEAST_PEOPLE

    @cached_property
    def rows(self) -> list[Row]:
        models = self.experiment.models
        ranks = rankdata([-self._accuracy(k) if k in self.finished else np.inf for k in models])
        return [
            replace(
                self._scored(name) if name in self.finished else Row(name),
                rank=float(rank),
                people=len(self.people),
                runs=len(self.outcomes) // len(models),
                diverged=sum(divergence.model == name for divergence in self.divergences),
                input=entry.input,
            )
            for (name, entry), rank in zip(models.items(), ranks, strict=True)
        ]

    def worst_person(self, model: str) -> str | None:
        counts = self._counts_by_person[model]
        return min(counts, key=lambda person: accuracy_of_counts(counts[person]), default=None)

    def _scored(self, model: str) -> Row:
        assert self.best is not None
        runs, worst = self.finished[model], self.worst_person(model)
        accuracies = [run.scores.accuracy for run in runs]
        smoothed = [s for run in runs if (s := run.scores.smoothed_accuracy) is not None]
        row = Row(
            model,
            accuracy=self._accuracy(model),
            macro_f1=macro_f1_of_counts(self._counts[model]),
            difference=self._accuracy(model) - self._accuracy(self.best),
            spread=float(np.std(accuracies, ddof=1)) if len(runs) > 1 else None,
            smoothed_accuracy=float(np.mean(smoothed)) if smoothed else None,
            parameters=runs[0].parameters,
            fit_seconds=float(np.mean([run.fit_seconds for run in runs])),
        )
        if worst is not None:
            accuracy = accuracy_of_counts(self._counts_by_person[model][worst])
            row = replace(row, worst_person_accuracy=accuracy)
        return self._with_intervals(row, self.best) if self.has_enough_people else row

    def _with_intervals(self, row: Row, best: str) -> Row:
        counts = self._in_order_of_people(row.model)
        _, support, _ = self._counts[row.model]
        rows = support.sum() // len(self.experiment.seeds)  # more seeds are no more data
        accuracy = statistics.interval(accuracy_of_counts, counts, rows)
        macro_f1 = statistics.interval(macro_f1_of_counts, counts, rows)
        row = replace(row, accuracy_low=accuracy.low, accuracy_high=accuracy.high)
        row = replace(row, macro_f1_low=macro_f1.low, macro_f1_high=macro_f1.high)
        if row.model == best:
            return row
        difference = statistics.difference_from_best(
            accuracy_of_counts, counts, self._in_order_of_people(best), len(self.finished)
        )
        low, high = difference.interval
        return replace(row, difference_low=low, difference_high=high, p_value=difference.p_value)

    def _accuracy(self, model: str) -> float:
        return accuracy_of_counts(self._counts[model])

    def _in_order_of_people(self, model: str) -> np.ndarray:
        """(people, 3, classes). Models pair by person, so their windows need not be the same."""
        return np.array([self._counts_by_person[model][person] for person in self.people])

    @cached_property
    def _counts(self) -> dict[str, np.ndarray]:
        """Each model's `class_counts`, summed over its folds and seeds."""
        return {
            model: class_counts(np.sum([run.scores.confusion for run in runs], axis=0))
            for model, runs in self.finished.items()
        }

    @cached_property
    def _counts_by_person(self) -> dict[str, dict[str, np.ndarray]]:
        totals: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
        for run in self.runs:
            own = totals[run.model]
            for person, counts in run.scores.counts_per_person.items():
                own[person] = own.get(person, 0) + np.array(counts)
        return totals


def mean_ranks(data_sets: Sequence[Standings]) -> dict[str, float]:
    """Each model's rank by accuracy, averaged over the data sets. The best has rank 1."""
    ranks = np.mean([[row.rank for row in standings.rows] for standings in data_sets], axis=0)
    return dict(zip(data_sets[0].experiment.models, ranks.tolist(), strict=True))
