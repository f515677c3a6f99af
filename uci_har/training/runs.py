"""The record of one run, and the protocol that every run follows."""

from dataclasses import asdict, dataclass, fields
from typing import Any, Self

import numpy as np

from uci_har.data.dataset import Dataset, Samples
from uci_har.data.splits import hold_out_unseen
from uci_har.engines.engine import Engine
from uci_har.inference.model import Model
from uci_har.metrics import Scores
from uci_har.training.fit import Job

VALIDATION_PARTS = 5
"""Validation takes one part in this many of the training rows."""


@dataclass(frozen=True)
class Run:
    model: str
    engine: str
    device: str
    seed: int
    fold: int | None
    classes: list[str]
    parameters: int
    fit_seconds: float
    train_loss: list[float]
    train_accuracy: list[float]
    validation_accuracy: list[float]
    scores: Scores

    @classmethod
    def of(
        cls, model: Model, scores: Scores, engine: Engine, name: str = "", fold: int | None = None
    ) -> Self:
        return cls(
            name or model.recipe.name,
            engine.name,
            engine.device,
            model.provenance["seed"],
            fold,
            list(model.classes),
            model.parameter_count,
            model.provenance["fit_seconds"],
            [epoch.loss for epoch in model.history],
            [epoch.accuracy for epoch in model.history],
            [a for epoch in model.history if (a := epoch.validation_accuracy) is not None],
            scores,
        )

    def to_dict(self) -> dict[str, Any]:
        """One flat object, as `--json` prints it."""
        plain = asdict(self)
        scores = plain.pop("scores")
        return plain | scores

    @classmethod
    def from_dict(cls, plain: dict[str, Any]) -> Self:
        own = dict(plain)
        scores = Scores(**{field.name: own.pop(field.name) for field in fields(Scores)})
        return cls(**own, scores=scores)


def job_for(
    data: Dataset,
    seed: int,
    validate: bool,
    rows: np.ndarray | None = None,
    seen: np.ndarray | None = None,
) -> Job:
    """Train on `rows` of the training set, less those that validation takes.

    It takes none of those that the model has already `seen`, a mask.
    """
    every = np.arange(len(data.train))
    if rows is None and data.validation is not None:
        return Job(seed, np.setdiff1d(every, data.validation), data.validation)
    rows = every if rows is None else rows
    if not validate:
        return Job(seed, rows)
    seen = np.zeros(len(rows), bool) if seen is None else seen[rows]
    kept, held, _ = hold_out_unseen(data.train[rows], seen, VALIDATION_PARTS, seed)
    return Job(seed, rows[kept], rows[held])


def score(model: Model, rows: Samples, engine: Engine) -> Scores:
    return Scores.of(rows.y, model.probabilities(rows.x, engine), rows.subjects, rows.recordings)
