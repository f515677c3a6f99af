"""The one place that imports MXNet, whose last release needs some help on today's systems."""

import ctypes
import importlib.util
import os
import platform
import re
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator, MutableMapping
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from uci_har import tuning
from uci_har.errors import HarError

_WHILE_BINDING = {
    "MXNET_SUBGRAPH_VERBOSE": "0",  # or it logs a line for each graph
    "MXNET_USE_FUSION": "0",  # its run-time compiler predates RTX 40 cards
}
_UNNEEDED = ["onnx", "scipy", "sklearn"]
"""MXNet imports these if it can, for parts that are not used here."""
_REMOVED_CONSTANTS = {
    "PZERO": 0.0, "NZERO": -0.0, "Inf": np.inf, "PINF": np.inf, "NINF": -np.inf,
    "NAN": np.nan, "NaN": np.nan,
}  # fmt: skip
_REMOVED_FUNCTIONS = (
    "alltrue",
    "in1d",
    "msort",
    "trapz",
    "mirr",
    "npv",
    "pmt",
    "ppmt",
    "pv",
    "rate",
)
"""Names that NumPy has dropped. MXNet reads them on import, and Gluon calls none."""
_NEED_DISTUTILS = ("mxnet.numpy_dispatch_protocol", "mxnet.numpy_op_fallback")
"""Python has dropped distutils. These only extend `mx.np`, so empty modules stand in for them."""
_NUMPY_SCALAR = re.compile(r"np\.\w+\(([^()]*)\)")


def _spec(package: str) -> Any:
    if (spec := importlib.util.find_spec(package)) is None:
        raise ImportError(f"no module named {package!r}")
    return spec


def _stand_in_for_arm_libraries() -> None:
    """The Arm wheel links to three vendor libraries that it lacks; OpenBLAS serves for all."""
    blas = Path(_spec("scipy_openblas32").origin).parent / "lib" / "libopenblas_python.so"
    wheel = Path(_spec("mxnet").origin).parent
    ctypes.CDLL(str(blas))
    with tempfile.TemporaryDirectory() as links:
        for name in ("libarmpl_lp64_mp.so", "libamath.so", "libastring.so"):
            Path(links, name).symlink_to(blas)
        for name in ("libmxnet.so", "libgfortran.so.5"):
            Path(links, name).symlink_to(wheel / name)
        ctypes.CDLL(str(Path(links, "libmxnet.so")))  # looks for the others beside itself


def _lazily(register: Callable[..., None]) -> Callable[..., None]:
    """MXNet generates and compiles 3,000 operator wrappers on import. Do it on first call."""

    def register_stubs(*arguments: Any, make_op_func: Any = None, **keywords: Any) -> None:
        *leading, make = (*arguments, make_op_func) if make_op_func else arguments

        def stub(handle: Any, operator: str, name: str) -> Callable[..., Any]:
            made = cache(lambda: make(handle, operator, name))

            def wrapper(*args: Any, **kwargs: Any) -> Any:
                return made()(*args, **kwargs)

            wrapper.__name__, wrapper.__doc__ = name, f"The MXNet operator {operator}."
            return wrapper

        register(*leading, make_op_func=stub, **keywords)

    return register_stubs


def _import_quickly() -> None:
    """In a quarter of the time. It leaves MXNet without its operators' docstrings or SciPy."""
    spec = _spec("mxnet")
    hidden = [name for name in _UNNEEDED if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    module = sys.modules["mxnet"] = importlib.util.module_from_spec(spec)
    try:
        base = vars(importlib.import_module("mxnet.base"))
        for name in ("_init_op_module", "_init_np_op_module"):
            base[name] = _lazily(base[name])
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules["mxnet"]
        raise
    finally:
        for name in hidden:
            del sys.modules[name]


@contextmanager
def _lent(namespace: MutableMapping[str, Any], values: dict[str, Any]) -> Iterator[None]:
    """Add whichever of `values` are absent, and take them back afterwards."""
    absent = {name: value for name, value in values.items() if name not in namespace}
    namespace.update(absent)
    try:
        yield
    finally:
        for name in absent:
            namespace.pop(name, None)


def _accept_numpy_scalars() -> None:
    """MXNet hands each setting to its C library as text, which cannot parse `(np.int64(8), 3)`."""
    base = sys.modules["mxnet.base"]
    plain = partial(_NUMPY_SCALAR.sub, r"\1")
    vars(sys.modules["mxnet.symbol.symbol"])["c_str"] = lambda text: base.c_str(plain(text))
    for module in (sys.modules["mxnet._ctypes.ndarray"], sys.modules["mxnet._ctypes.symbol"]):
        vars(module)["c_str_array"] = lambda texts: base.c_str_array(list(map(plain, texts)))


def _import() -> Any:
    if loaded := sys.modules.get("mxnet"):
        return loaded
    if platform.machine() == "aarch64":
        _stand_in_for_arm_libraries()
    with (
        _lent(vars(np), _REMOVED_CONSTANTS | dict.fromkeys(_REMOVED_FUNCTIONS)),
        _lent(sys.modules, {name: ModuleType(name) for name in _NEED_DISTUTILS}),
        warnings.catch_warnings(action="ignore"),
    ):
        if tuning.is_tuned:
            _import_quickly()
        mxnet = importlib.import_module("mxnet")
    _accept_numpy_scalars()
    return mxnet


def bind(symbol: Any, *arguments: Any, **options: Any) -> Any:
    """`symbol.bind`, which takes two of its options from the environment alone."""
    with _lent(os.environ, _WHILE_BINDING):
        return symbol.bind(*arguments, **options)


def last_line(error: Exception) -> str:
    """MXNet's errors end in their cause, below a C++ stack trace."""
    return str(error).strip().splitlines()[-1].rstrip(" :.")


@contextmanager
def naming_failures() -> Iterator[None]:
    try:
        yield
    except mx.MXNetError as error:
        with suppress(mx.MXNetError):
            mx.nd.waitall()  # or it is raised again at exit
        if "!is_view" in str(error):
            raise HarError(
                "MXNet cannot train Conv1DTranspose, or Conv1D followed by BatchNorm. Use the 2D "
                "layer, with a kernel of (1, k); for Conv1D, `--engine xla` also serves."
            ) from error
        raise HarError(f"MXNet cannot run this network: {last_line(error)}.") from error


try:
    mx: Any = _import()
except (ImportError, OSError) as error:
    raise HarError(
        f"this needs MXNet, which could not be loaded ({error}). On Linux, run `pip install "
        "--no-deps mxnet==1.9.1`. Default networks run without it, with `--engine xla`."
    ) from error

gluon: Any = mx.gluon
nn: Any = mx.gluon.nn
