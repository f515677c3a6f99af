"""Results as text, or as one JSON object."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from uci_har.cli.terminal import printable
from uci_har.data.dataset import OFFICIAL, Dataset
from uci_har.engines.engine import Engine
from uci_har.experiments.runs import Run
from uci_har.experiments.summary import Table, confusion_table, per_class
from uci_har.inference.model import Epoch
from uci_har.models.recipes import Recipe
from uci_har.storage import replacing

if TYPE_CHECKING:
    from uci_har.report.page import Page

MOST_PEOPLE = 12

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Output:
    as_json: bool

    def say(self, text: str = "") -> None:
        if not self.as_json:
            print(printable(text), flush=True)

    def data(self, data: Dataset) -> None:
        split = "" if data.split == OFFICIAL else f", split {data.split}"
        sizes = f"{len(data.train):,} training and {len(data.test):,} test rows"
        self.say(f"Data: {data.name}, {sizes}{split}")

    def epoch(self, epoch: Epoch) -> None:
        line = f"Epoch {epoch.number:2}  train accuracy {epoch.accuracy:.4f}"
        if epoch.validation_accuracy is not None:
            line += f"  validation accuracy {epoch.validation_accuracy:.4f}"
        self.say(line)

    def model(self, recipe: Recipe, engine: Engine) -> None:
        self.say(f"Model: {recipe.name} on {engine.name}, {engine.device}\n")

    def table(self, table: Table) -> None:
        header = ["", *next(iter(table.values()))]
        rows = [header, *([name, *cells.values()] for name, cells in table.items())]
        rows = [[printable(cell) for cell in row] for row in rows]
        name_width, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
        self.say()
        for name, *cells in rows:
            aligned = [cell.rjust(width) for cell, width in zip(cells, widths, strict=True)]
            self.say("  ".join([name.ljust(name_width), *aligned]))

    def confusion(self, counts: list[list[int]], classes: Sequence[str]) -> None:
        self.table(confusion_table(counts, classes))
        self.say("Rows are the actual classes, and columns the predicted ones.")

    def scores(self, run: Run, data: Dataset) -> None:
        scores = run.scores
        self.confusion(scores.confusion, run.classes)
        self.table(per_class(scores, run.classes))
        self.say()
        if scores.per_person:
            people = sorted(scores.per_person.items(), key=lambda item: item[1])
            shown = ", ".join(f"{person}: {value:.1%}" for person, value in people[:MOST_PEOPLE])
            more = ", …" if len(people) > MOST_PEOPLE else ""
            self.say(f"Per person, worst first: {shown}{more}")
        self.say(f"Macro-F1: {scores.macro_f1:.2%}")
        if scores.roc_auc is not None:
            self.say(f"ROC AUC: {scores.roc_auc:.4f}")
        if run.train_accuracy:
            self.say(f"Train accuracy in the last epoch: {run.train_accuracy[-1]:.2%}")
        self.say(f"Test accuracy{simulated(data)}: {scores.accuracy:.2%}")
        if (seen := scores.seen_people_accuracy) is not None:
            self.say(f"On people that the model was trained on: {seen:.2%}")
        if (smoothed := scores.smoothed_accuracy) is not None:
            self.say(f"Smoothed over time, using neighbouring windows: {smoothed:.2%}")

    def runs(self, runs: Sequence[Run], data: Dataset, **more: Any) -> None:
        self.json(about_data(data) | more | {"runs": [run.to_dict() for run in runs]})

    def json(self, result: dict[str, Any]) -> None:
        if self.as_json:
            print(json.dumps(result))


def about_data(data: Dataset) -> dict[str, Any]:
    return {"data": data.name, "simulated": data.simulated, "split": data.split}


def simulated(data: Dataset) -> str:
    """The words that follow "Test accuracy", so that no simulated score passes for a real one."""
    return " on simulated data" if data.simulated else ""


def write_page(page: "Page", path: str | None, figures: str | None) -> None:
    """As HTML at `path`, and as plots in the folder `figures`, where each is given."""
    if path:
        with replacing(path) as scratch:
            scratch.write_text(page.html(), encoding="utf-8", errors="replace")
        log.info("Wrote the report to %s", path)
    if figures:
        page.save_figures(figures)
        log.info("Wrote the figures to %s", figures)
