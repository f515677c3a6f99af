"""A seeded simulation of an evening, a night and a morning with a phone at the waist."""

from datetime import datetime
from pathlib import Path

import numpy as np

from uci_har.sensors.channels import ACCELERATION_AXES, GYROSCOPE_AXES, MOTION, SENSORS
from uci_har.sensors.features import RATE
from uci_har.sensors.recording import Recording, Stretch

NAME = "demo (simulated)"
STARTED = datetime(2025, 6, 2, 17, 0)
BEFORE_GAP = [("sit", 30), ("walk", 25), ("stand", 10), ("jog", 20), ("stroll", 10), ("sit", 55)]
GAP_MINUTES = 120
AFTER_GAP = [
    *[("sit", 40), ("stroll", 5), ("sit", 30), ("table", 495)],
    *[("stand", 10), ("stroll", 5), ("sit", 25), ("walk", 30), ("sit", 50)],
]
"""What the person does, and for how many minutes."""

UPRIGHT = (0.98, -0.18, -0.07)
GRAVITY = {"sit": (0.85, 0.35, 0.39), "table": (0.0, 0.0, 1.0)}
"""In the phone's frame, where it is not `UPRIGHT`. On the belt, x points up."""
WALK = (
    ((0.39, 0.27, 0.17, 0.03, 0.06, 0.07), (5.5, 2.4, 1.4, 4.0, 4.3, 1.5)),
    ((0.10, 0.15, 0.15, 0.22, 0.13, 0.10), (1.2, 4.9, 2.2, 0.0, 2.0, 1.8)),
    ((0.16, 0.32, 0.30, 0.10, 0.04, 0.02), (0.1, 5.0, 4.9, 0.0, 5.3, 3.1)),
    ((0.07, 0.09, 0.06, 0.08, 0.06, 0.04), (1.7, 3.3, 4.8, 5.9, 0.0, 0.0)),
    ((0.21, 0.12, 0.07, 0.04, 0.07, 0.03), (2.9, 2.7, 2.5, 3.9, 0.8, 4.0)),
    ((0.06, 0.09, 0.07, 0.09, 0.05, 0.04), (4.7, 5.6, 3.1, 3.9, 4.0, 4.0)),
)
"""The harmonics of a stride: each channel's size, in rad/s or g, and its phase. They are averages
over UCI HAR's training people, so that a model knows it for a walk."""
JOG = (
    ((2.00, 0.16, 0.46, 0.05, 0.27, 0.07), (3.7, 5.6, 4.5, 4.6, 1.3, 5.2)),
    ((0.40, 1.09, 0.21, 1.41, 0.07, 0.33), (4.0, 4.1, 4.7, 0.0, 3.1, 5.9)),
    ((0.30, 0.21, 0.18, 0.07, 0.16, 0.08), (0.0, 0.6, 3.2, 3.7, 5.8, 4.4)),
    ((0.49, 0.74, 0.20, 0.47, 0.05, 0.13), (3.4, 3.5, 5.7, 5.5, 1.9, 5.3)),
)
"""The same, averaged over the trunks of the runners in the DSADS data set."""
GAITS = {"stroll": (102, WALK), "walk": (114, WALK), "jog": (162, JOG)}
"""Steps a minute, and the stride."""
SENSOR_NOISE = 0.003
SWAY, SITTING_SWAY, SWAY_SECONDS = 0.02, 0.002, 0.7
"""How far a body leans this way and that, in radians, and about how often."""


def is_demo(source: object) -> bool:
    """A file or folder of that name is meant, if there is one."""
    return isinstance(source, str) and source == "demo" and not Path(source).exists()


def simulated_recording() -> Recording:
    rng = np.random.default_rng(0)
    before, after = (
        np.concatenate([simulated_bout(doing, 60 * minutes, rng) for doing, minutes in bouts])
        for bouts in (BEFORE_GAP, AFTER_GAP)
    )
    stretches = [Stretch(0.0, before), Stretch(len(before) / RATE + 60 * GAP_MINUTES, after)]
    found = "an evening and a morning, with a gap and a night on a table; no person made it"
    return Recording(NAME, stretches, SENSORS, found, started=STARTED)


def simulated_bout(doing: str, seconds: int, rng: np.random.Generator) -> np.ndarray:
    """(samples, 6), as a Stretch has them."""
    samples = SENSOR_NOISE * rng.standard_normal((seconds * RATE, len(MOTION)), np.float32)
    gravity = GRAVITY.get(doing, UPRIGHT)
    samples[:, ACCELERATION_AXES] += gravity
    if doing == "table":
        return samples
    time = np.arange(len(samples)) / RATE
    knots = np.arange(0, seconds + SWAY_SECONDS, SWAY_SECONDS)
    leans = rng.normal(0, SITTING_SWAY if doing == "sit" else SWAY, (3, len(knots)))
    lean = np.column_stack([np.interp(time, knots, about_axis) for about_axis in leans])
    samples[:, GYROSCOPE_AXES] += np.gradient(lean, axis=0) * RATE
    samples[:, ACCELERATION_AXES] += np.cross(gravity, lean)
    if doing in GAITS:
        cadence, harmonics = GAITS[doing]
        strides = time[:, None] * cadence / 60 / 2  # two steps make a stride
        for cycles, (sizes, phases) in enumerate(harmonics, 1):
            samples += sizes * np.sin(2 * np.pi * cycles * strides + phases)
    return samples
