"""The graph of one block: shipped with the package where it can be, traced by MXNet otherwise.

A shipped graph was traced with a different prime for each size that depends on the data. Any
number in it that such a prime divides is that multiple of the size, so the real sizes go in by
arithmetic alone.
"""

import importlib
import json
import re
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from uci_har.engines.graph import Graph

SHIPPED = Path(__file__).with_name("graphs.json")
PRIMES = {"classes": 101, "width": 103, "steps": 107, "vocabulary": 109}


@dataclass(frozen=True)
class Stage:
    """A block of this package, its arguments, and the shape of one row of its input."""

    block: str
    arguments: dict[str, Any] = field(default_factory=dict)
    shape: dict[str, int] = field(default_factory=dict)

    @property
    def key(self) -> str:
        """What the graph depends on, apart from sizes."""
        arguments = (k if k in PRIMES else f"{k}={v}" for k, v in sorted(self.arguments.items()))
        return f"{self.block}({', '.join(arguments)}) on ({', '.join(self.shape)})"

    def graph(self) -> Graph:
        return self.fill(_shipped()[self.key]) if self.key in _shipped() else self.trace()

    def build(self) -> Any:
        module, name = self.block.split(".")
        return getattr(importlib.import_module(f"uci_har.models.{module}"), name)(**self.arguments)

    def trace(self) -> Graph:
        from uci_har.engines.tracing import trace

        return trace(self.build, tuple(self.shape.values()))

    def template(self) -> Graph:
        """The graph to ship."""
        arguments = {name: PRIMES.get(name, value) for name, value in self.arguments.items()}
        return Stage(self.block, arguments, {name: PRIMES[name] for name in self.shape}).trace()

    def fill(self, plain: dict[str, Any]) -> Graph:
        sizes = {PRIMES[k]: v for k, v in (self.arguments | self.shape).items() if k in PRIMES}

        def resize(number: int) -> int:
            for prime in [prime for prime in sizes if number % prime == 0]:
                number = number // prime * sizes[prime]
            return number

        def in_text(text: str) -> str:
            return re.sub(r"(?<![\w.])[1-9]\d*(?![\w.])", lambda n: str(resize(int(n[0]))), text)

        graph = Graph.from_dict(plain)
        for node in graph.nodes.values():
            node.attrs.update({name: in_text(text) for name, text in node.attrs.items()})
        parameters = {
            name: parameter._replace(shape=tuple(map(resize, parameter.shape)))
            for name, parameter in graph.parameters.items()
        }
        return replace(graph, parameters=parameters)


@cache
def _shipped() -> dict[str, Any]:
    return json.loads(SHIPPED.read_text())
