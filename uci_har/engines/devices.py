"""Which engine serves a device, and what is missing when none does."""

import ctypes
import importlib.util
import logging
import re
import sys
from functools import lru_cache
from pathlib import Path

from uci_har.engines.engine import Engine
from uci_har.engines.graph import Graph, Shape
from uci_har.errors import HarError

ENGINES = ("auto", "mxnet", "xla")
MXNET_CAPABILITIES = range(5, 9)
"""MXNet's CUDA wheels hold machine code for these major versions, and no PTX for later ones."""
PCI_DEVICES = Path("/sys/bus/pci/devices")
NVIDIA = "0x10de"
"""Its number as a vendor of PCI devices."""
_OR_CPU = "To run on the processor instead, use `--ctx cpu`."

log = logging.getLogger(__name__)


def select_engine(
    engine: str | Engine = "auto",
    ctx: str = "cpu",
    prefer: str = "xla",
    sample: tuple[Graph, Shape] | None = None,
) -> Engine:
    """The engine to run on `ctx`. With "auto", it is `prefer` wherever that one can run.

    `sample` is the graph to run, with the shape of its rows. XLA may lack one of its operators.
    """
    if not isinstance(engine, str):
        return engine
    if engine not in ENGINES:
        raise HarError(f"unknown engine {engine!r}. Choose from {', '.join(ENGINES)}.")
    if not (match := re.fullmatch(r"cpu|gpu(?::(\d+))?", ctx.lower())):
        raise HarError(f"unknown context {ctx!r}. Use cpu, gpu or gpu:N.")
    gpu = None if match[0] == "cpu" else int(match[1] or 0)
    capability = None if gpu is None else _capability(gpu)

    if engine == "mxnet" or (engine == "auto" and (prefer == "mxnet" or not _has_jax_for(gpu))):
        try:
            return _mxnet(gpu, capability)
        except HarError:
            if engine == "mxnet":
                raise
    xla = _xla(gpu)
    return _mxnet(gpu, capability) if engine == "auto" and sample and _xla_lacks(*sample) else xla


@lru_cache(maxsize=64)
def _xla_lacks(graph: Graph, shape: Shape) -> bool:
    from uci_har.engines.xla.operators import LackingOperator, node_shapes

    try:
        node_shapes(graph, data=(2, *shape))
    except LackingOperator as error:
        log.info("This network needs MXNet, as XLA lacks the operator %s.", error.operator)
        return True
    return False


def _mxnet(gpu: int | None, capability: int | None) -> Engine:
    if gpu is not None and capability not in MXNET_CAPABILITIES:
        raise HarError(
            f"MXNet's CUDA wheels cannot run on a card of compute capability {capability}.x. "
            "Use `--engine xla`."
        )
    from uci_har.engines.mxnet_engine import MXNetEngine, built_with_cuda

    if gpu is not None and not built_with_cuda():
        raise HarError(
            "the installed MXNet has no CUDA support. Use `--engine xla`, or swap the wheel: "
            "`pip uninstall -y mxnet && pip install --no-deps mxnet-cu117==1.9.1`."
        )
    return MXNetEngine(gpu)


def _xla(gpu: int | None) -> Engine:
    if not importlib.util.find_spec("jax"):
        raise HarError("this needs JAX, which is not installed. It has no wheel for Intel Macs.")
    if not _has_jax_for(gpu):
        raise HarError(
            "the card and its driver are there, but the `gpu` extra is not installed. In the "
            f'checkout, run `{sys.executable} -m pip install ".[gpu]"`. {_OR_CPU}'
        )
    from uci_har.engines.xla.engine import XLAEngine

    try:
        return XLAEngine(gpu)
    except (RuntimeError, IndexError) as error:
        raise HarError(
            f"JAX cannot use the GPU ({error}). The `gpu` extra needs NVIDIA driver 580 or later; "
            "on Ubuntu, run `sudo ubuntu-drivers install`. For an older card or driver, see "
            f"docs/installation.md. {_OR_CPU}"
        ) from error


def _has_jax_for(gpu: int | None) -> bool:
    plugins = ("jax_cuda12_plugin", "jax_cuda13_plugin")
    return gpu is None or any(importlib.util.find_spec(plugin) for plugin in plugins)


def _capability(gpu: int) -> int:
    """The card's major compute capability, from NVIDIA's driver."""
    if sys.platform != "linux":
        raise HarError(
            "JAX's and MXNet's GPU builds, and so the `gpu` extra, exist only for Linux. On "
            f"Windows, use WSL2. {_OR_CPU}"
        )
    capabilities = _ask_driver()
    if capabilities and gpu < len(capabilities):
        return capabilities[gpu]
    if capabilities:
        raise HarError(
            f"there is no gpu:{gpu}. The last card is `--ctx gpu:{len(capabilities) - 1}`."
        )
    if capabilities is None and _card_is_fitted():
        raise HarError(
            "an NVIDIA card is fitted, but its driver is missing or not running. On Ubuntu, run "
            f"`sudo ubuntu-drivers install` and restart; `nvidia-smi` then lists it. {_OR_CPU}"
        )
    raise HarError(
        "no NVIDIA card was found. `nvidia-smi` should list one, CUDA_VISIBLE_DEVICES must not "
        f"hide it, and a container needs `--gpus all`. {_OR_CPU}"
    )


def _ask_driver() -> list[int] | None:
    """The major compute capability of each visible card, or None without a working driver."""
    no_device, major_capability = 100, 75  # from cuda.h
    try:
        cuda = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    if status := cuda.cuInit(0):
        return [] if status == no_device else None
    count, device, major = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
    cuda.cuDeviceGetCount(ctypes.byref(count))
    capabilities = []
    for ordinal in range(count.value):
        cuda.cuDeviceGet(ctypes.byref(device), ordinal)
        cuda.cuDeviceGetAttribute(ctypes.byref(major), major_capability, device)
        capabilities.append(major.value)
    return capabilities


def _card_is_fitted() -> bool:
    return any(file.read_text().strip() == NVIDIA for file in PCI_DEVICES.glob("*/vendor"))
