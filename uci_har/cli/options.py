"""From parsed options to the things that they name."""

from argparse import Namespace
from dataclasses import fields
from typing import Any

from uci_har.data.dataset import Dataset
from uci_har.inference.model import Model
from uci_har.models.recipes import Recipe
from uci_har.sensors.hints import Hints
from uci_har.settings import read_settings
from uci_har.training.train import load_for


def dataset(options: Namespace, recipe: Recipe, model: Model | str | None = None) -> Dataset:
    table = {"label": options.label, "subject": options.subject, "split_seed": options.split_seed}
    return load_for(model, recipe, options.data, hints=hints(options), **table)


def hints(options: Namespace) -> Hints:
    return Hints(**{field.name: getattr(options, field.name) for field in fields(Hints)})


def settings(options: Namespace) -> dict[str, Any]:
    """The configuration file's settings, overridden by the flags."""
    flags = {name: getattr(options, name) for name in ("epochs", "batch_size", "learning_rate")}
    given = {name: value for name, value in flags.items() if value is not None}
    return (read_settings(options.config) if options.config else {}) | dict(options.set) | given


def seeds(options: Namespace) -> range:
    return range(options.seed, options.seed + options.seeds)
