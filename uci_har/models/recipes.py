"""Recipes: everything about a training run but its data and seed, as plain values."""

import math
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from uci_har.data.dataset import VIEWS, Dataset, Schema
from uci_har.errors import HarError
from uci_har.settings import checked

_CHOICES = {
    "view": VIEWS,
    "optimizer": ("adam", "sgd"),
    "schedule": ("one-cycle", "constant"),
    "cell": ("rnn", "gru", "lstm"),
    "head": ("max", "last", "step"),
}
_SHARES = (
    "momentum",
    "label_smoothing",
    "dropout",
    "flip",
    "gain",
    "tempo",
    "vigour",
    "drop_gyroscope",
)
_COUNTS = ("epochs", "batch_size", "frame", "embedding", "units", "layers", "hidden", "filters")
_AUGMENTATION = ("rotation", "flip", "gain", "offset", "vigour", "tempo", "shift", "drop_gyroscope")
MAX_COUNT = 1 << 16
ANY_ORIENTATION = 180
"""From this many degrees, `rotation` means any orientation, all equally likely."""
OWN_NETWORK = "your own"


@dataclass(frozen=True)
class Recipe:
    """docs/models.md describes each setting."""

    name: str
    network: str  # a Gluon block in this package, as `module.Class`
    architecture: dict[str, Any] = field(default_factory=dict)  # that block's arguments
    view: str = "motion"
    frame: int = 4
    embedding: int = 16

    optimizer: str = "adam"
    learning_rate: float = 0.004
    schedule: str = "one-cycle"
    momentum: float = 0.9
    epsilon: float = 1e-8
    weight_decay: float = 0.05
    label_smoothing: float = 0.1
    epochs: int = 20
    min_steps: int = 500
    batch_size: int = 64
    reshuffle: bool = True
    patience: int = 8

    rotation: float = 12.0
    flip: float = 0.0
    gain: float = 0.03
    offset: float = 0.03
    vigour: float = 0.15
    tempo: float = 0.15
    shift: bool = True
    drop_gyroscope: float = 0.1

    @property
    def settings(self) -> dict[str, Any]:
        own = {
            k: v for k, v in asdict(self).items() if k not in ("name", "network", "architecture")
        }
        return self.architecture | own

    def settings_for(self, schema: Schema) -> dict[str, Any]:
        """Those that have an effect on such data."""
        idle = {"momentum" if self.optimizer == "adam" else "epsilon"}
        idle |= set(_AUGMENTATION if schema.kind != "motion" else ())
        idle |= {"features": {"frame", "embedding"}, "tokens": {"frame"}}.get(
            schema.kind, {"embedding"}
        )
        return {name: value for name, value in self.settings.items() if name not in idle}

    def with_settings(self, **settings: Any) -> Self:
        """A changed copy. Giving `epochs` means exactly that many, however little data there is."""
        changes = checked(settings, self.settings, self.name)
        for name, value in changes.items():
            _check_range(name, value)
        if "epochs" in changes:
            changes.setdefault("min_steps", 0)
        architecture = {name: changes.pop(name, old) for name, old in self.architecture.items()}
        return replace(self, architecture=architecture, **changes)

    def suited_to(self, data: Dataset) -> Self:
        """A phone in a pocket turns further than one on a belt, and goes in any of four ways."""
        if data.loosely_worn and (self.rotation, self.flip) == (Recipe.rotation, Recipe.flip):
            return replace(self, rotation=20.0, flip=0.5)
        return self

    def epochs_on(self, rows: int) -> int:
        """Small data gets more epochs, so that it still takes `min_steps` steps."""
        return max(self.epochs, math.ceil(self.min_steps / math.ceil(rows / self.batch_size)))


def _check_range(name: str, value: Any) -> None:
    if value not in _CHOICES.get(name, [value]):
        raise HarError(f"{name} cannot be {value!r}. Choose from {', '.join(_CHOICES[name])}.")
    if name in _SHARES and value >= 1:
        raise HarError(f"{name} should be below 1.")
    counts = value if isinstance(value, list) else [value]
    if name in _COUNTS and not (counts and all(1 <= count <= MAX_COUNT for count in counts)):
        raise HarError(f"{name} should be from 1 to {MAX_COUNT:,}.")


_RECURRENT: dict[str, Any] = {"learning_rate": 0.02, "batch_size": 128, "epochs": 15}
_STACK = {"units": 32, "layers": 1, "head": "max", "dropout": 0.2}

RECIPES = {
    recipe.name: recipe
    for recipe in [
        Recipe(
            "mlp", "dense.MLP", {"hidden": [64, 32]}, view="mean-std",
            optimizer="sgd", learning_rate=0.08, schedule="constant", weight_decay=0.0,
            label_smoothing=0.0, batch_size=128, reshuffle=False,
        ),
        # A large epsilon keeps Adam from inflating the weights of faint features: half a point.
        Recipe(
            "linear", "dense.Linear", view="features", learning_rate=0.3, epsilon=0.1,
            weight_decay=0.002, label_smoothing=0.0, batch_size=128, epochs=40,
        ),
        Recipe(
            "towers", "dense.Towers", {"hidden": [32, 16]}, view="signals",
            learning_rate=0.01, batch_size=128, epochs=30,
        ),
        Recipe("rnn", "recurrent.Recurrent", {"cell": "rnn", **_STACK}, **_RECURRENT),
        Recipe("gru", "recurrent.Recurrent", {"cell": "gru", **_STACK}, **_RECURRENT),
        Recipe("lstm", "recurrent.Recurrent", {"cell": "lstm", **_STACK}, **_RECURRENT),
        Recipe("attention", "recurrent.Attention", {"units": 32}, **_RECURRENT),
        Recipe(
            "motionnet", "motionnet.MotionNet", {"filters": [32, 48, 64], "dropout": 0.2}, epochs=32
        ),
    ]
}  # fmt: skip


def find_recipe(name: str) -> Recipe:
    if name.lower() not in RECIPES:
        raise HarError(f"there is no model named {name!r}. Choose from {', '.join(RECIPES)}.")
    return RECIPES[name.lower()]
