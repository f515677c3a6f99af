"""`uci-har compare`: many runs, one table."""

import logging
from argparse import Namespace
from functools import partial

from uci_har.api import find_contenders
from uci_har.cli.options import check_destinations, dataset_at, seeds, settings
from uci_har.cli.output import Output, about_data, write_page
from uci_har.cli.progress import progress
from uci_har.experiments import tables
from uci_har.experiments.comparison import Comparison, check_suffix
from uci_har.experiments.plan import Protocol, plan_comparison

log = logging.getLogger(__name__)


def main(options: Namespace) -> None:
    out, changes = Output(options.json), settings(options)
    if options.out:
        check_suffix(options.out)
    check_destinations(options, options.out, options.report)
    protocol = Protocol(
        seeds(options), options.folds, options.leave_one_person_out, options.validate,
        options.engine, options.ctx, options.cluster,
    )  # fmt: skip
    experiments = plan_comparison(
        find_contenders(options.models), options.data or [None], partial(dataset_at, options),
        changes, dict(options.grid), protocol,
    )  # fmt: skip
    for experiment in experiments:
        out.data(experiment.data)

    with progress(*experiments) as advance:
        comparison = Comparison.of(experiments, options.cluster, advance)
    if options.out:  # first, as a closed pipe would end the command
        comparison.save(options.out)
        log.info("Wrote the table to %s", options.out)
    _print_tables(comparison, out)
    _print_json(comparison, out)
    if options.report or options.figures:
        from uci_har.report.comparison import comparison_page

        page = comparison_page(comparison, options.command_line, options.names)
        write_page(page, options.report, options.figures)


def _print_tables(comparison: Comparison, out: Output) -> None:
    """Each column is explained where it first appears."""
    exhibits = []
    for standings in comparison.data_sets:
        exhibits += [tables.scores(standings), tables.details(standings)]
    if len(comparison.data_sets) > 1:
        exhibits.append(tables.ranks(comparison.data_sets))
    explained = set()
    for caption, table, notes in exhibits:
        out.say(f"\n{caption}:")
        out.table(table)
        out.say()
        for line in tables.legend(table):
            if line not in explained:
                out.say(line)
                explained.add(line)
        for note in notes:
            out.say(note)


def _print_json(comparison: Comparison, out: Output) -> None:
    data_sets, table = comparison.data_sets, comparison.records
    if len(data_sets) == 1:
        out.runs(comparison.runs, data_sets[0].data, table=table)
        return
    about = [{"name": standings.name} | about_data(standings.data) for standings in data_sets]
    runs = [
        {"data": standings.name} | run.to_dict()
        for standings in data_sets
        for run in standings.runs
    ]
    out.json({"data_sets": about, "table": table, "runs": runs})
