"""The forms in which a Model takes its rows."""

from typing import NamedTuple

import numpy as np
import pandas as pd
lazy from scipy.sparse import csr_array

from rnnport.arrays import Array
from rnnport.training.partitions import DaskArray, is_dask

type Matrix = Array | csr_array | DaskArray  # each of Dask's chunks holds whole rows
type Inputs = pd.DataFrame | Matrix


class Design(NamedTuple):
    """Rows as numbers, before their gaps are filled."""

    matrix: Matrix  # NaN in the gaps
    gaps: list[Array] | None = None  # with an encoding: the rows that lack each variable


def with_duplicates_summed(X: Inputs) -> Inputs:
    """A sparse matrix may store a cell as several entries, which only the forward pass can take.

    Scaling and filling work on the stored values one by one. The caller's matrix is not changed.
    """
    if isinstance(X, pd.DataFrame | np.ndarray) or is_dask(X):
        return X
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X
