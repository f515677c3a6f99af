"""A graph through JAX, a whole epoch per compiled call."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from itertools import chain, pairwise
from typing import Any

import jax
import numpy as np
from jax.sharding import NamedSharding, PartitionSpec

from uci_har.engines.engine import EpochBatches, Optimizer, Predictor
from uci_har.engines.graph import Arrays, Graph
from uci_har.engines.xla import cores
from uci_har.engines.xla.epoch import State, Tensors, run_epochs
from uci_har.engines.xla.operators import evaluate

GPU_RUNS = 128
"""How many runs a card trains as one program."""


class XLAEngine:
    name = "xla"

    def __init__(self, gpu: int | None = None) -> None:
        self.versions = {"jax": jax.__version__}
        if gpu is None:
            self.device, self._device = "cpu", cores.devices(0)[0]
            self.threads, self.max_parallel_runs = cores.count(), 1
        else:
            self.device, self._device = f"gpu:{gpu}", jax.devices("gpu")[gpu]
            self.threads, self.max_parallel_runs = 1, GPU_RUNS

    def trainer(
        self, graph: Graph, optimizer: Optimizer, rows: Arrays, weights: Sequence[Arrays]
    ) -> "_Trainer":
        return _Trainer(graph, optimizer, rows, weights, self._device)

    def predictor(self, graph: Graph, weights: Arrays) -> Predictor:
        placed = jax.device_put({name: weights[name] for name in graph.parameters}, self._device)
        return lambda **inputs: jax.device_get(_forward(graph, placed | inputs))


class _Trainer:
    """Several runs are one vectorised program, in which every array has a leading run axis."""

    def __init__(
        self, graph: Graph, optimizer: Optimizer, rows: Arrays, runs: Sequence[Arrays], device: Any
    ) -> None:
        place, self._pair = device, None
        is_one_cpu_run = device.platform == "cpu" and len(runs) == 1
        if is_one_cpu_run and cores.can_share(graph, optimizer):
            self._pair = cores.least_busy_pair(self)
            place = NamedSharding(self._pair, PartitionSpec())
        weights = _stack(runs)
        trained = {name: weights.pop(name) for name in graph.trainable}
        zeros = jax.tree.map(np.zeros_like, trained)
        self._state = jax.device_put(State(trained, weights, mean=zeros, square=zeros), place)
        self._epoch = partial(run_epochs, graph, optimizer, self._pair, jax.device_put(rows, place))
        # Epochs are padded to the length of all the rows, so that every fold reuses one program.
        self._pad = partial(_pad, length=math.ceil(len(rows["data"]) / optimizer.batch_size))

    def epochs(self, runs: Sequence[Iterable[EpochBatches]]) -> Iterator[np.ndarray]:
        try:
            # Looking one ahead queues the next epoch while this one is read.
            for (state, scores), _ in pairwise(chain(self._launched(runs), [(None, None)])):
                self._state = state
                yield np.asarray(scores)
        except jax.errors.JaxRuntimeError as error:
            if "RESOURCE_EXHAUSTED" in str(error):
                raise MemoryError from error
            raise

    def _launched(self, runs: Sequence[Iterable[EpochBatches]]) -> Iterator[Any]:
        state = self._state
        for epoch in zip(*runs, strict=True):
            steps = np.array([len(batches.rows) for batches in epoch], np.int32)
            padded = _stack([jax.tree.map(self._pad, batches) for batches in epoch])
            with cores.launching if self._pair else nullcontext():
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
    if len(trees) == 1:
        return jax.tree.map(lambda array: array[None], trees[0])  # no copy
    return jax.tree.map(lambda *arrays: np.stack(arrays), *trees)


@partial(jax.jit, static_argnames="graph")
def _forward(graph: Graph, values: Tensors) -> Tensors:
    return evaluate(graph, values, training=False)[0]
