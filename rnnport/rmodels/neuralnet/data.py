"""neuralnet's own reading of a formula: plain columns on the right, any number on the left."""

import pandas as pd

from rnnport.checks import require_finite
from rnnport.r.factors import factor
from rnnport.r.formula import responses
from rnnport.r.formula.syntax import Name, Sum, children, deparse, parse
from rnnport.r.formula.terms import Terms
from rnnport.r.matrices import class_ind
from rnnport.rmodels.arguments import columns_named


def examples(formula: str, data: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame, bool]:
    """The inputs, the targets, and whether those are the levels of a factor."""
    if not isinstance(data, pd.DataFrame) or not len(data):
        raise TypeError(f"data must be a DataFrame with rows; got {data!r:.60}")
    parts = responses(formula, data)
    terms, names = Terms(formula, list(map(str, data.columns))), []
    for term in terms.terms:
        first, *others = nodes = [terms.variables[v] for v in term]
        if others or not isinstance(first, Name):
            raise ValueError(
                f"as in R, neuralnet takes plain columns, not {':'.join(map(deparse, nodes))}; "
                "make them first with r.model_matrix"
            )
        names.append(first.text)
    right = children(parse(formula))[-1]
    for sign, node in right.parts if isinstance(right, Sum) else [("+", right)]:
        if sign == "+" and deparse(node) in parts:  # R would learn to copy it
            raise ValueError(f"{deparse(node)} is on both sides of the formula")
    if not names:
        raise ValueError(f"the formula {formula!r} has no input")
    x = columns_named(data, names)
    require_finite(x, "data", names)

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
    return pd.DataFrame(x, data.index, names, copy=True), targets, bool(classes)
