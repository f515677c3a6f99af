"""Which stages make up a recipe's graph on given data: front end, network, softmax and loss."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from uci_har.data.dataset import Schema
from uci_har.engines.graph import Arrays, Graph, Shape
from uci_har.errors import HarError
from uci_har.models.recipes import ANY_ORIENTATION, RECIPES, Recipe
from uci_har.models.stages import Stage
from uci_har.sensors.features import FEATURES, MOTION, SIGNALS

_FLAT = ("dense.MLP", "dense.Linear")
_LEAST_FRAMES = 16


def inference_graph(recipe: Recipe, schema: Schema, block: Any = None) -> Graph:
    """From raw rows to `logits` and `probabilities`. A user's own `block` replaces the network."""
    if block is None:
        graphs = [stage.graph() for stage in body_stages(recipe, schema)]
    else:
        from uci_har.engines.tracing import trace

        front = [] if schema.kind == "tokens" else [_standardise(schema).graph()]
        logits = (*schema.shape[: schema.per_step], len(schema.classes))
        graphs = [*front, trace(lambda: block, schema.shape, logits)]
    return reduce(Graph.then, [*graphs, _softmax(schema).graph()])


def training_graph(graph: Graph, schema: Schema) -> Graph:
    """An inference graph, with augmentation before it and `loss` and `accuracy` after it."""
    if schema.kind == "motion":
        graph = _DISTURB.graph().then(graph)
    return graph.then(_loss(schema).graph()).only("loss", "accuracy").with_masks()


def fitted_constants(graph: Graph, recipe: Recipe, x: np.ndarray, rows: np.ndarray) -> Arrays:
    """The parameters of a training graph that are set and not learned; from `rows` alone."""
    constants = {"label_smoothing": np.array([recipe.label_smoothing], np.float32)}
    if centre := graph.parameters.get("input_centre"):
        for name, values in zip(("input_centre", "input_scale"), _scaling(x, rows), strict=True):
            constants[name] = values.astype(np.float32).reshape(centre.shape)
    return constants


