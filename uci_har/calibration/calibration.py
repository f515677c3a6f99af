"""From a network's probabilities for a recording's windows to answers that can be trusted."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from uci_har.calibration.measures import by_gyroscope
from uci_har.calibration.memory import Memory
from uci_har.calibration.novelty import Novelty
from uci_har.calibration.posture import Postures
from uci_har.calibration.smoothing import even_transitions, smooth, smooth_from_past
from uci_har.calibration.temperature import fit_inverse_temperature, sharpen
from uci_har.data.dataset import UNLABELLED, Samples
from uci_har.data.spec import Schema
from uci_har.metrics import bounds
from uci_har.models.recipes import Recipe

UNKNOWN = "unknown"
NOVELTY_SPAN = 5
"""When smoothing, a window's novelty is the median over this many."""


class Evidence(NamedTuple):
    """Windows in time order, and what a network made of them."""

    x: Any  # a LongArray, or the recogniser's symbol
    probabilities: np.ndarray  # (windows, classes)
    stretches: np.ndarray  # which unbroken stretch each lies in
    has_gyroscope: bool
    starts: np.ndarray | None = None  # in seconds; without them, no gap is long


class Answers(NamedTuple):
    numbers: np.ndarray  # indices into the calibration's `possible_answers`
    probabilities: np.ndarray  # 0 for `UNKNOWN`


class InverseTemperatures(NamedTuple):
    unsmoothed: float = 1.0  # for each window on its own
    smoothed: float = 1.0  # after smoothing, which takes overlapping windows for independent ones


@dataclass(frozen=True)
class Calibration:
    """An empty one only smooths. `temperatures` are by whether the recording has a gyroscope."""

    novelty: Novelty | None = None
    postures: Postures | None = None
    temperatures: dict[bool, InverseTemperatures] = field(
        default_factory=lambda: dict.fromkeys((True, False), InverseTemperatures())
    )

    @classmethod
    def fit(cls, rows: Samples, schema: Schema, recipe: Recipe, rng: np.random.Generator) -> Self:
        """All that needs no network, from the training rows."""
        has_postures = recipe.any_orientation and not schema.per_step
        postures = Postures.fit(rows, schema.classes) if has_postures else None
        return cls(Novelty.fit(rows, schema, recipe, rng), postures)

    def possible_answers(self, classes: tuple[str, ...]) -> tuple[str, ...]:
        return (*classes, UNKNOWN)

    def with_temperatures(
        self, recordings: list[Evidence], y: np.ndarray, classes: tuple[str, ...]
    ) -> Self:
        """Fitted on held-out recordings, which all have a gyroscope or all lack one."""
        has_gyroscope = recordings[0].has_gyroscope

        def best(so_far: InverseTemperatures, smoothed: bool) -> float:
            trial = replace(self, temperatures={has_gyroscope: so_far})
            weighed = [trial._weigh(one, classes, smoothed) for one in recordings]
            probabilities, unknown = map(np.concatenate, zip(*weighed, strict=True))
            return fit_inverse_temperature(np.where(unknown, UNLABELLED, y), probabilities)

        unsmoothed = best(InverseTemperatures(), smoothed=False)
        both = InverseTemperatures(unsmoothed, best(InverseTemperatures(unsmoothed), smoothed=True))
        return replace(self, temperatures=self.temperatures | {has_gyroscope: both})

    def answer(self, evidence: Evidence, classes: tuple[str, ...], smoothed: bool) -> Answers:
        """The answers for one recording. Unless `smoothed`, each window stands on its own."""
        return _decided(*self._weigh(evidence, classes, smoothed))

    def answer_from_past(
        self, evidence: Evidence, classes: tuple[str, ...], memory: Memory
    ) -> Answers:
        """The answer for a stream's latest window. Unlike in `answer`, novelty is not smoothed."""
        x, probabilities, _, has_gyroscope, _ = evidence
        both = by_gyroscope(self.temperatures, has_gyroscope)
        unsmoothed, smoothed = both[0], both[1]  # by index, as this may be a Symbol
        unknown = self._novelty_of(evidence) > 1
        probabilities = np.where(unknown, 1 / len(classes), sharpen(probabilities, unsmoothed))
        if self.postures:
            probabilities = self.postures.reweigh_from_past(probabilities, x, classes, memory)
        probabilities = smooth_from_past(probabilities, memory, even_transitions(len(classes)))
        return _decided(sharpen(probabilities, smoothed), unknown)

    def _novelty_of(self, evidence: Evidence) -> np.ndarray:
        if self.novelty is None:
            return np.zeros(len(evidence.x))
        return self.novelty.of(evidence.x, evidence.has_gyroscope)

    def _weigh(
        self, evidence: Evidence, classes: tuple[str, ...], smoothed: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """The calibrated probabilities, and which windows are unknown."""
        x, probabilities, stretches, has_gyroscope, _ = evidence
        inverse_temperatures = self.temperatures[has_gyroscope]
        probabilities = sharpen(probabilities, inverse_temperatures.unsmoothed)
        novelty = self._novelty_of(evidence)
        if not smoothed:
            return probabilities, novelty > 1

        for start, end in bounds(stretches):
            padded = np.pad(novelty[start:end], NOVELTY_SPAN // 2, "symmetric")
            novelty[start:end] = np.median(sliding_window_view(padded, NOVELTY_SPAN), axis=1)
        probabilities[novelty > 1] = 1 / len(classes)  # they say nothing of their neighbours
        if self.postures:
            probabilities = self.postures.reweigh(probabilities, x, classes)
        probabilities = sharpen(smooth(probabilities, stretches), inverse_temperatures.smoothed)
        return probabilities, novelty > 1


def _decided(probabilities: np.ndarray, unknown: np.ndarray) -> Answers:
    """`UNKNOWN` is the answer after the last class."""
    numbers = np.where(unknown, probabilities.shape[1], probabilities.argmax(1))
    return Answers(numbers, np.where(unknown, 0, probabilities.max(1)))
