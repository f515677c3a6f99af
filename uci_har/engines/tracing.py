"""From a Gluon block to its Graph."""

import json
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from typing import Any

from uci_har._mxnet import mx
from uci_har.engines.graph import VARIABLE, Graph, Node, Parameter, Shape
from uci_har.errors import HarError


def trace(build: Callable[[], Any], shape: Shape, logits: Shape | None = None) -> Graph:
    """Trace the HybridBlock that `build` returns, for inputs of `shape` (without the batch).

    The block's `inputs` and `outputs` attributes name its arguments and results. Without them,
    it takes `data` and returns `logits`, whose rows are checked against that shape if one is given.
    """
    with mx.name.NameManager():  # or names would depend on what was traced before
        block = build()
        results = block(*map(mx.sym.var, getattr(block, "inputs", ["data"])))
    symbol = mx.sym.Group(list(results) if isinstance(results, list | tuple) else [results])
    graph = parse_symbol(
        symbol, type(block).__name__.lower(), getattr(block, "outputs", ["logits"])
    )
    nodes, outputs = graph.nodes, graph.outputs

    parameters = {p.name: p for p in block.collect_params().values() if p.name in nodes}
    known = {name: p.shape for name, p in parameters.items() if p.shape and all(p.shape)}
    for node in nodes.values():
        if node.op == "Dropout":
            feeding = Graph(nodes, {"data": node.inputs[0]}, {}).only("data")
            node.attrs["__mask__"] = str(_mask_shape(feeding, node, shape, known))
    if logits or len(known) < len(parameters):
        known = _infer(Graph(nodes, outputs, {}), (2, *shape), known)
    if logits and known["logits"] != (2, *logits):
        raise HarError(
            f"the network gives rows of shape {known['logits'][1:]}; the labels need {logits}."
        )
    nodes = {name: VARIABLE if node.op == "null" else node for name, node in nodes.items()}
    return Graph(nodes, outputs, {k: _parameter(p, known[k]) for k, p in parameters.items()})


def parse_symbol(symbol: Any, prefix: str, outputs: Sequence[str]) -> Graph:
    """A symbol's nodes and first outputs. Operators get new names, as theirs can repeat."""
    traced = json.loads(symbol.tojson())
    names: list[str] = []
    nodes: dict[str, Node] = {}
    for position, node in enumerate(traced["nodes"]):
        op, attrs = node["op"], node.get("attrs", {})
        name = node["name"] if op == "null" else f"{prefix}{position}_{op.strip('_').lower()}"
        attrs = {k: v for k, v in attrs.items() if not k.startswith("__") or k == "__shape__"}
        nodes[name] = Node(op, attrs, tuple((names[i], k) for i, k, _ in node["inputs"]))
        names.append(name)
    heads = [(names[i], k) for i, k, _ in traced["heads"]]
    return Graph(nodes, dict(zip(outputs, heads, strict=False)), {})


def _infer(graph: Graph, batch_shape: Shape, known: dict[str, Shape]) -> dict[str, Shape]:
    """The shapes of every variable and output."""
    symbol = mx.sym.load_json(graph.symbol_json())
    given = {name: shape for name, shape in known.items() if name in graph.nodes}
    try:
        with redirect_stdout(None):  # MXNet prints before it raises
            arguments, outputs, states = symbol.infer_shape(data=batch_shape, **given)
    except mx.MXNetError as error:
        cause = str(error).strip().splitlines()[-1]
        raise HarError(
            f"the network cannot take rows of shape {batch_shape[1:]}: {cause}"
        ) from None
    names = [*symbol.list_arguments(), *symbol.list_auxiliary_states(), *graph.outputs]
    return dict(zip(names, [*arguments, *states, *outputs], strict=True))


def _mask_shape(feeding: Graph, dropout: Node, shape: Shape, known: dict[str, Shape]) -> Shape:
    """A negative size counts batches: the axes that grow with the batch size."""
    one, two = (_infer(feeding, (batch, *shape), known)["data"] for batch in (1, 2))
    shared = {axis % len(one) for axis in dropout.settings.get("axes", ())}
    sizes = (size if size == doubled else -size for size, doubled in zip(one, two, strict=True))
    return tuple(1 if axis in shared else size for axis, size in enumerate(sizes))


def _parameter(parameter: Any, shape: Shape) -> Parameter:
    trainable = parameter.grad_req != "null"
    if isinstance(parameter, mx.gluon.Constant):
        return Parameter(shape, parameter.value.asnumpy().tolist(), 0.0, trainable)
    match mx.init.create(parameter.init) if parameter.init else None:
        case mx.init.Zero():
            return Parameter(shape, 0.0, 0.0, trainable)
        case mx.init.One():
            return Parameter(shape, 1.0, 0.0, trainable)
        case mx.init.Constant(value=float() | int() as value):
            return Parameter(shape, float(value), 0.0, trainable)
        case mx.init.Uniform(scale=scale):
            return Parameter(shape, 0.0, scale, trainable)
        case mx.init.Normal(sigma=sigma):
            return Parameter(shape, 0.0, sigma * 3**0.5, trainable)  # the same variance
    return Parameter(shape, 0.0, None, trainable)
