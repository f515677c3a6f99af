"""The Python interface. Names, paths and engines are resolved here, and nowhere below."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from uci_har.data.alignment import align_to_model
from uci_har.data.dataset import UNSPLIT, Dataset, distinct
from uci_har.data.sources import load_data
from uci_har.data.splits import TEST_PARTS, hold_out_unseen
from uci_har.engines.engine import Engine
from uci_har.errors import HarError
from uci_har.experiments.entries import Contender, Grid, recipe_of
from uci_har.experiments.plan import Protocol, Source, plan_comparison, seeds_from
from uci_har.inference.model import Model
from uci_har.inference.modelfile import PRETRAINED, as_model
from uci_har.inference.scores import Scores, held_out
from uci_har.models.assembly import has_motion_front_end, network_input
from uci_har.models.own import FRONT_END, OwnModel, is_classifier, is_reference, own_model
from uci_har.models.recipes import NAMES, Recipe, find_recipe
from uci_har.sensors.hints import Hints
from uci_har.training.fit import InitialModel, OnEpoch
from uci_har.training.train import continued_model, known_rows, new_model, train_model

if TYPE_CHECKING:
    from pandas import DataFrame

    from uci_har.experiments.comparison import Comparison
    from uci_har.inference.study import Study
    from uci_har.inference.timeline import Timeline
    from uci_har.sensors.recording import Recording

Trainable = Recipe | Model | OwnModel
"""What training can start from."""

log = logging.getLogger(__name__)


def train(
    model: Any,
    data: Source = None,
    *,
    seed: int = 0,
    validate: bool = False,
    calibrate: bool = True,
    engine: str | Engine = "auto",
    ctx: str = "cpu",
    on_epoch: OnEpoch | None = None,
    **settings: Any,
) -> Model:
    """Train on the training rows of `data`. The test rows are not looked at.

    Args:
        model: a recipe or its name; a Model or its file, to go on from; or your own HybridBlock
            that returns logits: an instance, a class or function that takes the number of classes,
            `FILE.py:NAME` or `MODULE:NAME`.
        data: a Dataset, or anything that `load_data` takes.
        validate: hold out a fifth of the training people, keep the best epoch, and stop early.
        calibrate: prepare a model of phone data for recordings. That takes a second fit, on
            four fifths of the training people, unless `validate` has already set some aside.
        settings: changes to the recipe, such as `epochs=10`.
    """
    trainable = find_trainable(model)
    if not isinstance(data, Dataset):
        data = load_for(trainable, data, settings, split_seed=0)
    initial = initial_model(trainable, data, settings)
    by_default = isinstance(trainable, OwnModel) and FRONT_END not in settings
    if by_default and has_motion_front_end(initial.recipe, initial.schema):
        given = network_input(initial.recipe, initial.schema)
        log.warning("Your block gets %s. For plain windows, pass `front_end=False`.", given)
    engine = initial.engine(engine, ctx)
    return train_model(
        initial, data, engine, seed, validate=validate, calibrate=calibrate, on_epoch=on_epoch
    )


def evaluate(
    model: Model | str | Path, data: Source = None, *,
    engine: str | Engine = "auto", ctx: str = "cpu",
) -> Scores:  # fmt: skip
    """Score a model on the test rows of `data`, less any that it was trained on.

    People that it was trained on are scored apart from new ones, as `seen_people_accuracy`.
    """
    model = as_model(model)
    if not isinstance(data, Dataset):
        data = load_for(model, data, {}, split_seed=None)
    return held_out(model, data).scores(model, model.engine(engine, ctx))


def compare(
    models: Sequence[Any] | Mapping[str, Any],
    data: Source | Sequence[Source] = None,
    *,
    folds: int | None = None,
    seeds: int | Iterable[int] = 1,
    grid: Grid | None = None,
    leave_one_person_out: bool = False,
    validate: bool = False,
    engine: str = "auto",
    ctx: str = "cpu",
    cluster: str | None = None,
    **settings: Any,
) -> "Comparison":
    """Train and score several models on the same people.

    Args:
        models: recipes or their names, your own Gluon blocks as `train` takes them, and
            scikit-learn classifiers. The keys of a dictionary are their names in the table.
        data: a Dataset or anything that `load_data` takes, or a list of them. A path or name is
            loaded in the view that each model takes, and a Dataset is used as it is.
        folds: score on so many folds of the training people, not on the test set.
        seeds: how many, or which.
        grid: values to try for some settings, as in `{"epochs": [10, 20]}`. It needs `folds`.
        leave_one_person_out: a final figure over everyone, test people included.
        cluster: the address of a Dask scheduler.
        settings: changes to the recipes. Each goes to the models that have it.
    """
    from uci_har.experiments.comparison import Comparison  # which loads SciPy

    sources: Any = data if isinstance(data, list | tuple) else [data]
    protocol = Protocol(
        seeds_from(seeds), folds, leave_one_person_out, validate, engine, ctx, cluster
    )
    experiments = plan_comparison(
        find_contenders(models), sources, partial(load_for, split_seed=0),
        settings, grid or {}, protocol,
    )  # fmt: skip
    return Comparison.of(experiments, cluster)


def predict(
    recording: "Recording | str | Path | DataFrame", model: Model | str | Path = PRETRAINED, *,
    smooth: bool = True, hints: Hints | None = None, engine: str | Engine = "auto",
) -> "Timeline":  # fmt: skip
    """Label each window of a recording, and count its steps. "demo" is a simulated day."""
    from uci_har.data.demo_day import is_demo, simulated_recording  # these load pandas
    from uci_har.inference.timeline import timeline_of
    from uci_har.sensors.reader import Recording, read_recording

    if is_demo(recording):
        recording = simulated_recording()
    elif not isinstance(recording, Recording):
        recording = read_recording(recording, hints)
    return timeline_of(recording, as_model(model), smooth, engine)


def predict_study(
    recordings: str | Path | Sequence[str | Path], model: Model | str | Path = PRETRAINED, *,
    smooth: bool = True, hints: Hints | None = None, engine: str | Engine = "auto",
) -> "Study":  # fmt: skip
    """`predict` for all the recordings in files and folders, with tables of the results.

    A bad recording is left out, and named in the study's `errors`.
    """
    from uci_har.data.participants import Participants  # these load pandas
    from uci_har.inference.study import Study, timelines_of

    sources = [recordings] if isinstance(recordings, str | Path) else recordings
    participants = Participants(sources, hints or Hints())
    found = timelines_of(participants, as_model(model), smooth, engine)
    if not (timelines := list(map(itemgetter(1), found))):  # which holds on to no recording
        raise HarError(participants.errors[0] if participants.errors else "no recording was given.")
    return Study(timelines, participants.errors)


def find_trainable(model: Any) -> Trainable:
    """The recipe, saved model or user's own model that a name, path or object stands for."""
    if isinstance(model, str) and is_reference(model):
        return own_model(model)
    if isinstance(model, str) and model.endswith(".py"):
        raise HarError(f"say which model in {model} is meant, as in {model}:MyNet.")
    if isinstance(model, str) and model != PRETRAINED:
        is_a_word = model.isalpha() and not Path(model).exists()  # perhaps a misspelt recipe
        if is_a_word or model.lower() in NAMES:
            return find_recipe(model)
    if isinstance(model, str | Path):
        return as_model(model)
    return model if isinstance(model, Trainable) else own_model(model)


