"""Any model on the same people, and the tables that come of it."""

import io
import re
import shutil
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.metrics import f1_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from tests.exports import write
from uci_har import HarError, compare, from_arrays, load_data
from uci_har.experiments.experiment import run_experiments

HOSTILE = [
    "=1+1",
    r"\input{/etc/passwd} 100% & $x^2_#~",
    "[a]|*b*<i>\n--é日本",
    "* TABLES %(body)s",
]


def people(count, noise=1.0, name="rows"):
    rng, y = np.random.default_rng(count), np.arange(30 * count) % 3
    x, subjects = rng.normal(y[:, None], noise, (len(y), 4)), np.arange(len(y)) // 30
    return from_arrays(x, y, subjects, name=name)


def corpus_file(path, short_person=False, short_class=False):
    """Eight people, who swing slowly or quickly."""
    rng, lengths = np.random.default_rng(0), np.full(16, 400)
    lengths[:2] = 100 if short_person else 400
    activities = ["walking", "other:rowing"] * 8
    if short_class:
        lengths[1::4], activities[1::4] = 100, ["other:jumping"] * 4
    swings = [np.sin(np.arange(n) * (1 + i % 2) / 5) for i, n in enumerate(lengths)]
    samples = 300 * np.concatenate(swings)[:, None] + rng.normal(0, 100, (lengths.sum(), 3))
    np.savez(
        path, acceleration=(samples + 600).astype("i2"), gyroscope=samples.astype("i2"),
        length=lengths, person=np.arange(16) // 2, placement=["waist"] * 16,
        activity=activities, has_gyroscope=[True] * 16, steps=[-1] * 16,
    )  # fmt: skip
    return path


@pytest.fixture(autouse=True)
def unchanged_import_path(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[:])


class Picky(ClassifierMixin, BaseEstimator):
    """It takes rows of one shape, and guesses by NumPy's global generator."""

    def __init__(self, shape=None):
        self.shape = shape

    def fit(self, x, y):
        print("chatter")
        assert self.shape in (None, x.shape[1:])
        return self

    def predict(self, x):
        return np.random.randint(2, size=len(x))


def test_the_scores_are_scikit_learns_own_on_folds_of_people():
    data = people(12)
    rows = data.train
    folds = PredefinedSplit(np.unique(rows.subjects, return_inverse=True)[1] % 3)
    answers = cross_val_predict(GaussianNB(), rows.x, rows.y, cv=folds)
    bayes, guess = compare([GaussianNB, DummyClassifier()], data, folds=3).table.itertuples()
    assert bayes.accuracy == pytest.approx((answers == rows.y).mean())
    assert bayes.macro_f1 == pytest.approx(f1_score(rows.y, answers, average="macro"))
    assert bayes.accuracy_low < bayes.accuracy < bayes.accuracy_high and np.isnan(bayes.p_value)
    assert guess.difference == pytest.approx(1 / 3 - bayes.accuracy)
    assert guess.difference_low < guess.difference < guess.difference_high < 0
    assert guess.p_value < 0.001


def test_more_seeds_of_the_same_answers_are_no_more_evidence():
    one, five = (compare([GaussianNB], people(12), folds=3, seeds=n).table for n in (1, 5))
    assert five.accuracy_low[0] == pytest.approx(one.accuracy_low[0])


@pytest.mark.parametrize(
    ("data", "message"), [(people(12), "Too few people"), ("breast-cancer", "does not say who")]
)
def test_without_enough_people_it_says_so(data, message):
    comparison = compare([GaussianNB, DummyClassifier], data)
    assert message in comparison.to_markdown()
    assert comparison.table[["accuracy_low", "p_value"]].isna().all(axis=None)


def test_each_run_seeds_its_own_clone_and_leaves_the_global_generator_be():
    forest, before = make_pipeline(RandomForestClassifier(1)), np.random.get_state()[1].copy()
    first, again = (compare([forest, Picky], people(8), seeds=2).runs for _ in range(2))
    confusions = [run.scores.confusion for run in first]
    assert confusions == [run.scores.confusion for run in again]
    assert confusions[0] != confusions[1] and confusions[2] != confusions[3]
    assert forest[0].random_state is None and not hasattr(forest[0], "classes_")
    assert (np.random.get_state()[1] == before).all()


