import numpy as np
import pandas as pd
import pytest

from rnnport import r


def test_factor():
    given = r.factor(["lo", "hi", "?"], levels=["lo", "mid", "hi"], ordered=True)
    assert (given.codes.tolist(), given.ordered) == ([0, 2, -1], True)
    assert list(r.factor(given).categories) == ["lo", "hi"]
    assert list(r.factor([0.1 + 0.2, 0.3, 1e5]).categories) == ["0.3", "1e+05"]


def test_table_keeps_unused_levels_and_drops_missing_values():
    a = pd.Series(r.factor(["x", "x", None, "z"], ["x", "y", "z"]), name="a")
    counts = r.table(a, [2, 1, 1, 2])
    assert counts.to_numpy().tolist() == [[1, 1], [0, 0], [0, 1]]
    assert (counts.index.name, list(counts.columns)) == ("a", ["1", "2"])
    assert r.table(a).to_dict() == {"x": 2, "y": 0, "z": 1}
    with pytest.raises(ValueError, match="got 4 and 1"):
        r.table(a, [1])


def test_complete_cases():
    assert np.count_nonzero(~r.complete_cases(r.data("BreastCancer", "mlbench"))) == 16
