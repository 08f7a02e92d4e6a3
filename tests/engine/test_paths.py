"""The compiled path against NumPy's, for every activation, output and rule that net/ names."""

import inspect
import time
from dataclasses import replace

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba.core.registry import cpu_target
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from rnnport.engine import first_layer, loss, steps, tasks, workspace
from rnnport.net import operations
from rnnport.net.activations import ACTIVATIONS
from rnnport.net.dropout import Dropout
from rnnport.net.initial import initial_weights
from rnnport.net.layout import Network
from rnnport.net.losses import OUTPUTS
from rnnport.net.propagation import Formulas
from rnnport.net.updates import Descent, Optimizer, State
from rnnport.training import descent
from rnnport.training.backends import Backend, summed_loss
from rnnport.training.descent import epochs
from rnnport.training.rows import Rows, Scaling

NUMPY, COMPILED = Backend.NUMPY, Backend.COMPILED
each_type = pytest.mark.parametrize("dtype", [np.float32, np.float64])


def problem(sizes, n=70, name="tanh", output="softmax", dtype=np.float64, share=1.0):
    rng, k = np.random.default_rng(0), sizes[-1]
    network = Network(sizes, (name,) * (len(sizes) - 2), output)
    X = rng.normal(size=(n, sizes[0])) * (rng.random((n, sizes[0])) < share)
    y = rng.normal(size=(n, k)) if output == "linear" else rng.integers(k, size=n)
    theta = initial_weights(network, "xavier", rng).astype(dtype)
    return network, Rows(X.astype(dtype), y, k, dtype, rng.random(n)), theta


def assert_close(found, expected, dtype):
    """Measured: the paths differ by at most 13 rounding units of the largest value."""
    bound = 50 * np.finfo(dtype).eps * np.abs(expected).max()
    np.testing.assert_allclose(found, expected, rtol=0, atol=bound)


def assert_same_sums(network, rows, theta, dropout=None, reference=None):
    plain = summed_loss(network, reference or rows, NUMPY)
    fast = summed_loss(network, rows, COMPILED)
    unkept = summed_loss(network, rows, NUMPY, keep=False)
    expected = plain(theta, True, dropout)
    assert fast(theta, False, dropout).loss == fast(theta, True, dropout).loss
    for found in (fast(theta, True, dropout), unkept(theta, True, dropout)):
        for a, b in zip(found, expected, strict=True):
            assert_close(a, b, rows.dtype)


@each_type
@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("name", ACTIVATIONS)
def test_every_formula(name, output, dtype):
    network, rows, theta = problem((5, 19, 7, 3), name=name, output=output, dtype=dtype)
    assert_same_sums(network, rows, theta)
    assert_same_sums(network, rows, theta, Dropout((0.7, 1), 3))


@each_type
@given(
    st.tuples(st.integers(1, 300), st.lists(st.integers(1, 150), max_size=2), st.integers(2, 40)),
    st.integers(1, 400),
    st.sampled_from([0.02, 0.2, 1]),
    st.sampled_from([np.asarray, np.asfortranarray, csr_array]),
    st.booleans(),
)
def test_any_shape_and_storage(dtype, sizes, n, share, store, scaled):
    network, rows, theta = problem((sizes[0], *sizes[1], sizes[2]), n, dtype=dtype, share=share)
    if scaled:
        mean, scale = np.random.default_rng(0).uniform(0.5, 2, (2, sizes[0])).astype(dtype)
        rows = replace(rows, scaling=Scaling(mean - 0.5, scale + 0.5))
    rows = replace(rows, subset=np.arange(n)[::-2], weights=rows.weights if n % 2 else None)
    assert_same_sums(network, replace(rows, X=store(rows.X)), theta, reference=rows)


@pytest.mark.parametrize(("kind", "offset"), [(np.uint8, 0), (np.float64, 1e9), (np.float32, 1e6)])
def test_conversion_and_a_large_mean_among_zeros(kind, offset):
    network, rows, theta = problem((80, 8, 3), dtype=np.float32, share=0.1)
    X = np.abs(rows.X * 3).round().astype(kind)
    X[:, 0] += kind(offset)
    scaling = Scaling(
        X.mean(axis=0).astype(kind if offset else np.float32), np.ones(80, np.float32)
    )
    assert_same_sums(network, replace(rows, X=X, scaling=scaling), theta)


@pytest.mark.parametrize("store", [np.asarray, csr_array])
def test_many_chunks_and_parts(store, monkeypatch):
    monkeypatch.setattr(loss, "CALL_WORK", 10**7)
    monkeypatch.setattr(loss, "KEEP_BYTES", 0)
    network, rows, theta = problem((100, 90, 4), 9001, share=0.2)
    assert_same_sums(network, replace(rows, X=store(rows.X)), theta, Dropout((0.5,), 1))


