"""The forms in which a Model takes its rows."""

from typing import NamedTuple

import pandas as pd
lazy from scipy.sparse import csr_array

from rnnport.arrays import Array
from rnnport.training.partitions import DaskArray

type Matrix = Array | csr_array | DaskArray  # each of Dask's chunks holds whole rows
type Inputs = pd.DataFrame | Matrix


class Design(NamedTuple):
    """Rows as numbers, before their gaps are filled."""

    matrix: Matrix  # NaN in the gaps
    gaps: list[Array] | None = None  # with an encoding: the rows that lack each variable
