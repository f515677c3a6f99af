"""The one training loop."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from uci_har import __version__
from uci_har.data.dataset import Samples, Schema
from uci_har.engines.engine import Engine, Optimizer, forward
from uci_har.engines.graph import Arrays, Graph
from uci_har.errors import HarError
from uci_har.inference.model import Epoch, Model
from uci_har.metrics import accuracy, log_loss
from uci_har.models.assembly import fitted_constants, inference_graph, training_graph
from uci_har.models.recipes import Recipe
from uci_har.training.plans import epoch_plans

DIVERGED_LOSS = 1e4
OnEpoch = Callable[[Epoch], None]


class Job(NamedTuple):
    """One run: its seed, the rows that it trains on (by default all), and those it validates on."""

    seed: int = 0
    rows: np.ndarray | None = None
    validation: np.ndarray | None = None


class Start(NamedTuple):
    """A graph to train in place of the recipe's own, and whichever weights it already has."""

    graph: Graph
    weights: Arrays


def fit(
    recipe: Recipe,
    schema: Schema,
    pool: Samples,
    engine: Engine,
    jobs: Sequence[Job] = (Job(),),
    start: Start | None = None,
    on_epoch: OnEpoch | None = None,
    alone: bool = True,
) -> list[Model]:
    """Train one model per job, side by side. It is never given the test rows.

    A job's seed decides its weights, batches and noise, so every engine takes the same steps.
    With validation rows, it keeps its best epoch's weights and stops once they cease to improve.
    """
    if len(np.unique(pool.y[pool.y >= 0])) < 2:
        raise HarError("the training rows have 1 class, and a classifier needs at least two.")
    began = time.perf_counter()
    graph, given = start or Start(inference_graph(recipe, schema), {})
    objective = training_graph(graph, schema)
    weights, plans = [], []
    for seed, rows, _ in jobs:
        rng, rows = np.random.default_rng(seed), np.arange(len(pool)) if rows is None else rows
        constants = fitted_constants(objective, recipe, pool.x, rows)
        weights.append(graph.initial_weights(rng) | constants | given)
        plans.append(epoch_plans(recipe, schema, objective, rows, recipe.epochs_on(len(pool)), rng))
    optimizer = Optimizer(recipe.optimizer, recipe.momentum, recipe.weight_decay, recipe.epsilon)
    arrays = {"data": pool.x, "label": pool.y.astype(np.float32)}
    trainer = engine.trainer(objective, optimizer, arrays, weights, recipe.batch_size, alone)

    runs = [_Progress() for _ in jobs]
    for number, scores in enumerate(trainer.epochs(zip(*plans, strict=True)), 1):
        for index, (job, run) in enumerate(zip(jobs, runs, strict=True)):
            if run.stale_epochs > recipe.patience:
                continue
            epoch = Epoch(number, *scores[index].tolist())
            if not epoch.loss < DIVERGED_LOSS:
                raise _diverged(recipe, number)
            if job.validation is not None:
                epoch = run.validate(
                    epoch, engine, graph, trainer.weights(index), pool[job.validation]
                )
            run.history.append(epoch)
            if on_epoch:
                on_epoch(epoch)
        if all(run.stale_epochs > recipe.patience for run in runs):
            break

    models = []
    for index, (job, run) in enumerate(zip(jobs, runs, strict=True)):
        final = run.best_weights or trainer.weights(index)
        if not all(np.isfinite(array).all() for array in final.values()):
            raise _diverged(recipe, len(run.history))
        provenance = {
            "seed": int(job.seed),
            "engine": engine.name,
            "device": engine.device,
            "kept_epoch": len(run.history) - run.stale_epochs,
            "fit_seconds": (time.perf_counter() - began) / len(jobs),
            "versions": {"uci-har": __version__, "numpy": np.__version__, **engine.versions},
        }
        final = {name: final[name] for name in graph.parameters}
        models.append(Model(graph, final, schema, recipe, tuple(run.history), provenance))
    return models


@dataclass
class _Progress:
    history: list[Epoch] = field(default_factory=list)
    best_weights: Arrays | None = None
    best_loss: float = math.inf
    stale_epochs: int = 0

    def validate(
        self, epoch: Epoch, engine: Engine, graph: Graph, weights: Arrays, rows: Samples
    ) -> Epoch:
        predict = engine.predictor(graph.only("probabilities"), weights)
        probabilities = forward(engine, predict, rows.x)["probabilities"]
        loss, right = log_loss(rows.y, probabilities), accuracy(rows.y, probabilities.argmax(-1))
        self.stale_epochs += 1
        if loss < self.best_loss:
            self.best_weights, self.best_loss, self.stale_epochs = weights, loss, 0
        return epoch._replace(validation_loss=loss, validation_accuracy=right)


def _diverged(recipe: Recipe, epoch: int) -> HarError:
    return HarError(
        f"training {recipe.name} diverged in epoch {epoch}: the loss ran away. Try a lower "
        f"`--learning-rate` than {recipe.learning_rate:g}."
    )
