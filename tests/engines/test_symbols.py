import numpy as np
import pytest

from uci_har.engines.symbols import Tape

X = np.random.default_rng(0).normal(size=(1, 5, 3)).astype(np.float32)
FUNCTIONS = {
    "arithmetic": lambda x: (2 - x) * x[0, 1] / (1 + np.abs(x)) ** 1.5,
    "slices": lambda x: x[:, 1:-1, None, -1] + x[..., 0, :2].sum(),
    "mask": lambda x: x[0][:, np.array([True, False, True])],
    "truths": lambda x: ((x > 0) & ~(x >= 1) | (x < -1)).any(axis=2),
    "where": lambda x: np.where(x[..., :1] > 0, x, 7) + np.where(x.max() > 0, 1, 2),
    "choose": lambda x: np.choose(x[0].argmax(1), np.array([4, 9, 2])) == 9,
    "products": lambda x: np.arange(5) @ x @ x[0].swapaxes(0, 1) @ np.arange(5),
    "joins": lambda x: np.column_stack([x[0], x[0, :, 0], np.hstack([x[0], np.ones((5, 1))])]),
    "statistics": lambda x: x.std(1) + np.linalg.norm(x, axis=1) + np.cumsum(x, axis=1).mean(1),
    "nearest": lambda x: np.partition(x[0].swapaxes(0, 1), 1, axis=1)[:, :2].sum(1),
    "angles": lambda x: np.floor(np.degrees(np.arccos(x.clip(-0.9, 0.9)))),
}


def test_traced_code_gives_what_numpy_gives(engine):
    tape = Tape()
    x = tape.input("x", X.shape)
    symbols = {name: function(x) for name, function in FUNCTIONS.items()}
    found = engine.predictor(tape.graph(symbols), tape.weights)(x=X)
    for name, function in FUNCTIONS.items():
        assert symbols[name].shape == np.shape(function(X)), name
        np.testing.assert_allclose(found[name], function(X), 1e-5, 1e-5, err_msg=name)


@pytest.mark.parametrize("function", [bool, np.asarray, lambda x: x[:, ::2], np.median])
def test_what_cannot_be_recorded_is_an_error_and_not_a_constant(function):
    with pytest.raises(TypeError):
        function(Tape().input("x", X.shape))
