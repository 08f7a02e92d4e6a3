"""The identifiers among the columns given to an estimator."""

import warnings
from collections.abc import Collection

import pandas as pd

from rnnport.estimators.encoder import holds_plain_numbers
from rnnport.estimators.inputs import Inputs
from rnnport.prediction.identifiers import identifiers
from rnnport.r.formula.syntax import names_in, parse


def columns_to_leave_out(
    X: Inputs, formula: str | None, keep: Collection[str] = ()
) -> dict[str, str]:
    """Each with its reason, which a warning gives too. A column that the formula names is kept."""
    if not isinstance(X, pd.DataFrame) or not isinstance(formula, str | None):
        return {}
    if X.columns.inferred_type == "integer" and holds_plain_numbers(X):
        return {}  # an array in all but type
    named = set(names_in(parse(formula or "~ .")))
    if "." not in named:
        return {}
    left_out = identifiers(X, named.union(keep))
    if not left_out:
        return {}
    listed = ", ".join(f"{name!r} ({reason})" for name, reason in left_out.items())
    advice = "to use such a column, name it in the formula, as in formula='~ . + column'"
    if len(left_out) == X.shape[1]:
        raise ValueError(f"no column is left to learn from: {listed}; {advice}")
    warnings.warn(f"left out of the model: {listed}; {advice}", stacklevel=3)
    return left_out
