"""Which rows a model may be scored on, and its scores there."""

import logging
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from uci_har.calibration.calibration import Evidence
from uci_har.calibration.open_set import STILL
from uci_har.calibration.smoothing import smooth
from uci_har.data.alignment import align_to_model, name_matches
from uci_har.data.dataset import UNSPLIT, Dataset, Samples
from uci_har.data.protocol import Overlaps, listed
from uci_har.engines.engine import Engine
from uci_har.errors import HarError
from uci_har.inference.model import Model
from uci_har.metrics import (
    accuracy,
    accuracy_of_counts,
    class_counts,
    confusion_matrix,
    f1_of_counts,
    macro_f1_of_counts,
    roc_auc,
)
from uci_har.sensors.channels import GYROSCOPE_AXES

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Scores:
    """`accuracy` is per window and unsmoothed; `confusion` has the actual classes as rows.

    `seen_people_accuracy` is on new rows of people that the model was trained on. They count in
    the other figures only if there is nobody else. `counts_per_person` holds three counts for each
    class: the right answers, the rows, and the answers given.
    """

    accuracy: float
    confusion: list[list[int]]
    precision: list[float]
    recall: list[float]
    f1: list[float]
    macro_f1: float
    roc_auc: float | None
    per_person: dict[str, float]
    counts_per_person: dict[str, list[list[int]]]
    smoothed_accuracy: float | None
    seen_people_accuracy: float | None = None

    @classmethod
    def of(
        cls, rows: Samples, probabilities: np.ndarray, smoothed: np.ndarray | None = None
    ) -> Self:
        """`smoothed` holds the smoothed answers of a model that has its own way to find them."""
        scores = cls.of_answers(rows, probabilities.argmax(-1), probabilities.shape[-1])
        return scores.with_probabilities(rows, probabilities, smoothed)

    @classmethod
    def of_answers(cls, rows: Samples, predicted: np.ndarray, classes: int) -> Self:
        """Without the scores that need probabilities."""
        confusion = confusion_matrix(rows.y, predicted, classes)
        hits, support, predicted_counts = counts = class_counts(confusion)
        people = _counts_per_person(rows, predicted, classes)
        return cls(
            accuracy=accuracy_of_counts(counts),
            confusion=confusion.tolist(),
            precision=(hits / predicted_counts.clip(1)).tolist(),
            recall=(hits / support.clip(1)).tolist(),
            f1=f1_of_counts(counts).tolist(),
            macro_f1=macro_f1_of_counts(counts),
            roc_auc=None,
            per_person={name: accuracy_of_counts(own) for name, own in people.items()},
            counts_per_person={name: own.tolist() for name, own in people.items()},
            smoothed_accuracy=None,
        )

    def with_probabilities(
        self, rows: Samples, probabilities: np.ndarray, smoothed: np.ndarray | None = None
    ) -> Self:
        """With the scores that need them: ROC AUC and the smoothed accuracy."""
        labelled = rows.y >= 0
        if smoothed is None and rows.recordings is not None and rows.y.ndim == 1:
            smoothed = smooth(probabilities, rows.recordings).argmax(-1)
        return replace(
            self,
            roc_auc=roc_auc(rows.y[labelled], probabilities[labelled]),
            smoothed_accuracy=None if smoothed is None else accuracy(rows.y, smoothed),
        )


def _counts_per_person(rows: Samples, predicted: np.ndarray, classes: int) -> dict[str, np.ndarray]:
    """The `class_counts` of each person who has a labelled row, in one pass over the rows."""
    if rows.subjects is None:
        return {}
    names, person_of_row = np.unique(rows.subjects, return_inverse=True)
    labelled = np.nonzero(rows.y >= 0)  # the rows, and also the steps if each has a label
    person, actual, answer = person_of_row[labelled[0]], rows.y[labelled], predicted[labelled]

    def count(people: np.ndarray, labels: np.ndarray) -> np.ndarray:
        cells = np.bincount(people * classes + labels, minlength=len(names) * classes)
        return cells.reshape(len(names), classes)

    right = actual == answer
    hits = count(person[right], actual[right])
    counts = np.stack([hits, count(person, actual), count(person, answer)], axis=1)
    return {str(name): own for name, own in zip(names, counts, strict=True) if own.any()}


class HeldOut(NamedTuple):
    """The test rows that a model was not trained on, and that overlap none that it was."""

    rows: Samples  # of new people, if there are any
    of_seen_people: Samples

    def scores(self, model: Model, engine: str | Engine) -> Scores:
        probabilities = model.probabilities(self.rows.x, engine)
        smoothed = None
        if model.is_open_set and self.rows.recordings is not None:
            smoothed = _as_predict_answers(model, self.rows, probabilities)
        scores = Scores.of(self.rows, probabilities, smoothed)
        if not len(seen := self.of_seen_people):
            return scores
        predicted = model.probabilities(seen.x, engine).argmax(-1)
        return replace(scores, seen_people_accuracy=accuracy(seen.y, predicted))


def _as_predict_answers(model: Model, rows: Samples, probabilities: np.ndarray) -> np.ndarray:
    """Class numbers, with one more for `STILL`. A person's walks serve all their recordings."""
    assert rows.recordings is not None
    wearers = rows.recordings if rows.subjects is None else rows.subjects
    as_class = np.array([(*model.classes, STILL).index(name) for name in model.possible_answers])
    numbers = np.zeros(len(rows), int)
    for own in (wearers == wearer for wearer in np.unique(wearers)):
        has_gyroscope = bool(rows.x[own][..., GYROSCOPE_AXES].any())
        evidence = Evidence(rows.x[own], probabilities[own], rows.recordings[own], has_gyroscope)
        answers = model.calibration.answer(evidence, model.classes, smoothed=True)
        numbers[own] = as_class[answers.numbers]
    return numbers


def held_out(model: Model, data: Dataset) -> HeldOut:
    name_matches(data.schema.classes, model.classes, "Left out, as the model lacks these classes")
    data = align_to_model(data, model.schema)
    rows, provenance = data.test, model.provenance
    if not len(rows):
        raise HarError(f"{data.name} has no test rows of a class that the model knows.")
    if provenance.was_trained_only_on(data):
        return HeldOut(rows, rows[:0])
    seen = provenance.has_seen(rows)
    fresh = ~Overlaps(rows).touching(seen) if seen.any() else ~seen
    if not fresh.any():
        raise HarError(f"the model was trained on every row of {data.name}. Give it other data.")
    if seen.any():
        log.info("Leaving out %d rows that repeat or overlap training rows.", (~fresh).sum())
    elif data.split == UNSPLIT:
        log.info("Scoring every row: the model has seen none, unless in another form or precision.")

    met = fresh & provenance.knows_people(rows, data.study, seen)
    if rows.subjects is None or not met.any():
        return HeldOut(rows[fresh], rows[:0])
    new = fresh & ~met
    log.warning(
        "The model has seen these people, %s: %s. %s",
        "as their rows or names show" if seen.any() else "if the same name is the same person",
        listed(np.unique(rows.subjects[met]).tolist()),
        "They are scored apart." if new.any() else "The score is not for new people.",
    )
    return HeldOut(rows[new] if new.any() else rows[met], rows[met])
