"""Sharing memory between the temporary arrays of generated C.

emx-onnx-cgen declares an array for the result of every operator, about a megabyte in all. Few are
in use at once, so each becomes a pointer into an arena, in a place that is free while it lives.
"""

import math
import re
from collections import defaultdict
from typing import NamedTuple

_DECLARATION = re.compile(r"^ +(\w+) (tmp\d+_\w+)((?:\[\d+\])+);$", re.MULTILINE)
_TEMPORARY = re.compile(r"\btmp\d+_\w+")


class Temporary(NamedTuple):
    name: str
    length: int  # in elements
    first_use: int  # line numbers
    last_use: int


def share_memory(function: str, arena_of: dict[str, str]) -> tuple[str, dict[str, int]]:
    """The C function with its arrays in arenas, and the length that each arena needs.

    `arena_of` names an arena for each type, as C lets no memory be read as another type.
    """
    uses = defaultdict(list)
    for number, line in enumerate(_DECLARATION.sub("", function).splitlines()):
        for name in _TEMPORARY.findall(line):
            uses[name].append(number)
    temporaries = defaultdict(list)
    for kind, name, axes in _DECLARATION.findall(function):
        length = math.prod(map(int, re.findall(r"\d+", axes)))
        temporaries[kind].append(Temporary(name, length, uses[name][0], uses[name][-1]))

    offsets: dict[str, int] = {}
    lengths = {}
    for kind, own in temporaries.items():
        offsets |= place(own)
        lengths[kind] = max(offsets[one.name] + one.length for one in own)

    def pointer(declaration: re.Match[str]) -> str:
        kind, name, _ = declaration.groups()
        return f"    void *{name} = {arena_of[kind]} + {offsets[name]};"

    return _DECLARATION.sub(pointer, function), lengths


def place(temporaries: list[Temporary]) -> dict[str, int]:
    """Offsets at which no two that live at once overlap: largest first, each in the first gap."""
    placed: list[tuple[int, Temporary]] = []
    for new in sorted(temporaries, key=lambda one: -one.length):
        offset = 0
        for start, other in sorted(placed):
            live_at_once = other.first_use <= new.last_use and new.first_use <= other.last_use
            if live_at_once and start < offset + new.length:
                offset = max(offset, start + other.length)
        placed.append((offset, new))
    return {one.name: offset for offset, one in placed}
