"""One epoch as one compiled program."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax.flatten_util import ravel_pytree
from jax.sharding import Mesh, PartitionSpec

from uci_har.engines.engine import ADAM_BETAS, Optimizer, Plan
from uci_har.engines.graph import Graph
from uci_har.engines.xla.operators import evaluate

Tensors = dict[str, jax.Array]


class State(NamedTuple):
    trained: Tensors
    fixed: Tensors  # scaling, and batch norm's running statistics
    mean: Tensors
    square: Tensors


@partial(jax.jit, static_argnames=("graph", "optimizer", "cores"))
def run_epochs(
    graph: Graph,
    optimizer: Optimizer,
    cores: Mesh | None,
    rows: Tensors,
    states: State,
    plans: Plan,
    steps: jax.Array,
) -> tuple[State, jax.Array]:
    """One epoch of each run; all but `rows` have a leading run axis.

    Given `cores`, each takes its share of every batch of a single run.
    """
    epoch: Any = partial(_epoch, graph, optimizer, cores)
    if len(steps) > 1:
        return jax.vmap(partial(epoch, rows))(states, plans, steps)
    if cores:
        whole = PartitionSpec()
        epoch = jax.shard_map(epoch, mesh=cores, in_specs=whole, out_specs=whole, check_vma=False)
    only = jax.tree.map(lambda array: array[0], (states, plans, steps))
    return jax.tree.map(lambda array: array[None], epoch(rows, *only))


def _epoch(
    graph: Graph,
    optimizer: Optimizer,
    cores: Mesh | None,
    rows: Tensors,
    state: State,
    plan: Plan,
    steps: jax.Array,
) -> tuple[State, jax.Array]:
    def loss(trained: Tensors, others: Tensors) -> tuple[jax.Array, tuple[jax.Array, Tensors]]:
        outputs, statistics = evaluate(graph, trained | others, training=True)
        scores = jnp.concatenate([outputs["loss"], outputs["accuracy"]])
        return outputs["loss"][0], (scores, statistics)

    def step(index: jax.Array, carry: tuple[State, jax.Array]) -> tuple[State, jax.Array]:
        state, total = carry
        batch, rate, correction, noise = jax.tree.map(lambda array: array[index], plan)
        if cores:
            batch, noise = jax.tree.map(partial(_own_share, cores), (batch, noise))
        inputs = {
            name: array.at[batch].get(mode="promise_in_bounds") for name, array in rows.items()
        }
        gradient = jax.grad(loss, has_aux=True)
        gradients, (scores, statistics) = gradient(state.trained, state.fixed | inputs | noise)
        if cores:
            gradients, scores = _pooled(cores, (gradients, scores), (inputs["label"] >= 0).sum())
        state = _update(optimizer, state, gradients, rate, correction)
        return state._replace(fixed=state.fixed | statistics), total + scores

    state, total = jax.lax.fori_loop(0, steps, step, (state, jnp.zeros(2, jnp.float32)))
    return state, total / steps


def _own_share(cores: Mesh, array: jax.Array) -> jax.Array:
    return array.reshape(cores.size, -1, *array.shape[1:])[jax.lax.axis_index(cores.axis_names)]


def _pooled(cores: Mesh, means: Any, labels: jax.Array) -> Any:
    """Each core's means over its labels, as means over all. One exchange, as each costs a wait."""
    flat, unravel = ravel_pytree(means)
    sums = jax.lax.psum(jnp.append(flat, 1) * labels, cores.axis_names)
    return unravel(sums[:-1] / jnp.maximum(sums[-1], 1))


def _update(
    optimizer: Optimizer, state: State, gradients: Tensors, rate: jax.Array, correction: jax.Array
) -> State:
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
    return State(trained, state.fixed, mean, square)
