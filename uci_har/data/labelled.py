"""Reading recordings with their people and labels: a user's own, and published data sets."""

import logging
import math
import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from uci_har.data import intervals, uci
from uci_har.data.activities import ACTIVITIES, TRANSITIONS, is_usual_activity, usual_name
from uci_har.data.corpus import Trial, is_corpus_file, read_corpus_file
from uci_har.data.dataset import UNLABELLED, one_spelling
from uci_har.data.layouts import are_splits, folders_overrule, is_test_split, read_names, roles_in
from uci_har.data.originals import read_originals
from uci_har.data.protocol import TAKEN_FOR_PEOPLE, listed
from uci_har.data.spec import Schema
from uci_har.data.windows import Windows
from uci_har.delimited import Table
from uci_har.errors import HarError
from uci_har.sensors.channels import SENSORS
from uci_har.sensors.columns import BAD_LINES
from uci_har.sensors.features import RATE, WINDOW
from uci_har.sensors.files import Bundle, Member, bundles, members, name_unused
from uci_har.sensors.formats import spaced
from uci_har.sensors.groups import LABEL, PERSON, SESSION, SPLITS
from uci_har.sensors.hints import Hints
from uci_har.sensors.reader import NoSensors, read_bundle
from uci_har.sensors.recording import Recording, Stretch

MOTIONSENSE = "MotionSense"
_HAPT_FILE = re.compile(r"(?:acc|gyro)_exp(\d+)_user(\d+)")
_MOTIONSENSE_FILE = re.compile(r"(wlk|ups|dws|sit|std|jog)_\d+/sub_(\d+)\.csv")
_DEVICE = re.compile(
    r"((body|wear|smart) ?)?"
    r"((device|sensor|position|place(ment)?|location|side|imu|node|watch|phone)"
    r"[ .-]?)+(id|no|nr|num|number|name|code|index|type|model|\d+)?"
)
_WORD = re.compile(r"[^\W_]+")
_INT64_DIGITS = 18
"""Any number with so many digits fits in an int64."""
_NO_LABEL = {"none", "unknown", "unlabelled", "unlabeled", "nan", "na", "n/a", "null", "-"}

Span = tuple[int, float, str]
"""The first sample, the last sample, and the activity."""

log = logging.getLogger(__name__)


class Labelled(NamedTuple):
    """A recording, who made it, and its labels, which do not overlap.

    Attributes:
        is_test: whether it is in the test set, if the data comes with one.
        occasion: the same for recordings of devices that were worn together, on one clock.
    """

    recording: Recording
    person: str | int | None
    spans: list[Span]
    is_test: bool | None = None
    occasion: str | None = None

    def labels(self, windows: Windows, schema: Schema) -> np.ndarray:
        """A window has a label if one span covers it whole."""
        offsets = np.arange(schema.window) / schema.sample_rate  # seconds into a window
        if schema.per_step:
            first = last = np.rint((windows.starts[:, None] + offsets) * RATE)
        else:
            first = np.rint(windows.starts * RATE)
            last = first + np.rint(offsets[-1] * RATE)
        number_of = {name: number for number, name in enumerate(schema.classes)}
        before_all = (-math.inf, -math.inf, "")  # so that every window has a span before it
        firsts, lasts, activities = zip(before_all, *sorted(self.spans), strict=True)
        numbers = np.array([number_of.get(name, UNLABELLED) for name in activities], np.int32)
        span = np.searchsorted(firsts, first, "right") - 1
        return np.where(last <= np.array(lasts)[span], numbers[span], np.int32(UNLABELLED))


def read_labelled(
    path: Path, hints: Hints, files: list[Member] | None = None
) -> tuple[list[Labelled], str]:
    """Every labelled recording under `path`, and the study that they are from, if it is known."""
    if is_corpus_file(path):
        return _from_trials(path, read_corpus_file(path), hints)
    files = files or members(path)
    if not hints.layout and (trials := read_originals(files)):
        return _from_trials(path, trials, hints)
    found = bundles(files)
    if not hints.layout:
        if hapt := [b for b in found if _HAPT_FILE.fullmatch(b.sensors[0].stem)]:
            return _hapt(path, hapt, files, hints), uci.STUDY
        if motionsense := [b for b in found if _motionsense_name(b)]:
            return _motionsense(motionsense, files, hints), MOTIONSENSE
    return _own(path, found, files + intervals.beside(path), hints), ""


