"""Which stages make up a recipe's graph on given data: front end, network, softmax and loss."""

import math
from collections import Counter
from dataclasses import replace
from functools import reduce
from typing import Any

from uci_har.data.spec import VIEWS, InputSpec, Schema
from uci_har.engines.graph import Graph, Shape
from uci_har.errors import HarError
from uci_har.models.own import FRONT_END
from uci_har.models.recipes import OWN_NETWORK, Recipe
from uci_har.models.stages import Stage

AUGMENT = Stage("fronts.Augment")
LEAST_FRAMES = 16
"""Steps are joined into frames only so far as leaves this many."""
_FRONT_WORDS = {
    "fronts.Compress": "compressed",
    "fronts.Embed": "embedded",
    "fronts.Frames": "in frames",
    "fronts.Motion": "through the motion front end",
    "fronts.SlowAndQuickMotion": "through the motion front end, slow and quick",
    "fronts.Standardise": "standardised",
}


def inference_graph(recipe: Recipe, schema: Schema, block: Any = None) -> Graph:
    """From raw rows to `logits` and `probabilities`. A user's own `block` replaces the network."""
    if block is None:
        graphs = [stage.graph() for stage in body_stages(recipe, schema)]
    else:
        from uci_har.engines.tracing import trace_own

        front, shape = _front(recipe, schema)
        steps = schema.shape[:1] if schema.per_step else ()
        network = trace_own(block, shape, (*steps, len(schema.classes)))
        if front and any(node.op == "Embedding" for node in network.nodes.values()):
            raise HarError("an Embedding needs ids, not standardised rows. Pass `tokens=True`.")
        graphs = [*(stage.graph() for stage in [*_upright(recipe, schema), *front]), network]
    return reduce(Graph.then, [*graphs, softmax(schema).graph()])


def network_input(recipe: Recipe, schema: Schema) -> str:
    """What the network is given, in words."""
    front, shape = _front(recipe, schema)
    done = [_FRONT_WORDS[stage.block] for stage in front]
    return ", ".join([describe_rows(schema, shape), *done])


def describe_rows(spec: InputSpec, shape: Shape) -> str:
    """As in "(n, 66) from 66 motion features"."""
    kind = "tokens" if spec.is_tokens else "a table" if spec.is_table else "sequences"
    origin = VIEWS[spec.view] if spec.view else kind
    return f"(n, {', '.join(map(str, shape))}) from {origin}"


def training_graph(graph: Graph, schema: Schema) -> Graph:
    """An inference graph, with augmentation before it and `loss` and `accuracy` after it."""
    if schema.is_motion_signals:
        graph = AUGMENT.graph().then(graph)
    objective = loss(schema, of_votes="votes" in graph.outputs)
    return graph.then(objective.graph()).only("loss", "accuracy").with_masks()


def with_classes(graph: Graph, count: int) -> tuple[Graph, list[str]]:
    """The graph with its last layer resized to `count` classes, and that layer's parameters."""
    names = [graph.outputs[k][0] for k in ("logits", "votes") if k in graph.outputs]
    head = graph.nodes[names[0]]
    uses = Counter(source for node in graph.nodes.values() for source, _ in node.inputs)
    is_its_own = all(uses[k] == len(names) and k in graph.trainable for k, _ in head.inputs[1:])
    if head.op != "FullyConnected" or not is_its_own:  # frozen or tied
        raise HarError("this network cannot take new classes. Train a new model on the data.")
    resized = {}
    for source, _ in head.inputs[1:]:
        parameter = graph.parameters[source]
        resized[source] = parameter._replace(shape=(count, *parameter.shape[1:]), centre=0.0)
    nodes = dict(graph.nodes)
    for name in names:
        nodes[name] = nodes[name]._replace(attrs=nodes[name].attrs | {"num_hidden": str(count)})
    return replace(graph, nodes=nodes, parameters=graph.parameters | resized), list(resized)


def body_stages(recipe: Recipe, schema: Schema) -> list[Stage]:
    """The front end, then the network."""
    front, shape = _front(recipe, schema)
    filters = [] if schema.filtered else [Stage("fronts.Filter")]
    return [*filters, *_upright(recipe, schema), *front, _network(recipe, schema, shape)]


