"""What is timed, and how, in a form that the project and its peers can all read."""

import json
import pickle
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from uci_har.data.spec import Schema
from uci_har.engines.engine import Batches
from uci_har.engines.graph import Graph
from uci_har.models.recipes import Recipe
from uci_har.training.batches import draw_epochs

TRIES = 3
"""Every side gets one call to warm up, and then the best of so many."""
PREDICTION_BATCHES = (128, 512, 2048, 8192)
"""A peer predicts in batches of whichever of these sizes suits it best."""
_ARRAYS = ("x", "y", "x_test", "y_test")


class Case(NamedTuple):
    recipe: Recipe
    schema: Schema
    ctx: str
    x: np.ndarray
    y: np.ndarray
    x_test: np.ndarray
    y_test: np.ndarray

    def save(self, path: Path) -> None:
        """The arrays stay out of the pickle, because the peers have another NumPy."""
        about = np.frombuffer(pickle.dumps((self.recipe, self.schema, self.ctx)), np.uint8)
        np.savez(path, about=about, **{name: getattr(self, name) for name in _ARRAYS})

    @classmethod
    def from_arguments(cls) -> Self:
        with np.load(sys.argv[1]) as stored:
            about = pickle.loads(stored["about"].tobytes())
            return cls(*about, *(stored[name] for name in _ARRAYS))

    def batches(self, seed: int) -> Iterator[Batches]:
        """Peers get the project's batches, schedule and augmentation, so all do the same work."""
        rows, rng = np.arange(len(self.x)), np.random.default_rng(seed)
        no_masks = Graph({}, {}, {})  # the peers draw their own dropout
        epochs = draw_epochs(self.recipe, self.schema, no_masks, rows, self.recipe.epochs, rng)
        return chain.from_iterable(epochs)

    def accuracy(self, probabilities: np.ndarray) -> float:
        return float(np.mean(probabilities.argmax(-1) == self.y_test))


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def best_seconds(work: Callable[[], object]) -> float:
    work()
    return min(seconds(work) for _ in range(TRIES))


def time_fits(fit: Callable[[int], object], accuracy: Callable[[], float]) -> dict[str, float]:
    """The best time and the median test accuracy of fits from the start, each with its seed."""
    fit(TRIES)
    tries = [(seconds(lambda seed=seed: fit(seed)), accuracy()) for seed in range(TRIES)]
    times, accuracies = zip(*tries, strict=True)
    return {"fit": min(times), "accuracy": statistics.median(accuracies)}


def report(results: dict[str, object]) -> None:
    print(json.dumps(results))
