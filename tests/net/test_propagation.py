import operator

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rnnport.net.activations import ACTIVATIONS
from rnnport.net.dropout import draw_masks
from rnnport.net.initial import initial_weights
from rnnport.net.layout import Network, Weights
from rnnport.net.objective import BlockSum, Dropout, Objective
from rnnport.net.operations import product
from rnnport.net.rows import Rows
from tests.differences import central_differences


def problem(activations, output):
    rng = np.random.default_rng(1)
    network = Network((3, 17, 4, 3), activations, output)
    rows = Rows(rng.normal(size=(9, 3)), rng.integers(3, size=9), 3, weights=rng.random(9))
    return network, BlockSum(network, rows, 0), rng.normal(0, 0.5, network.n_weights)


@pytest.mark.parametrize("output", ["logistic", "softmax"])
@pytest.mark.parametrize("names", [*((a, a) for a in ACTIVATIONS), ("relu", "tanh")], ids=str)
class TestGradients:
    def test_with_weights_and_penalty(self, names, output):
        _, summer, theta = problem(names, output)
        objective = Objective(summer, 0.2)
        numeric = central_differences(objective.cost, theta)
        np.testing.assert_allclose(objective.gradient(theta), numeric, rtol=0, atol=1e-8)

    def test_with_a_fixed_dropout_mask(self, names, output):
        network, summer, theta = problem(names, output)

        def sums(flat, dropout=Dropout((0.6, 0.8), (5,))):  # noqa: B008
            return summer(Weights(network, flat), True, dropout)

        numeric = central_differences(lambda flat: sums(flat).loss, theta)
        np.testing.assert_allclose(sums(theta).gradient, numeric, rtol=0, atol=1e-8)
        assert sums(theta).loss != sums(theta, None).loss


def test_relu_has_slope_0_at_0():
    network = Network((1, 1, 2), ("relu",), "softmax")
    objective = Objective(BlockSum(network, Rows(np.ones((1, 1)), np.array([0]), 2), 0), 0)
    assert objective.gradient(np.array([0.0, 0, 0, 0, 1, -1]))[:2].tolist() == [0, 0]


def test_masks_are_inverted_and_only_for_hidden_layers():
    network = Network((5, 40, 30, 2), ("relu", "relu"), "softmax")
    first, second = draw_masks(network, (0.8, 1), 5000, float, 0)
    assert (second, first.shape, np.unique(first).tolist()) == (None, (5000, 40), [0, 1.25])
    assert first.mean() == pytest.approx(1, abs=0.005)  # 4.5 standard errors


@pytest.mark.parametrize(("rule", "sd"), [("he", 0.05), ("gaussian", 0.1), ("xavier", 0.002**0.5)])
def test_initial_weights(rule, sd):
    network = Network((800, 200), (), "softmax")
    matrix = network.matrices(initial_weights(network, rule, np.random.default_rng(0)))[0]
    assert matrix[1:].std() == pytest.approx(sd, rel=0.01)  # 5 standard errors
    assert matrix[0].any() == (rule == "xavier")


@given(
    st.tuples(*[st.integers(1, 300)] * 3), st.integers(1, 3), st.text("CF", min_size=3, max_size=3)
)
def test_a_tiled_product_is_the_product(sizes, pieces, orders):
    (m, k, n), rng = sizes, np.random.default_rng(0)
    shapes = zip([(m, k), (k, n), (m, n)], orders, strict=True)
    a, b, out = (np.array(rng.integers(9, size=shape), float, order=o) for shape, o in shapes)
    product(operator.call, a, b, out, pieces)
    np.testing.assert_array_equal(out, a @ b)
