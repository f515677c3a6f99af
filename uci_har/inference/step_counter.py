"""The step counter: the rate of stepping, added up over the time that the body is moving.

Counting peaks fails where one leg's step is faint, as in a pocket or at the wrist. The rate can be
read from a spectrum even then. Nothing is learned, and nothing depends on the device's orientation.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from uci_har.calibration.temperature import normalised

FRAME_RATE = 12.5
"""Samples are averaged down to about this, in Hz. It keeps rhythms up to 6 Hz, and saves work."""
CONTEXT_FRAMES, HOP_FRAMES = 64, 16
"""The counter reads 5.12 s, which holds several strides of a slow walk, for each 1.28 s."""
SLOWEST = 0.9
"""Steps a second. The candidate rates reach two octaves higher: 54 to 216 steps a minute."""
OCTAVE = 12
"""Frequencies in each octave of the spectrum. More of them count no better."""
CANDIDATES = 2 * OCTAVE + 1
_FREQUENCIES = SLOWEST / 2 * 2 ** (np.arange(CANDIDATES + 2 * OCTAVE) / OCTAVE)
"""The spectrum also holds half and twice each candidate."""

STRIDE_WEIGHT, HARMONIC_WEIGHT = 0.5, 0.5
"""How much the power at half and at twice a candidate counts, where its own counts as 1."""
FAINT_HARMONIC = 0.1
"""A smooth gait has no harmonic. Those below this share of the movement are all equally absent."""
USUAL_RATE, USUAL_SIZE, RATE_GROWTH = 1.6, 0.25, 0.25
"""The usual steps a second at this movement in g. They grow as this power of the movement."""
RATE_SPREAD = 0.4
"""The standard deviation of the rate's logarithm about the usual: wide, so it only breaks ties."""
INVERSE_TEMPERATURE = 10
"""The softmax is sharp enough to pick one peak, and soft enough to land between two candidates."""

STRIDE_FRAMES = 13
"""Movement is measured over a stride, 1 s, so that the far leg's step is not taken for a pause."""
LEAST_MOVEMENT = 0.03
"""In g. Standing is below it, and a slow walk with a hand on a rail is above."""
LEAST_SHARE = 0.5
"""Movement below this share of that around it is a pause, or lies just before or after a walk."""
TINY_POWER = 1e-8
"""In g². It keeps the logarithm of silence finite."""

_MIDDLE_FRAMES = (CONTEXT_FRAMES - HOP_FRAMES) // 2 + np.arange(HOP_FRAMES)
_FRAMES_APART = np.abs(np.arange(CONTEXT_FRAMES)[:, None] - _MIDDLE_FRAMES)
_STRIDE_MEANS = (_FRAMES_APART <= STRIDE_FRAMES // 2) / STRIDE_FRAMES
"""A product with this gives the mean over the stride around each middle frame."""


@dataclass(frozen=True)
class StepCounter:
    """For acceleration at `rate` Hz, in g with gravity. Its sizes are in samples."""

    rate: float

    @property
    def frame(self) -> int:
        return round(self.rate / FRAME_RATE)

    @property
    def context(self) -> int:
        return CONTEXT_FRAMES * self.frame

    @property
    def hop(self) -> int:
        return HOP_FRAMES * self.frame

    @property
    def margin(self) -> int:
        return (self.context - self.hop) // 2

    def step_rates(self, x: np.ndarray) -> np.ndarray:
        """From (rows, 3, context) to (rows, HOP_FRAMES): steps a second in the middle frames."""
        return self.rates_of_frames(self.frames(x), self.frames(np.linalg.norm(x, axis=1)))

    def frames(self, signals: np.ndarray) -> np.ndarray:
        """Along the last axis, samples become frames."""
        by_frame = signals.reshape(*signals.shape[:-1], -1, self.frame)
        return by_frame @ np.full(self.frame, 1 / self.frame, np.float32)  # faster than `mean`

    def rates_of_frames(self, axes: np.ndarray, magnitude: np.ndarray) -> np.ndarray:
        """`step_rates`, from the contexts' frames: (rows, 3, frames) and (rows, frames)."""
        axes, magnitude = _centred(axes), _centred(magnitude)
        energy = np.square(magnitude)  # (rows, frames)
        mean_energy = energy.mean(axis=1, keepdims=True)
        least = np.maximum(LEAST_SHARE**2 * mean_energy, LEAST_MOVEMENT**2)
        is_moving = energy @ _STRIDE_MEANS > least
        return np.where(is_moving, self._rate(axes, magnitude, mean_energy), 0)

    def _rate(self, axes: np.ndarray, magnitude: np.ndarray, mean_energy: np.ndarray) -> np.ndarray:
        """Steps a second, (rows, 1).

        The magnitude rises once a step, and sharply, so it has power at the rate and at twice it.
        The limbs swing once a stride, so the axes have power at half of it. A stride that is taken
        for a step has nothing at half its rate.
        """
        bounce, swing = self._power(magnitude), self._power(axes).sum(axis=1)
        rates = _at_candidates(_FREQUENCIES, octave=0)
        stride = _at_candidates(swing, octave=-1)
        step = _at_candidates(bounce, octave=0)
        harmonic = _at_candidates(bounce, octave=1) + FAINT_HARMONIC**2 * mean_energy
        log_power = np.log(step) + STRIDE_WEIGHT * np.log(stride)
        log_power = log_power + HARMONIC_WEIGHT * np.log(harmonic)

        usual = USUAL_RATE * (np.sqrt(mean_energy + TINY_POWER) / USUAL_SIZE) ** RATE_GROWTH
        prior_penalty = np.square(np.log(rates / usual) / RATE_SPREAD)
        scores = INVERSE_TEMPERATURE * (log_power - prior_penalty) / 2
        weights = normalised(np.exp(scores - scores.max(axis=1, keepdims=True)))
        return (weights * rates).sum(axis=1, keepdims=True)

    def _power(self, signals: np.ndarray) -> np.ndarray:
        """Along the last axis, frames become frequencies."""
        cosines, sines = self._waves
        return np.square(signals @ cosines) + np.square(signals @ sines) + TINY_POWER

    @cached_property
    def _waves(self) -> np.ndarray:
        """(2, frames, frequencies): cosines and sines, under a Hann window that sums to 1."""
        middles = np.arange(CONTEXT_FRAMES)[:, None] + 0.5
        hann = np.sin(np.pi * middles / CONTEXT_FRAMES) ** 2 * 2 / CONTEXT_FRAMES
        phases = 2 * np.pi * _FREQUENCIES * middles * self.frame / self.rate
        return hann * np.array([np.cos(phases), np.sin(phases)])


def _centred(frames: np.ndarray) -> np.ndarray:
    return frames - frames.mean(axis=-1, keepdims=True)


def _at_candidates(spectrum: np.ndarray, octave: int) -> np.ndarray:
    """The spectrum at each candidate rate, or an octave below or above each."""
    first = (octave + 1) * OCTAVE
    return spectrum[..., first : first + CANDIDATES]
