from dataclasses import replace

import numpy as np
import pytest

from tests.fitting import fitted
from uci_har import HarError, evaluate, from_arrays, load_data, train
from uci_har.experiments.entries import grid_entries
from uci_har.experiments.experiment import Experiment, fit_in_parallel
from uci_har.metrics import log_loss
from uci_har.models.recipes import find_recipe
from uci_har.training.fit import Fit, FitRows, fit
from uci_har.training.train import fit_rows, new_model


@pytest.mark.parametrize(
    ("name", "validate"), [("linear", False), ("linear", True), ("rnn", False)]
)
def test_the_test_set_has_no_effect_on_the_weights(name, validate, small_demo):
    data = load_data("demo", find_recipe(name).view)
    other = replace(data, test=replace(data.test, x=data.test.x * 3 + 1, y=data.test.y[::-1]))
    first, second = (train(name, d, validate=validate, epochs=2) for d in (data, other))
    for key, value in first.weights.items():
        np.testing.assert_array_equal(second.weights[key], value)


def test_scaling_is_fitted_on_the_rows_trained_on(xla):
    data, rows = load_data("breast-cancer"), np.arange(100)
    model = fitted(find_recipe("linear"), data, xla, rows=FitRows(rows))
    np.testing.assert_allclose(model.weights["input_centre"][0], data.train.x[rows].mean(0), 1e-5)
    np.testing.assert_allclose(model.weights["input_scale"][0], data.train.x[rows].std(0), 1e-5)


def test_validation_holds_out_whole_people():
    data = load_data("demo")
    chosen = fit_rows(data, 0, validate=True)
    held, kept = (set(data.train.subjects[rows]) for rows in (chosen.validation, chosen.training))
    assert (len(held), len(kept), held & kept) == (3, 12, set())


def test_validation_stops_early_and_keeps_the_best_weights(engine):
    rng = np.random.default_rng(0)
    data = from_arrays(rng.normal(size=(200, 50)), rng.integers(3, size=200))  # it can only overfit
    model = train("linear", data, validate=True, epochs=200, patience=3, engine=engine)
    losses, rows = [e.validation_loss for e in model.history], fit_rows(data, 0, True).validation
    assert len(losses) == np.argmin(losses) + 5 < 200
    kept = log_loss(data.train.y[rows], model.probabilities(data.train.x[rows]))
    assert kept == pytest.approx(min(losses), abs=1e-5)


def test_runs_trained_as_one_program_equal_runs_trained_alone(challenger, monkeypatch):
    monkeypatch.setattr("uci_har.engines.engine.STRETCH_ROWS", 700)  # two of one, four of the other
    data, recipe = load_data("demo", "mean-std"), find_recipe("linear").with_settings(epochs=2)
    initial = new_model(recipe, data, {})
    rows = [FitRows(np.arange(1000)), FitRows(np.arange(500, 3000), np.arange(500))]
    fits = [Fit(initial, data.train, challenger, seed, own) for seed, own in enumerate(rows)]
    for seed, model in enumerate(fit_in_parallel(fits)):
        alone = fit(initial, data.train, challenger, seed, rows[seed])
        np.testing.assert_allclose(
            model.weights["head_weight"], alone.weights["head_weight"], atol=1e-4
        )


def test_scoring_other_data_leaves_out_the_rows_that_were_trained_on():
    data = load_data("breast-cancer", split_seed=1)
    model = train("linear", data)
    assert evaluate(model, "breast-cancer").confusion == evaluate(model, data).confusion


def test_going_on_tests_and_validates_on_nothing_that_the_model_has_seen(cli, tmp_path):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(900, 900)), rng.integers(2, size=900)  # it can only be memorised
    np.savez(tmp_path / "old.npz", x=x[:500], y=y[:500])
    np.savez(tmp_path / "more.npz", x=x, y=y)
    cli("train", "linear", "--data", tmp_path / "old.npz", "--out", tmp_path / "a.har")
    frozen = ("--validate", "--epochs", 1, "--learning-rate", 0, "--json")
    (run,) = cli("train", tmp_path / "a.har", "--data", tmp_path / "more.npz", *frozen).json()[
        "runs"
    ]
    assert max(run["accuracy"], *run["validation_accuracy"]) < 0.62 < run["train_accuracy"][0]


