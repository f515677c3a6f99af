"""`uci-har reproduce`: the published run, beside the published figures."""

from argparse import Namespace
from dataclasses import replace

import numpy as np

from uci_har.cli.options import check_destinations, dataset, seeds, settings, uci_source
from uci_har.cli.output import Output, simulated, write_page
from uci_har.data.dataset import Dataset
from uci_har.data.uci import load_features
from uci_har.engines.devices import select_engine
from uci_har.engines.engine import Engine
from uci_har.experiments import published
from uci_har.experiments.runs import Run
from uci_har.inference.scores import Scores
from uci_har.models.assembly import inference_graph
from uci_har.models.recipes import find_recipe
from uci_har.training.fit import InitialModel, fit
from uci_har.training.train import fit_rows


def main(options: Namespace) -> None:
    out, changes = Output(options.json), settings(options)
    prefer = "mxnet" if options.seeds == 1 else "xla"
    select_engine(options.engine, options.ctx, prefer)  # a missing card is named at once
    check_destinations(options, options.report)
    recipe = find_recipe("mlp")

    # 1. The data: 66 of UCI HAR's 561 columns, unless the flags ask for something else.
    source = uci_source(options) if recipe.with_settings(**changes).view == "mean-std" else None
    data = load_features(source) if source else dataset(options, recipe, changes)
    out.data(data)

    # 2. The network: the Gluon block `MLP` of models/dense.py, as a graph.
    recipe = recipe.resolved(data, changes)
    initial = InitialModel(recipe, data.schema, inference_graph(recipe, data.schema))
    engine = initial.engine(options.engine, options.ctx, prefer)
    out.model(recipe, engine)
    comparable = published.is_published_run(recipe, initial.objective, data, options.validate)
    if options.seeds > 1:
        _many_seeds(options, initial, data, engine, comparable)
        return

    # 3. One fit.
    rows = fit_rows(data, options.seed, options.validate)
    model = fit(initial, data.train, engine, options.seed, rows, on_epoch=out.epoch)

    # 4. The confusion table, on the test set.
    scores = Scores.of(data.test, model.probabilities(data.test.x, engine))
    out.confusion(scores.confusion, model.classes)
    out.say(f"\nTest accuracy{simulated(data)}: {scores.accuracy:.2%}")
    if comparable:
        out.say(f"Published: {published.ACCURACY:.2%}. {_context(scores.accuracy)}")

    runs = [Run.of(model, scores, engine)]
    out.runs(runs, data, published_accuracy=published.ACCURACY if comparable else None)
    if options.report or options.figures:
        from uci_har.cli.report import write_report

        provenance = replace(
            model.provenance, command=options.command_line, fingerprint=data.fingerprint()
        )
        write_report(replace(model, provenance=provenance), data, engine, options.report, options)


def _context(accuracy: float) -> str:
    if accuracy < published.COLLAPSED_BELOW:
        return "This run collapsed, as a few seeds in a thousand do. Try another `--seed`."
    return "Nine seeds in ten land between {:.0%} and {:.0%}.".format(*published.USUAL_RANGE)


def _many_seeds(
    options: Namespace, initial: InitialModel, data: Dataset, engine: Engine, comparable: bool
) -> None:
    from uci_har.cli.progress import with_progress
    from uci_har.experiments.experiment import Entry, Experiment

    out = Output(options.json)
    models = {initial.recipe.name: Entry(initial, data)}
    experiment = Experiment(
        models, seeds(options), validate=options.validate, engine=engine.name, ctx=options.ctx
    )
    runs = with_progress(experiment)
    scores = np.array([run.scores.accuracy for run in runs])
    out.say(
        f"Test accuracy{simulated(data)} over {len(runs)} seeds: median {np.median(scores):.2%}, "
        f"mean {scores.mean():.2%}, standard deviation {100 * scores.std(ddof=1):.2f} points, "
        f"range {scores.min():.2%} to {scores.max():.2%}"
    )
    if comparable:
        below = (scores < published.ACCURACY).sum()
        collapsed = (scores < published.COLLAPSED_BELOW).sum()
        out.say(f"Published: {published.ACCURACY:.2%}. Runs below it: {below} of {len(runs)}.")
        out.say(f"Runs that collapsed, to under {published.COLLAPSED_BELOW:.0%}: {collapsed}.")
    out.runs(runs, data, published_accuracy=published.ACCURACY if comparable else None)
    if options.report or options.figures:
        from uci_har.report.page import seeds_page

        page = seeds_page(runs, data, comparable, options.command_line)
        write_page(page, options.report, options.figures)
