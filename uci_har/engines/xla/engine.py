"""A graph through JAX, a whole epoch per compiled call."""

import os
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from uci_har.engines.engine import Optimizer, Plan
from uci_har.engines.graph import Arrays, Graph
from uci_har.engines.xla.epoch import State, Tensors, run_epochs
from uci_har.engines.xla.operators import evaluate
from uci_har.storage import cache_folder

_launching = threading.Lock()
"""Programs that share cores must reach each of them in the same order."""


class XLAEngine:
    name = "xla"

    def __init__(self, gpu: int | None = None) -> None:
        _configure()
        self.device = "cpu" if gpu is None else f"gpu:{gpu}"
        self.versions = {"jax": jax.__version__}
        self.threads, self.together = (_cores(), 1) if gpu is None else (1, 128)
        self._device = jax.devices("cpu")[0] if gpu is None else jax.devices("gpu")[gpu]

    def trainer(
        self,
        graph: Graph,
        optimizer: Optimizer,
        rows: Arrays,
        weights: Sequence[Arrays],
        batch: int,
        alone: bool,
    ) -> "_Trainer":
        cores, pair = None, jax.devices("cpu")[:2]
        if (
            alone
            and self.threads > 1
            and len(pair) == 2
            and len(weights) == 1
            and batch % 2 == 0
            and _splits_well(graph)
        ):
            cores = Mesh(np.array(pair), ("cores",))
        return _Trainer(graph, optimizer, rows, weights, self._device, cores)

    def predictor(self, graph: Graph, weights: Arrays) -> Callable[[np.ndarray], Arrays]:
        placed = jax.device_put({name: weights[name] for name in graph.parameters}, self._device)
        return lambda batch: {
            k: np.asarray(v) for k, v in _forward(graph, placed | {"data": batch}).items()
        }


def _configure() -> None:
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # leave the card shareable
    if jax.config.values["jax_compilation_cache_dir"]:
        return
    with suppress(RuntimeError):  # the caller has started JAX already
        jax.config.update("jax_num_cpu_devices", 2)
    with suppress(OSError):
        (folder := cache_folder() / "xla").mkdir(parents=True, exist_ok=True)
        jax.config.update("jax_compilation_cache_dir", str(folder))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
        # A damaged or unwritable entry only means compiling again.
        warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _splits_well(graph: Graph) -> bool:
    """Whether two cores should each take half of every batch.

    XLA spreads large operations over the cores by itself, but not a recurrent layer's many small
    ones. Batch norm needs the whole batch, and a dropout mask may not have its rows first.
    """
    ops = {node.op for node in graph.nodes.values()}
    return bool(ops & {"RNN", "batch_dot"}) and "BatchNorm" not in ops and not graph.masks


class _Trainer:
    """Several runs are one vectorised program, in which every array has a leading run axis."""

    def __init__(
        self,
        graph: Graph,
        optimizer: Optimizer,
        rows: Arrays,
        runs: Sequence[Arrays],
        device: Any,
        cores: Mesh | None,
    ) -> None:
        place = NamedSharding(cores, PartitionSpec()) if cores else device
        weights = _stack(runs)
        trained = {name: weights.pop(name) for name in graph.trainable}
        zeros = [{name: np.zeros_like(w) for name, w in trained.items()} for _ in range(2)]
        self._state = jax.device_put(State(trained, weights, *zeros), place)
        self._epoch = partial(run_epochs, graph, optimizer, cores, jax.device_put(rows, place))
        self._rows, self._turn = len(rows["data"]), _launching if cores else threading.Lock()

    def epochs(self, plans: Iterable[Sequence[Plan]]) -> Iterator[np.ndarray]:
        # The next epoch is queued while this one is read, so the device never waits.
        queued = self._queue(plans)
        try:
            current = next(queued, None)
            while current:
                following = next(queued, None)
                (self._state, scores), current = current, following
                yield np.asarray(scores)
        except jax.errors.JaxRuntimeError as error:
            if "RESOURCE_EXHAUSTED" in str(error):
                raise MemoryError from error
            raise

    def _queue(self, plans: Iterable[Sequence[Plan]]) -> Iterator[tuple[State, jax.Array]]:
        state = self._state
        for epoch in plans:
            # Plans are padded to the length of the whole pool, so every fold reuses one program.
            pad = partial(_pad, length=-(-self._rows // epoch[0].batches.shape[1]))
            steps = np.array([len(plan.batches) for plan in epoch], np.int32)
            padded = _stack([jax.tree.map(pad, plan) for plan in epoch])
            with self._turn:
                state, scores = self._epoch(state, padded, steps)
            yield state, scores

    def weights(self, run: int) -> Arrays:
        weights = self._state.trained | self._state.fixed
        return {name: np.asarray(value)[run].copy() for name, value in weights.items()}


def _pad(array: np.ndarray, length: int) -> np.ndarray:
    if len(array) == length:
        return array
    return np.concatenate([array, np.zeros((length - len(array), *array.shape[1:]), array.dtype)])


def _stack(trees: Sequence[Any]) -> Any:
    return jax.tree.map(lambda *leaves: np.stack(leaves) if leaves[1:] else leaves[0][None], *trees)


@partial(jax.jit, static_argnames="graph")
def _forward(graph: Graph, values: Tensors) -> Tensors:
    return evaluate(graph, values, training=False)[0]
