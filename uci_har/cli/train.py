"""`uci-har train`: train a named recipe or a user's own model, or go on from a saved model."""

import logging
from argparse import Namespace
from functools import partial

import numpy as np

from uci_har.api import evaluate, find_trainable, initial_model
from uci_har.cli.options import check_destinations, dataset, dataset_at, settings
from uci_har.cli.output import Output
from uci_har.engines.devices import select_engine
from uci_har.errors import HarError
from uci_har.experiments.plan import Protocol, plan_comparison
from uci_har.experiments.runs import Run
from uci_har.inference.modelfile import save_model
from uci_har.models.assembly import network_input
from uci_har.models.own import OwnModel, is_classifier
from uci_har.models.recipes import Recipe
from uci_har.training.train import train_model

log = logging.getLogger(__name__)


def main(options: Namespace) -> None:
    out, changes = Output(options.json), settings(options)
    trainable = find_trainable(options.model)
    if is_classifier(trainable):
        _score_classifier(options, trainable)
        return
    check_destinations(options, options.out, options.report)
    # `--out` may replace the saved model that training starts from, but the report may not.
    check_destinations(options, options.report, also_read=options.model)
    select_engine(options.engine, options.ctx)  # a missing card is named before the data is read
    data = dataset(options, trainable, changes)
    initial = initial_model(trainable, data, changes)
    engine = initial.engine(options.engine, options.ctx)
    out.data(data)
    if isinstance(trainable, OwnModel):
        out.say(f"Input: {network_input(initial.recipe, initial.schema)}")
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
    if only := _only_answer(run):
        log.warning("Every test row was called %r. %s", only, _advice(model.recipe))
    if options.report or options.figures:
        from uci_har.cli.report import write_report

        write_report(model, data, engine, options.report, options)


def _score_classifier(options: Namespace, classifier: OwnModel) -> None:
    """It is fitted and scored as in `compare`. It has no graph to save or to draw."""
    if options.out or options.report or options.figures:
        raise HarError(
            f"{classifier.name} is a scikit-learn classifier, which has no graph to save or to "
            "draw. Leave out `--out`, `--report` and `--figures`."
        )
    out, load = Output(options.json), partial(dataset_at, options)
    models, protocol = {classifier.name: classifier}, Protocol([options.seed])
    (experiment,) = plan_comparison(models, [options.data], load, settings(options), {}, protocol)
    out.data(experiment.data)
    out.say(f"Model: {classifier.name}, given {experiment.models[classifier.name].input}")
    (run,) = experiment.run()
    out.scores(run, experiment.data)
    out.runs([run], experiment.data)
    if only := _only_answer(run):
        log.warning("Every test row was called %r. Check the classifier's parameters.", only)


def _only_answer(run: Run) -> str | None:
    """The class that every test row was given, unless the rows themselves are of one class."""
    confusion = np.array(run.scores.confusion)  # (actual, predicted)
    actual, predicted = np.flatnonzero(confusion.sum(1)), np.flatnonzero(confusion.sum(0))
    if len(actual) > 1 and len(predicted) == 1:
        return run.classes[predicted[0]]
    return None


def _advice(recipe: Recipe) -> str:
    """For a network that has learned nothing."""
    if recipe.learning_rate == 0:
        return "Try a `--learning-rate` above 0."
    return f"Try a lower `--learning-rate` than {recipe.learning_rate:g}, or more `--epochs`."
