"""One run: fit on the training rows, then score the test rows once."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from uci_har.data.dataset import Dataset
from uci_har.engines.engine import Engine
from uci_har.inference.model import Epoch
from uci_har.metrics import confusion_matrix
from uci_har.models.recipes import Recipe
from uci_har.training.fit import fit


@dataclass(frozen=True)
class Run:
    model: str
    engine: str
    device: str
    seed: int
    fold: int | None
    train_accuracy: list[float]
    accuracy: float
    confusion: list[list[int]]
    fit_seconds: float

    def to_dict(self) -> dict[str, Any]:
        return vars(self)


def run(
    recipe: Recipe,
    data: Dataset,
    engine: Engine,
    seed: int,
    on_epoch: Callable[[Epoch], None] = lambda epoch: None,
) -> Run:
    started = time.perf_counter()
    model = fit(recipe, data.schema, data.train, engine, seed, on_epoch)
    seconds = time.perf_counter() - started
    predicted = model.probabilities(data.test.x, engine).argmax(-1)
    confusion = confusion_matrix(data.test.y, predicted, len(data.schema.classes))
    accuracy = float(np.trace(confusion) / confusion.sum())
    curve = [epoch.accuracy for epoch in model.history]
    return Run(
        recipe.name,
        engine.name,
        engine.device,
        seed,
        None,
        curve,
        accuracy,
        confusion.tolist(),
        seconds,
    )


def run_seeds(recipe: Recipe, data: Dataset, engine: Engine, seeds: Iterable[int]) -> Iterator[Run]:
    with ThreadPoolExecutor(os.cpu_count() if engine.name == "xla" else 1) as pool:
        yield from pool.map(lambda seed: run(recipe, data, engine, seed), seeds)
