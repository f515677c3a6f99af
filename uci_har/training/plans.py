"""Each epoch's batches, learning rates and noise, drawn from the seed and not by an engine."""

from collections.abc import Iterator

import numpy as np

from uci_har.engines.engine import ADAM_BETAS, Plan
from uci_har.engines.graph import Graph
from uci_har.models.recipes import Recipe


def epoch_plans(
    recipe: Recipe, graph: Graph, rows: np.ndarray, rng: np.random.Generator
) -> Iterator[Plan]:
    batches = batched(rng.permutation(rows), recipe.batch_size)
    count = 1 + np.arange(recipe.epochs * len(batches)).reshape(recipe.epochs, -1)
    rates = np.full(count.shape, recipe.learning_rate, np.float32)
    corrections = np.sqrt(1 - ADAM_BETAS[1] ** count) / (1 - ADAM_BETAS[0] ** count)
    for epoch in range(recipe.epochs):
        if epoch and recipe.reshuffle:
            batches = batched(rng.permutation(rows), recipe.batch_size)
        yield Plan(batches, rates[epoch], corrections[epoch].astype(np.float32), {})


def batched(rows: np.ndarray, size: int) -> np.ndarray:
    """(steps, size). A short last batch keeps the tail of the one before, as in MXNet for R."""
    if len(rows) < size:
        return np.resize(rows, (1, size)).astype(np.int32)
    whole, rest = divmod(len(rows), size)
    filler = rows[(whole - 1) * size + rest : whole * size] if rest else rows[:0]
    return np.concatenate([rows, filler]).reshape(-1, size).astype(np.int32)
