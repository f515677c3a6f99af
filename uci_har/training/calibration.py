"""Making a model's probabilities honest, and teaching it what it does not know.

Everything here is fitted on training rows that were set aside; no test row reaches it.
"""

import logging
from dataclasses import replace

import numpy as np

from uci_har.data.dataset import Samples
from uci_har.data.splits import folds
from uci_har.engines.engine import Engine
from uci_har.engines.graph import Arrays
from uci_har.errors import HarError
from uci_har.inference import familiarity, posture
from uci_har.inference.model import Model
from uci_har.inference.verdicts import judge
from uci_har.metrics import bounds, log_loss, sharpen
from uci_har.models.recipes import ANY_ORIENTATION, Recipe
from uci_har.training.fit import Job
from uci_har.training.noise import sensor_maps

FAMILIAR = 0.98
"""The share of new people's windows that should not be called unknown."""
LEAST_LIMIT = 1.0
"""One person's few recordings are so alike that their own spread would reject their next one."""
REFERENCES = 3000
_EXPONENTS = np.geomspace(0.1, 2.5, 57)

log = logging.getLogger(__name__)


def calibrated(
    model: Model, twin: Model, pool: Samples, aside: Job | None, engine: Engine
) -> Model:
    """`twin` is the same recipe trained on `aside`'s rows, so its validation rows are new."""
    rng = np.random.default_rng(model.provenance["seed"])
    rows = (
        None
        if aside is None or aside.validation is None
        else disturbed(model, pool[aside.validation], rng)
    )
    limits = _limits(model, pool, rng)

    def informed(base: Model, training: Samples, temperature: float) -> Model:
        weights = base.weights | {"temperature": base.weights["temperature"] * temperature}
        known = {"references": _references(model, training, rng), **_postures(model, training)}
        return replace(
            base, weights=weights, summary=known | {"limits": limits, "sharpness": sharpness}
        )

    sharpness = np.ones((2, 2), np.float32)  # with and without a gyroscope; alone and smoothed
    if aside is None or aside.rows is None or rows is None:
        log.warning("No new rows could be set aside, so the probabilities are not calibrated.")
        return informed(model, pool, 1)
    temperature = 1 / _best_exponent(rows.y, twin.probabilities(rows.x, engine))
    twin, labels = informed(twin, pool[aside.rows], temperature), rows.middle_labels()
    for case, x in enumerate(_with_and_without_gyroscope(model, rows.x)):
        for smoothed in (False, True):
            probabilities, unknown = judge_rows(
                twin, replace(rows, x=x), engine, smoothed, not case
            )
            sharpness[case, int(smoothed)] = _best_exponent(
                np.where(unknown, -1, labels), probabilities
            )
    return informed(model, pool, temperature)


def judge_rows(
    model: Model, rows: Samples, engine: Engine, smoothed: bool, gyroscope: bool
) -> tuple[np.ndarray, np.ndarray]:
    """`judge` on each recording in turn."""
    if rows.recordings is None or not smoothed:
        return judge(
            model, rows.x, np.arange(len(rows)), engine, smoothed=False, gyroscope=gyroscope
        )
    parts = [
        judge(
            model,
            rows.x[start:end],
            np.zeros(end - start),
            engine,
            smoothed=True,
            gyroscope=gyroscope,
        )
        for start, end in bounds(rows.recordings)
    ]
    probabilities, unknown = map(np.concatenate, zip(*parts, strict=True))
    return probabilities, unknown


def disturbed(model: Model, rows: Samples, rng: np.random.Generator) -> Samples:
    """For a model of any orientation: each recording as if from another phone, held anyhow."""
    if (
        model.schema.kind != "motion"
        or model.recipe.rotation < ANY_ORIENTATION
        or rows.recordings is None
    ):
        return rows
    which = np.unique(rows.recordings, return_inverse=True)[1]
    return replace(
        rows,
        x=_through_other_phones(model, replace(model.recipe, drop_gyroscope=0), rows.x, which, rng),
    )


def _through_other_phones(
    model: Model, recipe: Recipe, x: np.ndarray, phones: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    maps = sensor_maps(recipe, model.schema.columns, (phones.max() + 1,), rng)
    return x @ maps["posture_map"][phones] + maps["offset"][phones]


def _references(model: Model, rows: Samples, rng: np.random.Generator) -> np.ndarray:
    """The measures of a sample of the windows, as training showed them to the network."""
    x = rows.x[np.resize(rng.permutation(len(rows)), REFERENCES)]
    if x.ndim == 2:
        return x[: len(rows)]
    recipe = replace(model.recipe, drop_gyroscope=0.4 * bool(model.recipe.drop_gyroscope))
    return familiarity.describe(
        _through_other_phones(model, recipe, x, np.arange(len(x)), rng), recipe
    )


def _limits(model: Model, pool: Samples, rng: np.random.Generator) -> np.ndarray:
    """The distance within which new people's windows lie. No network is needed to find it, so
    several groups of people are set aside in turn."""
    people = 0 if pool.subjects is None else len(np.unique(pool.subjects))
    try:
        splits = folds(pool, min(people, 7) if people > 1 else 2)
    except HarError:
        return np.full(2, LEAST_LIMIT, np.float32)
    found = []
    for kept, held, _ in splits:
        references = _references(model, pool[kept], rng)
        cases = _with_and_without_gyroscope(model, pool.x[rng.permutation(held)[:REFERENCES]])
        found.append(
            [
                familiarity.distances(familiarity.describe(x, model.recipe), references)
                for x in cases
            ]
        )
    return np.maximum(
        np.quantile(np.hstack(found), FAMILIAR, axis=1), LEAST_LIMIT * (people < 2)
    ).astype(np.float32)


def _postures(model: Model, rows: Samples) -> Arrays:
    free = model.schema.kind == "motion" and model.recipe.rotation >= ANY_ORIENTATION
    if not free or rows.subjects is None or model.schema.per_step:
        return {}
    return posture.fit_postures(rows.x, rows.y, rows.subjects, model.classes)


def _with_and_without_gyroscope(model: Model, x: np.ndarray) -> list[np.ndarray]:
    if model.schema.kind != "motion" or model.schema.sensors == ("gyroscope",):
        return [x, x]
    return [x, x * np.array(["gyro" not in name for name in model.schema.columns], np.float32)]


def _best_exponent(y: np.ndarray, probabilities: np.ndarray) -> float:
    if not (y >= 0).any():
        return 1.0
    return float(min(_EXPONENTS, key=lambda power: log_loss(y, sharpen(probabilities, power))))
