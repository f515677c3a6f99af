"""Training one model, and scoring one."""

import logging
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from uci_har.data.conform import conform
from uci_har.data.dataset import OFFICIAL, Dataset, Samples
from uci_har.data.sources import load_data
from uci_har.engines.engine import Engine
from uci_har.errors import HarError
from uci_har.inference.model import Model
from uci_har.metrics import Scores
from uci_har.models.assembly import inference_graph, with_classes
from uci_har.models.recipes import OWN_NETWORK, Recipe, find_recipe
from uci_har.training.calibration import calibrated
from uci_har.training.fit import Job, OnEpoch, Start, fit
from uci_har.training.runs import job_for, score
from uci_har.training.threads import side_by_side

Source = Dataset | str | Path | None

log = logging.getLogger(__name__)


def train(
    model: str | Recipe | Model | Any,
    data: Source = None,
    *,
    seed: int = 0,
    validate: bool = False,
    calibrate: bool = True,
    engine: str | Engine = "auto",
    ctx: str = "cpu",
    on_epoch: OnEpoch | None = None,
    **settings: Any,
) -> Model:
    """Train on the training rows of `data`. The test rows are not looked at.

    Args:
        model: a recipe or its name; a trained Model to go on from; or your own Gluon HybridBlock,
            which is given standardised rows, returns logits, and gets new weights from the seed.
        data: a Dataset, or anything that `load_data` takes.
        validate: hold out a fifth of the training people, keep the best epoch, and stop early.
        calibrate: prepare a model of phone data for recordings. That takes a second fit, on
            four fifths of the training people, unless `validate` has already set some aside.
        settings: changes to the recipe, such as `epochs=10`.
    """
    recipe = recipe_of(model).with_settings(**settings)
    data = data if isinstance(data, Dataset) else load_for(model, recipe, data)
    if isinstance(model, Model):
        data = conform(data, model.schema, new_classes=True)
        start = _continuing(model, recipe, len(data.schema.classes))
    else:
        block = None if isinstance(model, str | Recipe) else model
        start = Start(inference_graph(recipe, data.schema, block), {})
    engine = Model(start.graph, start.weights, data.schema, recipe).engine(engine, ctx)

    job = job_for(data, seed, validate)
    run = partial(fit, recipe, data.schema, data.train, engine, start=start)
    aside = _set_aside(data, job) if calibrate and data.schema.sensors else None
    with side_by_side(engine.threads) as submit:
        fits = [submit(partial(run, [job]), on_epoch)]
        if aside and aside is not job:
            fits.append(submit(partial(run, [aside._replace(validation=None)]), None))
        (trained,), (twin,) = fits[0].result(), fits[-1].result()
    if aside:
        trained = calibrated(trained, twin, data.train, aside, engine)
    seen, continued = data.train.checksums(), isinstance(model, Model)
    if isinstance(model, Model):
        seen = np.append(seen, model.summary.get("checksums", seen[:0]))
    origin = {
        "fingerprint": data.fingerprint(),
        "simulated": data.simulated,
        "continued": continued,
    }
    summary = trained.summary | {"checksums": np.unique(seen)}
    return replace(trained, provenance=trained.provenance | origin, summary=summary)


def evaluate(
    model: Model, data: Source = None, *, engine: str | Engine = "auto", ctx: str = "cpu"
) -> Scores:
    """Score a model on the rows of `data` that `held_out_rows` gives."""
    data = data if isinstance(data, Dataset) else load_for(model, model.recipe, data)
    return score(model, held_out_rows(model, data), model.engine(engine, ctx))


def held_out_rows(model: Model, data: Dataset) -> Samples:
    """The test rows; or all rows, if the data is new to the model and came without a test set.

    Rows that the model was trained on are never among them.
    """
    data = conform(data, model.schema)
    familiar = data.fingerprint() == model.provenance.get("fingerprint")
    if familiar and not model.provenance["continued"]:
        return data.test
    rows = data.test if familiar or data.split == OFFICIAL else data.train + data.test
    seen = np.isin(rows.checksums(), model.summary.get("checksums", ()))
    if seen.all():
        raise HarError(f"the model was trained on every row of {data.name}. Give it other data.")
    if seen.any():
        log.info("Leaving out %d rows that the model was trained on.", seen.sum())
    return rows[~seen]


def load_for(model: Any, recipe: Recipe, source: str | Path | None, **options: Any) -> Dataset:
    """Load data in the form that a recipe takes, or that a saved model was trained on."""
    if isinstance(model, Model):
        options |= {"sensors": model.schema.sensors, "per_step": model.schema.per_step}
    options.setdefault("per_step", recipe.architecture.get("head") == "step")
    return load_data(source, recipe.view, **options)


def recipe_of(model: str | Recipe | Model | Any) -> Recipe:
    if isinstance(model, str):
        return find_recipe(model)
    if isinstance(model, Recipe | Model):
        return model if isinstance(model, Recipe) else model.recipe
    if not hasattr(model, "hybrid_forward"):
        raise HarError(f"expected a recipe's name, a Model or a Gluon HybridBlock, not {model!r}.")
    return Recipe(type(model).__name__, OWN_NETWORK)


def _set_aside(data: Dataset, job: Job) -> Job | None:
    """A job whose validation rows can calibrate the model."""
    try:
        return job if job.validation is not None else job_for(data, job.seed, validate=True)
    except HarError:
        log.warning("With so little data, the model is not calibrated and never answers `unknown`.")
        return None


def _continuing(model: Model, recipe: Recipe, classes: int) -> Start:
    """The model's graph and weights, with room for any new classes."""
    shaping = [(r.architecture, r.view, r.frame, r.embedding) for r in (recipe, model.recipe)]
    if shaping[0] != shaping[1]:
        raise HarError("a saved model's network cannot be changed. Train a new model instead.")
    graph, weights = model.graph, dict(model.weights)
    del weights["temperature"]  # further training outdates the calibration
    if added := classes - len(model.classes):
        graph, head = with_classes(graph, classes)
        for name in head:
            zeros = np.zeros((added, *weights[name].shape[1:]), np.float32)
            weights[name] = np.concatenate([weights[name], zeros])
    return Start(graph, weights)
