"""A scikit-learn classifier as one of an experiment's models."""

import hashlib
import io
import random
import sys
import time
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, redirect_stderr, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone, is_regressor

from uci_har.data.dataset import Dataset, Samples
from uci_har.data.spec import InputSpec
from uci_har.errors import HarError
from uci_har.experiments import portable
from uci_har.models.assembly import describe_rows
from uci_har.models.own import ANY_CLASSES, OwnModel, users_code
from uci_har.training.fit import Diverged

FLAT, STEPS_FIRST, CHANNELS_FIRST = "flat", "steps-first", "channels-first"
AXES = {FLAT: "features", STEPS_FIRST: "steps, channels", CHANNELS_FIRST: "channels, steps"}
"""The shapes in which rows can be given, with the axes after the first."""
TRIAL_ROWS = 12
"""Of each class, in the small fit that shows whether a classifier can take a shape."""


class Answers(NamedTuple):
    """`predicted` need not be the likeliest class, as when a threshold was tuned."""

    predicted: np.ndarray
    probabilities: np.ndarray | None
    fit_seconds: float


@dataclass(frozen=True, eq=False)
class Classifier:
    """An unfitted estimator, and which of `AXES` its rows have."""

    name: str
    estimator: Any
    shape: str

    @property
    def digest(self) -> str:
        with users_code(f"{self.name} cannot be pickled"):
            return hashlib.sha256(portable.content([self.estimator, self.shape])).hexdigest()

    def input(self, spec: InputSpec) -> str:
        """What it is given, in words."""
        shape = self._arranged(np.empty((1, *spec.shape))).shape[1:]
        axes = f", as (n, {AXES[self.shape]})" if len(shape) > 1 else ""
        flattened = ", flattened" if len(shape) < len(spec.shape) else ""
        return describe_rows(spec, shape) + axes + flattened

    def answers(self, training: Samples, x: np.ndarray, classes: int, seed: int) -> Answers:
        """Fit a fresh copy on `training`, and classify the rows `x`."""
        rows, x = self._arranged(training.x), self._arranged(x)
        failure = f"{self.name} failed on rows of shape {rows.shape}"
        with users_code(failure), _seeded_globally(seed):
            estimator, began = _seeded(self.estimator, seed), time.perf_counter()
            estimator.fit(rows, training.y.astype(np.int64))
            seconds = time.perf_counter() - began
            predicted, probabilities = np.ravel(estimator.predict(x)), None
            if len(predicted) != len(x) or not np.isin(predicted, range(classes)).all():
                raise HarError(f"`predict` should give each row a class from 0 to {classes - 1}.")
            if hasattr(estimator, "predict_proba"):
                probabilities = _for_every_class(estimator, estimator.predict_proba(x), classes)
                if probabilities.shape != (len(x), classes):
                    raise HarError(f"its probabilities have the shape {probabilities.shape}.")
        if probabilities is not None and not np.isfinite(probabilities).all():
            raise Diverged(f"training {self.name} diverged: its probabilities are not numbers.")
        return Answers(predicted.astype(np.int64), probabilities, seconds)

    def can_take(self, data: Dataset) -> bool:
        """Whether it fits and answers on a few training rows."""
        labels = data.train.y
        of_each = [np.flatnonzero(labels == label)[:TRIAL_ROWS] for label in np.unique(labels)]
        few = data.train[np.concatenate(of_each)]
        try:
            with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):
                self.answers(few, few.x, len(data.schema.classes), seed=0)
        except HarError as error:
            return isinstance(error, Diverged)
        return True

    def _arranged(self, x: np.ndarray) -> np.ndarray:
        """A copy, which the estimator may write to."""
        if self.shape == FLAT or x.ndim == 2:
            return x.reshape(len(x), -1).copy()
        return (x.swapaxes(1, 2) if self.shape == CHANNELS_FIRST else x).copy()


def build_estimator(own: OwnModel, classes: int, parameters: Mapping[str, Any]) -> Any:
    """An unfitted copy, with some of its own `parameters` changed."""
    estimator = own.build(classes, {})
    with users_code(f"{own.name} cannot be set up"):
        if _is_regressor(estimator):
            raise HarError("it is a regressor, not a classifier.")
        if clone(estimator, safe=False) is estimator:  # as scikit-learn's FrozenEstimator is
            raise HarError("it cannot be fitted afresh, so it may have seen the people scored.")
        estimator = clone(estimator, safe=False)
        if parameters:
            estimator.set_params(**parameters)
    return estimator


def has_parameter(own: OwnModel, name: str) -> bool:
    """By the first part of the name, as skorch lists `module` but not `module__units`."""
    return name.partition("__")[0] in _parameters(own.build(ANY_CLASSES, {}))


def likely_shapes(estimator: Any) -> list[str]:
    """Best first, by the conventions of the libraries that it is made from."""
    parts = [estimator, *_parameters(estimator).values()]
    libraries = {kind.__module__.partition(".")[0] for part in parts for kind in type(part).__mro__}
    if libraries & {"aeon", "sktime"}:
        return [CHANNELS_FIRST]
    if "skorch" in libraries:
        return [CHANNELS_FIRST, STEPS_FIRST, FLAT]
    return [FLAT, STEPS_FIRST, CHANNELS_FIRST]


def _is_regressor(estimator: Any) -> bool:
    with suppress(AttributeError):  # a library that has not kept up with scikit-learn's tags
        return is_regressor(estimator)
    return False


def _parameters(estimator: Any) -> dict[str, Any]:
    return estimator.get_params(deep=True) if hasattr(estimator, "get_params") else {}


def _seeded(estimator: Any, seed: int) -> Any:
    """A fresh copy, with the seed as every `random_state` in it."""
    fresh = clone(estimator, safe=False)
    if names := [name for name in _parameters(fresh) if name.split("__")[-1] == "random_state"]:
        fresh.set_params(**dict.fromkeys(names, seed))
    return fresh


@contextmanager
def _seeded_globally(seed: int) -> Iterator[None]:
    """For estimators with no `random_state`, such as skorch's. The states are put back after."""
    with ExitStack() as restore:
        restore.callback(random.setstate, random.getstate())
        restore.callback(np.random.set_state, np.random.get_state())
        random.seed(seed)
        np.random.seed(seed)
        if torch := sys.modules.get("torch"):
            restore.callback(torch.set_rng_state, torch.get_rng_state())
            torch.manual_seed(seed)
        yield


def _for_every_class(estimator: Any, probabilities: np.ndarray, classes: int) -> np.ndarray:
    """A class that the training rows lacked has no column yet."""
    if probabilities.shape[1] >= classes:
        return probabilities
    complete = np.zeros((len(probabilities), classes))
    complete[:, estimator.classes_] = probabilities
    return complete
