"""The rule that every score obeys: a scored row shares nothing with a row that was trained on.

It is no copy of one, overlaps none, was not recorded at the same moment on the same person, and
comes from another person wherever the data tells people apart. Given test sets, the splits of
`splits.py` and the scoring of saved models all come here. `columns.py` decides what is a feature.
"""

import logging
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from uci_har.data.dataset import Samples
from uci_har.errors import HarError
from uci_har.sensors.marks import NO_MARK, row_hashes

GAP = 2
"""Windows left out on each side of a cut in time. Neighbours overlap by half."""
CHANCE_EQUALS = 5
"""If chance alone gives each row this many equals, two people's equal rows are not copies."""
TAKEN_FOR_PEOPLE = "Taking the column %r for people. `--subject` names another, or `none`."

log = logging.getLogger(__name__)


class Overlaps:
    """Which rows hold some of the same data."""

    def __init__(self, samples: Samples) -> None:
        self._samples = samples
        self._copies = row_hashes(samples.x)
        if samples.subjects is not None and _repeats_by_chance(samples.x):
            self._copies += np.unique(samples.subjects, return_inverse=True)[1].astype(np.uint64)
        keys = [self._copies, samples.content_marks(), samples.time_keys]
        table = np.column_stack([key for key in keys if key is not None])
        # Row `_rows[i]` holds the key `_keys[i]`. The keys are numbered from 0.
        self._rows = np.nonzero(table != NO_MARK)[0]
        self._keys = np.unique(table[table != NO_MARK], return_inverse=True)[1]

    def touching(self, chosen: np.ndarray) -> np.ndarray:
        """The mask `chosen`, widened to all that overlaps it or lies within `GAP` windows of it."""
        taken = np.zeros(len(self._keys), bool)
        taken[self._keys[chosen[self._rows]]] = True
        near = chosen.copy()
        near[self._rows[taken[self._keys]]] = True
        if (recordings := self._samples.recordings) is not None:
            for shift in range(1, GAP + 1):
                same = recordings[shift:] == recordings[:-shift]
                if (positions := self._samples.positions) is not None:
                    same &= positions[shift:] - positions[:-shift] <= GAP
                near[shift:] |= chosen[:-shift] & same
                near[:-shift] |= chosen[shift:] & same
        return near

    @cached_property
    def groups(self) -> np.ndarray:
        """A number for each row, shared by rows that overlap and by those of one recording."""
        recordings = self._samples.recordings
        own = np.arange(len(self._samples))  # each row's group, before overlaps join any
        if recordings is not None:
            own = np.unique(recordings, return_inverse=True)[1]
        # Each group that holds a key is linked to one chosen holder of that key.
        holders = own[self._rows]
        a_holder = np.zeros(len(self._keys), int)
        a_holder[self._keys] = holders
        if (holders == a_holder[self._keys]).all():
            return own
        from scipy.sparse import coo_array, csgraph  # which is slow to import

        links = coo_array(
            (np.ones(len(holders), bool), (holders, a_holder[self._keys])), (len(own), len(own))
        )
        return csgraph.connected_components(links, directed=False)[1][own]

    @property
    def are_only_copies(self) -> bool:
        """Whether rows are independent, but for any that are there more than once."""
        copies = len(np.unique(self._copies))
        return self._samples.recordings is None and len(np.unique(self.groups)) == copies

    def first_holders(self, rank: np.ndarray) -> np.ndarray:
        """For each row, the least `rank` among the rows that share data with it."""
        of_key = np.full(len(self._keys), rank.max())
        np.minimum.at(of_key, self._keys, rank[self._rows])
        of_row = rank.copy()
        np.minimum.at(of_row, self._rows, of_key[self._keys])
        return of_row


def people_in(samples: Samples) -> int:
    return 0 if samples.subjects is None else len(np.unique(samples.subjects))


def fair_test_rows(name: str, samples: Samples, is_test: np.ndarray) -> np.ndarray:
    """The rows of a test set that came with the data, less those that break the rule."""
    if is_test.all() or not is_test.any():
        raise HarError(f"{name} needs both training rows and test rows.")
    fair = ~Overlaps(samples).touching(~is_test)
    if not fair.any():
        raise HarError(
            f"every test row of {name} is a training row too, or overlaps one. Give other test "
            "rows, or give the training rows alone to have some held out."
        )
    if repeated := is_test.sum() - fair.sum():
        log.warning("Leaving out %d test rows that repeat or overlap training rows.", repeated)
    if samples.subjects is None or people_in(samples) < 2:
        return fair
    known = fair & np.isin(samples.subjects, samples.subjects[~is_test])
    if known.sum() == fair.sum():
        raise HarError(
            f"every test person of {name} is a training person too. Test on other people. If equal "
            "names mean different people, or to score on known ones, give `--subject none`."
        )
    if known.any():
        people = listed(np.unique(samples.subjects[known]).tolist())
        log.warning("Leaving out %d test rows of training people: %s.", known.sum(), people)
    return fair & ~known


def without_copies(samples: Samples, names: Sequence[str]) -> Samples:
    """Windows that are in several recordings stay in the longest. `names` are the recordings'."""
    assert samples.recordings is not None
    sizes = np.bincount(samples.recordings)
    longest_first = np.argsort(-sizes, kind="stable")
    rank = np.argsort(longest_first)[samples.recordings]
    content = Samples(samples.x, samples.y, marks=samples.marks)
    original = longest_first[Overlaps(content).first_holders(rank)]
    is_copy = original != samples.recordings
    for number in np.unique(samples.recordings[is_copy]):
        copied = is_copy & (samples.recordings == number)
        log.warning(
            "Copies count once: %d of the %d windows of %s are also in %s.",
            copied.sum(), sizes[number], names[number], names[original[copied][0]],
        )  # fmt: skip
    return samples[~is_copy] if is_copy.any() else samples


def listed(names: Sequence[object], most: int = 12) -> str:
    """The first names, between commas, and how many more there are."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + more


def _repeats_by_chance(x: np.ndarray) -> bool:
    """Whether equal rows are to be expected, as in a table of a few yes-or-no columns."""
    if x.ndim != 2:
        return False
    expected_equals = float(len(x))
    for column in x.T:
        shares = np.unique(column, return_counts=True)[1] / len(x)
        expected_equals *= np.square(shares).sum()  # the chance that two rows agree in this column
        if expected_equals < CHANCE_EQUALS:
            return False
    return True
