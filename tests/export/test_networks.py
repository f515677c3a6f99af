import json

import numpy as np
import pytest

from tests.operator_cases import CASES, build
from uci_har import (
    HarError,
    Model,
    export_mxnet,
    export_onnx,
    from_arrays,
    load_data,
    load_model,
    train,
)
from uci_har.engines.graph import VARIABLE, Graph, Parameter
from uci_har.models.assembly import inference_graph
from uci_har.models.recipes import NAMES, find_recipe

onnxruntime = pytest.importorskip("onnxruntime")


def with_random_weights(name, schema):
    """Every weight and statistic away from its start, so that no term can be dropped unnoticed."""
    graph, rng = inference_graph(find_recipe(name), schema), np.random.default_rng(0)
    weights = {
        k: 3 * w + rng.uniform(0, 0.05, w.shape).astype(np.float32)
        if k in graph.trainable
        else w + 0.2
        for k, w in graph.initial_weights(rng).items()
    }
    return Model(graph, weights, schema, find_recipe(name))


def assert_onnx_matches(model, x, path):
    export_onnx(model, path)
    session = onnxruntime.InferenceSession(path)
    # At rest, the direction taken for forward comes from noise, and magnifies rounding.
    tolerance = 1e-3 if model.recipe.any_orientation else 1e-4
    for batch in (x[:1], x[:500]):
        np.testing.assert_allclose(
            session.run(None, {"data": batch})[0], model.probabilities(batch), atol=tolerance
        )
    metadata = {k: json.loads(v) for k, v in session.get_modelmeta().custom_metadata_map.items()}
    assert metadata["classes"] == list(model.classes)
    assert metadata["input"]["shape"] == session.get_inputs()[0].shape == ["batch", *x.shape[1:]]


@pytest.mark.parametrize("name", [*NAMES, "pretrained"])
def test_every_model_matches_onnxruntime_on_real_windows(name, real_data, tmp_path):
    model = load_model(name) if name == "pretrained" else None
    data = load_data(real_data, (model.recipe if model else find_recipe(name)).view)
    assert_onnx_matches(
        model or with_random_weights(name, data.schema), data.test.x[::5], tmp_path / "a.onnx"
    )


@pytest.mark.parametrize("kind", ["two classes", "sequence", "tokens per step"])
def test_the_other_front_ends_and_heads_match_too(kind, tmp_path):
    tokens = np.random.default_rng(0).integers(9, size=(60, 64))
    name, data = {
        "two classes": ("linear", from_arrays(tokens, tokens[:, 0] > 4)),
        "sequence": ("attention", from_arrays(tokens[..., None], tokens[:, 0])),
        "tokens per step": ("gru", from_arrays(tokens, tokens % 3, tokens=True)),
    }[kind]
    assert_onnx_matches(with_random_weights(name, data.schema), data.train.x, tmp_path / "a.onnx")


TRAINING_ONLY = (
    "embedding",
    "take",
    "arange",
    "one hot",
    "one hot of fractions",
    "equal",
    "rnn",
    "relu rnn",
    "gru both ways",
    "lstm stacked",
)


@pytest.mark.mxnet
@pytest.mark.parametrize("case", [case for case in CASES if case not in TRAINING_ONLY])
def test_an_operator_matches_mxnet(case, mxnet):
    from uci_har.engines import onnx_graph

    _, graph, values = build(case)
    x, rename = values.pop("a"), {("a", 0): ("data", 0)}
    nodes = {
        k: n._replace(inputs=tuple(rename.get(p, p) for p in n.inputs))
        for k, n in graph.nodes.items()
        if k != "a"
    }
    graph = Graph(
        {"data": VARIABLE} | nodes,
        graph.outputs,
        {k: Parameter(v.shape) for k, v in values.items()},
    )
    session = onnxruntime.InferenceSession(
        onnx_graph.to_onnx(graph, values, {"data": x.shape}).SerializeToString()
    )
    for ours, theirs in zip(
        session.run(None, {"data": x}), mxnet.predictor(graph, values)(data=x).values(), strict=True
    ):
        np.testing.assert_allclose(ours, theirs, 1e-4, 1e-5)


def test_a_file_that_fails_the_check_is_not_written(tmp_path, monkeypatch):
    from uci_har.engines.onnx_graph import CONVERTERS

    monkeypatch.setitem(CONVERTERS, "broadcast_sub", CONVERTERS["broadcast_add"])
    with pytest.raises(HarError, match="differ"):
        export_onnx(train("linear", "breast-cancer"), tmp_path / "a.onnx")
    assert not list(tmp_path.iterdir())


@pytest.mark.mxnet
@pytest.mark.parametrize("name", ["motionnet", "attention"])
def test_mxnet_loads_its_own_pair_of_files(name, tmp_path):
    from uci_har._mxnet import gluon, mx

    data = load_data("demo")
    model, x = with_random_weights(name, data.schema), data.test.x[::200]
    symbol, weights = export_mxnet(model, tmp_path / "net")
    net = gluon.SymbolBlock.imports(str(symbol), ["data"], str(weights))
    np.testing.assert_allclose(net(mx.nd.array(x)).asnumpy(), model.probabilities(x), atol=1e-4)
