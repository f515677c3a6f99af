"""The windows that the pretrained model learns from: drawn evenly, varied, and partly made up."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from uci_har.calibration.calibration import UNKNOWN
from uci_har.calibration.open_set import POSTURES
from uci_har.data.activities import ACTIVITIES
from uci_har.data.corpus import Trial
from uci_har.data.dataset import Samples
from uci_har.sensors.channels import ACCELERATION_AXES, GYROSCOPE_AXES
from uci_har.sensors.features import RATE, WINDOW
from uci_har.sensors.resampling import resample

CLASSES = (*ACTIVITIES, "JOGGING", UNKNOWN)
CORPUS_NAMES = ("walking", "upstairs", "downstairs", "sitting", "standing", "lying", "jogging")
"""What trials call the `CLASSES`, in the same order."""
SHARES = dict(zip(CLASSES, (2.0, 2.0, 1.3, 0.6, 0.6, 0.4, 0.9, 1.6), strict=True))
"""How often each class is drawn."""
AMPLE_MINUTES = 10
"""A cell with less data than this is drawn less often."""
TRUNK_EMPHASIS = 2
"""At the chest and waist, the gaits are hardest to tell apart."""
LIKE_A_GAIT = ("stairs", "stumble", "stepper", "door", "basketball", "kicking", "cross trainer")
"""Other movements that are a gait or include one, and so are no examples of `unknown`."""
OF_THE_HANDS = ("eating", "drinking", "typing", "writing", "brushing", "folding", "clapping")
OF_THE_HANDS += ("aplausing", "handsup", "makingacall")
"""Seen from anywhere but the wrist, these are sitting or standing."""
LEAST_MOVEMENT = 0.06
"""In g. Scripted trials begin and end at rest, under their movement's label."""
TEMPO, LEAK = 0.3, 0.25
"""How much a window is sped up or slowed, and how much of its bounce goes sideways."""
DAMPING = 0.35
"""How much sway and turning vary apart from the bounce. Higher on the body, they are less."""
SLOW_SHARE, SLOW_STRIDES = 0.35, (2, 3, 4)
"""The share of windows that come as a slow device gives them: every 2nd, 3rd or 4th sample."""
NOISE_SHARE, UNTOUCHED_SHARE = 0.03, 0.003
"""Made-up windows, as shares of the count: of noise, and of an untouched device in each posture."""
NOISE_CORNERS = (0.5, 50)
"""The range, in Hz, of the frequency at which that noise is low-passed."""
SENSOR_NOISE = (0.0002, 0.006)
"""Its range, in g or rad/s."""


def class_of(trial: Trial) -> str | None:
    """None for a trial that fits no class."""
    if trial.activity in CORPUS_NAMES:
        return CLASSES[CORPUS_NAMES.index(trial.activity)]
    doubtful = LIKE_A_GAIT if trial.placement == "wrist" else LIKE_A_GAIT + OF_THE_HANDS
    return None if any(word in trial.activity.lower() for word in doubtful) else UNKNOWN


def draw_windows(trials: Sequence[Trial], count: int, rng: np.random.Generator) -> Samples:
    """About `count` windows, from each cell: one activity, in one placement of one data set."""
    cells: dict[str, dict[tuple[str, ...], list[Trial]]] = defaultdict(lambda: defaultdict(list))
    for trial in trials:
        if (name := class_of(trial)) and len(trial.samples) >= WINDOW:
            cells[name][trial.data_set, trial.placement, trial.activity].append(trial)

    parts = []
    for name, own in cells.items():
        weights = np.array([_weight(cell) for cell in own.values()])
        counts = count * SHARES[name] / sum(SHARES.values()) * weights / weights.sum()
        for cell, wanted in zip(own.values(), counts.astype(int), strict=True):
            x = _varied(_cut(cell, wanted, rng), rng)
            parts.append((x if name in POSTURES else x[movement_size(x) > LEAST_MOVEMENT], name))
    parts.append((_noise(round(count * NOISE_SHARE), rng), UNKNOWN))
    parts += [(_untouched(round(count * UNTOUCHED_SHARE), rng), name) for name in POSTURES]
    y = np.concatenate([np.full(len(x), CLASSES.index(name), np.int32) for x, name in parts])
    return Samples(np.concatenate([x for x, _ in parts]), y)