def test_each_classifier_gets_a_shape_that_it_can_take_and_the_table_says_which(capsys):
    series = type("Series", (Picky,), {"__module__": "aeon.classification"})
    models = {"any": Picky(), "steps": Picky((128, 6)), "channels": Picky((6, 128))}
    table = compare(models | {"aeon": series()}, "demo").table
    shapes = [given.partition(" from")[0] for given in table.input]
    assert shapes == ["(n, 66)", "(n, 128, 6)", "(n, 6, 128)", "(n, 6, 128)"]
    assert capsys.readouterr().out == ""
    assert "flattened" in compare([Picky], load_data("demo")).table.input[0]


def test_a_setting_goes_to_the_models_that_have_it_and_a_divergence_is_marked():
    grid = {"learning_rate": [0.1, 1e9], "classifier__alpha": [1, 1e9]}
    comparison = compare(["linear", RidgeClassifier], people(8), folds=2, grid=grid, epochs=3)
    table = comparison.table
    assert table.model.tolist() == [
        "linear learning_rate=0.1",
        "linear learning_rate=1000000000.0",
        "RidgeClassifier classifier__alpha=1",
        "RidgeClassifier classifier__alpha=1000000000.0",
    ]
    assert table.diverged.tolist() == [0, 2, 0, 0] and table["rank"][1] == 4
    assert table.accuracy.isna().tolist() == [False, True, False, False]
    assert table.accuracy[2] != table.accuracy[3]
    assert "| diverged |" in comparison.to_markdown()
    with pytest.raises(HarError, match="diverged"):
        compare(["linear"], people(8), folds=2, learning_rate=1e9, epochs=3)


def test_mean_ranks_are_over_the_data_sets_and_ties_share_a_rank():
    models = {"bayes": GaussianNB(), "twin": GaussianNB(), "guess": DummyClassifier()}
    ranks = compare(models, [people(8, name="a"), people(9, name="a")]).ranks
    assert ranks.columns.tolist() == ["a", "a.1", "mean_rank"]
    assert ranks.mean_rank.to_dict() == {"bayes": 1.5, "twin": 1.5, "guess": 3}


def test_an_interruption_keeps_the_runs_of_earlier_data_sets(monkeypatch, tmp_path):
    monkeypatch.setenv("UCI_HAR_CACHE", str(tmp_path))
    comparison = compare([GaussianNB], [people(8), people(9)])
    experiments, first = [standings.experiment for standings in comparison.data_sets], []

    def stop_at_the_second(outcome):
        first.append(outcome)
        if len(first) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_experiments(experiments, on_outcome=stop_at_the_second)
    assert run_experiments(experiments) == [[run] for run in first]  # with the same `fit_seconds`


def test_windows_of_any_length_are_scored_on_the_same_people(tmp_path):
    sweep = partial(compare, [Picky], folds=3, grid={"window": [64, 128]}, shape="steps-first")
    comparison = sweep(corpus_file(tmp_path / "swings.npz"))
    short, long = comparison.runs[:3], comparison.runs[3:]
    assert [list(run.scores.per_person) for run in short] == [
        list(run.scores.per_person) for run in long
    ]
    assert [given[:10] for given in comparison.table.input] == ["(n, 64, 6)", "(n, 128, 6"]
    assert short[0].classes == ["WALKING", "rowing"] and comparison.table.p_value.notna().any()
    with pytest.raises(HarError, match="would not have the same people"):
        sweep(corpus_file(tmp_path / "brief.npz", short_person=True))
    with pytest.raises(HarError, match="would not have the same classes: see jumping"):
        sweep(corpus_file(tmp_path / "jumps.npz", short_class=True))


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        ([], {}, "no model"),
        ([3], {}, "expected a recipe's name"),
        ([LinearRegression], {}, "is a regressor"),
        ([FrozenEstimator(GaussianNB())], {}, "cannot be fitted afresh"),
        (["pretrained"], {}, "takes no saved one"),
        (["absent.py:Net"], {}, "there is no file absent.py"),
        (["absent:Net"], {}, "cannot import absent"),
        (["sklearn.svm:Absent"], {}, "defines no 'Absent'"),
        ([Picky((1, 2))], {}, r"Picky failed on rows of shape \(180, 4\)"),
        ([GaussianNB], {"epochs": 1}, "has no setting 'epochs'"),
        ([GaussianNB], {"classifier__depth": 1}, "no classifier has the parameter 'depth'"),
        ([GaussianNB], {"shape": "round"}, "Choose from flat"),
        ([GaussianNB], {"window": 64}, "apply to recordings of motion"),
        ([GaussianNB], {"seeds": 0}, "seeds should be"),
        ([GaussianNB], {"folds": 1}, "at least 2"),
        (["linear"], {"folds": 2, "grid": {"epochs": 3}}, "a list of values"),
    ],
)
def test_bad_input_is_named(models, options, message):
    with pytest.raises(HarError, match=message):
        compare(models, people(8), **options)


