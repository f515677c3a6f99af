"""How models carry over to other recordings. HAPT and MotionSense must lie beside UCI HAR."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.measure import RESULTS, publish, verdict
from uci_har import Dataset, Model, evaluate, load_data, select_engine, train
from uci_har.calibration.calibration import UNKNOWN, Evidence
from uci_har.data.dataset import OFFICIAL, Samples
from uci_har.engines.engine import Engine
from uci_har.experiments.entries import grid_entries
from uci_har.experiments.experiment import Experiment
from uci_har.inference.answers import window_probabilities
from uci_har.models.recipes import find_recipe
from uci_har.sensors.features import RATE, STEP

MINUTE = 60 * RATE // STEP - 1
"""Windows."""


def main(source: Path, ctx: str) -> None:
    engine, uci = select_engine(ctx=ctx), load_data(source)
    pocket = load_data(source.with_name("motionsense.zip"), split_seed=None)
    everyone = pocket.test
    model, baseline = (
        train("motionnet", uci, engine=engine),
        train("mlp", source, calibrate=False, engine=engine),
    )

    answers = _answers(model, everyone, engine)
    unknown = answers == UNKNOWN
    wrong = ((answers != np.array(pocket.schema.classes)[everyone.y]) & ~unknown).mean()
    rejected = (_answers(model, uci.test, engine) == UNKNOWN).mean()
    published, raw = (
        evaluate(baseline, data).accuracy for data in (source, source.with_name("hapt_raw.zip"))
    )
    models = grid_entries(find_recipe("motionnet"), replace(pocket, train=everyone), {}, {})
    own = np.mean([run.scores.accuracy for run in Experiment(models, folds=3, ctx=ctx).run()])
    adapted = [
        _adapted(model, pocket, everyone[everyone.subjects == person])
        for person in np.unique(everyone.subjects)
    ]

    rows = [
        (
            "`motionnet` trained on UCI HAR: wrong answers on MotionSense",
            f"{wrong:.1%}, with {unknown.mean():.1%} `unknown`",
            "under 15%",
            wrong < 0.15,
        ),
        (
            "The same model: `unknown` on UCI HAR's test windows",
            f"{rejected:.1%}",
            "under 3%",
            rejected < 0.03,
        ),
        (
            "`mlp` on the test people: published features, then raw HAPT recordings",
            f"{published:.1%}, {raw:.1%}",
            "within 2 points",
            abs(published - raw) < 0.02,
        ),
        (
            "`motionnet` trained on MotionSense, three folds by person",
            f"{own:.1%}",
            "95%",
            own >= 0.95,
        ),
        (
            "The UCI HAR model adapted to one MotionSense person, on their other trials",
            f"mean {np.mean(adapted):.1%}, median {np.median(adapted):.1%}, "
            f"worst {min(adapted):.1%}",
            "95%",
            np.mean(adapted) >= 0.95,
        ),
    ]
    publish(
        RESULTS,
        "transfer",
        ("", "Measured", "Target"),
        [(a, b, f"{c}: {verdict(met)}") for a, b, c, met in rows],
    )


def _answers(model: Model, rows: Samples, engine: Engine) -> np.ndarray:
    probabilities = window_probabilities(model, rows.x, engine)
    evidence = Evidence(rows.x, probabilities, rows.recordings, has_gyroscope=True)
    numbers, _ = model.calibration.answer(evidence, model.classes, smoothed=True)
    return np.array(model.possible_answers)[numbers]


def _adapted(model: Model, pocket: Dataset, rows: Samples) -> float:
    """Train on up to a minute of each activity's first trials, and score the other trials."""
    first = np.zeros(len(rows), bool)
    for label in np.unique(rows.y):
        own = np.flatnonzero(rows.y == label)
        first[own[rows.recordings[own] != rows.recordings[own[-1]]][:MINUTE]] = True
    others = ~np.isin(rows.recordings, rows.recordings[first])
    data = Dataset(
        "one person", pocket.schema, rows[first], rows[others], OFFICIAL, loosely_worn=True
    )
    return evaluate(train(model, data, calibrate=False), data).accuracy
