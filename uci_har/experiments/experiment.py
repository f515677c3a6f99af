"""Many runs: models × seeds × folds."""

import hashlib
import itertools
import json
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import as_completed
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from uci_har import __version__
from uci_har.data.dataset import Dataset, Samples
from uci_har.data.protocol import listed
from uci_har.data.splits import Split, folds
from uci_har.engines.engine import Engine
from uci_har.errors import HarError
from uci_har.experiments.journal import Journal
from uci_har.experiments.runs import Divergence, Run
from uci_har.inference.model import Model
from uci_har.inference.scores import Scores
from uci_har.models.assembly import network_input
from uci_har.training.fit import Diverged, Fit, InitialModel, OnEpoch, start_trainer
from uci_har.training.threads import side_by_side
from uci_har.training.train import fit_rows

if TYPE_CHECKING:
    from uci_har.experiments.classifiers import Classifier

MAX_RUNS = 100_000


class Entry(NamedTuple):
    """A model on its data. A network brings its graph, so that whoever trains it needs no MXNet."""

    initial: "InitialModel | Classifier"
    data: Dataset

    @property
    def input(self) -> str:
        """What the model is given, in words."""
        if isinstance(self.initial, InitialModel):
            return network_input(self.initial.recipe, self.data.schema)
        return self.initial.input(self.data.schema)


class RunKey(NamedTuple):
    model: str
    seed: int
    fold: int | None


Outcome = Run | Divergence
Finished = Generator[Outcome, None, None]
Runner = Callable[["Experiment", Sequence[RunKey]], Finished]


