"""From parsed options to the things that they name."""

import os
from argparse import Namespace
from dataclasses import fields
from typing import Any

from uci_har.data.dataset import Dataset
from uci_har.inference.model import Model
from uci_har.models.recipes import Recipe
from uci_har.sensors.hints import Hints
from uci_har.settings import read_settings
from uci_har.storage import check_writable
from uci_har.training.evaluation import load_for


def dataset(options: Namespace, recipe: Recipe, model: Model | str | None = None) -> Dataset:
    """For a command that does not train, the data is not split."""
    table = {"label": options.label, "subject": options.subject}
    split_seed = getattr(options, "split_seed", None)
    return load_for(
        model, recipe, options.data, hints=hints(options), split_seed=split_seed, **table
    )


def check_destinations(
    options: Namespace, *paths: str | None, also_read: str | None = None
) -> None:
    read = [
        options.data or os.environ.get("UCI_HAR_DATA"),
        getattr(options, "config", None),
        also_read,
    ]
    check_writable(*paths, inputs=read)


def hints(options: Namespace) -> Hints:
    given = vars(options)
    return Hints(
        **{field.name: given[field.name] for field in fields(Hints) if field.name in given}
    )


def settings(options: Namespace) -> dict[str, Any]:
    """The configuration file's settings, overridden by the flags."""
    flags = {name: getattr(options, name) for name in ("epochs", "batch_size", "learning_rate")}
    given = {name: value for name, value in flags.items() if value is not None}
    return (read_settings(options.config) if options.config else {}) | dict(options.set) | given


def seeds(options: Namespace) -> range:
    return range(options.seed, options.seed + options.seeds)