@pytest.mark.parametrize(
    ("reference", "ending"),
    [
        ("spelt.py:forrest", "Did you mean 'forest'?"),
        ("spelt.py:NET", "Did you mean 'Net'?"),
        ("spelled.py:Net", "Did you mean 'spelt.py'?"),
        ("spelt.py:boosting", "defines no 'boosting'."),
    ],
)
def test_a_misspelt_reference_gets_the_nearest_name(tmp_path, reference, ending):
    write(tmp_path / "spelt.py", "Net = forest = None")
    with pytest.raises(HarError, match=f"{re.escape(ending)}$"):
        compare([f"{tmp_path}/{reference}"], people(8))


@pytest.fixture(scope="module")
def hostile():
    data = [people(8, name="@a_b&c"), people(9, name="50% #2")]
    return compare(dict.fromkeys(HOSTILE, GaussianNB), data, folds=2)


def test_names_stay_text_in_csv_and_markdown(hostile):
    table = pd.read_csv(io.StringIO(hostile.to_csv()))
    assert table.model[:4].tolist() == ["'=1+1", *HOSTILE[1:]] and table.data[0] == "'@a_b&c"
    assert r"| [a]\|\*b\*\<i\> --é日本 |" in hostile.to_markdown()


def test_each_latex_table_has_a_plain_label_of_its_own(hostile):
    def labels(comparison):
        return re.findall(r"\\caption\{.*\}\\label\{tab:(.*?)\}", comparison.to_latex())

    assert labels(hostile) == ["ranks", "scores-a-b-c", "scores-50-2"]
    alike = compare([GaussianNB], [people(8, name="日"), people(9, name="本")])
    assert labels(alike) == ["ranks", "scores-1", "scores-2"]


def test_a_caption_gives_the_seeds_and_the_epochs_of_the_networks(hostile):
    assert hostile.to_latex().count(", with seed 0.}") == 3
    grid = {"epochs": [1, 3]}
    text = compare(["linear"], people(8), seeds=2, folds=2, grid=grid).to_latex()
    assert ", with 2 seeds and 1 to 3 epochs.}" in text
    assert "Training of linear epochs=1: 1 epoch." in text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
@pytest.mark.parametrize("file", ["table", "paper"])
def test_the_latex_compiles_alone_and_in_a_paper_with_no_packages(hostile, tmp_path, file):
    hostile.save(tmp_path / "table.tex")
    paper = r"\documentclass{article}\begin{document}\input{table}\typeout{went on}\end{document}"
    write(tmp_path / "paper.tex", paper)
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", file]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    assert result.returncode == 0, result.stdout
    assert (b"went on" in result.stdout) == (file == "paper")
    assert b"(/etc/passwd" not in result.stdout


def test_a_classifier_in_a_file_needs_no_mxnet_and_gets_files_and_figures(script, tmp_path):
    write(tmp_path / "mine" / "neighbour.py", "from sklearn.naive_bayes import GaussianNB as Bayes")
    write(tmp_path / "mine" / "json.py", "from neighbour import Bayes\nmake = lambda: Bayes()")
    result = script(
        "compare", "mine/json.py:make", "--data", "demo", "--out", "a.md", "--figures", "plots",
        without=["mxnet"], cwd=tmp_path,
    )  # fmt: skip
    assert result.returncode == 0, result.stderr
    assert "Input of make: (n, 66)" in result.stdout and "macro-F1: " in result.stdout
    assert "| make |" in (tmp_path / "a.md").read_text()
    assert (tmp_path / "plots" / "accuracy.pdf").read_bytes().startswith(b"%PDF")


