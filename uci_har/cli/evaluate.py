"""`uci-har evaluate`: score a saved model."""

from argparse import Namespace

from uci_har.cli.options import dataset
from uci_har.cli.output import Output
from uci_har.inference.modelfile import load_model
from uci_har.training.evaluation import held_out_rows
from uci_har.training.runs import Run, score


def main(options: Namespace) -> None:
    model, out = load_model(options.model), Output(options.json)
    engine = model.engine(options.engine, options.ctx)
    data = dataset(options, model.recipe, model)
    rows = held_out_rows(model, data)
    out.say(f"Data: {data.name}, {len(rows):,} test rows")
    out.say(f"Model: {model.recipe.name} on {engine.name}, {engine.device}")
    run = Run.of(model, score(model, rows, engine), engine)
    out.scores(run, data)
    out.runs([run], data)