def test_the_pretrained_model_is_not_scored_on_its_own_people(beside_real_data):
    assert list(evaluate("pretrained", beside_real_data("motionsense.zip")).per_person) == [
        "15",
        "16",
        "17",
        "18",
    ]


def test_giving_epochs_means_exactly_that_many():
    assert len(train("linear", "breast-cancer", epochs=find_recipe("linear").epochs).history) == 40


def test_one_class_can_be_scored_but_not_trained_on(tmp_path):
    rng = np.random.default_rng(0)
    model = train(
        "linear", from_arrays(rng.normal(np.repeat([[0], [9]], 20, 0)), np.repeat([0, 1], 20))
    )
    np.savez(tmp_path / "a.npz", x=[[9.0], [8.0]], y=[1, 1])
    assert evaluate(model, tmp_path / "a.npz").confusion == [[0, 0], [0, 2]]
    with pytest.raises(HarError, match="1 class"):
        train("linear", from_arrays(rng.normal(size=(20, 1)), np.zeros(20)))


def test_a_saved_model_learns_new_classes_and_keeps_its_own():
    rng, centres = np.random.default_rng(0), {"a": (0, 0), "b": (4, 0), "c": (0, 4)}

    def blobs(names):
        labels = np.repeat(list(names), 100)
        return from_arrays(rng.normal([centres[n.lower()] for n in labels], 0.5), labels)

    later = blobs("cBA")
    model = train(train("mlp", blobs("ab")), later)
    assert model.classes == ("a", "b", "c")
    assert evaluate(model, later).accuracy > 0.95


def test_an_adapted_model_offers_only_the_classes_that_it_was_taught_again():
    rng = np.random.default_rng(0)
    centres = {"WALKING": (0, 0), "SITTING": (4, 0), "LAYING": (0, 4), "rowing": (4, 4)}

    def blobs(**meanings):
        labels = np.repeat(list(meanings), 40)
        return from_arrays(rng.normal([centres[meanings[n]] for n in labels], 0.3), labels)

    first = train("linear", blobs(WALKING="WALKING", SITTING="SITTING", LAYING="LAYING"))
    later = blobs(walk="WALKING", lying="LAYING")
    frozen = train(first, later, epochs=1, learning_rate=0)
    assert frozen.classes == ("LAYING", "WALKING")
    assert frozen.predict(np.array([(0, 0), (0, 4)])).tolist() == ["WALKING", "LAYING"]
    assert train(first, blobs(walk="WALKING", rowing="rowing")).classes == ("WALKING", "rowing")


def test_a_seed_gives_the_same_result_in_train_and_in_compare(cli, small_demo):
    flags = ("gru", "--data", "demo", "--epochs", 2, "--json")
    (alone,) = cli("train", *flags).json()["runs"]
    among_others, *_ = cli("compare", *flags, "--seeds", 3).json()["runs"]
    assert alone | {"fit_seconds": 0} == among_others | {"fit_seconds": 0}


@pytest.mark.parametrize("count", [1, 8])
def test_the_number_of_cores_in_use_changes_no_result(monkeypatch, count, small_demo):
    data = load_data("demo")
    experiment = Experiment(grid_entries(find_recipe("rnn"), data, {"epochs": 1}, {}), range(4))
    expected = [run.train_loss for run in experiment.run()]
    monkeypatch.setattr("uci_har.engines.xla.cores.core_count", lambda: count)
    assert [run.train_loss for run in experiment.run()] == expected


def test_stretches_of_an_epoch_train_as_the_whole_epoch_does(engine, monkeypatch):
    data = load_data("demo", "mean-std")
    whole = train("linear", data, epochs=2, calibrate=False, engine=engine)
    monkeypatch.setattr("uci_har.engines.engine.STRETCH_ROWS", 700)  # the last is shorter
    stretched = train("linear", data, epochs=2, calibrate=False, engine=engine)
    np.testing.assert_array_equal(stretched.weights["head_weight"], whole.weights["head_weight"])
    found, expected = ([(e.loss, e.accuracy) for e in m.history] for m in (stretched, whole))
    np.testing.assert_allclose(found, expected, rtol=1e-5)
