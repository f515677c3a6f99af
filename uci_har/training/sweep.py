"""Many runs: models × settings × seeds × folds."""

import hashlib
import itertools
import json
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import as_completed
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from uci_har import __version__
from uci_har.data import splits
from uci_har.data.dataset import Dataset
from uci_har.engines.devices import select_engine
from uci_har.engines.graph import Graph
from uci_har.errors import HarError
from uci_har.models.assembly import inference_graph
from uci_har.models.recipes import Recipe
from uci_har.training.fit import OnEpoch, Start, fit
from uci_har.training.journal import Journal
from uci_har.training.runs import Run, job_for, score
from uci_har.training.threads import side_by_side

MAX_RUNS = 100_000


class Task(NamedTuple):
    """One run. It brings its graph, so that whoever runs it needs no MXNet to trace one."""

    name: str
    recipe: Recipe
    graph: Graph
    seed: int
    fold: int | None


@dataclass(frozen=True)
class Protocol:
    """What every run of a sweep shares. `data` has a Dataset for each view that a recipe takes."""

    data: Mapping[str, Dataset]
    folds: int | None = None
    validate: bool = False
    engine: str = "auto"
    ctx: str = "cpu"

    @classmethod
    def leaving_one_person_out(cls, data: Mapping[str, Dataset], **rest: Any) -> "Protocol":
        """Test people included, so it is a final figure and not one to choose anything by."""
        everyone = {
            view: replace(d, train=d.train + d.test, test=d.test[:0]) for view, d in data.items()
        }
        subjects = next(iter(everyone.values())).train.subjects
        if subjects is None or (people := len(np.unique(subjects))) < 2:
            raise HarError("leaving one person out needs data from two people or more.")
        return cls(everyone, people, **rest)

    @cached_property
    def splits(self) -> dict[str, list[splits.Split]]:
        count = self.folds
        return {
            view: splits.folds(d.train, count) if count else [] for view, d in self.data.items()
        }

    def tasks(
        self, recipes: Sequence[Recipe], seeds: Sequence[int], grid: Mapping[str, Sequence[Any]]
    ) -> list[Task]:
        if grid and not (self.folds and all(len(data.test) for data in self.data.values())):
            raise HarError("a grid needs `--folds`, so that nothing is chosen on the test set.")
        if (
            len(recipes) * len(seeds) * (self.folds or 1) * np.prod([*map(len, grid.values())])
            > MAX_RUNS
        ):
            raise HarError(f"a sweep can have at most {MAX_RUNS:,} runs.")
        tasks = {}
        for recipe, values in itertools.product(recipes, itertools.product(*grid.values())):
            point = dict(zip(grid, values, strict=True))
            name = " ".join([recipe.name, *(f"{key}={value}" for key, value in point.items())])
            changed = recipe.with_settings(**point)
            if changed.view not in self.data:
                raise HarError("`view` cannot be part of a grid.")
            graph = inference_graph(changed, self.data[changed.view].schema)
            folds = range(len(self.splits[changed.view])) or [None]
            tasks[name] = [Task(name, changed, graph, s, fold) for s in seeds for fold in folds]
        return list(itertools.chain(*tasks.values()))

    def run(self, tasks: Sequence[Task], on_epoch: OnEpoch | None = None) -> list[Run]:
        """Train tasks of one recipe together, in smaller groups if memory runs out."""
        name, recipe, graph, *_ = tasks[0]
        data, engine = self.data[recipe.view], select_engine(self.engine, self.ctx)
        chosen = [None if t.fold is None else self.splits[recipe.view][t.fold] for t in tasks]
        jobs = [
            job_for(data, task.seed, self.validate, split.kept if split else None)
            for task, split in zip(tasks, chosen, strict=True)
        ]

        try:
            models = fit(
                recipe,
                data.schema,
                data.train,
                engine,
                jobs,
                Start(graph, {}),
                on_epoch,
                alone=False,
            )
        except MemoryError:
            if not (half := len(tasks) // 2):
                raise
            return self.run(tasks[:half], on_epoch) + self.run(tasks[half:], on_epoch)
        return [
            Run.of(
                model,
                score(model, data.train[s.held] if s else data.test, engine),
                engine,
                name,
                t.fold,
            )
            for model, t, s in zip(models, tasks, chosen, strict=True)
        ]


Finished = Generator[tuple[Sequence[Task], list[Run]], None, None]


def groups(tasks: Sequence[Task], size: int) -> list[Sequence[Task]]:
    """Batches of at most `size` tasks that share a recipe."""
    alike = [list(group) for _, group in itertools.groupby(tasks, lambda task: task.name)]
    return [group[i : i + size] for group in alike for i in range(0, len(group), size)]


def run_locally(protocol: Protocol, tasks: Sequence[Task]) -> Finished:
    engine = select_engine(protocol.engine, protocol.ctx)
    with side_by_side(engine.threads) as submit:
        pending = {submit(partial(protocol.run, g)): g for g in groups(tasks, engine.together)}
        for future in as_completed(pending):
            yield pending[future], future.result()


def sweep(
    protocol: Protocol,
    tasks: Sequence[Task],
    runner: Callable[[Protocol, Sequence[Task]], Finished] = run_locally,
    on_run: Callable[[Run], object] = lambda run: None,
) -> list[Run]:
    """Every task's Run, in order. Runs are recorded as they finish, so a cut-off sweep resumes."""
    shared = [__version__, protocol.folds, protocol.validate, protocol.engine, protocol.ctx]
    identities = {view: data.identity() for view, data in protocol.data.items()}

    def key(task: Task) -> str:
        own = [task.name, asdict(task.recipe), task.graph.digest, task.seed, task.fold]
        return hashlib.sha256(
            json.dumps([shared, identities[task.recipe.view], own]).encode()
        ).hexdigest()

    journal, keys = Journal(), [key(task) for task in tasks]
    done = journal.read(keys)
    for run in done.values():
        on_run(run)
    if remaining := [task for task, k in zip(tasks, keys, strict=True) if k not in done]:
        with closing(runner(protocol, remaining)) as finished:
            for group, runs in finished:
                for task, run in zip(group, runs, strict=True):
                    done[key(task)] = journal.record(key(task), run)
                    on_run(run)
    journal.forget(keys)
    return [done[k] for k in keys]
