"""Who made each recording in a tree of folders, and what they were doing."""

import logging
import re
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path, PurePath

from uci_har.data.dataset import one_spelling
from uci_har.errors import HarError
from uci_har.sensors.files import ARCHIVES, Bundle

_ACTIVITY = re.compile(r"walk|stair|sit|stand|lay|lying|run|jog|jump|cycl|bik|still", re.IGNORECASE)
_PERSON = re.compile(r"(p|s|person|subject|user|participant)[ _-]?\d+", re.IGNORECASE)
_CHOOSE = "Name the levels with `--layout`, as in person/activity or activity/recording."

log = logging.getLogger(__name__)


def people_and_activities(
    root: Path, found: Sequence[Bundle], layout: str | None
) -> list[tuple[str | None, str]]:
    """By default the levels are `[person/]activity/recording`; `layout` names them otherwise."""
    paths = [_levels(bundle.path.relative_to(root)) for bundle in found]
    if not layout:
        # A folder of sensor files is a recording, and can be its activity's only one.
        unpacked = [
            b.path != b.sensors[0].path and b.path.suffix.lower() not in ARCHIVES for b in found
        ]
        shortest = 1 if root.is_file() and all(unpacked) else 2
        while len({parts[:1] for parts in paths}) == 1 and min(map(len, paths)) > shortest:
            paths = [parts[1:] for parts in paths]  # a zip of the folder, or the only person
        depth = max([2, *map(len, paths)])
        paths = [
            (*parts, "")[: max(len(parts), depth * folder)]
            for parts, folder in zip(paths, unpacked, strict=True)
        ]
        layout = _usual_layout(root, found, paths, all(unpacked))
    levels = layout.lower().split("/")
    if "activity" not in levels or any(len(parts) < len(levels) for parts in paths):
        raise HarError(
            f"`--layout {layout}` should include `activity`, and fit every path in {root}."
        )

    def names(level: str) -> list[str]:
        return one_spelling([parts[levels.index(level)] for parts in paths])

    activities, people = names("activity"), names("person") if "person" in levels else []
    for kind, listed in [("Activities", activities), ("People", people)]:
        if listed:
            log.info("%s: %s", kind, ", ".join(sorted(set(listed))))
    return list(zip_longest(people, activities))


def _levels(path: PurePath) -> tuple[str, ...]:
    """The names down to the recording, or to the archive that holds it."""
    for depth, part in enumerate(path.parts):
        if PurePath(part).suffix.lower() in (*ARCHIVES, ".csv", ".tsv", ".txt"):
            return (*path.parts[:depth], PurePath(part).stem)
    return path.parts


def _usual_layout(
    root: Path, found: Sequence[Bundle], paths: list[tuple[str, ...]], unpacked: bool
) -> str:
    if {len(parts) for parts in paths} not in ({2}, {3}):
        odd = [
            b.path for b, parts in zip(found, paths, strict=True) if len(parts) != len(paths[-1])
        ]
        raise HarError(
            f"{root} is not data that can be trained on. It should be an intact UCI HAR, HAPT or "
            "MotionSense, or recordings laid out as activity/recording or person/activity/recording"
            + (f"; {odd[0]} lies at another depth than {found[-1].path}." if odd else ".")
        )
    levels = [set(names) for names in zip(*paths, strict=True)]
    sounds_active = [
        2 * sum(bool(_ACTIVITY.search(n)) for n in names) >= len(names) for names in levels
    ]
    expected, repeated = len(levels) - 2, len(levels[-1]) < len(paths)
    if unpacked and len(levels) == 2 and not sounds_active[0] and levels[1] != {""}:
        numbered = all(re.search(r"\d", name) for name in levels[1])
        if all(map(_PERSON.fullmatch, levels[0])) or (sounds_active[1] and not numbered):
            return "person/activity"
        if not numbered:
            raise HarError(f"{'/'.join(paths[0])} in {root} can be read in two ways. {_CHOOSE}")
    elif not sounds_active[expected] and (
        any(sounds_active[:expected]) or (sounds_active[-1] and repeated)
    ):
        raise HarError(
            f"the activities in {root} would be {', '.join(sorted(levels[expected])[:5])}, though "
            f"another level of {'/'.join(paths[0])} looks more like one. {_CHOOSE}"
        )
    return "activity" if len(levels) == 2 else "person/activity"
