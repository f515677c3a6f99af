"""A user's own block is trained as written, or refused by name."""

import json
from dataclasses import replace

import numpy as np
import pytest

from uci_har import HarError, compare, evaluate, export_onnx, from_arrays, load_data, train
from uci_har.api import find_trainable, initial_model
from uci_har.engines.graph import Graph

pytestmark = pytest.mark.mxnet
TABLE = load_data("breast-cancer")
LABELS = np.arange(200) % 2
WAVES = from_arrays(np.random.default_rng(0).normal(LABELS[:, None, None], 1, (200, 4, 16)), LABELS)


@pytest.fixture
def mx():
    from uci_har._mxnet import mx

    return mx


@pytest.fixture
def nn(mx):
    return mx.gluon.nn


@pytest.fixture
def network(nn):
    def build(*layers):
        net = nn.HybridSequential()
        net.add(*layers, nn.Dense(2))
        return net

    return build


def starting_weights(net, layer, seed=0):
    return train(net, TABLE, seed=seed, epochs=1, learning_rate=0).weights[layer.weight.name]


def test_it_trains_alike_on_both_engines_dropout_included(nn, network):
    net = network(nn.Dense(16, "relu"), nn.Dropout(0.3))
    first, second = (train(net, TABLE, engine=e, epochs=10) for e in ("mxnet", "xla"))
    x = TABLE.test.x
    np.testing.assert_allclose(first.probabilities(x), second.probabilities(x), atol=1e-3)
    assert evaluate(first, TABLE).accuracy > 0.93
    assert Graph.from_dict(json.loads(json.dumps(first.graph.to_dict()))) == first.graph


@pytest.mark.parametrize("operator", ["arctan", "LeakyReLU"])
def test_what_xla_lacks_is_named_and_mxnet_runs_it(nn, network, operator):
    net = network(nn.Dense(16), nn.HybridLambda("arctan") if operator == "arctan" else nn.GELU())
    with pytest.raises(HarError, match=f"lacks the operator {operator}"):
        train(net, TABLE, engine="xla")
    model = train(net, TABLE, epochs=10)
    assert model.provenance.engine == "mxnet"
    assert evaluate(model, TABLE).accuracy > 0.9


def test_the_wrong_number_of_outputs_is_refused(network):
    with pytest.raises(HarError, match=r"shape \(2,\); the labels need \(6,\)"):
        train(network(), "demo")


def test_dropout_inside_a_recurrent_layer_is_refused(mx, network):
    with pytest.raises(HarError, match="`dropout=` in LSTM"):
        train(network(mx.gluon.rnn.LSTM(4, 2, layout="NTC", dropout=0.5)), WAVES)


@pytest.mark.parametrize("multiplier", ["lr_mult", "wd_mult"])
def test_a_rate_or_decay_of_its_own_is_refused(nn, network, multiplier):
    setattr((layer := nn.Dense(4)).weight, multiplier, 0.1)
    with pytest.raises(HarError, match=f"{layer.weight.name} has an `lr_mult` or `wd_mult`"):
        train(network(layer), TABLE)


def test_a_block_that_asks_a_symbol_for_its_shape_is_refused(nn, network):
    with pytest.raises(HarError, match="cannot be traced"):
        train(network(nn.HybridLambda(lambda F, x: x.reshape((x.shape[0], -1)))), TABLE)


@pytest.mark.parametrize("in_units", [30, 0], ids=["known shape", "deferred"])
def test_frozen_weights_keep_their_values(mx, nn, network, engine, in_units):
    net = network(layer := nn.Dense(4, in_units=in_units))
    net.initialize()
    values = np.arange(120, dtype=np.float32).reshape(4, 30) / 100
    layer.weight.set_data(mx.nd.array(values))
    layer.weight.grad_req = "null"
    model = train(net, TABLE, epochs=2, engine=engine)
    np.testing.assert_array_equal(model.weights[layer.weight.name], values)
    assert model.weights[layer.bias.name].any()


