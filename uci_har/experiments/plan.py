"""From what a comparison asks for to an experiment for each data set."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any

from uci_har.data.dataset import Dataset
from uci_har.engines.devices import select_engine
from uci_har.errors import HarError
from uci_har.experiments.entries import (
    DATA_SETTINGS,
    Contender,
    Grid,
    Load,
    Settings,
    check_settings,
    entries_of,
)
from uci_har.experiments.experiment import Entry, Experiment, check_size
from uci_har.models.own import is_classifier
from uci_har.models.recipes import Recipe

Source = Dataset | str | Path | None
LoadFor = Callable[[Recipe, str | Path | None, Settings], Dataset]
"""From a source to the data that a recipe takes with some settings."""


@dataclass(frozen=True)
class Protocol:
    """How the models are scored, and where."""

    seeds: Sequence[int] = (0,)
    folds: int | None = None
    leave_one_person_out: bool = False
    validate: bool = False
    engine: str = "auto"
    ctx: str = "cpu"
    cluster: str | None = None

    def __post_init__(self) -> None:
        if self.folds is not None and not (isinstance(self.folds, Integral) and self.folds >= 2):
            raise HarError(f"folds should be a whole number of at least 2, not {self.folds}.")
        if self.folds and self.leave_one_person_out:
            raise HarError("give `folds` or `leave_one_person_out`, not both.")

    def experiment(self, models: Mapping[str, Entry]) -> Experiment:
        folds = None if self.folds is None else int(self.folds)  # it may be a NumPy integer
        experiment = Experiment(models, self.seeds, folds, self.validate, self.engine, self.ctx)
        if self.leave_one_person_out:
            experiment = experiment.leaving_one_person_out()
        experiment.check()
        return experiment


def plan_comparison(
    models: Mapping[str, Contender], sources: Sequence[Source], load_for: LoadFor,
    settings: Settings, grid: Grid, protocol: Protocol,
) -> list[Experiment]:  # fmt: skip
    """All the data is loaded now, so that no fault in it comes to light after hours of training."""
    if not sources:
        raise HarError("no data was given.")
    if grid and not protocol.folds:
        raise HarError("a grid needs `--folds`, so that nothing is chosen on the test set.")
    if "view" in grid and any(isinstance(source, Dataset) for source in sources):
        raise HarError("a Dataset has one view. For a grid of them, give the data's path.")
    check_settings(models.values(), settings, grid)
    # On a cluster, it is the workers that need the engine and the card.
    if not (protocol.cluster or all(map(is_classifier, models.values()))):
        select_engine(protocol.engine, protocol.ctx)
    once_each = {id(s) if isinstance(s, Dataset) else str(s): s for s in sources}.values()
    return [
        protocol.experiment(entries_of(models, _loader(source, load_for), settings, grid))
        for source in once_each
    ]


def seeds_from(seeds: int | Iterable[int]) -> list[int]:
    """So many seeds from 0, or just these."""
    if isinstance(seeds, Integral):
        check_size(int(seeds))
        seeds = range(int(seeds))
    given = list(seeds) if isinstance(seeds, Iterable) else []
    if not (given and all(isinstance(seed, Integral) and seed >= 0 for seed in given)):
        raise HarError("seeds should be a count of at least 1, or a list of whole numbers from 0.")
    return list(dict.fromkeys(map(int, given)))


def _loader(source: Source, load_for: LoadFor) -> Load:
    """It loads the source once for each form in which some model takes it."""
    loaded: dict[tuple[Any, ...], Dataset] = {}

    def load(recipe: Recipe, settings: Settings) -> Dataset:
        if isinstance(source, Dataset):
            return source
        values = recipe.with_settings(**settings).settings
        per_step = values.get("head") == "step"
        form = (*(values.get(name) for name in DATA_SETTINGS), per_step)
        if form not in loaded:
            loaded[form] = load_for(recipe, source, settings)
        return loaded[form]

    return load
