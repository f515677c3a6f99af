import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from uci_har import ActivityClassifier, load_data


def test_it_passes_scikit_learns_estimator_checks(reference):
    results = check_estimator(ActivityClassifier(epochs=20, engine=reference.name), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 50


def test_it_works_in_a_pipeline_and_a_grid_search_with_groups():
    rows = load_data("demo", "features").train
    pipeline = make_pipeline(StandardScaler(), ActivityClassifier(epochs=3))
    search = GridSearchCV(
        pipeline, {"activityclassifier__learning_rate": np.array([0.0, 0.1])}, cv=GroupKFold(2)
    )
    search.fit(rows.x, np.array(list("abcdef"))[rows.y], groups=rows.subjects)
    assert search.best_index_ == 1 and search.best_score_ > 0.8
    assert search.predict(rows.x[:1]).tolist() == ["a"]


@pytest.mark.optimised
def test_it_takes_windows_of_phone_signals():
    data = load_data("demo")
    classifier = ActivityClassifier("rnn", epochs=4, columns=data.schema.columns)
    scores = cross_val_score(
        classifier, data.train.x, data.train.y, groups=data.train.subjects, cv=GroupKFold(3)
    )
    assert scores.mean() > 0.7
