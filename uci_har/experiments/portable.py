"""Pickles that open where the user's own files are not."""

import re
import sys
from pathlib import Path
from types import ModuleType

import cloudpickle

_INSTALLED = {"site-packages", "dist-packages"}
_CLASS_ID = re.compile(rb"\x8c\x20[0-9a-f]{32}")
"""The random name that cloudpickle gives each class that it copies, as a pickle holds it."""


def dumps(thing: object) -> bytes:
    """With a copy of any code that it needs and that no installed package holds."""
    registered = cloudpickle.list_registry_pickle_by_value()
    modules = [
        module
        for name, module in list(sys.modules.items())
        if name not in registered and _is_the_users(name, module)
    ]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(thing)
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def content(thing: object) -> bytes:
    """Bytes that change if its values or the user's code do, and not from process to process."""
    return _CLASS_ID.sub(b"", dumps(thing))


def _is_the_users(name: str, module: object) -> bool:
    package = name.partition(".")[0]
    if type(module) is not ModuleType or package in sys.stdlib_module_names or package == "uci_har":
        return False
    file = Path(vars(module).get("__file__") or "")
    return module.__name__ == name and file.suffix == ".py" and _INSTALLED.isdisjoint(file.parts)
