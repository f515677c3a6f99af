"""`uci-har reproduce`: the published run, beside the published figures."""

import json
from argparse import Namespace
from dataclasses import replace

import numpy as np

from uci_har.data.sources import load_data
from uci_har.engines.devices import select_engine
from uci_har.inference.model import Epoch
from uci_har.models.recipes import RECIPES
from uci_har.training import published
from uci_har.training.runs import run, run_seeds


def main(options: Namespace) -> None:
    engine = select_engine(options.engine, options.ctx, "mxnet" if options.seeds == 1 else "xla")
    recipe = replace(RECIPES["mlp"], epochs=options.epochs or RECIPES["mlp"].epochs)
    data = load_data(options.data)
    comparable = published.comparable(recipe, data.fingerprint())

    def say(text: str = "") -> None:
        if not options.json:
            print(text, flush=True)

    def on_epoch(epoch: Epoch) -> None:
        say(f"Epoch {epoch.number:2}  train accuracy {epoch.accuracy:.4f}")

    say(f"Data: {data.name}, {len(data.train):,} training and {len(data.test):,} test rows")
    say(f"Model: {recipe.name} on {engine.name}, {engine.device}\n")
    if options.seeds == 1:
        runs = [run(recipe, data, engine, options.seed, on_epoch)]
    else:
        runs = list(
            run_seeds(recipe, data, engine, range(options.seed, options.seed + options.seeds))
        )
    if options.json:
        about = {"data": data.name, "simulated": data.simulated}
        about["published_accuracy"] = published.ACCURACY if comparable else None
        print(json.dumps(about | {"runs": [run.to_dict() for run in runs]}))
        return

    scores = np.array([run.accuracy for run in runs])
    simulated = " on simulated data" if data.simulated else ""
    if len(runs) == 1:
        import pandas as pd

        names = data.schema.classes
        say(f"\n{pd.DataFrame(runs[0].confusion, names, names).to_string()}\n")
        say(f"Test accuracy{simulated}: {scores[0]:.2%}")
    else:
        say(
            f"Test accuracy{simulated} over {len(runs)} seeds: mean {scores.mean():.2%}, standard "
            f"deviation {100 * scores.std(ddof=1):.2f}, "
            f"range {scores.min():.2%} to {scores.max():.2%}"
        )
    if comparable:
        low, high = published.USUAL_RANGE
        spread = f"Nine seeds in ten land between {low:.0%} and {high:.0%}."
        place = f"{(scores < published.ACCURACY).sum()} of the {len(runs)} runs fall below it."
        say(f"Published:     {published.ACCURACY:.2%}. {spread if len(runs) == 1 else place}")
