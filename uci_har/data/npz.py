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
    arrays, is_test = _read(path)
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


def _read(path: Path) -> tuple[dict[str, np.ndarray], np.ndarray | None]:
    """The arrays by their names in lower case, and which rows are test rows if they say."""
    arrays, is_test = read_npz(path), None
    try:
        for stem in [name.removesuffix("_train") for name in arrays if name.endswith("_train")]:
            pair = [arrays.pop(f"{stem}_train"), arrays.pop(f"{stem}_test")]
            arrays[stem] = np.concatenate(pair)
            is_test = np.repeat([False, True], [len(part) for part in pair])
    except (KeyError, TypeError, ValueError) as error:  # no such pair, or an unlike one
        raise HarError(f"cannot read {path} as a .npz of plain arrays: {error}.") from error
    return arrays, is_test


def _subject(arrays: dict[str, np.ndarray], request: Request) -> str | None:
    if request.hints.subject:
        return None if request.ignores_people else request.hints.subject.lower()
    for name in sorted(arrays, key=lambda name: name != "subjects"):
        singular = name.removesuffix("s").replace("_", " ")
        if PERSON.fullmatch(singular) or singular in ("group", "people", "id"):
            return name
    return None