def _weight(cell: list[Trial]) -> float:
    """More people are worth more windows. Little data gets fewer, or it is learned by heart."""
    minutes = sum(len(trial.samples) for trial in cell) / RATE / 60
    people = len({trial.person for trial in cell})
    emphasis = TRUNK_EMPHASIS if cell[0].placement in ("chest", "waist") else 1
    return emphasis * math.sqrt(people * min(minutes / AMPLE_MINUTES, 1))


def _cut(trials: list[Trial], count: int, rng: np.random.Generator) -> np.ndarray:
    """Windows from any start, at any tempo that their trial has room for."""
    slow = [_slowly(trial.samples, rng.choice(SLOW_STRIDES)) for trial in trials]
    samples = np.concatenate([trial.samples for trial in trials] + slow)
    lengths = np.tile([len(trial.samples) for trial in trials], 2)
    odds = lengths * np.repeat([1 - SLOW_SHARE, SLOW_SHARE], len(trials))
    chosen = rng.choice(len(lengths), count, p=odds / odds.sum())
    room = lengths[chosen] - 1.01  # so that the last sample still has a following one
    span = np.minimum((WINDOW - 1) * np.exp(rng.uniform(-TEMPO, TEMPO, count)), room)
    start = (np.cumsum(lengths) - lengths)[chosen] + rng.uniform(0, room - span)
    places = start[:, None] + span[:, None] * np.linspace(0, 1, WINDOW)
    before = places.astype(int)
    part = (places - before).astype(np.float32)[..., None]
    return (1 - part) * samples[before] + part * samples[before + 1]


def _slowly(samples: np.ndarray, stride: int) -> np.ndarray:
    """As read from a slow device, which gives only every `stride`th sample."""
    seconds = np.arange(0, len(samples), stride) / RATE
    return resample(seconds, samples[::stride], 0, len(samples), RATE / stride)


def _varied(x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """As on the other side of the body, and on a looser mounting."""
    acceleration = x[..., ACCELERATION_AXES]
    gravity = acceleration.mean(1, keepdims=True)
    up = gravity / np.linalg.norm(gravity, axis=2, keepdims=True)
    bounce = (acceleration - gravity) @ up.swapaxes(1, 2)  # (windows, steps, 1)
    sway = acceleration - gravity - bounce * up
    sideways = np.cross(up, rng.normal(0, LEAK, up.shape)).astype(np.float32)
    sway_gain, turn_gain = rng.lognormal(-DAMPING / 2, DAMPING, (2, len(x), 1, 1)).astype("f4")
    acceleration += bounce * sideways + (sway_gain - 1) * sway
    x[..., GYROSCOPE_AXES] *= turn_gain
    # Negating the acceleration alone is a mirror image. It is also what iOS's sign does.
    acceleration[rng.random(len(x)) < 0.5] *= -1
    return x


def movement_size(x: np.ndarray) -> np.ndarray:
    return np.linalg.norm(x[..., ACCELERATION_AXES].std(1), axis=1)


def _noise(count: int, rng: np.random.Generator) -> np.ndarray:
    """Movement with no rhythm, from white noise to slow tumbling, of any size above rest."""
    frequencies = np.fft.rfftfreq(WINDOW, 1 / RATE)[:, None]
    corner = np.exp(rng.uniform(*np.log(NOISE_CORNERS), (count, 1, 1)))
    spectrum = np.fft.rfft(rng.normal(size=(count, WINDOW, 6)), axis=1)
    x = np.fft.irfft(spectrum / (1 + (frequencies / corner) ** 2), axis=1)
    x *= rng.lognormal(0, 0.3, (count, 1, 6)) / x.std(1, keepdims=True)  # axes differ by about 30%
    x *= np.exp(rng.uniform(np.log(LEAST_MOVEMENT), 0, (count, 1, 1)))  # a size of up to 1 g
    x[..., GYROSCOPE_AXES] *= rng.lognormal(0.5, 1, (count, 1, 1))  # rad/s are mostly more than g
    x[..., ACCELERATION_AXES] += [0, 0, 1]  # gravity
    return x.astype(np.float32)


def _untouched(count: int, rng: np.random.Generator) -> np.ndarray:
    """Sensor noise alone. Labelled as each posture equally often, it teaches that it shows none."""
    sizes = np.exp(rng.uniform(*np.log(SENSOR_NOISE), (count, 1, 2))).repeat(3, axis=2)
    x = sizes * rng.normal(size=(count, WINDOW, 6))
    x[..., ACCELERATION_AXES] += [0, 0, 1]
    return x.astype(np.float32)
