from dataclasses import replace

import numpy as np
import pytest

from tests.fitting import fitted
from uci_har import HarError, evaluate, from_arrays, load_data, train
from uci_har.data.sine import Sine
from uci_har.models.recipes import NAMES, find_recipe

VARIANTS = [(name, {}) for name in NAMES] + [
    pytest.param("gru", {"layers": 2, "head": "last", "units": 8}, marks=pytest.mark.mxnet)
]


@pytest.mark.parametrize(("name", "settings"), VARIANTS)
def test_engines_agree_in_outputs_gradients_and_first_steps(reference, challenger, name, settings):
    recipe = find_recipe(name).with_settings(epochs=1, batch_size=16, **settings)
    data = load_data("demo", recipe.view)
    rows = data.train[::70]
    # After one plain SGD step at a rate of 1, weights differ by just as much as gradients do.
    one_step = replace(recipe, optimizer="sgd", schedule="constant", learning_rate=1.0)
    # Adam would blow a gradient that is nothing but rounding error up into a full step.
    steps = replace(recipe, epsilon=max(recipe.epsilon, 1e-4))
    for variant, pool, tolerance in [(one_step, rows[::4], 1e-4), (steps, rows, 1e-3)]:
        ours, theirs = (fitted(variant, data, e, pool) for e in (challenger, reference))
        for key, expected in theirs.weights.items():
            np.testing.assert_allclose(ours.weights[key], expected, atol=tolerance, err_msg=key)
        assert ours.history[0].loss == pytest.approx(theirs.history[0].loss, abs=1e-4)
    probabilities = [theirs.probabilities(rows.x, engine) for engine in (challenger, reference)]
    np.testing.assert_allclose(*probabilities, atol=1e-4)


@pytest.mark.optimised
def test_attention_finds_the_flat_stretch():
    sine = Sine(count=2000, length=160, flat_length=[20, 40])
    data, flat = sine.dataset(), sine.generate()[1][1600:]
    model = train("attention", data, epochs=14)
    weights = model.outputs(data.test.x, "attention")["attention"]
    touched = flat.reshape(len(flat), weights.shape[1], -1).any(axis=2)[data.test.y == 1]
    assert evaluate(model, data).accuracy > 0.9775
    # Even weights give 1. Eight seeds gave 1.3 to 3.4, and rounding moves it as a seed does.
    assert (weights[data.test.y == 1] * touched).sum(1).mean() / touched.mean() > 1.25


def test_the_per_step_head_learns_to_remember_and_ignores_unlabelled_steps():
    x = np.random.default_rng(0).choice([-1.0, 1.0], (400, 12, 1))
    y = np.roll(x[..., 0] > 0, 2, axis=1).astype(int)  # the sign two steps ago
    y[:, :2] = -1
    data = from_arrays(x, y)
    scores = evaluate(train("gru", data, epochs=40), data)
    assert scores.accuracy > 0.99
    assert np.sum(scores.confusion) == 10 * len(data.test)


def test_the_embedding_learns_which_tokens_matter():
    tokens = np.random.default_rng(0).integers(0, 30, (800, 10))
    data = from_arrays(tokens, np.isin(tokens, [7, 19]).any(axis=1), tokens=True)
    model = train("lstm", data, epochs=20)
    assert evaluate(model, data).accuracy > 0.97
    with pytest.raises(HarError, match="from 0 to 29"):
        model.predict(tokens + 1)


def test_linear_is_within_a_point_of_logistic_regression_on_breast_cancer():
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    splits = [load_data("breast-cancer", split_seed=seed) for seed in range(10)]
    peer = make_pipeline(StandardScaler(), LogisticRegression())
    theirs = [peer.fit(d.train.x, d.train.y).score(d.test.x, d.test.y) for d in splits]
    ours = [evaluate(train("linear", data), data).accuracy for data in splits]
    assert np.mean(ours) > np.mean(theirs) - 0.01


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["lstm", "--data", "breast-cancer"], "lstm reads sequences"),
        (["lstm", "--data", "demo", "--set", "head=step"], "a label per step"),
        (["lstm", "--data", "demo", "--set", "unit=3"], "Did you mean 'units'"),
        (["lstm", "--data", "demo", "--set", "cell=foo"], "Choose from rnn, gru, lstm"),
        (["lstm", "--data", "demo", "--set", "units=0"], "units should be from 1"),
        (["lstm", "--data", "demo", "--set", "units=big"], "units cannot be 'big'"),
        (["lsmt", "--data", "demo"], "no model named 'lsmt'"),
        (["mlp", "--data", "demo", "--learning-rate", "1e6"], "diverged in epoch 1"),
        (["mlp", "--data", "demo", "--learning-rate", "1e6", "--engine", "mxnet"], "diverged"),
    ],
)
def test_a_setting_that_cannot_work_is_explained(cli, request, arguments, message):
    if "mxnet" in arguments:
        request.getfixturevalue("mxnet")
    result = cli("train", *arguments)
    assert result.status == 2 and message in result.err


def test_the_pairs_answer_is_the_mean_of_its_votes_also_with_a_class_fewer():
    data = load_data("demo")
    model = train(
        "motionnet-large", replace(data, train=data.train[::20]), epochs=1, calibrate=False
    )
    rows = data.test[data.test.y < 5][::20]
    fewer = replace(
        data,
        train=rows,
        test=rows[:0],
        schema=replace(data.schema, classes=data.schema.classes[:5]),
    )
    adapted = train(model, fewer, epochs=1, calibrate=False)
    outputs = adapted.outputs(rows.x, "logits", "votes")
    assert outputs["votes"].shape == (len(rows), 2, 5)
    np.testing.assert_allclose(outputs["votes"].mean(axis=1), outputs["logits"], atol=1e-5)
