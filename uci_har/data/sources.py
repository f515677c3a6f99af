"""From what the user typed after `--data` to a Dataset."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from uci_har.data import arrays, demo, download, uci
from uci_har.data.dataset import Dataset
from uci_har.data.request import Request
from uci_har.data.sine import Sine
from uci_har.data.spec import VIEWS
from uci_har.errors import HarError
from uci_har.sensors.hints import Hints
from uci_har.settings import read_settings

BUILT_IN = ("demo", "sine", "breast-cancer")


def load_data(
    source: str | Path | None = None,
    view: str = "motion",
    *,
    label: str | None = None,
    subject: str | None = None,
    keep: Sequence[str] = (),
    drop: Sequence[str] = (),
    background: str | None = None,
    split_seed: int | None = 0,
    hints: Hints | None = None,
    sensors: tuple[str, ...] = (),
    features: tuple[str, ...] | None = None,
    per_step: bool = False,
    window: int | None = None,
    rate: float | None = None,
) -> Dataset:
    """Load a path or a built-in name; by default `$UCI_HAR_DATA`, `data/`, or the download.

    Args:
        view: one of `VIEWS`. Each recipe names the one that it takes.
        label, subject: the names of those columns. The subject "none" ignores who is who.
        keep, drop: columns of a table that are features, or are not, whatever they look like.
        background: a class for the unlabelled stretches of recordings, which are otherwise unused.
        split_seed: chooses the test rows, where the data comes without a test set. With None,
            all its rows are test rows.
        hints: what recordings do not say themselves.
        sensors: read only these from recordings. For a saved model, give `model.schema.sensors`.
        features: use just these columns of a table. For a saved model, `model.schema.columns`.
        per_step: label each sample of a recording, not each window.
        window, rate: cut recordings into windows of so many samples, at so many Hz. By default
            they last 2.56 s, at 50 Hz.
    """
    if view not in VIEWS:
        raise HarError(f"unknown view {view!r}. Choose from {', '.join(VIEWS)}.")
    hints = hints or Hints()
    hints = replace(hints, label=label or hints.label, subject=subject or hints.subject)
    request = Request(
        view=view,
        split_seed=split_seed,
        hints=hints,
        keep=tuple(keep),
        drop=tuple(drop),
        background=background,
        sensors=sensors,
        features=features,
        per_step=per_step,
        window=window,
        rate=rate,
    )
    data = _load(source or default_source(), request)
    data.schema.check_window_and_rate(data.name, window, rate)
    return data


def _load(source: str | Path, request: Request) -> Dataset:
    if source in BUILT_IN:
        request.allow_only(set(), f"the built-in data {source}")
    if source == "demo":
        return demo.load(request.view)
    if source == "sine":
        return Sine().dataset(request.split_seed or 0)
    if source == "breast-cancer":
        return arrays.load_breast_cancer(request.split_seed)
    return _load_path(Path(source).expanduser(), request)


def default_source() -> str | Path:
    return os.environ.get("UCI_HAR_DATA") or download.find_or_download()


def _load_path(path: Path, request: Request) -> Dataset:
    if not path.exists():
        raise HarError(
            f"{path} does not exist. `--data` takes a path, demo, sine or breast-cancer."
        )
    if path.suffix.lower() == ".json":
        request.allow_only(set(), f"{path}, which sets the sine generator")
        return Sine.with_settings(read_settings(path)).dataset(request.split_seed or 0)
    if found := uci.locate(path):
        request.allow_only(set(), f"UCI HAR ({found})")
        return uci.load(found, request.view)

    from uci_har.data import npz, recordings, series, tables  # these load pandas
    from uci_har.sensors.files import members

    if path.suffix.lower() == ".npz":
        return npz.load(path, request)
    files = members(path)
    if series.is_series_data(path, files):
        return series.load(path, files, request)
    if parts := tables.find(path, files, request):
        return tables.load(str(path), parts, request)
    return recordings.load(path, files, request)
