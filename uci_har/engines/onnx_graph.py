"""A Graph as ONNX. MXNet's own exporter no longer runs, and never handled all of these."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import jax
import numpy as np
from onnx import ModelProto, TensorProto, helper, numpy_helper

from uci_har.engines.graph import Arrays, Graph, Node, Port, Shape
from uci_har.engines.shapes import reduced_axes, unpack_rnn
from uci_har.engines.xla import cores
from uci_har.engines.xla.operators import LackingOperator, call, node_shapes
from uci_har.errors import HarError

OPSET, IR_VERSION = 17, 8
TO_THE_END = 1 << 62
"""ONNX clips the end of a slice to its axis."""
BATCH = -1
"""In a shape: any number of rows."""
Value = str | np.ndarray
"""The name of a tensor, or a constant."""


def to_onnx(
    graph: Graph, weights: Arrays, inputs: Mapping[str, Shape], types: Mapping[str, int] = {}
) -> ModelProto:
    """The `inputs` are float32, and so are the outputs that `types` does not name."""
    try:
        writer = _Writer(graph, inputs)
    except LackingOperator as error:
        raise HarError(f"cannot export the operator {error.operator} to ONNX.") from error
    for name, value in graph.walk(weights | {k: k for k in inputs}, writer.convert).items():
        value = writer("Cast", value, to=types[name]) if name in types else value
        writer.nodes.append(helper.make_node("Identity", [writer.name_of(value)], [name]))

    def described(name: str, port: Port) -> Any:
        sizes = ["batch" if size == BATCH else size for size in writer.shapes[port]]
        return helper.make_tensor_value_info(name, types.get(name, TensorProto.FLOAT), sizes)

    body = helper.make_graph(
        writer.nodes,
        "uci-har",
        [described(name, (name, 0)) for name in inputs],
        [described(name, port) for name, port in graph.outputs.items()],
        writer.constants,
    )
    return helper.make_model(
        body, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION
    )


class _Writer:
    """While a node is converted, `rank` is its first input's and `shape` is its result's."""

    def __init__(self, graph: Graph, inputs: Mapping[str, Shape]) -> None:
        def shapes_for(batch: int) -> dict[Port, Shape]:
            sized = {k: tuple(batch if n == BATCH else n for n in s) for k, s in inputs.items()}
            return node_shapes(graph, **sized)

        # A size that differs between two batch sizes depends on the batch.
        two, three = shapes_for(2), shapes_for(3)
        self.shapes = {
            port: [a if a == b else BATCH for a, b in zip(two[port], three[port], strict=True)]
            for port in two
        }
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self._constant_names: dict[object, str] = {}

    def convert(self, name: str, node: Node, inputs: list[Value]) -> Sequence[Value]:
        is_constant = not any(isinstance(value, str) for value in inputs)
        if is_constant and node.op != "broadcast_to":  # whose result would only take more room
            with jax.default_device(cores.devices(0)[0]):  # constants are worked out now
                return [np.asarray(result) for result in call(node, inputs)]  # type: ignore[arg-type]
        used = [index for source, index in self.shapes if source == name]
        self.input_shape, self.shape = self.shapes[node.inputs[0]], self.shapes[name, used[0]]
        self.rank = len(self.input_shape)
        if node.op not in CONVERTERS:
            raise HarError(f"cannot export the operator {node.op} to ONNX.")
        results = CONVERTERS[node.op](self, *inputs, **node.settings)
        results = results if isinstance(results, list) else [results]
        if max(used) >= len(results):
            raise HarError(f"cannot export the extra outputs of {node.op} to ONNX.")
        return results

    def __call__(self, op: str, *inputs: Any, **attributes: Any) -> str:
        """Add one ONNX node. Lists are int64 constants, and floats are float32 ones."""
        output = f"{op}{len(self.nodes)}"
        node = helper.make_node(op, list(map(self.name_of, inputs)), [output], **attributes)
        self.nodes.append(node)
        return output

    def name_of(self, value: Any) -> str:
        """A constant is stored on its first use."""
        if isinstance(value, str):
            return value
        array = np.asarray(value, np.int64 if isinstance(value, list | int) else np.float32)
        if (key := (array.dtype, array.shape, array.tobytes())) not in self._constant_names:
            self._constant_names[key] = name = f"constant{len(self.constants)}"
            self.constants.append(numpy_helper.from_array(array, name))
        return self._constant_names[key]


def _dense(
    add: _Writer, x: Value, weight: Any, bias: Any = None, flatten: bool = True, **_: Any
) -> str:
    product = add("MatMul", add("Flatten", x) if flatten else x, weight.T)
    return product if bias is None else add("Add", product, bias)


def _window(kernel: Shape, stride: Shape = (), pad: Shape = (), **_: Any) -> dict[str, Any]:
    return {
        "kernel_shape": kernel,
        "strides": stride or [1] * len(kernel),
        "pads": 2 * list(pad or [0] * len(kernel)),
    }


def _convolution(add: _Writer, *inputs: Value, dilate: Shape = (), **settings: Any) -> str:
    return add("Conv", *inputs, dilations=dilate or None, **_window(**settings))


def _pooling(
    add: _Writer, x: Value, pool_type: str = "max", global_pool: bool = False, **rest: Any
) -> str:
    op = "MaxPool" if pool_type == "max" else "AveragePool"
    if global_pool:
        return add(f"Global{op}", x)
    return add(op, x, count_include_pad=1 if pool_type == "avg" else None, **_window(**rest))


def _batch_norm(
    add: _Writer, x: Value, gamma: Any, beta: Any, mean: Any, variance: Any,
    axis: int = 1, eps: float = 1e-3, fix_gamma: bool = True, **_: Any,
) -> str:  # fmt: skip
    scale, shape = (1 if fix_gamma else gamma) / np.sqrt(variance + eps), [1] * add.rank
    shape[axis] = -1
    return add("Add", add("Mul", x, scale.reshape(shape)), (beta - mean * scale).reshape(shape))


def _rnn(
    add: _Writer, x: Value, packed: Any, *starts: Any,
    mode: str, state_size: int, num_layers: int, bidirectional: bool = False, **_: Any,
) -> str:  # fmt: skip
    if any(isinstance(start, str) or start.any() for start in starts):
        raise HarError("cannot export a recurrent layer with a given first state to ONNX.")
    options: Any
    op, order, options = {  # ONNX's gates, as positions among MXNet's
        "lstm": ("LSTM", [0, 3, 1, 2], {}),
        "gru": ("GRU", [1, 0, 2], {"linear_before_reset": 1}),
        "rnn_tanh": ("RNN", [0], {}),
        "rnn_relu": ("RNN", [0], {"activations": ["Relu"]}),
    }[mode]

    def forwards(x: Value, weights: list[np.ndarray]) -> str:
        gates = [np.split(weight, len(order)) for weight in weights]
        *matrices, input_bias, hidden_bias = (np.concatenate([g[i] for i in order]) for g in gates)
        inputs = [weight[None] for weight in (*matrices, np.append(input_bias, hidden_bias))]
        states = add(op, x, *inputs, hidden_size=state_size, **options)
        return add("Squeeze", states, [1])  # the axis of directions

    def flipped(x: Value) -> str:
        return add("Gather", x, list(range(add.input_shape[0]))[::-1])

    # ONNX has a `direction`, but emx-onnx-cgen gives a backward layer's states in the wrong order.
    ways = 2 if bidirectional else 1
    layers = unpack_rnn(packed, mode, add.input_shape[2], state_size, num_layers, ways)
    for first in range(0, len(layers), ways):
        states = forwards(x, layers[first])
        if bidirectional:
            states = add("Concat", states, flipped(forwards(flipped(x), layers[first + 1])), axis=2)
        x = states
    return str(x)


def _reduce(op: str) -> Callable[..., str]:
    def convert(
        add: _Writer, x: Value, axis: Any = None, exclude: bool = False, keepdims: bool = False
    ) -> str:
        axes = reduced_axes(add.rank, axis, exclude)
        if op == "ReduceSum":  # which takes its axes as an input
            result = add(op, x, axes, keepdims=int(keepdims))
        else:
            result = add(op, x, axes=axes, keepdims=int(keepdims))
        return _reshape(add, result) if len(axes) == add.rank else result  # MXNet has no scalars

    return convert


def _topk(add: _Writer, x: Value, k: int = 1, is_ascend: bool = False, **_: Any) -> str:
    values = add("TopK", x, [k], largest=int(not is_ascend))
    add.nodes[-1].output.append(f"{values}_places")  # ONNX insists on both outputs
    return values


def _expand(add: _Writer, x: Value, *like: Value, **_: Any) -> str:
    return add("Expand", x, [1 if size == BATCH else size for size in add.shape])


def _as_float(add: _Writer, x: Value) -> str:
    return add("Cast", x, to=TensorProto.FLOAT)


def _reshape(add: _Writer, x: Value, **_: Any) -> str:
    return add("Reshape", x, add.shape)


def _swap(add: _Writer, x: Value, dim1: int = 0, dim2: int = 0) -> str:
    axes = list(range(add.rank))
    axes[dim1], axes[dim2] = axes[dim2], axes[dim1]
    return add("Transpose", x, perm=axes)


def _slice(add: _Writer, x: Value, axis: int, begin: int, end: int | None) -> str:
    return add("Slice", x, [begin], [TO_THE_END if end is None else end], [axis])


def _split(add: _Writer, x: Value, num_outputs: int, axis: int = 1, **_: Any) -> list[str]:
    size = add.input_shape[axis] // num_outputs
    return [
        _reshape(add, _slice(add, x, axis, i * size, (i + 1) * size)) for i in range(num_outputs)
    ]


def _batch_dot(
    add: _Writer, a: Value, b: Value, transpose_a: bool = False, transpose_b: bool = False
) -> str:
    left = _swap(add, a, -1, -2) if transpose_a else a
    return add("MatMul", left, _swap(add, b, -1, -2) if transpose_b else b)


def _leaky_relu(
    add: _Writer, x: Value, gamma: Any = None, act_type: str = "leaky", slope: float = 0.25
) -> str:
    if act_type == "prelu":
        return add("PRelu", x, np.expand_dims(gamma, tuple(range(1, add.rank - 1))))
    return add("Elu" if act_type == "elu" else "LeakyRelu", x, alpha=float(slope))


def _same(op: str) -> Callable[..., str]:
    return lambda add, *inputs: add(op, *inputs)


def _with_scalar(op: str) -> Callable[..., str]:
    return lambda add, x, scalar, **_: add(op, x, float(scalar))


_ACTIVATIONS = {
    "relu": "Relu",
    "sigmoid": "Sigmoid",
    "tanh": "Tanh",
    "softrelu": "Softplus",
    "softsign": "Softsign",
}
_SCALARS = {"plus": "Add", "minus": "Sub", "mul": "Mul", "div": "Div", "maximum": "Max"}

CONVERTERS: dict[str, Callable[..., Any]] = {
    "FullyConnected": _dense,
    "Convolution": _convolution,
    "Pooling": _pooling,
    "BatchNorm": _batch_norm,
    "RNN": _rnn,
    "Embedding": lambda add, x, table, **_: add(
        "Gather", table, add("Cast", x, to=TensorProto.INT64)
    ),
    "Dropout": lambda add, x, **_: x,
    "Activation": lambda add, x, act_type: add(_ACTIVATIONS[act_type], x),
    "LeakyReLU": _leaky_relu,
    "softmax": lambda add, x, axis=-1: add("Softmax", x, axis=axis),
    "log_softmax": lambda add, x, axis=-1: add("LogSoftmax", x, axis=axis),
    "sum": _reduce("ReduceSum"),
    "mean": _reduce("ReduceMean"),
    "max": _reduce("ReduceMax"),
    "argmax": lambda add, x, axis: _as_float(add, add("ArgMax", x, axis=axis, keepdims=0)),
    "topk": _topk,
    "where": lambda add, test, x, y: add("Where", add("Cast", test, to=TensorProto.BOOL), x, y),
    "_np_cumsum": lambda add, x, axis: add("CumSum", x, axis),
    "batch_dot": _batch_dot,
    "transpose": lambda add, x, axes=(): add("Transpose", x, perm=axes or None),
    "SwapAxis": _swap,
    "slice_axis": _slice,
    "SliceChannel": _split,
    "Concat": lambda add, *xs, dim=1, **_: add("Concat", *xs, axis=dim),
    "broadcast_like": _expand,
    "broadcast_to": _expand,
    "broadcast_maximum": _same("Max"),
    "broadcast_minimum": _same("Min"),
    "arccos": _same("Acos"),
    "broadcast_greater": lambda add, a, b: _as_float(add, add("Greater", a, b)),
    "zeros_like": lambda add, x: add("Mul", x, 0.0),
    "square": lambda add, x: add("Mul", x, x),
    "log1p": lambda add, x: add("Log", add("Add", x, 1.0)),
    **dict.fromkeys(("Reshape", "Flatten", "expand_dims"), _reshape),
    **{
        name: _same(name.capitalize())
        for name in ("relu", "sigmoid", "tanh", "abs", "exp", "floor", "log", "sqrt", "sin", "cos")
    },
    **{f"_{name}_scalar": _with_scalar(op) for name, op in _SCALARS.items()},
    **{
        f"{kind}_{name}": _same(name.capitalize())
        for name in ("add", "sub", "mul", "div")
        for kind in ("elemwise", "broadcast")
    },
}
