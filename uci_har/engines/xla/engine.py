"""A graph through JAX, a whole epoch per compiled call."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from uci_har.engines.engine import ADAM_BETAS, Optimizer, Plan
from uci_har.engines.graph import Arrays, Graph
from uci_har.engines.xla.operators import evaluate
from uci_har.storage import cache_folder

Tensors = dict[str, jax.Array]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class XLAEngine:
    name = "xla"

    def __init__(self, gpu: int | None = None) -> None:
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # leave the card shareable
        if not jax.config.values["jax_compilation_cache_dir"]:
            jax.config.update("jax_compilation_cache_dir", str(cache_folder() / "xla"))
            jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
        self.device = "cpu" if gpu is None else f"gpu:{gpu}"
        self.versions = {"jax": jax.__version__}
        self.threads, self.together = (cores(), 1) if gpu is None else (1, 128)
        self._device = jax.devices("cpu")[0] if gpu is None else jax.devices("gpu")[gpu]

    def trainer(
        self, graph: Graph, optimizer: Optimizer, rows: Arrays, weights: Sequence[Arrays]
    ) -> "_Trainer":
        return _Trainer(graph, optimizer, rows, weights, self._device)

    def predictor(self, graph: Graph, weights: Arrays) -> Callable[[np.ndarray], Arrays]:
        placed = jax.device_put({name: weights[name] for name in graph.parameters}, self._device)
        return lambda batch: jax.device_get(_forward(graph, placed | {"data": batch}))


class _State(NamedTuple):
    trained: Tensors
    fixed: Tensors  # scaling, and batch norm's running statistics
    mean: Tensors
    square: Tensors


class _Trainer:
    """Several runs are one vectorised program, in which every array has a leading run axis."""

    def __init__(
        self, graph: Graph, optimizer: Optimizer, rows: Arrays, runs: Sequence[Arrays], device: Any
    ) -> None:
        weights = _stack(runs)
        trained = {name: weights.pop(name) for name in graph.trainable}
        zeros = [{name: np.zeros_like(w) for name, w in trained.items()} for _ in range(2)]
        self._state = jax.device_put(_State(trained, weights, *zeros), device)
        self._epoch = partial(_epochs, graph, optimizer, jax.device_put(rows, device))
        self._rows = len(rows["data"])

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

    def _queue(self, plans: Iterable[Sequence[Plan]]) -> Iterator[tuple[_State, jax.Array]]:
        state = self._state
        for epoch in plans:
            # Plans are padded to the length of the whole pool, so every fold reuses one program.
            pad = partial(_pad, length=-(-self._rows // epoch[0].batches.shape[1]))
            steps = np.array([len(plan.batches) for plan in epoch], np.int32)
            state, scores = self._epoch(state, _stack([jax.tree.map(pad, p) for p in epoch]), steps)
            yield state, scores

    def weights(self, run: int) -> Arrays:
        weights = self._state.trained | self._state.fixed
        return {name: np.asarray(value)[run].copy() for name, value in weights.items()}


def _pad(array: np.ndarray, length: int) -> np.ndarray:
    return np.concatenate([array, np.zeros((length - len(array), *array.shape[1:]), array.dtype)])


def _stack(trees: Sequence[Any]) -> Any:
    return jax.tree.map(lambda *leaves: np.stack(leaves), *trees)


@partial(jax.jit, static_argnames="graph")
def _forward(graph: Graph, values: Tensors) -> Tensors:
    return evaluate(graph, values, training=False)[0]


@partial(jax.jit, static_argnames=("graph", "optimizer"))
def _epochs(
    graph: Graph, optimizer: Optimizer, rows: Tensors, states: _State, plans: Plan, steps: jax.Array
) -> tuple[_State, jax.Array]:
    epoch = partial(_epoch, graph, optimizer, rows)
    if len(steps) > 1:
        return jax.vmap(epoch)(states, plans, steps)
    only = jax.tree.map(lambda array: array[0], (states, plans, steps))
    return jax.tree.map(lambda array: array[None], epoch(*only))


def _epoch(
    graph: Graph, optimizer: Optimizer, rows: Tensors, state: _State, plan: Plan, steps: jax.Array
) -> tuple[_State, jax.Array]:
    def loss(trained: Tensors, others: Tensors) -> tuple[jax.Array, tuple[jax.Array, Tensors]]:
        outputs, statistics = evaluate(graph, trained | others, training=True)
        scores = jnp.concatenate([outputs["loss"], outputs["accuracy"]])
        return outputs["loss"][0], (scores, statistics)

    def step(index: jax.Array, carry: tuple[_State, jax.Array]) -> tuple[_State, jax.Array]:
        state, total = carry
        batch, rate, correction, noise = jax.tree.map(lambda array: array[index], plan)
        inputs = {
            name: array.at[batch].get(mode="promise_in_bounds") for name, array in rows.items()
        }
        gradient = jax.grad(loss, has_aux=True)
        gradients, (scores, statistics) = gradient(state.trained, state.fixed | inputs | noise)
        state = _update(optimizer, state, gradients, rate, correction)
        return state._replace(fixed=state.fixed | statistics), total + scores

    state, total = jax.lax.fori_loop(0, steps, step, (state, jnp.zeros(2, jnp.float32)))
    return state, total / steps


def _update(
    optimizer: Optimizer, state: _State, gradients: Tensors, rate: jax.Array, correction: jax.Array
) -> _State:
    trained, mean, square = dict(state.trained), dict(state.mean), dict(state.square)
    for name, gradient in gradients.items():
        decay = optimizer.weight_decay * trained[name]
        if optimizer.rule == "sgd":
            mean[name] = optimizer.momentum * mean[name] - rate * (gradient + decay)
            trained[name] += mean[name]
        else:
            mean[name] += (1 - ADAM_BETAS[0]) * (gradient - mean[name])
            square[name] += (1 - ADAM_BETAS[1]) * (gradient**2 - square[name])
            direction = correction * mean[name] / (jnp.sqrt(square[name]) + optimizer.epsilon)
            trained[name] -= rate * (direction + decay)
    return _State(trained, state.fixed, mean, square)
