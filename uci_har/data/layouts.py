"""What the names of folders and files say about the recordings in them."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

from uci_har.data.activities import is_usual_activity, usual_name
from uci_har.data.protocol import listed
from uci_har.errors import HarError
from uci_har.sensors.files import ARCHIVES, TEXT_SUFFIXES, Bundle
from uci_har.sensors.groups import SPLITS

ROLES = ("person", "activity", "split", "device")
OTHER = "recording"
_WORDS = {role: role for role in ROLES} | {"subject": "person", "user": "person"}
_WORDS |= {"label": "activity", "class": "activity"}
_WORDS |= dict.fromkeys((OTHER, "session", "trial", "take", "day", "date", "file", "*"), OTHER)

_NUMBERED_PERSON = r"(?:p|s|u|sub|subj|subject|person|user|participant|patient)[ _-]?\d+"
_PART = re.compile(
    rf"{_NUMBERED_PERSON}(?=[ _-]|$|[a-z]+\d)|\d{{4}}-\d\d-\d\d|[^ _-]+", re.IGNORECASE
)
_ACTIVITY = re.compile(
    r"walk|stair|(?<![a-z])(sit(?!e)|stand|lay|lying|run(?! ?\d)|jog|jump|cycl|bik|still)"
)
_ACTIVITY_WORD = re.compile(rf"({_ACTIVITY.pattern})(s|e|.?ing)?(up|down)?(?![a-z])")
_OCCASION = re.compile(
    r"(take|trial|session|rec|recording|run|day|week|part|exp)[ _-]?\d*|\d{4}-\d\d-\d\d.*"
    r"|(mon|tues|wednes|thurs|fri|satur|sun)day|morning|afternoon|evening|first|second|third"
)
_PLACEMENT = re.compile(
    r"(?<![a-z])(left|right|l|r|smart)?(hip|wrist|waist|ankle|thigh|chest|arm|forearm|hand|leg|shin"
    r"|knee|foot|back|head|neck|torso|trunk|belt|pocket|bag|phone|watch|device|sensor|imu|node)"
    r"(?![a-z])"
)
_CONTAINER = re.compile(r"data|recordings|export|^(raw|csv|files|logs)$")
_PLACEHOLDERS = {"0", "-1"}
"""What a logger writes in a label column that nobody has set."""

Levels = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Field:
    """A level of folders, or one part of the recordings' own names."""

    level: int
    names: list[str]  # one for each recording, in lower case

    @property
    def varies(self) -> bool:
        return len(set(self.names)) > 1

    @property
    def has_activities(self) -> bool:
        return self._mostly_activities(_ACTIVITY)

    @property
    def has_plain_activities(self) -> bool:
        """As `has_activities`, but by whole words, so that Walker and Sita do not count."""
        return self._mostly_activities(_ACTIVITY_WORD)

    def _mostly_activities(self, pattern: re.Pattern[str]) -> bool:
        names = set(self.names)
        known = [name for name in names if pattern.search(name) or is_usual_activity(name)]
        return 2 * len(known) >= len(names)

    @property
    def has_numbered_people(self) -> bool:
        return all(re.fullmatch(_NUMBERED_PERSON, name) for name in self.names)

    @property
    def has_occasions(self) -> bool:
        return all(map(_OCCASION.fullmatch, self.names))

    @property
    def has_devices(self) -> bool:
        return self.varies and all(map(_PLACEMENT.search, self.names))

    def repeats(self, timings: Sequence[Hashable]) -> bool:
        """Whether each name has the same labels at the same times, as devices worn together do."""
        of_name: dict[str, set[Hashable]] = {name: set() for name in self.names}
        for name, timing in zip(self.names, timings, strict=True):
            if timing:
                of_name[name].add(timing)
        first, *others = of_name.values()
        return bool(first and others) and all(other == first for other in others)

    def could_be_people(self, activities: "Field | None") -> bool:
        """Whether a word recurs among the names; with different `activities`, if there are any."""
        beside = activities.names if activities else range(len(self.names))
        counts = Counter(name for name, _ in set(zip(self.names, beside, strict=True)))
        recurring = [name for name, count in counts.items() if count > 1]
        words = [name for name in recurring if len(name) > 1 and not re.search(r"\d", name)]
        return self.varies and bool(words) and not (self.has_plain_activities or self.has_occasions)


