import json

import pytest


def test_a_saved_model_scores_the_same_and_trains_on_without_mxnet(cli, script, tmp_path):
    file = tmp_path / "model.har"
    (trained,) = cli(
        "train", "linear", "--data", "demo", "--epochs", 1, "--out", file, "--json"
    ).json()["runs"]
    (scored,) = cli("evaluate", file, "--data", "demo", "--json").json()["runs"]
    assert scored["confusion"] == trained["confusion"]
    result = script("train", file, "--data", "demo", "--json", without=["mxnet"])
    assert json.loads(result.stdout)["runs"][0]["train_loss"][0] < trained["train_loss"][0] / 1.5
    refusal = cli("evaluate", file, "--data", "breast-cancer")
    assert refusal.status == 2 and "shape (66,)" in refusal.err


def test_flags_override_the_configuration_file(cli, tmp_path):
    (tmp_path / "config.json").write_text('{"epochs": 3, "learning_rate": 0}')
    command = ("train", "linear", "--data", "demo", "--config", tmp_path / "config.json", "--json")
    (still,), (moving,) = (cli(*command, *f).json()["runs"] for f in [(), ("--learning-rate", 0.1)])
    assert len(still["train_accuracy"]) == 3
    assert still["accuracy"] < 0.5 < moving["accuracy"]


def test_results_show_each_class_each_person_and_smoothing_apart(cli):
    out = cli("train", "linear", "--data", "demo", "--epochs", 2).out
    for part in (
        "precision",
        "F1",
        "Per person",
        "ROC AUC",
        "Train accuracy",
        "Smoothed over time",
    ):
        assert part in out


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("mlp --set activation=sigmoid --epochs 2 --learning-rate 10", "a lower `--learning-rate`"),
        ("sklearn.dummy:DummyClassifier", "the classifier's parameters"),
    ],
)
def test_a_model_that_gives_every_row_one_class_gets_a_hint(cli, arguments, advice):
    result = cli("train", *arguments.split(), "--data", "demo", "--json")
    (run,) = result.json()["runs"]
    (only,) = [name for name, recall in zip(run["classes"], run["recall"], strict=True) if recall]
    assert f"Every test row was called {only!r}." in result.err
    assert advice in result.err


def test_a_model_that_has_learned_gets_no_hint(cli):
    result = cli("train", "linear", "--data", "demo", "--epochs", 2)
    assert result.status == 0
    assert "Every test row" not in result.err


def test_a_bad_destination_is_refused_before_training(cli, tmp_path):
    result = cli("train", "linear", "--data", "demo", "--out", tmp_path)
    assert (result.status, result.out) == (2, "")


@pytest.mark.parametrize(
    ("flag", "victim"), [("--report", "a.har"), ("--out", "UCI HAR Dataset/features.txt")]
)
def test_an_output_may_not_replace_an_input(cli, uci_folder, tmp_path, flag, victim):
    cli("train", "linear", "--data", uci_folder.root, "--out", tmp_path / "a.har")
    result = cli("train", tmp_path / "a.har", "--data", uci_folder.root, flag, tmp_path / victim)
    assert result.status == 2 and "would destroy" in result.err


def test_folds_score_the_training_people_and_no_others(cli):
    runs = cli(
        "compare", "linear", "--data", "demo", "--folds", 3, "--seeds", 2, "--epochs", 1, "--json"
    ).json()["runs"]
    assert [(run["seed"], run["fold"]) for run in runs] == [
        (s, f) for s in (0, 1) for f in (0, 1, 2)
    ]
    assert list(runs[1]["per_person"]) == ["2", "5", "8", "11", "14"]


def test_leaving_one_person_out_covers_everyone(cli):
    runs = cli(
        "compare", "linear", "--data", "demo", "--leave-one-person-out", "--epochs", 1, "--json"
    ).json()["runs"]
    assert [list(run["per_person"]) for run in runs] == [[str(n)] for n in range(1, 21)]


def test_a_grid_gives_a_row_for_each_setting(cli):
    out = cli("compare", "linear", "--data", "demo", "--folds", 2, "--grid", "epochs=1,2").out
    assert "linear epochs=1" in out and "linear epochs=2" in out and "worst person" in out


@pytest.mark.parametrize("protocol", [(), ("--leave-one-person-out",)])
def test_a_grid_may_not_see_the_test_people(cli, protocol):
    result = cli("compare", "linear", "--data", "demo", "--grid", "epochs=1,2", *protocol)
    assert result.status == 2 and "needs `--folds`" in result.err
