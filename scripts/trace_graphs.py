"""Renew the shipped graphs, so that edited blocks run without MXNet too.

python -m scripts.trace_graphs
"""

import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

from uci_har.data.spec import VIEWS, Schema, motion_schema
from uci_har.engines.graph import Graph
from uci_har.errors import HarError
from uci_har.models.assembly import AUGMENT, body_stages, loss, softmax
from uci_har.models.recipes import NAMES, find_recipe
from uci_har.models.stages import PRIMES, SHIPPED, Stage, default_settings, source_hash

NODE_DEPTH = 5
"""How deep a graph's nodes lie in the file."""


def default_stages() -> Iterator[Stage]:
    """Every stage that a built-in recipe can need."""
    kinds = [
        Schema((30,), classes=()),
        Schema((40, 2), classes=()),
        Schema((40,), vocabulary=20, classes=()),
        *(motion_schema(view, ()) for view in VIEWS),
    ]
    windows = motion_schema("motion", ())
    kinds += [replace(windows, filtered=False)]
    kinds += [replace(windows, shape=(steps, 6)) for steps in (16, 32, 48)]  # shorter frames
    labels = [("ab", False), ("abc", False), ("abc", True)]  # two classes, more, and per step
    yield AUGMENT
    for kind, (classes, per_step), name in product(kinds, labels, NAMES):
        schema = replace(kind, classes=tuple(classes), per_step=per_step)
        recipe = replace(find_recipe(name), any_orientation=schema.is_motion_signals)
        with suppress(HarError):  # not every network suits every kind of data
            yield from (*body_stages(recipe, schema), softmax(schema), loss(schema))
            yield loss(schema, of_votes=True)


def template(stage: Stage) -> dict[str, Any]:
    """The stage's graph, with primes for its sizes. It must give the real graph back."""
    arguments = {name: PRIMES.get(name, value) for name, value in stage.arguments.items()}
    graph = Stage(stage.block, arguments, {k: PRIMES[k] for k in stage.shape}).trace()
    if stage.with_real_sizes(Graph.from_dict(graph.to_dict())) != stage.trace():
        sys.exit(
            f"{stage.key} cannot be shipped: a size in it is no multiple of the data's, or a "
            f"number of its own is a multiple of one of {list(PRIMES.values())}."
        )
    return graph.to_dict()


def shipped_text() -> str:
    import uci_har._mxnet  # noqa: F401  # with MXNet loaded, nothing is taken from the old file

    blocks: dict[str, Any] = {}
    for key, stage in sorted({stage.key: stage for stage in default_stages()}.items()):
        about = {"source": source_hash(stage.block), "settings": default_settings(stage.block)}
        blocks.setdefault(stage.block, about | {"graphs": {}})["graphs"][key] = template(stage)
    return lines(blocks, 0) + "\n"


def lines(value: object, depth: int) -> str:
    """JSON with one node to a line, which keeps diffs readable."""
    if not isinstance(value, dict) or not value or depth == NODE_DEPTH:
        return json.dumps(value)
    indent = "\n" + " " * (depth + 1)
    items = (f"{indent}{json.dumps(key)}: {lines(item, depth + 1)}" for key, item in value.items())
    return "{" + ",".join(items) + indent[:-1] + "}"


if __name__ == "__main__":
    SHIPPED.write_text(shipped_text())
