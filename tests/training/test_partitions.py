import dask.array as da
import numpy as np

from rnnport.training.partitions import Partitions, in_memory


def test_fetching_rows_from_several_chunks():
    X, y, weights = np.arange(20.0).reshape(10, 2), np.arange(10), np.linspace(1, 2, 10)
    lazy_y, lazy_weights = da.from_array(y, 3), da.from_array(weights, 3)
    data = Partitions(da.from_array(X, (3, 2)), lazy_y, 10, float, lazy_weights)
    wanted = [0, 2, 7, 9]  # none is in the second chunk
    rows = data.fetch(np.array(wanted))
    for found, whole in ((rows.X, X), (rows.y, y), (rows.weights, weights)):
        np.testing.assert_array_equal(found, whole[wanted])


def test_only_dask_arrays_are_computed():
    values = [1, 2]
    assert in_memory(values) is values
    assert in_memory(da.from_array(np.array(values))).tolist() == values
