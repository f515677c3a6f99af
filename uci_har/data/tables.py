"""A table with a label column; or a folder with `train.csv` and `test.csv`, as on Kaggle."""

import logging
import shlex
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from uci_har.data.arrays import describe
from uci_har.data.columns import reason_by_name, screen_columns
from uci_har.data.dataset import Dataset, distinct, one_spelling
from uci_har.data.layouts import are_splits, is_test_split
from uci_har.data.npzfile import MAX_BYTES
from uci_har.data.protocol import TAKEN_FOR_PEOPLE, listed
from uci_har.data.request import Request
from uci_har.data.splits import with_test_set
from uci_har.delimited import Table
from uci_har.errors import HarError
from uci_har.sensors.features import FEATURES
from uci_har.sensors.files import Bundle, Member, name_unused, open_table
from uci_har.sensors.formats import is_recording, layouts_of, spaced
from uci_har.sensors.groups import LABEL, PERSON, column_named

LABELS = ("label", "activity", "class", "target")
_LABEL, _SUBJECT = "\0label", "\0subject"  # no header can hold these
_NO_VALUE = ["", "NA", "N/A", "NAN", "#N/A"]
FIRST_SHOWN, LAST_SHOWN = 6, 3
"""Columns that a message lists from a wide table. The label is usually near one end."""

log = logging.getLogger(__name__)


def find(path: Path, files: list[Member], request: Request) -> list[Table]:
    """The one table at `path`, or its training and test tables; none if it holds recordings."""
    landmarks = [request.hints.label.strip().casefold()] if request.hints.label else LABELS
    are_features = bool(request.keep or request.features)
    if path.is_dir() or path.suffix.lower() == ".zip":
        pair = [[f for f in files if f.stem == s and not f.skipped] for s in ("train", "test")]
        if any(len(named) != 1 for named in pair):
            return []
        used = [named[0] for named in pair]
        tables = [file.table(landmarks) for file in used]
    elif len(files) > 1 and not are_features and any(file.is_recording() for file in files):
        return []
    elif path.stat().st_size > MAX_BYTES:
        raise HarError(f"{path} is larger than the limit of {MAX_BYTES >> 30} GB.")
    else:
        tables = [open_table(path, landmarks)]
        used = [file for file in files if str(file.path) == tables[0].name] or files
    has_names = bool(tables[0].header or request.hints.columns)
    if not are_features and (is_recording(tables[0], request.hints) or not has_names):
        _refuse_if_untimed(tables[0], request, landmarks)
        return []
    name_unused(files, [Bundle(path, used, [])])
    return tables


def _refuse_if_untimed(table: Table, request: Request, labels: Collection[str]) -> None:
    """Labelled axes with neither times nor a rate could as well be features."""
    if request.hints.rate or not any(name.casefold() in labels for name in table.header):
        return
    layout = layouts_of(table, Path(table.name).stem, request.hints)[0]
    if not layout.clocks and not layout.stated_rate:
        axes = ",".join(layout.names[i] for xyz in layout.sensors.values() for i in xyz.columns)
        raise HarError(
            f"{table.name} has no column of times. If it is a recording at a steady rate, give "
            "that in samples a second with `--rate`. If each row is a case of its own, give "
            f"`--keep {shlex.quote(axes)}`."
        )


