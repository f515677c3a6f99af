"""`uci-har report`: one self-contained page about a saved model."""

import logging
from argparse import Namespace

from uci_har.cli.options import check_destinations, dataset
from uci_har.cli.output import Output, write_page
from uci_har.cli.progress import with_progress
from uci_har.data.activities import ACTIVITIES
from uci_har.data.dataset import Dataset
from uci_har.engines.engine import Engine
from uci_har.experiments.experiment import Entry, Experiment
from uci_har.experiments.published import is_published_run
from uci_har.inference.model import Model
from uci_har.inference.modelfile import load_model
from uci_har.report.page import model_page
from uci_har.training.fit import InitialModel

BAND_SEEDS = 20

log = logging.getLogger(__name__)


def main(options: Namespace) -> None:
    model = load_model(options.model)
    check_destinations(options, options.out, also_read=options.model)
    suits_uci_har = set(ACTIVITIES) <= set(model.classes) and not model.provenance.simulated
    data = dataset(options, model, {}) if options.data or suits_uci_har else None
    if data is None:
        log.info("Give `--data` for the scores and plots that need the model's data.")
    write_report(model, data, model.engine(options.engine, options.ctx), options.out, options)
    Output(options.json).json({"runs": [], "files": [options.out]})


def write_report(
    model: Model, data: Dataset | None, engine: Engine, path: str | None, options: Namespace
) -> None:
    """If the model repeats the published run, more seeds are trained, to draw its curve among."""
    initial = InitialModel(model.recipe, model.schema, model.graph)
    band = []
    if (
        data
        and model.provenance.was_trained_only_on(data)
        and is_published_run(model.recipe, initial.objective, data, model.was_validated)
    ):
        models = {model.recipe.name: Entry(initial, data)}
        band = with_progress(Experiment(models, range(BAND_SEEDS), ctx=engine.device))
    write_page(model_page(model, data, engine, band, options.names), path, options.figures)
