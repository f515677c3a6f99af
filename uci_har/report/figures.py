"""What all the plots share: their look, and how they are saved."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import IO

import matplotlib as mpl
from matplotlib.figure import Figure

from uci_har.errors import HarError
from uci_har.storage import replacing

COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9"),
    *("#d55e00", "#f0e442", "#332288", "#882255", "#117733"),
)
WIDTH, MOST_BARS = 5.6, 30
GREY = "#b8b8b8"
styled = mpl.rc_context(
    {
        "text.parse_math": False,  # a `$` in a class or file name stays a `$`
        "figure.constrained_layout.use": True,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.prop_cycle": f"cycler(color={COLOURS})",
        "axes.titlesize": "medium",
        "axes.titlelocation": "left",
        "legend.frameon": False,
        "font.size": 9,
        "pdf.fonttype": 42,  # TrueType, as publishers refuse Type 3
        "svg.fonttype": "none",  # the browser has more glyphs than Matplotlib
    }
)


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def check_format(path: str | Path) -> None:
    if Path(path).suffix.lower() not in (".png", ".svg", ".pdf", ".jpg"):
        raise HarError(f"cannot draw {path}: its name should end in .png, .svg, .pdf or .jpg.")


def save(figure: Figure, path: str | Path) -> None:
    check_format(path)
    with replacing(path) as scratch, scratch.open("wb") as file:
        render(figure, file, scratch.suffix[1:])


@styled
def render(figure: Figure, file: IO[bytes], kind: str) -> None:
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # glyphs the font lacks
        figure.savefig(file, format=kind, dpi=130)


def short(name: str, length: int = 26) -> str:
    printable = "".join(character if character.isprintable() else " " for character in name)
    return printable if len(name) <= length else printable[: length - 1] + "…"


@styled
def bars(values: Mapping[str, float], label: str, style: str) -> Figure:
    """The first `MOST_BARS` values, from the top down."""
    names = list(values)[:MOST_BARS]
    figure = Figure(figsize=(WIDTH, 0.7 + 0.24 * len(names)))
    axes = figure.subplots()
    axes.bar_label(
        axes.barh(range(len(names)), [values[name] for name in names]), fmt=style, padding=3
    )
    axes.set_yticks(range(len(names)), [short(name, 34) for name in names])
    axes.set(xlabel=label, xticks=[], xmargin=0.15, ylim=(len(names) - 0.5, -0.5))
    axes.spines["bottom"].set_visible(False)
    return figure
