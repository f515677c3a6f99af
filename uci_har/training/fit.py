"""The one training loop."""

from collections.abc import Callable

import numpy as np

from uci_har.data.dataset import Samples, Schema
from uci_har.engines.engine import Engine, Optimizer
from uci_har.inference.model import Epoch, Model
from uci_har.models.assembly import inference_graph, training_graph
from uci_har.models.recipes import Recipe
from uci_har.training.plans import epoch_plans


def fit(
    recipe: Recipe,
    schema: Schema,
    train: Samples,
    engine: Engine,
    seed: int = 0,
    on_epoch: Callable[[Epoch], None] = lambda epoch: None,
) -> Model:
    """Train on `train` alone. The seed decides everything, so both engines take the same steps."""
    graph = inference_graph(recipe, schema)
    objective = training_graph(graph, recipe, schema)
    rng = np.random.default_rng(seed)
    optimizer = Optimizer(recipe.optimizer, recipe.momentum, recipe.weight_decay)
    rows = {"data": train.x, "label": train.y.astype(np.float32)}
    trainer = engine.trainer(objective, optimizer, rows, [graph.initial_weights(rng)])
    history: list[Epoch] = []
    plans = epoch_plans(recipe, objective, np.arange(len(train)), rng)
    for (scores,) in trainer.epochs([plan] for plan in plans):
        history.append(Epoch(len(history) + 1, *scores.tolist()))
        on_epoch(history[-1])
    return Model(graph, trainer.weights(0), schema, recipe, tuple(history), {"seed": seed})
