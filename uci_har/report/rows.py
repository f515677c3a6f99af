"""Bands of activities, one below another on a shared axis."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, chain
from typing import NamedTuple

from matplotlib.axes import Axes

BAND = 0.7
"""The share of a row that its colours fill."""
MANY_ROWS = 12
"""With more, the axis has its ticks at the top as well."""
LINE_COLOUR = "#e4e4e4"


class Row(NamedTuple):
    name: str  # to its left
    bouts: Sequence[tuple[float, float, str]]  # the start, end and activity of each
    note: str  # to its right


def draw_rows(axes: Axes, groups: Sequence[Sequence[Row]], colours: Mapping[str, str]) -> None:
    """From the top down, with a line between one group and the next."""
    rows = list(chain.from_iterable(groups))
    for number, row in enumerate(rows):
        spans = [(start, end - start) for start, end, _ in row.bouts]
        shades = [colours[activity] for *_, activity in row.bouts]
        axes.broken_barh(spans, (number - BAND / 2, BAND), facecolors=shades)
        axes.annotate(
            row.note, (1, number), (8, 0), xycoords=("axes fraction", "data"),
            textcoords="offset points", va="center",
        )  # fmt: skip
    for rows_above in accumulate(map(len, groups[:-1])):
        axes.axhline(rows_above - 0.5, color=LINE_COLOUR, linewidth=0.8)
    axes.set_yticks(range(len(rows)), [row.name for row in rows])
    axes.set(ylim=(len(rows) - 0.5, -0.5), axisbelow=True)
    axes.grid(axis="x", color=LINE_COLOUR)
    axes.tick_params(left=False, labeltop=len(rows) > MANY_ROWS)
    axes.spines["left"].set_visible(False)
