"""Recipes: everything about a training run but its data and seed, as plain values."""

import logging
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, Self

from uci_har.data.dataset import Dataset
from uci_har.data.spec import VIEWS, InputSpec, check_window, usual_window
from uci_har.errors import HarError
from uci_har.models.augmentation import Augmentation
from uci_har.models.stages import default_settings
from uci_har.sensors.features import RATE, WINDOW
from uci_har.settings import checked

OWN_NETWORK = "your own"
MAX_LAYERS = 32
MAX_STEPS = 1_000_000
_MAX_COUNTS = {
    "epochs": 65_536,
    "batch_size": 65_536,
    "references": 65_536,
    "hidden": 16_384,
    "layers": MAX_LAYERS,
    **dict.fromkeys(("units", "filters", "embedding", "frame"), 4096),
}
"""Far above any use, and low enough that a slip of the keyboard is refused before it is built."""
_CHOICES = {
    "view": VIEWS,
    "optimizer": ("adam", "sgd"),
    "schedule": ("one-cycle", "constant"),
    "activation": ("relu", "tanh", "sigmoid", "softrelu", "softsign"),
    "cell": ("rnn", "gru", "lstm"),
    "head": ("max", "last", "step"),
}
_SHARES = {"momentum", "label_smoothing", "dropout"}
_SHARES |= {"flip", "gain", "tempo", "vigour", "drop_gyroscope"}
_NOT_SETTINGS = {"name", "network", "architecture", "reads", "two_class_network"}
_NOT_SETTINGS |= {"reads_quick_motion", "centres_features"}
_NOT_SETTINGS |= {"augmentation", "scaling", "any_orientation"}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recipe:
    """docs/models.md describes each setting."""

    name: str
    network: str  # a Gluon block in this package, as `module.Class`
    architecture: dict[str, Any] = field(default_factory=dict)  # that block's settings
    # Whether the network takes a row flattened, each channel separately, or frames in time order.
    reads: Literal["row", "channels", "frames"] = "frames"
    reads_quick_motion: bool = False  # its front end is `SlowAndQuickMotion`, not `Motion`
    two_class_network: str = ""  # a block that stands in for it when there are just two classes
    centres_features: bool = True  # UCI HAR's, that is; other columns are always standardised
    view: str = "motion"
    window: int = WINDOW
    rate: float = float(RATE)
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
    references: int = 3000  # the training windows that are kept, to tell `unknown` by
    augmentation: Augmentation = field(default_factory=Augmentation)

    # `resolved` sets these two.
    scaling: Literal["none", "centre", "standardise"] = "standardise"
    any_orientation: bool = False  # the graph turns each window upright

    @property
    def settings(self) -> dict[str, Any]:
        """All that a user can change, by name."""
        own = {name: value for name, value in vars(self).items() if name not in _NOT_SETTINGS}
        return self.architecture | own | asdict(self.augmentation)

    @property
    def window_and_rate(self) -> dict[str, Any]:
        """`window` and `rate` for `load_data`. The defaults are None, which suits any data."""
        if (self.window, self.rate) == (WINDOW, RATE):
            return {"window": None, "rate": None}
        return {"window": self.window, "rate": self.rate}

    def settings_for(self, spec: InputSpec) -> dict[str, Any]:
        """Those that have an effect on such data."""
        idle = {"momentum" if self.optimizer == "adam" else "epsilon"}
        if not spec.is_motion_signals:
            idle |= set(asdict(self.augmentation))
        if not spec.sensors:
            idle.add("references")
        if not spec.view:
            idle |= {"window", "rate"}
        if not spec.is_tokens:
            idle.add("embedding")
        if spec.is_tokens or spec.is_table:
            idle.add("frame")
        return {name: value for name, value in self.settings.items() if name not in idle}

    def with_settings(self, **settings: Any) -> Self:
        """A changed copy. Giving `epochs` means just that many, however little data there is."""
        changes = checked(settings, self.settings, self.name)
        for name, value in changes.items():
            # The limits are for the built-in networks, not for a user's own block's settings.
            if not (self.network == OWN_NETWORK and name in self.architecture):
                _check_range(name, value)
        check_window(changes.get("window"), changes.get("rate"))
        if "rate" in changes and changes["rate"] != self.rate:
            changes.setdefault("window", usual_window(changes["rate"]))
        if "epochs" in changes:
            changes.setdefault("min_steps", 0)
        architecture = {name: changes.pop(name, old) for name, old in self.architecture.items()}
        varied = {name: changes.pop(name, old) for name, old in asdict(self.augmentation).items()}
        augmentation = Augmentation(**varied)
        return replace(self, architecture=architecture, augmentation=augmentation, **changes)

    def resolved(self, data: Dataset, settings: Mapping[str, Any]) -> Self:
        """The recipe of a new model: with the user's settings, and all that the data decides."""
        recipe, spec = self._suited_to(data).with_settings(**settings), data.schema
        given = {name: recipe.settings[name] for name in recipe.window_and_rate if name in settings}
        spec.check_window_and_rate(data.name, **recipe.window_and_rate | given)
        recipe = replace(recipe, window=spec.window, rate=float(spec.sample_rate))
        if spec.view and spec.view != recipe.view:
            recipe._check_view(spec)
            recipe = replace(recipe, view=spec.view)
        # Motion features share one range already. Standardising them costs a point of accuracy.
        if not spec.is_motion_features:
            recipe = replace(recipe, scaling="standardise")
        else:
            recipe = replace(recipe, scaling="centre" if self.centres_features else "none")
        any_orientation = spec.is_motion_signals and recipe.augmentation.covers_any_orientation
        return replace(recipe, any_orientation=any_orientation)

    def continued(self, data: Dataset, settings: Mapping[str, Any]) -> Self:
        """The recipe for going on from a saved model, whose graph stays as it is."""
        recipe = self._suited_to(data).with_settings(**settings)
        for name in (*self.architecture, "view", "window", "rate", "frame", "embedding"):
            if recipe.settings[name] != self.settings[name]:
                raise HarError(f"a saved model's `{name}` cannot be changed. Train a new model.")
        allowed = self.any_orientation or self.augmentation.covers_any_orientation
        if recipe.augmentation.covers_any_orientation and not allowed:
            raise HarError(
                "any orientation needs a layer that turns each window upright, which this saved "
                "model lacks. Train a new model, or go on from `pretrained`."
            )
        return recipe

    def epochs_on(self, rows: int) -> int:
        """Small data gets more epochs, so that it still takes `min_steps` steps."""
        return max(self.epochs, math.ceil(self.min_steps / math.ceil(rows / self.batch_size)))

    def _suited_to(self, data: Dataset) -> Self:
        if data.loosely_worn:
            return replace(self, augmentation=self.augmentation.for_a_pocket())
        return self

    def _check_view(self, spec: InputSpec) -> None:
        """Refuse windows where features were meant, and announce any other stand-in."""
        wanted, given = VIEWS[self.view], VIEWS[str(spec.view)]
        if self.view in ("mean-std", "features") and spec.is_motion_signals:
            raise HarError(
                f"{self.name} takes {wanted}, and this data is {given}. Load it with "
                f'`view="{self.view}"`; or, to train on the windows, pass `view="{spec.view}"`.'
            )
        if self.network != OWN_NETWORK:
            log.warning("This data gives %s %s, in place of %s.", self.name, given, wanted)


