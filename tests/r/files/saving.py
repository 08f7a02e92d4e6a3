"""Files that R saves and reads, in R's own temporary folder."""

import pandas as pd

from rnnport import r


def saved(R, code, options=""):
    save = f"saveRDS({code}, path, {options})"
    if options == "ascii = NA":  # which R 4.5's saveRDS refuses
        save = f"writeBin(serialize({code}, NULL, {options}), path)"
    return R(f"local({{ path <- tempfile(); {save}; path }})")[0]


def in_r(R, value, code):
    """The result of R code in which `x` is `value`, as write_rds writes it."""
    r.write_rds(value, path := R("tempfile()")[0])
    return R(f"function(path) {{ x <- readRDS(path); {code} }}")(path)


def goes_back(R, value, code):
    return in_r(R, value, f"identical(x, {code})")[0]


def listed(values):
    return [None if pd.isna(value) else value for value in values]
