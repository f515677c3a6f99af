"""Each epoch's batches, learning rates and random inputs, drawn from the seed for any engine."""

from collections.abc import Iterator

import numpy as np

from uci_har.data.spec import Schema
from uci_har.engines.engine import ADAM_BETAS, Batches, Epochs, stretch_steps
from uci_har.engines.graph import Arrays, Graph, Shape
from uci_har.models.recipes import Recipe

WARM_UP = 0.2
"""The share of a one-cycle schedule in which the rate rises. It then falls to zero."""


def draw_epochs(
    recipe: Recipe, schema: Schema, graph: Graph, rows: np.ndarray, epochs: int,
    rng: np.random.Generator,
) -> Epochs:  # fmt: skip
    """Each stretch is drawn when it is asked for, so they must be asked for in order."""

    def stretches(batches: np.ndarray, epoch: int) -> Iterator[Batches]:
        step = epoch * len(batches) + np.arange(1, len(batches) + 1)
        rates = np.full(len(step), recipe.learning_rate, np.float32)
        if recipe.schedule == "one-cycle":
            rates *= np.interp((step - 0.5) / (epochs * len(step)), [0, WARM_UP, 1], [0, 1, 0])
        corrections = np.sqrt(1 - ADAM_BETAS[1] ** step) / (1 - ADAM_BETAS[0] ** step)
        corrections = corrections.astype(np.float32)
        length = stretch_steps(recipe.batch_size)
        for first in range(0, len(batches), length):
            stretch = slice(first, first + length)
            shape = batches[stretch].shape
            random_inputs = _dropout_masks(graph, shape, rng)
            if schema.is_motion_signals:
                random_inputs |= recipe.augmentation.draw(schema, shape, rng)
            yield Batches(batches[stretch], rates[stretch], corrections[stretch], random_inputs)

    batches = batched(rng.permutation(rows), recipe.batch_size)
    for epoch in range(epochs):
        if epoch and recipe.reshuffle:
            batches = batched(rng.permutation(rows), recipe.batch_size)
        yield stretches(batches, epoch)


def batched(rows: np.ndarray, size: int) -> np.ndarray:
    """(steps, size). A short last batch keeps the tail of the one before, as in MXNet for R."""
    if len(rows) < size:
        return np.resize(rows, (1, size)).astype(np.int32)
    whole, rest = divmod(len(rows), size)
    last_whole_batch = rows[(whole - 1) * size : whole * size]
    filler = last_whole_batch[rest:] if rest else rows[:0]
    return np.concatenate([rows, filler]).reshape(-1, size).astype(np.int32)


def _dropout_masks(graph: Graph, batches: Shape, rng: np.random.Generator) -> Arrays:
    (steps, batch_size), masks = batches, {}
    for name, (shape, rate) in graph.masks.items():
        sizes = [size if size > 0 else -size * batch_size for size in shape]
        masks[name] = (rng.random((steps, *sizes), np.float32) >= rate) / np.float32(1 - rate)
    return masks