def _check_range(name: str, value: Any) -> None:
    if name in _CHOICES and value not in _CHOICES[name]:
        raise HarError(f"{name} cannot be {value!r}. Choose from {', '.join(_CHOICES[name])}.")
    if name in _SHARES and value >= 1:
        raise HarError(f"{name} should be below 1.")
    counts = value if isinstance(value, list) else [value]
    if (most := _MAX_COUNTS.get(name)) and not (counts and all(1 <= n <= most for n in counts)):
        raise HarError(f"{name} should be from 1 to {most:,}.")
    if len(counts) > MAX_LAYERS:
        raise HarError(f"{name} should list at most {MAX_LAYERS} layers.")
    if name == "min_steps" and value > MAX_STEPS:
        raise HarError(f"min_steps should be at most {MAX_STEPS:,}.")


_RECURRENT: dict[str, Any] = {"learning_rate": 0.02, "batch_size": 128, "epochs": 15}
_RECIPES = (
    # The book's values. It feeds the features in unscaled.
    Recipe(
        "mlp", "dense.MLP", reads="row", view="mean-std", centres_features=False,
        epochs=20, batch_size=128, reshuffle=False,
        optimizer="sgd", learning_rate=0.08, momentum=0.9, schedule="constant",
        weight_decay=0.0, label_smoothing=0.0,
    ),
    # A large epsilon keeps Adam from inflating the weights of faint features, which gains half a
    # point of accuracy.
    Recipe(
        "linear", "dense.Linear", reads="row", two_class_network="dense.Logistic",
        view="features", learning_rate=0.3, epsilon=0.1,
        weight_decay=0.002, label_smoothing=0.0, batch_size=128, epochs=40,
    ),
    Recipe(
        "towers", "dense.Towers", reads="channels", view="signals",
        learning_rate=0.01, batch_size=128, epochs=30,
    ),
    Recipe("rnn", "recurrent.Recurrent", {"cell": "rnn"}, **_RECURRENT),
    Recipe("gru", "recurrent.Recurrent", {"cell": "gru"}, **_RECURRENT),
    Recipe("lstm", "recurrent.Recurrent", {"cell": "lstm"}, **_RECURRENT),
    Recipe("attention", "recurrent.Attention", **_RECURRENT),
    Recipe("motionnet", "motionnet.MotionNet", epochs=32),
    Recipe(
        "motionnet-small", "motionnet.MotionNet", {"filters": [16, 24, 32]},
        epochs=32, references=400,
    ),
    # At about the same cost, three members or one wide network scored no better on the folds.
    # The decay, smoothing, vigour and tempo were set together; each alone is within the noise.
    Recipe(
        "motionnet-large", "pair.Pair", reads_quick_motion=True,
        epochs=52, weight_decay=0.1, label_smoothing=0.2,
        augmentation=Augmentation(vigour=0.2, tempo=0.12, drop_gyroscope=0.0),
    ),
)  # fmt: skip
NAMES = tuple(recipe.name for recipe in _RECIPES)


def find_recipe(name: str) -> Recipe:
    """A built-in recipe. Its network's settings are the defaults in that block's own source."""
    if name.lower() not in NAMES:
        raise HarError(f"there is no model named {name!r}. Choose from {', '.join(NAMES)}.")
    recipe = _RECIPES[NAMES.index(name.lower())]
    return replace(recipe, architecture=default_settings(recipe.network) | recipe.architecture)