def find_contenders(models: Sequence[Any] | Mapping[str, Any]) -> dict[str, Contender]:
    """The models of a comparison, by the names that its table gives them."""
    if isinstance(models, Mapping):
        given = list(models.values())
    else:
        listed = models if isinstance(models, list | tuple) else [models]
        # A model that is given twice counts once. Objects need not be hashable, so they go by id.
        given = list({m if isinstance(m, str) else id(m): m for m in listed}.values())
    if not given:
        raise HarError("no model was given.")
    found = []
    for trainable in map(find_trainable, given):
        if isinstance(trainable, Model):
            raise HarError(
                "`compare` trains each model from the start, so it takes no saved one. "
                "`evaluate` scores those."
            )
        found.append(trainable)
    if isinstance(models, Mapping):
        return dict(zip(map(str, models), found, strict=True))
    return dict(zip(distinct(model.name for model in found), found, strict=True))


def initial_model(trainable: Trainable, data: Dataset, settings: Mapping[str, Any]) -> InitialModel:
    if isinstance(trainable, Model):
        return continued_model(trainable, data, settings)
    if is_classifier(trainable):
        raise HarError(
            f"{trainable.name} is a scikit-learn classifier, which has no graph to make a Model "
            "of. `compare` scores it."
        )
    return new_model(trainable, data, settings)


def load_for(
    trainable: Trainable, source: str | Path | None, settings: Mapping[str, Any],
    split_seed: int | None, **options: Any,
) -> Dataset:  # fmt: skip
    """Load data in the form that a recipe takes, or that a saved model was trained on."""
    recipe = recipe_of(trainable).with_settings(**settings)
    options |= recipe.window_and_rate
    if not isinstance(trainable, Model):
        per_step = recipe.architecture.get("head") == "step"
        return load_data(source, recipe.view, split_seed=split_seed, per_step=per_step, **options)
    options |= {"sensors": trainable.schema.sensors, "per_step": trainable.schema.per_step}
    if trainable.schema.is_table and not trainable.schema.sensors:
        options["features"] = trainable.schema.columns
    data = load_data(source, trainable.schema.view or recipe.view, split_seed=None, **options)
    if data.split != UNSPLIT or split_seed is None:
        return data
    # To go on from a saved model, hold out only rows that it has not been trained on.
    rows = align_to_model(data, trainable.schema, new_classes=True).test
    seen = known_rows(trainable.provenance, rows, data.study)
    kept, held, how = hold_out_unseen(data.test, seen, TEST_PARTS, split_seed)
    return replace(data, train=data.test[kept], test=data.test[held], split=how)