@dataclass(frozen=True, eq=False)
class Experiment:
    """Each model with each seed, scored on the test rows or on `folds` of the training rows."""

    models: Mapping[str, Entry]
    seeds: Sequence[int] = (0,)
    folds: int | None = None
    validate: bool = False
    engine: str = "auto"
    ctx: str = "cpu"
    scores_everyone: bool = False  # as `leaving_one_person_out` does

    @property
    def data(self) -> Dataset:
        """As the first model has it."""
        return next(iter(self.models.values())).data

    @property
    def scored_on(self) -> str:
        """In words."""
        if self.scores_everyone:
            return f"each of the {self.folds} people, left out in turn"
        if self.folds:
            how = next(iter(self.splits.values()))[0].how
            return f"{self.folds} folds of the training set, {how}"
        return "the test set"

    def leaving_one_person_out(self) -> Self:
        """Test people included, so it is a final figure and not one to choose anything by."""
        views = {id(data): data for _, data in self.models.values()}
        whole = {k: replace(d, train=d.train + d.test, test=d.test[:0]) for k, d in views.items()}
        subjects = next(iter(whole.values())).train.subjects
        if subjects is None or (people := len(np.unique(subjects))) < 2:
            raise HarError("leaving one person out needs data from two people or more.")
        models = {k: Entry(initial, whole[id(d)]) for k, (initial, d) in self.models.items()}
        return replace(self, models=models, folds=people, scores_everyone=True)

    @cached_property
    def splits(self) -> dict[str, list[Split]]:
        """Each model's folds. Models that share a Dataset share them, so they are dealt once."""
        views = {id(data): data for _, data in self.models.values()}
        dealt = {k: folds(d.train, self.folds) if self.folds else [] for k, d in views.items()}
        return {name: dealt[id(data)] for name, (_, data) in self.models.items()}

    def check(self) -> None:
        """Refuse to go on unless every model has the same people and the same classes."""
        first, expected = next(iter(self.models)), _people(self.data)
        for name, (_, data) in self.models.items():
            if differing := sorted({person for person, _ in _people(data) ^ expected}):
                raise HarError(
                    f"{name} and {first} would not have the same people in each fold or test set: "
                    f"see {listed(differing)}. Use windows that every person's recordings can fill."
                )
        classes = set(self.data.schema.classes)
        for name, (_, data) in self.models.items():
            if differing := sorted(classes ^ set(data.schema.classes)):
                raise HarError(
                    f"{name} and {first} would not have the same classes: see {listed(differing)}. "
                    "Use windows that every activity's recordings can fill."
                )
        firsts = (RunKey(name, 0, 0 if self.folds else None) for name in self.models)
        if not all(len(self._held_out(key)) for key in firsts):
            raise HarError(f"{self.data.name} has no test rows. Give `folds`.")

    @cached_property
    def keys(self) -> list[RunKey]:
        check_size(len(self.models) * len(self.seeds) * (self.folds or 1))
        numbers = range(self.folds) if self.folds else [None]
        return [RunKey(*key) for key in itertools.product(self.models, self.seeds, numbers)]

    def run(
        self, runner: Runner | None = None, on_run: Callable[[Run], object] = lambda run: None
    ) -> list[Run]:
        """Every Run, in order. One that diverges is an error."""

        def check(outcome: Outcome) -> None:
            if isinstance(outcome, Divergence):
                raise Diverged(outcome.message)
            on_run(outcome)

        (outcomes,) = run_experiments([self], runner, check)
        return [outcome for outcome in outcomes if isinstance(outcome, Run)]

    def run_group(self, keys: Sequence[RunKey], on_epoch: OnEpoch | None = None) -> list[Outcome]:
        """Runs of one model."""
        model, data = self.models[keys[0].model]
        if isinstance(model, InitialModel):
            return self._run_network(model, data, keys, on_epoch)
        return [self._run_classifier(model, data, key) for key in keys]

    def engine_of(self, name: str) -> Engine | None:
        """A classifier has none."""
        model = self.models[name].initial
        return model.engine(self.engine, self.ctx) if isinstance(model, InitialModel) else None

    def journal_names(self) -> dict[RunKey, str]:
        """For each run, a hash of all that its result depends on."""
        protocol = [__version__, self.folds, self.validate, self.engine, self.ctx]
        identities = {
            name: _hash([protocol, model.digest, data.identity])
            for name, (model, data) in self.models.items()
        }
        return {key: _hash([identities[key.model], key]) for key in self.keys}

    def _run_network(
        self, initial: InitialModel, data: Dataset, keys: Sequence[RunKey], on_epoch: OnEpoch | None
    ) -> list[Outcome]:
        """Train the runs as one program, or in halves if memory runs out."""
        engine, fits = initial.engine(self.engine, self.ctx), []
        for key in keys:
            split = self._split(key)
            rows = fit_rows(data, key.seed, self.validate, among=split.kept if split else None)
            fits.append(Fit(initial, data.train, engine, key.seed, rows))
        try:
            models = fit_in_parallel(fits, on_epoch)
        except MemoryError:
            if len(keys) == 1:
                raise
            half = len(keys) // 2
            return self.run_group(keys[:half], on_epoch) + self.run_group(keys[half:], on_epoch)
        outcomes: list[Outcome] = []
        for key, model in zip(keys, models, strict=True):
            if isinstance(model, Diverged):
                outcomes.append(Divergence(*key, str(model)))
                continue
            held = self._held_out(key)
            scores = Scores.of(held, model.probabilities(held.x, engine))
            run = Run.of(model, scores, engine, key.model, key.fold)
            outcomes.append(replace(run, fit_seconds=run.fit_seconds / len(keys)))  # its share
        return outcomes

    def _run_classifier(self, classifier: "Classifier", data: Dataset, key: RunKey) -> Outcome:
        split, held, classes = self._split(key), self._held_out(key), list(data.schema.classes)
        training = data.train[split.kept] if split else data.train
        try:
            answers = classifier.answers(training, held.x, len(classes), key.seed)
        except Diverged as error:
            return Divergence(*key, str(error))
        scores = Scores.of_answers(held, answers.predicted, len(classes))
        if answers.probabilities is not None:
            scores = scores.with_probabilities(held, answers.probabilities)
        return Run(
            key.model, "scikit-learn", "cpu", key.seed, key.fold, classes,
            parameters=None, fit_seconds=answers.fit_seconds,
            train_loss=[], train_accuracy=[], validation_accuracy=[], scores=scores,
        )  # fmt: skip

    def _split(self, key: RunKey) -> Split | None:
        return None if key.fold is None else self.splits[key.model][key.fold]

    def _held_out(self, key: RunKey) -> Samples:
        data, split = self.models[key.model].data, self._split(key)
        return data.train[split.held] if split else data.test


