"""A plain `import mxnet` fails with today's NumPy, so a user's is sent through `_mxnet`.

This is apart from that module, which loads MXNet: a user's classifier must work without it.
"""

import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

_OUR_IMPORT = "uci_har._mxnet"


class _Redirect(Loader):
    """A finder for `sys.meta_path`, and the loader that it names."""

    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        if name != "mxnet" or _OUR_IMPORT in sys.modules:  # the second is our own import at work
            return None
        if spec := PathFinder.find_spec(name):
            spec.loader = self
        return spec

    def exec_module(self, module: ModuleType) -> None:
        """Put the real module in this empty one's place, where `import` then takes it from."""
        del sys.modules["mxnet"]
        importlib.import_module(_OUR_IMPORT)


@contextmanager
def plain_import_of_mxnet() -> Iterator[None]:
    """Within it, `import mxnet` works in any file, and MXNet is loaded only if that is asked."""
    redirect = _Redirect()
    sys.meta_path.insert(0, redirect)
    try:
        yield
    except ModuleNotFoundError as error:
        if error.name == "mxnet":
            importlib.import_module(_OUR_IMPORT)  # it fails too, and says how to install MXNet
        raise
    finally:
        sys.meta_path.remove(redirect)
