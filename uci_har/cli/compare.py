"""`uci-har compare`: many runs, one table."""

from argparse import Namespace
from collections.abc import Sequence

from tqdm import tqdm

from uci_har.cli.options import dataset, seeds, settings
from uci_har.cli.output import Output, simulated
from uci_har.engines.devices import select_engine
from uci_har.models.recipes import find_recipe
from uci_har.training.runs import Run
from uci_har.training.summary import summarise
from uci_har.training.sweep import Protocol, Task, sweep


def main(options: Namespace) -> None:
    out, changes = Output(options.json), settings(options)
    recipes = [find_recipe(name).with_settings(**changes) for name in options.models]
    engine = select_engine(options.engine, options.ctx).name
    views = {view: dataset(options, r) for view, r in {r.view: r for r in recipes}.items()}
    shared = {"validate": options.validate, "engine": engine, "ctx": options.ctx}
    if options.leave_one_person_out:
        protocol = Protocol.leaving_one_person_out(views, **shared)
        scored = f"each of the {protocol.folds} people, left out in turn"
    else:
        protocol, scored = Protocol(views, options.folds, **shared), "the test set"
        if options.folds:
            how = protocol.splits[recipes[0].view][0].how
            scored = f"{options.folds} folds of the training set, {how}"
    tasks = protocol.tasks(recipes, seeds(options), dict(options.grid))

    data = views[recipes[0].view]
    out.data(data)
    runs = with_progress(protocol, tasks)
    out.say(f"Accuracy in %{simulated(data)}, scored on {scored}:")
    out.table(summarise(runs))
    out.runs(runs, data)


def with_progress(protocol: Protocol, tasks: Sequence[Task]) -> list[Run]:
    with tqdm(total=len(tasks), unit="run", leave=False, disable=None) as bar:
        return sweep(protocol, tasks, on_run=lambda _: bar.update())
