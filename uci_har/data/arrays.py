"""A Dataset from arrays in memory."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from uci_har.data.activities import ACTIVITIES
from uci_har.data.dataset import UNLABELLED, Dataset, Samples
from uci_har.data.spec import COMPUTED_COLUMNS, Schema
from uci_har.data.splits import with_test_set
from uci_har.errors import HarError
from uci_har.sensors.channels import SENSORS

MAX_CLASSES = 1000
MAX_VOCABULARY = 1 << 20
FAR_FROM_ZERO = 1e4
"""A column this many times its range from zero keeps under three of float32's seven digits."""


def from_arrays(
    x: np.ndarray,
    y: np.ndarray,
    subjects: np.ndarray | None = None,
    *,
    is_test: np.ndarray | None = None,
    columns: Sequence[str] = (),
    tokens: bool = False,
    name: str = "arrays",
    split_seed: int | None = 0,
) -> Dataset:
    """Make a Dataset of your own arrays.

    Args:
        x: (rows, features), (rows, steps, channels), or with `tokens` (rows, steps) integers.
        y: (rows,) labels of any kind, or (rows, steps), where -1 marks an unlabelled step.
        subjects: (rows,), who each row is from. No person is then in both training and test.
        columns: names for the last axis. Those of a phone Dataset mark the rows as its windows.
        is_test: (rows,) booleans. Without it, a quarter is held out, chosen by `split_seed`.
    """
    schema, samples = describe(x, y, subjects, columns, tokens)
    if is_test is not None:
        is_test = np.asarray(is_test, bool)
        if is_test.shape != (len(samples),):
            raise HarError(f"is_test should have the shape ({len(samples)},), not {is_test.shape}.")
    return with_test_set(name, schema, samples, is_test, split_seed)


def describe(
    x: np.ndarray,
    y: np.ndarray,
    subjects: np.ndarray | None = None,
    columns: Sequence[str] = (),
    tokens: bool = False,
) -> tuple[Schema, Samples]:
    """Check arrays, number their classes, and say what kind of rows they hold."""
    x, y = np.asarray(x), np.asarray(y)
    if x.ndim not in ((2,) if tokens else (2, 3)) or not x.size:
        raise HarError(f"x should be (rows, features) or (rows, steps, channels), not {x.shape}.")
    is_table = x.ndim == 2 and not tokens
    y = y[:, 0] if y.shape == (len(x), 1) else y
    if y.shape != x.shape[:1] and (is_table or y.shape != x.shape[:2]):
        raise HarError(f"y should hold a label per row or per step of x {x.shape}, not {y.shape}.")
    if subjects is not None:
        subjects = np.asarray(subjects)
        if subjects.shape != x.shape[:1]:
            raise HarError(f"subjects should have the shape ({len(x)},), not {subjects.shape}.")
        if (subjects != subjects).any():  # unlike `np.isnan`, this takes any dtype
            raise HarError("subjects holds NaN. Give every row its person.")
    if tokens and not (x.dtype.kind in "iuf" and np.isfinite(x).all()):
        raise HarError("tokens should be whole numbers.")
    if not is_table and x.shape[1] < 2:
        raise HarError("a sequence needs at least two steps. Give (rows, features) instead.")
    classes, numbers = number_classes(y)
    vocabulary = min(max(int(x.max()), 0) + 1, MAX_VOCABULARY) if tokens else 0
    schema = Schema(x.shape[1:], tuple(columns), vocabulary, classes=classes, per_step=y.ndim == 2)
    if schema.view and schema.columns == COMPUTED_COLUMNS[schema.view]:
        schema = replace(schema, sensors=SENSORS)
    if columns and len(columns) != x.shape[-1]:
        raise HarError(f"there are {len(columns)} column names for {x.shape[-1]} columns.")
    rows = schema.checked(x)
    if not tokens and (origin := _origin(x)):
        schema, rows = replace(schema, origin=origin), x.astype(np.float64)
    return schema, Samples(rows, numbers, subjects)


def _origin(x: np.ndarray) -> tuple[float, ...]:
    """What to subtract from each column so that float32 can hold it; empty if none needs it."""
    if x.dtype.kind not in "iuf" or x.dtype == np.float32:
        return ()
    values = x.reshape(-1, x.shape[-1])
    least = values.min(axis=0).astype(float)
    spread = values.max(axis=0) - least
    is_far = np.abs(least) > FAR_FROM_ZERO * np.where(spread > 0, spread, 1)
    return tuple(np.where(is_far, least, 0).tolist()) if is_far.any() else ()


def number_classes(labels: np.ndarray) -> tuple[tuple[str, ...], np.ndarray]:
    """The class names, and each label's number. UCI HAR's six keep their usual order."""
    if labels.dtype.kind == "S":
        labels = np.char.decode(labels, "utf-8", "replace")
    if labels.dtype.kind == "f":
        if not (np.isfinite(labels) & (labels == labels.round())).all():
            raise HarError("the labels should be class names or whole numbers, not measurements.")
        labels = labels.astype(np.int64)
    labelled = np.ones(labels.shape, bool)
    if labels.ndim == 2:
        labelled = labels != (UNLABELLED if labels.dtype.kind in "iub" else "")
    values, positions = np.unique(labels[labelled], return_inverse=True)
    found = values.astype(str).tolist()
    if not 1 <= len(found) <= MAX_CLASSES:
        raise HarError(f"the labels name {len(found)} classes; 1 to {MAX_CLASSES} are needed.")
    classes = ACTIVITIES if set(found) == set(ACTIVITIES) else tuple(found)
    numbers = np.full(labels.shape, UNLABELLED, np.int32)
    numbers[labelled] = np.array([classes.index(name) for name in found])[positions]
    return classes, numbers


def load_breast_cancer(split_seed: int | None) -> Dataset:
    from sklearn import datasets

    table = datasets.load_breast_cancer()
    labels, columns = table.target_names[table.target], table.feature_names.tolist()
    return from_arrays(
        table.data, labels, columns=columns, name="breast-cancer", split_seed=split_seed
    )
