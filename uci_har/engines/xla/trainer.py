"""Feeding the compiled steps: the host prepares each stretch while the one before it runs."""

import math
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from itertools import chain, pairwise, zip_longest
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.sharding import NamedSharding, PartitionSpec

from uci_har.engines.engine import Batches, Epochs, Optimizer, stretch_steps
from uci_har.engines.graph import Arrays, Graph
from uci_har.engines.xla import cores
from uci_har.engines.xla.steps import State, Tensors, run_steps

ALIGNMENT = 64
"""Bytes. On the CPU, XLA reads an array that is aligned so in place, and copies any other."""


class _Launched(NamedTuple):
    """A stretch that may still be running."""

    epoch: int
    state: State
    sums: jax.Array  # (runs, 2), of the loss and the accuracy
    steps: np.ndarray  # (runs,)


class XLATrainer:
    """Several runs are one vectorised program, in which every array has a leading run axis."""

    def __init__(
        self, graph: Graph, optimizer: Optimizer, rows: Arrays, runs: Sequence[Arrays], device: Any
    ) -> None:
        self._place, self._pair = device, None
        is_one_cpu_run = device.platform == "cpu" and len(runs) == 1
        if is_one_cpu_run and cores.can_share(graph, optimizer):
            self._pair = cores.least_busy_pair(self)
            self._place = NamedSharding(self._pair, PartitionSpec())
        self._run_steps = partial(run_steps, graph, optimizer, self._pair)

        weights = _stack(runs)
        trained = {name: weights.pop(name) for name in graph.trainable}
        zeros = jax.tree.map(np.zeros_like, trained)
        self._state = jax.device_put(State(trained, weights, mean=zeros, square=zeros), self._place)

        # Every stretch is padded to one length, so that all folds reuse one program.
        count = len(rows["data"])
        whole_epoch = math.ceil(count / optimizer.batch_size)
        self._length = min(whole_epoch, stretch_steps(optimizer.batch_size))
        # The CPU holds the rows already. Unless they are few, it copies only each stretch's own.
        self._rows = {name: np.ascontiguousarray(array) for name, array in rows.items()}
        is_copied_whole = whole_epoch == self._length or not is_one_cpu_run
        self._all_rows = self._placed(np.arange(count)) if is_copied_whole else None

    def epochs(self, runs: Sequence[Epochs]) -> Iterator[np.ndarray]:
        sums, steps = np.zeros((len(runs), 2)), np.zeros(len(runs))
        try:
            # Looking one ahead queues the next stretch before this one is waited for.
            for launched, following in pairwise(chain(self._launched(runs), [None])):
                assert launched
                sums += np.asarray(launched.sums)
                steps += launched.steps
                if following is None or following.epoch != launched.epoch:
                    self._state = launched.state
                    yield sums / steps[:, None]
                    sums[:], steps[:] = 0, 0
        except jax.errors.JaxRuntimeError as error:
            if "RESOURCE_EXHAUSTED" in str(error):
                raise MemoryError from error
            raise

    def weights(self, run: int) -> Arrays:
        weights = self._state.trained | self._state.fixed
        return {name: np.asarray(value)[run].copy() for name, value in weights.items()}

    def _launched(self, runs: Sequence[Epochs]) -> Iterator[_Launched]:
        state = self._state
        for number, epoch in enumerate(zip(*runs, strict=True)):
            for stretches in zip_longest(*epoch):
                rows, batches, steps = self._inputs(stretches)
                with cores.launching if self._pair else nullcontext():
                    state, sums = self._run_steps(rows, state, batches, steps)
                yield _Launched(number, state, sums, steps)

    def _inputs(self, stretches: Sequence[Batches | None]) -> tuple[Tensors, Batches, np.ndarray]:
        """A run whose epoch has ended before the others' takes no steps, of another's batches."""
        steps = np.array([len(own.rows) if own else 0 for own in stretches], np.int32)
        stand_in, pad = next(filter(None, stretches)), partial(_pad, length=self._length)
        batches = _stack([jax.tree.map(pad, own or stand_in) for own in stretches])
        if self._all_rows:
            return self._all_rows, batches, steps
        in_order = np.arange(batches.rows.size, dtype=np.int32).reshape(batches.rows.shape)
        return self._placed(batches.rows.ravel()), batches._replace(rows=in_order), steps

    def _placed(self, numbers: np.ndarray) -> Tensors:
        rows = {name: _aligned_take(array, numbers) for name, array in self._rows.items()}
        return jax.device_put(rows, self._place)


def _aligned_take(array: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    size = len(numbers) * array[0].nbytes
    room = np.empty(size + ALIGNMENT, np.uint8)
    start = -room.ctypes.data % ALIGNMENT
    result = room[start : start + size].view(array.dtype).reshape(-1, *array.shape[1:])
    return array.take(numbers, axis=0, out=result, mode="clip")  # "raise" would copy twice


def _pad(array: np.ndarray, length: int) -> np.ndarray:
    if len(array) == length:
        return array
    return np.concatenate([array, np.zeros((length - len(array), *array.shape[1:]), array.dtype)])


def _stack(trees: Sequence[Any]) -> Any:
    if len(trees) == 1:
        return jax.tree.map(lambda array: array[None], trees[0])  # no copy
    return jax.tree.map(lambda *arrays: np.stack(arrays), *trees)
