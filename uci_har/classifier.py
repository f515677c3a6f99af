"""Any recipe as a scikit-learn classifier."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from uci_har.api import train
from uci_har.data.arrays import describe
from uci_har.data.dataset import OFFICIAL, Dataset

FLOATS = (np.float64, np.float32)


class ActivityClassifier(ClassifierMixin, BaseEstimator):
    """Takes (rows, features) or (rows, steps, channels). The trained Model is `model_`.

    Args:
        model: a recipe's name, or a Recipe.
        epochs, batch_size, learning_rate: None keeps the recipe's own.
        settings: any other changes to the recipe.
        columns: a phone Dataset's `schema.columns`, to treat the rows as its windows.
    """

    def __init__(
        self,
        model: Any = "linear",
        *,
        epochs: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        settings: dict[str, Any] | None = None,
        columns: Sequence[str] = (),
        engine: str = "auto",
        ctx: str = "cpu",
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.model = model
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.settings = settings
        self.columns = columns
        self.engine = engine
        self.ctx = ctx
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        x, labels = validate_data(self, X, y, allow_nd=True, dtype=FLOATS)
        check_classification_targets(labels)
        self.classes_, numbers = np.unique(labels, return_inverse=True)
        schema, rows = describe(x, numbers, columns=self.columns)

        given = {name: getattr(self, name) for name in ("epochs", "batch_size", "learning_rate")}
        settings = (self.settings or {}) | {k: v for k, v in given.items() if v is not None}
        if isinstance(self.random_state, int):
            seed = self.random_state
        else:
            seed = int(check_random_state(self.random_state).randint(1 << 31))
        if schema.view:  # so the recipe takes the rows as given, whichever view it prefers
            settings.setdefault("view", schema.view)
        data = Dataset("arrays", schema, rows, rows[:0], OFFICIAL)
        settings |= {"engine": self.engine, "ctx": self.ctx}
        self.model_ = train(self.model, data, seed=seed, calibrate=False, **settings)
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        x = validate_data(self, X, reset=False, allow_nd=True, dtype=FLOATS)
        engine = self.model_.engine(self.engine, self.ctx)
        probabilities = self.model_.probabilities(x, engine).astype(float)
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    def predict(self, X: ArrayLike) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags
