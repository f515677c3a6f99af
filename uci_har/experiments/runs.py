"""The record of one run."""

from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self

from uci_har.engines.engine import Engine
from uci_har.inference.model import Model
from uci_har.inference.scores import Scores


class Divergence(NamedTuple):
    """In place of a run whose loss ran away."""

    model: str
    seed: int
    fold: int | None
    message: str


@dataclass(frozen=True)
class Run:
    model: str
    engine: str
    device: str
    seed: int
    fold: int | None
    classes: list[str]
    parameters: int | None  # a scikit-learn classifier's are not counted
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
            model.provenance.seed,
            fold,
            list(model.classes),
            model.parameter_count,
            model.provenance.fit_seconds,
            [epoch.loss for epoch in model.history],
            [epoch.accuracy for epoch in model.history],
            [a for epoch in model.history if (a := epoch.validation_accuracy) is not None],
            scores,
        )

    def to_dict(self) -> dict[str, Any]:
        """One flat object, as `--json` prints it."""
        plain = dict(vars(self))  # `asdict` would copy every count of every person
        scores = plain.pop("scores")
        return plain | vars(scores)

    @classmethod
    def from_dict(cls, plain: dict[str, Any]) -> Self:
        own = dict(plain)
        scores = Scores(**{field.name: own.pop(field.name) for field in fields(Scores)})
        return cls(**own, scores=scores)
