"""The published run over 100 seeds, on each engine."""

from pathlib import Path

import numpy as np

from benchmarks.measure import publish
from uci_har import load_data
from uci_har.models.recipes import RECIPES
from uci_har.training import published
from uci_har.training.sweep import Protocol, sweep


def main(source: Path, ctx: str) -> None:
    rows = []
    for engine in ("mxnet", "xla"):
        protocol = Protocol({"mean-std": load_data(source, "mean-std")}, engine=engine, ctx=ctx)
        runs = sweep(protocol, protocol.tasks([RECIPES["mlp"]], range(100), {}))
        scores = 100 * np.array([run.scores.accuracy for run in runs])
        ranges = ["{:.1f} to {:.1f}".format(*np.percentile(scores, p)) for p in ([5, 95], [0, 100])]
        below = (scores < 100 * published.ACCURACY - 1e-9).sum()
        rows.append((engine, f"{scores.mean():.2f}", f"{scores.std(ddof=1):.2f}", *ranges, below))
    header = ("Engine", "Mean", "Standard deviation", "Nine in ten", "All", "Below 87.11")
    publish("reproduction.md", "seeds", header, rows)
