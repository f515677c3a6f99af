"""How a fit's time and memory grow with ten times the rows."""

from pathlib import Path

import numpy as np

from benchmarks.cases import Case
from benchmarks.measure import RESULTS, on_device, publish, verdict
from benchmarks.races import race, usual_case

MODELS = ("mlp", "linear", "towers", "gru", "motionnet")
"""One of each kind of network."""
TIMES = 10
MOST_TIME, MOST_MEMORY = 11, 2
HEADER = ("Model", "Fit", "Against the usual size (11×)", "More data", "More memory (2×)")


def main(source: Path, ctx: str) -> None:
    rows = [_row(usual_case(name, source, ctx)) for name in MODELS]
    publish(RESULTS, on_device("scaling", ctx), HEADER, rows)


def _row(case: Case) -> tuple[str, ...]:
    many = case._replace(x=np.concatenate([case.x] * TIMES), y=np.tile(case.y, TIMES))
    usual, large = race("ours", case), race("ours", many)
    time = large["fit"] / usual["fit"]
    data, memory = (many.x.nbytes - case.x.nbytes) / 2**20, large["megabytes"] - usual["megabytes"]
    return (
        f"`{case.recipe.name}`",
        f"{large['fit']:.3g} s",
        f"{time:.1f}× {verdict(time <= MOST_TIME)}",
        f"{data:.0f} MB",
        f"{memory:.0f} MB, {memory / data:.1f}× {verdict(memory <= MOST_MEMORY * data)}",
    )
