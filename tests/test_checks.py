"""The checks that every public function shares."""

import numpy as np
import pandas as pd
import pytest

from rnnport import checks

LEVELS = pd.Categorical([1.0, 2.0])


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(np.array([[1.0, 3], [2, 4]])),
        pd.DataFrame({"a": [1, 2], "b": [3.0, 4]}),
        pd.DataFrame({"a": pd.array([1, 2]), "b": pd.array([3.0, 4])}),
        pd.DataFrame({"a": [1, 2], "b": [3, 4]}, dtype=object),
    ],
)
def test_a_frames_numbers_are_the_same_however_they_are_stored(frame):
    assert checks.numeric(frame, "x").tolist() == [[1, 3], [2, 4]]


@pytest.mark.parametrize(
    "columns", [{"f": LEVELS}, {"f": LEVELS, "g": LEVELS}, {"f": LEVELS, "x": [1.0, 2]}]
)
def test_a_factor_whose_levels_are_numbers_is_refused(columns):
    with pytest.raises(TypeError, match="its column 'f' is category"):
        checks.numeric(pd.DataFrame(columns), "x")


def test_a_choice_may_be_cut_short_only_where_r_allows_it():
    assert checks.choice("pr", "type", ("prob", "raw"), partial=True) == "prob"
    assert checks.choice("prob", "type", ("prob", "probs"), partial=True) == "prob"
    with pytest.raises(ValueError, match="type must be one of 'prob', 'raw'; got 'pr'"):
        checks.choice("pr", "type", ("prob", "raw"))
