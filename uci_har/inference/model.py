"""A trained model: its graph and weights, what it takes, and where it came from."""

from dataclasses import dataclass, field
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from uci_har.calibration.calibration import Calibration
from uci_har.calibration.open_set import OpenSetCalibration
from uci_har.data.spec import Schema
from uci_har.engines.devices import select_engine
from uci_har.engines.engine import Engine, Predictor, forward
from uci_har.engines.graph import Arrays, Graph
from uci_har.inference.provenance import Provenance
from uci_har.models.recipes import Recipe


class Epoch(NamedTuple):
    """Training figures are means over the epoch's batches, each scored before its own update."""

    number: int
    loss: float
    accuracy: float
    validation_loss: float | None = None
    validation_accuracy: float | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Scaling is part of the graph, so every method takes rows as they are in the data."""

    graph: Graph
    weights: Arrays
    schema: Schema
    recipe: Recipe
    history: tuple[Epoch, ...] = ()
    provenance: Provenance = field(default_factory=Provenance)
    calibration: Calibration | OpenSetCalibration = field(default_factory=Calibration)

    def __repr__(self) -> str:
        return f"<Model {self.recipe.name}: {self.schema.shape} to {', '.join(self.classes)}>"

    @property
    def classes(self) -> tuple[str, ...]:
        return self.schema.classes

    @property
    def possible_answers(self) -> tuple[str, ...]:
        """For a window of a recording: the classes, `unknown`, and perhaps `STILL`."""
        return self.calibration.possible_answers(self.classes)

    @property
    def parameter_count(self) -> int:
        return sum(self.weights[name].size for name in self.graph.trainable)

    @property
    def is_open_set(self) -> bool:
        """Whether it has learned `unknown` as a class, as the pretrained model has."""
        return isinstance(self.calibration, OpenSetCalibration)

    @property
    def was_validated(self) -> bool:
        return any(epoch.validation_loss is not None for epoch in self.history)

    def engine(
        self, engine: str | Engine = "auto", ctx: str = "cpu", prefer: str = "xla"
    ) -> Engine:
        """An engine that can run this model."""
        if self.provenance.engine == "xla":  # so XLA is known to have all its operators
            return select_engine(engine, ctx, prefer)
        return select_engine(engine, ctx, prefer, (self.graph, self.schema.shape))

    def predict(self, x: np.ndarray, engine: str | Engine = "auto") -> np.ndarray:
        """The class name of each row, or of each step."""
        return np.array(self.classes)[self.probabilities(x, engine).argmax(-1)]

    def probabilities(self, x: np.ndarray, engine: str | Engine = "auto") -> np.ndarray:
        """(rows, classes), or (rows, steps, classes) with a label per step."""
        return self.outputs(x, "probabilities", engine=engine)["probabilities"]

    def outputs(self, x: np.ndarray, *names: str, engine: str | Engine = "auto") -> Arrays:
        """Any of `graph.outputs`, such as "logits" or "attention"."""
        x, engine = self.schema.checked(x), self.engine(engine)
        predictors = _predictors.setdefault(self, {})
        key = (engine.name, engine.device, names)
        if key not in predictors:
            predictors[key] = engine.predictor(self.graph.only(*names), self.weights)
        return forward(engine, predictors[key], x)


_predictors: WeakKeyDictionary[Model, dict[object, Predictor]] = WeakKeyDictionary()
"""Weights stay on the device while their model lives. Kept apart, so that a Model pickles."""
