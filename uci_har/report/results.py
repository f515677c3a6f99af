"""Plots of how training went and how well a model scores. Each returns a Matplotlib figure."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import ArrayLike

from uci_har.experiments import published
from uci_har.experiments.runs import Run
from uci_har.inference.model import Model
from uci_har.inference.scores import Scores
from uci_har.metrics import calibration_error, reliability
from uci_har.report.figures import GREY, WIDTH, bars, colour, short, styled

MOST_ANNOTATED = 15


@styled
def plot_curves(model: Model) -> Figure:
    """Loss and accuracy by epoch."""
    figure = Figure(figsize=(WIDTH, 4))
    epochs, loss, accuracy, held_loss, held_accuracy = np.array(model.history, float).T
    curves = {"Loss": (loss, held_loss), "Accuracy": (accuracy, held_accuracy)}
    for axes, name in zip(figure.subplots(2, sharex=True), curves, strict=True):
        training, validation = curves[name]
        axes.plot(epochs, training, ".-", label="training", markersize=3)
        if model.was_validated:
            axes.plot(epochs, validation, ".-", label="validation", markersize=3)
            axes.axvline(model.provenance.kept_epoch, color=GREY, label="kept")
        axes.set_ylabel(name)
    axes.set_xlabel("Epoch")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend()
    return figure


@styled
def plot_seeds(runs: Sequence[Run], is_published: bool = False) -> Figure:
    """Each seed's test accuracy, and their median."""
    figure, scores = Figure(figsize=(WIDTH, 4)), [run.scores.accuracy for run in runs]
    axes = figure.subplots()
    axes.plot([run.seed for run in runs], scores, "o", markersize=4, alpha=0.7, mew=0)
    axes.axhline(float(np.median(scores)), color="black", linewidth=1, label="median")
    if is_published:
        axes.axhline(published.ACCURACY, color=colour(1), linestyle="--", label="published")
    axes.set(xlabel="Seed", ylabel="Test accuracy")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside upper right", ncols=2)
    return figure


@styled
def plot_published(model: Model | None, seeds: Sequence[Run]) -> Figure:
    """The published curve, and any model's, over the band of many seeds."""
    figure, curves = Figure(figsize=(WIDTH, 4)), np.array([run.train_accuracy for run in seeds])
    axes, epochs = figure.subplots(), np.arange(1, curves.shape[1] + 1)
    low, high = curves.min(0), curves.max(0)
    axes.fill_between(epochs, low, high, color=GREY, alpha=0.5, lw=0, label=f"{len(seeds)} seeds")
    if model:
        axes.plot(epochs, [epoch.accuracy for epoch in model.history], label="this run")
    axes.plot(epochs, published.TRAIN_ACCURACY, "o--", color=colour(1), ms=3, label="published")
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
        for row, column in np.argwhere(counts).tolist():
            ink = "white" if shares[row, column] > 0.4 else "black"
            size = 9 if len(classes) < 9 else 6
            count = str(counts[row, column])
            axes.text(column, row, count, ha="center", va="center", color=ink, size=size)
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
    right = (probabilities.argmax(-1) == actual)[actual >= 0]
    confidence = probabilities.max(-1)[actual >= 0]
    said, achieved, share = reliability(right, confidence)
    figure = Figure(figsize=(WIDTH, 4))
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color=GREY, zorder=0)
    axes.scatter(said, achieved, 10 + 400 * share, clip_on=False)
    axes.set(xlabel="Probability given", ylabel="Share that was right", xlim=(0, 1), ylim=(0, 1))
    axes.set_title(f"Expected calibration error {calibration_error(right, confidence):.3f}")
    return figure
