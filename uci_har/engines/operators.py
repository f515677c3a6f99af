"""MXNet's operators in JAX. Each takes MXNet's own argument names and defaults."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from uci_har.engines.graph import Graph, Node
from uci_har.errors import HarError

Axes = int | Sequence[int] | None


def evaluate(
    graph: Graph, variables: Mapping[str, Array], training: bool
) -> tuple[dict[str, Array], dict[str, Array]]:
    """The graph's outputs, and the new values of the running statistics that training moves."""
    statistics: dict[str, Array] = {}

    def apply(_: str, node: Node, inputs: list[Array]) -> Sequence[Array]:
        settings = node.settings
        try:
            operator = OPERATORS[node.op]
            inspect.signature(operator).bind(*inputs, **settings)
            results = operator(*inputs, **settings)
        except (KeyError, TypeError) as error:
            detail = f" with {settings}" if node.op in OPERATORS else ""
            raise HarError(
                f"the XLA engine lacks the operator {node.op}{detail}. MXNet runs it: "
                "use `--engine mxnet`."
            ) from error
        return results if isinstance(results, list | tuple) else [results]

    with jax.default_matmul_precision("float32"):  # NVIDIA cards would round to TF32
        return graph.walk(variables, apply), statistics


def _fully_connected(
    x: Array, weight: Array, bias: Array | None = None, *,
    num_hidden: int, no_bias: bool = False, flatten: bool = True,
) -> Array:  # fmt: skip
    rows = x.reshape(len(x), -1) if flatten else x
    product = jnp.einsum("...i,oi->...o", rows, weight)
    return product if bias is None else product + bias


def _relu(x: Array) -> Array:
    return jnp.where(x > 0, x, 0)


_ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "relu": _relu,
    "sigmoid": jax.nn.sigmoid,
    "tanh": jnp.tanh,
    "softrelu": jax.nn.softplus,
    "softsign": jax.nn.soft_sign,
}


def _reduce(
    function: Callable[..., Array], x: Array, *,
    axis: Axes = None, keepdims: bool = False, exclude: bool = False,
) -> Array:  # fmt: skip
    axes = [a % x.ndim for a in ([axis] if isinstance(axis, int) else axis or ())]
    if exclude or not axes:
        axes = [a for a in range(x.ndim) if a not in axes]
    return jnp.atleast_1d(function(x, axis=axes, keepdims=keepdims))


def _one_hot(x: Array, *, depth: int) -> Array:
    return (x[..., None] == jnp.arange(depth)).astype(jnp.float32)


def _argmax(x: Array, *, axis: int) -> Array:
    return jnp.argmax(x, axis).astype(jnp.float32)


def _binary(function: Callable[[Array, Array], Array]) -> Callable[..., Array]:
    return lambda a, b: function(a, b).astype(jnp.float32)


def _scalar(function: Callable[[Array, Any], Array]) -> Callable[..., Array]:
    return lambda x, *, scalar, is_int=False: function(x, scalar).astype(jnp.float32)


OPERATORS: dict[str, Callable[..., Any]] = {
    "FullyConnected": _fully_connected,
    "Activation": lambda x, *, act_type: _ACTIVATIONS[act_type](x),
    "softmax": lambda x, *, axis=-1: jax.nn.softmax(x, axis),
    "log_softmax": lambda x, *, axis=-1: jax.nn.log_softmax(x, axis),
    "sum": partial(_reduce, jnp.sum),
    "mean": partial(_reduce, jnp.mean),
    "one_hot": _one_hot,
    "argmax": _argmax,
    "negative": lambda x: -x,
    "elemwise_mul": _binary(jnp.multiply),
    "_equal": _binary(jnp.equal),
    "_mul_scalar": _scalar(jnp.multiply),
}
