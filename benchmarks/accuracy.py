"""Every model's accuracy: on the folds, where its settings were chosen, and on the test set."""

from functools import partial
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.measure import publish
from uci_har import evaluate, load_data, train
from uci_har.experiments.entries import grid_entries
from uci_har.experiments.experiment import Experiment
from uci_har.experiments.runs import Run
from uci_har.metrics import roc_auc
from uci_har.models.recipes import NAMES, find_recipe

PUBLISHED = {
    "mlp": "87.11",
    "linear": "96.2",
    "towers": "92.6",
    "lstm": "91.65",
    "motionnet": "97.63",
}
ABLATIONS = {
    "The nine signals, standardised, in place of the motion front end": {"view": "signals"},
    "No rotation": {"rotation": 0},
    "No shift or change of tempo": {"shift": False, "tempo": 0},
    "No change of vigour": {"vigour": 0},
    "No gain or offset, so the phone's own miscalibration can be used": {"gain": 0, "offset": 0},
    "8 epochs, not 32": {"epochs": 8},
}
FOLD_SEEDS = {"motionnet-large": range(100, 105)}
"""Seeds that played no part in choosing that recipe. The others have 0, 1 and 2."""


def main(source: Path, ctx: str) -> None:
    experiment = partial(_experiment, source, ctx)
    selection = {name: experiment(name, FOLD_SEEDS.get(name, range(3)), 3).run() for name in NAMES}
    rows = []
    for name in NAMES:
        tested = experiment(name, range(10 if name == "motionnet" else 5), None).run()
        rows.append(_row(name, selection[name], tested))
    header = ("Model", "Parameters", "Folds", "Test", "Published", "Test, smoothed")
    publish("docs/models.md", "accuracy", header, rows)

    variants = {"`motionnet`": selection["motionnet"]}
    variants |= {k: experiment("motionnet", range(3), 3, **v).run() for k, v in ABLATIONS.items()}
    rows = [
        (k, f"{_percent(v).mean():.2f}", f"{_sit_stand(v) / 3:.0f}") for k, v in variants.items()
    ]
    publish(
        "docs/models.md", "ablation", ("Variant", "Folds", "Sitting and standing confused"), rows
    )

    people = _percent(experiment("motionnet", range(1), None).leaving_one_person_out().run())
    figures = [f"{f(people):.2f}" for f in (np.mean, np.median, np.min)]
    publish(
        "docs/models.md", "people", ("People", "Mean", "Median", "Worst"), [(len(people), *figures)]
    )
    _other_data()


def _experiment(
    source: Path, ctx: str, name: str, seeds: range, folds: int | None, **settings: object
) -> Experiment:
    data = load_data(source, find_recipe(name).with_settings(**settings).view)
    return Experiment(grid_entries(find_recipe(name), data, settings, {}), seeds, folds, ctx=ctx)


def _row(name: str, on_folds: list[Run], tested: list[Run]) -> tuple[str, ...]:
    size, folds = f"{tested[0].parameters:,}", f"{_percent(on_folds).mean():.2f}"
    test = f"{_percent(tested).mean():.2f} ± {_percent(tested).std(ddof=1):.2f}"
    smoothed = f"{100 * np.mean([run.scores.smoothed_accuracy for run in tested]):.2f}"
    return f"`{name}`", size, folds, test, PUBLISHED.get(name, ""), smoothed


def _other_data() -> None:
    sine = load_data("sine")
    model = train("attention", sine)
    scores, called = evaluate(model, sine), model.probabilities(sine.test.x).argmax(1)
    ours = (scores.accuracy, scores.precision[1], scores.recall[1], scores.f1[1])
    ours = (*ours, roc_auc(sine.test.y, np.eye(2)[called]))
    rows = [
        (
            "`attention`",
            *(f"{value:.4f}" for value in ours),
            f"{model.provenance.fit_seconds:.0f} s",
        ),
        ("Published", 0.9775, 0.9855, 0.9685, 0.9769, 0.9774, "about 5 minutes"),
    ]
    header = ("", "Accuracy", "Precision", "Recall", "F1", "ROC AUC of the labels", "Training")
    publish("docs/models.md", "sine", header, rows)

    splits = [load_data("breast-cancer", split_seed=seed) for seed in range(10)]
    peer = make_pipeline(StandardScaler(), LogisticRegression())
    ours = np.mean([evaluate(train("linear", data), data).accuracy for data in splits])
    theirs = np.mean([peer.fit(d.train.x, d.train.y).score(d.test.x, d.test.y) for d in splits])
    header = ("`linear`", "scikit-learn's logistic regression, standardised")
    publish("docs/models.md", "breast-cancer", header, [(f"{ours:.2%}", f"{theirs:.2%}")])


def _percent(runs: list[Run]) -> np.ndarray:
    return 100 * np.array([run.scores.accuracy for run in runs])


def _sit_stand(runs: list[Run]) -> int:
    return sum(run.scores.confusion[3][4] + run.scores.confusion[4][3] for run in runs)
