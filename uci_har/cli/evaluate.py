"""`uci-har evaluate`: score a saved model."""

from argparse import Namespace

from uci_har.calibration.calibration import UNKNOWN
from uci_har.cli.options import dataset
from uci_har.cli.output import Output
from uci_har.data.protocol import listed
from uci_har.experiments.runs import Run
from uci_har.experiments.summary import per_class
from uci_har.inference.modelfile import load_model
from uci_har.inference.scores import held_out


def main(options: Namespace) -> None:
    model, out = load_model(options.model), Output(options.json)
    engine = model.engine(options.engine, options.ctx)
    data = dataset(options, model, {})
    test = held_out(model, data)
    out.say(f"Data: {data.name}, {len(test.rows):,} test rows")
    out.say(f"Model: {model.recipe.name} on {engine.name}, {engine.device}")
    run = Run.of(model, test.scores(model, engine), engine)
    out.scores(run, data)
    scored = per_class(run.scores, run.classes)
    if absent := [name for name in run.classes if name not in (*scored, UNKNOWN)]:
        out.say(f"Not scored, as the test rows have none: {listed(absent)}.")
    if model.is_open_set:
        out.say("One window seldom shows a posture. Smoothing decides as `predict` does.")
    out.runs([run], data)
