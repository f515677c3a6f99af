"""The pretrained model's training sets, read from the files that their authors published."""

import io
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from uci_har.data.corpus import Trial
from uci_har.delimited import open_text
from uci_har.errors import HarError
from uci_har.sensors.clock import LONGEST_WAIT, put_in_order, sample_rate, unbroken_spans
from uci_har.sensors.features import RATE, WINDOW
from uci_har.sensors.files import Member
from uci_har.sensors.formats import GYROSCOPE, TOTAL
from uci_har.sensors.hints import TIME_UNITS, Hints
from uci_har.sensors.recording import join_streams
from uci_har.sensors.resampling import shared_spans
from uci_har.sensors.streams import Stream, sample_times

Paths = dict[str, Member]
"""Files by their absolute paths, in which a zip is named as its folder would be."""
XYZ = ["x", "y", "z"]


def read_originals(files: list[Member]) -> list[Trial]:
    """Every whole trial of the sets below that is among `files`. No other file is opened."""
    paths = {Path(file.path).absolute().as_posix().replace(".zip/", "/"): file for file in files}
    readers = (_selfback, _wisdm, _dsads, _umafall, _oxford, _weda)
    return [trial for reader in readers for trial in reader(paths)]


SELFBACK_FILE = (
    r"(wrist50|thigh34|(?i:selfback)/[wt])/"  # UCI's release has only the initial
    r"(walk_[a-z]+|jogging|upstairs|downstairs|sitting|standing|lying)/(\d{3})\.csv"
)
SELFBACK_FIRST_PERSON = 26
"""People with lower numbers are left out, as no terms of use are stated for their data."""


def _selfback(paths: Paths) -> Iterator[Trial]:
    """SelfBACK: Sani, Wiratunga, Massie and Cooper, ICCBR 2017. UCI data set 521."""
    for (device, folder, person), file in _matching(paths, SELFBACK_FILE).items():
        if int(person) < SELFBACK_FIRST_PERSON:
            continue
        placement = "wrist" if device == "wrist50" or device.endswith("/w") else "thigh"
        activity = "walking" if folder.startswith("walk_") else folder
        rows = _table(file, ["time", *XYZ], text="time")
        times = pd.to_datetime(rows["time"], format="ISO8601", errors="coerce")
        if times.isna().any():
            raise _damaged(file, "a row has no date and time")
        rows["time"] = (times - times[0]).dt.total_seconds()
        yield from _trials(
            file, ("selfback", person, placement, activity), _stamped(rows, "s", "g")
        )


WISDM_FILE = r"data_(16\d\d)_(accel|gyro)_(phone|watch)\.txt"
WISDM_PLACEMENTS = {"phone": "pocket", "watch": "wrist"}
WISDM_ACTIVITIES = {
    "A": "walking", "B": "jogging", "C": "other:stairs up and down", "D": "sitting",
    "E": "standing", "F": "other:typing", "G": "other:brushing teeth", "H": "other:eating soup",
    "I": "other:eating chips", "J": "other:eating pasta", "K": "other:drinking",
    "L": "other:eating sandwich", "M": "other:kicking a ball", "O": "other:playing catch",
    "P": "other:dribbling", "Q": "other:writing", "R": "other:clapping",
    "S": "other:folding clothes",
}  # fmt: skip


def _wisdm(paths: Paths) -> Iterator[Trial]:
    """WISDM: Weiss, Yoneda and Hayajneh, IEEE Access 2019. UCI data set 507."""
    files = _matching(paths, WISDM_FILE)
    for (person, sensor, device), file in files.items():
        if sensor == "accel":
            gyro_file = files.get((person, "gyro", device))
            gyroscope = _wisdm_streams(gyro_file, "rad/s") if gyro_file else {}
            for activity, acceleration in _wisdm_streams(file, "m/s²").items():
                names = ("wisdm", person, WISDM_PLACEMENTS[device], activity)
                yield from _trials(file, names, acceleration, gyroscope.get(activity))