def run_experiments(
    experiments: Sequence[Experiment],
    runner: Runner | None = None,
    on_outcome: Callable[[Outcome], object] = lambda outcome: None,
) -> list[list[Outcome]]:
    """Each one's outcomes, in order. Runs stay on record until all end, so a sweep can resume."""
    journal, names = Journal(), [experiment.journal_names() for experiment in experiments]
    every_name = [name for own in names for name in own.values()]
    done: dict[str, Outcome] = dict(journal.read(every_name))
    for outcome in done.values():
        on_outcome(outcome)
    for experiment, own in zip(experiments, names, strict=True):
        if remaining := [key for key, name in own.items() if name not in done]:
            with closing((runner or run_locally)(experiment, remaining)) as finished:
                for outcome in finished:
                    name = own[RunKey(outcome.model, outcome.seed, outcome.fold)]
                    done[name] = outcome
                    if isinstance(outcome, Run):
                        journal.record(name, outcome)
                    on_outcome(outcome)
    journal.forget(every_name)
    return [[done[name] for name in own.values()] for own in names]


def fit_in_parallel(fits: Sequence[Fit], on_epoch: OnEpoch | None = None) -> list[Model | Diverged]:
    """`fit` for several seeds or folds at once, which is what fills a GPU."""
    trainer, under_way = start_trainer(fits), dict(enumerate(fits))
    results: dict[int, Model | Diverged] = {}
    for scores in trainer.epochs([one.epochs for one in fits]):
        for place, one in list(under_way.items()):
            try:
                epoch = one.record(scores, trainer, place)
            except Diverged as error:
                results[place] = error
            else:
                if on_epoch:
                    on_epoch(epoch)
            if place in results or one.has_stalled:
                del under_way[place]
        if not under_way:
            break
    for place, one in enumerate(fits):
        try:
            results[place] = results.get(place) or one.model(trainer, place)
        except Diverged as error:
            results[place] = error
    return [results[place] for place in range(len(fits))]


def groups(keys: Sequence[RunKey], size: int) -> list[Sequence[RunKey]]:
    """Groups of at most `size` runs that share a model."""
    alike = [list(group) for _, group in itertools.groupby(keys, lambda key: key.model)]
    return [group[i : i + size] for group in alike for i in range(0, len(group), size)]


def run_locally(experiment: Experiment, keys: Sequence[RunKey]) -> Finished:
    """Classifiers go first and one at a time, as they are seeded through global state."""
    engines = {name: engine for name in experiment.models if (engine := experiment.engine_of(name))}
    for key in keys:
        if key.model not in engines:
            yield from experiment.run_group([key])
    if networks := [key for key in keys if key.model in engines]:
        size = min(engine.max_parallel_runs for engine in engines.values())
        with side_by_side(min(engine.threads for engine in engines.values())) as submit:
            work = [partial(experiment.run_group, group) for group in groups(networks, size)]
            for future in as_completed(map(submit, work)):
                yield from future.result()


def check_size(runs: int) -> None:
    if runs > MAX_RUNS:
        raise HarError(f"a sweep can have at most {MAX_RUNS:,} runs.")


def _people(data: Dataset) -> set[tuple[str, str]]:
    """Each person, with the side of the split that they are on."""
    sides = {"train": data.train.subjects, "test": data.test.subjects}
    known = {side: subjects for side, subjects in sides.items() if subjects is not None}
    return {(str(person), side) for side, own in known.items() for person in np.unique(own)}


def _hash(plain: object) -> str:
    return hashlib.sha256(json.dumps(plain).encode()).hexdigest()
