"""From parsed options to the things that they name."""

from argparse import Namespace
from typing import Any

from uci_har.data.dataset import Dataset
from uci_har.data.sources import load_data
from uci_har.settings import read_settings


def dataset(options: Namespace, view: str) -> Dataset:
    return load_data(
        options.data,
        view,
        label=options.label,
        subject=options.subject,
        split_seed=options.split_seed,
    )


def settings(options: Namespace) -> dict[str, Any]:
    """The configuration file's settings, overridden by the flags."""
    flags = {name: getattr(options, name) for name in ("epochs", "batch_size", "learning_rate")}
    given = {name: value for name, value in flags.items() if value is not None}
    return (read_settings(options.config) if options.config else {}) | dict(options.set) | given


def seeds(options: Namespace) -> range:
    return range(options.seed, options.seed + options.seeds)
