"""Seeded random calls, written for both languages."""

import numpy as np
import pandas as pd

CASES = 150


def literal(value):
    """R code for a Python value. Doubles are written in hexadecimal, which R reads exactly."""
    if isinstance(value, pd.Categorical):
        codes = literal([code + 1 or None for code in value.codes.tolist()])
        kind = 'c("ordered", "factor")' if value.ordered else '"factor"'
        levels = f"as.character({literal(list(value.categories))})"
        return f"structure(as.integer({codes}), levels = {levels}, class = {kind})"
    if isinstance(value, np.ndarray):
        items = literal(value.ravel("F").tolist())
        return f"matrix({items}, {len(value)})" if value.ndim == 2 else items
    if isinstance(value, list):
        return f"c({', '.join(map(literal, value))})" if value else "integer(0)"
    if value is None or value != value:
        return "NA"
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, str):
        return f"intToUtf8({literal([ord(c) for c in value])})"
    return f"{value}L" if isinstance(value, int) else value.hex().replace("inf", "Inf")


def generators(cases=CASES):
    return map(np.random.default_rng, range(cases))


def pick(rng, *options):
    return options[rng.integers(len(options))]


def assert_equal(ours, theirs):
    np.testing.assert_array_equal(np.ravel(ours, "F"), np.ravel(theirs, "F"), strict=False)
