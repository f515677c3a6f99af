"""Recipes: everything about a training run but its data and seed, as plain values."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Recipe:
    name: str
    network: str
    """A Gluon block in this package, as `module.Class`."""
    architecture: dict[str, Any] = field(default_factory=dict)
    """That block's arguments."""
    view: str = "mean-std"
    optimizer: str = "adam"
    learning_rate: float = 0.004
    momentum: float = 0.9
    weight_decay: float = 0.0
    epochs: int = 20
    batch_size: int = 128
    reshuffle: bool = True


RECIPES = {
    recipe.name: recipe
    for recipe in [
        Recipe(
            "mlp", "dense.MLP", {"hidden": [64, 32]},
            optimizer="sgd", learning_rate=0.08, reshuffle=False,
        ),
    ]
}  # fmt: skip