def _wisdm_streams(file: Member, unit: str) -> dict[str, Stream]:
    rows = _table(file, ["person", "letter", "time", *XYZ], text="letter")
    activities = rows["letter"].map(WISDM_ACTIVITIES)
    if activities.isna().any():
        raise _damaged(file, "a row's letter is none of WISDM's activities")
    return {name: _stamped(part, "ns", unit) for name, part in rows.groupby(activities, sort=False)}


DSADS_FILE = r"a([01]\d)/p([1-8])/s(\d\d)\.txt"
DSADS_RATE = 25
DSADS_PLACEMENTS = ("chest", "wrist", "wrist", "thigh", "thigh")
DSADS_SENSORS = ("acceleration", "gyroscope", "magnetometer")
DSADS_ACTIVITIES = {  # 07 and 08, in a lift, are left out
    "01": "sitting", "02": "standing", "03": "lying", "04": "lying", "05": "upstairs",
    "06": "downstairs", "09": "walking", "10": "walking", "11": "walking", "12": "jogging",
    "13": "other:stepper", "14": "other:cross trainer", "15": "cycling", "16": "cycling",
    "17": "other:rowing", "18": "other:jumping", "19": "other:basketball",
}  # fmt: skip
DSADS_LARGEST_JUMP = 2.5
"""Two files follow on if the values change between them by at most this many times their mean
change between samples. Within a walk, 99% of changes are under 2."""


def _dsads(paths: Paths) -> Iterator[Trial]:
    """Daily and Sports Activities: Altun, Barshan and Tunçel, Pattern Recognition 2010. UCI 256."""
    folders: dict[tuple[str, str], list[Member]] = {}
    for (code, person, _), file in _matching(paths, DSADS_FILE).items():
        if code in DSADS_ACTIVITIES:
            folders.setdefault((code, person), []).append(file)
    for (code, person), files in folders.items():
        for run in _dsads_runs(files):
            seconds = np.arange(len(run)) / DSADS_RATE
            devices = np.hsplit(run, len(DSADS_PLACEMENTS))
            for placement, device in zip(DSADS_PLACEMENTS, devices, strict=True):
                acceleration, gyroscope, _ = np.hsplit(device, len(DSADS_SENSORS))
                streams = Stream(seconds, acceleration, "m/s²"), Stream(seconds, gyroscope, "rad/s")
                names = ("dsads", person, placement, DSADS_ACTIVITIES[code])
                yield from _trials(files[0], names, *streams)


def _dsads_runs(files: list[Member]) -> list[np.ndarray]:
    """Files of 5 s, joined where one follows on. They have no stamps, so only the values tell."""
    columns = list(range(len(DSADS_PLACEMENTS) * len(DSADS_SENSORS) * len(XYZ)))
    pieces = [_table(file, columns).to_numpy(np.float32) for file in files]
    samples = np.concatenate(pieces)
    steps = np.abs(np.diff(samples, axis=0, prepend=samples[:1]))
    jumps = (steps / steps.mean(axis=0).clip(np.finfo(np.float32).eps)).mean(axis=1)
    seams = np.cumsum([len(piece) for piece in pieces])[:-1]
    return np.split(samples, seams[jumps[seams] > DSADS_LARGEST_JUMP])


UMAFALL_FILE = r"UMAFall_Subject_(\d\d)_ADL_([A-Za-z]+)_([^/]+)\.csv"  # which no fall matches
UMAFALL_PLACEMENTS = {0: "pocket", 1: "chest", 2: "waist", 3: "wrist"}  # 4, the ankle, is left out
UMAFALL_ACCELERATION, UMAFALL_GYROSCOPE = 0, 1
UMAFALL_TAG_RATE = 20
UMAFALL_GYROSCOPE_SIGNS = np.array([-1, 1, -1])
"""Without these, the gyroscope disagrees with the way that gravity turns."""
UMAFALL_ACTIVITIES = {
    "Walking": "walking", "Jogging": "jogging", "GoUpstairs": "upstairs",
    "GoDownstairs": "downstairs", "Sitting": "other:sit down and get up",
    "LyingDown": "other:lie down and get up",
}  # fmt: skip