def has_motion_front_end(recipe: Recipe, schema: Schema) -> bool:
    """Of a user's own block."""
    return schema.is_motion_signals and recipe.architecture.get(FRONT_END, False)


def _network(recipe: Recipe, schema: Schema, shape: Shape) -> Stage:
    """The recipe's block, for rows of the `shape` that its front end gives."""
    arguments = {"classes": len(schema.classes), **recipe.architecture}
    if schema.per_step and "head" not in arguments:
        raise HarError(f"a label per step needs rnn, gru or lstm, not {recipe.name}.")
    if schema.per_step:
        arguments["head"] = "step"
    elif arguments.get("head") == "step":
        raise HarError("head=step needs data with a label per step.")

    if recipe.two_class_network and len(schema.classes) == 2:
        return Stage(recipe.two_class_network, {}, {"width": math.prod(shape)})
    if recipe.reads == "row":
        return Stage(recipe.network, arguments, {"width": math.prod(shape)})
    if schema.is_table:
        raise HarError(f"{recipe.name} reads sequences, not a table. Use linear or mlp.")
    sizes = {"steps": shape[0], "width": shape[1]}
    if shape[0] < (least := 2 ** len(arguments.get("filters", ()))):  # each layer halves them
        raise HarError(f"{recipe.name} needs sequences of at least {least} frames, not {shape[0]}.")
    if recipe.reads == "channels":
        arguments |= sizes
    if recipe.reads_quick_motion and schema.view == "motion":
        arguments["widths"] = _motion_widths(schema.window // shape[0])
    return Stage(recipe.network, arguments, sizes)


def _front(recipe: Recipe, schema: Schema) -> tuple[list[Stage], Shape]:
    """The stages before the network, and the shape of the rows that they give."""
    if recipe.network == OWN_NETWORK and not has_motion_front_end(recipe, schema):
        return [] if schema.is_tokens else [_standardise(schema)], schema.shape
    if recipe.scaling == "none":
        return [], schema.shape
    if schema.is_tokens:
        embed = Stage("fronts.Embed", {"vocabulary": schema.vocabulary, "units": recipe.embedding})
        return [embed], (*schema.shape, recipe.embedding)
    if recipe.reads == "channels" and schema.view == "signals":
        return [Stage("fronts.Compress")], schema.shape
    if recipe.reads != "frames" or schema.is_table:
        return [_standardise(schema)], schema.shape

    steps, channels = schema.shape
    longest = 1 if schema.per_step else max(1, min(recipe.frame, steps // LEAST_FRAMES))
    frame = max(size for size in range(1, longest + 1) if steps % size == 0)
    if schema.view == "motion":
        slow, quick = _motion_widths(frame)
        if recipe.reads_quick_motion:
            both = Stage("fronts.SlowAndQuickMotion", {"frame": frame})
            return [both], (steps // frame, slow + quick)
        return [Stage("fronts.Motion", {"frame": frame})], (steps // frame, slow)
    width = 2 * channels * frame  # each channel, and its change
    return [_standardise(schema), Stage("fronts.Frames", {"width": width})], (steps // frame, width)


def _motion_widths(frame: int) -> tuple[int, int]:
    """Three vectors a sample for slow motion, and four for quick; then their sizes, and gravity."""
    return 9 * frame + 6, 12 * frame + 7


def _upright(recipe: Recipe, schema: Schema) -> list[Stage]:
    return [Stage("fronts.Upright", {"width": schema.shape[-1]})] if recipe.any_orientation else []


def _standardise(schema: Schema) -> Stage:
    return Stage("fronts.Standardise", {"width": schema.shape[-1], "rank": len(schema.shape)})


def softmax(schema: Schema) -> Stage:
    return Stage("objectives.Softmax", {"rank": 3 if schema.per_step else 2})


def loss(schema: Schema, of_votes: bool = False) -> Stage:
    block = "objectives.VotesCrossEntropy" if of_votes else "objectives.CrossEntropy"
    return Stage(block, {"classes": len(schema.classes)})
