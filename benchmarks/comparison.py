"""The built-in models and two outside baselines on five data sets, from one command."""

import json
from pathlib import Path

from benchmarks.measure import OURS, hardware, measure, publish
from uci_har.models.recipes import NAMES

MODELS = (*NAMES, "benchmarks/baselines.py:forest", "benchmarks/baselines.py:logistic")
BESIDE_UCI_HAR = (
    "hapt_raw.zip",
    "motionsense.zip",
    "corpus/train/umafall.npz",
    "corpus/train/weda.npz",
)
FLAGS = ("--folds", 3)
LEVEL = 0.05


def main(source: Path, ctx: str) -> None:
    sources = [source, *(source.parent / name for name in BESIDE_UCI_HAR)]
    data = [word for path in sources for word in ("--data", path)]
    command = measure(*OURS, "compare", *MODELS, *data, *FLAGS, "--ctx", ctx, "--json")

    by_model: dict[str, list[dict]] = {}
    for row in json.loads(command.output)["table"]:
        by_model.setdefault(row["model"], []).append(row)
    first = next(iter(by_model.values()))
    header = ("Model", *(f"{row['data']}, {row['people']} people" for row in first), "Mean rank")
    rows = [
        (f"`{model}`", *map(_cell, own), f"{own[0]['mean_rank']:.1f}")
        for model, own in by_model.items()
    ]
    note = f"The command took {command.seconds / 60:.0f} minutes on {hardware(ctx)}."
    publish("docs/comparing.md", "comparison", header, rows, note)


def _cell(row: dict) -> str:
    """In bold if it is the best, or cannot be told from it."""
    if row["diverged"]:
        return "diverged"
    accuracy, low, high = (f"{100 * row[f'accuracy{end}']:.1f}" for end in ("", "_low", "_high"))
    if row["p_value"] is None or row["p_value"] >= LEVEL:
        accuracy = f"**{accuracy}**"
    return f"{accuracy} [{low}, {high}]"
