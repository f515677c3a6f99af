"""From parsed options to the things that they name."""

import os
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from uci_har.api import Trainable, load_for
from uci_har.data import uci
from uci_har.data.dataset import OFFICIAL, Dataset
from uci_har.data.request import Request
from uci_har.data.sources import BUILT_IN, default_source
from uci_har.errors import HarError
from uci_har.models.own import file_of
from uci_har.sensors.hints import Hints
from uci_har.settings import read_settings
from uci_har.storage import check_writable


def dataset(options: Namespace, trainable: Trainable, settings: dict[str, Any]) -> Dataset:
    return dataset_at(options, trainable, options.data, settings)


def dataset_at(
    options: Namespace, trainable: Trainable, source: str | Path | None, settings: Mapping[str, Any]
) -> Dataset:
    """For a command that does not train, the data is not split."""
    split_seed = getattr(options, "split_seed", None)
    data = load_for(trainable, source, settings, split_seed, **_data_flags(options))
    if split_seed and data.split == OFFICIAL:
        raise HarError(f"`--split-seed` does not apply to {data.name}, which has its own test set.")
    return data


def uci_source(options: Namespace) -> Path | None:
    """Where UCI HAR is. None if `--data` names other data, or a flag for other data is given."""
    source = options.data or default_source()
    if source in BUILT_IN or options.split_seed or Request(**_data_flags(options)).flags:
        return None
    return uci.locate(Path(source).expanduser())


def _data_flags(options: Namespace) -> dict[str, Any]:
    flags = {name: getattr(options, name) for name in ("keep", "drop", "background")}
    return flags | {"hints": Hints.among(vars(options))}


def check_destinations(
    options: Namespace, *paths: str | None, also_read: str | None = None
) -> None:
    """Refuse `paths` that cannot be written, or that would replace one of the command's inputs."""
    data = options.data or os.environ.get("UCI_HAR_DATA")
    sources = data if isinstance(data, list) else [data]
    models = getattr(options, "models", None) or [getattr(options, "model", "")]
    inputs = [*sources, *map(file_of, models), getattr(options, "config", None), also_read]
    check_writable(*paths, inputs=inputs)
    if folder := getattr(options, "figures", None):
        check_writable(Path(folder, "figure.pdf"))


def settings(options: Namespace) -> dict[str, Any]:
    """The configuration file's settings, overridden by the flags."""
    flags = {name: getattr(options, name) for name in ("epochs", "batch_size", "learning_rate")}
    given = {name: value for name, value in flags.items() if value is not None}
    return (read_settings(options.config) if options.config else {}) | dict(options.set) | given


def seeds(options: Namespace) -> range:
    return range(options.seed, options.seed + options.seeds)
