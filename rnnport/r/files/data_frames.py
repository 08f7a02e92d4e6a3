"""Any of R's objects that is a table, as a DataFrame."""

import math

import numpy as np
import pandas as pd

from rnnport.r.files.limits import MAX_LENGTH
from rnnport.r.files.matrix_package import is_sparse
from rnnport.r.files.placeholders import RObject
from rnnport.r.files.to_r import is_data_array


def as_data_frame(value: object, name: str) -> pd.DataFrame:
    """As R's ``as.data.frame`` would lay a matrix, a vector or a table of counts out."""
    if is_sparse(value):
        if math.prod(value.shape) > MAX_LENGTH:
            raise ValueError(f"{name} is a sparse matrix of more than {MAX_LENGTH:,} cells in full")
        value = pd.DataFrame(value.toarray(), *value.dimnames)
    elif isinstance(value, np.ndarray) and value.ndim == 2:
        value = pd.DataFrame(value, *getattr(value, "dimnames", None) or ())
    if isinstance(value, pd.DataFrame):
        if isinstance(value.columns, pd.RangeIndex):
            return value.rename(columns=lambda k: f"V{k + 1}")
        return value
    if (
        isinstance(value, np.ndarray | pd.Series | pd.api.extensions.ExtensionArray)
        and value.ndim == 1
    ):
        frame = pd.DataFrame({"x": value})
        note = getattr(value, "attrs", {}).get("r_vector", {})
        frame.attrs = {"r_columns": {"x": note}, "r_array": {}}
        return frame
    if is_data_array(value):
        return value.transpose().to_series().rename("Freq").reset_index()[[*value.dims, "Freq"]]
    kind = "list" if isinstance(value, dict | list) else type(value).__name__
    what = repr(value) if isinstance(value, RObject) else f"a {kind}"
    raise ValueError(f"{name} is {what}, not a table")
