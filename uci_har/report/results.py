"""Plots of how training went and how well a model scores. Each returns a Matplotlib figure."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import ArrayLike

from uci_har.inference.model import Model
from uci_har.metrics import Scores, calibration, calibration_error
from uci_har.report.figures import GREY, WIDTH, bars, colour, short, styled
from uci_har.training import published
from uci_har.training.runs import Run
from uci_har.training.summary import by_model

MOST_ANNOTATED = 15


@styled
def plot_curves(model: Model) -> Figure:
    """Loss and accuracy by epoch."""
    figure, history = Figure(figsize=(WIDTH, 4)), np.array(model.history, float).T
    for axes, name, row in zip(
        figure.subplots(2, sharex=True), ("Loss", "Accuracy"), (1, 2), strict=True
    ):
        axes.plot(history[0], history[row], ".-", label="training", markersize=3)
        if not np.isnan(history[row + 2]).all():
            axes.plot(history[0], history[row + 2], ".-", label="validation", markersize=3)
            axes.axvline(model.provenance["kept_epoch"], color=GREY, label="kept")
        axes.set_ylabel(name)
    axes.set_xlabel("Epoch")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend()
    return figure


@styled
def plot_published(model: Model, seeds: Sequence[Run]) -> Figure:
    """The published curve and this run's, over the band of many seeds."""
    figure, curves = Figure(figsize=(WIDTH, 4)), np.array([run.train_accuracy for run in seeds])
    axes, epochs = figure.subplots(), np.arange(1, curves.shape[1] + 1)
    axes.fill_between(
        epochs,
        curves.min(0),
        curves.max(0),
        color=GREY,
        alpha=0.5,
        lw=0,
        label=f"{len(seeds)} seeds",
    )
    axes.plot(epochs, [epoch.accuracy for epoch in model.history], label="this run")
    axes.plot(epochs, published.TRAIN_ACCURACY, "o--", markersize=3, label="published")
    axes.set(xlabel="Epoch", ylabel="Train accuracy", xticks=[1, 5, 10, 15, 20])
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="lower right")
    return figure


@styled
def plot_confusion(confusion: ArrayLike, classes: Sequence[str]) -> Figure:
    """Counts, shaded by their share of the actual class."""
    counts, figure = np.asarray(confusion), Figure(figsize=(WIDTH, 4.6))
    axes, shares = figure.subplots(), counts / counts.sum(1, keepdims=True).clip(1)
    axes.imshow(np.sqrt(shares), cmap="Blues", vmin=0, vmax=1, interpolation="none")
    axes.set(xlabel="Predicted", ylabel="Actual")
    if len(classes) <= MOST_ANNOTATED:
        names = [short(name) for name in classes]
        axes.set_xticks(range(len(names)), names, rotation=40, ha="right", rotation_mode="anchor")
        axes.set_yticks(range(len(names)), names)
        for row, column in np.argwhere(counts):
            ink = "white" if shares[row, column] > 0.4 else "black"
            size = 9 if len(classes) < 9 else 6
            axes.text(
                column,
                row,
                str(counts[row, column]),
                ha="center",
                va="center",
                color=ink,
                size=size,
            )
    return figure


def plot_classes(scores: Scores, classes: Sequence[str]) -> Figure:
    """F1 of each class that has test rows, worst first."""
    present = {
        name: f1
        for name, f1, row in zip(classes, scores.f1, scores.confusion, strict=True)
        if any(row)
    }
    return _worst_first(present, "F1")


def plot_people(scores: Scores) -> Figure:
    """Accuracy on each person, worst first."""
    return _worst_first(scores.per_person, "Accuracy")


def _worst_first(values: Mapping[str, float], label: str) -> Figure:
    return bars(dict(sorted(values.items(), key=lambda item: item[1])), label, "{:.1%}")


@styled
def plot_calibration(actual: np.ndarray, probabilities: np.ndarray) -> Figure:
    """How often answers are right, against how sure they claim to be."""
    right, confidence = (
        (probabilities.argmax(-1) == actual)[actual >= 0],
        probabilities.max(-1)[actual >= 0],
    )
    said, achieved, share = calibration(right, confidence)
    figure = Figure(figsize=(WIDTH, 4))
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color=GREY, zorder=0)
    axes.scatter(said, achieved, 10 + 400 * share, clip_on=False)
    axes.set(xlabel="Probability given", ylabel="Share that was right", xlim=(0, 1), ylim=(0, 1))
    axes.set_title(f"Expected calibration error {calibration_error(right, confidence):.3f}")
    return figure


@styled
def plot_comparison(runs: Sequence[Run]) -> Figure:
    """Every run's accuracy, and each model's mean."""
    models = {k: [run.scores.accuracy for run in group] for k, group in by_model(runs).items()}
    figure = Figure(figsize=(WIDTH, 1 + 0.35 * len(models)))
    axes = figure.subplots()
    for row, values in enumerate(models.values()):
        axes.plot(values, [row] * len(values), "o", color=colour(0), alpha=0.4, mew=0)
        axes.plot(np.mean(values), row, "|", color="black", markersize=14)
    axes.set_yticks(range(len(models)), [short(name, 40) for name in models])
    axes.set(xlabel="Accuracy", ylim=(len(models) - 0.5, -0.5))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure
