"""Training one model, from nothing or from a saved one."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from uci_har.data.conform import conform
from uci_har.data.dataset import Dataset
from uci_har.engines.engine import Engine
from uci_har.errors import HarError
from uci_har.inference.model import Model
from uci_har.inference.modelfile import PRETRAINED, load_model
from uci_har.models.assembly import inference_graph, with_classes
from uci_har.models.recipes import OWN_NETWORK, RECIPES, Recipe, find_recipe
from uci_har.training.calibration import calibrated
from uci_har.training.evaluation import Source, load_for
from uci_har.training.fit import OnEpoch, Start, fit
from uci_har.training.runs import job_for
from uci_har.training.threads import side_by_side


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
        # Hashing the data takes as long as a small fit, so it is done meanwhile.
        checksums, fingerprint = data.train.checksums(), data.fingerprint()
        (trained,), (twin,) = fits[0].result(), fits[-1].result()
    if calibrate:
        trained = calibrated(trained, twin, data.train, aside, engine)

    earlier = parent.summary.get("checksums", ()) if parent else ()
    checksums = np.union1d(checksums, earlier).astype(np.uint32)
    origin = {
        "fingerprint": fingerprint,
        "simulated": data.simulated,
        "continued": bool(parent),
    }
    return replace(
        trained,
        provenance=trained.provenance | origin,
        summary=trained.summary | {"checksums": checksums},
    )


def resolve(model: Any) -> Any:
    """The saved Model that a path or "pretrained" names; anything else as it is."""
    if not isinstance(model, str | Path) or (isinstance(model, str) and model.lower() in RECIPES):
        return model
    misspelt_recipe = str(model).isalpha() and model != PRETRAINED and not Path(model).exists()
    return model if misspelt_recipe and isinstance(model, str) else load_model(model)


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
