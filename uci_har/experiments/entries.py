"""From models, settings and a grid to the entries of an experiment."""

import itertools
import logging
import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from uci_har.data.dataset import Dataset
from uci_har.errors import HarError
from uci_har.experiments.experiment import Entry, check_size
from uci_har.inference.model import Model
from uci_har.models.own import ANY_CLASSES, OwnModel, is_classifier
from uci_har.models.recipes import Recipe
from uci_har.settings import no_such_setting, plain_name, plain_value
from uci_har.training.train import new_model

DATA_SETTINGS = ("view", "window", "rate")
"""The settings that decide which rows are loaded."""
SHAPE = "shape"
"""The setting that fixes the shape of a classifier's rows."""
PARAMETER = "classifier__"
"""What comes before the name of one of a classifier's own parameters, to make it a setting."""

Contender = Recipe | OwnModel
Settings = Mapping[str, Any]
Grid = Mapping[str, Sequence[Any]]
Load = Callable[[Recipe, Settings], Dataset]

log = logging.getLogger(__name__)


def entries_of(
    models: Mapping[str, Contender], load: Load, settings: Settings, grid: Grid
) -> dict[str, Entry]:
    """Each model at each point of the grid, by name. A setting goes to the models that have it."""
    entries = {}
    for name, model in models.items():
        for point in _points(_taken_by(model, grid)):
            values = (f"{key}={plain_value(value)}" for key, value in point.items())
            label = " ".join([name, *values])
            entries[label] = _entry(model, load, _taken_by(model, settings) | point)
    return entries


def grid_entries(recipe: Recipe, data: Dataset, settings: Settings, grid: Grid) -> dict[str, Entry]:
    """`entries_of` for one recipe, on data that is already loaded."""
    check_settings([recipe], settings, grid)
    return entries_of({recipe.name: recipe}, lambda *_: data, settings, grid)


def check_settings(models: Collection[Contender], settings: Settings, grid: Grid) -> None:
    """Refuse a bad value, or a setting that no model has, before any data is read."""
    for name, values in grid.items():
        if not (isinstance(values, list | tuple | range | np.ndarray) and len(values)):
            raise HarError(f"the grid needs a list of values for {name}, not {values!r}.")
    check_size(math.prod(map(len, grid.values())))
    alternatives = [(name, value) for name, values in grid.items() for value in values]
    for name, value in [*settings.items(), *alternatives]:
        takers = [model for model in models if _takes(model, name)]
        if not takers and name.startswith(PARAMETER):
            raise HarError(f"no classifier has the parameter {name.removeprefix(PARAMETER)!r}.")
        if not takers:
            known = dict.fromkeys(key for model in models for key in _defaults(model))
            raise no_such_setting(name, known, " or ".join(model.name for model in models))
        for model in takers:
            if name != SHAPE and not name.startswith(PARAMETER):
                recipe_of(model).with_settings(**{name: value})


def _points(grid: Grid) -> Iterator[dict[str, Any]]:
    for values in itertools.product(*grid.values()):
        yield dict(zip(grid, values, strict=True))


def _entry(model: Contender, load: Load, settings: Settings) -> Entry:
    if is_classifier(model):
        return _classifier_entry(model, load, settings)
    data = load(recipe_of(model), settings)
    initial = new_model(model, data, settings)
    # A parameter that is still to be drawn has one number as its centre. Given values differ.
    centres = (p.centre for p in initial.graph.parameters.values() if p.trainable)
    if isinstance(model, OwnModel) and any(np.ptp(centre) > 0 for centre in centres):
        log.warning(
            "%s has weights already, and every run starts from them. If they were learnt from "
            "people who are scored here, its scores are too high.", model.name,
        )  # fmt: skip
    return Entry(initial, data)


def _classifier_entry(own: OwnModel, load: Load, settings: Settings) -> Entry:
    """With rows in the likeliest shape that it can take. If it takes none, its fit will say why."""
    from uci_har.experiments import classifiers  # which loads scikit-learn

    prefixed = {k: v for k, v in settings.items() if k.startswith(PARAMETER)}
    parameters = {name.removeprefix(PARAMETER): value for name, value in prefixed.items()}
    others = {plain_name(name): value for name, value in settings.items() if name not in prefixed}
    shapes = classifiers.likely_shapes(classifiers.build_estimator(own, ANY_CLASSES, parameters))
    if SHAPE in others:
        shapes = [others.pop(SHAPE)]
        if shapes[0] not in list(classifiers.AXES):
            choices = ", ".join(classifiers.AXES)
            raise HarError(f"{SHAPE} cannot be {shapes[0]!r}. Choose from {choices}.")

    def given(shape: str) -> tuple[classifiers.Classifier, Dataset]:
        view = "features" if shape == classifiers.FLAT else "motion"
        data = load(own.recipe, {"view": view} | others)
        data.schema.check_window_and_rate(data.name, others.get("window"), others.get("rate"))
        if data.schema.per_step:
            raise HarError(f"a label per step needs rnn, gru or lstm, not {own.name}.")
        estimator = classifiers.build_estimator(own, len(data.schema.classes), parameters)
        return classifiers.Classifier(own.name, estimator, shape), data

    if len(shapes) > 1:
        for classifier, data in map(given, shapes):
            if classifier.can_take(data):
                return Entry(classifier, data)
    return Entry(*given(shapes[0]))


def _taken_by(model: Contender, settings: Settings) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if _takes(model, name)}


def _takes(model: Contender, name: str) -> bool:
    if name.startswith(PARAMETER):
        from uci_har.experiments.classifiers import has_parameter  # which loads scikit-learn

        return is_classifier(model) and has_parameter(model, name.removeprefix(PARAMETER))
    return plain_name(name) in map(plain_name, _defaults(model))


def _defaults(model: Contender) -> dict[str, Any]:
    """A classifier has no epochs or learning rate of ours, whatever its own are called."""
    settings = recipe_of(model).settings
    if is_classifier(model):
        return {name: settings[name] for name in DATA_SETTINGS if name in settings} | {SHAPE: ""}
    return settings


def recipe_of(model: Contender | Model) -> Recipe:
    return model if isinstance(model, Recipe) else model.recipe
