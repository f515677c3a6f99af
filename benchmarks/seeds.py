"""The published run over many seeds, on each engine."""

from pathlib import Path

import numpy as np

from benchmarks.measure import publish
from uci_har import load_data
from uci_har.experiments import published
from uci_har.experiments.entries import grid_entries
from uci_har.experiments.experiment import Experiment
from uci_har.models.recipes import find_recipe

SEEDS = {"mxnet": 100, "xla": 1000}
HEADER = ("Engine", "Seeds", "Median", "Mean", "5th to 95th percentile", "Range")
HEADER += ("Below 87.11", "Collapsed")


def main(source: Path, ctx: str) -> None:
    models, rows = grid_entries(find_recipe("mlp"), load_data(source, "mean-std"), {}, {}), []
    for engine, seeds in SEEDS.items():
        runs = Experiment(models, range(seeds), engine=engine, ctx=ctx).run()
        scores = np.array([run.scores.accuracy for run in runs])
        averages = [f"{100 * average(scores):.2f}" for average in (np.median, np.mean)]
        ranges = [np.percentile(100 * scores, ends) for ends in ([5, 95], [0, 100])]
        below = [(scores < bar).sum() for bar in (published.ACCURACY, published.COLLAPSED_BELOW)]
        rows.append((engine, seeds, *averages, *(f"{a:.1f} to {b:.1f}" for a, b in ranges), *below))
    publish("docs/reproduction.md", "seeds", HEADER, rows)
