"""Presenting data to a model that was trained on other data."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from uci_har.data.activities import usual_name
from uci_har.data.dataset import UNLABELLED, Dataset, Samples
from uci_har.data.protocol import listed
from uci_har.data.spec import Schema
from uci_har.errors import HarError

log = logging.getLogger(__name__)


def align_to_model(data: Dataset, schema: Schema, new_classes: bool = False) -> Dataset:
    """`data` in its `aligned_schema`: the model's order of columns, and its names for classes."""
    target, order = aligned_schema(data, schema, new_classes), _column_order(data, schema)
    ours, matched = data.schema, match_classes(data.schema.classes, schema.classes)
    number_of = {name: number for number, name in enumerate(target.classes)}
    numbers = [number_of.get(matched.get(name, name), UNLABELLED) for name in ours.classes]
    renumbered = np.array([*numbers, UNLABELLED], np.int32)  # so that -1 stays -1

    def converted(rows: Samples) -> Samples:
        x = rows.x if order is None else np.ascontiguousarray(rows.x[..., order])
        target.checked(x)
        rows = replace(rows, x=x, y=renumbered[rows.y])
        return rows[rows.y != UNLABELLED] if UNLABELLED in numbers and rows.y.ndim == 1 else rows

    return replace(data, schema=target, train=converted(data.train), test=converted(data.test))


def aligned_schema(data: Dataset, schema: Schema, new_classes: bool) -> Schema:
    """What the rows of `data` are to a model of `schema`, if it can take them.

    With `new_classes`, the classes are those of the data: first the model's, then the others.
    Without, they are the model's, and rows of any other are left out.
    """
    ours, order = data.schema, _column_order(data, schema)
    if ours.sensors and schema.sensors:
        if extra := set(ours.sensors) - set(schema.sensors):
            raise HarError(
                f"the model was trained without {min(extra)}, which {data.name} includes. "
                "Recordings can be loaded without it: see `sensors` in `load_data`."
            )
        optional = {"gyroscope"} if ours.is_motion_signals else set()
        if lacking := set(schema.sensors) - set(ours.sensors) - optional:
            raise HarError(f"the model needs {min(lacking)}, which {data.name} lacks.")
    is_cut_alike = (ours.window, ours.sample_rate) == (schema.window, schema.sample_rate)
    if ours.view and schema.view and not is_cut_alike:
        raise HarError(
            f"the model takes windows of {schema.window} samples at {schema.sample_rate:g} Hz, but "
            f"{data.name} has {ours.window} at {ours.sample_rate:g} Hz. A saved model cannot "
            "change its `window` or `rate`: leave them out, or train a new model."
        )
    shape = ours.shape if order is None else (*ours.shape[:-1], len(order))
    if (shape, ours.per_step) != (schema.shape, schema.per_step):
        labels = {False: "a label per row", True: "a label per step"}
        raise HarError(
            f"the model takes rows of shape {schema.shape} with {labels[schema.per_step]}, but "
            f"{data.name} has {ours.shape} with {labels[ours.per_step]}."
        )
    matched = match_classes(ours.classes, schema.classes)
    if not (matched or new_classes):
        raise HarError(
            f"the model does not know the class {ours.classes[0]!r}, only "
            f"{', '.join(schema.classes)}. `uci-har train FILE --data ...` teaches it new ones."
        )
    if not new_classes:
        return schema
    kept = [name for name in schema.classes if name in matched.values()]
    added = [name for name in ours.classes if name not in matched]
    # What a model learns next, it learns from the sensors that the new data has.
    sensors = ours.sensors if ours.is_motion_signals else schema.sensors
    return replace(schema, classes=(*kept, *added), sensors=sensors, filtered=ours.filtered)


def match_classes(ours: Sequence[str], models: Sequence[str]) -> dict[str, str]:
    """The model's name for each of our classes that it knows. Two of ours never become one."""
    matched: dict[str, str] = {}
    for spelling in (str, str.casefold, usual_name):
        free = {spelling(name): name for name in models if name not in matched.values()}
        for name in ours:
            if name not in matched and spelling(name) in free:
                matched[name] = free.pop(spelling(name))
    return matched


def name_matches(ours: Sequence[str], models: Sequence[str], unmatched: str) -> None:
    """Say which classes were taken for the model's; and after `unmatched`, which were not."""
    matched = match_classes(ours, models)
    if respelt := [f"{name} is {same}" for name, same in matched.items() if name != same]:
        log.info("In the model's words, %s.", listed(respelt))
    if others := [name for name in ours if name not in matched]:
        log.warning("%s: %s.", unmatched, listed(others))


def _column_order(data: Dataset, schema: Schema) -> list[int] | None:
    columns = data.schema.columns
    if not columns or not schema.columns or columns == schema.columns:
        return None
    position = {name.casefold(): index for index, name in enumerate(columns)}
    if missing := [name for name in schema.columns if name.casefold() not in position]:
        raise HarError(
            f"the model takes rows of shape {schema.shape} with the column {missing[0]!r}, which "
            f"{data.name} lacks. Give `--data` the kind of data that it was trained on."
        )
    return [position[name.casefold()] for name in schema.columns]
