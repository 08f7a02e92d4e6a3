"""Replaying a tape must give what running the same step from Python gives, to the last bit."""

import math

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from rnnport import NetClassifier
from rnnport.net import native, sweep

SHAPES = {
    "small batches": (700, 30, (20, 7), 32),
    "shared steps": (700, 300, (200, 70), 128),
    "full batch": (3000, 260, (40,), "full"),
    "one of each": (60, 1, (1,), 1),
}


@pytest.fixture
def both_ways(monkeypatch):
    def fit(model, *data):
        replays, run = [], native.run
        monkeypatch.setattr(native, "run", lambda *args: replays.append(run(*args)))
        monkeypatch.setattr(sweep, "COMPILE_AFTER_SECONDS", math.inf)
        eager = model.fit(*data).theta_, model.history_
        assert not replays
        monkeypatch.setattr(sweep, "COMPILE_AFTER_SECONDS", 0)
        np.testing.assert_array_equal(model.fit(*data).theta_, eager[0])
        assert replays
        assert model.history_ == eager[1]

    return fit


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("dtype", "activation", "output", "solver"),
    [
        (np.float32, "relu", "softmax", "adam"),
        (np.float32, "logistic", "logistic", "sgd"),
        (np.float64, "leaky_relu", "logistic", "adam"),
        (np.float64, "tanh", "softmax", "sgd"),
    ],
)
def test_training(both_ways, shape, dtype, activation, output, solver):
    (m, n, hidden, batch), rng = SHAPES[shape], np.random.default_rng(0)
    model = NetClassifier(hidden, activation, output=output, solver=solver, batch_size=batch)
    model.set_params(keep_prob=0.8, max_iter=3, random_state=0)
    both_ways(model, rng.normal(size=(m, n)).astype(dtype), rng.integers(3, size=m), rng.random(m))


@pytest.mark.parametrize(
    "view",
    [np.asfortranarray, lambda X: X[::-1], lambda X: X[:, ::2], lambda X: X[::2, 5:]],
    ids=["by column", "reversed", "strided", "cut"],
)
@pytest.mark.parametrize("batch", [64, "full"])
def test_any_memory_layout(both_ways, view, batch):
    X = view(np.random.default_rng(0).normal(size=(4000, 300)))
    model = NetClassifier(20, batch_size=batch, max_iter=3, standardize=False, shuffle=False)
    both_ways(model.set_params(random_state=0), X, X[:, 0] > 0)


@pytest.mark.parametrize("threads", [1, 3])
def test_any_number_of_threads(both_ways, threads):
    X = np.random.default_rng(0).normal(size=(900, 300))
    with threadpool_limits(threads):
        both_ways(NetClassifier(300, batch_size=130, max_iter=2, random_state=0), X, X[:, 0] > 0)
        blas = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
        assert {pool["num_threads"] for pool in blas} == {threads}
