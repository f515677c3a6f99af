"""A Dataset from NumPy's `.npz`."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd

from uci_har.data import recordings, tables
from uci_har.data.arrays import describe, from_arrays
from uci_har.data.corpus import is_corpus_file
from uci_har.data.dataset import Dataset
from uci_har.data.npzfile import read_npz
from uci_har.data.request import Request
from uci_har.errors import HarError
from uci_har.sensors.groups import PERSON

log = logging.getLogger(__name__)


def load(path: Path, request: Request) -> Dataset:
    """`x`, `y` and optionally `subjects`; or the same with `_train` and `_test` after each name.

    `tokens` in place of `x` marks integer tokens. So does an integer `x` with a label per step.
    A file of the corpus holds recordings, and is cut into windows.
    """
    if is_corpus_file(path):
        return recordings.load(path, [], request)
    arrays, training_counts = _read(path)
    label = (request.hints.label or "y").lower()
    subject = _subject(arrays, request)
    rows = "tokens" if "tokens" in arrays else "x"
    for name in filter(None, (rows, label, subject)):
        if name not in arrays:
            raise HarError(
                f"{path} has no array {name!r}, only {', '.join(sorted(arrays))}. It needs `x` (or "
                "`tokens`) and `y`, or else `x_train`, `y_train`, `x_test` and `y_test`. "
                "`--label` and `--subject` name other arrays."
            )
    if unused := set(arrays) - {rows, label, subject}:
        log.warning("Not used in %s: %s.", path, ", ".join(sorted(unused)))
    x, y = arrays[rows], arrays[label]
    subjects = arrays[subject] if subject else None
    counts = {name: n for name, n in training_counts.items() if name in (rows, label, subject)}
    if len(set(counts.values())) > 1:
        found = ", ".join(f"{name}_train has {count}" for name, count in counts.items())
        raise HarError(f"the training arrays in {path} should have as many rows each: {found}.")
    is_test = None
    if counts:
        name, count = counts.popitem()
        is_test = np.arange(len(arrays[name])) >= count
    tokens = rows == "tokens" or (x.dtype.kind in "iu" and x.ndim == 2 and y.shape == x.shape)
    if tokens or x.ndim != 2:
        request.allow_only({"label", "subject"}, f"the sequences in {path}")
        return from_arrays(
            x, y, subjects,
            is_test=is_test, tokens=tokens, name=str(path), split_seed=request.split_seed,
        )  # fmt: skip
    request.allow_only({"label", "subject", "keep", "drop"}, f"the table in {path}")
    describe(x, y, subjects)  # refuses arrays that are no table
    numbers = [str(number) for number in range(x.shape[1])]
    table = pd.DataFrame(x if x.dtype.kind == "f" else x.astype(float), columns=numbers)
    return tables.dataset_of(str(path), table, y.ravel(), subjects, is_test, request)


def _read(path: Path) -> tuple[dict[str, np.ndarray], dict[str, int]]:
    """The arrays by their names in lower case, with each `_train` and `_test` pair joined.

    For each joined array, it also gives the number of training rows, which come first.
    """
    arrays, training_counts = read_npz(path), {}
    try:
        for stem in [name.removesuffix("_train") for name in arrays if name.endswith("_train")]:
            pair = [arrays.pop(f"{stem}_train"), arrays.pop(f"{stem}_test")]
            arrays[stem] = np.concatenate(pair)
            training_counts[stem] = len(pair[0])
    except (KeyError, TypeError, ValueError) as error:  # no such pair, or an unlike one
        raise HarError(f"cannot read {path} as a .npz of plain arrays: {error}.") from error
    return arrays, training_counts


def _subject(arrays: dict[str, np.ndarray], request: Request) -> str | None:
    if request.hints.subject:
        return None if request.ignores_people else request.hints.subject.lower()
    for name in sorted(arrays, key=lambda name: name != "subjects"):
        singular = name.removesuffix("s").replace("_", " ")
        if PERSON.fullmatch(singular) or singular in ("group", "people", "id"):
            return name
    return None
