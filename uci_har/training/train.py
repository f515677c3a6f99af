"""Training one model, and scoring one."""

import logging
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from uci_har.data.arrays import TEST_PARTS
from uci_har.data.conform import conform
from uci_har.data.dataset import UNSPLIT, Dataset, Samples
from uci_har.data.sources import load_data
from uci_har.data.splits import hold_out_unseen, with_neighbours
from uci_har.engines.engine import Engine
from uci_har.errors import HarError
from uci_har.inference.model import Model
from uci_har.inference.modelfile import PRETRAINED, load_model
from uci_har.metrics import Scores
from uci_har.models.assembly import inference_graph, with_classes
from uci_har.models.recipes import OWN_NETWORK, RECIPES, Recipe, find_recipe
from uci_har.training.calibration import calibrated
from uci_har.training.fit import OnEpoch, Start, fit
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
        model: a recipe or its name; a Model or its file, to go on from; or your own HybridBlock,
            which is given standardised rows, returns logits, and gets new weights from the seed.
        data: a Dataset, or anything that `load_data` takes.
        validate: hold out a fifth of the training people, keep the best epoch, and stop early.
        calibrate: prepare a model of phone data for recordings. That takes a second fit, on
            four fifths of the training people, unless `validate` has already set some aside.
        settings: changes to the recipe, such as `epochs=10`.
    """
    model = resolve(model)
    recipe = recipe_of(model).with_settings(**settings)
    data = data if isinstance(data, Dataset) else load_for(model, recipe, data, split_seed=0)
    recipe = recipe_of(model).suited_to(data).with_settings(**settings)
    parent = model if isinstance(model, Model) else None
    if parent:
        data = conform(data, parent.schema, new_classes=True)
        start = _continuing(parent, recipe, len(data.schema.classes))
    else:
        block = None if isinstance(model, str | Recipe) else model
        start = Start(inference_graph(recipe, data.schema, block), {})
    engine = Model(start.graph, start.weights, data.schema, recipe).engine(engine, ctx)

    jobs = partial(job_for, data, seed, seen=parent.has_seen(data.train) if parent else None)
    job, aside = jobs(validate=validate), None
    if calibrate := calibrate and bool(data.schema.sensors):
        with suppress(HarError):  # nothing can be set aside
            aside = job if job.validation is not None else jobs(validate=True)
    run = partial(fit, recipe, data.schema, data.train, engine, start=start)
    with side_by_side(engine.threads) as submit:
        fits = [submit(partial(run, [job]), on_epoch)]
        if aside and aside is not job:
            fits.append(submit(partial(run, [aside._replace(validation=None)])))
        (trained,), (twin,) = fits[0].result(), fits[-1].result()
    if calibrate:
        trained = calibrated(trained, twin, data.train, aside, engine)

    earlier = parent.summary.get("checksums", ()) if parent else ()
    checksums = np.union1d(data.train.checksums(), earlier).astype(np.uint32)
    origin = {
        "fingerprint": data.fingerprint(),
        "simulated": data.simulated,
        "continued": bool(parent),
    }
    return replace(
        trained,
        provenance=trained.provenance | origin,
        summary=trained.summary | {"checksums": checksums},
    )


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


def resolve(model: Any) -> Any:
    """The saved Model that a path or "pretrained" names; anything else as it is."""
    if isinstance(model, str) and (
        model.lower() in RECIPES
        or (model.isalpha() and model != PRETRAINED and not Path(model).exists())
    ):
        return model
    return load_model(model) if isinstance(model, str | Path) else model


def recipe_of(model: str | Recipe | Model | Any) -> Recipe:
    if isinstance(model, str):
        return find_recipe(model)
    if isinstance(model, Recipe | Model):
        return model if isinstance(model, Recipe) else model.recipe
    if not hasattr(model, "hybrid_forward"):
        raise HarError(f"expected a recipe's name, a Model or a Gluon HybridBlock, not {model!r}.")
    return Recipe(type(model).__name__, OWN_NETWORK)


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
