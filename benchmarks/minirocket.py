"""`motionnet` and `motionnet-large` against MiniRocket, the most accurate of the peers."""

import json
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measure import OURS, PEER_PYTHON, PEERS, RESULTS, measure, publish, verdict
from uci_har import load_data

TARGETS = {"motionnet": 5, "motionnet-large": 2}
"""How many times as fast as MiniRocket each should fit."""


def main(source: Path, ctx: str) -> None:
    data = load_data(source, "signals")
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "signals.npz")
        train = {name: array for name, array in vars(data.train).items() if array is not None}
        np.savez(file, **train, x_test=data.test.x, y_test=data.test.y)
        peer = measure(PEER_PYTHON, PEERS / "minirocket.py", file)
    theirs = json.loads(peer.output)
    rows = [_row("MiniRocket", theirs["folds"], theirs["test"], theirs["fit"], peer.megabytes, "")]

    for name, target in TARGETS.items():
        common = (name, "--data", source, "--json", "--ctx", ctx)
        with tempfile.TemporaryDirectory() as empty_cache:  # so that the fit includes compiling
            ours = measure(*OURS, "train", *common, UCI_HAR_CACHE=empty_cache)
        (run,) = json.loads(ours.output)["runs"]
        folds = json.loads(measure(*OURS, "compare", *common, "--folds", 3).output)["runs"]
        scores = np.mean([fold["accuracy"] for fold in folds]), run["accuracy"]
        ratio = theirs["fit"] / run["fit_seconds"]
        outcome = f"{ratio:.1f}×; {target}× {verdict(ratio >= target)}"
        rows.append(_row(f"`{name}`", *scores, run["fit_seconds"], ours.megabytes, outcome))
    publish(RESULTS, "minirocket", ("Seed 0", "Folds", "Test", "Fit", "Peak memory", "Ratio"), rows)


def _row(name: str, folds: float, test: float, fit: float, megabytes: float, ratio: str) -> tuple:
    return name, f"{folds:.2%}", f"{test:.2%}", f"{fit:.1f} s", f"{megabytes:.0f} MB", ratio
