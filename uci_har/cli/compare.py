"""`uci-har compare`: many runs, one table."""

from argparse import Namespace
from collections.abc import Sequence
from functools import partial

from tqdm import tqdm

from uci_har.cli.options import check_destinations, dataset, seeds, settings
from uci_har.cli.output import Output, simulated, write_page
from uci_har.engines.devices import select_engine
from uci_har.models.recipes import find_recipe
from uci_har.training.cluster import run_on_cluster
from uci_har.training.runs import Run
from uci_har.training.summary import summarise
from uci_har.training.sweep import Protocol, Task, run_locally, sweep


def main(options: Namespace) -> None:
    out, changes = Output(options.json), settings(options)
    recipes = [find_recipe(name).with_settings(**changes) for name in options.models]
    # On a cluster, it is the workers that need the engine and the card.
    engine = options.engine if options.cluster else select_engine(options.engine, options.ctx).name
    check_destinations(options, options.report)
    views = {view: dataset(options, r) for view, r in {r.view: r for r in recipes}.items()}
    recipes = [
        find_recipe(r.name).suited_to(views[r.view]).with_settings(**changes) for r in recipes
    ]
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
    runs = with_progress(protocol, tasks, options.cluster)
    out.say(f"Accuracy in %{simulated(data)}, scored on {scored}:")
    out.table(summarise(runs))
    out.runs(runs, data)
    if options.report:
        from uci_har.report.page import comparison_page

        write_page(comparison_page(runs, data, scored, options.command_line), options.report)


def with_progress(
    protocol: Protocol, tasks: Sequence[Task], cluster: str | None = None
) -> list[Run]:
    with tqdm(total=len(tasks), unit="run", leave=False, disable=None) as bar:
        return sweep(
            protocol,
            tasks,
            partial(run_on_cluster, cluster) if cluster else run_locally,
            on_run=lambda _: bar.update(),
        )
