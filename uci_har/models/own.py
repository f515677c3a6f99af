"""A user's own model: a Gluon block or a scikit-learn classifier, or whatever makes one."""

import difflib
import importlib
import importlib.util
import inspect
import re
import reprlib
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, TypeGuard

from uci_har._mxnet_hook import plain_import_of_mxnet
from uci_har.errors import HarError
from uci_har.models.recipes import OWN_NETWORK, Recipe

FRONT_END = "front_end"
"""The setting by which a block goes without the front end of the built-in networks."""
ANY_CLASSES = 2
"""The number of classes for a model that is built only to be looked at."""
_REFERENCE = re.compile(r"(?P<module>.+\.py|[\w.]+):(?P<name>\w+)", re.DOTALL)
_CLASS_COUNTS = ("classes", "n_classes", "num_classes")
_PLAIN = (bool, int, float, str)


@dataclass(frozen=True, eq=False)
class OwnModel:
    """`source` is the block or classifier itself, its class, or a function that returns one."""

    name: str
    source: Any
    is_classifier: bool = False

    @property
    def recipe(self) -> Recipe:
        """As with a built-in block, its keyword-only arguments are settings."""
        if self.is_classifier:
            return Recipe(self.name, OWN_NETWORK)
        taken = Recipe(self.name, OWN_NETWORK).settings
        own = {k: v for k, v in _keyword_defaults(self.source).items() if k not in taken}
        return Recipe(self.name, OWN_NETWORK, own | {FRONT_END: True})

    @property
    def shadowed(self) -> set[str]:
        """Its keyword-only arguments that no setting reaches, as the recipe has those names."""
        return set(_keyword_defaults(self.source)) - set(self.recipe.architecture)

    def build(self, classes: int, settings: Mapping[str, Any]) -> Any:
        """The block or classifier, for so many classes. An instance is returned as it is."""
        if _is_instance(self.source):
            return self.source
        keywords = {k: settings[k] for k in _keyword_defaults(self.source) if k in settings}
        with users_code(f"{self.name} cannot be built"):
            if _takes_classes(self.source):
                return self.source(classes, **keywords)
            return self.source(**keywords)


def is_classifier(model: object) -> TypeGuard[OwnModel]:
    return isinstance(model, OwnModel) and model.is_classifier


def is_reference(text: str) -> bool:
    """Whether it reads `FILE.py:NAME` or `MODULE:NAME`."""
    return bool(_REFERENCE.fullmatch(text)) and not Path(text).exists()


def file_of(reference: str) -> str | None:
    module = reference.rpartition(":")[0]
    return module if module.endswith(".py") else None


def own_model(source: Any) -> OwnModel:
    """From a reference, or from the thing itself."""
    if isinstance(source, str):
        name, source = source.rpartition(":")[2], _referred_to(source)
    else:
        name = getattr(source, "__name__", type(source).__name__)
    example = source
    if callable(source) and not (_is_block(source) or _can_classify(source)):
        example = OwnModel(name, source).build(ANY_CLASSES, {})  # to see what it makes
    if not (_is_block(example) or _can_classify(example)):
        raise HarError(
            "expected a recipe's name, a Model, a Gluon HybridBlock or a scikit-learn classifier, "
            f"not {reprlib.repr(example)}."
        )
    return OwnModel(name, source, _can_classify(example))


@contextmanager
def users_code(failure: str) -> Iterator[None]:
    """What it prints stays out of the results, and what it raises becomes a HarError."""
    try:
        with redirect_stdout(sys.stderr), plain_import_of_mxnet():
            yield
    except MemoryError:
        raise
    except HarError as error:
        raise HarError(f"{failure}: {error}") from error
    except (Exception, SystemExit) as error:
        raise HarError(f"{failure}: {type(error).__name__}: {error}") from error


def _referred_to(reference: str) -> Any:
    where, _, name = reference.rpartition(":")
    file = Path(where).expanduser().resolve() if file_of(reference) else None
    if file and not file.is_file():
        neighbours = [path.name for path in file.parent.glob("*.py") if path != file]
        raise HarError(f"there is no file {where}.{_did_you_mean(file.name, neighbours)}")
    _search_last(file.parent if file else Path.cwd())
    with users_code(f"cannot import {where}"):
        module = _import_file(file) if file else importlib.import_module(where)
    if not hasattr(module, name):
        public = [known for known in dir(module) if not known.startswith("_")]
        raise HarError(f"{where} defines no {name!r}.{_did_you_mean(name, public)}")
    return getattr(module, name)


def _did_you_mean(spelling: str, names: Iterable[str]) -> str:
    """A sentence to add, if a name is close in any letter case."""
    by_lower_case = {name.lower(): name for name in names}
    close = difflib.get_close_matches(spelling.lower(), by_lower_case, 1)
    return f" Did you mean {by_lower_case[close[0]]!r}?" if close else ""


def _import_file(file: Path) -> ModuleType:
    """As `import` would; but under another name, if that one is some other module's."""
    name = file.stem.replace(".", "_")
    while not _is_free(name, file):
        name += "_"
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    exec(compile(file.read_bytes(), file, "exec"), vars(module))  # cached bytecode can be stale
    return module


def _is_free(name: str, file: Path) -> bool:
    if name in sys.modules:
        return getattr(sys.modules[name], "__file__", None) == str(file)
    found = importlib.util.find_spec(name)
    return found is None or found.origin == str(file)


def _search_last(folder: Path) -> None:
    """So that a file finds its neighbours, and the processes of `n_jobs` find the file."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    importlib.invalidate_caches()


def _is_block(source: Any) -> bool:
    return hasattr(source, "hybrid_forward")


def _can_classify(source: Any) -> bool:
    return hasattr(source, "fit") and hasattr(source, "predict")


def _is_instance(source: Any) -> bool:
    return not isinstance(source, type) and (_is_block(source) or _can_classify(source))


def _takes_classes(maker: Any) -> bool:
    """Whether its first argument is the number of classes."""
    first = next(iter(inspect.signature(maker).parameters.values()), None)
    if first is None or first.kind not in (first.POSITIONAL_ONLY, first.POSITIONAL_OR_KEYWORD):
        return False
    if first.name in _CLASS_COUNTS or _is_block(maker):
        return first.name != "prefix"  # which is Gluon's own, in a block with no `__init__`
    return first.default is first.empty and not _can_classify(maker)


def _keyword_defaults(maker: Any) -> dict[str, Any]:
    """Those of its keyword-only arguments that a setting can stand for."""
    if _is_instance(maker):
        return {}
    defaults: dict[str, Any] = {}
    for name, parameter in inspect.signature(maker).parameters.items():
        if parameter.kind is parameter.KEYWORD_ONLY:
            value = parameter.default
            if isinstance(value, _PLAIN):
                defaults[name] = value
            elif isinstance(value, list | tuple) and value and isinstance(value[0], _PLAIN):
                defaults[name] = list(value)
    return defaults
