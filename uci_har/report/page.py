"""One self-contained HTML page, and what it shows of a model or of many seeds."""

import base64
import io
import json
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np
from matplotlib.figure import Figure

from uci_har.data.dataset import Dataset, Samples, distinct
from uci_har.engines.engine import Engine
from uci_har.experiments import published
from uci_har.experiments.runs import Run
from uci_har.experiments.summary import Table, per_class
from uci_har.inference.model import Model
from uci_har.inference.scores import Scores, held_out
from uci_har.models.recipes import NAMES, OWN_NETWORK, find_recipe
from uci_har.privacy import public_command
from uci_har.report import diagram, results, windows
from uci_har.report.figures import render, save

TEMPLATE = Path(__file__).with_name("page.html")
FIGURE_SUFFIXES = (".pdf", ".png")
LONGEST_STEM = 60


class Card(NamedTuple):
    title: str
    content: Figure | Table
    note: str = ""  # each line is a paragraph
    is_wide: bool = False  # it has a row of the page to itself


@dataclass(frozen=True)
class Page:
    title: str
    about: str
    simulated: bool
    facts: dict[str, Any]
    sections: dict[str, list[Card]]
    command: str

    def html(self) -> str:
        def image(figure: Figure) -> str:
            render(figure, svg := io.BytesIO(), "svg")
            return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"

        source = TEMPLATE.read_text(encoding="utf-8")
        template = jinja2.Template(source, autoescape=True, trim_blocks=True)
        return template.render(vars(self), command=public_command(self.command), image=image)

    def save_figures(self, folder: str | Path) -> None:
        """Each plot, in files that are named after its title."""
        cards = [card for cards in self.sections.values() for card in cards]
        plots = [(title, plot) for title, plot, *_ in cards if isinstance(plot, Figure)]
        stems = distinct(_file_stem(title) for title, _ in plots)
        for stem, (_, plot) in zip(stems, plots, strict=True):
            for suffix in FIGURE_SUFFIXES:
                save(plot, Path(folder, stem + suffix))


def model_page(
    model: Model,
    data: Dataset | None = None,
    engine: str | Engine = "auto",
    seeds: Sequence[Run] = (),
    names: bool = False,
) -> Page:
    """Without `data`, it shows what the model's file holds. `seeds` repeat the published run.

    People go by numbers, unless `names` is set.
    """
    facts = {"Parameters": f"{model.parameter_count:,}", "Seed": model.provenance.seed}
    sections = {"Training": [Card("Loss and accuracy", results.plot_curves(model))]}
    about = "No data was given."
    if seeds:
        beside = results.plot_published(model, seeds)
        sections["Training"].append(Card("Beside the published run", beside))
    if data:
        test = held_out(model, data)
        rows, scores = test.rows, test.scores(model, engine)
        probabilities = model.probabilities(rows.x, engine)
        if not (names or data.study):
            scores = _numbered(scores)
        shares = {
            "Test accuracy": scores.accuracy,
            "Macro-F1": scores.macro_f1,
            "Published": published.ACCURACY if seeds else None,
            "Smoothed over time": scores.smoothed_accuracy,
            "ROC AUC": scores.roc_auc,
        }
        facts = {k: f"{share:.2%}" for k, share in shares.items() if share is not None} | facts
        sections["Scores"] = list(_score_cards(model, rows, probabilities, scores, bool(seeds)))
        sections["Inside"] = list(_inside_cards(model, rows, probabilities, engine))
        about = f"Scored on {len(rows):,} held-out rows of {data.public_name}."
    settings = model.recipe.settings_for(model.schema)
    sections["Network"] = [
        Card("The symbolic graph", diagram.plot_graph(model), "N is the batch size."),
        Card("Settings", {name: {"value": str(value)} for name, value in settings.items()}),
    ]
    simulated = model.provenance.simulated or bool(data and data.simulated)
    return Page(model.recipe.name, about, simulated, facts, sections, _command(model))


def seeds_page(runs: Sequence[Run], data: Dataset, is_published: bool, command: str) -> Page:
    """One recipe over many seeds; beside the published run, if that is what they repeat."""
    scores, classes = np.array([run.scores.accuracy for run in runs]), runs[0].classes
    facts = {"Median": f"{np.median(scores):.2%}", "Mean": f"{scores.mean():.2%}"}
    confusion = np.mean([run.scores.confusion for run in runs], axis=0).round().astype(int)
    cards = [
        Card("Test accuracy of each seed", results.plot_seeds(runs, is_published)),
        Card("Mean confusions", results.plot_confusion(confusion, classes)),
    ]
    if is_published:
        facts["Published"] = f"{published.ACCURACY:.2%}"
        facts["Collapsed"] = str((scores < published.COLLAPSED_BELOW).sum())
        cards += [
            Card("Beside the published run", results.plot_published(None, runs)),
            Card("Published confusions", results.plot_confusion(published.CONFUSION, classes)),
        ]
    about = f"{len(runs)} seeds on {data.public_name}, scored on the test set."
    return Page(runs[0].model, about, data.simulated, facts, {"Seeds": cards}, command)


def _numbered(scores: Scores) -> Scores:
    """With a number in place of each person's name."""
    alias = aliases(scores.per_person)
    return replace(scores, per_person={alias[k]: v for k, v in scores.per_person.items()})


def aliases(people: Iterable[str]) -> dict[str, str]:
    return {name: f"person {number}" for number, name in enumerate(sorted(people), 1)}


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
    recipe, provenance = model.recipe, model.provenance
    is_built_in = recipe.name in NAMES and recipe.network != OWN_NETWORK
    if provenance.command or provenance.continued or not is_built_in:
        return provenance.command
    words = ["uci-har", "train", recipe.name, "--data", "DATA", "--seed", str(provenance.seed)]
    defaults = find_recipe(recipe.name).settings
    for name, value in recipe.settings.items():
        if value != defaults.get(name):
            words += ["--set", f"{name}={json.dumps(value)}"]
    if model.was_validated:
        words.append("--validate")
    return shlex.join(words)


def _file_stem(title: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", title.lower())[:LONGEST_STEM].strip("-")