def test_train_scores_a_classifier_but_cannot_save_it(cli, tmp_path):
    command = ("train", "sklearn.naive_bayes:GaussianNB", "--data", "breast-cancer")
    assert cli(*command, "--json").json()["runs"][0]["macro_f1"] > 0.85
    assert "no graph to save" in cli(*command, "--out", tmp_path / "a.har").err


@pytest.mark.parametrize(("name", "message"), [("a.pdf", "should end in"), ("b.csv", "destroy")])
def test_a_bad_name_for_the_table_is_refused_before_training(cli, tmp_path, name, message):
    data = ("--data", "demo", "--data", write(tmp_path / "b.csv", "a,label\n1,x\n"))
    result = cli("compare", "linear", *data, "--out", tmp_path / name)
    assert (result.status, result.out) == (2, "") and message in result.err


def test_evaluate_scores_the_shared_classes_and_names_the_rest(cli, tmp_path):
    result = cli("evaluate", "pretrained", "--data", corpus_file(tmp_path / "a.npz"))
    assert result.status == 0 and "lacks these classes: rowing" in result.err
    assert "the test rows have none: WALKING_UPSTAIRS" in result.out


def test_a_corpus_file_whose_arrays_disagree_is_refused(tmp_path):
    with np.load(corpus_file(tmp_path / "a.npz")) as arrays:
        np.savez(tmp_path / "b.npz", **dict(arrays) | {"length": arrays["length"] + 1})
    with pytest.raises(HarError, match="is damaged"):
        load_data(tmp_path / "b.npz")


class Constant(GaussianNB):
    """Its answer is not its likeliest class."""

    def __init__(self, answer=1):
        super().__init__()
        self.answer = answer

    def predict(self, x):
        return np.full(len(x), self.answer)


def test_a_classifier_is_scored_on_what_it_predicts_whatever_its_probabilities():
    (run,) = compare([Constant(1.0)], people(8)).runs
    assert run.scores.accuracy == pytest.approx(1 / 3) and run.scores.roc_auc > 0.9
    with pytest.raises(HarError, match="a class from 0 to 2"):
        compare([Constant(-1)], people(8))


def test_a_classifiers_parameter_goes_only_to_those_that_have_it():
    grid = {"classifier__alpha": [1, 2]}
    table = compare([RidgeClassifier, GaussianNB], people(8), folds=2, grid=grid).table
    ridges = [f"RidgeClassifier classifier__alpha={alpha}" for alpha in (1, 2)]
    assert list(table.model) == [*ridges, "GaussianNB"]


def test_the_keys_of_a_dictionary_are_the_names_as_they_are():
    models = dict.fromkeys(["net", "NET", "NET.1"], GaussianNB)
    assert list(compare(models, people(8)).table.model) == list(models)


def test_a_long_table_goes_over_several_pages_with_every_row():
    from uci_har.experiments.markup import latex
    from uci_har.experiments.tables import Exhibit

    exhibit = Exhibit("Scores", {f"m{n}": {"p": "1"} for n in range(60)}, ["The note."])
    text = latex({"scores": exhibit})
    assert text.count(r"\label") == 1
    assert text.count("Scores, continued") == 2
    assert all(text.count(f"m{n} & 1") == 1 for n in range(60))
    assert text.index("The note.") > text.index("m59")


def test_numpys_values_are_named_as_plain_numbers():
    grid = {"hidden": [list(np.array([4, 3])), np.array([2, 2])]}
    table = compare(["mlp"], people(8), folds=2, grid=grid, epochs=1).table
    assert list(table.model) == ["mlp hidden=[4, 3]", "mlp hidden=[2, 2]"]
    with pytest.raises(HarError, match=r"epochs cannot be 0\.5\."):
        compare(["mlp"], people(8), epochs=np.float64(0.5))


def test_numpys_values_serve_as_folds_and_as_a_grid():
    from sklearn.naive_bayes import GaussianNB

    grid = {"classifier__var_smoothing": np.logspace(-9, 3, 2)}
    usual, blurred = compare([GaussianNB()], "breast-cancer", folds=np.int64(2), grid=grid).records
    assert usual["accuracy"] > 0.9 > blurred["accuracy"]
