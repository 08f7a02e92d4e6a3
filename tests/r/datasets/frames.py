"""Comparing a DataFrame with R's data frame, by asking R about each column."""

import numpy as np
import pandas as pd

PACKAGES = ("datasets", "MASS", "mlbench")


def data_sets(R, package):
    """Every object that the package's data sets hold, by name."""
    found = R("""function(package) {
        holder <- new.env()
        items <- data(package = package)$results[, "Item"]
        data(list = unique(sub(".*[(](.*)[)]", "\\\\1", items)), package = package, envir = holder)
        as.list(holder, sorted = TRUE)
    }""")(package)
    return dict(zip(found.names, found, strict=True))


def data_frames(R, package):
    return {name: x for name, x in data_sets(R, package).items() if R["is.data.frame"](x)[0]}


def assert_same_frame(R, ours, theirs):
    assert list(ours.columns) == list(R["names"](theirs))
    assert [str(name) for name in ours.index] == list(R["rownames"](theirs))
    for k in range(ours.shape[1]):
        column, expected = ours.iloc[:, k], R["[["](theirs, k + 1)
        missing = np.array(R["is.na"](expected), bool)
        np.testing.assert_array_equal(column.isna(), missing)
        kind = R["typeof"](expected)[0]
        if R["is.factor"](expected)[0]:
            assert list(column.cat.categories) == list(R["levels"](expected))
            assert column.cat.ordered == R["is.ordered"](expected)[0]
            column = column.cat.codes + 1
        elif R["inherits"](expected, "Date")[0]:
            column = (column - pd.Timestamp(0)).dt.days
        elif kind == "character":
            assert isinstance(column.dtype, pd.StringDtype)
            assert list(column[~missing]) == list(R["na.omit"](expected))
            continue
        else:
            assert column.dtype.kind == {"integer": "i", "double": "f", "logical": "b"}[kind]
        values = np.array(R["as.numeric"](expected))
        np.testing.assert_array_equal(column[~missing].to_numpy(float), values[~missing])