@pytest.mark.parametrize("where", ["layer", "initialize"])
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("Normal", [0.5]),
        ("Uniform", [0.3]),
        ("Xavier", []),
        ("Xavier", ["gaussian", "out", 2]),
        ("MSRAPrelu", []),
        ("Constant", [0.7]),
    ],
)
def test_an_initialiser_gives_what_it_gives_in_gluon(mx, nn, network, where, name, arguments):
    initialiser = getattr(mx.init, name)(*arguments)
    net = network(
        layer := nn.Dense(600, weight_initializer=initialiser if where == "layer" else None)
    )
    if where == "initialize":
        net.initialize(initialiser)
    ours = starting_weights(net, layer)
    (plain := nn.Dense(600, in_units=30)).initialize(initialiser)
    theirs, quantiles = plain.weight.data().asnumpy(), [0.01, 0.25, 0.75, 0.99]
    np.testing.assert_allclose(np.quantile(ours, quantiles), np.quantile(theirs, quantiles), 0.12)


def test_an_initialiser_that_the_seed_cannot_decide_is_refused_with_a_way_round(mx, nn, network):
    net = network(layer := nn.Dense(8, weight_initializer=mx.init.Orthogonal()))
    with pytest.raises(HarError, match="starts from Orthogonal"):
        train(net, TABLE)
    net.initialize()
    net(mx.nd.array(TABLE.train.x))
    np.testing.assert_array_equal(starting_weights(net, layer), layer.weight.data().asnumpy())


