"""From a network's probabilities for windows in time order to calibrated answers."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from uci_har.engines.engine import Engine
from uci_har.errors import HarError
from uci_har.inference import familiarity, posture
from uci_har.inference.model import Model
from uci_har.metrics import bounds, sharpen, smooth

UNKNOWN = "unknown"


class Verdicts(NamedTuple):
    probabilities: np.ndarray  # (windows, classes)
    unknown: np.ndarray

    def answers(self, classes: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
        """Each window's activity and its probability, which is 0 for `UNKNOWN`."""
        names = np.array([*classes, UNKNOWN])
        chosen = np.where(self.unknown, len(classes), self.probabilities.argmax(1))
        return names[chosen], np.where(self.unknown, 0, self.probabilities.max(1))


def needed_sensors(model: Model) -> tuple[str, ...]:
    """What a recording must have for this model."""
    sensors = model.schema.sensors
    if not sensors:
        raise HarError(_why_not(model))
    optional = model.schema.kind == "motion" and model.recipe.drop_gyroscope and len(sensors) > 1
    return tuple(sensor for sensor in sensors if not (optional and sensor == "gyroscope"))


def judge(
    model: Model,
    x: np.ndarray,
    stretches: np.ndarray,
    engine: Engine,
    *,
    smoothed: bool,
    gyroscope: bool,
) -> Verdicts:
    """Judge the windows of one recording. Unless `smoothed`, each is judged on its own."""
    probabilities, summary = model.probabilities(x, engine), model.summary
    if model.schema.per_step:
        probabilities = probabilities.mean(axis=1)
    case = int(not gyroscope and "gyroscope" in model.schema.sensors)
    alone, together = summary["sharpness"][case] if "sharpness" in summary else (1, 1)
    probabilities = sharpen(probabilities, alone)

    strangeness = np.zeros(len(x))
    if "references" in summary:
        measures = familiarity.describe(x, model.recipe)
        strangeness = (
            familiarity.distances(measures, summary["references"]) / summary["limits"][case]
        )
    if smoothed:
        for start, end in bounds(stretches):
            around = sliding_window_view(np.pad(strangeness[start:end], 2, "symmetric"), 5)
            strangeness[start:end] = np.median(around, axis=1)
        probabilities[strangeness > 1] = 1 / len(
            model.classes
        )  # they say nothing of their neighbours
        if "tilts" in summary:
            probabilities = posture.reweigh(probabilities, x, summary, model.classes)
        probabilities = sharpen(smooth(probabilities, stretches), together)
    return Verdicts(probabilities, strangeness > 1)


def _why_not(model: Model) -> str:
    if model.schema.shape == (561,):
        reason = (
            "all 561 of UCI HAR's features, and only the 66 means and deviations can be recomputed"
        )
    elif model.provenance.get("simulated"):
        reason = "simulated data of its own scale"
    else:
        reason = "data that is not a phone's motion"
    return (
        f"this model cannot read a recording: it was trained on {reason}. Use the pretrained "
        "model, or train `motionnet` or `mlp` on UCI HAR or on your own recordings."
    )