def _own(path: Path, found: list[Bundle], files: list[Member], hints: Hints) -> list[Labelled]:
    """A user's recordings. What their columns and intervals do not say is read from their paths."""
    roles = roles_in(hints.layout)
    if (hints.label and "activity" in roles) or (hints.subject and "person" in roles):
        raise HarError("`--layout` names what `--label` or `--subject` does. Leave one out.")
    read = _read_all(path, found, files, hints)
    if not (hints.layout or hints.label):
        read = _without_placeholders(path, read)
    if any(recording.labels for _, recording in read) and "activity" not in roles:
        if bare := [recording.name for _, recording in read if not recording.labels]:
            log.warning("Not used, for want of labels: %s.", listed(bare))
        read = [(bundle, recording) for bundle, recording in read if recording.labels]
    recordings = [recording for _, recording in read]
    constants = _constants([bundle for bundle, _ in read])
    split_column, splits = _split_column(recordings, constants)
    constants = constants.drop(columns=split_column, errors="ignore")
    recordings = _with_people(recordings, split_column)
    wanted = _roles_wanted(recordings)
    if hints.layout and "activity" in wanted - roles:
        raise HarError(f"`--layout {hints.layout}` should include `activity`, for want of labels.")
    names = read_names(
        path, [bundle for bundle, _ in read], hints.layout, wanted, _timings(recordings)
    )
    devices = {word for named in names for word in _WORD.findall(named.get("device", ""))}

    labelled = []
    for (bundle, _), recording, named, split in zip(read, recordings, names, splits, strict=True):
        person = named.get("person", recording.person)
        if not hints.layout:
            person = recording.person or person
        spans: list[Span] = [
            (round(start * RATE), round(end * RATE) - 1, text)
            for start, end, text in recording.labels
            if text.casefold() not in _NO_LABEL
        ]
        if "activity" in named:
            spans = [(0, math.inf, named["activity"])]
        split = named.get("split", split)
        is_test = None if split is None else is_test_split(split)
        occasion = _occasion(bundle, recording, devices, split_column)
        labelled.append(Labelled(recording, person, spans, is_test, occasion))
    if not (hints.layout or any(one.person for one in labelled)):
        labelled = _with_constant_people(labelled, constants)
    return _tidied(labelled)


def _roles_wanted(recordings: list[Recording]) -> set[str]:
    """What the files do not say themselves, so that their paths have to."""
    wanted = set()
    if not any(recording.person for recording in recordings):
        wanted.add("person")
    if not any(recording.labels for recording in recordings):
        wanted.add("activity")
    # Without dates or people, only the names can show that devices were worn together, and so
    # must stay on one side of a split.
    are_dated = all(recording.started for recording in recordings)
    if not are_dated and len({recording.person for recording in recordings}) == 1:
        wanted.add("device")
    return wanted


def _read_all(
    path: Path, found: list[Bundle], files: list[Member], hints: Hints
) -> list[tuple[Bundle, Recording]]:
    """Each recording, with the labels of any intervals. A notice names every unused file."""
    label_files = intervals.files_of(found, files)
    read, used = [], []
    failure = HarError(f"{path} holds no recordings, no tables and no copy of UCI HAR.")
    for bundle in found:
        try:
            recordings = read_bundle(bundle, hints)
        except NoSensors as error:
            failure = error
            if all(file.table().header for file in bundle.sensors):  # a list of people, say
                continue
            raise
        if file := label_files.get(bundle.path):
            if hints.label:
                raise HarError(f"both `--label` and {file.path} give labels. Leave one out.")
            recordings = intervals.with_intervals(recordings, file, hints)
            bundle = bundle._replace(notes=[*bundle.notes, file])
        used.append(bundle)
        read += [(bundle, recording) for recording in recordings]
    name_unused(files, used)
    if not read:
        raise failure
    return read


def _without_placeholders(
    path: Path, read: list[tuple[Bundle, Recording]]
) -> list[tuple[Bundle, Recording]]:
    """Drop the files' own labels if they are placeholders, so that the folders give the labels."""
    texts = [{label.text for label in recording.labels} for _, recording in read]
    labels = [{text for text in own if text.casefold() not in _NO_LABEL} for own in texts]
    if not any(texts) or not folders_overrule(path, [bundle for bundle, _ in read], labels):
        return read
    log.warning(
        "Not using the labels in the files, which say only %s.", listed(sorted(set().union(*texts)))
    )
    return [(bundle, replace(recording, labels=())) for bundle, recording in read]


