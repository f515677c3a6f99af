"""MXNet's symbolic graph as plain data, which can be joined and edited without MXNet."""

import ast
import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

import numpy as np

from uci_har.errors import HarError

Shape = tuple[int, ...]
Arrays = dict[str, np.ndarray]
Port = tuple[str, int]
"""A node's name, and which of its outputs."""
_TUPLES = ("kernel", "stride", "pad", "dilate", "shape", "axes", "lhs_axes", "rhs_axes")
"""Arguments for which MXNet takes a lone number as a tuple of one."""


class Node(NamedTuple):
    """One MXNet operator, or a variable if `op` is "null". Attributes are text, as in MXNet."""

    op: str
    attrs: dict[str, str]
    inputs: tuple[Port, ...]

    @property
    def settings(self) -> dict[str, Any]:
        """The operator's arguments as Python values."""
        values = {k: _literal(v) for k, v in self.attrs.items() if not k.startswith("__")}
        return {k: (v,) if k in _TUPLES and type(v) is int else v for k, v in values.items()}


VARIABLE = Node("null", {}, ())


class Parameter(NamedTuple):
    """A weight that starts uniform in `centre ± spread`; by default ±1/√fan-in.

    If it is `normal`, the spread is a standard deviation.
    """

    shape: Shape
    centre: Any = 0.0
    spread: float | None = None
    trainable: bool = True
    normal: bool = False


class Mask(NamedTuple):
    """A dropout mask. A negative size in its shape is that multiple of the batch size."""

    shape: Shape
    rate: float


@dataclass(frozen=True, eq=False)
class Graph:
    """Named nodes in the order in which they can run, named outputs, and the parameters."""

    nodes: dict[str, Node]
    outputs: dict[str, Port]
    parameters: dict[str, Parameter]

    @property
    def inputs(self) -> list[str]:
        return [k for k, n in self.nodes.items() if n.op == "null" and k not in self.parameters]

    @property
    def trainable(self) -> list[str]:
        return [name for name, parameter in self.parameters.items() if parameter.trainable]

    @property
    def masks(self) -> dict[str, Mask]:
        """The inputs that `with_masks` adds."""
        return {
            f"{name}_mask": Mask(_literal(node.attrs["__mask__"]), float(node.attrs["__rate__"]))
            for name, node in self.nodes.items()
            if "__rate__" in node.attrs
        }

    def then(self, other: "Graph") -> "Graph":
        """Join two graphs: each input of `other` takes our output of the same name, if any."""
        joints = {(name, 0): self.outputs[name] for name in other.inputs if name in self.outputs}
        if clashes := (set(self.nodes) & set(other.nodes)) - set(other.inputs):
            raise HarError(f"the name {min(clashes)!r} is taken. Rename that parameter.")
        nodes = self.nodes | {
            name: node._replace(inputs=tuple(joints.get(port, port) for port in node.inputs))
            for name, node in other.nodes.items()
            if (name, 0) not in joints
        }
        outputs = {name: port for name, port in self.outputs.items() if name != "data"}
        outputs |= {name: joints.get(port, port) for name, port in other.outputs.items()}
        return Graph(nodes, outputs, self.parameters | other.parameters)

    def only(self, *outputs: str) -> "Graph":
        """The part of the graph that these outputs need."""
        needed = {self.outputs[name][0] for name in outputs}
        for name, node in reversed(self.nodes.items()):
            if name in needed:
                needed.update(source for source, _ in node.inputs)
        return Graph(
            {name: node for name, node in self.nodes.items() if name in needed},
            {name: self.outputs[name] for name in outputs},
            {name: parameter for name, parameter in self.parameters.items() if name in needed},
        )

    def with_masks(self) -> "Graph":
        """Turn each Dropout into a product with an input, so that all engines drop alike."""
        nodes = {}
        for name, node in self.nodes.items():
            if node.op == "Dropout":
                nodes[f"{name}_mask"] = VARIABLE
                attrs = {"__mask__": node.attrs["__mask__"], "__rate__": node.attrs.get("p", "0.5")}
                node = Node("broadcast_mul", attrs, (node.inputs[0], (f"{name}_mask", 0)))
            nodes[name] = node
        return replace(self, nodes=nodes)

    def walk(
        self, variables: Mapping[str, Any], apply: Callable[[str, Node, list[Any]], Sequence[Any]]
    ) -> dict[str, Any]:
        """Compute the outputs, where `apply(name, node, inputs)` gives one node's results."""
        values: dict[str, Sequence[Any]] = {}
        for name, node in self.nodes.items():
            inputs = [values[source][index] for source, index in node.inputs]
            values[name] = [variables[name]] if node.op == "null" else apply(name, node, inputs)
        return {name: values[source][index] for name, (source, index) in self.outputs.items()}

    def initial_weights(self, rng: np.random.Generator) -> Arrays:
        tables = {node.inputs[1][0] for node in self.nodes.values() if node.op == "Embedding"}
        weights = {}
        for name, (shape, centre, spread, _, normal) in self.parameters.items():
            spread = float(np.prod(shape[1:]) ** -0.5) if spread is None else spread
            # An embedding's size can depend on the test rows, so it must not shift later draws.
            source = np.random.default_rng(rng.integers(1 << 62)) if name in tables else rng
            draw = partial(source.normal, 0) if normal else partial(source.uniform, -spread)
            weights[name] = (centre + draw(spread, shape)).astype(np.float32)
        return weights

    def symbol_json(self) -> str:
        """The graph in the format of MXNet's `-symbol.json` files."""
        index = {name: position for position, name in enumerate(self.nodes)}

        def entries(ports: Sequence[Port]) -> list[list[int]]:
            return [[index[source], output, 0] for source, output in ports]

        nodes = [
            {"op": node.op, "name": name, "attrs": node.attrs, "inputs": entries(node.inputs)}
            for name, node in self.nodes.items()
        ]
        return json.dumps(
            {
                "nodes": nodes,
                "arg_nodes": [index[name] for name, n in self.nodes.items() if n.op == "null"],
                "heads": entries(list(self.outputs.values())),
                "attrs": {"mxnet_version": ["int", 10901]},  # 1.9.1
            }
        )

    def to_dict(self) -> dict[str, Any]:
        return {"nodes": self.nodes, "outputs": self.outputs, "parameters": self.parameters}

    @classmethod
    def from_dict(cls, plain: Mapping[str, Any]) -> Self:
        nodes = {
            name: Node(op, dict(attrs), tuple((source, index) for source, index in inputs))
            for name, (op, attrs, inputs) in plain["nodes"].items()
        }
        outputs = {name: (source, index) for name, (source, index) in plain["outputs"].items()}
        parameters = {k: Parameter(tuple(v[0]), *v[1:]) for k, v in plain["parameters"].items()}
        return cls(nodes, outputs, parameters)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.to_dict()).encode()).hexdigest()

    # Equal graphs share their compiled programs.
    def __hash__(self) -> int:
        return hash(self.digest)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Graph) and self.digest == other.digest


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return {"true": True, "false": False}.get(text, text)
