import jax
import numpy as np
import pytest

from tests.operator_cases import CASES, build
from uci_har.engines.xla.operators import OPERATORS, evaluate

pytestmark = pytest.mark.mxnet


@pytest.mark.parametrize("case", CASES)
def test_an_operator_matches_mxnet_in_values_gradients_and_running_statistics(case):
    from uci_har._mxnet import mx

    symbol, graph, values = build(case)
    arrays = {name: mx.nd.array(value) for name, value in values.items()}
    gradients = {name: arrays[name].zeros_like() for name in symbol.list_arguments()}
    executor = symbol.bind(mx.cpu(), arrays, gradients, aux_states=arrays)
    expected = [output.asnumpy() for output in executor.forward(is_train=True)]
    pulls = [np.random.default_rng(1).normal(size=o.shape).astype(np.float32) for o in expected]
    executor.backward([mx.nd.array(pull) for pull in pulls])

    def pulled(variables):
        outputs, statistics = evaluate(graph, variables, training=True)
        pairs = zip(outputs.values(), pulls, strict=True)
        return sum((output * pull).sum() for output, pull in pairs), (outputs, statistics)

    ours, (outputs, statistics) = jax.jit(jax.grad(pulled, has_aux=True))(values)
    for name, wanted in zip(graph.outputs, expected, strict=True):
        np.testing.assert_allclose(outputs[name], wanted, 1e-4, 1e-5)
        assert outputs[name].shape == wanted.shape
    for name, gradient in gradients.items():
        np.testing.assert_allclose(ours[name], gradient.asnumpy(), 1e-4, 1e-4, err_msg=name)
    for name in symbol.list_auxiliary_states():
        np.testing.assert_allclose(statistics[name], arrays[name].asnumpy(), 1e-5)


def test_every_operator_has_a_case():
    used = {node.op for case in CASES for node in build(case)[1].nodes.values()}
    assert set(OPERATORS) == used - {"null"}
