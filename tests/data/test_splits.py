import numpy as np
import pytest

from uci_har import HarError
from uci_har.data.dataset import Samples
from uci_har.data.splits import folds, hold_out

X = np.arange(120, dtype=np.float32)[:, None]
ROW = np.arange(120)


def test_folds_deal_the_sorted_people_out_in_turn():
    people = np.repeat([30, 1, 7, 5, 3, 11], 20)
    held = [set(people[split.held]) for split in folds(Samples(X, ROW % 2, people), 3)]
    assert held == [{1, 7}, {3, 11}, {5, 30}]
    with pytest.raises(HarError, match="7 folds need 7 training people"):
        folds(Samples(X, ROW % 2, people), 7)


def test_without_people_whole_recordings_of_each_class_are_held_out():
    recordings, y = ROW // 30, ROW // 60
    kept, held, how = hold_out(Samples(X, y, None, recordings), 4)
    assert how == "by recording"
    assert set(y[held]) == {0, 1} and not set(recordings[held]) & set(recordings[kept])


def test_with_one_recording_a_class_its_end_is_held_out_behind_a_gap():
    kept, held, how = hold_out(Samples(X, ROW // 60, np.zeros(120), ROW // 60), 4)
    assert how == "by time, with a gap"
    assert held.tolist() == [*range(45, 60), *range(105, 120)]
    assert kept.tolist() == [*range(43), *range(60, 103)]


def test_rows_are_stratified_and_copies_stay_together():
    x, y = X // 2, (ROW < 40).astype(int)
    kept, held, _ = hold_out(Samples(x, y), 4)
    assert np.bincount(y[held]).tolist() == [20, 10]
    assert not set(x[kept, 0]) & set(x[held, 0])


def test_the_only_person_with_a_class_stays_in_training():
    people, y = ROW // 30, (ROW < 10).astype(int)
    assert all(0 not in people[hold_out(Samples(X, y, people), 2, seed).held] for seed in range(9))
