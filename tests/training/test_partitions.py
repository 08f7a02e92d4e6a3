import os
import subprocess
import sys

import pytest

FIT = """
import dask.array as da
import numpy as np
from rnnport import NetClassifier, NetRegressor

rng = np.random.default_rng(0)
X, weights = rng.normal(size=(300, 4)), rng.random(300)
X[::7, 1] = np.nan
lazy = da.from_array(X, (30, 2)) * 1
for estimator, y in ((NetClassifier, X[:, 0] > 0), (NetRegressor, X[:, 2:])):
    ours, theirs = (
        estimator(3, "tanh", solver="lbfgs", max_iter=3, random_state=0).fit(*data, weights)
        for data in ((lazy, da.from_array(y, 70)), (X, y))
    )
    # Only the order of the sums differs.
    np.testing.assert_allclose(ours.theta_, theirs.theta_, rtol=0, atol=1e-11)
    np.testing.assert_allclose(ours.predict(lazy).compute(), theirs.predict(X), rtol=0, atol=1e-11)
"""


@pytest.mark.parametrize("planning", ["True", "False"])
def test_dask_arrays_train_with_or_without_query_planning(planning):
    """Dask reads the setting once, when it is imported."""
    env = os.environ | {"DASK_ARRAY__QUERY_PLANNING": planning}
    done = subprocess.run([sys.executable, "-c", FIT], capture_output=True, text=True, env=env)
    assert done.returncode == 0, done.stderr