@pytest.mark.parametrize("sizes", [(5, 19, 7, 3), (400, 200, 3)])
def test_a_slope_that_takes_z(sizes, monkeypatch):
    """Tanh's slope is not meant for z, but both back ends must do the same with it."""
    network, rows, theta = problem(sizes)
    plan = Descent("sgd", 0.01, 0, (0.8,) * len(network.activations))
    usual = train(network, rows, theta, plan, 32, NUMPY)[0]
    formulas = Formulas.named_by(network)._replace(slope_takes_z=[True] * len(plan.keep))
    monkeypatch.setattr(Formulas, "named_by", lambda network: formulas)
    fast, plain = (
        train(network, rows, theta, plan, 32, backend)[0] for backend in (COMPILED, NUMPY)
    )
    assert_close(fast, plain, rows.dtype)
    assert not np.allclose(plain, usual)


def test_every_operation_has_a_compiled_twin():
    context = cpu_target.typing_context
    context.refresh()
    for _, operation in inspect.getmembers(operations, inspect.isfunction):
        assert isinstance(context.resolve_value_type(operation), numba.types.Function)


def test_saturated_logits():
    for output in ("logistic", "softmax"):
        network, rows, theta = problem((5, 4, 3), name="logistic", output=output)
        network.layers(theta)[-1].bias[:] = 1000, -1000, 40
        assert_same_sums(network, rows, theta)


def train(network, rows, theta, plan, size, backend):
    theta, state = theta.copy(), State(network, rows.dtype)
    history = [
        *epochs(network, rows, theta, state, plan, size, 2, np.random.default_rng(0), backend)
    ]
    return theta, state.first, state.second, np.array(history)


@pytest.mark.parametrize(("solver", "nesterov"), [("adam", False), ("sgd", False), ("sgd", True)])
@pytest.mark.parametrize(
    ("sizes", "size", "share"),
    [
        ((9, 20, 3), 16, 1),
        ((300, 200, 3), 128, 1),
        ((400, 200, 3), 128, 1),
        ((400, 200, 3), 128, 0.1),
        ((300, 200, 3), 128, 0.1),
        ((401, 170, 3), 33, 1),
        ((9000, 8, 2), 50, 0.05),
        ((9, 7300, 2), 7, 1),
        ((9000, 40, 2), 64, 0),
    ],
)
def test_every_rule(solver, nesterov, sizes, size, share, monkeypatch):
    monkeypatch.setattr(steps, "CORES", 3)
    monkeypatch.setattr(workspace, "CORES", 3)
    network, rows, theta = problem(sizes, 257, share=share or 0.01)  # the last batch has one row
    rows = rows if share else replace(rows, X=csr_array(rows.X))
    plan = Descent(solver, 0.01, 0.01, (0.8,), True, 0.9, nesterov, epsilon=1e-3)
    fast = train(network, rows, theta, plan, size, COMPILED)
    for found, expected in zip(fast, train(network, rows, theta, plan, size, NUMPY), strict=True):
        assert_close(found, expected, rows.dtype)


@pytest.mark.parametrize("share", [0.1, 1])
@pytest.mark.parametrize("sizes", [(80, 9, 3), (400, 200, 3)])
def test_steps_through_many_chunks(sizes, share, monkeypatch):
    monkeypatch.setattr(descent, "chunk_rows", lambda *_: 64)
    network, rows, theta = problem(sizes, 300, share=share)
    plan = Descent("sgd", 0.01, 0, (0.8,))
    fast, plain = (train(network, rows, theta, plan, 32, n)[0] for n in (COMPILED, NUMPY))
    assert_close(fast, plain, rows.dtype)


@pytest.mark.parametrize(("store", "early"), [(np.asarray, True), (csr_array, False)])
@pytest.mark.parametrize("share", [0.1, 1])
def test_a_late_or_early_first_layer_gives_what_a_plain_one_does(store, early, share, monkeypatch):
    network, rows, theta = problem((400, 200, 3), 100, share=share)
    rows = replace(rows, X=store(rows.X))
    plan = Descent("sgd", 0.01, 0.01, (1,))
    optimizer = Optimizer(network, theta, State(network, float), plan)
    first = steps.CompiledSteps(network, rows, 32, optimizer).first
    assert (first.deltas.size > 0, first.results.size > 0) == (True, early)
    scheduled = train(network, rows, theta, plan, 32, COMPILED)[0]
    monkeypatch.setattr(first_layer, "LATE_WEIGHTS", np.inf)
    assert_close(scheduled, train(network, rows, theta, plan, 32, COMPILED)[0], rows.dtype)