def load(name: str, tables: Sequence[Table], request: Request) -> Dataset:
    """One table, or a training table and a test table."""
    request.allow_only({"label", "subject", "columns", "keep", "drop"}, f"the table {name}")
    parts = [_read(table, request) for table in tables]
    names = [{column.casefold(): column for column in part.columns} for part in parts]
    if differing := set(names[0]) ^ set(names[-1]):
        column = min(differing).lstrip("\0")
        raise HarError(f"only one of the tables in {name} has the column {column!r}.")
    table = pd.concat([part.rename(columns=str.casefold) for part in parts], ignore_index=True)
    table = table.rename(columns=names[0])
    labels = _unified(table.pop(_LABEL))
    subjects = _unified(table.pop(_SUBJECT)) if _SUBJECT in table else None
    is_test = np.arange(len(table)) >= len(parts[0]) if len(parts) > 1 else None
    for column in table.select_dtypes(object):
        if is_test is None and are_splits(table[column].unique()):
            log.info("Splitting by the column %r.", column)
            is_test = table.pop(column).map(is_test_split).to_numpy(bool)
    uci_names = {name.casefold(): name for name in FEATURES}
    if request.view == "mean-std" and set(uci_names) <= set(names[0]):
        table = table.rename(columns=lambda name: uci_names.get(name.casefold(), name))
        request = replace(request, features=FEATURES)
    return dataset_of(name, table, labels, subjects, is_test, request)


def dataset_of(
    name: str, table: pd.DataFrame, labels: np.ndarray, subjects: np.ndarray | None,
    is_test: np.ndarray | None, request: Request,
) -> Dataset:  # fmt: skip
    """A Dataset of the table's features. Columns named 0, 1, 2 and so on count as nameless."""
    is_nameless = list(table) == [str(number) for number in range(table.shape[1])]
    keep = _named(name, table, request.keep, "--keep")
    drop = _named(name, table, request.drop, "--drop")
    wanted = _present(table, request.features or ())
    if request.features == ():  # a model of nameless columns takes them all
        wanted = list(table) if is_nameless else []
    if both := set(drop) & {*keep, *wanted}:
        raise HarError(f"`--drop` names {min(both)!r}, which `--keep` or the model asks for.")

    left_out, people, in_time_order = screen_columns(
        table.drop(columns=drop), labels, subjects, {*keep, *wanted}
    )
    left_out |= dict.fromkeys(drop, "as asked")
    features = wanted or [column for column in table if column not in left_out]
    if text := [column for column in (*keep, *features) if table[column].dtype == object]:
        raise HarError(f"{name}: the column {text[0]!r} is text, and a feature has to be numbers.")
    reasons = listed([f"{column or 'no name'} ({why})" for column, why in left_out.items()])
    if not features:
        raise HarError(
            f"{name} needs a column of numbers beside the label. Left out: {reasons or 'none'}. "
            "`--keep` names any that are features."
        )
    log.info("Features: %s.", listed(features))
    if left_out:
        log.warning("Left out: %s. `--keep` names any that are features.", reasons)
    if people and not request.ignores_people:
        if len(people) > 1:
            raise HarError(
                f"{name}: more than one column could name people: {listed(people)}. Choose with "
                "`--subject`, or `--drop` the others."
            )
        log.warning(TAKEN_FOR_PEOPLE, people[0])
        subjects = _unified(table[people[0]].astype(str))

    columns = () if is_nameless and len(features) == table.shape[1] else features
    schema, samples = describe(table[features].to_numpy(), labels, subjects, columns)
    if in_time_order and subjects is None:
        log.info("Each row resembles the one above, so they are taken to be in time order.")
        # The table counts as one recording, or as two if it comes with a test set.
        recordings = np.zeros(len(table), bool) if is_test is None else is_test
        samples = replace(samples, recordings=recordings)
    return with_test_set(name, schema, samples, is_test, request.split_seed)


def _present(table: pd.DataFrame, names: Iterable[str]) -> list[str]:
    own = {column.casefold(): column for column in table}
    return [own[key] for name in names if (key := name.strip().casefold()) in own]


def _named(name: str, table: pd.DataFrame, names: Sequence[str], flag: str) -> list[str]:
    if missing := [column for column in names if not _present(table, [column])]:
        raise HarError(
            f"{name} has no column {missing[0]!r} for `{flag}`. Choose from: {listed(list(table))}."
        )
    return _present(table, names)


