"""Which rows a model may be scored on, and its scores there."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from uci_har.data.arrays import TEST_PARTS
from uci_har.data.conform import conform
from uci_har.data.dataset import UNSPLIT, Dataset, Samples
from uci_har.data.sources import load_data
from uci_har.data.splits import hold_out_unseen, with_neighbours
from uci_har.engines.engine import Engine
from uci_har.errors import HarError
from uci_har.inference.model import Model
from uci_har.inference.modelfile import load_model
from uci_har.metrics import Scores
from uci_har.models.recipes import Recipe
from uci_har.training.runs import score

Source = Dataset | str | Path | None

log = logging.getLogger(__name__)


def evaluate(
    model: Model | str | Path,
    data: Source = None,
    *,
    engine: str | Engine = "auto",
    ctx: str = "cpu",
) -> Scores:
    """Score a model on the rows of `data` that `held_out_rows` gives."""
    model = model if isinstance(model, Model) else load_model(model)
    data = (
        data if isinstance(data, Dataset) else load_for(model, model.recipe, data, split_seed=None)
    )
    return score(model, held_out_rows(model, data), model.engine(engine, ctx))


def held_out_rows(model: Model, data: Dataset) -> Samples:
    """The test rows, less any that the model was trained on, or that overlap those."""
    data = conform(data, model.schema)
    if model.was_made_from(data):
        return data.test
    seen = with_neighbours(data.test, model.has_seen(data.test))
    if seen.all():
        raise HarError(f"the model was trained on every row of {data.name}. Give it other data.")
    if seen.any():
        log.info("Leaving out %d rows that the model was trained on.", seen.sum())
    elif data.split == UNSPLIT:
        log.info("Scoring every row: the model has seen none, unless in another form or precision.")
    return data.test[~seen]


def load_for(
    model: Any, recipe: Recipe, source: str | Path | None, split_seed: int | None, **options: Any
) -> Dataset:
    """Load data in the form that a recipe takes, or that a saved model was trained on."""
    if not isinstance(model, Model):
        per_step = recipe.architecture.get("head") == "step"
        return load_data(source, recipe.view, split_seed=split_seed, per_step=per_step, **options)
    options |= {"sensors": model.schema.sensors, "per_step": model.schema.per_step}
    data = load_data(source, recipe.view, split_seed=None, **options)
    if data.split != UNSPLIT or split_seed is None:
        return data
    seen = model.has_seen(conform(data, model.schema, new_classes=True).test)
    kept, held, how = hold_out_unseen(data.test, seen, TEST_PARTS, split_seed)
    return replace(data, train=data.test[kept], test=data.test[held], split=how)
