import numpy as np
import pytest

from rnnport.training.batches import PILE_ROWS, chunks


@pytest.mark.parametrize("n", [1, 1000, PILE_ROWS + 1, 4 * PILE_ROWS - 3])
def test_every_row_comes_once_and_only_the_last_run_is_short(n):
    runs = list(chunks(n, 300, np.random.default_rng(0)))
    assert np.array_equal(np.sort(np.concatenate(runs)), np.arange(n))
    assert {len(run) for run in runs[:-1]} <= {300}


def test_sorted_and_periodic_data_are_mixed():
    n = 4 * PILE_ROWS
    first = next(chunks(n, 4000, np.random.default_rng(0)))
    for labels in (first % 4, first * 4 // n):
        assert np.bincount(labels) == pytest.approx(1000, abs=140)  # 5 standard errors
