"""Tables that lie among recordings but are none, such as a list of participants."""

import numpy as np
import pandas as pd

from uci_har.delimited import Table
from uci_har.errors import HarError
from uci_har.sensors.features import WINDOW
from uci_har.sensors.files import Bundle
from uci_har.sensors.formats import layouts_of
from uci_har.sensors.groups import PERSON, column_named
from uci_har.sensors.hints import Hints


def why_no_recording(bundle: Bundle) -> str:
    """The reason; or nothing if the user named the file, or it may be a recording after all."""
    file, *others = bundle.sensors
    if others or not file.is_listed:
        return ""
    try:
        table = file.table()
        layouts = layouts_of(table, file.path.stem, Hints())
    except HarError:  # it is damaged, or has only some of a sensor's axes
        return ""
    if not table.header or any(layout.sensors for layout in layouts):
        return ""
    rows = pd.DataFrame(table.first_rows)
    if _lists_people(table, rows):
        return "it has a row for each person"
    if not _has_three_axes(table, rows):
        return "it has no three columns of numbers side by side"
    if len(rows) < WINDOW:
        return "it names no sensor, and has too few rows"
    return ""


def _lists_people(table: Table, rows: pd.DataFrame) -> bool:
    people = column_named(list(table.header), None, PERSON)
    return people in rows.columns and bool(rows[people].is_unique)


def _has_three_axes(table: Table, rows: pd.DataFrame) -> bool:
    """Whether three columns side by side hold mostly numbers."""
    numeric = [2 * np.isfinite(table.floats(rows[i])).sum() > len(rows) for i in rows.columns]
    return any(all(numeric[first : first + 3]) for first in range(len(numeric) - 2))