def _read(table: Table, request: Request) -> pd.DataFrame:
    """Floats, but for the label, the person, and other columns of text."""
    table = replace(table, header=table.column_names(request.hints.columns))
    roles = _roles(table, request)
    header = distinct(table.header)
    wanted = {name.strip().casefold() for name in (*request.keep, *(request.features or ()))}
    dropped = {name.strip().casefold() for name in request.drop}
    text = set(roles) | {
        position
        for position, name in enumerate(header)
        if name.casefold() in dropped or (reason_by_name(name) and name.casefold() not in wanted)
    }
    label = next(iter(roles))
    chunks = (  # joined files repeat the header
        chunk[chunk[label].str.strip() != table.header[label]] for chunk in table.chunks(text)
    )
    first = next(chunks, None)
    if first is None or first.empty:
        raise HarError(f"{table.name} has a header but no rows.")
    text |= {i for i in first if i not in text and not table.numbers(first[i]).count()}
    rows = pd.concat(_values(table, chunk, roles, text) for chunk in chain([first], chunks))
    return rows.rename(columns=dict(enumerate(header)) | roles)


def _values(
    table: Table, chunk: pd.DataFrame, roles: Collection[int], text: Collection[int]
) -> pd.DataFrame:
    values = {}
    for position, cells in chunk.items():
        if position in roles:
            cells = cells.mask(cells.str.strip().str.upper().isin(_NO_VALUE))
            values[position] = cells
        elif position in text:
            values[position] = cells.fillna("").astype(str).str.strip().astype(object)
        else:
            values[position] = table.numbers(cells)
        if (missing := values[position].isna()).any():
            advice = "" if position in roles else " If that column is no feature, `--drop` it."
            raise HarError(f"{table.fault(cells, missing.idxmax())}{advice}")
    return pd.DataFrame(values)


def _roles(table: Table, request: Request) -> dict[int, str]:
    """The position of the label's column, and then of any person's."""
    hints, header = request.hints, list(table.header)
    labels = [hints.label.strip().casefold()] if hints.label else list(LABELS)
    if not hints.label and not set(labels) & {name.casefold() for name in header}:
        labels += [name.casefold() for name in header if LABEL.fullmatch(spaced(name))]
    label = _column(table, labels, "--label")
    if request.ignores_people:
        return {label: _LABEL}
    if hints.subject:
        subject = _column(table, [hints.subject.strip().casefold()], "--subject")
        if subject == label:
            raise HarError("`--label` and `--subject` name the same column.")
        return {label: _LABEL, subject: _SUBJECT}
    kept = {name.strip().casefold() for name in request.keep}
    others = ["" if i == label or n.casefold() in kept else n for i, n in enumerate(header)]
    usual = column_named(others, None, PERSON)
    return {label: _LABEL} if usual is None else {label: _LABEL, usual: _SUBJECT}


def _column(table: Table, candidates: Sequence[str], flag: str) -> int:
    found = [i for i, name in enumerate(table.header) if name.casefold() in candidates]
    if len(found) == 1:
        return found[0]
    if not table.header:
        raise HarError(f"{table.name} has no header row. Name its columns with `--columns`.")
    choices = [table.header[i] for i in found] or table.header
    if len(choices) > FIRST_SHOWN + 1 + LAST_SHOWN:
        choices = [*choices[:FIRST_SHOWN], "…", *choices[-LAST_SHOWN:]]
    problem = "more than one column" if found else "no column"
    raise HarError(
        f"{table.name} has {problem} named {' or '.join(map(repr, candidates))}. "
        f"Choose with `{flag}` from: {', '.join(choices)}."
    )


def _unified(cells: pd.Series) -> np.ndarray:
    """Whole numbers as numbers, so that they sort as such; else one spelling for each name."""
    numbers = pd.to_numeric(cells.str.replace(",", "."), errors="coerce")
    are_exact = (numbers.abs() < 2**53).all()  # beyond that, floats skip whole numbers
    if are_exact and (numbers % 1 == 0).all():
        return numbers.to_numpy(np.int64)
    return np.array(one_spelling(cells.tolist()))
