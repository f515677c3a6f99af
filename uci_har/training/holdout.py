"""Calibration on a holdout: training rows that a second fit did not see. No test row is used."""

import logging
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from uci_har.calibration.calibration import Calibration, Evidence
from uci_har.calibration.temperature import fit_inverse_temperature
from uci_har.data.dataset import Samples
from uci_har.engines.engine import Engine
from uci_har.inference.answers import window_probabilities
from uci_har.inference.model import Model
from uci_har.metrics import bounds

log = logging.getLogger(__name__)


class Holdout(NamedTuple):
    """A model of the same recipe, with the numbers of the rows that it has and has not seen."""

    model: Model
    seen: np.ndarray
    unseen: np.ndarray


def with_calibration(
    model: Model, samples: Samples, holdout: Holdout | None, engine: Engine, lost_a_posture: bool
) -> Model:
    """`model`, which was trained on `samples`, with the temperatures that suit the holdout's."""
    schema, recipe, rng = model.schema, model.recipe, np.random.default_rng(model.provenance.seed)
    calibration = Calibration.fit(samples, schema, recipe, rng)
    if lost_a_posture and recipe.any_orientation and calibration.novelty:
        novelty = calibration.novelty.with_rest_orientations(samples.x)
        calibration = replace(calibration, novelty=novelty)
    if holdout is None:
        log.warning("No new rows could be set aside, so the probabilities are not calibrated.")
        return replace(model, calibration=calibration)

    rows = samples[holdout.unseen]
    recordings = np.arange(len(rows)) if rows.recordings is None else rows.recordings
    x = rows.x
    if recipe.any_orientation:  # each recording as if from another phone, held anyhow
        phones = np.unique(recordings, return_inverse=True)[1]
        x = replace(recipe.augmentation, drop_gyroscope=0).on_other_phones(x, schema, phones, rng)
    inverse_temperature = fit_inverse_temperature(rows.y, holdout.model.probabilities(x, engine))
    holdout_model = sharpened(holdout.model, inverse_temperature)

    trial = Calibration.fit(samples[holdout.seen], schema, recipe, rng)
    for has_gyroscope, windows in [(True, x), (False, schema.without_gyroscope(x))]:
        probabilities = window_probabilities(holdout_model, windows, engine)
        evidence = [
            Evidence(windows[a:b], probabilities[a:b], recordings[a:b], has_gyroscope)
            for a, b in bounds(recordings)
        ]
        trial = trial.with_temperatures(evidence, rows.middle_labels(), schema.classes)
    calibration = replace(calibration, temperatures=trial.temperatures)
    return replace(sharpened(model, inverse_temperature), calibration=calibration)


def sharpened(model: Model, inverse_temperature: float) -> Model:
    """This one temperature is in the graph, so it holds for rows and exports too."""
    temperature = model.weights["temperature"] / inverse_temperature
    return replace(model, weights=model.weights | {"temperature": temperature})
