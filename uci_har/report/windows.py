"""Plots of the data, and of what a model makes of it. Each returns a Matplotlib figure."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from uci_har.data.dataset import Samples
from uci_har.data.spec import Schema
from uci_har.engines.engine import Engine
from uci_har.inference.model import Model
from uci_har.metrics import log_loss
from uci_har.report.figures import WIDTH, bars, colour, short, styled
from uci_har.sensors.channels import ACCELERATION_AXES

MOST_PANELS, MOST_INPUTS = 12, 15
MOST_SHUFFLES, SHUFFLED_ROWS = 600, 1000


@styled
def plot_samples(schema: Schema, rows: Samples) -> Figure:
    """One window of each class."""
    chosen = _one_of_each(rows)
    titles = [short(schema.classes[label]) for label in chosen]
    return _panels(schema, rows.x[list(chosen.values())], titles)[0]


@styled
def plot_mistakes(schema: Schema, rows: Samples, probabilities: np.ndarray) -> Figure:
    """The wrong answers that the model was surest of."""
    worst = confident_mistakes(rows.y, probabilities)[:6]
    titles = [
        f"{short(schema.classes[rows.y[row]])}, called\n"
        f"{short(schema.classes[probabilities[row].argmax()])} at {probabilities[row].max():.2f}"
        for row in worst
    ]
    return _panels(schema, rows.x[worst], titles)[0]


def confident_mistakes(actual: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    wrong = np.flatnonzero(probabilities.argmax(1) != actual)
    return wrong[np.argsort(-probabilities[wrong].max(1))]


@styled
def plot_attention(model: Model, rows: Samples, engine: str | Engine = "auto") -> Figure:
    """One window of each class, shaded where the model looks."""
    chosen = _one_of_each(rows)
    x = rows.x[list(chosen.values())]
    figure, panels = _panels(model.schema, x, [short(model.classes[label]) for label in chosen])
    attention = model.outputs(x, "attention", engine=engine)["attention"]
    for axes, weights in zip(panels, attention, strict=True):
        place = {"extent": (*axes.get_xlim(), *axes.get_ylim()), "aspect": "auto"}
        shades = {"cmap": "Greys", "vmin": 0, "vmax": 2 * weights.max(), "interpolation": "none"}
        axes.imshow(weights[None], **place, **shades)
    return figure


def plot_importance(model: Model, rows: Samples, engine: str | Engine = "auto") -> Figure:
    """How much the loss rises when one channel or feature is shuffled among the rows."""
    rng, width = np.random.default_rng(0), model.schema.shape[-1]
    rows, names = rows[rng.permutation(len(rows))[:SHUFFLED_ROWS]], _names(model.schema)
    x, rises = rows.x.copy(), {}
    usual = log_loss(rows.y, model.probabilities(x, engine))
    for group in np.array_split(np.arange(width), min(width, MOST_SHUFFLES)):
        x[..., group] = np.roll(rows.x[..., group], 1, axis=0)
        name = " to ".join(dict.fromkeys([names[int(group[0])], names[int(group[-1])]]))
        rises[name] = log_loss(rows.y, model.probabilities(x, engine)) - usual
        x[..., group] = rows.x[..., group]
    largest = sorted(rises.items(), key=lambda item: -item[1])[:MOST_INPUTS]
    return bars(dict(largest), "Rise in loss", "{:.3f}")


def _names(schema: Schema) -> Sequence[str]:
    word = "step" if schema.is_tokens else "column"
    return schema.columns or [f"{word} {index}" for index in range(schema.shape[-1])]


def _one_of_each(rows: Samples) -> dict[int, int]:
    """The middle row of each class, by class."""
    labels = rows.middle_labels()
    present = np.unique(labels[labels >= 0])[:MOST_PANELS].tolist()
    members = {label: np.flatnonzero(labels == label) for label in present}
    return {label: int(own[len(own) // 2]) for label, own in members.items()}


def _panels(schema: Schema, x: np.ndarray, titles: Sequence[str]) -> tuple[Figure, list[Any]]:
    """Of phone signals, it draws the acceleration; of others, as many of the last channels."""
    lines = max(1, math.ceil(len(x) / 2))
    figure = Figure(figsize=(WIDTH, 0.6 + 1.35 * lines))
    grid = list(figure.subplots(lines, 2, sharex=True, sharey=True, squeeze=False).flat)
    for axes, window, title in zip(grid, x, titles, strict=False):
        steps = np.arange(len(window)) / (schema.rate or 1)
        for index, channel in enumerate(window.reshape(len(window), -1).T[ACCELERATION_AXES]):
            axes.plot(steps, channel, color=colour(index), linewidth=0.9)
        axes.set(title=title, xlim=(0, max(steps[-1], 1)))
    for spare in grid[len(x) :]:
        spare.set_visible(False)
    figure.supxlabel("Seconds" if schema.rate else "Column" if schema.is_table else "Step", size=9)
    if len(schema.shape) == 2 and len(x):
        names = [short(name) for name in _names(schema)[ACCELERATION_AXES]]
        figure.legend(grid[0].lines, names, loc="outside upper center", ncols=3)
    return figure, grid[: len(x)]
