"""Every model's accuracy: on the folds, where its settings were chosen, and on the test set."""

from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.measure import publish, verdict
from uci_har import evaluate, load_data, train
from uci_har.metrics import roc_auc
from uci_har.models.recipes import RECIPES, Recipe
from uci_har.training.runs import Run
from uci_har.training.sweep import Protocol, sweep

TARGETS = {
    "linear": 93.3,
    "towers": 92,
    "rnn": 92,
    "gru": 95,
    "lstm": 95,
    "attention": 95,
    "motionnet": 97.7,
}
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


def main(source: Path, ctx: str) -> None:
    def runs(recipe: Recipe, seeds: int, folds: int | None) -> list[Run]:
        protocol = Protocol({recipe.view: load_data(source, recipe.view)}, folds, ctx=ctx)
        return sweep(protocol, protocol.tasks([recipe], range(seeds), {}))

    rows, selection = [], {name: runs(recipe, 3, 3) for name, recipe in RECIPES.items()}
    for name, recipe in RECIPES.items():
        on_folds, tested = (
            _percent(selection[name]).mean(),
            runs(recipe, 10 if name == "motionnet" else 5, None),
        )
        target = f"{TARGETS[name]}: {verdict(on_folds >= TARGETS[name])}" if name in TARGETS else ""
        test = f"{_percent(tested).mean():.2f} ± {_percent(tested).std(ddof=1):.2f}"
        smoothed = 100 * np.mean([run.scores.smoothed_accuracy for run in tested])
        size = f"{tested[0].parameters:,}"
        rows.append(
            (
                f"`{name}`",
                size,
                f"{on_folds:.2f}",
                target,
                test,
                PUBLISHED.get(name, ""),
                f"{smoothed:.2f}",
            )
        )
    header = ("Model", "Parameters", "Folds", "Target", "Test", "Published", "Test, smoothed")
    publish("models.md", "accuracy", header, rows)

    motionnet = RECIPES["motionnet"]
    variants = {"`motionnet`": selection["motionnet"]}
    variants |= {k: runs(motionnet.with_settings(**v), 3, 3) for k, v in ABLATIONS.items()}
    rows = [
        (k, f"{_percent(v).mean():.2f}", f"{_sit_stand(v) / 3:.0f}") for k, v in variants.items()
    ]
    publish("models.md", "ablation", ("Variant", "Folds", "Sitting and standing confused"), rows)

    protocol = Protocol.leaving_one_person_out({motionnet.view: load_data(source, motionnet.view)})
    people = _percent(sweep(protocol, protocol.tasks([motionnet], [0], {})))
    figures = [f"{f(people):.2f}" for f in (np.mean, np.median, np.min)]
    publish("models.md", "people", ("People", "Mean", "Median", "Worst"), [(len(people), *figures)])
    _other_data()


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
            f"{model.provenance['fit_seconds']:.0f} s",
        ),
        ("Published", 0.9775, 0.9855, 0.9685, 0.9769, 0.9774, "about 5 minutes"),
    ]
    header = ("", "Accuracy", "Precision", "Recall", "F1", "ROC AUC of the labels", "Training")
    publish("models.md", "sine", header, rows)

    splits = [load_data("breast-cancer", split_seed=seed) for seed in range(10)]
    peer = make_pipeline(StandardScaler(), LogisticRegression())
    ours = np.mean([evaluate(train("linear", data), data).accuracy for data in splits])
    theirs = np.mean([peer.fit(d.train.x, d.train.y).score(d.test.x, d.test.y) for d in splits])
    header = ("`linear`", "scikit-learn's logistic regression, standardised")
    publish("models.md", "breast-cancer", header, [(f"{ours:.2%}", f"{theirs:.2%}")])


def _percent(runs: list[Run]) -> np.ndarray:
    return 100 * np.array([run.scores.accuracy for run in runs])


def _sit_stand(runs: list[Run]) -> int:
    return sum(run.scores.confusion[3][4] + run.scores.confusion[4][3] for run in runs)
