"""One self-contained HTML page about a model, or about a comparison."""

import base64
import io
import json
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from uci_har.data.dataset import Dataset, Samples
from uci_har.engines.engine import Engine
from uci_har.inference.model import Model
from uci_har.metrics import Scores
from uci_har.models.recipes import RECIPES
from uci_har.report import diagram, results, windows
from uci_har.report.figures import render
from uci_har.training import published
from uci_har.training.evaluation import held_out_rows
from uci_har.training.runs import Run
from uci_har.training.summary import by_model, per_class, summarise

TEMPLATE = Path(__file__).with_name("page.html")
MOST_CONFUSIONS = 8


class Card(NamedTuple):
    title: str
    content: Figure | pd.DataFrame
    note: str = ""


def model_page(
    model: Model,
    data: Dataset | None = None,
    engine: str | Engine = "auto",
    seeds: Sequence[Run] = (),
) -> str:
    """Without `data`, it shows what the model's file holds. `seeds` repeat the published run."""
    facts = {"Parameters": f"{model.parameter_count:,}", "Seed": model.provenance["seed"]}
    sections = {"Training": [Card("Loss and accuracy", results.plot_curves(model))]}
    if seeds:
        sections["Training"].append(
            Card("Beside the published run", results.plot_published(model, seeds))
        )
    if data:
        rows = held_out_rows(model, data)
        probabilities = model.probabilities(rows.x, engine)
        scores = Scores.of(rows.y, probabilities, rows.subjects, rows.recordings)
        shares = {
            "Test accuracy": scores.accuracy,
            "Published": published.ACCURACY if seeds else None,
            "Smoothed over time": scores.smoothed_accuracy,
            "ROC AUC": scores.roc_auc,
        }
        facts = {
            name: f"{value:.2%}" for name, value in shares.items() if value is not None
        } | facts
        sections["Scores"] = list(_score_cards(model, rows, probabilities, scores, bool(seeds)))
        sections["Inside"] = list(_inside_cards(model, rows, probabilities, engine))
    sections["Network"] = [
        Card("The symbolic graph", diagram.plot_graph(model), "N is the batch size."),
        Card(
            "Settings",
            pd.DataFrame(
                {"value": {k: str(v) for k, v in model.recipe.settings_for(model.schema).items()}}
            ),
        ),
    ]
    about = (
        f"Scored on {len(rows):,} held-out rows of {data.name}." if data else "No data was given."
    )
    simulated = bool(data and data.simulated) or model.provenance.get("simulated", False)
    return _render(model.recipe.name, about, simulated, facts, sections, _command(model))


def comparison_page(runs: Sequence[Run], data: Dataset, scored: str, command: str) -> str:
    confusions = {k: np.sum([r.scores.confusion for r in v], 0) for k, v in by_model(runs).items()}
    sections = {
        "Accuracy": [
            Card("In per cent", summarise(runs)),
            Card("Every run, and the mean", results.plot_comparison(runs)),
        ],
        "Confusions, summed over the runs": [
            Card(name, results.plot_confusion(counts, runs[0].classes))
            for name, counts in list(confusions.items())[:MOST_CONFUSIONS]
        ],
    }
    about = f"{len(runs)} runs on {data.name}, scored on {scored}."
    return _render("Comparison", about, data.simulated, {}, sections, command)


def _score_cards(
    model: Model, rows: Samples, probabilities: np.ndarray, scores: Scores, is_published: bool
) -> Iterator[Card]:
    yield Card("Confusions", results.plot_confusion(scores.confusion, model.classes))
    if is_published:
        yield Card(
            "Published confusions", results.plot_confusion(published.CONFUSION, model.classes)
        )
    yield Card("Each class", per_class(scores, model.classes))
    yield Card("Each class, worst first", results.plot_classes(scores, model.classes))
    if scores.per_person:
        yield Card("Each person, worst first", results.plot_people(scores))
    note = "Honest probabilities lie on the line. A dot's area is its share of the answers."
    yield Card("Calibration", results.plot_calibration(rows.y, probabilities), note)


def _inside_cards(
    model: Model, rows: Samples, probabilities: np.ndarray, engine: str | Engine
) -> Iterator[Card]:
    schema = model.schema
    yield Card("A sample of each class", windows.plot_samples(schema, rows))
    if not schema.per_step and len(windows.confident_mistakes(rows.y, probabilities)):
        yield Card(
            "The most confident mistakes", windows.plot_mistakes(schema, rows, probabilities)
        )
    if "attention" in model.graph.outputs:
        yield Card(
            "Attention", windows.plot_attention(model, rows, engine), "Darker steps weigh more."
        )
    note = "Each is shuffled among the rows in turn."
    yield Card("Which inputs matter", windows.plot_importance(model, rows, engine), note)


def _command(model: Model) -> str:
    """The command that made the model; for one made from Python, its equivalent."""
    recipe = model.recipe
    if "command" in model.provenance or recipe.name not in RECIPES or model.provenance["continued"]:
        return model.provenance.get("command", "")
    words = [
        "uci-har",
        "train",
        recipe.name,
        "--data",
        "DATA",
        "--seed",
        str(model.provenance["seed"]),
    ]
    for name, value in recipe.settings.items():
        if value != RECIPES[recipe.name].settings[name]:
            words += ["--set", f"{name}={json.dumps(value)}"]
    return shlex.join(words + ["--validate"] * (model.history[-1].validation_loss is not None))


def _render(
    title: str,
    about: str,
    simulated: bool,
    facts: dict[str, Any],
    sections: dict[str, list[Card]],
    command: str,
) -> str:
    def image(figure: Figure) -> str:
        render(figure, svg := io.BytesIO(), "svg")
        return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"

    template = jinja2.Template(
        TEMPLATE.read_text(encoding="utf-8"), autoescape=True, trim_blocks=True
    )
    return template.render(
        title=title,
        about=about,
        simulated=simulated,
        facts=facts,
        sections=sections,
        command=command,
        image=image,
    )
