"""neuralnet's own reading of a formula: plain columns on the right, any number on the left."""

from collections.abc import Collection

import pandas as pd

from rnnport.checks import require_finite
from rnnport.r.factors import factor
from rnnport.r.formula import responses
from rnnport.r.formula.syntax import Name, Sum, children, deparse, parse
from rnnport.r.formula.terms import Terms
from rnnport.r.matrices import class_ind
from rnnport.rmodels.new_data import columns_named


def examples(formula: str, data: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame, bool]:
    """The inputs, the targets, and whether those are the levels of a factor."""
    if not len(data):
        raise ValueError("there is nothing to fit: data has no rows")
    parts = responses(formula, data)
    names = _input_names(formula, data, parts.keys())
    x = columns_named(data, names)
    require_finite(x, "data", names)
    targets, are_classes = _targets(parts)
    return pd.DataFrame(x, data.index, names, copy=True), targets.set_axis(data.index), are_classes


def logical_columns(data: pd.DataFrame, names: Collection[str]) -> tuple[str, ...]:
    found = [str(label) for label, dtype in data.dtypes.items() if dtype.kind == "b"]
    return tuple(name for name in found if name in names)


def _input_names(formula: str, data: pd.DataFrame, response_labels: Collection[str]) -> list[str]:
    terms = Terms(formula, [str(name) for name in data.columns])
    names = []
    for term in terms.terms:
        nodes = [terms.variables[v] for v in term]
        if len(nodes) > 1 or not isinstance(nodes[0], Name):
            raise ValueError(
                f"as in R, neuralnet takes plain columns, not {':'.join(map(deparse, nodes))}; "
                "make them first with r.model_matrix"
            )
        names.append(nodes[0].text)
    right = children(parse(formula))[-1]
    for sign, node in right.parts if isinstance(right, Sum) else [("+", right)]:
        if sign == "+" and deparse(node) in response_labels:  # R would learn to copy it
            raise ValueError(f"{deparse(node)} is on both sides of the formula")
    if not names:
        raise ValueError(f"the formula {formula!r} has no input")
    return names


def _targets(parts: dict[str, pd.Series | pd.DataFrame]) -> tuple[pd.DataFrame, bool]:
    for label, part in parts.items():
        if part.ndim == 2:
            raise ValueError(f"the response {label} is a matrix; list its columns as a + b")
        if part.isna().any():
            raise ValueError(f"the response {label} is missing in row {part.isna().idxmax()}")
    classes = [label for label, part in parts.items() if part.dtype.kind not in "biuf"]
    if classes and len(parts) > 1:
        raise ValueError(f"the response {classes[0]} holds classes, so it must stand alone")
    if classes:  # in the order of the labels, whatever that of the levels
        targets = class_ind(factor(parts[classes[0]].astype(str)))
    else:
        targets = pd.DataFrame({label: part.array for label, part in parts.items()}, dtype=float)
    require_finite(targets.to_numpy(), "the response", list(targets.columns))
    return targets, bool(classes)
