"""A small seeded simulation of people who wear a phone at the waist."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from uci_har.data.activities import ACTIVITIES
from uci_har.data.dataset import OFFICIAL, Dataset, Samples
from uci_har.data.spec import motion_schema
from uci_har.sensors.channels import SIGNALS
from uci_har.sensors.features import RATE, STEP, WINDOW, mean_std_features

PEOPLE, TEST_PEOPLE = 20, 5
WINDOWS_PER_ACTIVITY = 48
PERSON_TILT, PERSON_PACE, PERSON_VIGOUR = 0.1, 0.07, 0.15
"""Standard deviations between people: in g on each axis, and as shares of cadence and size."""
BOUT_TILT, BOUT_VIGOUR = 0.07, 0.15
"""The same between one person's bouts."""
TILT_DRIFT, PACE_DRIFT = 0.04, 0.05
"""And within a bout."""
TILT_SPAN, PACE_SPAN, SWAY_SPAN = 400, 100, 8
"""Samples over which each of them changes."""
CHANNEL_SIZES = np.array([1.0, 0.6, 0.5, 1.6, 1.3, 1.0])
"""The three accelerations and the three rates of turn, against the first acceleration."""
SENSOR_NOISE = 0.004


class Manner(NamedTuple):
    gravity: tuple[float, float, float]  # its direction in the phone's frame
    cadence: float  # steps a second
    harmonics: tuple[float, float, float]  # g, at 1, 2 and 3 times the cadence
    sway: float  # g


MANNERS = (  # in the order of ACTIVITIES
    Manner((1.0, -0.2, 0.0), 1.8, (0.22, 0.12, 0.08), 0.04),
    Manner((1.0, -0.3, -0.2), 1.5, (0.30, 0.07, 0.04), 0.04),
    Manner((1.0, -0.2, 0.0), 2.0, (0.40, 0.20, 0.06), 0.05),
    Manner((1.0, 0.2, 0.2), 0.3, (0.002, 0.0, 0.0), 0.003),
    Manner((1.0, -0.2, 0.0), 0.3, (0.004, 0.0, 0.0), 0.007),
    Manner((0.1, 0.7, 0.6), 0.3, (0.002, 0.0, 0.0), 0.003),
)


def load(view: str) -> Dataset:
    """The signals, or else the 66 features, each mapped onto [-1, 1] by the training rows."""
    rng = np.random.default_rng(0)
    signals = np.concatenate([_person(rng) for _ in range(PEOPLE)])
    per_person = len(ACTIVITIES) * WINDOWS_PER_ACTIVITY
    y = np.tile(np.arange(per_person, dtype=np.int32) // WINDOWS_PER_ACTIVITY, PEOPLE)
    subjects = np.repeat(np.arange(1, PEOPLE + 1), per_person)
    cut = (PEOPLE - TEST_PEOPLE) * per_person
    schema = motion_schema(view, ACTIVITIES)
    if schema.is_motion_signals:
        x = signals[:, :WINDOW, [SIGNALS.index(name) for name in schema.columns]]
    else:
        x = mean_std_features(signals)
        x = 2 * (x - x[:cut].min(0)) / np.ptp(x[:cut], axis=0) - 1
        schema = replace(schema, sensors=())  # on a scale of its own, which no recording has
    rows = Samples(np.ascontiguousarray(x, np.float32), y, subjects, subjects)
    return Dataset(
        "demo (simulated)", schema, rows[:cut], rows[cut:], OFFICIAL, simulated=True, study="demo"
    )


def _person(rng: np.random.Generator) -> np.ndarray:
    """(windows, 129, 9): a bout of each activity, with one person's own tilt, pace and vigour."""
    tilt = rng.normal(0, PERSON_TILT, 3)
    pace, vigour = rng.normal(1, PERSON_PACE), rng.lognormal(0, PERSON_VIGOUR)
    length = WINDOW + STEP * (WINDOWS_PER_ACTIVITY - 1) + 1
    starts = STEP * np.arange(WINDOWS_PER_ACTIVITY)
    bouts = []
    for manner in MANNERS:
        gravity = manner.gravity + tilt + rng.normal(0, BOUT_TILT, 3)
        gravity = gravity + TILT_DRIFT * _drift(rng, length, 3, TILT_SPAN)
        gravity /= np.linalg.norm(gravity, axis=1, keepdims=True)
        cadence = pace * manner.cadence * (1 + PACE_DRIFT * _drift(rng, length, 1, PACE_SPAN))
        phase = 2 * np.pi * np.cumsum(cadence, axis=0) / RATE
        amplitude = CHANNEL_SIZES * vigour * rng.lognormal(0, BOUT_VIGOUR, 6)
        gait = sum(
            size * np.sin(multiple * phase + rng.uniform(0, 2 * np.pi, 6))
            for multiple, size in enumerate(manner.harmonics, 1)
        )
        body = amplitude * (gait + manner.sway * _drift(rng, length, 6, SWAY_SPAN))
        body += rng.normal(0, SENSOR_NOISE, body.shape)
        acceleration, turning = np.hsplit(body, 2)
        bout = np.hstack([acceleration, turning, acceleration + gravity])
        bouts.append(bout[starts[:, None] + np.arange(WINDOW + 1)])
    return np.concatenate(bouts)


def _drift(rng: np.random.Generator, length: int, channels: int, span: int) -> np.ndarray:
    """(length, channels) noise that changes over about `span` samples."""
    knots = rng.normal(size=(channels, length // span + 2))
    time = np.arange(length) / span
    return np.stack([np.interp(time, np.arange(len(row)), row) for row in knots], axis=1)
