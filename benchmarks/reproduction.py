"""The published run as a whole command, against plain Gluon, PyTorch and scikit-learn."""

import re
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.measure import (
    MALLOC,
    OURS,
    PEER_PYTHON,
    PEERS,
    RESULTS,
    Measurement,
    in_turn,
    measure,
    on_device,
    publish,
    ratio,
)
from benchmarks.races import unpacked
from uci_har import load_data

PEER_SCRIPTS = {
    "gluon": ("Plain Gluon", sys.executable),
    "torch": ("PyTorch", PEER_PYTHON),
    "sklearn": ("scikit-learn", sys.executable),
}
ROUNDS = 3
STARTS = {"text": "From the text files", "parsed": "From parsed arrays"}


def main(source: Path, ctx: str) -> None:
    peers = PEER_SCRIPTS if ctx == "cpu" else {"torch": PEER_SCRIPTS["torch"]}
    targets = {"text": 1, "parsed": 2 if ctx == "cpu" else 1}
    with unpacked(source) as folder, tempfile.TemporaryDirectory() as scratch:
        ours = partial(measure, *OURS, "--data", folder, "--ctx", ctx)
        ours(UCI_HAR_CACHE=scratch)
        jobs = {
            "ours text": lambda: ours(UCI_HAR_CACHE=tempfile.mkdtemp(dir=scratch)),
            "ours parsed": partial(ours, UCI_HAR_CACHE=scratch),
        }
        for start, data in {"text": folder, "parsed": save_parsed(folder, Path(scratch))}.items():
            for peer, (_, python) in peers.items():
                script = (python, PEERS / f"published_{peer}.py", data, ctx.replace("gpu", "cuda"))
                jobs[f"{peer} {start}"] = partial(measure, *script, **MALLOC)
        results = in_turn(jobs, ROUNDS)

    def row(side: str, name: str) -> list[str]:
        cells = [name]
        for start in STARTS:
            seconds, our_seconds = (results[f"{one} {start}"].seconds for one in (side, "ours"))
            outcome = "" if side == "ours" else ratio(seconds, our_seconds, targets[start])
            cells += [f"{seconds:.2f} s", outcome]
        first = results[f"{side} text"]
        return [*cells, _accuracy(first), f"{first.megabytes:.0f} MB"]

    rows = [row("ours", "uci-har"), *(row(peer, name) for peer, (name, _) in peers.items())]
    header = [cell for k, title in STARTS.items() for cell in (title, f"Ratio ({targets[k]}×)")]
    publish(RESULTS, on_device("reproduction", ctx), ["", *header, "Seed 0", "Memory"], rows)


def save_parsed(source: Path, folder: Path) -> Path:
    """What a peer starts from, where we start from our cache."""
    data, file = load_data(source, "mean-std"), folder / "parsed.npz"
    splits = {"train": data.train, "test": data.test}
    arrays = {f"x_{split}": rows.x for split, rows in splits.items()}
    arrays |= {f"y_{split}": rows.y.astype(np.int64) for split, rows in splits.items()}
    np.savez(file, **arrays)
    return file


def _accuracy(run: Measurement) -> str:
    return re.findall(r"Test accuracy: (\S+%)", run.output)[-1]
