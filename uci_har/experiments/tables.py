"""A comparison as tables of text, with the words that explain them."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from uci_har.experiments.runs import Run
from uci_har.experiments.standings import Row, Standings, mean_ranks
from uci_har.experiments.statistics import LEAST_PEOPLE
from uci_har.experiments.summary import Table, by_model

NONE, DIVERGED, BEST = "-", "diverged", "best"
SMALLEST_P = 0.001
LEGEND = {
    "accuracy": "the share of held-out rows that are right, over all folds and seeds.",
    "macro-F1": "the mean of the classes' F1 over the same rows.",
    "difference": "accuracy less the best model's, in points, paired by person.",
    "p": "from a paired t-test of that difference. Under 0.05, it is unlikely to be chance.",
    "spread": "the standard deviation of the runs' accuracies.",
    "worst person": "the lowest accuracy on any one person, and who that is.",
    "smoothed": "accuracy when neighbouring windows are used too.",
    "parameters": "how many numbers the network learns.",
    "seconds a fit": "the mean time to train, with any compiling.",
    "runs": "seeds times folds.",
    "mean rank": "the model's place by accuracy, averaged over the data sets. 1 is the best.",
}


class Exhibit(NamedTuple):
    """A table as a paper has it."""

    caption: str
    table: Table
    notes: list[str]


def scores(standings: Standings) -> Exhibit:
    table = {row.model: _score_cells(row, row.model == standings.best) for row in standings.rows}
    simulated = " (simulated data)" if standings.data.simulated else ""
    caption = f"Scores in % on {standings.name}{simulated}, for {standings.experiment.scored_on}"
    notes = [_about_intervals(standings)]
    first_of_each = {d.model: d for d in reversed(standings.divergences)}
    for row in standings.rows:
        if row.diverged:
            message = first_of_each[row.model].message
            notes.append(f"In {row.diverged} of the {row.runs} runs of {row.model}, {message}")
    return Exhibit(caption, table, notes)


def details(standings: Standings, aliases: Mapping[str, str] | None = None) -> Exhibit:
    """`aliases` stand in for people's names."""
    table = {}
    for row in standings.rows:
        worst = NONE
        if row.worst_person_accuracy is not None:
            person = str(standings.worst_person(row.model))
            worst = f"{100 * row.worst_person_accuracy:.1f} ({(aliases or {}).get(person, person)})"
        table[row.model] = {
            "spread": _percent(row.spread),
            "worst person": worst,
            "smoothed": _percent(row.smoothed_accuracy),
            "parameters": NONE if row.parameters is None else f"{row.parameters:,}",
            "seconds a fit": NONE if row.fit_seconds is None else f"{row.fit_seconds:.1f}",
            "runs": str(row.runs),
        }
    return Exhibit("The runs", table, inputs(standings))


def inputs(standings: Standings) -> list[str]:
    """A sentence for each kind of input, with the models that are given it."""
    models: dict[str, list[str]] = {}
    for row in standings.rows:
        models.setdefault(row.input, []).append(row.model)
    return [f"Input of {', '.join(names)}: {given}." for given, names in models.items()]


def ranks(data_sets: Sequence[Standings]) -> Exhibit:
    """Models against data sets."""
    means = mean_ranks(data_sets)
    table: Table = {model: {} for model in means}
    for standings in data_sets:
        for row in standings.rows:
            table[row.model][standings.name] = DIVERGED if row.diverged else _percent(row.accuracy)
    for model, mean in means.items():
        table[model]["mean rank"] = f"{mean:.2f}"
    notes = []
    if simulated := [standings.name for standings in data_sets if standings.data.simulated]:
        notes.append(f"Simulated data: {', '.join(simulated)}.")
    return Exhibit("Accuracy in % on each data set", table, notes)