def stored_oddly(X, folder):
    """The same whole numbers, in each of the ways that a caller may hold them."""
    np.save(folder / "X.npy", X)
    yield np.load(folder / "X.npy", mmap_mode="r")
    yield np.asfortranarray(X)
    yield np.repeat(X[::-1], 2, axis=1)[::-1, ::2]
    yield np.frombuffer(b" " + X.tobytes(), X.dtype, offset=1).reshape(X.shape)
    yield from (X.astype(kind) for kind in (np.uint8, np.int64, np.float16, ">f8"))
    # Each value in two halves, with unsorted int64 indices.
    i, j = np.repeat(np.nonzero(X[:, ::-1]), 2, axis=1)
    j, bounds = X.shape[1] - 1 - j, np.searchsorted(i, np.arange(len(X) + 1))
    yield csr_array((X[i, j] / 2, j, bounds), X.shape)


@pytest.mark.parametrize("share", [0, 0.1, 1])
@pytest.mark.parametrize(
    ("sizes", "n", "size"),
    [
        ((1, 1, 1), 1, 1),
        ((1, 2), 3, 2),
        ((67, 33, 1, 17), 41, 20),
        ((263, 251, 5), 3, 1),
        ((263, 251, 5), 41, 13),
        ((263, 251, 5), 251, 125),
    ],
)
def test_awkward_input(sizes, n, size, share, tmp_path):
    network, rows, theta = problem(sizes, n, output="logistic", share=share)
    X = np.abs(rows.X * 2).round()
    X[1::3], rows.weights[1:27] = 0, 0
    mean, scale = np.random.default_rng(0).uniform(0.5, 2, (2, sizes[0]))
    rows = replace(rows, X=X, scaling=Scaling(mean - 0.5, scale + 1))
    plan = Descent("sgd", 0.01, 0.01, (0.8,) * (len(sizes) - 2), True, 0.9)
    expected = train(network, rows, theta, plan, size, NUMPY)
    for stored in (X, *stored_oddly(X, tmp_path)):
        found = train(network, replace(rows, X=stored), theta, plan, size, COMPILED)
        for a, b in zip(found, expected, strict=True):
            assert_close(a, b, rows.dtype)


@each_type
@pytest.mark.parametrize("size", [32, 300])
def test_divergence_is_reported(size, dtype):
    network, rows, theta = problem((400, 200, 3), 300, "relu", "linear", dtype, 0.1)
    with pytest.raises(ValueError, match="diverged"):
        train(network, rows, theta, Descent("sgd", 1e30, 0, (1,)), size, COMPILED)


def test_a_task_that_runs_out_of_memory_leaves_no_thread_asleep(monkeypatch):
    network, rows, theta = problem((300, 200, 3), 300)
    run, failed = tasks.run, []

    def failing(space, feed, first, update, phases, thread):
        if thread == 0 and not failed:
            failed.append(thread)
            phases.progress[-2, 0] = 1  # taken, and never to be done
            time.sleep(0.05)
            raise MemoryError
        run(space, feed, first, update, phases, thread)

    monkeypatch.setattr(tasks, "run", failing)
    monkeypatch.setattr(steps, "CORES", 2)
    with threadpool_limits(2), pytest.raises(MemoryError):
        train(network, rows, theta, Descent("sgd", 0.1, 0, (1,)), 128, COMPILED)


def test_a_huge_batch_takes_several_rounds(monkeypatch):
    monkeypatch.setattr(steps, "CALL_WORK", 10**7)
    network, rows, theta = problem((400, 200, 3), 1001)
    fast, plain = (
        train(network, rows, theta, Descent("sgd", 0.1, 0, (0.8,)), 500, n)[0]
        for n in (COMPILED, NUMPY)
    )
    assert_close(fast, plain, rows.dtype)


@pytest.mark.parametrize("size", [32, 128, 2000])
def test_the_same_call_gives_the_same_bits_on_any_number_of_threads(size):
    network, rows, theta = problem((400, 200, 3), 2000, dtype=np.float32)
    results = []
    for threads in (1, 2, 2, 4):
        with threadpool_limits(threads):
            results.append(
                train(network, rows, theta, Descent("adam", 0.01, 0, (1,)), size, COMPILED)
            )
    assert len({result[0].tobytes() for result in results}) == 1


def test_no_input_compiled_anything_a_third_time():
    """It follows the others, whose shapes and storage must all have shared two compilations."""
    assert max(len(f.signatures) for f in (tasks.gather, tasks.compress, tasks.run)) <= 2