def _umafall(paths: Paths) -> Iterator[Trial]:
    """UMAFall: Casilari, Santoyo-Ramón and Cano-García, Procedia Computer Science 2017."""
    for (person, movement, _), file in _matching(paths, UMAFALL_FILE).items():
        activity = UMAFALL_ACTIVITIES.get(movement, f"other:{movement}")
        rows = _table(file, ["time", "sample", *XYZ, "sensor", "device"])
        rows.loc[rows["sensor"] == UMAFALL_GYROSCOPE, XYZ] *= UMAFALL_GYROSCOPE_SIGNS
        for device, placement in UMAFALL_PLACEMENTS.items():
            own = rows[rows["device"] == device]
            rate = None if placement == "pocket" else UMAFALL_TAG_RATE  # the phones' rates vary
            acceleration = _counted(own[own["sensor"] == UMAFALL_ACCELERATION], "ms", "g", rate)
            gyroscope = _counted(own[own["sensor"] == UMAFALL_GYROSCOPE], "ms", "deg/s", rate)
            names = ("umafall", person, placement, activity)
            yield from _trials(file, names, acceleration, gyroscope)


OXFORD_PEOPLE = {"Carmelo": "0", "Dario": "1", "Jamie": "2", "user1": "3", "user2": "4"}
OXFORD_PLACEMENTS = {
    "hand": "hand", "inhand": "hand", "swingingarm": "hand", "armband": "arm", "bag": "bag",
    "purse": "bag", "frontpocket": "pocket", "backpocket": "pocket", "neckpouch": "chest",
}  # fmt: skip
OXFORD_WALK = rf"({'|'.join(OXFORD_PEOPLE)})_(?:Hard_|Carpet_)?((?i:{'|'.join(OXFORD_PLACEMENTS)}))"
OXFORD_VALIDATION_FILE = rf"{OXFORD_WALK}_(1506\d{{9}})\.csv"  # recorded in September 2017
OXFORD_OPTIMISATION_FILE = rf"((?:Nexus|Pixel|Samsung)_{OXFORD_WALK}_\d)/(\w+)\.csv"


def _oxford(paths: Paths) -> Iterator[Trial]:
    """The Oxford step counter's walks: github.com/Oxford-step-counter/DataSet."""
    for (person, place, _), file in _matching(paths, OXFORD_VALIDATION_FILE).items():
        rows = _table(file, ["time", *XYZ, "estimated steps", "true steps"])
        yield from _oxford_walk(file, person, place, rows, int(rows["true steps"].iloc[-1]))
    files = _matching(paths, OXFORD_OPTIMISATION_FILE)
    for (folder, person, place, sensor), file in files.items():
        if sensor == "accelerometer":
            steps = None
            if switches := files.get((folder, person, place, "stepcounter")):
                feet = _table(switches, ["time", "one foot", "other foot"]).drop(columns="time")
                steps = int((feet.diff() > 0).to_numpy().sum())  # a switch closes at each step
            yield from _oxford_walk(
                file, person, place, _table(file, ["time", "flag", *XYZ]), steps
            )


def _oxford_walk(
    file: Member, person: str, place: str, rows: pd.DataFrame, steps: int | None
) -> list[Trial]:
    """`steps` is the count for the whole walk, so it is dropped if a gap divides the walk."""
    names = ("oxford", OXFORD_PEOPLE[person], OXFORD_PLACEMENTS[place.lower()], "walking")
    stream = _stamped(rows, "ns", "m/s²")
    trials = _trials(file, names, stream)
    if trials and len(unbroken_spans(stream.seconds)) == 1:
        return [trials[0]._replace(steps=steps)]
    return trials


WEDA_FILE = r"50Hz/(D\d\d)/(U\d\d)_(R\d\d)_(accel|gyro)\.csv"  # the falls are F01 to F08
WEDA_RATE = 50
WEDA_ACTIVITIES = {
    "D01": "walking", "D02": "jogging", "D03": "other:stairs up and down",
    "D04": "other:sit down and get up", "D05": "other:collapse into chair",
    "D06": "other:crouch and tie shoes", "D07": "other:stumble while walking",
    "D08": "other:gentle jump", "D09": "other:hit table", "D10": "other:clapping",
    "D11": "other:open and close door",
}  # fmt: skip


