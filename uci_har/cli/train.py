"""`uci-har train`: train a named recipe, or go on from a saved model."""

import logging
from argparse import Namespace

from uci_har.api import evaluate, find_trainable, initial_model
from uci_har.cli.options import check_destinations, dataset, settings
from uci_har.cli.output import Output
from uci_har.engines.devices import select_engine
from uci_har.experiments.runs import Run
from uci_har.inference.modelfile import save_model
from uci_har.training.train import train_model

log = logging.getLogger(__name__)


def main(options: Namespace) -> None:
    out, changes, trainable = Output(options.json), settings(options), find_trainable(options.model)
    check_destinations(options, options.out, options.report)
    check_destinations(options, options.report, also_read=options.model)  # `--out` may replace it
    select_engine(options.engine, options.ctx)  # a missing card is named before the data is read
    data = dataset(options, trainable, changes)
    initial = initial_model(trainable, data, changes)
    engine = initial.engine(options.engine, options.ctx)
    out.data(data)
    out.model(initial.recipe, engine)

    model = train_model(
        initial, data, engine, options.seed, validate=options.validate,
        calibrate=bool(options.out), on_epoch=out.epoch, command=options.command_line,
    )  # fmt: skip
    if options.out:
        save_model(model, options.out)
        log.info("Saved the model as %s", options.out)
    if model.was_validated:
        out.say(f"Kept epoch {model.provenance.kept_epoch}, the best on the validation rows.")
    run = Run.of(model, evaluate(model, data, engine=engine), engine)
    out.scores(run, data)
    out.say(f"{run.parameters:,} parameters, trained in {run.fit_seconds:.1f} s")
    out.runs([run], data)
    if options.report:
        from uci_har.cli.report import write_report

        write_report(model, data, engine, options.report, options.names)
