"""`uci-har reproduce`: the published run, beside the published figures."""

from argparse import Namespace
from functools import partial

import numpy as np

from uci_har.cli.options import check_destinations, dataset, seeds
from uci_har.cli.output import Output, simulated
from uci_har.engines.devices import select_engine
from uci_har.models.recipes import RECIPES
from uci_har.training import published
from uci_har.training.runs import Run, score
from uci_har.training.sweep import Protocol
from uci_har.training.train import train


def main(options: Namespace) -> None:
    engine = select_engine(options.engine, options.ctx, "mxnet" if options.seeds == 1 else "xla")
    check_destinations(options, options.report)
    recipe = RECIPES["mlp"].with_settings(**({"epochs": options.epochs} if options.epochs else {}))
    data, out = dataset(options, recipe), Output(options.json)
    comparable = published.comparable(recipe, data.fingerprint())
    out.data(data)
    out.say(f"Model: {recipe.name} on {engine.name}, {engine.device}\n")

    first_run = partial(train, recipe, data, seed=options.seed, calibrate=False, engine=engine)
    if options.seeds == 1:
        model = first_run(on_epoch=out.epoch)
        runs = [Run.of(model, score(model, data.test, engine), engine)]
        out.confusion(runs[0])
        out.say(f"\nTest accuracy{simulated(data)}: {runs[0].scores.accuracy:.2%}")
        low, high = published.USUAL_RANGE
        context = f"Nine seeds in ten land between {low:.0%} and {high:.0%}."
    else:
        from uci_har.cli.compare import with_progress

        protocol = Protocol({recipe.view: data}, engine=engine.name, ctx=options.ctx)
        runs = with_progress(protocol, protocol.tasks([recipe], seeds(options), {}))
        scores = np.array([run.scores.accuracy for run in runs])
        out.say(
            f"Test accuracy{simulated(data)} over {len(runs)} seeds: mean {scores.mean():.2%}, "
            f"standard deviation {100 * scores.std(ddof=1):.2f}, "
            f"range {scores.min():.2%} to {scores.max():.2%}"
        )
        context = f"{(scores < published.ACCURACY).sum()} of the {len(runs)} runs fall below it."
    if comparable:
        out.say(f"Published: {published.ACCURACY:.2%}. {context}")
    out.runs(runs, data, published_accuracy=published.ACCURACY if comparable else None)
    if options.report:
        from uci_har.cli.report import write_report

        model = model if options.seeds == 1 else first_run()
        model.provenance["command"] = options.command_line
        write_report(model, data, engine, options.report, runs)