def are_splits(names: Iterable[str]) -> bool:
    found = {name.casefold() for name in names}
    return found <= SPLITS and len(set(map(is_test_split, found))) == 2


def is_test_split(name: str) -> bool:
    return name.casefold().startswith("test")


def stem_of(path: PurePath) -> str:
    """A recording's name, without the suffixes of its format."""
    name = PurePath(path.name.removesuffix(".gz"))
    return name.stem if name.suffix.lower() in TEXT_SUFFIXES + ARCHIVES else name.name


def roles_in(layout: str | None) -> set[str]:
    return {role for level in _parsed(layout) for role in level} if layout else set()


def read_names(
    root: Path,
    found: Sequence[Bundle],
    layout: str | None,
    wanted: set[str],
    timings: Sequence[Hashable],
) -> list[dict[str, str]]:
    """For each recording, what its path names, by role.

    `wanted` are the roles, of person, activity and device, that the files do not settle themselves.
    `timings` are equal for recordings with the same labels at the same times, or else None.
    """
    paths = _paths(root, found)
    only_person = {}
    if layout:
        levels = _parsed(layout)
        is_wrapped = root.is_file() and len({parts[0] for parts in paths}) == 1
        if is_wrapped and min(map(len, paths)) > len(levels) and levels[0] != [OTHER]:
            paths = [parts[1:] for parts in paths]  # a zip of the folder
    else:
        outer, paths = _unwrapped(paths)
        # A folder of sensor files is a recording, and can be its activity's only one.
        depth = max(2 if "activity" in wanted else 1, *map(len, paths))
        paths = [
            (*parts, "") if len(parts) < depth and _is_unpacked(bundle) else parts
            for parts, bundle in zip(paths, found, strict=True)
        ]
        levels = _guess(root, outer, paths, wanted, timings)
        if "person" in wanted and (person := _only_person(root, outer)):
            only_person = {"person": person}
    names = [only_person | _apply(levels, parts) for parts in paths]
    if "split" in names[0] and not are_splits(splits := {one["split"] for one in names}):
        raise HarError(
            f"the splits in {root} would be {listed(sorted(splits))}, and should be train and "
            "test. Correct `--layout`."
        )
    return names


def folders_overrule(root: Path, found: Sequence[Bundle], labels: Sequence[set[str]]) -> bool:
    """Whether folders give the activities in place of each recording's own `labels`.

    They do if the labels are placeholders. If real labels contradict them, the user has to choose.
    """
    outer, paths = _unwrapped(_paths(root, found))
    said = set().union(*labels)
    has_several_folders = len({path[:-1] for path in paths}) > 1
    if not said or (len(said) == 1 and said <= _PLACEHOLDERS and has_several_folders):
        return True
    if len(set(map(len, paths))) > 1:
        return False
    fields = _fields(paths)
    chosen, _ = _assign_roles(fields, {"person", "activity"}, [None] * len(paths))
    folders = chosen.get("activity")
    if not (folders and folders.varies and folders.has_plain_activities):
        return False
    if folders.level == fields[-1].level:  # a file's name may give only the first of its activities
        return False
    if len(said) == 1 and not Field(0, [*map(str.casefold, said)]).has_plain_activities:
        return True
    folder_of: dict[str, str] = {}  # for labels that cover a whole recording
    for path, folder, own in zip(paths, map(usual_name, folders.names), labels, strict=True):
        known = {usual_name(name) for name in own if is_usual_activity(name)}
        is_other = is_usual_activity(folder) and known and folder not in known
        if is_other or (len(own) == 1 and folder_of.setdefault(min(own), folder) != folder):
            by_labels = {role: field for role, field in chosen.items() if role != "activity"}
            by_folder, by_label = (
                _spelled([[OTHER]] * len(outer) + _layout_of(fields, reading))
                for reading in (chosen, by_labels)
            )
            raise HarError(
                f"{'/'.join(path)} in {root} is labelled {listed(sorted(own))}, unlike its folder. "
                f"Choose:\n  --layout {by_folder}  (the folders)"
                f"\n  --layout {by_label}  (the labels)"
            )
    return False


