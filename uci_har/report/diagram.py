"""A drawing of a model's symbolic graph."""

from collections import defaultdict
from contextlib import suppress

from matplotlib.figure import Figure

from uci_har.engines.graph import Port, Shape
from uci_har.engines.xla.operators import node_shapes
from uci_har.errors import HarError
from uci_har.inference.model import Model
from uci_har.report.figures import GREY, WIDTH, styled

_BATCH = 7919  # a prime, so that the sizes that it divides are multiples of the batch


@styled
def plot_graph(model: Model) -> Figure:
    """Each operator on the way from the data, with its output's shape and its parameter count."""
    graph = model.graph.only("probabilities")
    shapes: dict[Port, Shape] = {}
    with suppress(HarError):  # an operator that XLA lacks: the drawing goes without shapes
        shapes = node_shapes(graph, data=(_BATCH, *model.schema.shape))

    depth, counts = {"data": 0}, {name: model.weights[name].size for name in graph.trainable}
    for name, node in graph.nodes.items():
        sources = [source for source, _ in node.inputs]
        if sources:  # it counts the weights that reach it from nodes that are off the data's path
            counts[name] = sum(counts.get(source, 0) for source in sources if source not in depth)
        if reached := [depth[source] for source in sources if source in depth]:
            depth[name] = max(reached) + 1
    rows = defaultdict(list)
    for name, row in depth.items():
        rows[row].append(name)
    place = {
        name: ((i + 0.5) / len(names), -row)
        for row, names in rows.items()
        for i, name in enumerate(names)
    }

    figure = Figure(figsize=(WIDTH, 0.36 * len(rows)))
    axes = figure.subplots()
    axes.set(xlim=(0, 1), ylim=(0.5 - len(rows), 0.5))
    axes.set_axis_off()
    for name, (x, y) in place.items():
        node, count = graph.nodes[name], counts.get(name, 0)
        for source, _ in node.inputs:
            if source in place:
                bend = 0 if place[source][1] - y == 1 else min(0.9, 4 / (place[source][1] - y))
                line = {"arrowstyle": "-", "color": GREY, "connectionstyle": f"arc3,rad={-bend}"}
                axes.annotate("", (x, y), place[source], arrowprops=line | {"zorder": 1}, zorder=1)
        sizes = ["N" if size == _BATCH else str(size) for size in shapes.get((name, 0), ())]
        title = node.settings.get("act_type") or node.settings.get("mode") or node.op.strip("_")
        label = f"{'data' if name == 'data' else title}  {' × '.join(sizes)}"
        if count:
            label += f"  ({count:,} parameters)"
        box = {"boxstyle": "round,pad=0.3", "fc": "#d6e9f5" if count else "white", "ec": GREY}
        axes.text(x, y, label, ha="center", va="center", size=7.5, bbox=box)
    return figure
