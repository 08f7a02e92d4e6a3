import tracemalloc

import dask
import dask.array as da
import joblib
import numpy as np
import pytest
from dask.distributed import Client, get_task_stream
from sklearn.model_selection import GridSearchCV

from rnnport import NetClassifier, NetRegressor


def peak_bytes(call, *args):
    tracemalloc.start()
    call(*args)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def test_memory_maps_are_neither_copied_nor_written(tmp_path):
    peaks = []
    for n in (100_000, 100_000, 1_000_000):  # the first run pays for imports
        np.save(tmp_path / "X.npy", np.random.default_rng(0).random((n, 40), np.float32))
        X = np.load(tmp_path / "X.npy", mmap_mode="r")
        y, model = X[:, 0] > 0.5, NetClassifier(8, batch_size=500, max_iter=1, random_state=0)
        peaks.append([peak_bytes(model.fit, X, y), peak_bytes(model.predict, X)])
    # A byte a row holds the labels, or the answers. The rest is a few chunks of 4 MB in flight.
    assert (np.subtract(peaks[2], peaks[1]) < 900_000 + 2**22).all()
    assert max(peaks[2]) < X.nbytes / 6
    assert peak_bytes(model.partial_fit, X, y) < X.nbytes / 6
    assert model.score(X, y) > 0.95


@pytest.fixture(scope="module")
def cluster():
    with Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as client:
        yield client


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    X = rng.normal(5, 3, (900, 6))
    return X, np.where(X[:, 0] + rng.normal(size=900) > X[:, 1], "up", "down"), rng.random(900)


@pytest.mark.parametrize("solver", ["lbfgs", "bfgs", "nlminb", "adam"])
def test_a_cluster_gives_the_model_that_memory_does(cluster, data, solver):
    X, y, weights = data
    model = NetClassifier(5, "tanh", solver=solver, batch_size="full", max_iter=4, random_state=0)
    model.set_params(class_weight="balanced")
    theta, history = model.fit(X, y, weights, (X[:50], y[:50])).theta_, model.history_
    lazy = da.from_array(X, chunks=((100, 0, *[80] * 10), (4, 2)))
    with get_task_stream() as stream:
        model.fit(lazy, da.from_array(y, chunks=250), weights, (lazy[:50], y[:50]))
    assert len({task["worker"] for task in stream.data}) == 2
    # Only the order of the sums differs.
    np.testing.assert_allclose(model.theta_, theta, rtol=0, atol=1e-11)
    for name, curve in history.items():
        np.testing.assert_allclose(model.history_[name], curve, rtol=1e-11)
    np.testing.assert_array_equal(model.predict(lazy).compute(), model.predict(X))
    np.testing.assert_allclose(
        model.predict_proba(lazy).compute(), model.predict_proba(X), atol=1e-14
    )


@pytest.fixture
def threads():
    with dask.config.set(scheduler="threads"):
        yield


def test_faults_in_a_dask_array(threads, data):
    X, y, _ = data
    with pytest.raises(ValueError, match="one batch"):
        NetClassifier(batch_size=10).fit(da.from_array(X, 300), y)
    X[700, 2] = np.inf
    with pytest.raises(ValueError, match="row 701, column 3"):
        NetClassifier().fit(da.from_array(X, 300), y)


@pytest.mark.parametrize("estimator", [NetClassifier, NetRegressor])
def test_gaps_and_unknown_chunk_sizes_are_as_in_memory(threads, data, estimator):
    X, y, weights = data
    y = y if estimator is NetClassifier else X[:, :2] * X[:, 2:4]
    X[::7, 1], kept = np.nan, weights > 0.3
    lazy = [da.from_array(a, 300)[da.from_array(kept, 300)] for a in (X, y, weights)]
    assert np.isnan(lazy[0].shape[0])
    given = X[kept], y[kept], weights[kept]
    ours, theirs = (estimator(5, "tanh", max_iter=5, random_state=0).fit(*d) for d in (lazy, given))
    assert ours.alpha_ == theirs.alpha_
    # Only the order of the sums differs.
    np.testing.assert_allclose(ours.theta_, theirs.theta_, rtol=0, atol=1e-11)
    assert ours.score(*lazy) == pytest.approx(theirs.score(*given), rel=1e-11)


def test_a_dask_data_frame_is_refused_unread():
    class Frame:  # Dask's own needs PyArrow, which the project does not
        def to_dask_array(self):
            raise AssertionError

    with pytest.raises(TypeError, match=r"Dask DataFrame.*compute"):
        NetClassifier().fit(Frame(), [0, 1])


def test_grid_search_on_the_cluster(cluster, data):
    search = GridSearchCV(
        NetClassifier(5, max_iter=10, random_state=0), {"alpha": [1e5, 1]}, cv=3, n_jobs=2
    )
    local = search.set_params(n_jobs=1).fit(*data[:2]).cv_results_["mean_test_score"]
    with joblib.parallel_config("dask"), get_task_stream() as stream:
        search.set_params(n_jobs=2).fit(*data[:2])
    assert stream.data
    np.testing.assert_array_equal(search.cv_results_["mean_test_score"], local)