def _split_column(
    recordings: list[Recording], constants: pd.DataFrame
) -> tuple[str, Sequence[str | None]]:
    """The name of a column of train and test, or "", and each recording's value in it."""
    rows = [{**constants.iloc[i], **recording.keys} for i, recording in enumerate(recordings)]
    for column in dict.fromkeys(name for row in rows for name in row):
        values = [row.get(column, "") for row in rows]
        if any(values) and {value.casefold() for value in values if value} <= SPLITS:
            if are_splits(filter(None, values)):
                log.info("Splitting by the column %r.", column)
            return column, values
    return "", [None] * len(recordings)


def _with_people(recordings: list[Recording], split_column: str) -> list[Recording]:
    """If no column names people, take for them an unfamiliar one that tells recordings apart."""
    columns = [name for recording in recordings for name in recording.keys if name != split_column]
    for column in dict.fromkeys(filter(_is_device, columns)):
        log.warning(
            "Taking the column %r for devices. If it names people, give `--subject`.", column
        )
    unfamiliar = list(filter(_is_unfamiliar, columns))
    if not unfamiliar or any(recording.person for recording in recordings):
        return recordings
    column = unfamiliar[0]
    if len(set(map(_timing, recordings))) == 1:
        raise HarError(
            f"the column {column!r} of {recordings[0].name} could name people, or devices that "
            f"were worn together. Give `--subject {column}`, or rename it `device`."
        )
    log.warning(TAKEN_FOR_PEOPLE, column)
    return [replace(recording, person=recording.keys.get(column)) for recording in recordings]


def _constants(found: list[Bundle]) -> pd.DataFrame:
    """A row for each bundle, of the columns that have one value in a file and differ among them."""
    of_file = {bundle.path: bundle.sensors[0] for bundle in found}
    if len(of_file) == 1:
        return pd.DataFrame(index=range(len(found)))
    values = {path: _constants_in(file.table()) for path, file in of_file.items()}
    constants = pd.DataFrame([values[bundle.path] for bundle in found]).fillna("")
    return constants.loc[:, constants.nunique() > 1]


def _constants_in(table: Table) -> dict[str, str]:
    """The unfamiliar columns that have one value throughout the table, with that value.

    The whole table is read again only if its first rows have such a column.
    """
    found = {}
    first_columns = zip(*table.first_rows, strict=False)
    for position, (name, cells) in enumerate(zip(table.header, first_columns, strict=False)):
        if len(set(cells)) == 1 and cells[0].strip() and _is_unfamiliar(name):
            found[position] = cells[0].strip()
    for chunk in table.chunks(categories=found, tolerance=BAD_LINES) if found else ():
        found = {i: value for i, value in found.items() if chunk[i].nunique() <= 1}
    return {table.header[i]: value for i, value in found.items()}


def _with_constant_people(labelled: list[Labelled], constants: pd.DataFrame) -> list[Labelled]:
    """Takes a column for people if files share its values and it does not restate the label."""
    for column, values in constants.items():
        with_values = list(zip(labelled, values, strict=True))
        pairs = {(value, activity) for one, value in with_values for *_, activity in one.spans}
        is_shared = values.nunique() < len(values)
        restates_the_label = len(pairs) <= values.nunique()
        if all(values) and is_shared and not restates_the_label:
            log.warning(TAKEN_FOR_PEOPLE, column)
            return [one._replace(person=value) for one, value in with_values]
    return labelled


def _timing(recording: Recording) -> tuple[tuple[int, str], ...]:
    """When each label begins, to the second."""
    return tuple(
        (round(recording.first_stamp + start), text) for start, _, text in recording.labels
    )


def _timings(recordings: list[Recording]) -> list[Hashable]:
    """Each recording's person and label times, which are equal for devices worn together.

    It is None for a recording with one label, or a copy of another: those match anyway.
    """
    timings: list[Hashable] = []
    seen = set()
    for recording in recordings:
        opening = recording.stretches[0].samples[:WINDOW].tobytes()
        is_telling = len(recording.labels) > 1 and opening not in seen
        timings.append((recording.person, _timing(recording)) if is_telling else None)
        seen.add(opening)
    return timings


def _is_unfamiliar(column: str) -> bool:
    is_usual = any(usual.fullmatch(spaced(column)) for usual in (SESSION, LABEL, PERSON))
    return not (is_usual or _is_device(column))


def _is_device(column: str) -> bool:
    return bool(_DEVICE.fullmatch(spaced(column)))


