"""Models compared on one data set or several: the figures, and the files made of them."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from uci_har.data.dataset import distinct
from uci_har.errors import HarError
from uci_har.experiments import markup, tables
from uci_har.experiments.experiment import Experiment, Outcome, run_experiments
from uci_har.experiments.runs import Run
from uci_har.experiments.standings import Standings, mean_ranks
from uci_har.storage import replacing
from uci_har.training.fit import Diverged

if TYPE_CHECKING:
    from pandas import DataFrame

SUFFIXES = (".csv", ".md", ".tex")
TEXT_COLUMNS = ["data", "model", "input"]
COUNT_COLUMNS = ["people", "parameters", "runs", "diverged"]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What `compare` returns. docs/comparing.md explains each column."""

    data_sets: Sequence[Standings]

    @classmethod
    def of(
        cls, experiments: Sequence[Experiment], cluster: str | None = None,
        on_outcome: Callable[[Outcome], object] = lambda outcome: None,
    ) -> Self:  # fmt: skip
        """Run the experiments, which have the same models, here or on a Dask `cluster`."""
        runner = None
        if cluster:
            from uci_har.experiments.cluster import run_on_cluster

            runner = partial(run_on_cluster, cluster)
        outcomes = run_experiments(experiments, runner, on_outcome)
        names = distinct(experiment.data.public_name for experiment in experiments)
        data_sets = list(map(Standings, names, experiments, outcomes))
        if not any(standings.runs for standings in data_sets):
            raise Diverged(data_sets[0].divergences[0].message)
        return cls(data_sets)

    def __repr__(self) -> str:
        return self.to_markdown()

    @property
    def runs(self) -> list[Run]:
        return [run for standings in self.data_sets for run in standings.runs]

    @property
    def records(self) -> list[dict[str, Any]]:
        """The rows of `table`."""
        means = mean_ranks(self.data_sets)
        return [
            {"data": standings.name, **asdict(row), "mean_rank": means[row.model]}
            for standings in self.data_sets
            for row in standings.rows
        ]

    @property
    def table(self) -> "DataFrame":
        """A row for each model on each data set. Scores are unrounded shares of 1."""
        import pandas as pd

        table = pd.DataFrame(self.records)
        figures = table.columns.difference([*TEXT_COLUMNS, *COUNT_COLUMNS])
        return table.astype(dict.fromkeys(figures, float) | {"parameters": "Int64"})

    @property
    def ranks(self) -> "DataFrame":
        """The accuracy of each model on each data set, and its mean rank."""
        table, means = self.table, mean_ranks(self.data_sets)
        accuracies = table.pivot(index="model", columns="data", values="accuracy")
        return accuracies.loc[list(means), table.data.unique()].assign(mean_rank=means)

    def to_csv(self) -> str:
        from uci_har.delimited import as_text  # which loads pandas

        table = self.table
        table[TEXT_COLUMNS] = table[TEXT_COLUMNS].map(as_text)
        return table.to_csv(index=False, lineterminator="\n")

    def to_markdown(self) -> str:
        return markup.markdown(tables.for_a_paper(self.data_sets))

    def to_latex(self) -> str:
        return markup.latex(tables.for_a_paper(self.data_sets))

    def save(self, path: str | Path) -> None:
        """As CSV, Markdown or LaTeX, by the end of the name."""
        check_suffix(path)
        writers = {".csv": self.to_csv, ".md": self.to_markdown, ".tex": self.to_latex}
        text = writers[Path(path).suffix.lower()]()
        with replacing(path) as scratch:
            scratch.write_text(text, encoding="utf-8", errors="replace")


def check_suffix(path: str | Path) -> None:
    if Path(path).suffix.lower() not in SUFFIXES:
        raise HarError(f"cannot write {path}: a table's name should end in .csv, .md or .tex.")