def test_sizes_that_numpy_worked_out_serve_as_plain_numbers(nn, network):
    units = np.prod([2, 4])
    folded = nn.HybridLambda(lambda F, x: x.reshape((0, units // 2, 2)))
    model = train(network(nn.Dense(units), folded), TABLE, epochs=1)
    assert (8, TABLE.schema.shape[0]) in [weight.shape for weight in model.weights.values()]


def test_conv1d_with_batch_norm_and_prelu_trains_on_xla_and_is_named_on_mxnet(nn, network):
    net = network(nn.Conv1D(16, 3), nn.BatchNorm(), nn.PReLU(), nn.Conv1D(16, 3))
    assert evaluate(train(net, WAVES, epochs=10), WAVES).accuracy > 0.9
    try:
        model = train(net, WAVES, epochs=10, engine="mxnet")
    except HarError as error:  # with oneDNN, which the x86 wheel has
        assert "Conv1D followed by BatchNorm" in str(error)
    else:
        assert evaluate(model, WAVES).accuracy > 0.9


@pytest.mark.parametrize(
    "function",
    [lambda F, x: F.Pooling(x, kernel=2), lambda F, x: x.split(2, axis=2)[1]],
    ids=["a lone number for a kernel", "a split's second output"],
)
def test_it_trains_on_xla_and_exports(nn, network, tmp_path, function):
    pytest.importorskip("onnxruntime")
    model = train(network(nn.HybridLambda(function)), WAVES, epochs=60, engine="xla")
    assert evaluate(model, WAVES).roc_auc > 0.95
    assert export_onnx(model, tmp_path / "a.onnx") < 1e-5


def test_a_block_that_mixes_the_rows_of_a_batch_trains_alike_on_both_engines(mx, network):
    net = network(mx.gluon.rnn.LSTM(4))  # in its default layout, it runs along the batch
    first, second = (train(net, WAVES, engine=e, epochs=2) for e in ("mxnet", "xla"))
    for name, weight in first.weights.items():
        np.testing.assert_allclose(second.weights[name], weight, atol=1e-4)


@pytest.mark.parametrize(
    "message",
    [
        "BatchNorm is used in two places",
        "no parameter to train",
        "Embedding needs ids",
        "whether it is training",
        "returns 2 arrays",
        "is float64",
    ],
)
def test_what_would_quietly_train_in_another_way_is_refused(mx, nn, network, message):
    norm, frozen, pair = nn.BatchNorm(), network(), network()
    frozen.collect_params().setattr("grad_req", "null")
    pair.add(nn.HybridLambda(lambda F, x: (x, x)))
    nets = {
        "BatchNorm is used in two places": network(norm, nn.Dense(30), norm),
        "no parameter to train": frozen,
        "Embedding needs ids": network(nn.Embedding(10, 4)),
        "whether it is training": network(
            nn.HybridLambda(lambda F, x: 2 * x if mx.autograd.is_training() else x + 1)
        ),
        "returns 2 arrays": pair,
        "is float64": network(nn.Dense(3, dtype="float64")),
    }
    with pytest.raises(HarError, match=message):
        train(nets[message], TABLE)


def test_a_frozen_head_cannot_take_new_classes(nn, network):
    net = network(nn.Dense(4))
    net[-1].collect_params().setattr("grad_req", "null")
    more = from_arrays(WAVES.train.x, np.arange(len(WAVES.train)) % 3)
    with pytest.raises(HarError, match="cannot take new classes"):
        train(train(net, WAVES, epochs=1), more)


def test_a_copy_of_a_built_in_block_trains_exactly_as_that_recipe_does():
    from uci_har.models.motionnet import MotionNet

    data, options = load_data("demo"), {"epochs": 1, "filters": [8], "calibrate": False}
    data = replace(data, train=data.train[::40])
    own, built_in = (
        train(model, data, engine="mxnet", **options) for model in (MotionNet, "motionnet")
    )
    assert own.history == built_in.history


@pytest.mark.parametrize(
    ("in_units", "settings", "width"),
    [(0, {}, 32 * 42), (0, {"front_end": False}, 128 * 6), (128 * 6, {}, 128 * 6)],
    ids=["the front end", "opting out", "sizes fixed for plain windows"],
)
def test_what_an_instance_is_given_on_motion_windows(nn, in_units, settings, width):
    layer = type("Motion", (nn.Dense,), {})(6, in_units=in_units)  # a stage has that name too
    initial = initial_model(find_trainable(layer), load_data("demo"), settings)
    assert initial.graph.parameters[layer.weight.name].shape == (6, width)
    assert initial.recipe.settings["front_end"] == (width == 32 * 42)


def test_its_arguments_are_not_held_to_the_choices_of_built_in_networks(nn):
    def network(classes, *, head="mlp", layers=1):
        return nn.Dense(classes)

    settings = {"head": "linear", "layers": 0}
    recipe = initial_model(find_trainable(network), WAVES, settings).recipe
    assert settings.items() <= recipe.architecture.items()


def test_a_setting_that_misses_its_argument_of_that_name_is_announced(nn, caplog):
    def network(classes, *, embedding=8):
        return nn.Dense(classes)

    initial_model(find_trainable(network), WAVES, {"embedding": 4})
    assert "`embedding` sets the recipe's, not network's own" in caplog.text


@pytest.mark.parametrize("has_weights", [False, True])
def test_a_comparison_warns_of_a_block_that_has_weights_already(nn, caplog, has_weights):
    layer = nn.Dense(2, in_units=64)
    if has_weights:
        layer.initialize()
    compare([layer], WAVES, epochs=1, engine="mxnet")
    assert ("has weights already" in caplog.text) == has_weights


def test_a_last_softmax_is_refused(nn, network):
    net = network()
    net.add(nn.HybridLambda(lambda F, x: F.softmax(x)))
    with pytest.raises(HarError, match="ends in a softmax"):
        train(net, TABLE)


@pytest.mark.filterwarnings("ignore:.*unregistered container")
def test_layers_in_a_list_are_refused(nn):
    class Listed(nn.HybridBlock):
        def __init__(self, classes):
            super().__init__()
            self.hidden, self.head = [nn.Dense(4)], nn.Dense(classes)

        def hybrid_forward(self, F, x):
            return self.head(self.hidden[0](x))

    with pytest.raises(HarError, match="not in a list"):
        train(Listed, TABLE)


@pytest.mark.parametrize(
    "source",
    [
        "from layers import net",
        "def net():\n    import os, mxnet.gluon.nn as nn\n    return nn.Dense(2)",
    ],
    ids=["in a neighbouring file", "in a function"],
)
def test_a_users_code_may_import_mxnet_itself(script, tmp_path, source):
    (tmp_path / "layers.py").write_text("from mxnet import gluon\nnet = gluon.nn.Dense(2)\n")
    (tmp_path / "plain.py").write_text(source)
    options = ("--data", "breast-cancer", "--epochs", 1, "--engine", "mxnet")
    result = script("train", f"{tmp_path}/plain.py:net", *options)
    assert result.returncode == 0, result.stderr


def test_a_plain_import_of_a_missing_mxnet_says_how_to_install_it(script, tmp_path):
    (tmp_path / "plain.py").write_text("import mxnet")
    result = script("train", f"{tmp_path}/plain.py:net", "--data", "demo", without=["mxnet"])
    assert result.returncode == 2
    assert "pip install --no-deps mxnet" in result.stderr
