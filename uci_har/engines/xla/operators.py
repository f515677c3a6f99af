"""MXNet's operators in JAX. Each takes MXNet's own argument names and defaults."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from uci_har.engines.graph import Graph, Node, Port, Shape
from uci_har.engines.shapes import Axes, reduced_axes, reshaped
from uci_har.engines.xla import layers, recurrent
from uci_har.errors import HarError


class LackingOperator(HarError):
    def __init__(self, node: Node) -> None:
        self.operator = f"{node.op} with {node.settings}" if node.op in OPERATORS else node.op
        super().__init__(
            f"the XLA engine lacks the operator {self.operator}. Use `--engine mxnet`."
        )


def evaluate(
    graph: Graph, variables: Mapping[str, Array], training: bool
) -> tuple[dict[str, Array], dict[str, Array]]:
    """The graph's outputs, and the next values of batch norm's running statistics."""
    statistics: dict[str, Array] = {}

    def apply(name: str, node: Node, inputs: list[Array]) -> Sequence[Array]:
        if node.op != "BatchNorm":
            return call(node, inputs)
        result, *moved = call(node, inputs, training=training)
        statistics.update(zip((source for source, _ in node.inputs[3:]), moved, strict=True))
        return [result]

    with jax.default_matmul_precision("float32"):  # NVIDIA cards would round to TF32
        return graph.walk(variables, apply), statistics


@lru_cache(maxsize=16)
def node_shapes(graph: Graph, **inputs: Shape) -> dict[Port, Shape]:
    """The shape of every value in a graph, without running it. It fails if running it would."""
    shapes = {name: parameter.shape for name, parameter in graph.parameters.items()}
    variables = {k: jax.ShapeDtypeStruct(s, jnp.float32) for k, s in (shapes | inputs).items()}
    ports = sorted(
        {*graph.outputs.values(), *(p for node in graph.nodes.values() for p in node.inputs)}
    )
    everything = replace(graph, outputs={str(port): port for port in ports})
    results = jax.eval_shape(partial(evaluate, everything, training=False), variables)[0]
    return {port: results[str(port)].shape for port in ports}


def call(node: Node, inputs: list[Array], **mode: bool) -> Sequence[Array]:
    try:
        results = OPERATORS[node.op](*inputs, **node.settings, **mode)
    except (KeyError, TypeError, ValueError, NotImplementedError) as error:
        # MXNet has checked the graph, so whatever fails here is a use that the table lacks.
        raise LackingOperator(node) from error
    return results if isinstance(results, list | tuple) else [results]


def _relu(x: Array) -> Array:
    return jnp.where(x > 0, x, 0)


def _leaky_relu(
    x: Array, gamma: Array | None = None, *, act_type: str = "leaky", slope: float = 0.25
) -> Array:
    if act_type == "prelu" and gamma is not None:  # a learned slope for each channel
        return jnp.where(x > 0, x, x * jnp.expand_dims(gamma, range(1, x.ndim - 1)))
    return {"leaky": jax.nn.leaky_relu, "elu": jax.nn.elu}[act_type](x, slope)


def _reduce(
    function: Callable[..., Array], x: Array, *,
    axis: Axes = None, keepdims: bool = False, exclude: bool = False,
) -> Array:  # fmt: skip
    return jnp.atleast_1d(function(x, axis=reduced_axes(x.ndim, axis, exclude), keepdims=keepdims))


def _max(x: Array, axis: Sequence[int], keepdims: bool) -> Array:
    """In MXNet each of equal maxima gets the whole gradient, which `jnp.max` would share out."""
    fixed = jax.lax.stop_gradient(x)
    best = fixed.max(axis, keepdims=True)
    moving = jnp.where(fixed == best, x - fixed, 0).sum(axis, keepdims=keepdims)  # 0 in value
    return best.reshape(moving.shape) + moving


def _concat(*xs: Array, num_args: int, dim: int = 1) -> Array:
    return jnp.concatenate(xs, dim)


def _split(x: Array, *, num_outputs: int, axis: int = 1, squeeze_axis: bool = False) -> list[Array]:
    return [
        part.squeeze(axis) if squeeze_axis else part for part in jnp.split(x, num_outputs, axis)
    ]


def _batch_dot(
    a: Array, b: Array, *, transpose_a: bool = False, transpose_b: bool = False
) -> Array:
    return (a.mT if transpose_a else a) @ (b.mT if transpose_b else b)


def _embedding(
    x: Array, weight: Array, *,
    input_dim: int, output_dim: int, dtype: str = "float32", sparse_grad: bool = False,
) -> Array:  # fmt: skip
    return _take(weight, x)


def _take(x: Array, indices: Array) -> Array:
    return jnp.take(x, indices.astype(jnp.int32), axis=0, mode="clip")


def _broadcast_like(x: Array, like: Array, *, lhs_axes: Shape = (), rhs_axes: Shape = ()) -> Array:
    sizes = {a % x.ndim: like.shape[b] for a, b in zip(lhs_axes, rhs_axes, strict=True)}
    return jnp.broadcast_to(
        x, [sizes.get(*pair) for pair in enumerate(x.shape)] if sizes else like.shape
    )


def _broadcast_to(x: Array, *, shape: Shape) -> Array:
    return jnp.broadcast_to(x, [size or own for size, own in zip(shape, x.shape, strict=True)])


def _topk(
    x: Array, *, axis: int = -1, k: int = 1, ret_typ: str = "indices", is_ascend: bool = False
) -> Array:
    if ret_typ != "value" or axis % x.ndim != x.ndim - 1:
        raise NotImplementedError
    return -jax.lax.top_k(-x, k)[0] if is_ascend else jax.lax.top_k(x, k)[0]


def _zeros(*, shape: Shape, ctx: str = "", dtype: str = "float32") -> Array:
    return jnp.zeros([size or 1 for size in shape])  # a 0 is the batch, and broadcasts later


def _arange(
    *, start: float, stop: float | None = None, step: float = 1, repeat: int = 1, **_: Any
) -> Array:
    return jnp.arange(start, stop, step, jnp.float32).repeat(repeat)


def _unary(function: Callable[[Array], Array]) -> Callable[[Array], Array]:
    return lambda x: function(x)


def _binary(function: Callable[[Array, Array], Array]) -> Callable[..., Array]:
    return lambda a, b: function(a, b).astype(jnp.float32)


def _scalar(function: Callable[[Array, Any], Array]) -> Callable[..., Array]:
    return lambda x, *, scalar, is_int=False: function(x, float(scalar)).astype(jnp.float32)


_ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "relu": _relu,
    "sigmoid": jax.nn.sigmoid,
    "tanh": jnp.tanh,
    "softrelu": jax.nn.softplus,
    "softsign": jax.nn.soft_sign,
}
_ARITHMETIC: dict[str, Any] = {
    "add": jnp.add,
    "sub": jnp.subtract,
    "mul": jnp.multiply,
    "div": jnp.divide,
}
_UNARY = ("abs", "arccos", "cos", "exp", "floor", "log", "log1p", "sin", "sqrt", "square", "tanh")

OPERATORS: dict[str, Callable[..., Any]] = {
    "FullyConnected": layers.fully_connected,
    "Convolution": layers.convolution,
    "Pooling": layers.pooling,
    "BatchNorm": layers.batch_norm,
    "RNN": recurrent.rnn,
    "Embedding": _embedding,
    "Dropout": lambda x, *, p=0.5, axes=(), cudnn_off=False: x,  # in training it is a mask
    "Activation": lambda x, *, act_type: _ACTIVATIONS[act_type](x),
    "LeakyReLU": _leaky_relu,
    "relu": _relu,
    "sigmoid": _unary(jax.nn.sigmoid),
    "softmax": lambda x, *, axis=-1: jax.nn.softmax(x, axis),
    "log_softmax": lambda x, *, axis=-1: jax.nn.log_softmax(x, axis),
    "sum": partial(_reduce, jnp.sum),
    "mean": partial(_reduce, jnp.mean),
    "max": partial(_reduce, _max),
    "topk": _topk,
    "where": lambda condition, x, y: jnp.where(condition != 0, x, y),
    "zeros_like": _unary(jnp.zeros_like),
    "argmax": lambda x, *, axis: jnp.argmax(x, axis).astype(jnp.float32),
    "one_hot": lambda x, *, depth: jax.nn.one_hot(x.astype(jnp.int32), depth),
    "batch_dot": _batch_dot,
    "take": _take,
    "_contrib_arange_like": lambda x: jnp.arange(x.size, dtype=jnp.float32).reshape(x.shape),
    "_np_cumsum": lambda x, *, axis: jnp.cumsum(x, axis),
    "Reshape": lambda x, *, shape: x.reshape(reshaped(x.shape, shape)),
    "Flatten": lambda x: x.reshape(len(x), -1),
    "expand_dims": lambda x, *, axis: jnp.expand_dims(x, axis),
    "transpose": lambda x, *, axes=(): x.transpose(axes or None),
    "SwapAxis": lambda x, *, dim1=0, dim2=0: x.swapaxes(dim1, dim2),
    "slice_axis": lambda x, *, axis, begin, end: jax.lax.slice_in_dim(
        x, begin, end, axis=axis % x.ndim
    ),
    "SliceChannel": _split,
    "Concat": _concat,
    "_rnn_param_concat": _concat,
    "broadcast_like": _broadcast_like,
    "broadcast_to": _broadcast_to,
    "_zeros": _zeros,
    "_arange": _arange,
    "_equal": _binary(jnp.equal),
    "broadcast_greater": _binary(jnp.greater),
    "broadcast_maximum": _binary(jnp.maximum),
    "broadcast_minimum": _binary(jnp.minimum),
    "_plus_scalar": _scalar(jnp.add),
    "_minus_scalar": _scalar(jnp.subtract),
    "_mul_scalar": _scalar(jnp.multiply),
    "_div_scalar": _scalar(jnp.divide),
    "_maximum_scalar": _scalar(jnp.maximum),
    **{name: _unary(getattr(jnp, name)) for name in _UNARY},
    **{
        f"{k}_{name}": _binary(f)
        for name, f in _ARITHMETIC.items()
        for k in ("elemwise", "broadcast")
    },
}
