"""`uci-har report`: one self-contained page about a saved model."""

import logging
from argparse import Namespace
from collections.abc import Sequence

from uci_har.cli.compare import with_progress
from uci_har.cli.options import check_destinations, dataset
from uci_har.cli.output import Output, write_page
from uci_har.data.dataset import Dataset
from uci_har.data.uci import ACTIVITIES
from uci_har.engines.engine import Engine
from uci_har.inference.model import Model
from uci_har.inference.modelfile import load_model
from uci_har.report.page import model_page
from uci_har.training import published
from uci_har.training.runs import Run
from uci_har.training.sweep import Protocol

BAND_SEEDS = 20

log = logging.getLogger(__name__)


def main(options: Namespace) -> None:
    model = load_model(options.model)
    check_destinations(options, options.out, also_read=options.model)
    fits_the_default = set(ACTIVITIES) <= set(model.classes) and not model.provenance.get(
        "simulated"
    )
    data = dataset(options, model.recipe, model) if options.data or fits_the_default else None
    if data is None:
        log.info("Give `--data` for the scores and plots that need the model's data.")
    write_report(model, data, model.engine(options.engine, options.ctx), options.out)
    Output(options.json).json({"runs": [], "files": [options.out]})


def write_report(
    model: Model, data: Dataset | None, engine: Engine, path: str, seeds: Sequence[Run] = ()
) -> None:
    """The published experiment is drawn over a band of seeds, which are run now if need be."""
    if not (
        data
        and model.was_made_from(data)
        and published.comparable(model.recipe, data.fingerprint())
    ):
        seeds = ()
    elif len(seeds) < 2:
        protocol = Protocol({model.recipe.view: data}, ctx=engine.device)
        seeds = with_progress(protocol, protocol.tasks([model.recipe], range(BAND_SEEDS), {}))
    write_page(model_page(model, data, engine, seeds), path)
