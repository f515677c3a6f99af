"""`motionnet` and `motionnet-large` against MiniRocket, the most accurate of the peers."""

import json
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.measure import OURS, PEER_PYTHON, PEERS, RESULTS, measure, publish, ratio
from uci_har import load_data

TARGETS = {"motionnet": 5, "motionnet-large": 2}
"""How many times as fast as MiniRocket each should fit."""
HEADER = ("Seed 0", "Folds", "Test", "Fit", "Ratio", "All that a user waits for", "Memory")


def main(source: Path, ctx: str) -> None:
    data = load_data(source, "signals")
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "signals.npz")
        train = {name: array for name, array in vars(data.train).items() if array is not None}
        np.savez(file, **train, x_test=data.test.x, y_test=data.test.y)
        peer = measure(PEER_PYTHON, PEERS / "minirocket.py", file)
    theirs = json.loads(peer.output)
    scores = f"{theirs['folds']:.2%}", f"{theirs['test']:.2%}"
    times = f"{theirs['fit']:.1f} s", "", f"{theirs['fit and test']:.1f} s"
    rows = [("MiniRocket", *scores, *times, f"{peer.megabytes:.0f} MB")]
    rows += [_our_row(name, source, ctx, theirs["fit"]) for name in TARGETS]
    publish(RESULTS, "minirocket", HEADER, rows)


def _our_row(name: str, source: Path, ctx: str, peer_fit: float) -> tuple[str, ...]:
    common = (name, "--data", source, "--json", "--ctx", ctx)
    with tempfile.TemporaryDirectory() as scratch:
        # Each has an empty cache, so that it parses and compiles.
        train = partial(measure, *OURS, "train", *common)
        alone = train(UCI_HAR_CACHE=Path(scratch, "first"))
        saved = train("--out", Path(scratch, "model.har"), UCI_HAR_CACHE=Path(scratch, "second"))
    (run,) = json.loads(alone.output)["runs"]
    folds = json.loads(measure(*OURS, "compare", *common, "--folds", 3).output)["runs"]
    return (
        f"`{name}`",
        f"{np.mean([fold['accuracy'] for fold in folds]):.2%}",
        f"{run['accuracy']:.2%}",
        f"{run['fit_seconds']:.1f} s",
        f"{ratio(peer_fit, run['fit_seconds'], TARGETS[name])} ({TARGETS[name]}×)",
        f"{saved.seconds:.1f} s",
        f"{saved.megabytes:.0f} MB",
    )