def _occasion(
    bundle: Bundle, recording: Recording, devices: set[str], split_column: str
) -> str | None:
    """`Labelled.occasion`: the path and keys, less the columns and words that name devices."""
    if devices:
        return " ".join(word for word in _WORD.findall(str(bundle.path)) if word not in devices)
    sessions = {
        column: value
        for column, value in recording.keys.items()
        if column == split_column or (SESSION.fullmatch(spaced(column)) and not _is_device(column))
    }
    return f"{bundle.path} {sessions}" if len(sessions) < len(recording.keys) else None


def _tidied(labelled: Sequence[Labelled]) -> list[Labelled]:
    """With one spelling for each activity and person, and no recording that lacks a person."""
    if any(one.person for one in labelled):
        if nameless := [one.recording.name for one in labelled if not one.person]:
            log.warning("Not used, for want of a person: %s.", listed(nameless))
        labelled = [one for one in labelled if one.person]
        people = one_spelling([str(one.person) for one in labelled])
        are_numbers = all(name.isdecimal() and len(name) <= _INT64_DIGITS for name in people)
        labelled = [
            one._replace(person=int(name) if are_numbers else name)
            for one, name in zip(labelled, people, strict=True)
        ]
    activities = [activity for one in labelled for *_, activity in one.spans]
    spelling = dict(zip(activities, one_spelling(activities), strict=True))
    return [
        one._replace(spans=[(first, last, spelling[name]) for first, last, name in one.spans])
        for one in labelled
    ]


def _from_trials(path: Path, trials: list[Trial], hints: Hints) -> tuple[list[Labelled], str]:
    """One of the pretrained model's other training sets, with all its placements together."""
    study, *others = sorted({trial.data_set for trial in trials})
    if others:
        raise HarError(f"{path} holds {listed([study, *others])}. Give the folder of one of them.")
    if hints != Hints():
        raise HarError(f"{path} is {study}, which is read as it comes. Leave out the flags for it.")
    labelled = []
    for number, trial in enumerate(trials, 1):
        sensors = tuple(name for name in SENSORS if trial.has_gyroscope or name != "gyroscope")
        name = f"{study}'s trial {number}"
        recording = Recording(name, [Stretch(0, trial.samples)], sensors, trial.placement)
        activity = trial.activity.removeprefix("other:")
        if is_usual_activity(activity):
            activity = usual_name(activity)
        spans: list[Span] = [(0, math.inf, activity)]
        # A person's trials of one activity count as one occasion, so that devices that were worn
        # together stay on one side of any split.
        labelled.append(Labelled(recording, trial.person, spans, occasion=activity))
    return labelled, study


def _motionsense_name(bundle: Bundle) -> re.Match[str] | None:
    return _MOTIONSENSE_FILE.fullmatch("/".join(bundle.path.parts[-2:]))


def _motionsense(found: list[Bundle], files: list[Member], hints: Hints) -> list[Labelled]:
    name_unused(files, found)
    return [
        Labelled(read_bundle(bundle, hints)[0], int(name[2]), [(0, math.inf, usual_name(name[1]))])
        for bundle in found
        if (name := _motionsense_name(bundle))
    ]


def _hapt(path: Path, found: list[Bundle], files: list[Member], hints: Hints) -> list[Labelled]:
    listing = next((file for file in files if file.path.name == "labels.txt"), None)
    if listing is None:
        raise HarError(f"{path} has HAPT's recordings but not its labels.txt.")
    name_unused(files, [*found, Bundle(listing.path, [], [listing])])
    table = listing.table()
    names = ACTIVITIES + TRANSITIONS
    spans: dict[int, list[Span]] = defaultdict(list)
    for chunk in table.chunks():
        for line, row in chunk.apply(table.numbers).iterrows():
            # The experiment, the person, the activity, and its first and last samples.
            if len(row) != 5 or row.isna().any() or row[2] not in range(1, len(names) + 1):
                raise HarError(
                    f"{table.name}, line {line}: expected five numbers, the third from 1 to 12."
                )
            experiment, _, activity, first, last = map(int, row)
            spans[experiment].append((first - 1, last - 1, names[activity - 1]))  # it counts from 1
    labelled = []
    for bundle in found:
        experiment, person = map(int, re.findall(r"\d+", bundle.sensors[0].stem))
        recording = read_bundle(bundle, hints)[0]
        labelled.append(Labelled(recording, person, spans[experiment], person in uci.TEST_PEOPLE))
    return labelled