def _paths(root: Path, found: Sequence[Bundle]) -> list[Levels]:
    return [_levels(bundle.path.relative_to(root)) or (stem_of(root),) for bundle in found]


def _unwrapped(paths: list[Levels]) -> tuple[Levels, list[Levels]]:
    """The outer folders that all the paths share, and the paths without those folders."""
    outer: Levels = ()
    while len({parts[0] for parts in paths}) == 1 and min(map(len, paths)) > 1:
        outer, paths = (*outer, paths[0][0]), [parts[1:] for parts in paths]
    return outer, paths


def _only_person(root: Path, outer: Levels) -> str | None:
    """The innermost of the `outer` folders that could be named after a person."""
    if root.is_file() and outer[:1] == (stem_of(root),):
        outer = outer[1:]  # a zip of the folder
    for name in reversed(outer):
        plain = name.casefold()
        field = Field(0, [plain])
        is_other = field.has_plain_activities or field.has_occasions or plain in SPLITS
        if not (is_other or _CONTAINER.search(plain) or _PLACEMENT.search(plain)):
            return name
    return None


def _levels(path: PurePath) -> Levels:
    """The names down to the recording, or to the archive that holds it."""
    for depth, part in enumerate(path.parts):
        if stem_of(PurePath(part)) != part:
            return (*path.parts[:depth], stem_of(PurePath(part)))
    return path.parts


def _is_unpacked(bundle: Bundle) -> bool:
    return bundle.path != bundle.sensors[0].path and bundle.path.suffix.lower() not in ARCHIVES


def _parsed(layout: str) -> list[list[str]]:
    """The role of each part of each level."""
    levels = [_PART.findall(stem_of(PurePath(level))) for level in layout.lower().split("/")]
    words = [word for level in levels for word in level]
    roles = [_WORDS[word] for word in words if _WORDS.get(word) in ROLES]
    if set(words) - set(_WORDS) or len(set(roles)) < len(roles) or not all(levels):
        raise HarError(
            f"`--layout {layout}` should be made of {', '.join(ROLES)}, each at most once, and "
            f"{OTHER} for any other name; with / between folders and _ within a name."
        )
    return [[_WORDS[word] for word in level] for level in levels]


def _spelled(levels: list[list[str]]) -> str:
    return "/".join("_".join(level) for level in levels)


def _apply(levels: list[list[str]], path: Levels) -> dict[str, str]:
    """What a path names, by role.

    If a name has more parts than roles, as ann_walking_upstairs has, the activity gets the spare
    ones; or the last role, if none is the activity.
    """
    named = {}
    for depth, roles in enumerate(levels):
        name = path[depth] if depth < len(path) else ""
        parts = list(_PART.finditer(name))
        if roles == [OTHER]:
            continue
        if (spare := len(parts) - len(roles)) < 0:
            raise HarError(f"`--layout {_spelled(levels)}` does not fit {'/'.join(path)}.")
        longest = roles.index("activity") if "activity" in roles else len(roles) - 1
        for position, role in enumerate(roles):
            count = 1 + spare if position == longest else 1
            own, parts = parts[:count], parts[count:]
            named[role] = name[own[0].start() : own[-1].end()]
    named.pop(OTHER, None)
    return named


def _guess(
    root: Path, outer: Levels, paths: list[Levels], wanted: set[str], timings: Sequence[Hashable]
) -> list[list[str]]:
    """`[person/]activity/recording`, or whatever else the names leave in no doubt."""
    if odd := [parts for parts in paths if len(parts) != len(paths[-1])]:
        if wanted <= {"device"} and not any(is_test_split(parts[0]) for parts in paths):
            return []
        raise HarError(
            f"in {root}, {'/'.join(odd[0])} lies at another depth than {'/'.join(paths[-1])}. "
            "Move it, or name the levels with `--layout`, as in person/activity."
        )
    fields = _fields(paths)
    chosen, is_doubtful = _assign_roles(fields, wanted, timings)
    if "activity" in wanted - set(chosen):
        raise HarError(
            f"{root} has no labels. Add a label column, or a file NAME_labels.csv of start, end "
            "and label beside each recording, or make a folder for each activity."
        )
    if not is_doubtful:
        return _layout_of(fields, chosen)
    readings = [chosen, {role: field for role, field in chosen.items() if role != "person"}]
    if {"person", "activity"} <= set(chosen):
        readings.append(chosen | {"person": chosen["activity"], "activity": chosen["person"]})
    if device := chosen.get("device"):
        readings.append({role: field for role, field in chosen.items() if role != "device"})
        if "person" in wanted and not device.has_devices:
            readings.append(readings[-1] | {"person": device})
    layouts = [_layout_of(fields, reading) for reading in readings]
    raise _in_doubt(root, outer, paths[0], layouts)


