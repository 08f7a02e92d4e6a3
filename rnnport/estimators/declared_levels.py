"""Levels that a Categorical lists, but that no row given to partial_fit has had yet.

The first call makes room for each in the network. It is unmet, and so counts as a new level, until
a training row has it.
"""

from dataclasses import replace

import pandas as pd

from rnnport.estimators.encoder import ColumnEncoder
from rnnport.estimators.inputs import Inputs
from rnnport.r.factors import as_factor
from rnnport.r.formula.syntax import Name


def with_room(encoder: ColumnEncoder, X: Inputs) -> ColumnEncoder:
    """Give an input to each level that a Categorical of X lists."""
    if encoder.encoding is None or not isinstance(X, pd.DataFrame):
        return encoder
    columns = {str(label): column for label, column in X.items()}
    variables = []
    for variable in encoder.encoding.variables:
        node = variable.node
        if isinstance(node, Name) and variable.kind == "factor" and not variable.contrasts:
            variable = replace(variable, levels=list(as_factor(columns[node.text]).categories))
        variables.append(variable)
    encoding = replace(encoder.encoding, variables=variables)
    factors = {name for name, kind in encoder.kinds.items() if kind == "factor"}
    declared = {name: levels for name, levels in encoding.levels.items() if name in factors}
    return after_meeting(replace(encoder, encoding=encoding, unmet=declared), X)


def after_meeting(encoder: ColumnEncoder, X: Inputs) -> ColumnEncoder:
    """The encoder once the rows of X have been trained on."""
    if not encoder.unmet or not isinstance(X, pd.DataFrame):
        return encoder
    unmet = dict(encoder.unmet)
    for label, column in encoder.with_matched_levels(X).items():
        name = str(label)
        if name in unmet:
            met = set(column.unique())
            unmet[name] = [level for level in unmet[name] if level not in met]
    return replace(encoder, unmet={name: levels for name, levels in unmet.items() if levels})
