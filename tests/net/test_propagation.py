import numpy as np
import pytest

from rnnport.net.activations import ACTIVATIONS, Activation
from rnnport.net.dropout import Dropout, mask
from rnnport.net.initial import initial_weights
from rnnport.net.layout import Network
from rnnport.net.losses import OUTPUTS, squared_error
from rnnport.net.operations import NARROW, product
from rnnport.net.propagation import Formulas, backward, forward
from rnnport.training.backends import Backend, summed_loss
from rnnport.training.cost import Cost
from rnnport.training.rows import Rows
from tests.differences import central_differences


def problem(activations, output):
    rng = np.random.default_rng(1)
    network = Network((3, 17, 4, 3), activations, output)
    y = rng.normal(size=(9, 3)) if output == "linear" else rng.integers(3, size=9)
    rows = Rows(rng.normal(size=(9, 3)), y, 3, weights=rng.random(9))
    return summed_loss(network, rows, Backend.NUMPY), rng.normal(0, 0.5, network.n_weights)


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("names", [*((a, a) for a in ACTIVATIONS), ("relu", "tanh")], ids=str)
class TestGradients:
    def test_with_weights_and_penalty(self, names, output):
        total, theta = problem(names, output)
        objective = Cost(total, 0.2)
        numeric = central_differences(objective.cost, theta)
        np.testing.assert_allclose(objective.gradient(theta), numeric, rtol=0, atol=1e-8)

    def test_with_a_fixed_dropout_mask(self, names, output):
        total, theta = problem(names, output)
        dropout = Dropout((0.6, 0.8), 5)
        numeric = central_differences(lambda flat: total(flat, False, dropout).loss, theta)
        np.testing.assert_allclose(total(theta, True, dropout).gradient, numeric, rtol=0, atol=1e-8)
        assert total(theta, False, dropout).loss != total(theta, False).loss


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_any_activation_under_squared_error(name):
    rng, network = np.random.default_rng(0), Network((3, 4, 2), ("tanh",), "linear")
    f = Formulas.of([ACTIVATIONS["tanh"]], squared_error(ACTIVATIONS[name]))
    X, t, (theta, gradient) = rng.normal(size=(5, 3)), rng.random((5, 2)), rng.normal(size=(2, 26))
    values, z = forward(f, network.layers(theta), X)
    backward(f, network.layers(theta), X, values, f.delta(z, t), network.layers(gradient))
    numeric = central_differences(
        lambda flat: f.loss(forward(f, network.layers(flat), X)[1], t).sum(), theta
    )
    np.testing.assert_allclose(gradient, numeric, rtol=0, atol=1e-8)


def test_a_slope_may_take_z(monkeypatch):
    monkeypatch.setitem(ACTIVATIONS, "sine", Activation(np.sin, np.cos, slope_takes_z=True))
    total, theta = problem(("sine", "sine"), "softmax")
    dropout = Dropout((0.6, 0.8), 5)
    numeric = central_differences(lambda flat: total(flat, False, dropout).loss, theta)
    np.testing.assert_allclose(total(theta, True, dropout).gradient, numeric, rtol=0, atol=1e-8)


@pytest.mark.parametrize("columns", [1, NARROW - 1, NARROW])
def test_a_product_is_the_same_however_it_is_stored(columns):
    a, b = np.arange(12.0).reshape(4, 3), np.arange(3.0 * columns).reshape(3, columns)
    np.testing.assert_array_equal(product(a, b), a @ b)


def test_relu_has_slope_0_at_0():
    network = Network((1, 1, 2), ("relu",), "softmax")
    objective = Cost(
        summed_loss(network, Rows(np.ones((1, 1)), np.array([0]), 2), Backend.NUMPY), 0
    )
    assert objective.gradient(np.array([0.0, 0, 0, 0, 1, -1]))[:2].tolist() == [0, 0]


def test_masks_are_inverted_and_do_not_depend_on_the_blocks():
    draws = Dropout((0.8,), 0).draws(slice(0, 5000), 40)
    assert np.unique(mask(draws, 0.8)).tolist() == [0, 1.25]
    assert mask(draws, 0.8).mean() == pytest.approx(1, abs=0.005)  # 4.5 standard errors
    assert (mask(draws, 1.0) == 1).all()
    np.testing.assert_array_equal(Dropout((0.8,), 0, 100).draws(slice(7, 9), 40), draws[107:109])


@pytest.mark.parametrize(("rule", "sd"), [("he", 0.05), ("gaussian", 0.1), ("xavier", 0.002**0.5)])
def test_initial_weights(rule, sd):
    network = Network((800, 200), (), "softmax")
    matrix = network.matrices(initial_weights(network, rule, np.random.default_rng(0)))[0]
    assert matrix[1:].std() == pytest.approx(sd, rel=0.01)  # 5 standard errors
    assert matrix[0].any() == (rule == "xavier")
