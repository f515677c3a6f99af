"""A stretch of training steps as one compiled program."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax.sharding import Mesh, PartitionSpec

from uci_har.engines.engine import ADAM_BETAS, Batches, Optimizer
from uci_har.engines.graph import Graph
from uci_har.engines.xla import cores
from uci_har.engines.xla.operators import evaluate

Tensors = dict[str, jax.Array]


class State(NamedTuple):
    trained: Tensors
    fixed: Tensors  # scaling, and batch norm's running statistics
    mean: Tensors
    square: Tensors


@jax.jit(static_argnames=("graph", "optimizer", "pair"), compiler_options=cores.WITHOUT_YNNPACK)
def run_steps(
    graph: Graph,
    optimizer: Optimizer,
    pair: Mesh | None,
    rows: Tensors,
    states: State,
    batches: Batches,
    steps: jax.Array,
) -> tuple[State, jax.Array]:
    """Each run's next state, and its summed loss and accuracy. All but `rows` have a run axis.

    Given a `pair` of cores, each takes half of every batch of a single run.
    """
    run: Any = partial(_one_run, graph, optimizer, pair)
    if len(steps) > 1:
        return jax.vmap(partial(run, rows))(states, batches, steps)
    if pair:
        whole = PartitionSpec()
        run = jax.shard_map(run, mesh=pair, in_specs=whole, out_specs=whole, check_vma=False)
    only = jax.tree.map(lambda array: array[0], (states, batches, steps))
    return jax.tree.map(lambda array: array[None], run(rows, *only))


def _one_run(
    graph: Graph,
    optimizer: Optimizer,
    pair: Mesh | None,
    rows: Tensors,
    state: State,
    batches: Batches,
    steps: jax.Array,
) -> tuple[State, jax.Array]:
    def loss(trained: Tensors, others: Tensors) -> tuple[jax.Array, tuple[jax.Array, Tensors]]:
        outputs, statistics = evaluate(graph, trained | others, training=True)
        scores = jnp.concatenate([outputs["loss"], outputs["accuracy"]])
        return outputs["loss"][0], (scores, statistics)

    def step(index: jax.Array, carry: tuple[State, jax.Array]) -> tuple[State, jax.Array]:
        state, total = carry
        batch, rate, correction, random_inputs = jax.tree.map(lambda array: array[index], batches)
        if pair:
            batch, random_inputs = jax.tree.map(cores.own_half, (batch, random_inputs))
        inputs = {k: array.at[batch].get(mode="promise_in_bounds") for k, array in rows.items()}
        others = state.fixed | inputs | random_inputs
        gradients, (scores, statistics) = jax.grad(loss, has_aux=True)(state.trained, others)
        if pair:
            gradients, scores = cores.pooled((gradients, scores), (inputs["label"] >= 0).sum())
        state = _update(optimizer, state, gradients, rate, correction)
        return state._replace(fixed=state.fixed | statistics), total + scores

    return jax.lax.fori_loop(0, steps, step, (state, jnp.zeros(2, jnp.float32)))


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