def _weda(paths: Paths) -> Iterator[Trial]:
    """WEDA-FALL, recorded on a watch: github.com/joaojtmarques/WEDA-FALL."""
    files = _matching(paths, WEDA_FILE)
    for (code, person, repeat, sensor), file in files.items():
        if sensor == "accel" and code in WEDA_ACTIVITIES:
            acceleration = _counted(_table(file, ["time", *XYZ]), "s", "m/s²", WEDA_RATE)
            gyroscope = None
            if gyro_file := files.get((code, person, repeat, "gyro")):
                gyroscope = _counted(_table(gyro_file, ["time", *XYZ]), "s", "rad/s", WEDA_RATE)
            names = ("weda", person, "wrist", WEDA_ACTIVITIES[code])
            yield from _trials(file, names, acceleration, gyroscope)


def _matching(paths: Paths, ending: str) -> dict[tuple[str, ...], Member]:
    """Files by the groups of the pattern that ends their path, so a second copy is not read."""
    pattern = re.compile(f"/{ending}$")
    found = {
        match.groups(): file for path, file in paths.items() if (match := pattern.search(path))
    }
    return dict(sorted(found.items()))


def _table(file: Member, columns: list, text: str = "") -> pd.DataFrame:
    """The first columns, below any header. All are finite numbers but the one named by `text`."""
    with open_text(str(file.path), file.open) as stream:
        content = stream.read().replace(";", ",")  # between UMAFall's values, and after WISDM's
    if not (first_row := re.search(r"^-?\d", content, re.MULTILINE)):
        raise _damaged(file, "it holds no samples")
    body = io.StringIO(content[first_row.start() :])
    types = {column: str if column == text else float for column in columns} if text else float
    try:
        rows = pd.read_csv(body, names=columns, usecols=range(len(columns)), dtype=types)
    except ValueError as error:
        raise _damaged(file, str(error).strip()) from error
    if not np.isfinite(rows.select_dtypes(float).to_numpy()).all():
        raise _damaged(file, "a row lacks a number")
    return rows


def _damaged(file: Member, fault: str) -> HarError:
    return HarError(f"{file.path} is damaged: {fault}. Download or unpack it again.")


def _stamped(rows: pd.DataFrame, time_unit: str, unit: str) -> Stream:
    """One sensor's rows, whose stamps say when they were taken."""
    seconds, values = rows["time"].to_numpy() * TIME_UNITS[time_unit], rows[XYZ].to_numpy("float32")
    if len(seconds) < 2:
        return Stream(seconds, values, unit)
    kept, seconds = put_in_order(seconds)
    fresh, seconds = sample_times(seconds, values[kept])
    return Stream(seconds, values[kept][fresh], unit)


def _counted(rows: pd.DataFrame, time_unit: str, unit: str, rate: float | None) -> Stream:
    """One sensor's rows, whose stamps say only when they arrived.

    They are spaced evenly at `rate`, or else at their own mean rate. A long wait stays a gap.
    """
    arrivals = rows["time"].to_numpy() * TIME_UNITS[time_unit]
    waits = np.diff(arrivals, prepend=arrivals[:1])
    steps = np.where(waits > LONGEST_WAIT, waits, 1 / (rate or sample_rate(arrivals)))
    return Stream(np.cumsum(steps), rows[XYZ].to_numpy("float32"), unit)


def _trials(
    file: Member,
    names: tuple[str, str, str, str],
    acceleration: Stream,
    gyroscope: Stream | None = None,
) -> list[Trial]:
    """One for each stretch that fills a window. A gyroscope on another clock is left out."""
    if not _share_a_window(acceleration, acceleration):  # it fills none by itself
        return []
    streams = {TOTAL: acceleration}
    if gyroscope and _share_a_window(acceleration, gyroscope):
        streams[GYROSCOPE] = gyroscope
    stretches = join_streams(str(file.path), streams, Hints()).stretches
    return [Trial(*names, stretch.samples, GYROSCOPE in streams) for stretch in stretches]


def _share_a_window(first: Stream, second: Stream) -> bool:
    if min(len(first.seconds), len(second.seconds)) < 2:
        return False
    shared = shared_spans(unbroken_spans(first.seconds), unbroken_spans(second.seconds))
    return any(end - start >= WINDOW / RATE for start, end in shared)
