import tracemalloc

import numpy as np
import pytest
from scipy.sparse import csr_array

from rnnport.engine.work import CALL_WORK, step_work
from rnnport.net.layout import Network
from rnnport.net.updates import Descent, State
from rnnport.training.backends import Backend
from rnnport.training.batches import chunk_rows
from rnnport.training.descent import epochs
from rnnport.training.inference import ForwardPass
from rnnport.training.rows import Rows, Scaling


@pytest.mark.parametrize("backend", Backend)
@pytest.mark.parametrize("size", [500, 1000])
def test_sparse_rows_take_memory_by_values_and_weights(size, backend):
    rng, n = np.random.default_rng(0), 2**20
    X = csr_array((np.ones(10_000), rng.integers(n, size=10_000), np.arange(1001) * 10), (1000, n))
    network, scaling = Network((n, 2), (), "softmax"), Scaling(np.full(n, 0.01), np.ones(n))
    theta, rows = np.zeros(network.n_weights), Rows(X, np.arange(1000) % 2, 2, scaling=scaling)
    plan, state = Descent("sgd", 0.01, 0, ()), State(network, float)
    tracemalloc.start()
    costs = [cost for cost, _ in epochs(network, rows, theta, state, plan, size, 2, rng, backend)]
    ForwardPass(network, theta, scaling)(X, np.positive)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.isfinite(costs).all()
    assert peak < 2**29  # one dense block of 256 rows would be 2 ** 31


@pytest.mark.parametrize("store", [np.asarray, csr_array])
def test_prediction_names_the_first_bad_value(store):
    X, network = np.ones((100_000, 3)), Network((3, 40, 2), ("tanh",), "softmax")
    X[[30_000, 90_000], [2, 0]] = np.inf
    with pytest.raises(ValueError, match="row 30001, column 3"):
        ForwardPass(network, np.ones(network.n_weights))(store(X), np.positive)


@pytest.mark.parametrize("backend", Backend)
@pytest.mark.parametrize("size", [16, 40])
def test_duplicate_entries_count_as_their_sum(size, backend):
    rng = np.random.default_rng(0)
    words = csr_array((np.ones(480), rng.integers(6, size=480), np.arange(41) * 12), (40, 6))
    network = Network((6, 5, 2), ("tanh",), "softmax")
    scaling = Scaling(np.full(6, 2.0), np.full(6, 1.5))
    results = []
    for X in (words, words.toarray()):
        theta = np.linspace(-1, 1, network.n_weights)
        rows = Rows(X, np.arange(40) % 2, 2, scaling=scaling)
        plan, state = Descent("sgd", 0.1, 0, (1,), shuffle=False), State(network, float)
        list(epochs(network, rows, theta, state, plan, size, 2, rng, backend))
        results.append(ForwardPass(network, theta, scaling)(X, np.positive))
    np.testing.assert_allclose(*results, rtol=0, atol=1e-14)
    assert words.nnz == 480  # the caller's matrix is as it was


def test_a_chunk_of_tiny_batches_is_short_enough_to_interrupt():
    network = Network((4, 1000, 1000, 2), ("relu",) * 2, "softmax")
    rows = Rows(np.zeros((25_000, 4)), np.zeros(25_000, int), 2)
    assert chunk_rows(network, rows, 8) // 8 * step_work(network, rows, 8) <= CALL_WORK
