import numpy as np
import pytest
from sklearn.neural_network import MLPRegressor

from rnnport.net.layout import Network
from rnnport.net.updates import Descent, State
from rnnport.training.backends import Backend
from rnnport.training.descent import epochs
from rnnport.training.rows import Rows

NETWORK = Network((4, 5, 2), ("tanh",), "linear")


@pytest.fixture
def rows():
    X = np.random.default_rng(0).normal(size=(50, 4))
    return Rows(X, np.sin(X[:, :2]), 2)


def train(rows, theta, plan, size, backend=Backend.NUMPY):
    state, rng = State(NETWORK, float), np.random.default_rng(0)
    return list(epochs(NETWORK, rows, theta, state, plan, size, 3, rng, backend))


def flat(model):
    layers = zip(model.intercepts_, model.coefs_, strict=True)
    return np.concatenate([np.vstack(layer).ravel() for layer in layers])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("size", [16, 50])
@pytest.mark.parametrize(("solver", "nesterov"), [("adam", False), ("sgd", False), ("sgd", True)])
def test_the_rules_are_scikit_learns(rows, solver, nesterov, size):
    model = MLPRegressor(hidden_layer_sizes=5, activation="tanh", solver=solver, batch_size=size)
    model.set_params(alpha=0, shuffle=False, epsilon=0.1, nesterovs_momentum=nesterov)
    model.set_params(learning_rate_init=0.05, warm_start=True, max_iter=1, random_state=0)
    theta = flat(model.fit(rows.X, rows.y))
    model.set_params(max_iter=3).fit(rows.X, rows.y)
    train(rows, theta, Descent(solver, 0.05, 0, (1,), False, 0.9, nesterov, epsilon=0.1), size)
    np.testing.assert_allclose(theta, flat(model), rtol=0, atol=1e-14)


def test_annealing_scales_each_epochs_rate(rows):
    theta = np.linspace(-1, 1, NETWORK.n_weights)
    plan = Descent("sgd", 0.1, 0, (1,), anneal=lambda epoch: epoch == 0)
    costs = [cost for cost, _ in train(rows, theta, plan, 50)]
    assert costs[0] > costs[1] == costs[2]


@pytest.mark.parametrize("backend", Backend)
@pytest.mark.parametrize("size", [16, 50])
@pytest.mark.parametrize("rate", [30, 1e200])
def test_divergence_is_an_error(rows, size, backend, rate):
    theta = np.linspace(-1, 1, NETWORK.n_weights)
    with pytest.raises(ValueError, match="diverged"):
        train(rows, theta, Descent("sgd", rate, 0, (1,)), size, backend)
