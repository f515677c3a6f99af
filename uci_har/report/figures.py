"""What all the plots share: their look, and how they are saved."""

from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure

from uci_har.errors import HarError
from uci_har.storage import replacing

COLOURS = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#d55e00",
    "#f0e442",
    "#332288",
    "#882255",
    "#117733",
)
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
    }
)


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def check_format(path: str | Path) -> None:
    if Path(path).suffix.lower() not in (".png", ".svg", ".pdf", ".jpg"):
        raise HarError(f"cannot draw {path}: its name should end in .png, .svg, .pdf or .jpg.")


@styled
def save(figure: Figure, path: str | Path) -> None:
    check_format(path)
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=130)