def for_a_paper(data_sets: Sequence[Standings]) -> dict[str, Exhibit]:
    """The models against the data sets if there are several, then each one's scores.

    The keys are the labels by which a paper refers to them.
    """
    exhibits = {}
    if len(data_sets) > 1:
        caption, table, notes = ranks(data_sets)
        caption += f", {_seeds_and_epochs(data_sets)}"
        exhibits["ranks"] = Exhibit(caption, table, legend(table) + notes)
    for standings, label in zip(data_sets, _labels(data_sets), strict=True):
        caption, table, notes = scores(standings)
        caption += f", {_seeds_and_epochs([standings])}"
        notes = legend(table) + notes + inputs(standings) + _epochs_by_model(standings)
        exhibits[label] = Exhibit(caption, table, notes)
    return exhibits


def legend(table: Table) -> list[str]:
    """A sentence for each column that is not a data set."""
    return [f"{name}: {LEGEND[name]}" for name in next(iter(table.values())) if name in LEGEND]


def _labels(data_sets: Sequence[Standings]) -> list[str]:
    """Small letters, digits and hyphens. If that leaves two alike, each gets its number too."""
    words = [["scores", *re.findall("[a-z0-9]+", one.name.lower())] for one in data_sets]
    labels = ["-".join(own) for own in words]
    if len(set(labels)) == len(labels):
        return labels
    return [f"{label}-{number}" for number, label in enumerate(labels, 1)]


def _seeds_and_epochs(data_sets: Sequence[Standings]) -> str:
    seeds = data_sets[0].experiment.seeds
    words = f"with seed {seeds[0]}" if len(seeds) == 1 else f"with {len(seeds)} seeds"
    if epochs := _epochs([run for standings in data_sets for run in standings.runs]):
        words += f" and {epochs}"
    return words


def _epochs_by_model(standings: Standings) -> list[str]:
    """A sentence for each length of training, if the caption's does not hold for every network."""
    models: dict[str, list[str]] = {}
    for model, runs in by_model(standings.runs).items():
        if epochs := _epochs(runs):
            models.setdefault(epochs, []).append(model)
    if len(models) < 2:
        return []
    return [f"Training of {', '.join(names)}: {epochs}." for epochs, names in models.items()]


def _epochs(runs: Sequence[Run]) -> str | None:
    """How many the networks ran, which early stopping and small data change. Others have none."""
    counts = [len(run.train_loss) for run in runs if run.train_loss]
    if not counts:
        return None
    fewest, most = min(counts), max(counts)
    if fewest < most:
        return f"{fewest} to {most} epochs"
    return "1 epoch" if most == 1 else f"{most} epochs"


def _score_cells(row: Row, is_best: bool) -> dict[str, str]:
    difference = _with_interval(row.difference, row.difference_low, row.difference_high)
    accuracy = _with_interval(row.accuracy, row.accuracy_low, row.accuracy_high)
    return {
        "accuracy": DIVERGED if row.diverged else accuracy,
        "macro-F1": _with_interval(row.macro_f1, row.macro_f1_low, row.macro_f1_high),
        "difference": BEST if is_best else difference,
        "p": _p_value(row.p_value),
    }


def _about_intervals(standings: Standings) -> str:
    people, models = len(standings.people), len(standings.finished)
    if not people:
        return "There are no intervals or tests, as the data does not say who each row is from."
    if not standings.has_enough_people:
        return (
            f"Too few people for intervals or tests: {people} scored, and they need {LEAST_PEOPLE}."
        )
    about = f"In brackets: 95% intervals, from a jackknife over the {people} people."
    if models > 2:
        about += f" Differences and p have Tukey's correction for comparing {models} models."
    return about


def _with_interval(value: float | None, low: float | None, high: float | None) -> str:
    if low is None:
        return _percent(value)
    return f"{_percent(value)} [{_percent(low)}, {_percent(high)}]"


def _percent(share: float | None) -> str:
    return NONE if share is None else f"{100 * share:.2f}"


def _p_value(p: float | None) -> str:
    if p is None:
        return NONE
    return f"<{SMALLEST_P}" if p < SMALLEST_P else f"{p:.3f}"
