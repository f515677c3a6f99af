"""A trained model: its graph and weights, what it takes, and where it came from."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from uci_har.data.dataset import Schema
from uci_har.engines.engine import Engine
from uci_har.engines.graph import Arrays, Graph
from uci_har.models.recipes import Recipe


class Epoch(NamedTuple):
    number: int
    loss: float
    accuracy: float


@dataclass(frozen=True)
class Model:
    graph: Graph
    weights: Arrays
    schema: Schema
    recipe: Recipe
    history: tuple[Epoch, ...]
    provenance: dict[str, Any]

    def probabilities(self, x: np.ndarray, engine: Engine) -> np.ndarray:
        return engine.forward(self.graph.only("probabilities"), self.weights, x)["probabilities"]
