"""Saved models and reports are passed on, so they say nothing of whose machine made them."""

import getpass
import re
import shlex
from contextlib import suppress
from pathlib import Path, PureWindowsPath

_OUTSIDE = re.compile(r"[/\\~]|\.\.|[A-Za-z]:[/\\]")
"""The start of a path that leads out of the working folder."""


def public_path(path: str) -> str:
    """Its last part, without the user's name."""
    return _user().sub("USER", PureWindowsPath(path).name or path)  # it splits at / and at \


def public_command(command: str) -> str:
    """With only the last part of `--data`, `--out`, and any path that could show a home folder."""
    try:
        words = shlex.split(command)
    except ValueError:  # not one of ours
        return ""
    for position, word in enumerate(words):
        if word.startswith("--"):
            flag, equals, value = word.partition("=")
            prefix = flag + equals
        else:
            flag, prefix, value = words[position - 1], "", word
        names_the_user = _user().search(value) and re.search(r"[./\\]", value)
        if flag in ("--data", "--out") or _OUTSIDE.match(value) or names_the_user:
            words[position] = prefix + public_path(value)
    return shlex.join(words)


def _user() -> re.Pattern[str]:
    names = set()
    with suppress(KeyError, OSError, RuntimeError):  # a container's user may have no name
        names.add(Path.home().name)
        names.add(getpass.getuser())
    either = "|".join(re.escape(name) for name in names if name) or "USER"
    return re.compile(rf"(?<![^\W_])({either})(?![^\W_])", re.IGNORECASE)  # as a whole word