def _assign_roles(
    fields: list[Field], wanted: set[str], timings: Sequence[Hashable]
) -> tuple[dict[str, Field], bool]:
    """The likeliest field for each role, and whether the user has to confirm that."""
    folders = [field for field in fields if field.level < fields[-1].level]
    varying = [field for field in fields if field.varies]
    chosen: dict[str, Field] = {}

    def choose(role: str, candidates: Iterable[Field]) -> bool:
        """Give the role, if it has no field yet, the first candidate that has no role yet."""
        free = [field for field in candidates if field not in chosen.values()]
        if role in chosen or not free:
            return False
        chosen[role] = free[0]
        return True

    choose("split", (field for field in fields if are_splits(field.names)))
    choose("person", (field for field in fields if field.has_numbered_people))
    is_doubtful = False
    if "activity" in wanted:
        active = [field for field in varying if field.has_activities]
        innermost = [field for field in folders if field not in chosen.values()][-1:]
        choose("activity", (field for field in innermost if field.has_activities or not active))
        if choose("activity", active):
            is_doubtful = "person" not in chosen or len(active) > 1
        is_doubtful |= choose("activity", varying)
        choose("activity", (field for field in fields if field.has_activities))  # the only one
    if choose("device", (field for field in fields if field.has_devices)):
        is_doubtful |= "device" in wanted
    is_doubtful |= choose(
        "device", (f for f in fields if f.repeats(timings) and not f.has_occasions)
    )
    if "person" in wanted:
        activities = chosen.get("activity")
        above = folders[: activities.level] if activities else folders
        above = [field for field in above if field.varies and not field.has_plain_activities]
        choose("person", (field for field in above if not field.has_occasions))
        is_doubtful |= choose("person", (f for f in fields if f.could_be_people(activities)))
        choose("person", above)
    return chosen, is_doubtful


def _layout_of(fields: list[Field], chosen: dict[str, Field]) -> list[list[str]]:
    role_of = {field: role for role, field in chosen.items()}
    levels: list[list[str]] = [[] for _ in range(fields[-1].level + 1)]
    for field in fields:
        levels[field.level].append(role_of.get(field, OTHER))
    return [[OTHER] if set(level) == {OTHER} else level for level in levels]


def _fields(paths: list[Levels]) -> list[Field]:
    *folders, own = ([name.casefold() for name in level] for level in zip(*paths, strict=True))
    parts = zip(*(_PART.findall(name) or [""] for name in own), strict=False)
    return [
        *(Field(level, names) for level, names in enumerate(folders)),
        *(Field(len(folders), list(names)) for names in parts),
    ]


def _in_doubt(
    root: Path, outer: Levels, example: Levels, readings: list[list[list[str]]]
) -> HarError:
    """The error that offers each reading as a `--layout`, the likeliest first."""
    choices = {}
    example = (*outer, *example)
    person = _only_person(root, outer)
    for inner in readings:
        is_free = not any("person" in level for level in inner)
        levels = [["person" if is_free and name == person else OTHER] for name in outer] + inner
        meaning = ", ".join(f"{role} {name}" for role, name in _apply(levels, example).items())
        choices[f"--layout {_spelled(levels)}"] = meaning or "no person"
    lines = "".join(f"\n  {flag}  ({meaning})" for flag, meaning in choices.items())
    return HarError(f"{'/'.join(example)} in {root} can be read in several ways. Choose:{lines}")
