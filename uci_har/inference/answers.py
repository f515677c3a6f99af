"""What a model says of the windows of a recording."""

import math

import numpy as np

from uci_har.engines.engine import Engine
from uci_har.errors import HarError
from uci_har.inference.model import Model
from uci_har.sensors.long_arrays import LongArray, piecewise

VALUES_AT_ONCE = 1 << 24
"""Of a long recording's windows, that are in memory while the network runs."""


def window_probabilities(model: Model, x: LongArray, engine: Engine) -> np.ndarray:
    size = max(1, VALUES_AT_ONCE // math.prod(x.shape[1:]))
    return piecewise(
        lambda rows: per_window(model.probabilities(rows, engine), model), x, size=size
    )


def per_window(probabilities: np.ndarray, model: Model) -> np.ndarray:
    """(windows, classes), even from a model that labels each step."""
    return probabilities.mean(axis=1) if model.schema.per_step else probabilities


def needed_sensors(model: Model) -> tuple[str, ...]:
    """What a recording must have for this model."""
    spec = model.schema
    if not spec.sensors:
        raise HarError(
            f"this model cannot read a recording: it was trained on {_other_data(model)}. Use the "
            "pretrained model, or train `motionnet` or `mlp` on UCI HAR or on your own recordings."
        )
    others = tuple(sensor for sensor in spec.sensors if sensor != "gyroscope")
    learned_without = spec.is_motion_signals and model.recipe.augmentation.drop_gyroscope
    return others if others and learned_without else spec.sensors


def _other_data(model: Model) -> str:
    if model.schema.view == "features":
        return "all 561 of UCI HAR's features, of which only 66 can be recomputed"
    if model.provenance.simulated:
        return "simulated data of its own scale"
    return "data that is not a phone's motion"
