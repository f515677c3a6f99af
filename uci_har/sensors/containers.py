"""Tables that come inside something else: a workbook, a JSON export, a pandas DataFrame."""

import io
import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from uci_har.delimited import Opener, Table, open_text
from uci_har.errors import HarError


def sheets(opener: Opener) -> dict[str, str]:
    """Each sheet of a workbook, as CSV."""
    from python_calamine import CalamineWorkbook

    with opener() as file:
        workbook = CalamineWorkbook.from_filelike(file)
    read_sheet = partial(workbook.get_sheet_by_name, load_merged_cells=False)
    return {
        name: _as_csv(read_sheet(name).to_python(skip_empty_area=False))
        for name in workbook.sheet_names
    }


def json_tables(name: str, opener: Opener) -> dict[str, str]:
    """As CSV: Edge Impulse's samples, or a list of records, with a table for each `sensor`."""
    with open_text(name, opener) as stream:
        document = json.load(stream)
    if isinstance(document, dict) and "interval_ms" in (payload := document.get("payload", {})):
        header = ["time (ms)", *(f"{s['name']} ({s['units']})" for s in payload["sensors"])]
        rows = [[n * payload["interval_ms"], *row] for n, row in enumerate(payload["values"])]
        return {"samples": _as_csv([header, *rows])}
    if not (isinstance(document, list) and all(isinstance(row, dict) for row in document)):
        raise HarError(f"{name} is JSON, but neither a list of samples nor Edge Impulse's.")
    records = defaultdict(list)
    for record in document:
        records[str(record.pop("sensor", "samples"))].append(record)
    return {sensor: pd.json_normalize(rows).to_csv(index=False) for sensor, rows in records.items()}


def _as_csv(rows: list[list[Any]]) -> str:
    return pd.DataFrame(rows, dtype=object).to_csv(header=False, index=False)


@dataclass(frozen=True)
class FrameTable(Table):
    """A DataFrame that reads as a file would, with its rows for lines."""

    frame: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)

    @classmethod
    def of(cls, frame: pd.DataFrame) -> Self:
        """An index is a column too, if it has a name or could be the time."""
        if frame.index.dtype.kind in "Mmf" and frame.index.name is None:
            frame = frame.rename_axis("time index")
        if named := [name for name in frame.index.names if name and name not in frame.columns]:
            frame = frame.reset_index(named)
        header, columns = [], {}
        for position, (name, cells) in enumerate(frame.items()):
            if cells.dtype.kind == "m":
                name, cells = "time (s)", cells.dt.total_seconds()
            header.append("time" if cells.dtype.kind == "M" else str(name))
            columns[position] = cells.array
        rows = pd.DataFrame(columns, index=np.arange(1, len(frame) + 1), copy=False)
        return cls("the DataFrame", io.BytesIO, tuple(header), len(header), frame=rows)

    def chunks(
        self, text: Collection[int] = (), categories: Collection[int] = (), tolerance: float = 0
    ) -> Iterator[pd.DataFrame]:
        yield self.frame
