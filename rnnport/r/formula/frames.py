"""A formula applied to the training rows: R's ``model.matrix``, and what a model fits to."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import pandas as pd

from rnnport.arrays import Array
from rnnport.checks import choice
from rnnport.frames import TableLike, as_frame
from rnnport.r.formula.contrasts import Contrasts
from rnnport.r.formula.encoding import Encoding, learned, total_offset
from rnnport.r.formula.evaluation import Evaluator
from rnnport.r.formula.learning import EvaluatedFormula, contrast_key
from rnnport.r.formula.syntax import Sum, children, deparse, without_tables
from rnnport.r.formula.terms import Terms
from rnnport.r.formula.values import TIMES, Value
from rnnport.r.text import suggestion

R_CLASSES = {"number": "numeric", "logical": "logical", "text": "character", "factor": "factor"}


@dataclass
class ModelFrame:
    encoding: Encoding
    formula: str  # with its dot written out
    x: Array  # the model matrix, with its intercept
    offset: Array | None
    rows: Array  # positions from 0 of the rows kept
    omitted: Array  # and of those dropped for a missing value
    response: pd.Series | pd.DataFrame | None = None
    response_label: str = ""
    response_class: str = ""  # as R's dataClasses has it


def model_matrix(
    formula: str, data: TableLike, contrasts_arg: Mapping[str, Contrasts] | None = None
) -> pd.DataFrame:
    """R's ``model.matrix``: a formula's design matrix, with R's values, order and names.

    Parameters
    ----------
    formula : str
        In R's notation, with or without a response.
    data : table
        A pandas, polars or Arrow table, a dict of columns or a list of records.
    contrasts_arg : dict, optional
        For a factor's name, one of "contr.treatment", "contr.sum", "contr.helmert", "contr.poly"
        and "contr.SAS", or a matrix with a row for each level.

    Returns
    -------
    DataFrame
        Without the rows that have a missing value in any variable. The index shows those kept.

    See Also
    --------
    Encoding : Encode new rows in the same way.

    Examples
    --------
    >>> model_matrix("~ x * g", {"x": [1, 2, None], "g": ["u", "v", "v"]})
       (Intercept)    x   gv  x:gv
    0          1.0  1.0  0.0   0.0
    1          1.0  2.0  1.0   2.0
    """
    frame = as_frame(data)
    evaluated = EvaluatedFormula(formula, frame, strict=True, omit=True)
    encoding, values = learned(evaluated, _checked(contrasts_arg, evaluated.terms))
    matrix = encoding.layout.matrix(values, len(evaluated.rows))
    return pd.DataFrame(matrix, frame.index[evaluated.kept], encoding.columns, copy=False)


def model_frame(
    formula: str,
    data: TableLike,
    contrasts: Mapping[str, Contrasts] | None = None,
    rows: Array | None = None,
    na_action: str = "na.omit",
) -> ModelFrame:
    """`rows` is R's subset, as positions from 0. As in R, scale and poly learn from all rows."""
    na_action = choice(na_action, "na_action", ("na.omit", "na.fail", "na.pass"))
    frame = as_frame(data)
    evaluated = EvaluatedFormula(formula, frame, True, omit=na_action != "na.pass", rows=rows)
    if na_action == "na.fail" and len(evaluated.omitted):
        raise ValueError(
            f"row {frame.index[evaluated.omitted[0]]} has a missing value; "
            "na_action='na.omit' drops such rows, and 'na.pass' keeps them"
        )
    encoding, values = learned(evaluated, _checked(contrasts, evaluated.terms))
    result = ModelFrame(
        encoding,
        formula=evaluated.terms.expanded,
        x=encoding.layout.matrix(values, len(evaluated.rows)),
        offset=total_offset(encoding, values) if encoding.offsets else None,
        rows=evaluated.rows,
        omitted=evaluated.omitted,
    )
    if evaluated.terms.response is not None:
        value = evaluated.values[0]
        result.response = _labelled(value, frame.index).iloc[evaluated.kept]
        if value.kind == "logical" and not value.missing()[..., evaluated.kept].any():
            result.response = result.response.astype(bool)
        result.response_label = deparse(evaluated.terms.response)
        result.response_class = _r_class(value)
    return result


def responses(formula: str, data: TableLike) -> dict[str, pd.Series | pd.DataFrame]:
    """Each part of a left side such as ``a + b``, by its label, for all rows."""
    frame = as_frame(data)
    evaluator = Evaluator(frame, like_r=True)
    left = Terms(formula, list(evaluator.inputs.labels)).response
    if left is None:
        raise ValueError(f"the formula needs a response before its ~; got {formula!r}")
    is_list = isinstance(left, Sum) and all(sign == "+" for sign, _ in left.parts)
    nodes = children(left) if is_list else (left,)
    return {
        deparse(node): _labelled(evaluator.evaluate(expression), frame.index)
        for node, expression in zip(nodes, without_tables(nodes), strict=True)
    }


def _r_class(value: Value) -> str:
    if value.names:
        return f"nmatrix.{len(value.names)}"
    return "ordered" if value.is_ordered else R_CLASSES.get(value.kind, "other")


def _labelled(value: Value, index: pd.Index) -> pd.Series | pd.DataFrame:
    if value.names:
        return pd.DataFrame(value.rows().T, index, value.names)
    value = replace(value, undefined=False)  # a row with NaN is dropped, like one with NA
    return pd.Series(value.rows()[0] if value.kind in TIMES else value.series().array, index)


def _checked(contrasts: Mapping[str, Contrasts] | None, terms: Terms) -> Mapping[str, Contrasts]:
    if contrasts is None:
        return {}
    if not isinstance(contrasts, Mapping):
        raise TypeError(f"contrasts must be a dict such as {{'f': 'contr.sum'}}; got {contrasts!r}")
    known = [contrast_key(node) for node in terms.variables]
    for name in contrasts:
        if name not in known:
            raise ValueError(f"the formula has no variable {name!r}{suggestion(name, known)}")
    return contrasts