def _scaling(x: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and standard deviation, without a copy of all the rows at once."""
    origin, width = x[rows[0]].reshape(-1, x.shape[-1])[0], x.shape[-1]
    total, squares, low, high = np.zeros((4, width))
    for part in np.array_split(rows, min(len(rows), 1 + len(rows) * x[0].size // (1 << 17))):
        offsets = x[part].reshape(-1, width) - origin
        low, high = np.minimum(low, offsets.min(0)), np.maximum(high, offsets.max(0))
        total, squares = total + offsets.sum(0), squares + np.einsum("ij,ij->j", offsets, offsets)
    mean, square = np.array([total, squares]) / (len(rows) * x[0].size / width)
    # Columns that already share a range, as UCI HAR's do, only lose by being stretched unequally.
    leave = (low == high) | ((high - low > 0.5) & (high - low < 2.001)).all()
    return origin + mean, np.where(leave, 1, np.sqrt(np.abs(square - mean**2)))


def with_classes(graph: Graph, count: int) -> tuple[Graph, list[str]]:
    """The graph with its last layer resized to `count` classes, and that layer's parameters."""
    name = graph.outputs["logits"][0]
    head = graph.nodes[name]
    if head.op != "FullyConnected":
        raise HarError("this network cannot take new classes. Train a new model on the data.")
    resized = {
        source: graph.parameters[source]._replace(
            shape=(count, *graph.parameters[source].shape[1:])
        )
        for source, _ in head.inputs[1:]
    }
    nodes = graph.nodes | {name: head._replace(attrs=head.attrs | {"num_hidden": str(count)})}
    return replace(graph, nodes=nodes, parameters=graph.parameters | resized), list(resized)


def default_stages() -> Iterator[Stage]:
    """Every stage that a built-in recipe can need: the ones that ship."""
    rows = [
        Schema("features", (30,), (), ()),
        Schema("sequence", (40, 2), (), ()),
        Schema("sequence", (80, 2), (), ()),
        Schema("tokens", (40,), (), (), vocabulary=20),
        *(Schema("motion", (128, len(columns)), columns, ()) for columns in (MOTION, SIGNALS)),
    ]
    yield _DISTURB
    for row in rows:
        for classes, per_step in [("ab", False), ("abc", False), ("abc", True)]:
            schema = replace(row, classes=tuple(classes), per_step=per_step)
            for recipe in RECIPES.values():
                with suppress(HarError):  # not every network suits every kind of data
                    yield from (*body_stages(recipe, schema), _softmax(schema), _loss(schema))


def body_stages(recipe: Recipe, schema: Schema) -> list[Stage]:
    """The front end, then the network."""
    arguments = {"classes": len(schema.classes), **recipe.architecture}
    if schema.per_step and "head" not in arguments:
        raise HarError(
            f"this data has a label per step, which needs rnn, gru or lstm, not {recipe.name}."
        )
    if arguments.get("head") == "step" and not schema.per_step:
        raise HarError("head=step needs data with a label per step.")
    if schema.per_step:
        arguments["head"] = "step"

    stages, shape = _front(recipe, schema)
    if recipe.network in _FLAT:
        network = Stage(recipe.network, arguments, {"width": int(np.prod(shape))})
        if recipe.network == "dense.Linear" and len(schema.classes) == 2:
            network = replace(network, block="dense.Logistic", arguments={})
        return [*stages, network]
    if len(shape) == 1:
        raise HarError(
            f"{recipe.name} reads sequences, and this data is a table. Use linear or mlp."
        )
    sizes = dict(zip(("steps", "width"), shape, strict=True))
    if shape[0] < (least := 2 ** len(arguments.get("filters", ()))):
        raise HarError(f"{recipe.name} needs sequences of at least {least} frames, not {shape[0]}.")
    if recipe.network == "dense.Towers":
        arguments |= sizes
    return [*stages, Stage(recipe.network, arguments, sizes)]


def _front(recipe: Recipe, schema: Schema) -> tuple[list[Stage], Shape]:
    """The stages before the network, and the shape of the rows that they give."""
    if schema.kind == "tokens":
        embed = Stage("fronts.Embed", {"vocabulary": schema.vocabulary, "units": recipe.embedding})
        return [embed], (*schema.shape, recipe.embedding)
    if recipe.network == "dense.MLP" and schema.columns == FEATURES:
        return [], schema.shape  # as published: these columns come scaled
    if recipe.network == "dense.Towers" and schema.columns == SIGNALS:
        return [Stage("fronts.Compress")], schema.shape
    if recipe.network in (*_FLAT, "dense.Towers") or schema.kind == "features":
        return [_standardise(schema)], schema.shape

    steps, channels = schema.shape
    longest = 1 if schema.per_step else max(1, min(recipe.frame, steps // _LEAST_FRAMES))
    frame = max(size for size in range(1, longest + 1) if steps % size == 0)
    if schema.kind == "motion" and schema.columns == MOTION:
        upright = [Stage("fronts.Upright")] * (recipe.rotation >= ANY_ORIENTATION)
        return [*upright, Stage("fronts.Motion", {"frame": frame})], (steps // frame, 9 * frame + 6)
    width = 2 * frame * channels
    return [_standardise(schema), Stage("fronts.Frames", {"width": width})], (steps // frame, width)


_DISTURB = Stage("fronts.Disturb")


def _standardise(schema: Schema) -> Stage:
    return Stage("fronts.Standardise", {"width": schema.shape[-1], "rank": len(schema.shape)})


def _softmax(schema: Schema) -> Stage:
    return Stage("objectives.Softmax", {"rank": 2 + schema.per_step})


def _loss(schema: Schema) -> Stage:
    return Stage("objectives.CrossEntropy", {"classes": len(schema.classes)})
