"""The Python interface. Names, paths and engines are resolved here, and nowhere below."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from uci_har.data.alignment import align_to_model
from uci_har.data.dataset import UNSPLIT, Dataset
from uci_har.data.sources import load_data
from uci_har.data.splits import TEST_PARTS, hold_out_unseen
from uci_har.engines.engine import Engine
from uci_har.errors import HarError
from uci_har.inference.model import Model
from uci_har.inference.modelfile import PRETRAINED, as_model
from uci_har.inference.scores import Scores, held_out
from uci_har.models.recipes import NAMES, OWN_NETWORK, Recipe, find_recipe
from uci_har.sensors.hints import Hints
from uci_har.training.fit import InitialModel, OnEpoch
from uci_har.training.train import continued_model, known_rows, new_model, train_model

if TYPE_CHECKING:
    from pandas import DataFrame

    from uci_har.inference.study import Study
    from uci_har.inference.timeline import Timeline
    from uci_har.sensors.recording import Recording

Source = Dataset | str | Path | None
Trainable = Recipe | Model | Any
"""What training can start from: a recipe, a saved model, or a Gluon block."""


def train(
    model: str | Path | Trainable,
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
        model: a recipe or its name; a Model or its file, to go on from; or your own HybridBlock,
            which is given standardised rows and returns logits.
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
    if not (timelines := [timeline for _, timeline in found]):
        raise HarError(participants.errors[0] if participants.errors else "no recording was given.")
    return Study(timelines, participants.errors)


def find_trainable(model: str | Path | Trainable) -> Trainable:
    """The recipe or saved model that a name or path stands for."""
    if isinstance(model, str) and model != PRETRAINED:
        is_a_word = model.isalpha() and not Path(model).exists()  # perhaps a misspelt recipe
        if is_a_word or model.lower() in NAMES:
            return find_recipe(model)
    if isinstance(model, str | Path):
        return as_model(model)
    if not (isinstance(model, Recipe | Model) or hasattr(model, "hybrid_forward")):
        raise HarError(f"expected a recipe's name, a Model or a Gluon HybridBlock, not {model!r}.")
    return model


def initial_model(trainable: Trainable, data: Dataset, settings: Mapping[str, Any]) -> InitialModel:
    if isinstance(trainable, Model):
        return continued_model(trainable, data, settings)
    block = None if isinstance(trainable, Recipe) else trainable
    return new_model(_recipe_of(trainable), data, settings, block)


def load_for(
    trainable: Trainable, source: str | Path | None, settings: Mapping[str, Any],
    split_seed: int | None, **options: Any,
) -> Dataset:  # fmt: skip
    """Load data in the form that a recipe takes, or that a saved model was trained on."""
    recipe = _recipe_of(trainable).with_settings(**settings)
    if not isinstance(trainable, Model):
        per_step = recipe.architecture.get("head") == "step"
        return load_data(source, recipe.view, split_seed=split_seed, per_step=per_step, **options)
    options |= {"sensors": trainable.schema.sensors, "per_step": trainable.schema.per_step}
    if trainable.schema.is_table and not trainable.schema.sensors:
        options["features"] = trainable.schema.columns
    data = load_data(source, trainable.schema.view or recipe.view, split_seed=None, **options)
    if data.split != UNSPLIT or split_seed is None:
        return data
    rows = align_to_model(data, trainable.schema, new_classes=True).test
    seen = known_rows(trainable.provenance, rows, data.study)
    kept, held, how = hold_out_unseen(data.test, seen, TEST_PARTS, split_seed)
    return replace(data, train=data.test[kept], test=data.test[held], split=how)


def _recipe_of(trainable: Trainable) -> Recipe:
    if isinstance(trainable, Model):
        return trainable.recipe
    return (
        trainable
        if isinstance(trainable, Recipe)
        else Recipe(type(trainable).__name__, OWN_NETWORK)
    )
