"""Choosing rows to hold out: by person, else by recording, else by time, else by row."""

from typing import NamedTuple

import numpy as np

from uci_har.data.dataset import OFFICIAL, UNSPLIT, Dataset, Samples
from uci_har.data.protocol import Overlaps, fair_test_rows, people_in
from uci_har.data.spec import Schema
from uci_har.errors import HarError

TEST_PARTS = 4
"""Data that comes with no test set gives up one part in this many."""
EARLIER_SHARE = 1.4
"""Unseen rows up to this multiple of the usual share are taken for an earlier test set."""
BY_PERSON, BY_RECORDING = "by person", "by recording"


class Split(NamedTuple):
    kept: np.ndarray
    held: np.ndarray
    how: str


def with_test_set(
    name: str, schema: Schema, samples: Samples, is_test: np.ndarray | None, seed: int | None
) -> Dataset:
    """A Dataset whose test rows are `is_test`; or else some chosen by `seed`; or else all rows."""
    if is_test is not None:
        test = fair_test_rows(name, samples, is_test)
        return Dataset(name, schema, samples[~is_test], samples[test], OFFICIAL)
    if seed is None:
        return Dataset(name, schema, samples[:0], samples, UNSPLIT)
    kept, held, how = hold_out(samples, TEST_PARTS, seed)
    return Dataset(name, schema, samples[kept], samples[held], how)


def folds(samples: Samples, count: int) -> list[Split]:
    """Hold every row out once. People are dealt out in turn, in sorted order."""
    people = people_in(samples)
    if 1 < people < count:
        raise HarError(f"{count} folds need {count} training people, and there are {people}.")
    overlaps = Overlaps(samples)
    if samples.subjects is not None and people > 1:
        fold_of, how = np.unique(samples.subjects, return_inverse=True)[1] % count, BY_PERSON
    else:
        fold_of, how = _deal(samples, overlaps, count, count, np.random.default_rng(0))
    splits = []
    for fold in range(count):
        splits.append(_split(overlaps, fold_of == fold, how))
        if not (len(splits[-1].held) and len(splits[-1].kept)):
            raise HarError(f"there is too little data for {count} folds {how}.")
    return splits


def hold_out(samples: Samples, parts: int, seed: int = 0) -> Split:
    """Hold out one part in `parts`, in the strictest way that keeps every class in training."""
    rng = np.random.default_rng(seed)
    overlaps = Overlaps(samples)
    if samples.subjects is not None and people_in(samples) > 1:
        held, how = _whole_groups(samples.subjects, samples.y, parts, rng), BY_PERSON
        if not held.any():
            raise HarError(
                "no person can be held out, as each has a class that nobody else has, so a model "
                "could score by telling the people apart. Add people, or give `--subject none` "
                "for a score that holds only for these."
            )
    else:
        fold_of, how = _deal(samples, overlaps, parts, least=2, rng=rng)
        held = fold_of == 0
        if how == BY_RECORDING and _classes(samples.y[~held]) != _classes(samples.y):
            held = _whole_groups(overlaps.groups, samples.y, parts, rng)
    split = _split(overlaps, held, how)
    if not len(split.held) or _classes(samples.y[split.kept]) != _classes(samples.y):
        raise HarError(
            f"there is too little data to hold any out {how} and still train on every class. "
            "Each class needs at least five different rows, or 15 seconds of recording."
        )
    return split


def hold_out_unseen(samples: Samples, seen: np.ndarray, parts: int, seed: int) -> Split:
    """`hold_out` for a model that already knows the rows `seen`, which are never held out.

    If the unseen rows are few, they are taken for its earlier test set, and all are held out.
    """
    if not seen.any():
        return hold_out(samples, parts, seed)
    overlaps = Overlaps(samples)
    fresh = np.flatnonzero(~overlaps.touching(seen))
    if not len(fresh):
        raise HarError("the model was trained on all of these rows, so none can be held out.")
    held, how = np.arange(len(fresh)), "into what the model has seen and what it has not"
    are_many = len(fresh) > EARLIER_SHARE * len(samples) / parts
    has_new_classes = _classes(samples.y[seen]) != _classes(samples.y)
    is_one_of_several = people_in(samples[fresh]) == 1 and people_in(samples) > 1
    if has_new_classes or (are_many and not is_one_of_several):
        _, held, how = hold_out(samples[fresh], parts, seed)
    return _split(overlaps, np.isin(np.arange(len(samples)), fresh[held]), how)


def _whole_groups(
    groups: np.ndarray, y: np.ndarray, parts: int, rng: np.random.Generator
) -> np.ndarray:
    """A mask of one group in every `parts`. The last group that has some class is never taken."""
    names, group_of = np.unique(groups, return_inverse=True)
    has_class = np.zeros((len(names), y.max() + 2), bool)  # the last column is for label -1
    has_class[group_of[:, None], y.reshape(len(y), -1)] = True
    has_class = has_class[:, :-1]
    left = has_class.sum(axis=0)
    wanted = max(1, round(len(names) / parts))
    chosen: list[int] = []
    for group in rng.permutation(len(names)):
        if len(chosen) < wanted and (left[has_class[group]] > 1).all():
            chosen.append(int(group))
            left -= has_class[group]
    return np.isin(group_of, chosen)


def _deal(
    samples: Samples, overlaps: Overlaps, count: int, least: int, rng: np.random.Generator
) -> tuple[np.ndarray, str]:
    """Each row's fold. Recordings stay whole if every class has at least `least` of them."""
    labels = samples.y if samples.y.ndim == 1 else np.zeros(len(samples), int)
    groups = overlaps.groups
    if overlaps.are_only_copies:
        return _deal_groups(groups, labels, count, rng), "by row, stratified"
    pairs = np.unique(np.column_stack([labels, groups]), axis=0)
    if np.unique(pairs[:, 0], return_counts=True)[1].min() >= least:
        has_one_class_each = len(pairs) == len(np.unique(groups))
        strata = labels if has_one_class_each else np.zeros_like(labels)
        return _deal_groups(groups, strata, count, rng), BY_RECORDING
    recordings = groups if samples.recordings is None else samples.recordings
    recordings = np.unique(recordings, return_inverse=True)[1]
    fold_of = np.zeros(len(samples), int)
    for label, recording in np.unique(np.column_stack([labels, recordings]), axis=0):
        rows = np.flatnonzero((labels == label) & (recordings == recording))
        # Equal parts in time. They are numbered from the end, so fold 0 is the latest.
        fold_of[rows[::-1]] = np.arange(len(rows)) * count // len(rows)
    return fold_of, "by time, with a gap"


def _deal_groups(
    groups: np.ndarray, labels: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Each row's fold, with each class's groups dealt out in turn.

    A group that is alone in its class gets the fold -1, so that it is never held out.
    """
    _, first, group_of = np.unique(groups, return_index=True, return_inverse=True)
    fold_of = np.zeros(len(first), int)
    by_position = np.argsort(first)  # so that the deal does not depend on the rows' values
    for label in np.unique(labels[first]):
        members = rng.permutation(by_position[labels[first][by_position] == label])
        fold_of[members] = np.arange(len(members)) % count if len(members) > 1 else -1
    return fold_of[group_of]


def _split(overlaps: Overlaps, held: np.ndarray, how: str) -> Split:
    return Split(np.flatnonzero(~overlaps.touching(held)), np.flatnonzero(held), how)


def _classes(y: np.ndarray) -> set[int]:
    return set(np.unique(y[y >= 0]).tolist())
