"""`uci-har train`: train a named recipe, or go on from a saved model."""

import logging
from argparse import Namespace

from uci_har.cli.options import check_destinations, dataset, settings
from uci_har.cli.output import Output
from uci_har.engines.devices import select_engine
from uci_har.inference.model import Model
from uci_har.inference.modelfile import save_model
from uci_har.training.evaluation import evaluate
from uci_har.training.runs import Run
from uci_har.training.train import recipe_of, resolve, train

log = logging.getLogger(__name__)


def main(options: Namespace) -> None:
    name, out = options.model, Output(options.json)
    start = resolve(name)
    changes = settings(options)
    recipe = recipe_of(start).with_settings(**changes)
    check_destinations(options, options.out, options.report)
    check_destinations(options, options.report, also_read=name)  # `--out` may replace the model
    engine = (start.engine if isinstance(start, Model) else select_engine)(
        options.engine, options.ctx
    )
    data = dataset(options, recipe, start)
    out.data(data)
    out.say(f"Model: {recipe.name} on {engine.name}, {engine.device}\n")

    model = train(
        start,
        data,
        seed=options.seed,
        validate=options.validate,
        calibrate=bool(options.out),
        engine=engine,
        on_epoch=out.epoch,
        **changes,
    )
    model.provenance["command"] = options.command_line
    if options.out:
        save_model(model, options.out)
        log.info("Saved the model as %s", options.out)
    if model.history[-1].validation_loss is not None:
        out.say(f"Kept epoch {model.provenance['kept_epoch']}, the best on the validation rows.")
    run = Run.of(model, evaluate(model, data, engine=engine), engine)
    out.scores(run, data)
    out.say(f"{run.parameters:,} parameters, trained in {run.fit_seconds:.1f} s")
    out.runs([run], data)
    if options.report:
        from uci_har.cli.report import write_report

        write_report(model, data, engine, options.report)
