"""Which stages make up a recipe's graph on given data."""

from collections.abc import Iterator

from uci_har.data.dataset import Schema
from uci_har.engines.graph import Graph
from uci_har.models.recipes import RECIPES, Recipe
from uci_har.models.stages import Stage

SOFTMAX = Stage("objectives.Softmax")


def inference_graph(recipe: Recipe, schema: Schema) -> Graph:
    """From raw rows to `logits` and `probabilities`."""
    return _network(recipe, schema).graph().then(SOFTMAX.graph())


def training_graph(graph: Graph, recipe: Recipe, schema: Schema) -> Graph:
    """An inference graph, led on to `loss` and `accuracy`."""
    return graph.then(_loss(schema).graph()).only("loss", "accuracy").with_masks()


def default_stages() -> Iterator[Stage]:
    """Every stage that a built-in recipe can need: the ones that ship."""
    schema = Schema("features", (66,), (), tuple("abcdef"))
    yield from (SOFTMAX, _loss(schema), *(_network(r, schema) for r in RECIPES.values()))


def _network(recipe: Recipe, schema: Schema) -> Stage:
    arguments = {"classes": len(schema.classes), **recipe.architecture}
    return Stage(recipe.network, arguments, {"width": schema.shape[0]})


def _loss(schema: Schema) -> Stage:
    return Stage("objectives.CrossEntropy", {"classes": len(schema.classes)})
