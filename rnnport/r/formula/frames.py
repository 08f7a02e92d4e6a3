"""A formula applied to the training rows: R's ``model.matrix``, and what a model fits to."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import pandas as pd

from rnnport.arrays import Array
from rnnport.r.formula.contrasts import Contrasts
from rnnport.r.formula.encoding import Encoding
from rnnport.r.formula.evaluation import Evaluator
from rnnport.r.formula.learning import Lesson
from rnnport.r.formula.syntax import Name, Sum, children, deparse
from rnnport.r.formula.terms import terms_of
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
    formula: str, data: pd.DataFrame, contrasts_arg: Mapping[str, Contrasts] | None = None
) -> pd.DataFrame:
    """R's ``model.matrix``. Rows with a missing value are dropped; the index shows those kept.

    >>> frame = pd.DataFrame({"x": [1, 2, None], "g": ["u", "v", "v"]})
    >>> model_matrix("~ x * g", frame)
       (Intercept)    x   gv  x:gv
    0          1.0  1.0  0.0   0.0
    1          1.0  2.0  1.0   2.0
    """
    lesson = Lesson(formula, data, strict=True)
    encoding, values = _learn(lesson, contrasts_arg or {})
    matrix = encoding.fill(values, len(lesson.rows))
    return pd.DataFrame(matrix, data.index[lesson.kept], encoding.columns, copy=False)


def model_frame(
    formula: str,
    data: pd.DataFrame,
    contrasts: Mapping[str, Contrasts] | None = None,
    rows: Array | None = None,
    na_action: str = "na.omit",
) -> ModelFrame:
    """`rows` is R's subset, as positions from 0. As in R, scale and poly learn from all rows."""
    if na_action not in ("na.omit", "na.fail"):
        raise ValueError(f"na_action must be 'na.omit' or 'na.fail'; got {na_action!r}")
    lesson = Lesson(formula, data, strict=True, rows=rows)
    if na_action == "na.fail" and len(lesson.omitted):
        raise ValueError(f"row {data.index[lesson.omitted[0]]} has a missing value")
    encoding, values = _learn(lesson, contrasts or {})
    result = ModelFrame(
        encoding,
        lesson.terms.expanded,
        encoding.fill(values, len(lesson.rows)),
        encoding.total_offset(values),
        lesson.rows,
        lesson.omitted,
    )
    if lesson.terms.response is not None:
        value = lesson.values[0]
        result.response = _labelled(value, data.index).iloc[lesson.kept]
        if value.kind == "logical":
            result.response = result.response.astype(bool)
        result.response_label = deparse(lesson.terms.response)
        result.response_class = R_CLASSES.get(value.kind, "other")
        if value.names:
            result.response_class = f"nmatrix.{len(value.names)}"
        elif value.kind == "factor" and value.series().cat.ordered:
            result.response_class = "ordered"
    return result


def responses(formula: str, data: pd.DataFrame) -> dict[str, pd.Series | pd.DataFrame]:
    """Each part of a left side such as ``a + b``, by its label, for all rows."""
    evaluator = Evaluator(data, like_r=True)
    left = terms_of(formula, evaluator.names).response
    if left is None:
        raise ValueError(f"the formula needs a response before its ~; got {formula!r}")
    listed = isinstance(left, Sum) and all(sign == "+" for sign, _ in left.parts)
    nodes = children(left) if listed else (left,)
    return {deparse(node): _labelled(evaluator.evaluate(node), data.index) for node in nodes}


def _labelled(value: Value, index: pd.Index) -> pd.Series | pd.DataFrame:
    if value.names:
        return pd.DataFrame(value.rows().T, index, value.names)
    value = replace(value, undefined=False)  # a row with NaN is dropped, like one with NA
    return pd.Series(value.rows()[0] if value.kind in TIMES else value.series().array, index)


def _learn(lesson: Lesson, contrasts: Mapping[str, Contrasts]) -> tuple[Encoding, list[Array]]:
    if not isinstance(contrasts, Mapping):
        raise TypeError(f"contrasts must be a dict such as {{'f': 'contr.sum'}}; got {contrasts!r}")
    if contrasts:
        known = [
            n.text if isinstance(n, Name) else deparse(n, True) for n in lesson.terms.variables
        ]
        for name in contrasts.keys() - known:
            raise ValueError(f"the formula has no variable {name!r}{suggestion(name, known)}")
    return Encoding.learn(lesson, contrasts)
