"""Time that a study would count twice: copies of a recording, and recordings that overlap."""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from uci_har.inference.timeline import Timeline
from uci_har.sensors.recording import Recording

LEAST_OVERLAP = 2.0
"""Seconds. Files that follow one another can seem to overlap by less, if stamps are rounded."""
MOST_NAMES = 20
"""In one notice."""

log = logging.getLogger(__name__)


class _Original(NamedTuple):
    name: str
    started: datetime | None


class Copies:
    """Recognises a recording that has come before, by a hash of its samples.

    Attributes:
        notices: what has been logged, for a caller that repeats it at the end.
    """

    def __init__(self) -> None:
        self.notices: list[str] = []
        self._originals: dict[tuple[bytes, str | None], list[_Original]] = defaultdict(list)
        self._first_with: dict[bytes, str] = {}

    def is_copy(self, recording: Recording) -> bool:
        """Whether its person already has these samples. If not, it is remembered."""
        name, started, digest = recording.name, recording.started, _digest(recording)
        originals = self._originals[digest, recording.person]
        for original in originals:
            # A still sensor can give the same samples on two days. A copy can lack the date.
            if started is None or original.started in (None, started):
                self._notify(f"Left out: {name} is a copy of {original.name}.")
                return True
        first = self._first_with.setdefault(digest, name)
        if first != name and not originals:
            self._notify(f"Counted for two people: {name} has the same samples as {first}.")
        originals.append(_Original(name, started))
        return False

    def _notify(self, notice: str) -> None:
        log.warning("%s", notice)
        self.notices.append(notice)


def _digest(recording: Recording) -> bytes:
    digest = hashlib.sha256()
    for stretch in recording.stretches:
        digest.update(np.ascontiguousarray(stretch.samples).data)
    return digest.digest()


class Coverage(NamedTuple):
    """When a recording ran. Unlike its timeline, it is small enough to keep for a whole study."""

    recording: str
    person: str | None
    started: datetime | None
    spans: list[tuple[float, float]]  # in seconds from its start, between its gaps


def coverage_of(timeline: Timeline) -> Coverage:
    spans: list[tuple[float, float]] = []
    for segment in timeline.segments:
        if spans and spans[-1][1] == segment.start:
            spans[-1] = spans[-1][0], segment.end
        else:
            spans.append((segment.start, segment.end))
    return Coverage(timeline.recording, timeline.person, timeline.started, spans)


def overlap_notices(coverages: Iterable[Coverage]) -> Iterator[str]:
    """One for each person who has recordings of the same time."""
    by_person = defaultdict(list)
    for coverage in coverages:
        by_person[coverage.person].append(coverage)
    for person, own in by_person.items():
        if not (names := _overlapping(own)):
            continue
        listed = ", ".join(names[:MOST_NAMES])
        if len(names) > MOST_NAMES:
            listed += f" and {len(names) - MOST_NAMES:,} more"
        if person is None:
            yield f"Overlapping in time, so do not add them up if they are one person's: {listed}."
        else:
            yield f"Overlapping in time, so do not add them up for {person}: {listed}."


def _overlapping(coverages: Sequence[Coverage]) -> list[str]:
    """The names of those that share time with another."""
    starts = {number: one.started for number, one in enumerate(coverages) if one.started}
    if any(started.tzinfo is None for started in starts.values()):  # so go by what clocks showed
        starts = {number: started.replace(tzinfo=UTC) for number, started in starts.items()}
    spans = sorted(
        (started.timestamp() + start, started.timestamp() + end, number)
        for number, started in starts.items()
        for start, end in coverages[number].spans
    )
    overlapping: set[int] = set()
    latest_end, latest = -np.inf, 0
    for start, end, number in spans:
        if min(end, latest_end) - start > LEAST_OVERLAP:
            overlapping |= {latest, number}
        if end > latest_end:
            latest_end, latest = end, number
    return [coverages[number].recording for number in sorted(overlapping)]
