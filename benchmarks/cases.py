"""What is timed, in a form that the project and its peers can all read."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from uci_har.data.dataset import Schema
from uci_har.engines.engine import Plan
from uci_har.engines.graph import Graph
from uci_har.models.recipes import Recipe
from uci_har.training.plans import epoch_plans


class Case(NamedTuple):
    recipe: Recipe
    schema: Schema
    x: np.ndarray
    y: np.ndarray
    ctx: str

    def save(self, path: Path) -> None:
        about = json.dumps([asdict(self.recipe), asdict(self.schema), self.ctx])
        np.savez(path, x=self.x, y=self.y, about=about)

    @classmethod
    def from_arguments(cls) -> Self:
        with np.load(sys.argv[1]) as stored:
            recipe, schema, ctx = json.loads(stored["about"].item())
            schema = {k: tuple(v) if isinstance(v, list) else v for k, v in schema.items()}
            return cls(Recipe(**recipe), Schema(**schema), stored["x"], stored["y"], ctx)

    def plans(self) -> Iterator[Plan]:
        """Peers get the project's batches, schedule and augmentation, so all do the same work."""
        rows, rng = np.arange(len(self.x)), np.random.default_rng(0)
        return epoch_plans(
            self.recipe, self.schema, Graph({}, {}, {}), rows, self.recipe.epochs, rng
        )


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The best of some repeats."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)
