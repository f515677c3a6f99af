"""Settings that users give as JSON or flags, checked against the defaults that they replace."""

import difflib
import json
import math
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from uci_har.errors import HarError


def read_settings(path: str | Path) -> dict[str, Any]:
    try:
        settings = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise HarError(f"cannot read {path}: {error.strerror}.") from error
    except ValueError as error:
        raise HarError(f"{path} is not JSON: {error}.") from error
    if not isinstance(settings, dict):
        raise HarError(f'{path} should hold one object, such as {{"epochs": 10}}.')
    return settings


def checked(settings: Mapping[str, Any], defaults: Mapping[str, Any], owner: str) -> dict[str, Any]:
    """`settings`, if each one is known and of the same kind as its default."""
    names = {plain_name(name): name for name in defaults}
    result = {}
    for spelling, given in settings.items():
        value = plain_value(given)
        if (name := names.get(plain_name(spelling))) is None:
            raise no_such_setting(spelling, defaults, owner)
        try:
            result[name] = _like(value, defaults[name])
        except TypeError:
            raise HarError(
                f"{name} cannot be {value!r}. It takes values like {json.dumps(defaults[name])}, "
                "and no negative ones."
            ) from None
    return result


def plain_name(spelling: str) -> str:
    return spelling.lower().replace("-", "_")


def plain_value(value: Any) -> Any:
    """With Python's numbers and lists for NumPy's, which print as in `[np.int64(8)]`."""
    if type(value) in (list, tuple):
        return type(value)(map(plain_value, value))
    return value.tolist() if hasattr(type(value), "tolist") else value


def no_such_setting(spelling: str, names: Collection[str], owner: str) -> HarError:
    close = difflib.get_close_matches(plain_name(spelling), names, 1)
    hint = f"Did you mean {close[0]!r}?" if close else f"It has: {', '.join(names)}."
    return HarError(f"{owner} has no setting {spelling!r}. {hint}")


def _like(value: Any, default: Any) -> Any:
    """`value` in the type of `default`. A value of another type, or below 0, is a TypeError."""
    if isinstance(default, list):
        items = value if isinstance(value, list | tuple) else [value]
        return [_like(item, default[0]) for item in items]
    if type(default) is float and type(value) is int:
        value = float(value)
    if type(value) is not type(default):
        raise TypeError
    if type(value) in (int, float) and not 0 <= value < math.inf:
        raise TypeError
    return value.lower() if isinstance(value, str) else value
