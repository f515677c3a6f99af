"""From a Gluon block to its Graph."""

import json
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, redirect_stdout
from typing import Any

from uci_har._mxnet import last_line, mx
from uci_har.engines.graph import VARIABLE, Graph, Node, Shape
from uci_har.engines.initialisers import starting_point
from uci_har.errors import HarError

OWN_PREFIX = "own"
"""For the nodes of a user's block, whose class may have the name of one of the other stages."""


def trace(build: Callable[[], Any], shape: Shape, prefix: str = "") -> Graph:
    """Trace the HybridBlock that `build` returns, for inputs of `shape` (without the batch).

    The block's `inputs` and `outputs` attributes name its arguments and results. Without them,
    it takes `data` and returns `logits`. Nodes are named after `prefix`, or else after its class.
    """
    with fresh_names():
        block = build()
        results = block(*map(mx.sym.var, _names(block, "inputs", "data")))
    outputs = _names(block, "outputs", "logits")
    symbol = mx.sym.Group(list(results) if isinstance(results, list | tuple) else [results])
    if len(results := symbol.list_outputs()) != len(outputs):
        raise HarError(
            f"the network returns {len(results)} arrays. Return the logits alone, or name them "
            'all in its class, as in `outputs = ("logits", "attention")`.'
        )
    graph = parse_symbol(symbol, prefix or type(block).__name__.lower(), outputs)

    parameters = {p.name: p for p in block.collect_params().values() if p.name in graph.nodes}
    sized = {name: p.shape for name, p in parameters.items() if p.shape and all(p.shape)}
    known = {name: tuple(map(int, sizes)) for name, sizes in sized.items()}  # not NumPy's integers
    for node in graph.nodes.values():
        if node.op == "Dropout":
            feeding = Graph(graph.nodes, {"data": node.inputs[0]}, {}).only("data")
            node.attrs["__mask__"] = str(_mask_shape(feeding, node, shape, known))
    if len(known) < len(parameters):
        known = _infer(graph, (2, *shape), known)
    nodes = {name: VARIABLE if node.op == "null" else node for name, node in graph.nodes.items()}
    starts = {name: starting_point(p, known[name]) for name, p in parameters.items()}
    return Graph(nodes, graph.outputs, starts)


def trace_own(block: Any, shape: Shape, logits: Shape) -> Graph:
    """Trace a user's block, which must turn rows of `shape` into rows of `logits`."""
    try:
        graph = trace(lambda: block, shape, OWN_PREFIX)
        with mx.autograd.train_mode():
            in_training = trace(lambda: block, shape, OWN_PREFIX)
    except HarError:
        raise
    except Exception as error:
        raise HarError(
            f"{type(block).__name__} cannot be traced, as `hybridize` would: {error!r}. Symbols "
            "have no shapes or values, so `hybrid_forward` can use only the operators of `F`."
        ) from error
    if in_training != graph:
        raise HarError("the network asks whether it is training, but is traced once for both uses.")
    _check_trainable(graph)
    shapes = {name: parameter.shape for name, parameter in graph.parameters.items()}
    if (found := _infer(graph, (2, *shape), shapes)["logits"]) != (2, *logits):
        raise HarError(
            f"the network gives rows of shape {found[1:]}; the labels need {logits}. End it with a "
            "`Dense` layer of one unit for each class."
        )
    return graph


def fresh_names() -> AbstractContextManager[Any]:
    """Within it, a block's parameters get names that do not depend on what was built before."""
    return mx.name.NameManager()


def _check_trainable(graph: Graph) -> None:
    """Refuse what MXNet, or the two engines, would quietly train in another way."""
    if strays := [name for name in graph.inputs if name != "data"]:
        raise HarError(
            f"Gluon does not know the layer of {strays[0]}. Keep layers as attributes or in an "
            "`nn.HybridSequential`, not in a list or a dictionary."
        )
    if graph.nodes[graph.outputs["logits"][0]].op in ("softmax", "SoftmaxActivation"):
        raise HarError("the network ends in a softmax, which the loss repeats. Return logits.")
    if not graph.trainable:
        raise HarError("the network has no parameter to train.")
    norms = [node.inputs[-1] for node in graph.nodes.values() if node.op == "BatchNorm"]
    if len(set(norms)) < len(norms):
        raise HarError("one BatchNorm is used in two places. Give each place its own.")
    for node in graph.nodes.values():
        if node.op == "RNN" and node.settings.get("p"):
            raise HarError(
                f"MXNet ignores `dropout=` in {node.settings['mode'].upper()} layers. Stack single "
                "layers instead, with `nn.Dropout` between them."
            )


def _names(block: Any, attribute: str, usual: str) -> Sequence[str]:
    names = getattr(block, attribute, None)  # it may be a child block of that name
    return names if isinstance(names, list | tuple) else [usual]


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
        cause = last_line(error)
        raise HarError(f"the network cannot take rows of {batch_shape[1:]}: {cause}") from None
    if outputs is None:
        raise HarError("the shape of a parameter cannot be inferred. Give it in the block.")
    names = [*symbol.list_arguments(), *symbol.list_auxiliary_states(), *graph.outputs]
    return dict(zip(names, [*arguments, *states, *outputs], strict=True))


def _mask_shape(feeding: Graph, dropout: Node, shape: Shape, known: dict[str, Shape]) -> Shape:
    """A negative size counts batches: the axes that grow with the batch size."""
    one, two = (_infer(feeding, (batch, *shape), known)["data"] for batch in (1, 2))
    shared = {axis % len(one) for axis in dropout.settings.get("axes", ())}
    sizes = (size if size == doubled else -size for size, doubled in zip(one, two, strict=True))
    return tuple(1 if axis in shared else size for axis, size in enumerate(sizes))
