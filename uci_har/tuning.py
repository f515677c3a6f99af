"""Settings for the whole process. The command line makes them; the library leaves its host be."""

import ctypes
import gc
import os
import re
import sys
import warnings
from contextlib import suppress
from typing import Any

from uci_har.storage import cache_folder, trim_cache

_CACHE_FAULT = re.compile(r"Error (reading|writing) persistent compilation cache entry for '(\w+)'")
LARGEST_REUSED, MOST_KEPT_FREE = 32 << 20, 64 << 20
"""In bytes. The first is the most that glibc allows."""
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from malloc.h
is_tuned = False
"""If so, MXNet is imported in a quicker way that changes the package."""


def tune_process() -> None:
    """Call it before JAX or MXNet is imported. The user's own variables win."""
    global is_tuned
    is_tuned = True
    _sweep_seldom()
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # leave a card shareable
    os.environ.setdefault("NVIDIA_TF32_OVERRIDE", "0")  # full float32 in MXNet's CUDA build
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        with suppress(OSError):
            _keep_compiled_programs()


def tune_memory() -> None:
    """For a process that reads recordings. Not for training: each thread that had parsed the data
    would keep what it freed, which adds 110 MB to a first run on UCI HAR's windows."""
    _sweep_seldom()
    # glibc hands freed arrays back to the kernel at once, which then has to clear the next ones.
    # That is a tenth of the time that a long recording takes.
    _tell_malloc(_M_MMAP_THRESHOLD, LARGEST_REUSED)
    _tell_malloc(_M_TRIM_THRESHOLD, MOST_KEPT_FREE)


def tune_for_recordings() -> None:
    """For `predict`, if the process is tuned at all. Call it before NumPy is imported."""
    if is_tuned:
        tune_memory()
        # Its products are small, and after each the other threads would spin on busy cores.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        _tell_malloc(_M_ARENA_MAX, 1)  # so that what the parsers free serves the network: 130 MB


def _sweep_seldom() -> None:
    gc.set_threshold(100_000)  # sweeping the libraries' objects is a seventh of a short run


def _tell_malloc(option: int, value: int) -> None:
    if sys.platform == "linux" and not any(name.startswith("MALLOC_") for name in os.environ):
        with suppress(AttributeError):  # another C library
            ctypes.CDLL(None).mallopt(option, value)


def _keep_compiled_programs() -> None:
    """Reading one back takes a tenth of a second, and compiling it one to three."""
    folder, show_warning = cache_folder() / "xla", warnings.showwarning
    folder.mkdir(parents=True, exist_ok=True)
    trim_cache(folder)
    os.environ["JAX_COMPILATION_CACHE_DIR"] = str(folder)
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")

    def delete_damaged(message: Warning | str, *arguments: Any, **options: Any) -> None:
        """JAX only warns of a damaged entry, by its function's name, and never overwrites one."""
        if not (fault := _CACHE_FAULT.match(str(message))):
            show_warning(message, *arguments, **options)
        elif fault[1] == "reading":
            for entry in folder.glob(f"{fault[2]}-*"):
                with suppress(OSError):
                    entry.unlink()

    warnings.showwarning = delete_damaged
    warnings.filterwarnings("always", _CACHE_FAULT.pattern)
