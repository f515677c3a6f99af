"""Training one model, from nothing or from a saved one: its fit, calibration and provenance."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from uci_har.calibration.calibration import UNKNOWN
from uci_har.calibration.open_set import POSTURES
from uci_har.data.alignment import align_to_model, aligned_schema, name_matches
from uci_har.data.dataset import Dataset, Samples
from uci_har.data.protocol import listed
from uci_har.data.splits import hold_out_unseen
from uci_har.engines.engine import Engine
from uci_har.errors import HarError
from uci_har.inference.model import Model
from uci_har.inference.provenance import Provenance
from uci_har.models.assembly import (
    has_motion_front_end,
    inference_graph,
    network_input,
    with_classes,
)
from uci_har.models.own import FRONT_END, OwnModel
from uci_har.models.recipes import Recipe
from uci_har.training.fit import FitRows, InitialModel, OnEpoch, fit
from uci_har.training.holdout import Holdout, with_calibration
from uci_har.training.threads import side_by_side

VALIDATION_PARTS = 5
"""Validation takes one part in this many of the training rows."""
ADAPTING = {
    "tempo": 0.15, "shift": True, "batch_size": 64, "learning_rate": 0.004, "epochs": 24,
    "min_steps": 500,
}  # fmt: skip
"""The pretrained model's own settings suit a quarter of a million windows. These suit a few."""

log = logging.getLogger(__name__)


def new_model(model: Recipe | OwnModel, data: Dataset, settings: Mapping[str, Any]) -> InitialModel:
    if isinstance(model, OwnModel):
        return _new_own_model(model, data, settings)
    recipe = model.resolved(data, settings)
    return InitialModel(recipe, data.schema, inference_graph(recipe, data.schema))


def _new_own_model(own: OwnModel, data: Dataset, settings: Mapping[str, Any]) -> InitialModel:
    """A block whose sizes are fixed for plain windows is given those, with a warning."""
    from uci_har.engines.tracing import fresh_names

    recipe, schema = own.recipe.resolved(data, settings), data.schema
    for name in sorted(own.shadowed.intersection(settings)):
        log.warning(
            "`%s` sets the recipe's, not %s's own. To set that, rename the argument.",
            name,
            own.name,
        )
    with fresh_names():
        block = own.build(len(schema.classes), recipe.architecture)
    try:
        return InitialModel(recipe, schema, inference_graph(recipe, schema, block))
    except HarError as error:
        if not has_motion_front_end(recipe, schema):
            raise
        plain = recipe.with_settings(**{FRONT_END: False})
        try:
            graph = inference_graph(plain, schema, block)
        except HarError:
            raise error from None
    log.warning(
        "%s cannot take %s. It gets %s.",
        own.name, network_input(recipe, schema), network_input(plain, schema),
    )  # fmt: skip
    return InitialModel(plain, schema, graph)


def continued_model(model: Model, data: Dataset, settings: Mapping[str, Any]) -> InitialModel:
    """A saved model's graph and weights, for the classes of `data`.

    It would forget the others as it trains, so it no longer offers them.
    """
    recipe = model.recipe
    if model.is_open_set:
        recipe = recipe.with_settings(**ADAPTING)
    recipe = recipe.continued(data, settings)
    schema = aligned_schema(data, model.schema, new_classes=True)
    name_matches(data.schema.classes, model.classes, "New classes")
    if dropped := [name for name in model.classes if name not in (*schema.classes, UNKNOWN)]:
        log.warning("No longer offered, as this data has none: %s.", listed(dropped))
    graph, weights = model.graph, dict(model.weights)
    del weights["temperature"]  # further training outdates the calibration
    if schema.classes != model.classes:
        graph, head = with_classes(graph, len(schema.classes))
        kept = [number for number, name in enumerate(model.classes) if name in schema.classes]
        for name in head:
            resized = np.zeros((len(schema.classes), *weights[name].shape[1:]), np.float32)
            resized[: len(kept)] = weights[name][kept]
            weights[name] = resized
    novelty = getattr(model.calibration, "novelty", None)
    had_lost_one = novelty is not None and novelty.rests is not None
    lost_a_posture = had_lost_one or not set(dropped).isdisjoint(POSTURES)
    return InitialModel(recipe, schema, graph, weights, model.provenance, lost_a_posture)


def train_model(
    initial: InitialModel, data: Dataset, engine: Engine, seed: int, *,
    validate: bool, calibrate: bool, on_epoch: OnEpoch | None = None, command: str = "",
) -> Model:  # fmt: skip
    """Calibrating takes a second fit, unless validation has already held rows out."""
    parent = initial.parent
    data = align_to_model(data, initial.schema) if parent else data
    seen = known_rows(parent, data.train, data.study) if parent else None
    rows = holdout_rows = fit_rows(data, seed, validate, seen=seen)
    calibrate = calibrate and bool(data.schema.sensors)
    if calibrate and rows.validation is None:
        with suppress(HarError):  # too little data
            holdout_rows = fit_rows(data, seed, validate=True, seen=seen)

    fit_on = partial(fit, initial, data.train, engine, seed)
    with side_by_side(engine.threads) as submit:
        main_fit = holdout_fit = submit(partial(fit_on, rows), on_epoch)
        if holdout_rows is not rows:
            holdout_fit = submit(partial(fit_on, FitRows(holdout_rows.training)))
        # Hashing the data takes as long as a small fit, so it is done meanwhile.
        trained_on = (parent or Provenance()).with_training_rows(data)
        model, holdout_model = main_fit.result(), holdout_fit.result()
    if calibrate:
        training, held = holdout_rows
        holdout = None if held is None else Holdout(holdout_model, training, held)
        model = with_calibration(model, data.train, holdout, engine, initial.lost_a_posture)

    provenance = replace(
        model.provenance,
        command=command,
        fingerprint=trained_on.fingerprint,
        simulated=data.simulated,
        continued=parent is not None,
        salt=trained_on.salt,
        people=trained_on.people,
        checksums=trained_on.checksums,
        marks=trained_on.marks,
    )
    return replace(model, provenance=provenance)


def known_rows(parent: Provenance, rows: Samples, study: str) -> np.ndarray:
    """The rows that a saved model has seen; and all of its people's, if there are new people."""
    seen = parent.has_seen(rows)
    known = seen | parent.knows_people(rows, study, seen)
    return seen if known.all() else known


def fit_rows(
    data: Dataset, seed: int, validate: bool,
    among: np.ndarray | None = None, seen: np.ndarray | None = None,
) -> FitRows:  # fmt: skip
    """The training rows, or those `among` them, less any that validation takes.

    It takes none that the model has already `seen`, a mask.
    """
    rows = np.arange(len(data.train)) if among is None else among
    if among is None and data.validation is not None:
        return FitRows(np.setdiff1d(rows, data.validation), data.validation)
    if not validate:
        return FitRows(rows)
    seen = np.zeros(len(rows), bool) if seen is None else seen[rows]
    kept, held, _ = hold_out_unseen(data.train[rows], seen, VALIDATION_PARTS, seed)
    return FitRows(rows[kept], rows[held])
