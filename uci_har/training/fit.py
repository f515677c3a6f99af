"""One fit: from a graph, training rows and a seed to a trained Model."""

import json
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from uci_har import __version__
from uci_har.data.dataset import Samples
from uci_har.data.spec import Schema
from uci_har.engines.devices import select_engine
from uci_har.engines.engine import Engine, Optimizer, Trainer, forward
from uci_har.engines.graph import Arrays, Graph
from uci_har.errors import HarError
from uci_har.inference.model import Epoch, Model
from uci_har.inference.provenance import Provenance
from uci_har.metrics import accuracy, log_loss
from uci_har.models.assembly import training_graph
from uci_har.models.recipes import OWN_NETWORK, Recipe
from uci_har.training.batches import draw_epochs
from uci_har.training.scaling import fit_scaling

DIVERGED_LOSS = 1e4
OnEpoch = Callable[[Epoch], None]


class Diverged(HarError):
    """The loss ran away."""


@dataclass(frozen=True, eq=False)
class InitialModel:
    """What a fit starts from. Going on from a saved model, it has that one's weights."""

    recipe: Recipe
    schema: Schema
    graph: Graph
    weights: Arrays = field(default_factory=dict)
    parent: Provenance | None = None
    lost_a_posture: bool = False  # the saved model knew a posture that the new data lacks

    @cached_property
    def objective(self) -> Graph:
        return training_graph(self.graph, self.schema)

    @property
    def digest(self) -> str:
        """It tells one new model from another."""
        return json.dumps([asdict(self.recipe), self.objective.digest])

    def engine(self, engine: str | Engine, ctx: str, prefer: str = "xla") -> Engine:
        """An engine that can train it."""
        return select_engine(engine, ctx, prefer, (self.graph, self.schema.shape))


class FitRows(NamedTuple):
    """The numbers of the rows that a fit trains on, and of any that it validates on."""

    training: np.ndarray
    validation: np.ndarray | None = None


def fit(
    initial: InitialModel, samples: Samples, engine: Engine,
    seed: int = 0, rows: FitRows | None = None, on_epoch: OnEpoch | None = None,
) -> Model:  # fmt: skip
    """Train on `samples`, or on some `rows` of them. It is never given the test rows.

    With validation rows, it keeps its best epoch's weights and stops once they cease to improve.
    """
    run = Fit(initial, samples, engine, seed, rows or FitRows(np.arange(len(samples))))
    trainer = start_trainer([run])
    for scores in trainer.epochs([run.epochs]):
        epoch = run.record(scores, trainer)
        if on_epoch:
            on_epoch(epoch)
        if run.has_stalled:
            break
    return run.model(trainer)


class Fit:
    """A fit under way. Its seed decides its weights and batches, so all engines step alike."""

    def __init__(
        self, initial: InitialModel, samples: Samples, engine: Engine, seed: int, rows: FitRows
    ) -> None:
        if len(np.unique(samples.y[samples.y >= 0])) < 2:
            raise HarError("the training rows have 1 class, and a classifier needs at least two.")
        if initial.schema.origin or samples.x.dtype != np.float32:
            samples = replace(samples, x=initial.schema.checked(samples.x))
        self.initial, self.samples, self.engine, self._seed = initial, samples, engine, seed
        self._began = time.perf_counter()

        recipe, rng = initial.recipe, np.random.default_rng(seed)
        self.weights = (
            initial.graph.initial_weights(rng)
            | fit_scaling(initial.graph, recipe, samples.x, rows.training)
            | {"label_smoothing": np.array([recipe.label_smoothing], np.float32)}
            | initial.weights
        )
        epochs = recipe.epochs_on(len(samples))
        self.epochs = draw_epochs(
            recipe, initial.schema, initial.objective, rows.training, epochs, rng
        )
        self._validation = None if rows.validation is None else samples[rows.validation]
        self._history: list[Epoch] = []
        self._best_weights: Arrays | None = None
        self._best_loss, self._stale_epochs = math.inf, 0

    @property
    def has_stalled(self) -> bool:
        return self._stale_epochs > self.initial.recipe.patience

    def record(self, scores: np.ndarray, trainer: Trainer, place: int = 0) -> Epoch:
        """Note an epoch's loss and accuracy. `place` is this fit's among those of the trainer."""
        epoch = Epoch(len(self._history) + 1, *scores[place].tolist())
        if not epoch.loss < DIVERGED_LOSS:  # written so that NaN diverges too
            raise self._diverged(epoch.number)
        if self._validation is not None:
            epoch = self._validate(epoch, trainer.weights(place), self._validation)
        self._history.append(epoch)
        return epoch

    def model(self, trainer: Trainer, place: int = 0) -> Model:
        initial, final = self.initial, self._best_weights or trainer.weights(place)
        if not all(np.isfinite(array).all() for array in final.values()):
            raise self._diverged(len(self._history))
        provenance = Provenance(
            seed=int(self._seed),
            engine=self.engine.name,
            device=self.engine.device,
            versions={"uci-har": __version__, "numpy": np.__version__, **self.engine.versions},
            kept_epoch=len(self._history) - self._stale_epochs,
            fit_seconds=time.perf_counter() - self._began,
        )
        weights, history = {k: final[k] for k in initial.graph.parameters}, tuple(self._history)
        return Model(initial.graph, weights, initial.schema, initial.recipe, history, provenance)

    def _validate(self, epoch: Epoch, weights: Arrays, rows: Samples) -> Epoch:
        predict = self.engine.predictor(self.initial.graph.only("probabilities"), weights)
        probabilities = forward(self.engine, predict, rows.x)["probabilities"]
        loss, right = log_loss(rows.y, probabilities), accuracy(rows.y, probabilities.argmax(-1))
        self._stale_epochs += 1
        if loss < self._best_loss:
            self._best_weights, self._best_loss, self._stale_epochs = weights, loss, 0
        return epoch._replace(validation_loss=loss, validation_accuracy=right)

    def _diverged(self, epoch: int) -> Diverged:
        recipe = self.initial.recipe
        return Diverged(
            f"training {recipe.name} diverged in epoch {epoch}: the loss ran away. Try a lower "
            f"`--learning-rate` than {recipe.learning_rate:g}."
        )


def start_trainer(fits: Sequence[Fit]) -> Trainer:
    """Put the rows and weights on the device, for fits that differ only in seed and rows."""
    first, recipe = fits[0], fits[0].initial.recipe
    optimizer = Optimizer(
        rule=recipe.optimizer,
        batch_size=recipe.batch_size,
        momentum=recipe.momentum,
        weight_decay=recipe.weight_decay,
        epsilon=recipe.epsilon,
        divisible=recipe.network != OWN_NETWORK,
    )
    arrays = {"data": first.samples.x, "label": first.samples.y.astype(np.float32)}
    weights = [one.weights for one in fits]
    return first.engine.trainer(first.initial.objective, optimizer, arrays, weights)
