"""From plain NumPy code to a Graph, as `tracing` goes from a Gluon block to one.

The filters, measures and rules around a network are NumPy functions, which `predict` calls on
arrays. Called on a `Symbol`, they compute nothing and record MXNet's operators, so a device runs
the very same logic. Such code cannot branch on a value or assign to part of an array. Every value
is float32, and a truth is 1 or 0.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial, partialmethod
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from uci_har.engines.graph import VARIABLE, Arrays, Graph, Node, Parameter, Port, Shape

Value = Any
"""A Symbol, an array or a number."""


class Tape:
    """The graph so far, and the values of its constants."""

    def __init__(self) -> None:
        self.weights: Arrays = {}
        self._nodes: dict[str, Node] = {}
        self._known: dict[object, str] = {}  # so that nothing is stored or computed twice

    def input(self, name: str, shape: Shape) -> Value:
        self._nodes[name] = VARIABLE
        return Symbol(self, (name, 0), shape)

    def symbol(self, value: Value) -> "Symbol":
        if isinstance(value, Symbol):
            return value
        array = np.asarray(value, np.float32)
        name = self._named(VARIABLE, (_stored(array.shape), array.tobytes()))
        self.weights[name] = array.reshape(_stored(array.shape))
        return Symbol(self, (name, 0), array.shape)

    def record(self, op: str, inputs: Sequence[Value], result: Shape, **settings: Any) -> "Symbol":
        attrs = {name: str(value) for name, value in settings.items()}
        node = Node(op, attrs, tuple(self.symbol(value).port for value in inputs))
        return Symbol(self, (self._named(node, repr(node)), 0), result)

    def splice(self, graph: Graph, weights: Arrays, data: Value, result: Shape) -> Value:
        """The one output of a whole graph, such as a network's, for its input `data`."""
        joined = Graph(self._nodes, {"data": data.port}, {}).then(graph)
        self._nodes = joined.nodes
        self.weights |= {name: weights[name] for name in graph.parameters}
        (port,) = joined.outputs.values()
        return Symbol(self, port, result)

    def graph(self, outputs: Mapping[str, Value]) -> Graph:
        ports = {name: self.symbol(value).port for name, value in outputs.items()}
        parameters = {k: Parameter(w.shape, trainable=False) for k, w in self.weights.items()}
        return Graph(self._nodes, ports, parameters).only(*outputs)

    def _named(self, node: Node, key: object) -> str:
        if key not in self._known:
            self._known[key] = f"tape{len(self._known)}_{node.op.strip('_').lower()}"
            self._nodes[self._known[key]] = node
        return self._known[key]


class Symbol(NDArrayOperatorsMixin):
    """Stands for an array. NumPy hands it each function that is called on it."""

    def __init__(self, tape: Tape, port: Port, shape: Shape) -> None:
        self.tape, self.port, self.shape, self.ndim = tape, port, tuple(shape), len(shape)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Value) -> Value:
        is_known = method == "__call__" and ufunc in _FUNCTIONS
        return _FUNCTIONS[ufunc](*inputs) if is_known else NotImplemented

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Value:
        return _FUNCTIONS[function](*args, **kwargs) if function in _FUNCTIONS else NotImplemented

    def __array__(self, *args: Any, **kwargs: Any) -> np.ndarray:
        raise TypeError("this NumPy function needs the values of a Symbol, which has none.")

    def __bool__(self) -> bool:
        raise TypeError("a Symbol has no value to branch on. Use `np.where`.")

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> "Symbol":
        """Numbers, slices without a step, `None` and `...`; or a constant mask of the last axis."""
        parts = list(key) if isinstance(key, tuple) else [key]
        if isinstance(parts[-1], np.ndarray):
            return self @ np.eye(self.shape[-1])[:, parts[-1]]
        indices = [part for part in parts if part is not None]
        if ... in indices:
            at = indices.index(...)
            indices[at : at + 1] = [slice(None)] * (self.ndim - len(indices) + 1)
        result = self
        for axis, index in enumerate(indices):
            kept = np.atleast_1d(np.arange(self.shape[axis])[index])
            if (np.diff(kept) != 1).any():
                raise TypeError("a Symbol cannot be sliced with a step.")
            if len(kept) < self.shape[axis]:
                shape = (*result.shape[:axis], len(kept), *result.shape[axis + 1 :])
                ends = {"begin": kept[0], "end": kept[-1] + 1}
                result = self.tape.record("slice_axis", [result], shape, axis=axis, **ends)
        return result.reshape(np.empty(self.shape)[key].shape)

    def reshape(self, *sizes: Any) -> "Symbol":
        shape = np.empty(self.shape).reshape(*sizes).shape
        if _stored(shape) == _stored(self.shape):
            return Symbol(self.tape, self.port, shape)
        return self.tape.record("Reshape", [self], shape, shape=_stored(shape))

    def swapaxes(self, first: int, second: int) -> "Symbol":
        shape = np.empty(self.shape).swapaxes(first, second).shape
        axes = {"dim1": first % self.ndim, "dim2": second % self.ndim}
        return self.tape.record("SwapAxis", [self], shape, **axes)

    def astype(self, dtype: Any) -> "Symbol":
        return self

    def copy(self) -> "Symbol":
        return self

    def clip(self, low: Value, high: Value = None) -> "Symbol":
        return _clip(self, low, high)

    def argmax(self, axis: int) -> "Symbol":
        shape = np.empty(self.shape).argmax(axis).shape
        return self.tape.record("argmax", [self], shape, axis=axis % self.ndim)

    def std(self, axis: int) -> "Symbol":
        return np.sqrt(np.square(self - self.mean(axis, keepdims=True)).mean(axis))

    def all(self, axis: int | None = None) -> "Symbol":
        return ~(~self).any(axis)

    def _reduced(self, op: str, axis: int | None = None, keepdims: bool = False) -> "Symbol":
        shape = np.shape(np.add.reduce(np.zeros(self.shape), axis, keepdims=keepdims))
        axes = tuple(range(self.ndim)) if axis is None else axis % self.ndim
        return self.tape.record(op, [self], shape, axis=axes, keepdims=keepdims)

    sum, mean = partialmethod(_reduced, "sum"), partialmethod(_reduced, "mean")
    max = any = partialmethod(_reduced, "max")


def _stored(shape: Shape) -> Shape:
    """MXNet holds a scalar as an array of one."""
    return shape or (1,)


def _symbols(*values: Value) -> list[Symbol]:
    tape = next(value.tape for value in values if isinstance(value, Symbol))
    return [tape.symbol(value) for value in values]


def _elementwise(op: str, *values: Value) -> Symbol:
    inputs = _symbols(*values)
    return inputs[0].tape.record(op, inputs, np.broadcast_shapes(*(x.shape for x in inputs)))


def _where(*values: Value) -> Symbol:
    """MXNet's does not broadcast."""
    inputs = _symbols(*values)
    tape, shape = inputs[0].tape, np.broadcast_shapes(*(x.shape for x in inputs))

    def stretched(x: Symbol) -> Symbol:
        x = x.reshape((1,) * (len(shape) - x.ndim) + x.shape)
        return x if x.shape == shape else tape.record("broadcast_to", [x], shape, shape=shape)

    return tape.record("where", [stretched(x) for x in inputs], shape)


def _matmul(left: Value, right: Value) -> Symbol:
    """Any axes before a matrix of `right` must be of size 1."""
    shape = (np.zeros(left.shape) @ np.zeros(right.shape)).shape
    inner, columns = left.shape[-1], right.shape[-1] if right.ndim > 1 else 1
    inputs = _symbols(left.reshape(1, -1, inner), right.reshape(1, inner, columns))
    product = inputs[0].tape.record("batch_dot", inputs, (1, math.prod(shape) // columns, columns))
    return product.reshape(shape)


def _concatenate(values: Sequence[Value], axis: int = 0) -> Symbol:
    inputs = _symbols(*values)
    shape = np.concatenate([np.empty(x.shape) for x in inputs], axis).shape
    return inputs[0].tape.record("Concat", inputs, shape, num_args=len(inputs), dim=axis)


def _smallest(x: Symbol, last: int, axis: int) -> Symbol:
    """`np.partition`, as far as the place `last` of the last axis."""
    settings = {"axis": x.ndim - 1, "k": last + 1, "ret_typ": "value", "is_ascend": True}
    return x.tape.record("topk", [x], (*x.shape[:-1], last + 1), **settings)


def _clip(x: Value, low: Value, high: Value) -> Symbol:
    return np.maximum(x, low) if high is None else np.minimum(np.maximum(x, low), high)


def _power(x: Value, exponent: Value) -> Symbol:
    """For a base above 0."""
    return np.exp(np.log(x) * exponent)


_UNARY = ("abs", "arccos", "exp", "floor", "log", "sqrt", "square", "zeros_like")
_BINARY: dict[np.ufunc, str] = {
    **{np.add: "add", np.subtract: "sub", np.multiply: "mul", np.divide: "div"},
    **{np.maximum: "maximum", np.minimum: "minimum", np.greater: "greater"},
    **{np.bitwise_and: "minimum", np.bitwise_or: "maximum"},
}
_FUNCTIONS: dict[Any, Callable[..., Value]] = {
    **{getattr(np, name): partial(_elementwise, name) for name in _UNARY},
    **{ufunc: partial(_elementwise, f"broadcast_{name}") for ufunc, name in _BINARY.items()},
    np.less: lambda a, b: np.greater(b, a),
    np.greater_equal: lambda a, b: ~np.greater(b, a),
    np.equal: lambda a, b: ~(np.abs(a - b) > 0),
    np.invert: lambda x: 1 - x,
    np.degrees: lambda x: x * (180 / np.pi),
    np.power: _power,
    np.clip: _clip,
    np.where: _where,
    np.choose: lambda x, choices: np.equal(x[..., None], np.arange(len(choices))) @ choices,
    np.matmul: _matmul,
    np.partition: _smallest,
    np.cumsum: lambda x, axis: x.tape.record("_np_cumsum", [x], x.shape, axis=axis),
    np.linalg.norm: lambda x, **axes: np.sqrt(np.square(x).sum(**axes)),
    np.concatenate: _concatenate,
    np.vstack: _concatenate,
    np.hstack: partial(_concatenate, axis=1),
    np.column_stack: lambda xs: _concatenate([x.reshape(len(x), -1) for x in xs], axis=1),
}
